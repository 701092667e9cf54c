//! Files on the MPI driver, which the ranks of a job share.

use super::Node;

impl Node {
    /// Whether the node's file is open on the MPI driver.
    pub(crate) fn is_shared(&self) -> bool {
        // The file's access list names the driver, but getting it duplicates the communicator,
        // which would wait for every other rank. This call is local, and fails on other drivers.
        #[cfg(hdf5_parallel)]
        return self.file().is_ok_and(|file| {
            super::query!(hdf5_metno_sys::h5f::H5Fget_mpi_atomicity(file.0, &mut 0)) >= 0
        });
        #[cfg(not(hdf5_parallel))]
        false
    }
}

/// Without the `mpi` feature, every transfer is independent.
#[cfg(not(feature = "mpi"))]
impl super::Container {
    pub fn is_collective(&self) -> bool {
        false
    }

    pub(super) fn begin_transfer(&self) -> crate::Result<hdf5_metno_sys::h5i::hid_t> {
        Ok(hdf5_metno_sys::h5p::H5P_DEFAULT)
    }
}
