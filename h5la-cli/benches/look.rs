//! Times `h5la ls`, `check` and `show` beside what a user would otherwise run, at two sizes.
//!
//! All are timed as whole processes, and h5py also without starting Python or importing anything.
//! Each word on the command line selects the files whose names contain it.

mod common;

use std::path::Path;
use std::process::Command;

use common::{h5la, measure, python};

const RUNS: usize = 5;

/// The script and the task that make each file, what its size counts, and the smaller size.
const FILES: [(&str, &str, &str, usize); 4] = [
    ("peer.py", "make", "entries, 10x", 1_000_000),
    ("look.py", "make_dense", "values, dense", 1_000_000),
    ("look.py", "make_many", "small datasets", 1000),
    ("look.py", "make_layers", "layers and annotations, .h5ad", 30),
];

fn median(mut seconds: [f64; RUNS]) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[RUNS / 2] * 1e3
}

/// The median milliseconds of a command, and what it printed each time.
fn time(command: &mut Command) -> (f64, [String; RUNS]) {
    let runs = [(); RUNS].map(|()| measure(command));
    (median(runs.each_ref().map(|run| run.0)), runs.map(|run| run.2))
}

/// The cells of a row, from the command's time on.
fn compare(task: &str, file: &Path, path: Option<&str>) -> String {
    let (ours, [printed, ..]) = time(h5la(task).arg(file).args(path));
    let (h5py, replies) = time(python("look.py", task).arg(file));
    let work = median(replies.map(|reply| {
        let (seconds, phrase) = reply.trim_end_matches('\n').split_once('\t').unwrap();
        assert!(printed.contains(phrase), "{phrase:?} is not in {printed}");
        seconds.parse().unwrap()
    }));
    // Without `-v`, h5ls gives no types, filters or sizes.
    let h5ls = (task == "ls" && Command::new("h5ls").arg("-V").output().is_ok())
        .then(|| time(Command::new("h5ls").arg("-rv").arg(file)).0);
    let ratio = h5ls.unwrap_or(h5py).min(h5py) / ours;
    let h5ls = h5ls.map(|time| format!("{time:.1}")).unwrap_or_default();
    format!("{ours:.1} | {h5ls} | {h5py:.1} | {work:.1} | {ratio:.2}")
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let file = folder.path().join("in.h5");
    println!(
        "| Workload | h5la, ms | h5ls | h5py | h5py, its work alone | Ratio |\n|---|--:|--:|--:|--:|--:|"
    );
    for (script, maker, unit, small) in FILES {
        if !words.is_empty() && !words.iter().any(|word| unit.contains(word)) {
            continue;
        }
        for size in [small, 10 * small] {
            measure(python(script, maker).arg(&file).arg(size.to_string()));
            std::fs::File::open(&file).unwrap().sync_all().unwrap();
            for task in ["ls", "check", "show"] {
                let path = (task == "show" && maker == "make_many").then_some("X");
                println!("| {task}, {size} {unit} | {} |", compare(task, &file, path));
            }
        }
    }
}
