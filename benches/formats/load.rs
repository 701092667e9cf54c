//! Loading typical files of an experiment, whole and in part.

use std::path::Path;

use h5la::{File, ReadOptions};
use serde_json::json;

use crate::common::{Peer, Python, RUNS, SECONDS, is_selected, print_row, time};
use crate::{Counts, fingerprint, load, verdict};

/// Each peer, with its kind of file, the matrix's path, and the axis of the cells.
const TOOLS: [(&str, &str, &str, usize); 3] = [
    ("scanpy", "Cell Ranger", "matrix", 1),
    ("anndata", "gzip .h5ad", "X", 0),
    ("loompy", "Loom", "matrix", 1),
];

/// Prints the comparisons, and returns the rows for the partial reads.
pub fn beside_peers() -> Vec<String> {
    // Making the inputs takes longer than the timings, so they are kept.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (mut python, mut parts) = (None, Vec::new());
    for (tool, kind, name, cell_axis) in TOOLS.into_iter().filter(|case| is_selected(case.1)) {
        let input = folder.join(format!("{tool}.h5"));
        let python = python.get_or_insert_with(|| Python::start("format_peers.py"));
        let reply =
            python.ask(json!({"tool": tool, "input": input, "runs": RUNS, "seconds": SECONDS}));
        let open = || File::open(&input).unwrap();
        let (seconds, (whole, _labels)) = time(|| (), || load(&input, name));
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
