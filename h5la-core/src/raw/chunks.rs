//! A dataset's chunks as they are stored, past libhdf5's filters.

use hdf5_metno_sys::h5::{herr_t, hsize_t};
use hdf5_metno_sys::h5d::*;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5p::H5P_DEFAULT;

use super::dataset::sizes;
use super::{Container, call, locked, query};
use crate::Result;

unsafe extern "C" {
    // In libhdf5 since 1.10.2, but not in hdf5-metno-sys.
    fn H5Dget_chunk_storage_size(
        dataset: hid_t,
        origin: *const hsize_t,
        size: *mut hsize_t,
    ) -> herr_t;
}

impl Container {
    /// The stored size of a chunk, if libhdf5 finds it in the dataset's index.
    pub fn chunk_bytes(&self, origin: &[usize]) -> Option<u64> {
        let (origin, mut size) = (sizes(origin), 0);
        let status = query!(H5Dget_chunk_storage_size(self.id.0, origin.as_ptr(), &mut size));
        (status >= 0 && size > 0).then_some(size)
    }

    /// Reads a chunk as it is stored, into the memory that `space_for` gives for its size, and
    /// returns its filter mask. `None` means that libhdf5 finds no such chunk.
    ///
    /// # Safety
    ///
    /// `space_for` returns memory that is writable for that many bytes. Before libhdf5 2.0 the
    /// dataset must be filtered, as the size of an unfiltered chunk is not taken from the index.
    pub unsafe fn read_chunk(
        &self,
        origin: &[usize],
        space_for: impl FnOnce(usize) -> Result<*mut u8>,
    ) -> Result<Option<u32>> {
        let (id, mut mask) = (self.id.0, 0);
        // One hold of the lock, so that no writer changes the size in between.
        locked(|| {
            let Some(size) = self.chunk_bytes(origin) else { return Ok(None) };
            let (origin, buffer) = (sizes(origin), space_for(size as usize)?.cast());
            #[cfg(hdf5_2)]
            {
                let mut found = size as usize;
                call!(H5Dread_chunk2(
                    id,
                    H5P_DEFAULT,
                    origin.as_ptr(),
                    &mut mask,
                    buffer,
                    &mut found
                ))?;
                crate::error::ensure!(
                    found as u64 == size,
                    Corrupt,
                    "it has {found} bytes, not {size}"
                );
            }
            #[cfg(not(hdf5_2))]
            call!(H5Dread_chunk1(id, H5P_DEFAULT, origin.as_ptr(), &mut mask, buffer))?;
            Ok(Some(mask))
        })
    }

    /// Stores a chunk that has been through all of the dataset's filters.
    pub fn write_chunk(&self, origin: &[usize], bytes: &[u8]) -> Result<()> {
        let (origin, data) = (sizes(origin), bytes.as_ptr().cast());
        call!(H5Dwrite_chunk(self.id.0, H5P_DEFAULT, 0, origin.as_ptr(), bytes.len(), data))
            .map(drop)
    }
}
