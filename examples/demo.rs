//! Loads a Cell Ranger matrix into sprs, finds its principal components with nalgebra, saves the
//! results, and reads them back through ndarray and faer. Run it with `./dev demo [FILE]`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use faer::sparse::SparseColMat;
use h5la::{File, ReadOptions, WriteOptions};
use nalgebra::DMatrix;
use ndarray::Array2;
use sprs::CsMat;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TOP_FEATURES: usize = 50;
const COMPONENTS: usize = 3;

fn main() -> ExitCode {
    let fixture = || Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cell_ranger.h5");
    let Err(error) = run(&std::env::args_os().nth(1).map_or_else(fixture, PathBuf::from)) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(path: &Path) -> Result<()> {
    let input = File::open(path)?;
    // Cell Ranger 3 calls the group `matrix`, and earlier versions name it for the genome.
    let is_matrix = |name: &String| input.link_exists(&format!("{name}/barcodes"));
    let name = input
        .member_names()?
        .into_iter()
        .find(is_matrix)
        .ok_or("the file has no Cell Ranger matrix")?;

    let started = Instant::now();
    let mut counts: CsMat<f64> = h5la::read(&input, &name)?;
    let (features, cells) = counts.shape();
    println!("Read {name:?} of {path:?} into sprs in {:.1?}:", started.elapsed());
    println!("  {features} features x {cells} cells, {} entries", counts.nnz());
    if features == 0 || cells == 0 {
        return Err("the matrix is empty".into());
    }

    let top = busiest_features(&counts);
    let profiles: DMatrix<f64> = ReadOptions::new().transposed().cols(&top).read(&input, &name)?;
    let (scores, explained) = principal_components(profiles.map(f64::ln_1p));
    println!("Read the {} busiest features into nalgebra:", top.len());
    println!(
        "  {} principal components explain {:.0}% of their variance",
        scores.ncols(),
        100.0 * explained
    );

    let folder = tempfile::tempdir()?;
    let output = File::create(folder.path().join("results.h5"))?;
    counts.map_inplace(|count| count.ln_1p());
    h5la::write(&output, "pca/scores", &scores)?;
    WriteOptions::new().gzip(4).write(&output, "log_counts", &counts)?;
    println!("Wrote to a temporary file:");
    for name in ["pca/scores", "log_counts"] {
        let info = h5la::inspect(&output, name)?;
        println!("  {name}: {:?} of {}, {} bytes", info.shape, info.element, info.stored_bytes);
    }

    let array: Array2<f64> = h5la::read(&output, "pca/scores")?;
    let sparse: SparseColMat<usize, f64> = h5la::read(&output, "log_counts")?;
    let is_same = array.dim() == scores.shape()
        && array.indexed_iter().all(|(position, &score)| score == scores[position])
        && sparse.compute_nnz() == counts.nnz()
        && sparse.triplet_iter().all(|entry| counts.get(entry.row, entry.col) == Some(entry.val));
    if !is_same {
        return Err("the results read back differently".into());
    }
    println!("Read them back into ndarray and faer: every value is the same.");
    Ok(())
}

fn busiest_features(counts: &CsMat<f64>) -> Vec<usize> {
    let mut totals = vec![0.0; counts.rows()];
    counts.iter().for_each(|(count, (feature, _))| totals[feature] += count);
    let mut features: Vec<usize> = (0..counts.rows()).collect();
    features.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    features.truncate(TOP_FEATURES);
    features
}

/// Each row's scores on the leading components, and the share of the variance that they explain.
fn principal_components(mut samples: DMatrix<f64>) -> (DMatrix<f64>, f64) {
    samples.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
    let decomposition = samples.tr_mul(&samples).svd(true, false);
    let (variances, count) = (decomposition.singular_values, COMPONENTS.min(samples.ncols()));
    let directions = decomposition.u.expect("it was asked for");
    (samples * directions.columns(0, count), variances.rows(0, count).sum() / variances.sum())
}
