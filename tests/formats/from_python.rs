//! h5la reads what anndata and loompy write, and the other formats as their descriptions have them.

use h5la::{Column, Complex, ElementType, ErrorKind, File, Format, ReadOptions};
use nalgebra::DMatrix;
use ndarray::Array2;
use sprs::CsMat;

use crate::common::fails;
use crate::files::{copy_of, paths, saved};
use crate::samples::*;

/// Asserts the format, and the values through a dense and a sparse type.
#[track_caller]
fn holds(file: &File, path: &str, format: Format, expected: Array2<i32>) {
    assert_eq!(h5la::inspect(file, path).unwrap().format, format);
    assert_eq!(h5la::read::<Array2<i32>, _>(file, path).unwrap(), expected);
    assert_eq!(h5la::read::<CsMat<i32>, _>(file, path).unwrap().to_dense(), expected);
}

#[track_caller]
fn names(file: &File, path: &str) -> [Vec<String>; 2] {
    [h5la::row_names, h5la::col_names].map(|names| names(file, path).unwrap().unwrap_or_default())
}

fn cells() -> Vec<String> {
    numbered("cell", CELLS)
}

fn genes() -> Vec<String> {
    numbered("gene", GENES)
}

/// T, B and a missing value, over and over.
fn kinds() -> Column {
    let codes = [Some(1), Some(0), None].repeat(CELLS / 3);
    Column::Categorical { categories: vec!["B".into(), "T".into()], codes }
}

#[test]
fn anndata_matrices_and_their_names() {
    let file = saved("anndata.h5ad");
    let expected = [
        ("/X", array(GENES, CELLS).reversed_axes(), [cells(), genes()]),
        ("/layers/csc", array(CELLS, GENES), [cells(), genes()]),
        ("/layers/dense", array(CELLS, GENES), [cells(), genes()]),
        ("/obsm/X_pca", array(CELLS, 3), [cells(), vec![]]),
        ("/obsp/distances", array(CELLS, CELLS), [cells(), cells()]),
        ("/raw/X", array(GENES, CELLS).reversed_axes(), [cells(), genes()]),
        ("/raw/varm/loadings", array(GENES, 3), [genes(), vec![]]),
        ("/varm/loadings", array(GENES, 3), [genes(), vec![]]),
    ];
    assert_eq!(paths(&file), expected.each_ref().map(|(path, ..)| *path));
    for (path, values, labels) in expected {
        holds(&file, path, Format::AnnData, values);
        assert_eq!(names(&file, path), labels, "{path}");
    }
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/X");
    assert_eq!(h5la::col_annotations(&file, "X").unwrap().labels().unwrap(), gene_labels());
}

#[test]
fn anndata_annotations_of_every_kind() {
    let obs = ReadOptions::new().rows(0..3).row_annotations(&saved("anndata.h5ad"), "X").unwrap();
    assert_eq!(
        obs.keys(),
        ["barcode", "kind", "cluster", "depth", "passed", "note", "share", "size", "hash"]
    );
    assert_eq!(obs.other_keys(), obs.keys()[1..]);
    let column = |key| obs.column(key).unwrap();
    assert_eq!(column("kind").into_strings(), ["T", "B", ""]);
    assert_eq!(column("cluster").positions_of("8"), [1]);
    assert_eq!(column("depth"), Column::Integer(vec![Some(1), None, Some(3)]));
    assert_eq!(column("passed"), Column::Bool(vec![Some(true), Some(false), None]));
    assert_eq!(column("note"), Column::Text(vec![Some("T".into()), Some("B".into()), None]));
    assert_eq!(column("share"), Column::Float(vec![0.0, 0.25, 0.5]));
    assert_eq!(column("size"), Column::Integer(vec![Some(0), Some(1), Some(2)]));
    assert_eq!(column("hash"), Column::Unsigned(vec![Some(u64::MAX), None, Some(1)]));
    fails(obs.column("knid"), ErrorKind::NotFound, &["knid", "\"kind\"", "anndata.h5ad"]);
}

#[test]
fn names_follow_transposition_and_selections() {
    let file = saved("anndata.h5ad");
    let types = h5la::col_annotations(&file, "X").unwrap().column("feature_types").unwrap();
    let options = ReadOptions::new()
        .transposed()
        .rows(types.positions_of("Antibody Capture"))
        .cols([4, 2, 4]);
    assert_eq!(options.row_names(&file, "X").unwrap().unwrap(), ["gene9", "gene19", "gene29"]);
    assert_eq!(options.col_names(&file, "X").unwrap().unwrap(), ["cell4", "cell2", "cell4"]);
    let expected = DMatrix::from_fn(3, 3, |row, column| count(10 * row + 9, [4, 2, 4][column]));
    assert_eq!(options.read::<DMatrix<i32>, _>(&file, "X").unwrap(), expected);
    fails(ReadOptions::new().rows([CELLS]).row_names(&file, "X"), ErrorKind::Shape, &["45"]);
}

#[test]
fn each_modality_of_a_mudata_has_its_own_names() {
    let file = saved("mudata.h5mu");
    holds(&file, "mod/protein/X", Format::AnnData, array(CELLS, 2));
    assert_eq!(names(&file, "mod/protein/X")[1], ["CD3", "CD19"]);
    assert_eq!(names(&file, "mod/rna/X"), [cells(), genes()]);
    assert_eq!(names(&file, "obsm/X_joint"), [cells(), vec![]]);
    fails(h5la::main_matrix(&file), ErrorKind::Ambiguous, &["/mod/protein/X", "/mod/rna/X"]);
    assert_eq!(h5la::main_matrix(&file.group("mod/rna").unwrap()).unwrap(), "/mod/rna/X");
}

#[test]
fn anndata_before_0_7_and_h5sparse() {
    let file = saved("anndata_0.6.h5ad");
    assert_eq!(paths(&file), ["/X", "/obsm/X_pca", "/obsm/X_umap", "/raw.X"]);
    holds(&file, "X", Format::AnnData, array(GENES, CELLS).reversed_axes());
    holds(&file, "obsm/X_pca", Format::AnnData, array(CELLS, 3));
    holds(&file, "raw.X", Format::AnnData, array(CELLS, 2));
    let part: Array2<i32> = ReadOptions::new().rows(2..5).read(&file, "obsm/X_umap").unwrap();
    assert_eq!(part, array(CELLS, 2).slice(ndarray::s![2..5, ..]));
    assert_eq!(names(&file, "X"), [cells(), genes()]);
    assert_eq!(names(&file, "obsm/X_umap"), [cells(), vec![]]);
    assert_eq!(names(&file, "raw.X")[1], ["5", "6"]);
    assert_eq!(h5la::row_annotations(&file, "X").unwrap().column("kind").unwrap(), kinds());
    holds(&saved("h5sparse.h5"), "square", Format::H5sparse, array(4, 4));
}

#[test]
fn loom_layers_graphs_and_attributes() {
    let file = saved("loompy.loom");
    let expected = [
        ("/col_attrs/embedding", array(CELLS, 2), [cells(), vec![]]),
        ("/col_graphs/knn", array(CELLS, CELLS), [cells(), cells()]),
        ("/layers/spliced", array(GENES, CELLS) * 2, [genes(), cells()]),
        ("/matrix", array(GENES, CELLS), [genes(), cells()]),
        ("/row_graphs/links", array(GENES, GENES), [genes(), genes()]),
    ];
    assert_eq!(paths(&file), expected.each_ref().map(|(path, ..)| *path));
    for (path, values, labels) in expected {
        assert_eq!(names(&file, path), labels, "{path}");
        holds(&file, path, Format::Loom, values);
    }
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/matrix");
    let notes = h5la::col_annotations(&file, "matrix").unwrap().column("note").unwrap();
    assert_eq!(notes.into_strings()[..3], [AWKWARD[0], AWKWARD[4], ""]);

    let file = saved("from_r.loom");
    holds(&file, "col_graphs/knn", Format::Loom, array(4, 4));
    assert_eq!(names(&file, "matrix"), [vec!["Zoë", "b", "c"], vec![]]);
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "row_attrs/gene_names").unwrap()[0], "Zoë");
}

#[test]
fn h5seurat_is_shown_as_r_shows_it() {
    let file = saved("seurat.h5seurat");
    let expected = [
        ("/assays/RNA/counts", array(GENES, CELLS), [genes(), cells()]),
        ("/assays/RNA/data", array(GENES, CELLS), [genes(), cells()]),
        ("/assays/RNA/scale.data", array(2, CELLS), [genes()[3..5].to_vec(), cells()]),
        ("/graphs/nn", array(CELLS, CELLS), [cells(), cells()]),
        ("/reductions/pca/cell.embeddings", array(CELLS, 3), [cells(), vec![]]),
    ];
    assert_eq!(paths(&file), expected.each_ref().map(|(path, ..)| *path));
    for (path, values, labels) in expected {
        holds(&file, path, Format::H5Seurat, values);
        assert_eq!(names(&file, path), labels, "{path}");
    }
    let main = h5la::main_matrix(&file).unwrap();
    assert_eq!(main, "/assays/RNA/counts");
    assert_eq!(h5la::col_annotations(&file, &main).unwrap().column("kind").unwrap(), kinds());
}

#[test]
fn old_cell_ranger_and_biom() {
    let file = saved("cell_ranger_2.h5");
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/GRCh38");
    holds(&file, "GRCh38", Format::Tenx, array(GENES, CELLS));
    assert_eq!(names(&file, "GRCh38"), [genes(), cells()]);
    let labels = h5la::row_annotations(&file, "GRCh38").unwrap().labels().unwrap();
    assert_eq!(labels.ids, gene_labels().ids);

    let file = saved("table.biom");
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/observation/matrix");
    for path in ["observation/matrix", "sample/matrix"] {
        holds(&file, path, Format::Biom, array(3, 3));
        assert_eq!(names(&file, path), [numbered("gene", 3), numbered("cell", 3)]);
        let taxonomy = h5la::row_annotations(&file, path).unwrap().column("taxonomy").unwrap();
        assert_eq!(taxonomy.into_strings(), ["k__A; p__B", "k__A", ""]);
    }
}

#[test]
fn matlab_sparse_has_the_entries_that_its_pointers_cover() {
    let file = saved("matlab.mat");
    holds(&file, "no_entries", Format::Matlab, Array2::zeros((4, 5)));
    holds(&file, "spare", Format::Matlab, ndarray::array![[0, 6], [0, 0], [5, 0]]);
    fails(h5la::read::<CsMat<f64>, _>(&file, "lost_entries"), ErrorKind::Corrupt, &["jc"]);
}

#[test]
fn matlab_classes() {
    let file = saved("matlab.mat");
    holds(&file, "record/inner", Format::Matlab, array(2, 3));
    holds(&file, "empty", Format::Matlab, Array2::zeros((0, 10)));
    fails(h5la::inspect(&file, "not_empty"), ErrorKind::Corrupt, &["(2, 2)"]);
    assert_eq!(h5la::read::<f64, _>(&file, "scalar").unwrap(), 2.5);
    for name in ["complex_double", "complex_int16"] {
        let values: Vec<Complex<f64>> = h5la::read(&file, name).unwrap();
        assert_eq!(values, [Complex::new(1.0, -2.0), Complex::new(3.0, 4.0)]);
    }
    assert_eq!(h5la::inspect(&file, "flags").unwrap().element, ElementType::Bool);
    assert_eq!(h5la::read::<Vec<bool>, _>(&file, "flags").unwrap(), [true, false, true]);
    let flags = h5la::read::<Vec<bool>, _>(&file, "bad_flags");
    assert!(flags.is_err() || flags.unwrap().iter().all(|&flag| u8::from(flag) == 1));
}

#[test]
fn matlab_text_and_objects_are_never_numbers() {
    let file = saved("matlab.mat");
    assert_eq!(h5la::read::<String, _>(&file, "word").unwrap(), "Zoë 🙂");
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "lines").unwrap(), ["ab", "cd"]);
    let numbers = |name| h5la::read::<Array2<f64>, _>(&file, name);
    fails(numbers("word"), ErrorKind::Type, &["string"]);
    fails(numbers("object"), ErrorKind::Unsupported, &["\"string\""]);
    fails(numbers("mixed_cells"), ErrorKind::Unsupported, &["cell 1", "double"]);
    assert_eq!(h5la::list(&file).unwrap().others, ["/lines", "/mixed_cells", "/object", "/word"]);
}

#[test]
fn julia_arrays_and_sparse_matrices() {
    for (name, format) in [("julia.jld", Format::Jld), ("julia.jld2", Format::Jld2)] {
        let file = saved(name);
        assert_eq!(paths(&file), ["/complex", "/dense", "/empty", "/sparse"]);
        holds(&file, "dense", format, array(2, 3));
        holds(&file, "sparse", format, array(4, 5));
        holds(&file, "empty", format, Array2::zeros((0, 3)));
        let values: Vec<Complex<f64>> = h5la::read(&file, "complex").unwrap();
        assert_eq!(values, [Complex::new(1.0, -2.0)]);
    }
}

#[test]
fn octave_variables() {
    let file = saved("octave.h5");
    assert_eq!(paths(&file), ["/empty", "/record/value/dense", "/repacked", "/sparse"]);
    holds(&file, "record/value/dense", Format::Octave, array(2, 3));
    holds(&file, "record/value/dense/value", Format::Octave, array(2, 3));
    holds(&file, "sparse", Format::Octave, array(4, 5));
    holds(&file, "empty", Format::Octave, Array2::zeros((0, 2)));
    assert_eq!(h5la::read::<String, _>(&file, "text").unwrap(), "hi");
    holds(&file, "repacked", Format::Octave, array(4, 5));
    let part: CsMat<i32> = ReadOptions::new().cols(2..4).read(&file, "sparse").unwrap();
    assert_eq!(part.to_dense(), array(4, 5).slice(ndarray::s![.., 2..4]));
    assert!(h5la::inspect(&file, "sparse").unwrap().stored_bytes > 0);
}

#[test]
fn a_file_from_octave_itself() {
    let file = saved("octave_10.h5");
    assert_eq!(paths(&file), ["/dense", "/falling", "/flags", "/no_rows", "/tenths"]);
    holds(&file, "dense", Format::Octave, ndarray::array![[1, 2, 3], [4, 5, 6]]);
    holds(&file, "flags", Format::Octave, ndarray::array![[0, 0, 1], [1, 1, 1]]);
    holds(&file, "no_rows", Format::Octave, Array2::zeros((0, 3)));
    holds(&file, "falling", Format::Octave, ndarray::array![[5, 3, 1]]);
    // Three times 0.1 is more than 0.3.
    assert_eq!(h5la::read::<Vec<f64>, _>(&file, "tenths").unwrap(), [0.0, 0.1, 0.2, 0.3]);
    assert!(h5la::read::<bool, _>(&file, "yes").unwrap());
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "lines").unwrap(), ["ab", "cd"]);
    assert_eq!(names(&file, "dense")[0], ["Zoë", "b"]);
    fails(h5la::inspect(&file, "mixed"), ErrorKind::Unsupported, &["cell 1", "scalar"]);
}

#[test]
fn a_vast_octave_range_is_refused() {
    let (_scratch, file) = copy_of("octave_10.h5");
    let length = file.dataset("tenths/value").unwrap().attr("OCTAVE_RANGE_NELEM").unwrap();
    length.write_scalar(&(1i64 << 30)).unwrap();
    fails(h5la::inspect(&file, "tenths"), ErrorKind::Limit, &["1073741824 values"]);
}

#[test]
fn a_field_of_a_compound_reads_as_a_member() {
    let file = saved("by_hand.h5");
    let some = ReadOptions::new().rows([2, 0]);
    assert_eq!(some.read::<Vec<f64>, _>(&file, "table/a/b").unwrap(), [2.5, 0.5]);
    assert_eq!(some.read::<Vec<String>, _>(&file, "table/label").unwrap(), ["z", "x"]);
    assert_eq!(some.read::<Vec<u8>, _>(&file, "table/inner/count").unwrap(), [9, 7]);
    assert_eq!(some.read::<Vec<String>, _>(&file, "table/inner/note").unwrap(), ["", "é"]);
    holds(&file, "table/inner/pair", Format::Plain, ndarray::array![[1, 2], [3, 4], [5, 6]]);
    assert!(h5la::inspect(&file, "table/inner/other").is_err());
}

#[test]
fn scipy_groups_with_extras_and_their_lookalikes() {
    let file = saved("by_hand.h5");
    assert_eq!(paths(&file), ["/cells", "/like_npz", "/ragged/indptr", "/ragged/values"]);
    holds(&file, "like_npz", Format::Scipy, array(4, 4));
}

#[test]
fn a_name_that_is_not_utf_8_is_said_to_be_so() {
    let problems = h5la::list(&saved("latin_1.h5")).unwrap().problems;
    assert_eq!(
        (&*problems[0].0, problems[0].1.message()),
        ("/caf\u{fffd}", "the name is not UTF-8")
    );
}

#[test]
fn barcodes_beside_a_csr_matrix_do_not_make_it_10x() {
    holds(&saved("by_hand.h5"), "cells", Format::Scipy, array(CELLS, GENES));
}
