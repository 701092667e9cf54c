//! The space into which a file grows.

use std::fs;

use super::durability::{H5Fget_eoa, H5Fincrement_filesize};
use super::{Id, Node, call};
use crate::Result;
use crate::error::ensure;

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
        Ok(Self { file: node.file_id()?, descriptor: node.descriptor()? })
    }

    /// Where libhdf5 will put what it next allocates.
    fn address(&self) -> Result<u64> {
        let mut end = 0;
        call!(H5Fget_eoa(self.file.0, &mut end)).map(|_| end)
    }

    /// Confirms that the file may grow by this much. libhdf5 cannot take back space that it failed
    /// to get, and goes on to record a length that the file does not have.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        let Some(descriptor) = &self.descriptor else { return Ok(()) };
        let (size_limit, free) = limits_of(descriptor);
        let end = self.address()?.max(descriptor.metadata()?.len()).saturating_add(bytes);
        ensure!(end <= size_limit, Io, "the file would pass its size limit of {size_limit} bytes");
        ensure!(
            bytes <= free,
            Io,
            "the disk is full: {bytes} bytes are needed and {free} are free"
        );
        Ok(())
    }

    /// Skips to the next multiple of `alignment`, if that wastes at most `allowance` bytes, and
    /// returns the waste. Linux caches aligned writes in larger, cheaper pieces.
    pub fn align(&self, alignment: usize, allowance: usize) -> Result<usize> {
        let end = if self.descriptor.is_some() { self.address()? } else { 0 };
        match (end.next_multiple_of(alignment as u64) - end) as usize {
            padding if padding == 0 || padding > allowance => Ok(0),
            padding => call!(H5Fincrement_filesize(self.file.0, padding as u64)).map(|_| padding),
        }
    }

    /// Asks the disk for the next `bytes` that the file will grow by, which makes writing them
    /// faster. If it declines, the writes themselves report any lack of space.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn preallocate(&self, bytes: usize) -> Result<()> {
        #[cfg(target_os = "linux")]
        if let Some(descriptor) = &self.descriptor {
            let (descriptor, end) = (std::os::fd::AsRawFd::as_raw_fd(descriptor), self.address()?);
            // SAFETY: the call takes no pointer.
            unsafe { libc::fallocate(descriptor, libc::FALLOC_FL_KEEP_SIZE, end as _, bytes as _) };
        }
        Ok(())
    }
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
