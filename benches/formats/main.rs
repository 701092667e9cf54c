//! Other tools' files: loading and saving them beside those tools, reading a small part, and
//! streaming a large one. Each word on the command line selects the cases that contain it.

#[path = "../common/mod.rs"]
mod common;
mod exchange;
mod load;
mod stream;

use std::path::Path;
use std::process::Command;

use common::{is_selected, print_header, weight};
use h5la::{File, Labels};
use sprs::CsMatI;

/// The types that scipy uses for these files.
type Counts = CsMatI<f32, i32>;

/// Names the streaming case that this process is to run alone, so that its peak memory is its own.
const CHILD: &str = "H5LA_BENCH_STREAM";

fn fingerprint(matrix: &Counts) -> f64 {
    matrix
        .iter()
        .map(|(&value, (row, col))| f64::from(value) * weight(row as usize, col as usize))
        .sum()
}

/// A matrix with the labels of its rows and columns, which every peer loads too.
fn load(path: &Path, name: &str) -> (Counts, [Labels; 2]) {
    let (file, axes) = (File::open(path).unwrap(), [h5la::row_annotations, h5la::col_annotations]);
    let labels = axes.map(|axis| axis(&file, name).unwrap().labels().unwrap());
    (h5la::read(&file, name).unwrap(), labels)
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

fn main() {
    if let Ok(case) = std::env::var(CHILD) {
        return stream::run(&case, &tempfile::tempdir().unwrap().path().join("large.h5"));
    }
    print_header();
    let parts = load::beside_peers();
    exchange::beside_peers();
    println!("\n| Part | Part, ms | Whole, ms | Share | Target |\n|---|--:|--:|--:|---|");
    parts.iter().for_each(|row| println!("{row}"));
    println!("\n| Streamed | Out, s | In, s | Peak memory, MB | Target |\n|---|--:|--:|--:|---|");
    for case in ["dense .h5ad", "sparse 10x"]
        .into_iter()
        .filter(|case| is_selected(&format!("streamed {case}")))
    {
        let child = Command::new(std::env::current_exe().unwrap()).env(CHILD, case).status();
        assert!(child.unwrap().success());
    }
}
