//! Opening test files, and the files that `formats_save.py` makes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use h5la::File;
use h5la::hdf5::FileBuilder;

use crate::common::{Scratch, project, python};

/// Without locks, which the Python processes of other tests would inherit and keep.
pub fn unlocked() -> FileBuilder {
    File::with_options().with_fapl(|list| list.file_locking(false)).clone()
}

/// Made once for all tests, as importing the Python tools takes seconds.
pub static SAVED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("formats");
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    std::fs::create_dir_all(&folder).unwrap();
    python("formats_save.py", &[&folder]);
    std::fs::copy(project("fixtures/octave.h5"), folder.join("octave_10.h5")).unwrap();
    folder
});

pub fn saved(name: &str) -> File {
    unlocked().open(SAVED.join(name)).unwrap()
}

/// A copy of a saved file that a test may change.
pub fn copy_of(name: &str) -> (Scratch, File) {
    let scratch = Scratch::new();
    std::fs::copy(SAVED.join(name), &scratch.path).unwrap();
    let file = unlocked().open_rw(&scratch.path).unwrap();
    (scratch, file)
}

/// The paths of a file's matrices. Nothing in the file may be broken.
pub fn paths(file: &File) -> Vec<String> {
    let listing = h5la::list(file).unwrap();
    assert!(listing.problems.is_empty(), "{:?}", listing.problems);
    listing.matrices.into_iter().map(|entry| entry.path).collect()
}
