//! Facts about the file that an object is in.

use std::{fs, ptr};

use hdf5_metno_sys::h5::{haddr_t, herr_t, hsize_t};
use hdf5_metno_sys::h5f::*;
use hdf5_metno_sys::h5i::{H5Iget_file_id, hid_t};
use hdf5_metno_sys::h5p::H5Pget_file_space_strategy;

use super::{Id, Node, call};
use crate::Result;

// In libhdf5 since 1.10.2, but not in hdf5-metno-sys.
unsafe extern "C" {
    fn H5Fget_eoa(file: hid_t, end: *mut haddr_t) -> herr_t;
    pub(super) fn H5Fincrement_filesize(file: hid_t, increment: hsize_t) -> herr_t;
}

impl Id {
    /// The file that this object is in.
    pub(super) fn file(&self) -> Result<Self> {
        call!(H5Iget_file_id(self.0)).map(Self)
    }

    /// The list with which this object's file was made.
    pub(super) fn file_creation_list(&self) -> Result<Self> {
        let file = self.file()?;
        call!(H5Fget_create_plist(file.0)).map(Self)
    }

    /// Of a file: the larger of its length and of its allocated end. The MPI driver does not tell.
    pub(super) fn file_size(&self) -> Result<u64> {
        let mut bytes = 0;
        call!(H5Fget_filesize(self.0, &mut bytes)).map(|_| bytes)
    }

    /// Of a file: where libhdf5 will put what it next allocates.
    pub(super) fn allocated_end(&self) -> Result<u64> {
        let mut end = 0;
        call!(H5Fget_eoa(self.0, &mut end)).map(|_| end)
    }

    /// Of a file: how libhdf5 manages its free space, and whether that outlasts a closing.
    pub(super) fn space_strategy(&self) -> Result<(H5F_fspace_strategy_t, bool)> {
        let (list, mut persists) = (self.file_creation_list()?, 0);
        let mut strategy = H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_FSM_AGGR;
        call!(H5Pget_file_space_strategy(list.0, &mut strategy, &mut persists, ptr::null_mut()))?;
        Ok((strategy, persists != 0))
    }

    /// Of a file: leaves bytes unused at its end, and returns how many. That is none if the file is
    /// paged, as libhdf5 then relies on its ending with a whole page.
    pub(super) fn skip(&self, bytes: usize) -> Result<usize> {
        if self.space_strategy()?.0 == H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_PAGE {
            return Ok(0);
        }
        call!(H5Fincrement_filesize(self.0, bytes as hsize_t)).map(|_| bytes)
    }
}

impl Node {
    pub(super) fn file(&self) -> Result<Id> {
        self.id.file()
    }

    /// Whether the file is open for writing.
    pub fn is_writable(&self) -> Result<bool> {
        let (file, mut intent) = (self.file()?, 0);
        call!(H5Fget_intent(file.0, &mut intent))?;
        Ok(intent & H5F_ACC_RDWR != 0)
    }

    /// A second descriptor for the file, if libhdf5 reads and writes it with plain system calls:
    /// the default driver, and no page buffer.
    #[cfg(unix)]
    pub(crate) fn descriptor(&self) -> Result<Option<fs::File>> {
        use std::os::fd::{BorrowedFd, RawFd};

        use hdf5_metno::globals::H5FD_SEC2;
        use hdf5_metno_sys::h5p::{H5P_DEFAULT, H5Pget_driver, H5Pget_page_buffer_size};

        if self.is_shared() {
            return Ok(None);
        }
        super::locked(|| {
            let file = self.file()?;
            // Asking costs as much as a small write, and identifiers are never used twice.
            thread_local!(static LAST_PLAIN: std::cell::Cell<i64> = const { std::cell::Cell::new(0) });
            if LAST_PLAIN.get() != file.0 {
                let access = Id(call!(H5Fget_access_plist(file.0))?);
                let (mut page_buffer, mut metadata_share, mut raw_share) = (0, 0, 0);
                call!(H5Pget_page_buffer_size(
                    access.0,
                    &mut page_buffer,
                    &mut metadata_share,
                    &mut raw_share
                ))?;
                if call!(H5Pget_driver(access.0))? != *H5FD_SEC2 || page_buffer != 0 {
                    return Ok(None);
                }
                LAST_PLAIN.set(file.0);
            }
            let mut handle = std::ptr::null_mut();
            call!(H5Fget_vfd_handle(file.0, H5P_DEFAULT, &mut handle))?;
            // SAFETY: this driver's handle is its descriptor, which stays open under the lock.
            let descriptor = unsafe { BorrowedFd::borrow_raw(*handle.cast::<RawFd>()) };
            Ok(Some(descriptor.try_clone_to_owned()?.into()))
        })
    }

    #[cfg(not(unix))]
    pub(crate) fn descriptor(&self) -> Result<Option<fs::File>> {
        Ok(None)
    }
}
