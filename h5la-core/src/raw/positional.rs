//! Reads and writes at a position in a file, from any thread.

use std::fs::File;
use std::io;

#[cfg(unix)]
pub(crate) fn read_at(file: &File, room: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, room, position)
}

#[cfg(not(unix))]
pub(crate) fn read_at(mut file: &File, room: &mut [u8], position: u64) -> io::Result<()> {
    use std::io::{Read, Seek};

    static CURSOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = CURSOR.lock();
    file.seek(io::SeekFrom::Start(position))?;
    file.read_exact(room)
}

/// Only for a descriptor of libhdf5's, which it lends only on Unix.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(not(unix))]
    Err(io::ErrorKind::Unsupported.into())
}
