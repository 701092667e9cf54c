//! Which object a node is, where it is, and what precedes the HDF5 data in its file.

use std::collections::HashSet;
use std::{fs, io};

use hdf5_metno::{IndexType, IterationOrder, LinkType};
use hdf5_metno_sys::h5f::*;
use hdf5_metno_sys::h5i::H5Iget_name;
use hdf5_metno_sys::h5o::{self, H5O_INFO_BASIC, H5O_info_t};
use hdf5_metno_sys::h5p::H5Pget_userblock;

use super::{Node, ObjectId, call, locked, read_at};
use crate::Result;

/// What an object's header says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    /// Stands for one opening of one file. libhdf5 never gives a number out twice.
    pub file: u64,
    pub(super) address: u128,

    /// The number of hard links to the object.
    pub links: u32,
}

/// The types of message in a header, as one bit for each number of the file format.
#[derive(Clone, Copy)]
pub(crate) struct Messages(u64);

impl Messages {
    pub fn may_hold_attributes(self) -> bool {
        const ATTRIBUTE: u64 = 1 << 12;
        const ATTRIBUTE_INFO: u64 = 1 << 21;
        self.0 & (ATTRIBUTE | ATTRIBUTE_INFO) != 0
    }

    pub(super) fn list_external_files(self) -> bool {
        const EXTERNAL_FILE_LIST: u64 = 1 << 7;
        self.0 & EXTERNAL_FILE_LIST != 0
    }
}

impl Node {
    pub(crate) fn identity(&self) -> Result<Identity> {
        // SAFETY: the struct holds only integers, and an enum for which zero is a value.
        let mut info: H5O_info_t = unsafe { std::mem::zeroed() };

        #[cfg(hdf5_1_12)]
        let address = {
            call!(h5o::H5Oget_info3(self.id.0, &mut info, H5O_INFO_BASIC))?;
            // SAFETY: a token is 16 plain bytes.
            unsafe { std::mem::transmute::<h5o::H5O_token_t, u128>(info.token) }
        };
        #[cfg(not(hdf5_1_12))]
        let address = {
            call!(h5o::H5Oget_info2(self.id.0, &mut info, H5O_INFO_BASIC))?;
            u128::from(info.addr)
        };
        #[allow(clippy::useless_conversion, reason = "a C long has 32 bits on Windows")]
        let file = info.fileno.into();
        Ok(Identity { file, address, links: info.rc })
    }

    /// False only if the node has no attribute, which is quicker to learn than that it lacks one.
    pub(crate) fn may_have_attributes(&self) -> Result<bool> {
        self.messages().map(Messages::may_hold_attributes)
    }

    pub(crate) fn messages(&self) -> Result<Messages> {
        Ok(Messages(self.header()?.mesg.present))
    }

    pub(super) fn header(&self) -> Result<h5o::H5O_hdr_info_t> {
        const HEADER_FIELDS: u32 = 8;
        #[cfg(hdf5_1_12)]
        let header = {
            let mut info = std::mem::MaybeUninit::<h5o::H5O_native_info_t>::zeroed();
            call!(h5o::H5Oget_native_info(self.id.0, info.as_mut_ptr(), HEADER_FIELDS))?;
            // SAFETY: this is the C struct's first field, which the bindings keep private.
            unsafe { info.as_ptr().cast::<h5o::H5O_hdr_info_t>().read() }
        };
        #[cfg(not(hdf5_1_12))]
        let header = {
            // SAFETY: as in `identity`.
            let mut info: H5O_info_t = unsafe { std::mem::zeroed() };
            call!(h5o::H5Oget_info2(self.id.0, &mut info, HEADER_FIELDS))?;
            info.hdr
        };
        Ok(header)
    }

    /// The groups and datasets of this file that have another handle than this one, or an open
    /// attribute.
    pub(crate) fn other_open_objects(&self) -> Result<HashSet<ObjectId>> {
        self.others_open(H5F_OBJ_GROUP | H5F_OBJ_DATASET | H5F_OBJ_ATTR)
    }

    /// Whether any attribute of this node has a handle.
    pub(crate) fn has_open_attribute(&self) -> Result<bool> {
        Ok(self.others_open(H5F_OBJ_ATTR)?.contains(&self.object_id()?))
    }

    fn others_open(&self, kinds: u32) -> Result<HashSet<ObjectId>> {
        locked(|| {
            let file = self.file()?;
            let mut ids = vec![0; call!(H5Fget_obj_count(file.0, kinds))? as usize];
            let count = call!(H5Fget_obj_ids(file.0, kinds, ids.len(), ids.as_mut_ptr()))?;
            let others = ids.into_iter().take(count as usize).filter(|&id| id != self.id.0);
            others.map(|id| self.share(id).object_id()).collect()
        })
    }

    /// The path by which the node was opened. For any other node libhdf5 searches the whole file.
    pub(crate) fn path(&self) -> Result<String> {
        let mut path = vec![0u8; 64];
        loop {
            let len = call!(H5Iget_name(self.id.0, path.as_mut_ptr().cast(), path.len()))? as usize;
            if len < path.len() {
                return Ok(String::from_utf8_lossy(&path[..len]).into_owned());
            }
            path.resize(len + 1, 0);
        }
    }

    /// The names of a group's links in order, each with whether it is a hard link.
    pub(crate) fn links(&self) -> Result<Vec<(String, bool)>> {
        let links = self.to_group()?.links(IndexType::Name, IterationOrder::Increasing)?;
        Ok(links.into_iter().map(|(name, info)| (name, info.link_type == LinkType::Hard)).collect())
    }

    /// The first bytes of the file's user block, if it has one.
    pub(crate) fn user_block(&self) -> Result<Option<[u8; 64]>> {
        let (creation, mut size) = (self.id.file_creation_list()?, 0);
        call!(H5Pget_userblock(creation.0, &mut size))?;
        if size == 0 {
            return Ok(None);
        }
        let mut start = [0; 64];
        let read = match self.descriptor()? {
            Some(file) => read_at(&file, &mut start, 0),
            None => fs::File::open(self.to_location()?.filename())
                .and_then(|mut file| io::Read::read_exact(&mut file, &mut start)),
        };
        // A file that is new, or only in memory, has nothing there yet.
        Ok(read.is_ok().then_some(start))
    }
}
