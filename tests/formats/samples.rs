//! The matrices and labels that `tests/python/samples.py` also defines.

use h5la::{ElementType, Export, Format, Labels};
use nalgebra::DMatrix;
use ndarray::Array2;
use sprs::CsMat;

pub const GENES: usize = 30;
pub const CELLS: usize = 45;

/// Each format of whole files, with its matrix's path.
pub const FORMATS: [(Format, &str); 5] = [
    (Format::AnnData, "/X"),
    (Format::Tenx, "/matrix"),
    (Format::Loom, "/matrix"),
    (Format::Matlab, "/matrix"),
    (Format::H5la, "/matrix"),
];

/// Mostly zeros, and not symmetric.
pub fn count(row: usize, column: usize) -> i32 {
    if (row * 7 + column * 3) % 5 < 2 { ((row * 13 + column * column) % 11 + 1) as i32 } else { 0 }
}

pub fn array(rows: usize, columns: usize) -> Array2<i32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| count(row, column))
}

pub fn matrix(rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |row, column| count(row, column).into())
}

pub fn csr(rows: usize, columns: usize) -> CsMat<i32> {
    CsMat::csr_from_dense(array(rows, columns).view(), 0)
}

pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

pub fn gene_labels() -> Labels {
    let kind = |gene| if gene % 10 == 9 { "Antibody Capture" } else { "Gene Expression" };
    Labels {
        names: Some(numbered("gene", GENES)),
        ids: Some(numbered("ENSG", GENES)),
        types: Some((0..GENES).map(|gene| kind(gene).to_owned()).collect()),
        genomes: Some(vec!["GRCh38".to_owned(); GENES]),
    }
}

/// Labels that escaping, padding or an encoding could change.
pub const AWKWARD: [&str; 5] = ["Zoë 細胞", "a &amp; b &#233; &lt", "", " padded ", "R&D & co"];

/// Writes `source` through the block writer, in blocks that are by turns dense and sparse.
pub fn stream(
    export: &Export,
    path: &std::path::Path,
    source: &Array2<i32>,
    is_sparse: bool,
    block_len: usize,
) {
    let shape = [source.nrows(), source.ncols()];
    let writer = match is_sparse {
        true => export.create_sparse(path, shape, &ElementType::I32),
        false => export.create_dense(path, shape, &ElementType::I32),
    };
    let mut writer = writer.unwrap();
    for (number, block) in
        source.axis_chunks_iter(ndarray::Axis(writer.axis()), block_len).enumerate()
    {
        match number % 3 {
            0 => writer.append(&block),
            1 => writer.append(&CsMat::csr_from_dense(block, 0)),
            _ => writer.append(&CsMat::csc_from_dense(block, 0)),
        }
        .unwrap();
    }
    writer.finish().unwrap();
}
