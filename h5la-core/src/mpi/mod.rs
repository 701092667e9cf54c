//! Matrices spread over the ranks of an MPI job, through Parallel HDF5.
//!
//! Every function here is collective: all ranks call it, in the same order and with the same
//! names. It then succeeds on all of them, or returns the same error on all of them.
//!
//! ```no_run
//! # use h5la_core as h5la;
//! use h5la::mpi::{SharedFile, rsmpi};
//!
//! let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
//! let file = SharedFile::create(&universe.world(), "run.h5")?;
//! let mine: Vec<[f64; 2]> = file.share(1000).map(|row| [row as f64, 0.5]).collect();
//! h5la::mpi::write_rows(&file, "points", &mine)?;
//!
//! let (_rows, again): (_, Vec<[f64; 2]>) = h5la::mpi::read_rows(&file, "points")?;
//! assert_eq!(again, mine);
//! file.close()?;
//! # Ok::<(), h5la::Error>(())
//! ```

mod file;
mod read;
mod team;
mod write;

/// The `mpi` crate, in the version that h5la uses.
pub use ::mpi as rsmpi;

pub use self::file::SharedFile;
pub use self::read::{read_cols, read_rows};
pub use self::write::{write_cols, write_rows};
