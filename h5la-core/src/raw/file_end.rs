//! The space into which a file grows.

use std::cell::Cell;
use std::{fs, io};

use super::{Id, Node, locked};
use crate::Result;
use crate::error::{ensure, error};

/// The end of a file that is being appended to. For a file that is not on a disk, or not written
/// with plain system calls, its methods do nothing.
#[derive(Debug)]
pub struct FileEnd {
    file: Id,
    descriptor: Option<fs::File>,
}

impl FileEnd {
    /// The end of the file that a node is in.
    pub fn of(node: &Node) -> Result<Self> {
        Ok(Self { file: node.file()?, descriptor: node.descriptor()? })
    }

    /// Confirms that the file may grow by this much. libhdf5 cannot take back space that it failed
    /// to get, and goes on to record a length that the file does not have.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        let Some(descriptor) = &self.descriptor else { return Ok(()) };
        check_growth(
            descriptor,
            self.file.allocated_end()?.max(descriptor.metadata()?.len()),
            bytes,
        )
    }

    /// Skips to the next multiple of `alignment`, if that wastes at most `allowance` bytes, and
    /// returns the waste. Linux caches aligned writes in larger, cheaper pieces.
    pub fn align(&self, alignment: usize, allowance: usize) -> Result<usize> {
        let end = if self.descriptor.is_some() { self.file.allocated_end()? } else { 0 };
        match (end.next_multiple_of(alignment as u64) - end) as usize {
            padding if padding == 0 || padding > allowance => Ok(0),
            padding => self.file.skip(padding),
        }
    }

    /// Asks the disk for the next `bytes` that the file will grow by, which makes writing them
    /// faster. If it declines, the writes themselves report any lack of space.
    pub fn preallocate(&self, bytes: usize) -> Result<()> {
        if let Some(descriptor) = &self.descriptor {
            let _ = reserve(descriptor, self.file.allocated_end()?, bytes as u64);
        }
        Ok(())
    }
}

fn check_growth(file: &fs::File, len: u64, bytes: u64) -> Result<()> {
    let (size_limit, free) = limits_of(file);
    let end = len.saturating_add(bytes);
    ensure!(end <= size_limit, Io, "the file would pass its size limit of {size_limit} bytes");
    ensure!(bytes <= free, Io, "the disk is full: {bytes} bytes are needed and {free} are free");
    Ok(())
}

/// Confirms that a file that libhdf5 lends no descriptor for has room for `bytes` and the margin.
pub(crate) fn check_room_in(file: &fs::File, bytes: u64) -> Result<()> {
    check_growth(file, file.metadata()?.len(), bytes.saturating_add(MARGIN))
}

/// Kept free, on the disk and below the size limit, for the metadata that closing the file writes.
const MARGIN: u64 = 64 << 10;

/// With this much to spare, no other writer is likely to take the room that a file needs.
const AMPLE: u64 = 256 << 20;

impl Node {
    /// Makes sure of disk space for all that libhdf5 has allocated, and of room for `bytes` more.
    /// libhdf5 writes metadata late, and a file whose last flush fails is lost.
    pub(crate) fn secure_room(&self, bytes: u64) -> Result<()> {
        /// Where there was ample room, the disk is asked again only after this much growth.
        const STRIDE: u64 = 8 << 20;
        thread_local!(static SECURED: Cell<(i64, u64)> = const { Cell::new((0, 0)) });
        // The MPI driver cannot tell a file's size once it has been written to.
        if self.is_shared() {
            return Ok(());
        }
        let file = self.file()?;
        let size = file.file_size()?;
        if matches!(SECURED.get(), (id, until) if id == file.0 && size.saturating_add(bytes) < until)
        {
            return Ok(());
        }
        let end = FileEnd::of(self)?;
        if let Some(descriptor) = &end.descriptor {
            let written = descriptor.metadata()?.len();
            let unwritten = end.file.allocated_end()?.saturating_sub(written);
            // Reserving costs as much as writing 50 KB, and matters only on a disk that is filling.
            if end.check_room(unwritten.saturating_add(bytes).saturating_add(AMPLE)).is_err() {
                // A file that is past its limit must reserve nothing.
                end.check_room(0)?;
                reserve(descriptor, written, unwritten)?;
                return end.check_room(bytes.saturating_add(MARGIN));
            }
        }
        SECURED.set((file.0, size + STRIDE));
        Ok(())
    }

    /// The same for a part of an object. A small part fits in the margin, and is secured with the
    /// whole when that gets its name.
    pub(crate) fn secure_room_for_part(&self, bytes: usize) -> Result<()> {
        if (bytes as u64) < MARGIN / 256 { Ok(()) } else { self.secure_room(bytes as u64) }
    }

    /// Gives back the disk space past libhdf5's end, which a failed write took behind its back.
    pub(crate) fn trim_file(&self) -> Result<()> {
        // Nothing is written past the end, and under the lock the end cannot move.
        locked(|| {
            let end = FileEnd::of(self)?;
            let size = end.file.file_size()?;
            match &end.descriptor {
                Some(file)
                    if self.is_writable()? && footprint(&file.metadata()?) > size + MARGIN =>
                {
                    Ok(file.set_len(size)?)
                }
                _ => Ok(()),
            }
        })
    }
}

/// The larger of a file's length and the disk space that it holds.
fn footprint(metadata: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return metadata.len().max(std::os::unix::fs::MetadataExt::blocks(metadata) * 512);
    #[cfg(not(unix))]
    metadata.len()
}

/// Claims disk space where the system can, which finds a full disk early and speeds up the writes.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn reserve(file: &fs::File, offset: u64, bytes: u64) -> Result<()> {
    #[cfg(target_os = "linux")]
    if bytes > 0 {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        // The length is kept because libhdf5 tracks it.
        // SAFETY: the call takes no pointer.
        let status = unsafe {
            libc::fallocate(descriptor, libc::FALLOC_FL_KEEP_SIZE, offset as _, bytes as _)
        };
        let cause = io::Error::last_os_error();
        if status != 0
            && matches!(cause.raw_os_error(), Some(libc::ENOSPC | libc::EDQUOT | libc::EFBIG))
        {
            return Err(error!(Io, "the disk is full: cannot reserve {bytes} bytes ({cause})"));
        }
    }
    Ok(())
}

/// The largest file that this process may write, and the free bytes on this file's disk.
#[cfg(unix)]
#[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
fn limits_of(file: &fs::File) -> (u64, u64) {
    use std::os::fd::AsRawFd;
    // SAFETY: both structs are plain integers, and each call fills the one that it is given.
    unsafe {
        let (mut limit, mut disk): (libc::rlimit, libc::statvfs) = std::mem::zeroed();
        let has_limit = libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) == 0;
        // Some virtual file systems report no blocks at all.
        let has_disk = libc::fstatvfs(file.as_raw_fd(), &mut disk) == 0 && disk.f_blocks > 0;
        let blocks = if libc::geteuid() == 0 { disk.f_bfree } else { disk.f_bavail };
        let free = (blocks as u64).saturating_mul(disk.f_frsize as u64);
        (
            if has_limit { limit.rlim_cur as u64 } else { u64::MAX },
            if has_disk { free } else { u64::MAX },
        )
    }
}

#[cfg(not(unix))]
fn limits_of(_: &fs::File) -> (u64, u64) {
    (u64::MAX, u64::MAX)
}
