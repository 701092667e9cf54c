//! Opening and closing a file on all ranks.

use std::fmt;
use std::ops::{Deref, Range};
use std::path::Path;
use std::time::Duration;

use mpi::traits::{AsRaw, Communicator};

use super::team::Team;
use crate::hdf5::OpenMode;
use crate::hdf5::file::FileCloseDegree;
use crate::{Error, ErrorKind, File, Result};

/// An HDF5 file that all ranks of a communicator have open.
///
/// It dereferences to [`File`], so that any rank can [`read`](crate::read) from it alone, and all
/// ranks together can [`write`](fn@crate::write) a value that each of them holds.
///
/// Dropping it is collective too, and must come before MPI is finalised. While a rank waits there,
/// the others' calls on the file fail. Dropping it in a panic aborts the job.
pub struct SharedFile {
    file: File,
    pub(super) team: Team,
}

impl SharedFile {
    /// Makes a file, or empties an existing one.
    pub fn create(communicator: &impl Communicator, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(Team::new(communicator), path.as_ref(), OpenMode::Create)
    }

    /// Opens a file for reading.
    pub fn open(communicator: &impl Communicator, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(Team::new(communicator), path.as_ref(), OpenMode::Read)
    }

    /// Opens a file for reading and writing.
    pub fn open_rw(communicator: &impl Communicator, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(Team::new(communicator), path.as_ref(), OpenMode::ReadWrite)
    }

    fn open_as(team: Team, path: &Path, mode: OpenMode) -> Result<Self> {
        team.check_same(ErrorKind::InvalidInput, "the file", format_args!("{path:?} ({mode:?})"))?;
        let open = || {
            // MPI-IO is not bound to fail on all ranks if only some cannot see the file.
            let needed = match mode {
                OpenMode::Create => &Path::new(".").join(path.parent().unwrap_or(path)),
                _ => path,
            };
            team.agree(needed.metadata().map_err(Error::from))?;
            let opened = File::with_options()
                .with_fapl(|access| {
                    // The driver's default refuses to close while a group or dataset is open.
                    access
                        .mpio(team.communicator().as_raw(), None)
                        .fclose_degree(FileCloseDegree::Weak)
                })
                .open_as(path, mode);
            team.agree_after_io(opened.map_err(Error::from))
        };
        let file = open().map_err(|error| error.context(format_args!("cannot open {path:?}")))?;
        Ok(Self { file, team })
    }

    /// This rank's part of `0..len`, when that is dealt out evenly in rank order. Not collective.
    pub fn share(&self, len: usize) -> Range<usize> {
        let (rank, size) = (self.team.rank(), self.team.size());
        let start = |rank: usize| rank * (len / size) + rank.min(len % size);
        start(rank)..start(rank + 1)
    }

    /// Sets how long this rank, if MPI-IO fails it, waits for the others to return from the same
    /// call before it aborts the job. The default is a minute. Not collective.
    pub fn set_patience(&mut self, patience: Duration) {
        self.team.patience = patience;
    }

    /// Writes everything out to the disk and closes the file. Unlike dropping, it reports a failure.
    pub fn close(self) -> Result<()> {
        self.team.begin()?;
        self.team.check_same(ErrorKind::InvalidInput, "the call", "close")?;
        self.team.agree_after_io(self.file.flush().map_err(Error::from))
    }
}

impl Deref for SharedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // The other ranks may be anywhere in a collective call, waiting for this one.
            const STATUS_OF_A_PANIC: i32 = 101;
            self.team.communicator().abort(STATUS_OF_A_PANIC);
        }
        self.team.leave();
    }
}

impl fmt::Debug for SharedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedFile").field("file", &self.file).finish_non_exhaustive()
    }
}
