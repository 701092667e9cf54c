//! Other tools' files: loading them beside their own readers, reading a small part, and streaming
//! a large one. Each word on the command line selects the cases that contain it.

mod common;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use common::{Peer, Python, RUNS, is_selected, print_header, print_row, time, weight};
use h5la::{ElementType, Export, File, Format, ReadOptions};
use ndarray::Array2;
use serde_json::json;
use sprs::CsMatI;

/// The types that scipy uses for these files.
type Counts = CsMatI<f32, i32>;

/// Names the streaming case that this process is to run alone, so that its peak memory is its own.
const CHILD: &str = "H5LA_BENCH_STREAM";

/// Each peer, with its kind of file, the matrix's path, and the axis of the cells.
const TOOLS: [(&str, &str, &str, usize); 3] = [
    ("scanpy", "Cell Ranger", "matrix", 1),
    ("anndata", "gzip .h5ad", "X", 0),
    ("loompy", "Loom", "matrix", 1),
];

fn fingerprint(matrix: &Counts) -> f64 {
    matrix
        .iter()
        .map(|(&value, (row, col))| f64::from(value) * weight(row as usize, col as usize))
        .sum()
}

/// Prints the comparisons, and returns the rows for the partial reads.
fn load_beside_peers() -> Vec<String> {
    // Making the inputs takes longer than the timings, so they are kept.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (mut python, mut parts) = (None, Vec::new());
    for (tool, kind, name, cell_axis) in TOOLS.into_iter().filter(|case| is_selected(case.1)) {
        let input = folder.join(format!("{tool}.h5"));
        let python = python.get_or_insert_with(|| Python::start("format_peers.py"));
        let reply = python.ask(json!({"tool": tool, "input": input, "runs": RUNS}));
        let open = || File::open(&input).unwrap();
        let (seconds, (whole, _names)) = time(
            || (),
            || {
                let (file, axes) = (open(), [h5la::row_annotations, h5la::col_annotations]);
                let labels = axes.map(|axis| axis(&file, name).unwrap().labels().unwrap());
                (h5la::read::<Counts, _>(&file, name).unwrap(), labels)
            },
        );
        assert_eq!(reply["fingerprint"], fingerprint(&whole));
        let ((rows, cols), millions) = (whole.shape(), whole.nnz() as f64 / 1e6);
        let peer = Peer { name: tool, seconds: reply["seconds"].as_f64().unwrap(), target: 4.0 };
        print_row(&format!("{kind}, {rows} x {cols}, {millions:.1} M entries"), seconds, &[peer]);

        let cells = [rows, cols][cell_axis];
        let part = cells / 2..cells / 2 + cells / 100;
        let read = |options: ReadOptions| {
            time(|| (), || options.read::<Counts, _>(&open(), name).unwrap())
        };
        let (whole_seconds, _) = read(ReadOptions::new());
        let (part_seconds, found) = read(ReadOptions::new().axis(cell_axis, part.clone()));
        let by_cell =
            |matrix: Counts| if cell_axis == 0 { matrix.into_csr() } else { matrix.into_csc() };
        assert!(by_cell(found).iter().eq(by_cell(whole).slice_outer(part).iter()));
        let (share, lines) = (100.0 * part_seconds / whole_seconds, ["rows", "columns"][cell_axis]);
        parts.push(format!(
            "| {kind}, 1% of the {lines} | {:.2} | {:.1} | {share:.1}% | under 5%: {} |",
            part_seconds * 1e3,
            whole_seconds * 1e3,
            verdict(share < 5.0)
        ));
    }
    parts
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

/// Writes 4 GB as blocks that each have their number in front, and reads it back likewise.
fn stream(case: &str, path: &Path) {
    const BLOCKS: usize = 256;
    let started = Instant::now();
    let (mut count, written);
    if case == "dense .h5ad" {
        let mut block = Array2::from_shape_fn((128, 16_384), |(row, col)| weight(row, col));
        let export = Export::new(Format::AnnData);
        let mut writer =
            export.create_dense(path, [128 * BLOCKS, 16_384], &ElementType::F64).unwrap();
        for number in 0..BLOCKS {
            block[(0, 0)] = number as f64;
            writer.append(&block).unwrap();
        }
        writer.finish().unwrap();
        (count, written) = (0, started.elapsed());
        for found in ReadOptions::new().row_blocks(&File::open(path).unwrap(), "X", 128).unwrap() {
            let (_, found): (_, Array2<f64>) = found.unwrap();
            block[(0, 0)] = count as f64;
            assert!(found == block);
            count += 1;
        }
    } else {
        let (genes, cells, per_cell) = (30_000, 700, 2_000);
        let pointers = (0..=cells as i32).map(|cell| cell * per_cell).collect();
        let indices =
            (0..cells as i32 * per_cell).map(|entry| entry % per_cell * 15 + entry / per_cell % 15);
        let values = (0..cells as i32 * per_cell).map(|entry| (entry % 9 + 1) as f32).collect();
        let mut block = Counts::new_csc((genes, cells), pointers, indices.collect(), values);
        let export = Export::new(Format::Tenx);
        let mut writer =
            export.create_sparse(path, [genes, cells * BLOCKS], &ElementType::I32).unwrap();
        for number in 0..BLOCKS {
            block.data_mut()[0] = number as f32;
            writer.append(&block).unwrap();
        }
        writer.finish().unwrap();
        (count, written) = (0, started.elapsed());
        for found in
            ReadOptions::new().col_blocks(&File::open(path).unwrap(), "matrix", cells).unwrap()
        {
            let (_, found): (_, Counts) = found.unwrap();
            block.data_mut()[0] = count as f32;
            assert!(found == block);
            count += 1;
        }
    }
    assert_eq!(count, BLOCKS);
    let status = std::fs::read_to_string("/proc/self/status").expect("peak memory needs Linux");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let megabytes = peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6;
    println!(
        "| {case}, {:.1} GB | {:.1} | {:.1} | {megabytes:.0} | under 256: {} |",
        path.metadata().unwrap().len() as f64 / 1e9,
        written.as_secs_f64(),
        (started.elapsed() - written).as_secs_f64(),
        verdict(megabytes < 256.0)
    );
}

fn main() {
    if let Ok(case) = std::env::var(CHILD) {
        return stream(&case, &tempfile::tempdir().unwrap().path().join("large.h5"));
    }
    print_header();
    let parts = load_beside_peers();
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
