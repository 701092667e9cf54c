//! Watches libhdf5's calls to MPI-IO, through MPI's profiling interface.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

use h5la::mpi::rsmpi::ffi::{self, MPI_Datatype, MPI_File, MPI_Offset, MPI_Status};

pub static COLLECTIVE_READS: AtomicUsize = AtomicUsize::new(0);
pub static COLLECTIVE_WRITES: AtomicUsize = AtomicUsize::new(0);
pub static INDEPENDENT_READS: AtomicUsize = AtomicUsize::new(0);
pub static INDEPENDENT_WRITES: AtomicUsize = AtomicUsize::new(0);

/// How much a counter rises during `work`.
pub fn count(
    counter: &AtomicUsize,
    work: impl FnOnce() -> h5la::Result<()>,
) -> h5la::Result<usize> {
    let before = counter.load(Ordering::Relaxed);
    work()?;
    Ok(counter.load(Ordering::Relaxed) - before)
}

macro_rules! watch {
    ($($call:ident, $original:ident, $counter:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $call(
            file: MPI_File,
            offset: MPI_Offset,
            buffer: *mut c_void,
            count: c_int,
            datatype: MPI_Datatype,
            status: *mut MPI_Status,
        ) -> c_int {
            assert_eq!(std::thread::current().name(), Some("main"), "a worker thread called MPI");
            $counter.fetch_add(1, Ordering::Relaxed);
            // SAFETY: the arguments are libhdf5's own for this call.
            unsafe { ffi::$original(file, offset, buffer, count, datatype, status) }
        }
    )*};
}

watch! {
    MPI_File_read_at_all, PMPI_File_read_at_all, COLLECTIVE_READS;
    MPI_File_write_at_all, PMPI_File_write_at_all, COLLECTIVE_WRITES;
    MPI_File_read_at, PMPI_File_read_at, INDEPENDENT_READS;
    MPI_File_write_at, PMPI_File_write_at, INDEPENDENT_WRITES;
}
