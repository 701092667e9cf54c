//! Saving and loading each format at several sizes. Both sides are timed on loading the peer's
//! file, and the peer checks h5la's.

use h5la::{Export, Format, WriteOptions};
use serde_json::json;

use crate::common::{Peer, Python, RUNS, SECONDS, is_selected, print_row, time};
use crate::{Counts, fingerprint, load};

/// Each case's name, format and gzip level, with the peers that save and load it.
const FORMATS: [(&str, Format, Option<u8>, [&str; 2]); 5] = [
    ("h5ad plain", Format::AnnData, None, ["anndata", "anndata"]),
    ("h5ad gzip", Format::AnnData, Some(4), ["anndata", "anndata"]),
    ("10x", Format::Tenx, Some(4), ["h5py", "scanpy"]),
    ("loom", Format::Loom, Some(2), ["loompy", "loompy"]),
    ("mat", Format::Matlab, None, ["h5py", "mat73"]),
];

/// Each size's name, cells, genes, and entries in a cell.
const SIZES: [(&str, usize, usize, usize); 4] = [
    ("small", 200, 500, 50),
    ("large", 2_000, 4_000, 500),
    ("tenfold", 20_000, 4_000, 500),
    ("names", 30_000, 40, 4),
];

/// Cells by genes.
fn counts(cells: usize, genes: usize, per_cell: usize) -> Counts {
    let (mut rng, gap) = (fastrand::Rng::with_seed(1), genes / per_cell);
    let entries = 0..cells * per_cell;
    let indices = entries.clone().map(|entry| (entry % per_cell * gap + rng.usize(..gap)) as i32);
    let indices = indices.collect();
    let values = entries.map(|_| (rng.u32(1..).leading_zeros() + 1) as f32).collect();
    let pointers = (0..=cells).map(|cell| (cell * per_cell) as i32).collect();
    Counts::new((cells, genes), pointers, indices, values)
}

fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index:011}")).collect()
}

pub fn beside_peers() {
    let (folder, mut python) = (tempfile::tempdir().unwrap(), None);
    let [source, ours, theirs] = ["source", "ours", "theirs"].map(|name| folder.path().join(name));
    for (kind, format, gzip, [saver, loader]) in FORMATS {
        for (size, cells, genes, per_cell) in SIZES {
            if !is_selected(&format!("exchange {kind} {size}")) {
                continue;
            }
            let (mut matrix, mut name) = (counts(cells, genes, per_cell), "X");
            let mut labels = [names("cell", cells), names("gene", genes)];
            if format != Format::AnnData {
                (matrix, name) = (matrix.transpose_into(), "matrix");
                labels.reverse();
            }
            let save = |format, options, path| {
                let export = Export::new(format).row_names(&labels[0]).col_names(&labels[1]);
                export.options(options).write(path, &matrix).unwrap()
            };
            save(Format::AnnData, WriteOptions::new().replace(), &source);
            let options = gzip.into_iter().fold(WriteOptions::new(), WriteOptions::gzip);
            let remove = || _ = std::fs::remove_file(&ours);
            let (saving, ()) = time(remove, || save(format, options.clone(), &ours));
            // The peers take many seconds for the cases that h5la is slowest at.
            let runs = if saving < 0.3 { RUNS } else { 1 };
            let reply =
                python.get_or_insert_with(|| Python::start("format_exchange.py")).ask(json!({
                    "format": format.to_string(), "gzip": gzip, "runs": runs, "seconds": SECONDS,
                    "source": source, "input": ours, "output": theirs,
                }));
            let (loading, (loaded, found)) = time(|| (), || load(&theirs, name));
            assert_eq!(reply["fingerprint"], fingerprint(&matrix));
            assert_eq!(fingerprint(&loaded), fingerprint(&matrix));
            assert!(found.map(|axis| axis.names.unwrap()) == labels);
            for (verb, seconds, name) in [("save", saving, saver), ("load", loading, loader)] {
                let peer = Peer { name, seconds: reply[verb].as_f64().unwrap(), target: 1.0 };
                print_row(&format!("{kind}, {cells} cells x {genes}, {verb}"), seconds, &[peer]);
            }
        }
    }
}
