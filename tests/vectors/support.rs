//! Scratch files, child processes and the element types that several tests share.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use h5la::{ErrorKind, File, Record};
use nalgebra::Vector3;

/// A temporary folder, and the right to run alone: a child process inherits every open file, and
/// with it the lock that would make another test's reopening fail.
pub struct Scratch {
    folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Scratch {
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Self { folder: tempfile::tempdir().unwrap(), _turn }
    }

    pub fn path(&self) -> PathBuf {
        self.other("test.h5")
    }

    pub fn other(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn create(&self) -> File {
        File::create(self.path()).unwrap()
    }

    pub fn open(&self) -> File {
        File::open(self.path()).unwrap()
    }

    pub fn open_rw(&self) -> File {
        File::open_rw(self.path()).unwrap()
    }
}

const CHILD_FILE: &str = "H5LA_TEST_CHILD_FILE";

/// Runs the current test again in a new process, where [`child_file`] gives `path`.
pub fn child(path: &Path) -> Command {
    let thread = std::thread::current();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([thread.name().unwrap(), "--exact", "--nocapture", "--quiet"]);
    command.env(CHILD_FILE, path).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

pub fn child_file() -> Option<PathBuf> {
    std::env::var_os(CHILD_FILE).map(PathBuf::from)
}

/// The number of rounds for a randomised test: `default`, unless the variable asks for more.
pub fn rounds(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |rounds| rounds.parse().unwrap())
}

#[track_caller]
pub fn assert_error<T: Debug>(result: h5la::Result<T>, kind: ErrorKind, text: &str) {
    crate::common::fails(result, kind, &[text]);
}

#[derive(Record, Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Idle,
    Active,
}

/// One of each way to hold a column: fixed, dense, text, ragged and optional.
#[derive(Record, Clone, Debug, PartialEq)]
pub struct Sample {
    pub t: f64,
    pub position: Vector3<f64>,
    pub label: String,
    pub mode: Mode,
    pub readings: Vec<u32>,
    pub note: Option<i16>,
}

pub fn sample(index: usize) -> Sample {
    let t = index as f64;
    Sample {
        t,
        position: Vector3::new(t, -t, 0.5),
        label: format!("step {index}{}", "é".repeat(index % 40)),
        mode: if index.is_multiple_of(3) { Mode::Idle } else { Mode::Active },
        readings: (0..index % 5).map(|k| (index * 7 + k) as u32).collect(),
        note: (index % 4 == 1).then_some(index as i16),
    }
}

pub fn samples(range: std::ops::Range<usize>) -> Vec<Sample> {
    range.map(sample).collect()
}

#[derive(h5la::Element, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Particle {
    pub id: u8,
    pub mass: f64,
}

/// A value that compresses to about a third.
pub fn noise(index: usize) -> u64 {
    fastrand::Rng::with_seed(index as u64).u64(..1 << 20)
}
