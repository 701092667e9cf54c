//! Objects that no link leads to, which take up exactly one hole in a file.
//!
//! One in the space for values is a dataset of bytes that is never written. One in the space for
//! metadata is a named type. The type of either is an enum, and the name of its only member gives
//! the address of the next placeholder, padded with `~` to the size that is needed.

use std::ffi::CStr;
use std::ptr;

use hdf5_metno::globals::{H5P_DATATYPE_CREATE, H5T_NATIVE_UINT8};
use hdf5_metno_sys::h5d::H5Dget_type;
use hdf5_metno_sys::h5f::*;
use hdf5_metno_sys::h5o::{self, H5Odecr_refcount, H5Oget_comment};
use hdf5_metno_sys::h5p::*;
use hdf5_metno_sys::h5t::*;

use super::reference::Reference;
use super::{
    Container, Creation, Datatype, Id, Layout, Node, NodeKind, Properties, Rows, c_name, call,
    query, take_string,
};
use crate::Result;

/// libhdf5 tracks these two kinds of free space apart, and never joins one to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pool {
    /// Also holds the text of variable-length strings.
    Values,
    Metadata,
}

/// A dataset that no link leads to, which holds the address of the first placeholder of each pool.
/// It changes in place, as a comment would not.
#[derive(Debug)]
pub(crate) struct Anchor(Container);

impl Anchor {
    const NAME: &str = "first placeholders";
    const BYTES: usize = 16;

    /// Makes and retains an anchor, and returns it with its address.
    pub fn create(file: &Node) -> Result<(Self, u64)> {
        let (datatype, shape) = (&marker(Self::NAME)?, &[Self::BYTES]);
        let properties = &Properties::new(Layout::Compact, Vec::new());
        let node = Creation { datatype, shape, unlimited: None, properties }.create(file)?;
        let anchor = Self(Container::dataset(&node));
        anchor.set([0; 2])?;
        Ok((anchor, node.retain()?))
    }

    /// The anchor at an address, if that is what lies there.
    pub fn find(file: &Node, address: u64) -> Option<Self> {
        let (node, name) = file.find_marked(address)?;
        let dataset = Container::dataset(&node);
        let is_anchor = name == Self::NAME
            && Properties::of(&node, node.messages().ok()?).ok()?.layout == Layout::Compact
            && dataset.shape().ok()??[..] == [Self::BYTES];
        is_anchor.then_some(Self(dataset))
    }

    pub fn get(&self) -> Result<[u64; 2]> {
        let mut addresses = [0u64; 2];
        let rows = Rows::single(addresses.as_mut_ptr().cast(), Self::BYTES);
        // SAFETY: the dataset has that many elements, and each is read as one byte.
        unsafe { self.0.read(&marker(Self::NAME)?, None, rows) }?;
        Ok(addresses.map(u64::from_le))
    }

    pub fn set(&self, addresses: [u64; 2]) -> Result<()> {
        let mut addresses = addresses.map(u64::to_le);
        let rows = Rows::single(addresses.as_mut_ptr().cast(), Self::BYTES);
        // SAFETY: the dataset has that many elements, and each is given as one byte.
        unsafe { self.0.write(&marker(Self::NAME)?, None, rows) }
    }
}

impl Node {
    /// Whether libhdf5 reuses the file's free space while it is open, and then forgets it.
    pub(crate) fn forgets_free_space(&self) -> Result<bool> {
        let plain = H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_FSM_AGGR;
        Ok(self.file()?.space_strategy()? == (plain, false))
    }

    /// The end of the space that libhdf5 has allocated.
    pub(crate) fn allocated_end(&self) -> Result<u64> {
        self.file()?.allocated_end()
    }

    /// Ends the file with a few bytes that are never freed, so that a hole before them stays one.
    pub(crate) fn pin_end(&self) -> Result<()> {
        self.file()?.skip(8).map(drop)
    }

    /// The sizes of the holes that libhdf5 knows of, from the smallest.
    pub(crate) fn holes(&self, pool: Pool) -> Result<Vec<u64>> {
        let file = self.file()?;
        let kind = match pool {
            Pool::Values => H5F_mem_t::H5FD_MEM_DRAW,
            Pool::Metadata => H5F_mem_t::H5FD_MEM_SUPER,
        };
        let count = call!(H5Fget_free_sections(file.0, kind, 0, ptr::null_mut()))? as usize;
        let mut holes = vec![H5F_sect_info_t::default(); count];
        if count > 0 {
            call!(H5Fget_free_sections(file.0, kind, count, holes.as_mut_ptr()))?;
        }
        let mut sizes: Vec<u64> = holes.iter().map(|hole| hole.size).collect();
        sizes.sort_unstable();
        Ok(sizes)
    }

    /// All the holes, and what is left of the two blocks from which small allocations are cut.
    pub(crate) fn free_bytes(&self) -> Result<u64> {
        let file = self.file()?;
        call!(H5Fget_freespace(file.0)).map(|bytes| bytes as u64)
    }

    /// Allocates `bytes` from the smallest hole that has them, unless they are too few for a
    /// placeholder. It vanishes unless it is retained.
    pub(crate) fn placeholder(&self, pool: Pool, bytes: u64, next: u64) -> Result<Option<Self>> {
        /// What a header holds beside the name, at the least. It depends on the format's version.
        const LEAST_OVERHEAD: u64 = 37;
        let name = format!("{next:x}~");
        if pool == Pool::Values {
            let (datatype, shape) = (&marker(&name)?, &[bytes as usize]);
            let properties = &Properties::new(Layout::Contiguous, Vec::new());
            return Creation { datatype, shape, unlimited: None, properties }
                .create(self)
                .map(Some);
        }
        let list = Id(call!(H5Pcreate(*H5P_DATATYPE_CREATE))?);
        call!(H5Pset_obj_track_times(list.0, 0))?;
        let mut len = bytes.saturating_sub(LEAST_OVERHEAD);
        while len >= name.len() as u64 {
            let datatype = marker(&(name.clone() + &"~".repeat(len as usize - name.len())))?;
            call!(H5Tcommit_anon(self.id.0, datatype.id(), list.0, H5P_DEFAULT))?;
            let placeholder = self.share(datatype.id());
            match placeholder.header()?.space.total.saturating_sub(bytes) {
                0 => return Ok(Some(placeholder)),
                excess => len = len.saturating_sub(excess),
            }
        }
        Ok(None)
    }

    /// Keeps a placeholder in the file, and returns its address.
    pub(crate) fn retain(&self) -> Result<u64> {
        self.abandon()?;
        Ok(self.reference()?.0)
    }

    /// Lets a retained placeholder vanish with its handle.
    pub(crate) fn release(&self) -> Result<()> {
        call!(H5Odecr_refcount(self.id.0)).map(drop)
    }

    /// The placeholder at an address and the address of the next, if that is what lies there.
    pub(crate) fn find_placeholder(&self, address: u64) -> Option<(Self, u64)> {
        let (node, name) = self.find_marked(address)?;
        let next = name.strip_suffix('~')?.trim_end_matches('~');
        Some((node, u64::from_str_radix(next, 16).ok()?))
    }

    /// The object at an address, and the name of its type's first member.
    fn find_marked(&self, address: u64) -> Option<(Self, String)> {
        let node = self.dereference(Reference(address)).ok()?;
        let datatype = match node.kind() {
            NodeKind::Dataset => Id(call!(H5Dget_type(node.id.0)).ok()?),
            _ => Id::shared(node.id.0),
        };
        let name = query!(H5Tget_member_name(datatype.0, 0));
        // SAFETY: the name is a new C string, or null for anything but an enum or a compound.
        Some((node, String::from_utf8(unsafe { take_string(name) }).ok()?))
    }

    /// The start of the object's comment, which is no attribute and which few tools show.
    pub(crate) fn comment(&self) -> Result<String> {
        let mut start = [0u8; 128];
        call!(H5Oget_comment(self.id.0, start.as_mut_ptr().cast(), start.len() - 1))?;
        Ok(CStr::from_bytes_until_nul(&start).unwrap_or_default().to_string_lossy().into_owned())
    }

    #[allow(deprecated, reason = "an attribute would show in the user's data; libhdf5 2 keeps it")]
    pub(crate) fn set_comment(&self, comment: &str) -> Result<()> {
        let comment = c_name(comment)?;
        call!(h5o::H5Oset_comment(self.id.0, comment.as_ptr())).map(drop)
    }
}

fn marker(name: &str) -> Result<Datatype> {
    let (datatype, name) =
        (Datatype::adopt(call!(H5Tenum_create(*H5T_NATIVE_UINT8))?), c_name(name)?);
    call!(H5Tenum_insert(datatype.id(), name.as_ptr(), ptr::from_ref(&0u8).cast()))?;
    Ok(datatype)
}
