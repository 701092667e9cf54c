//! Times `h5la convert` from 10x to gzip .h5ad against scanpy, with the peak memory of each.
//!
//! `cargo bench -p h5la-cli --bench convert -- 1000000 100000000` sets the numbers of entries. The command is timed
//! as a whole process; scanpy without starting Python or importing anything. With
//! `--transpose`, which has no peer, the matrix goes through a temporary file.

mod common;

use std::path::Path;

use common::{h5la, measure};

const DEFAULT_ENTRIES: [usize; 3] = [1_000_000, 10_000_000, 100_000_000];
const TARGET_ENTRIES: usize = 100_000_000;
const TARGET_RATIO: f64 = 4.0;
const TARGET_MEGABYTES: f64 = 256.0;

/// The median seconds and the greatest megabytes of five runs that each make `output` afresh.
fn repeat(output: &Path, run: impl Fn() -> (f64, f64)) -> (f64, f64) {
    let mut runs = [(); 5].map(|()| {
        let _ = std::fs::remove_file(output);
        run()
    });
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    (runs[2].0, runs.iter().fold(0.0, |peak, run| run.1.max(peak)))
}

fn main() {
    let asked: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    let python = |task| common::python("peer.py", task);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [input, ours, turned, theirs] =
        ["in.h5", "h5la.h5ad", "turned.h5ad", "scanpy.h5ad"].map(|name| folder.path().join(name));
    println!(
        "| Entries | h5la, s | Memory, MB | File, MB | Transposed, s | Memory, MB | scanpy, s | Memory, MB | File, MB | Ratio | {TARGET_RATIO}x in {TARGET_MEGABYTES} MB |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|");
    for entries in if asked.is_empty() { &DEFAULT_ENTRIES[..] } else { &asked } {
        measure(python("make").arg(&input).arg(entries.to_string()));
        let convert = |output: &Path, options: &[&str]| {
            repeat(output, || {
                let (seconds, megabytes, _) =
                    measure(h5la("convert").args([&input, output]).args(options));
                (seconds, megabytes)
            })
        };
        let (seconds, megabytes) = convert(&ours, &[]);
        let (turned_seconds, turned_megabytes) = convert(&turned, &["--transpose"]);
        let (peer_seconds, peer_megabytes) = repeat(&theirs, || {
            let (_, megabytes, printed) = measure(python("convert").args([&input, &theirs]));
            (printed.trim().parse().unwrap(), megabytes)
        });
        measure(python("compare").args([&ours, &turned, &theirs]));
        let [size, peer_size] =
            [&ours, &theirs].map(|path| path.metadata().unwrap().len() as f64 / 1e6);
        let ratio = peer_seconds / seconds;
        let verdict =
            match ratio >= TARGET_RATIO && megabytes.max(turned_megabytes) < TARGET_MEGABYTES {
                _ if *entries < TARGET_ENTRIES => "no target",
                true => "met",
                false => "**missed**",
            };
        println!(
            "| {entries} | {seconds:.3} | {megabytes:.0} | {size:.1} | {turned_seconds:.3} | {turned_megabytes:.0} | {peer_seconds:.3} | {peer_megabytes:.0} | {peer_size:.1} | {ratio:.1} | {verdict} |"
        );
    }
}
