//! Public files written by the real tools, against the values in their manifest.

use std::path::PathBuf;

use h5la::{Complex, ErrorKind, File, Kind, ReadOptions};
use ndarray::{ArrayD, Dimension};
use serde_json::Value;
use sprs::CsMat;

/// The corpus folder and its manifest's entries.
pub fn corpus() -> Option<(PathBuf, Vec<Value>)> {
    let Some(folder) = std::env::var_os("H5LA_CORPUS").map(PathBuf::from) else {
        // Straight to the stream, as the harness hides what a passing test prints.
        let notice = b"skipped a corpus test: H5LA_CORPUS is not set\n";
        std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
        return None;
    };
    let manifest = std::fs::read_to_string(folder.join("manifest.json")).unwrap();
    Some((folder, serde_json::from_str(&manifest).unwrap()))
}

fn weight(position: &[usize]) -> f64 {
    position.iter().zip(0..).map(|(index, axis)| (index + 1) as f64 * 1000f64.powi(axis)).sum()
}

fn check(file: &File, expected: &Value) -> Result<(), Box<dyn std::error::Error>> {
    let path = expected["path"].as_str().unwrap();
    let shape: Vec<usize> = serde_json::from_value(expected["shape"].clone())?;
    let agrees = |what: &str, found: &[usize], sum: f64| {
        let wanted = expected["weighted_sum"].as_f64().unwrap_or(f64::NAN);
        match found == shape && (sum - wanted).abs() <= 1e-9 * wanted.abs() {
            true => Ok(()),
            false => Err(format!("{what}: {found:?} sums to {sum}, not {shape:?} to {wanted}")),
        }
    };
    let dense: ArrayD<Complex<f64>> = h5la::read(file, path)?;
    let sum = dense.indexed_iter().map(|(at, value)| value.re * weight(at.slice())).sum();
    agrees("dense", dense.shape(), sum)?;

    let info = h5la::inspect(file, path)?;
    agrees("inspect", &info.shape, sum)?;
    match info.kind {
        Kind::Sparse { nnz, .. } => assert_eq!(expected["nnz"], nnz, "{path}"),
        Kind::Dense(_) => assert_eq!(expected["kind"], "dense", "{path}"),
    }
    if shape.len() == 2 {
        let sparse: CsMat<Complex<f64>> = ReadOptions::new().transposed().read(file, path)?;
        let sum = sparse.iter().map(|(value, (column, row))| value.re * weight(&[row, column]));
        agrees("sparse", &[sparse.cols(), sparse.rows()], sum.sum())?;
    }
    Ok(())
}

#[test]
fn every_matrix_matches_the_manifest() {
    let Some((folder, files)) = corpus() else { return };
    let (mut faults, mut count) = (Vec::new(), 0);
    for entry in &files {
        let name = entry["file"].as_str().unwrap();
        let file = File::open(folder.join(name)).unwrap();
        for expected in entry["matrices"].as_array().unwrap() {
            let outcome = check(&file, expected);
            let is_refused = outcome.as_ref().is_err_and(|error| {
                error.downcast_ref::<h5la::Error>().map(h5la::Error::kind)
                    == Some(ErrorKind::Unsupported)
            });
            let is_right = match expected["expect"].as_str().unwrap() {
                "values" => outcome.is_ok(),
                "error" => is_refused,
                _ => outcome.is_ok() || is_refused,
            };
            if !is_right {
                faults.push(format!("{name} {}: {outcome:?}", expected["path"]));
            }
            count += 1;
        }
    }
    assert!(count > 0 && faults.is_empty(), "of {count}:\n{}", faults.join("\n"));
}

#[test]
fn listings_have_every_matrix_and_its_annotations_read() {
    let Some((folder, files)) = corpus() else { return };
    for entry in &files {
        let name = entry["file"].as_str().unwrap();
        let file = File::open(folder.join(name)).unwrap();
        let listing = h5la::list(&file).unwrap();
        assert!(listing.problems.is_empty(), "{name}: {:?}", listing.problems);
        for expected in entry["matrices"].as_array().unwrap() {
            let is_listed = listing.matrices.iter().any(|found| expected["path"] == found.path);
            assert!(is_listed, "{name}: {} is not listed", expected["path"]);
        }
        for found in &listing.matrices {
            let axes = [h5la::row_annotations, h5la::col_annotations];
            for (annotations, &extent) in axes.iter().zip(&found.info.shape) {
                let annotations = annotations(&file, &found.path).unwrap();
                for key in annotations.keys() {
                    assert_eq!(annotations.column(key).unwrap().len(), extent);
                }
            }
        }
        let family = name.split('/').next().unwrap();
        let has_one_table = !name.contains("multiple_genomes") && !listing.matrices.is_empty();
        if matches!(family, "tenx" | "h5ad" | "biom") && has_one_table {
            let main = h5la::main_matrix(&file).unwrap();
            assert!(h5la::row_names(&file, &main).unwrap().is_some(), "{name}");
            assert!(h5la::col_names(&file, &main).unwrap().is_some(), "{name}");
        }
    }
}
