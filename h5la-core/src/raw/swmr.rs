//! libhdf5's single-writer, multiple-reader mode.

use std::collections::HashMap;
use std::ffi::{CString, c_uint};
use std::path::Path;

use hdf5_metno::globals;
use hdf5_metno_sys::h5::herr_t;
use hdf5_metno_sys::h5d::H5Drefresh;
use hdf5_metno_sys::h5f::*;
use hdf5_metno_sys::h5i::{H5Idec_ref, H5Iget_ref, H5Iinc_ref, hid_t};
use hdf5_metno_sys::h5p::{H5Pcreate, H5Pset, H5Pset_fclose_degree};

use super::file::H5Fincrement_filesize;
use super::{Id, Node, ObjectId, call, locked, query};
use crate::Result;
use crate::error::{ensure, error};

/// How a file takes part in libhdf5's single-writer, multiple-reader mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwmrRole {
    /// It does not.
    None,
    /// Others may read it while this process writes.
    Writer,
    /// Another process may be writing it.
    Follower,
}

impl Node {
    /// How the file takes part in single-writer, multiple-reader mode.
    pub fn swmr_role(&self) -> Result<SwmrRole> {
        let (file, mut intent) = (self.file()?, 0);
        call!(H5Fget_intent(file.0, &mut intent))?;
        Ok(match intent {
            _ if intent & H5F_ACC_SWMR_WRITE != 0 => SwmrRole::Writer,
            _ if intent & H5F_ACC_SWMR_READ != 0 => SwmrRole::Follower,
            _ => SwmrRole::None,
        })
    }

    /// Lets other processes read the file while this one writes.
    pub fn start_swmr(&self) -> Result<()> {
        let file = self.file()?;
        self.flush_file()?;
        locked(|| {
            reopening(&open_objects(&file, H5F_OBJ_GROUP | H5F_OBJ_DATASET)?, || {
                call!(H5Fstart_swmr_write(file.0))
            })
        })?;
        // libhdf5 has just given up its lock. A shared one admits followers, but keeps
        // `clear_writer_flags` away. As in libhdf5, a file system without locks is no error.
        self.descriptor()?.map(|descriptor| descriptor.try_lock_shared());
        Ok(())
    }
}

/// Brings a follower's datasets up to date. It must be made and used within one `exclusively`.
///
/// Refreshing a dataset that is open twice leaves libhdf5's map of its chunks unset, and it then
/// reads wrong values. So a dataset that is open already is shared instead.
#[derive(Debug)]
pub struct Refresher(HashMap<ObjectId, Vec<Node>>);

impl Refresher {
    /// Notes which datasets of the file are open.
    pub fn new(file: &Node) -> Result<Self> {
        let mut open = HashMap::<_, Vec<_>>::new();
        for id in open_objects(&file.file()?, H5F_OBJ_DATASET)? {
            call!(H5Iinc_ref(id))?;
            let dataset = file.adopt(id);
            open.entry(dataset.object_id()?).or_default().push(dataset);
        }
        Ok(Self(open))
    }

    /// Takes a dataset that has just been opened, and gives it as it now is in the file.
    pub fn refresh(&self, mut dataset: Node) -> Result<Node> {
        match self.0.get(&dataset.object_id()?).map(Vec::as_slice) {
            None => {}
            Some([open]) => dataset = open.clone(),
            Some(_) => {
                return Err(error!(
                    InvalidInput,
                    "a dataset that is open twice cannot be refreshed"
                ));
            }
        }
        reopening(&[dataset.id.0], || call!(H5Drefresh(dataset.id.0)))?;
        Ok(dataset)
    }
}

/// Must run under the same hold of the lock as any use of the result.
fn open_objects(file: &Id, kinds: c_uint) -> Result<Vec<hid_t>> {
    let mut open = vec![0; call!(H5Fget_obj_count(file.0, kinds))? as usize];
    if !open.is_empty() {
        let found = call!(H5Fget_obj_ids(file.0, kinds, open.len(), open.as_mut_ptr()))?;
        open.truncate(found as usize);
    }
    Ok(open)
}

/// Runs a call that closes objects and opens them again under the same identifiers. It drops only
/// one reference to each, so the others are set aside meanwhile.
fn reopening(ids: &[hid_t], reopen: impl FnOnce() -> Result<herr_t>) -> Result<()> {
    locked(|| {
        let spare = |&id: &hid_t| (1..query!(H5Iget_ref(id))).map(move |_| id);
        let references: Vec<hid_t> = ids.iter().flat_map(spare).collect();
        references.iter().for_each(|&id| _ = query!(H5Idec_ref(id)));
        let reopened = reopen();
        references.iter().for_each(|&id| _ = query!(H5Iinc_ref(id)));
        reopened.map(drop)
    })
}

/// Clears the marks that say a writer has the file open, and makes the superblock cover all that
/// the writer added. It is what `h5clear --status --increment=0` does.
pub fn clear_writer_flags(path: &Path) -> Result<()> {
    let name = path.to_str().and_then(|name| CString::new(name).ok());
    let name =
        name.ok_or_else(|| error!(InvalidInput, "libhdf5 cannot open a file of this name"))?;
    // libhdf5 would make an empty file into an HDF5 file.
    ensure!(std::fs::metadata(path)?.len() > 0, Io, "the file is empty");
    locked(|| {
        let access = Id(call!(H5Pcreate(*globals::H5P_FILE_ACCESS))?);
        let mut clear = true;
        call!(H5Pset(access.0, c"clear_status_flags".as_ptr(), (&raw mut clear).cast()))?;
        // A close degree that no other handle has makes this fail if this process has the file
        // open, where libhdf5 would share the handle and take no lock.
        call!(H5Pset_fclose_degree(access.0, H5F_close_degree_t::H5F_CLOSE_SEMI))?;
        let file = call!(H5Fopen(name.as_ptr(), H5F_ACC_RDWR, access.0))?;
        let covered = call!(H5Fincrement_filesize(file, 0));
        covered.and(call!(H5Fclose(file))).map(drop)
    })
}
