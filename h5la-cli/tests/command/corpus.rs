//! Public files from the real tools, in the folder that `H5LA_CORPUS` names.

use std::path::PathBuf;

use serde_json::Value;

use crate::convert::round_trip;
use crate::support::{Folder, skipped};

fn corpus() -> Option<PathBuf> {
    let folder = std::env::var_os("H5LA_CORPUS").map(|folder| std::path::absolute(folder).unwrap());
    if folder.is_none() {
        skipped("the corpus: H5LA_CORPUS is not set");
    }
    folder
}

#[test]
fn cell_ranger_goes_through_every_format() {
    let Some(corpus) = corpus() else { return };
    round_trip(
        &Folder::new(),
        corpus.join("tenx/v3_filtered_feature_bc_matrix.h5").to_str().unwrap(),
    );
}

#[test]
fn every_file_lists_shows_checks_and_converts() {
    let (Some(corpus), folder) = (corpus(), Folder::new()) else { return };
    let manifest: Vec<Value> =
        serde_json::from_slice(&std::fs::read(corpus.join("manifest.json")).unwrap()).unwrap();
    for entry in &manifest {
        let file = corpus.join(entry["file"].as_str().unwrap());
        let (file, matrices) = (file.to_str().unwrap(), entry["matrices"].as_array().unwrap());
        folder.run(&["ls", file]).succeeds();
        let listing: Value =
            serde_json::from_str(&folder.run(&["ls", file, "--json"]).succeeds().stdout).unwrap();
        let (items, report) = (listing["items"].as_array().unwrap(), folder.run(&["check", file]));
        for item in items {
            let path = item["path"].as_str().unwrap();
            let (shown, is_sound) =
                (folder.run(&["show", file, path]), report.lines().contains(&format!("ok {path}")));
            if is_sound {
                shown.succeeds()
            } else {
                shown.fails(path)
            };
        }
        if matrices.iter().all(|matrix| matrix["expect"] == "values") {
            report.succeeds();
        } else if report.status != Some(0) {
            report.fails("failed the check");
        }
        for matrix in matrices.iter().filter(|matrix| matrix["expect"] == "values") {
            let Some(item) = items.iter().find(|item| item["path"] == matrix["path"]) else {
                assert_eq!(
                    matrix["shape"],
                    serde_json::json!([]),
                    "{file}: {matrix} is not listed"
                );
                continue;
            };
            assert_eq!(item["shape"], matrix["shape"], "{file}");
            let path = matrix["path"].as_str().unwrap();
            folder.run(&["convert", file, "out.h5la", "--force", "--path", path]).succeeds();
            let [before, after] =
                [(h5la::File::open(file).unwrap(), path), (folder.open("out.h5la"), "matrix")].map(
                    |(file, path)| {
                        let values: ndarray::ArrayD<h5la::Complex<f64>> =
                            h5la::ReadOptions::new().lossy().read(&file, path).unwrap();
                        values
                            .iter()
                            .map(|value| (value.re.to_bits(), value.im.to_bits()))
                            .collect::<Vec<_>>()
                    },
                );
            assert!(before == after, "{file}: {path}");
        }
    }
}
