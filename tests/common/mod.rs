//! What the test binaries share: scratch files, and the way to the Python tools.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::ffi::OsStr;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use h5la::{Error, ErrorKind, File};

/// A path below the root of the workspace.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs a script of `tests/python`, and returns what it printed. Fails the test if it fails.
pub fn python(script: &str, arguments: &[&dyn AsRef<OsStr>]) -> String {
    let interpreter =
        std::env::var_os("H5LA_PYTHON").map_or(project(".venv/bin/python"), PathBuf::from);
    let output = Command::new(&interpreter)
        .arg(project("tests/python").join(script))
        .args(arguments.iter().map(|argument| argument.as_ref()))
        // Other tests' child processes briefly inherit this process's file locks.
        .env("HDF5_USE_FILE_LOCKING", "FALSE")
        .output()
        .unwrap_or_else(|error| {
            panic!("cannot run {interpreter:?} ({error}); `./dev test` installs it")
        });
    assert!(
        output.status.success(),
        "{script} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A path in a folder that is removed on drop.
pub struct Scratch {
    pub path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join("test.h5"), _folder: folder }
    }

    /// A new file, with the scratch that must outlive it.
    pub fn file() -> (Self, File) {
        let scratch = Self::new();
        let file = File::create(&scratch.path).unwrap();
        (scratch, file)
    }
}

/// Asserts that `result` is an error of this kind whose message has each of the phrases.
#[track_caller]
pub fn fails<T: Debug>(result: Result<T, Error>, kind: ErrorKind, phrases: &[&str]) {
    let error = result.expect_err("the operation should fail");
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in: {error}");
    }
}
