//! h5la beside hand-written hdf5-metno, h5py with scipy, and hidefix, with the results checked
//! equal. Each word on the command line selects the cases that contain it.

#[path = "../common/mod.rs"]
mod common;
mod dense;
mod features;
mod small;
mod sparse;
mod sparse_shapes;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use common::{Python, RUNS, SECONDS, weight};
use h5la::File;
use serde_json::{Value, json};

/// The files and the Python peer that the cases share.
pub struct Bench {
    input: PathBuf,
    output: PathBuf,
    python: Python,
}

impl Bench {
    /// Makes the input, and syncs it so that no write-back runs during a timing.
    fn prepare(&self, fill: impl FnOnce(&File)) {
        fill(&File::create(&self.input).unwrap());
        std::fs::File::open(&self.input).unwrap().sync_all().unwrap();
    }

    /// Times opening the input, `read`, and closing it.
    fn read<T>(&self, mut read: impl FnMut(&File) -> T) -> (f64, T) {
        common::time(|| (), || read(&File::open(&self.input).unwrap()))
    }

    /// Times creating the output, `write`, and closing it.
    fn write(&self, mut write: impl FnMut(&File)) -> f64 {
        common::time(
            || drop(std::fs::remove_file(&self.output)),
            || write(&File::create(&self.output).unwrap()),
        )
        .0
    }

    fn written(&self) -> File {
        File::open(&self.output).unwrap()
    }

    /// Times a task of the Python peer. What it reads must have this fingerprint.
    fn python(&mut self, task: &str, mut request: Value, fingerprint: Option<f64>) -> f64 {
        (request["task"], request["runs"], request["input"]) =
            (json!(task), json!(RUNS), json!(self.input));
        request["seconds"] = json!(SECONDS);
        checked_seconds(task, &self.python.ask(request), fingerprint)
    }

    /// Times the hidefix crate, which is built on first use, on the input.
    fn hidefix(&self, fingerprint: Option<f64>) -> f64 {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/hidefix"));
        cargo.args(["run", "--quiet", "--release", "--"]).arg(&self.input);
        let reply = cargo.stderr(Stdio::inherit()).output().unwrap().stdout;
        let reply = serde_json::from_slice(&reply).expect("the peer failed");
        checked_seconds("hidefix", &reply, fingerprint)
    }
}

fn checked_seconds(task: &str, reply: &Value, fingerprint: Option<f64>) -> f64 {
    if let Some(expected) = fingerprint {
        let found = reply["fingerprint"].as_f64().unwrap();
        assert!(
            (found - expected).abs() <= 1e-9 * expected.abs(),
            "{task} read {found}, not {expected}"
        );
    }
    reply["seconds"].as_f64().unwrap()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("input.h5"), folder.path().join("output.h5"));
    let mut bench = Bench { input, output, python: Python::start("peers.py") };
    common::print_header();
    dense::run(&mut bench);
    sparse::run(&mut bench);
    sparse_shapes::run(&mut bench);
    small::run(&mut bench);
    features::run(&mut bench);
}
