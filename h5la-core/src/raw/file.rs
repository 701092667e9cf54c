//! Facts about the file that an object is in.

use std::fs;

use hdf5_metno_sys::h5f::{H5F_ACC_RDWR, H5Fget_access_plist, H5Fget_intent};
use hdf5_metno_sys::h5i::H5Iget_file_id;

use super::{Id, Node, call};
use crate::Result;

impl Node {
    pub(super) fn file(&self) -> Result<Id> {
        call!(H5Iget_file_id(self.id.0)).map(Id)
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
        use hdf5_metno_sys::h5f::H5Fget_vfd_handle;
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
