//! Times `h5la convert` from 10x to gzip .h5ad against scanpy, with the peak memory of each.
//!
//! `cargo bench -p h5la-cli -- 1000000 100000000` sets the numbers of entries. The command is timed
//! as a whole process; scanpy without starting Python or importing anything.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const DEFAULT_ENTRIES: [usize; 3] = [1_000_000, 10_000_000, 100_000_000];
const TARGET_ENTRIES: usize = 100_000_000;
const TARGET_RATIO: f64 = 4.0;
const TARGET_MEGABYTES: f64 = 256.0;

/// One run: its seconds, its peak resident megabytes, and what it printed.
#[cfg(unix)]
#[allow(clippy::zombie_processes, reason = "`wait4` reaps the child, and gives its peak memory")]
fn measure(command: &mut Command) -> (f64, f64, String) {
    let started = Instant::now();
    let mut child =
        command.stdout(Stdio::piped()).spawn().expect("`./dev bench` installs Python's tools");
    let printed = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    // SAFETY: the struct is plain integers, and the call fills it and the status.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (1, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as _, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{command:?} failed");
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    (started.elapsed().as_secs_f64(), usage.ru_maxrss as f64 * unit / 1e6, printed)
}

#[cfg(not(unix))]
fn measure(_: &mut Command) -> (f64, f64, String) {
    panic!("this benchmark needs Unix to measure memory")
}

/// The median seconds and the greatest megabytes of five runs that each make `output` afresh.
fn repeat(output: &Path, run: impl Fn() -> (f64, f64)) -> (f64, f64) {
    let mut runs = [(); 5].map(|()| {
        let _ = std::fs::remove_file(output);
        run()
    });
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    (runs[2].0, runs.iter().fold(0.0, |peak, run| run.1.max(peak)))
}

fn python(task: &str) -> Command {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(
        std::env::var_os("H5LA_PYTHON").map_or(package.join("../.venv/bin/python"), PathBuf::from),
    );
    command.arg(package.join("benches/peer.py")).arg(task);
    command
}

fn main() {
    let asked: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [input, ours, theirs] =
        ["in.h5", "h5la.h5ad", "scanpy.h5ad"].map(|name| folder.path().join(name));
    println!(
        "| Entries | h5la, s | Memory, MB | File, MB | scanpy, s | Memory, MB | File, MB | Ratio | {TARGET_RATIO}x in {TARGET_MEGABYTES} MB |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|---|");
    for entries in if asked.is_empty() { &DEFAULT_ENTRIES[..] } else { &asked } {
        measure(python("make").arg(&input).arg(entries.to_string()));
        let (seconds, megabytes) = repeat(&ours, || {
            let (seconds, megabytes, _) = measure(
                Command::new(env!("CARGO_BIN_EXE_h5la")).arg("convert").args([&input, &ours]),
            );
            (seconds, megabytes)
        });
        let (peer_seconds, peer_megabytes) = repeat(&theirs, || {
            let (_, megabytes, printed) = measure(python("convert").args([&input, &theirs]));
            (printed.trim().parse().unwrap(), megabytes)
        });
        measure(python("compare").args([&ours, &theirs]));
        let [size, peer_size] =
            [&ours, &theirs].map(|path| path.metadata().unwrap().len() as f64 / 1e6);
        let ratio = peer_seconds / seconds;
        let verdict = match ratio >= TARGET_RATIO && megabytes < TARGET_MEGABYTES {
            _ if *entries < TARGET_ENTRIES => "no target",
            true => "met",
            false => "**missed**",
        };
        println!(
            "| {entries} | {seconds:.3} | {megabytes:.0} | {size:.1} | {peer_seconds:.3} | {peer_megabytes:.0} | {peer_size:.1} | {ratio:.1} | {verdict} |"
        );
    }
}
