//! The recognition of other tools' layouts, with their names and annotations.

use std::path::{Path, PathBuf};

use h5la::{File, ReadOptions, WriteOptions};
use ndarray::{Array2, ArrayD};
use sprs::CsMat;

use super::Run;
use crate::content::Vocabulary;
use crate::damage::damage;
use crate::samples::{copy_of, project, python};

const WORDS: [&str; 10] = [
    "csr",
    "csr_matrix",
    "csc_matrix",
    "categorical",
    "nullable-integer",
    "cell",
    "struct",
    "MATLAB_empty",
    "MATLAB_sparse",
    "h5la_order",
];

pub fn prepare(folder: &Path) -> Run {
    python("formats_save.py", &[], folder);
    let mut paths: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.extend(["fixtures/cell_ranger.h5", "fixtures/layouts_v1.h5"].map(project));
    let samples: Vec<_> =
        paths.into_iter().map(|path| (Vocabulary::of(&copy_of(&path), &WORDS), path)).collect();
    Box::new(move |choices| {
        let (vocabulary, path) = choices.pick(&samples);
        let file = copy_of(path);
        let damaged = damage(&file, vocabulary, choices);
        let listing = h5la::list(&file).unwrap();
        // Reading every matrix would take most of the time, and the others' have not changed.
        let any = choices.below(listing.matrices.len());
        for (index, entry) in listing.matrices.iter().enumerate() {
            if index == any || damaged.iter().any(|path| path.starts_with(&entry.path)) {
                read_corner(&file, &entry.path, &entry.info.shape);
            }
        }
        for path in damaged {
            let _ = (h5la::inspect(&file, path), h5la::read::<Vec<String>, _>(&file, path));
        }
        let name = choices.pick(&[
            "layers/new",
            "obsm/new",
            "col_graphs/new",
            "record/new",
            "mixed_cells",
        ]);
        let _ = WriteOptions::new().replace().write(&file, name, &Array2::<f64>::ones([3, 4]));
        listing.problems.is_empty()
    })
}

/// A damaged shape may be vast and yet valid, so only a corner is read.
fn read_corner(file: &File, path: &str, shape: &[usize]) {
    let corner = [0, 1].map(|axis| shape.get(axis).map_or(1, |&extent| extent.min(50)));
    let options = ReadOptions::new().rows(..corner[0]).cols(..corner[1]);
    if let Ok(sparse) = options.read::<CsMat<f64>, _>(file, path) {
        sparse.check_compressed_structure().unwrap();
        assert_eq!(sparse.shape(), corner.into(), "{path}");
    }
    if let (Ok(dense), 2) = (options.read::<ArrayD<h5la::Complex<f64>>, _>(file, path), shape.len())
    {
        assert_eq!(dense.shape(), corner, "{path}");
    }
    let annotations = [options.row_annotations(file, path), options.col_annotations(file, path)];
    for (annotations, len) in annotations.into_iter().zip(corner) {
        let Ok(annotations) = annotations else { continue };
        for column in annotations.keys().into_iter().filter_map(|key| annotations.column(key).ok())
        {
            assert_eq!(column.into_strings().len(), len, "{path}");
        }
    }
}
