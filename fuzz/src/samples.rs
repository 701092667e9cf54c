//! The sound files that targets start from, and their copies in memory.

use std::path::{Path, PathBuf};
use std::process::Command;

use h5la::File;
use h5la::hdf5::{self, FileBuilder};
use hdf5_metno_sys::h5f::H5Fget_file_image;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Runs a script of `tests/python`, whose last argument is where to write.
pub fn python(script: &str, arguments: &[&str], path: &Path) {
    let interpreter =
        std::env::var_os("H5LA_PYTHON").map_or(project(".venv/bin/python"), PathBuf::from);
    let mut command = Command::new(interpreter);
    let status =
        command.arg(project("tests/python").join(script)).args(arguments).arg(path).status();
    assert!(status.expect("`./dev` installs Python's tools").success(), "{script} failed");
}

fn in_memory() -> FileBuilder {
    File::with_options()
        .with_fapl(|list| list.core_options(64 << 10, false).file_locking(false))
        .clone()
}

pub fn new_file() -> File {
    in_memory().create("in memory").unwrap()
}

/// Changes to the result never reach the disk.
pub fn copy_of(path: &Path) -> File {
    in_memory().open_rw(path).unwrap()
}

/// The bytes that a file would have on disk.
pub fn image(file: &File) -> Vec<u8> {
    file.flush().unwrap();
    // SAFETY: the lock is held, and the first call gives the room that the second needs.
    hdf5::sync::sync(|| unsafe {
        let len = H5Fget_file_image(file.id(), std::ptr::null_mut(), 0);
        let mut image = vec![0u8; len.try_into().unwrap()];
        assert_eq!(H5Fget_file_image(file.id(), image.as_mut_ptr().cast(), image.len()), len);
        image
    })
}
