//! Opening the file that the user names, or saying what it is instead.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use h5la::File;
use h5la::hdf5::plist::file_access::{CacheIncreaseMode, MetadataCacheConfig};
use h5la::hdf5::{self, MinorErrorCode};

pub fn open_hdf5(path: &Path) -> Result<File> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        bail!(if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" });
    }
    let mut start = Vec::new();
    fs::File::open(path)?.take(128).read_to_end(&mut start)?;
    // A pass over many objects meets each once. A cache that grew with its misses would keep them all.
    let cache = MetadataCacheConfig { incr_mode: CacheIncreaseMode::Off, ..Default::default() };
    let file = File::with_options().with_fapl(|list| list.mdc_config(&cache)).open(path);
    file.map_err(|error| diagnose(path, &start, error))
}

fn diagnose(path: &Path, start: &[u8], error: hdf5::Error) -> anyhow::Error {
    const SAVE_AGAIN: &str = "save it again with `save(..., '-v7.3')`";
    if error.contains_minor(MinorErrorCode::CantLockFile) {
        return anyhow!("another program has it open for writing");
    }
    // Version 4 has no header. It starts with a type code below 5000, in either byte order.
    let is_version_4 = path.extension().is_some_and(|extension| extension == "mat")
        && start
            .first_chunk()
            .is_some_and(|&code| u32::from_le_bytes(code).min(u32::from_be_bytes(code)) < 5000);
    match start {
        _ if !error.contains_minor(MinorErrorCode::NotHdf5) => h5la::Error::from(error).into(),
        [] => anyhow!("it is empty, not an HDF5 file"),
        _ if start.starts_with(b"MATLAB 5.0 MAT-file") || is_version_4 => {
            anyhow!("it is a MATLAB file older than v7.3, which is not HDF5; {SAVE_AGAIN}")
        }
        [0x1f, 0x8b, ..] => anyhow!("it is not an HDF5 file, but a gzip archive; unpack it first"),
        _ => anyhow!("it is not an HDF5 file"),
    }
}
