//! What the comparisons share: timing, a Python peer, and the table of ratios.
#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::Value;

/// A workload is timed at least this often.
pub const RUNS: usize = 7;

/// A quick one is repeated for this long, as its first runs get memory that the system is slow to
/// hand out.
pub const SECONDS: f64 = 0.4;

/// The median seconds of `run` after one warm-up, and its last result. `prepare` is not timed,
/// nor is dropping a result.
pub fn time<T>(prepare: impl Fn(), mut run: impl FnMut() -> T) -> (f64, T) {
    let (mut seconds, mut result, first) = (Vec::new(), None, Instant::now());
    while seconds.len() <= RUNS || first.elapsed().as_secs_f64() < SECONDS {
        drop(result.take());
        prepare();
        let started = Instant::now();
        result = Some(black_box(run()));
        seconds.push(started.elapsed().as_secs_f64());
    }
    seconds[1..].sort_by(f64::total_cmp);
    (seconds[seconds.len() / 2], result.unwrap())
}

/// A script of `benches/python` that answers each line of JSON with one.
pub struct Python {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Python {
    pub fn start(script: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let interpreter =
            std::env::var_os("H5LA_PYTHON").map_or(root.join(".venv/bin/python"), PathBuf::from);
        let mut command = Command::new(interpreter);
        command
            .arg(root.join("benches/python").join(script))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn().expect("`./dev bench` installs Python's tools");
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn ask(&mut self, request: Value) -> Value {
        writeln!(self.child.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).expect("the peer failed")
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

/// Whether the command line, where each word is a filter, asks for this case.
pub fn is_selected(case: &str) -> bool {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    filters.is_empty() || filters.iter().any(|filter| case.contains(filter))
}

/// A peer's time, and how many times faster than it h5la is meant to be.
pub struct Peer {
    pub name: &'static str,
    pub seconds: f64,
    pub target: f64,
}

pub fn print_header() {
    println!("| Workload | h5la, ms | Peers, ms | Ratio | Target |\n|---|--:|---|--:|---|");
}

/// Prints a row, whose ratio is against the peer that is hardest for its target.
pub fn print_row(workload: &str, seconds: f64, peers: &[Peer]) {
    let milliseconds =
        |seconds: f64| format!("{:.*}", if seconds < 0.01 { 2 } else { 1 }, seconds * 1e3);
    let margin = |peer: &&Peer| peer.seconds / peer.target;
    let hardest = peers.iter().min_by(|a, b| margin(a).total_cmp(&margin(b))).expect("a peer");
    let listed: Vec<String> =
        peers.iter().map(|peer| format!("{} {}", peer.name, milliseconds(peer.seconds))).collect();
    let (ratio, target) = (hardest.seconds / seconds, hardest.target);
    let verdict = if ratio >= target { "met" } else { "**missed**" };
    println!(
        "| {workload} | {} | {} | {ratio:.2} | {target}x {}: {verdict} |",
        milliseconds(seconds),
        listed.join(", "),
        hardest.name
    );
}

/// As `fingerprint` in `peers.py`.
pub fn weight(row: usize, col: usize) -> f64 {
    ((row % 13 + 1) * (col % 7 + 1)) as f64
}
