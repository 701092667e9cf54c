//! anndata, scanpy, loompy and mat73 open what h5la writes. The checks are in the script.

use std::path::Path;

use h5la::{Complex, Export, Format, WriteOptions, f16};
use ndarray::{Array2, Array3};
use sprs::CsMat;

use crate::common::python;
use crate::files::unlocked;
use crate::samples::*;

fn whole_files(folder: &Path) {
    let cells = numbered("cell", CELLS);
    let by_gene = |format| Export::new(format).row_labels(gene_labels()).col_names(&cells);
    let by_cell = Export::new(Format::AnnData).row_names(&cells).col_labels(gene_labels());
    let counts = array(GENES, CELLS);
    for (export, extension, source) in [
        (by_cell, "h5ad", counts.t().to_owned()),
        (by_gene(Format::Tenx), "h5", counts.clone()),
        (by_gene(Format::Loom), "loom", counts.clone()),
        (by_gene(Format::Matlab), "mat", counts.clone()),
    ] {
        let path = |stem: &str| folder.join(format!("{stem}.{extension}"));
        let sparse = CsMat::csr_from_dense(source.view(), 0);
        export.write(path("dense"), &source.mapv(|count| count as f32)).unwrap();
        export.write(path("csr"), &sparse).unwrap();
        let export = export.options(WriteOptions::new().gzip(4));
        export.write(path("csc"), &sparse.to_csc().map(|&count| f64::from(count))).unwrap();
        stream(&export, &path("blocks"), &source, true, 4);
        stream(&export, &path("dense_blocks"), &source, false, 4);
    }
    for (format, extension) in
        [(Format::AnnData, "h5ad"), (Format::Loom, "loom"), (Format::Matlab, "mat")]
    {
        let path = folder.join(format!("awkward.{extension}"));
        Export::new(format)
            .row_names(AWKWARD)
            .write(path, &array(5, 2).mapv(|count| count > 0))
            .unwrap();
    }
    Export::new(Format::Tenx).write(folder.join("unnamed.h5"), &csr(4, 3)).unwrap();
}

fn additions(folder: &Path) -> h5la::Result<()> {
    let reopen = |from: &str, to: &str| {
        std::fs::copy(folder.join(from), folder.join(to)).unwrap();
        unlocked().open_rw(folder.join(to)).unwrap()
    };
    let file = reopen("csr.h5ad", "added.h5ad");
    h5la::write(&file, "layers/dense", &matrix(CELLS, GENES))?;
    h5la::write(
        &file,
        "layers/half",
        &csr(CELLS, GENES).map(|&count| f16::from_f32(count as f32)),
    )?;
    h5la::write(&file.group("obsm")?, "X_pca", &matrix(CELLS, 3))?;
    h5la::write(&file, "varm/loadings", &csr(GENES, 3))?;
    h5la::write(&file, "obsp/distances", &csr(CELLS, CELLS).to_csc())?;
    h5la::write(&file, "varp/links", &csr(GENES, GENES).map(|&count| count > 0))?;
    h5la::write(&file, "uns/run/seed", &7)?;
    h5la::write(&file, "uns/run/title", "first")?;
    h5la::write(&file, "uns/run/steps", &["filter", "scale"])?;
    let mut columns = h5la::create_sparse::<f32>(&file, "layers/appended", CELLS)?;
    columns.append_cols(&matrix(CELLS, GENES))?;
    columns.finish()?;
    let mut filled = WriteOptions::new().order(h5la::Order::ColumnMajor).create::<f64>(
        &file,
        "obsm/filled",
        [CELLS, 2],
    )?;
    filled.write_at([0, 0], &matrix(CELLS, 2))?;
    filled.finish()?;

    let file = reopen("csr.loom", "added.loom");
    h5la::write(&file, "layers/dense", &matrix(GENES, CELLS))?;
    h5la::write(&file, "layers/sparse", &csr(GENES, CELLS))?;
    h5la::write(&file, "col_graphs/knn", &csr(CELLS, CELLS))?;
    h5la::write(&file, "row_graphs/links", &matrix(GENES, GENES))?;
    h5la::write(&file, "col_attrs/embedding", &matrix(CELLS, 2))?;
    h5la::write(&file, "col_attrs/batch", &numbered("é", CELLS))?;
    h5la::write(&file, "attrs/Title", "first")?;

    let file = reopen("csr.mat", "added.mat");
    let cube = Array3::from_shape_fn((2, 3, 4), |(i, j, k)| (100 * i + 10 * j + k) as u8);
    h5la::write(&file, "cube", &cube)?;
    h5la::write(&file, "complex", &array(2, 3).mapv(|count| Complex::new(count as f32, 0.5)))?;
    h5la::write(&file, "flags", &csr(3, 4).map(|&count| count > 0))?;
    h5la::write(&file, "zeros", &CsMat::<f64>::zero((3, 4)))?;
    h5la::write(&file, "nothing", &Array2::<f64>::zeros((0, 10)))?;
    h5la::write(&file, "run/seed", &7.5)?;
    h5la::write(&file, "run/vector", &[1i64, 2, 3])?;
    h5la::write(&file, "run/title", "first")?;
    h5la::write(&file, "steps", &["filter", "scale"])?;

    let file = unlocked().create(folder.join("elements.h5"))?;
    h5la::write_anndata_element(&file, "dense", &matrix(3, 4))?;
    h5la::write_anndata_element(
        &file,
        "sparse",
        &csr(3, 4).map(|&count| Complex::new(count as f32, 0.0)),
    )
}

#[test]
fn each_formats_own_reader_agrees() {
    let folder = tempfile::tempdir().unwrap();
    whole_files(folder.path());
    additions(folder.path()).unwrap();
    assert_eq!(python("formats_open.py", &[&folder.path()]).trim(), "all agree");
}
