//! A foreign file keeps its conventions. `to_python` checks that its reader sees what was added.

use h5la::ErrorKind::{Convention, Shape};
use h5la::hdf5::types::{FixedAscii, VarLenArray};
use h5la::{Complex, File, Format, H5Vec, WriteOptions};
use ndarray::Array2;

use crate::common::fails;
use crate::files::{copy_of, paths};
use crate::samples::*;

fn stored_shape(file: &File, path: &str) -> Vec<usize> {
    file.dataset(path).unwrap().shape()
}

#[test]
fn anndata_checks_shapes_and_places() {
    let (_scratch, file) = copy_of("anndata.h5ad");
    let (before, small) = (paths(&file), matrix(2, 3));
    for (path, expected) in [
        ("layers/new", "shape (45, 30)"),
        ("obsm/new", "45 rows"),
        ("varm/new", "30 rows"),
        ("raw/varm/new", "30 rows"),
        ("obsp/new", "shape (45, 45)"),
        ("varp/new", "shape (30, 30)"),
    ] {
        fails(h5la::write(&file, path, &small), Shape, &[path, expected, "(2, 3)"]);
        fails(h5la::write(&file, path, &csr(2, 3)), Shape, &[expected]);
        fails(h5la::create::<f32>(&file, path, [2, 3]), Shape, &[expected]);
        fails(h5la::create_sparse::<f32>(&file, path, 2).unwrap().finish(), Shape, &[expected]);
        let growing = WriteOptions::new().growable().create::<f32>(&file, path, [0, 3]).unwrap();
        fails(growing.finish(), Shape, &[expected]);
    }
    fails(WriteOptions::new().replace().write(&file, "X", &small), Shape, &["(45, 30)"]);
    for path in ["result", "a/b", "obs/new", "layers/a/b", "X/new"] {
        fails(h5la::write(&file, path, &small), Convention, &["layers/", "uns/"]);
    }
    fails(h5la::write(&file, "obsm/new", &numbered("a", CELLS)), Convention, &["numbers"]);
    fails(H5Vec::<f64>::create(&file, "uns/log").map(drop), Convention, &["AnnData"]);
    assert_eq!(paths(&file), before);
}

#[test]
fn modalities_and_old_files_have_their_own_rules() {
    let (_scratch, file) = copy_of("mudata.h5mu");
    let protein = file.group("mod/protein").unwrap();
    h5la::write(&protein, "layers/new", &matrix(CELLS, 2)).unwrap();
    assert_eq!(stored_shape(&file, "mod/protein/layers/new"), [CELLS, 2]);
    fails(h5la::write(&protein, "layers/wide", &matrix(CELLS, GENES)), Shape, &["(45, 2)"]);
    fails(h5la::write(&protein, "result", &1.0), Convention, &[]);

    let (_scratch, file) = copy_of("anndata_0.6.h5ad");
    fails(h5la::write(&file, "obsm/new", &matrix(CELLS, 2)), Convention, &["0.7"]);
    h5la::write(&file, "layers/new", &matrix(CELLS, GENES)).unwrap();
    assert_eq!(stored_shape(&file, "layers/new"), [CELLS, GENES]);
}

#[test]
fn loom_checks_shapes_types_and_places() {
    let (_scratch, file) = copy_of("loompy.loom");
    let before = paths(&file);
    fails(h5la::write(&file, "layers/new", &csr(CELLS, GENES)), Shape, &["(30, 45)"]);
    fails(h5la::write(&file, "col_graphs/new", &csr(GENES, GENES)), Shape, &["(45, 45)"]);
    fails(h5la::write(&file, "row_attrs/new", &["a"]), Shape, &["30 rows"]);
    fails(h5la::write(&file, "result", &matrix(2, 3)), Convention, &["layers/"]);
    let complex = Array2::from_elem((GENES, CELLS), Complex::new(1f32, 1.0));
    fails(h5la::write(&file, "layers/new", &complex), Convention, &["Complex<f32>"]);
    fails(h5la::create_sparse::<f32>(&file, "layers/new", GENES), Convention, &["`create`"]);
    fails(h5la::create::<f32>(&file, "col_graphs/new", [CELLS; 2]), Convention, &["`write`"]);
    fails(h5la::write_anndata_element(&file, "layers/new", &csr(GENES, CELLS)), Convention, &[]);
    assert_eq!(paths(&file), before);

    let (_scratch, file) = copy_of("from_r.loom");
    h5la::write(&file, "row_attrs/note", &["a", "é", "c"]).unwrap();
    assert_eq!(file.dataset("row_attrs/note").unwrap().dtype().unwrap().size(), "&#233;".len());
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "row_attrs/note").unwrap(), ["a", "é", "c"]);
}

#[test]
fn a_part_of_a_loom_graph_of_many_edges() {
    let (scratch, side) = (crate::common::Scratch::new(), 800);
    h5la::Export::new(Format::Loom).write(&scratch.path, &array(1, side)).unwrap();
    let file = crate::files::unlocked().open_rw(&scratch.path).unwrap();
    let weights = Array2::from_shape_fn((side, side), |(from, to)| (from * side + to + 1) as f32);
    h5la::write(&file, "col_graphs/all", &weights).unwrap();
    let options = h5la::ReadOptions::new().rows(600..700).cols([9, 3]);
    let expected = weights.slice(ndarray::s![600..700, ..]).select(ndarray::Axis(1), &[9, 3]);
    assert_eq!(options.read::<Array2<f32>, _>(&file, "col_graphs/all").unwrap(), expected);
    let sparse: sprs::CsMat<f32> = options.read(&file, "col_graphs/all").unwrap();
    assert_eq!(sparse.to_dense(), expected);
}

#[test]
fn matlab_variables_are_column_major_and_well_named() {
    let (_scratch, file) = copy_of("matlab.mat");
    h5la::write(&file, "written", &array(2, 3)).unwrap();
    let mut writer = h5la::create::<i32>(&file, "filled", [2, 3]).unwrap();
    writer.write_at([0, 0], &array(2, 3)).unwrap();
    writer.finish().unwrap();
    for name in ["written", "filled"] {
        assert_eq!(stored_shape(&file, name), [3, 2]);
        assert_eq!(h5la::read::<Array2<i32>, _>(&file, name).unwrap(), array(2, 3));
    }
    let mut writer = h5la::create_sparse::<i32>(&file, "appended", 2).unwrap();
    writer.append_cols(&array(2, 3)).unwrap();
    writer.finish().unwrap();
    assert_eq!(h5la::inspect(&file, "appended").unwrap().format, Format::Matlab);
    assert_eq!(h5la::read::<Array2<i32>, _>(&file, "appended").unwrap(), array(2, 3));

    for name in ["my matrix", "_hidden", "#refs#/x", &"x".repeat(64)] {
        fails(h5la::write(&file, name, &1.0), Convention, &["MATLAB name"]);
    }
    fails(h5la::write(&file, "spare/new", &1.0), Convention, &["field"]);
    fails(h5la::create::<f64>(&file, "vector", [3]), Convention, &["two axes"]);
}

#[test]
fn a_matlab_struct_lists_its_fields_in_order() {
    let (_scratch, file) = copy_of("matlab.mat");
    h5la::write(&file, "record/added/deep", &1.0).unwrap();
    let fields = |path| -> Vec<String> {
        let list = file.group(path).unwrap().attr("MATLAB_fields").unwrap();
        let names = list.read_raw::<VarLenArray<FixedAscii<1>>>().unwrap();
        names.iter().map(|name| name.iter().map(FixedAscii::as_str).collect()).collect()
    };
    assert_eq!(fields("record"), ["inner", "added"]);
    assert_eq!(fields("record/added"), ["deep"]);
}

#[test]
fn a_matlab_struct_grows_only_with_its_fields() {
    let (scratch, file) = copy_of("matlab.mat");
    for number in 0..400 {
        h5la::write(&file, &format!("falling/trial_{}", 999 - number), &1.0).unwrap();
        h5la::write(&file, &format!("rising/trial_{number:03}"), &1.0).unwrap();
    }
    let list = |path| file.group(path).unwrap().attr("MATLAB_fields").map(|list| list.size()).ok();
    assert_eq!([list("falling"), list("rising")], [Some(400), None]);
    drop(file);
    let bytes = scratch.path.metadata().unwrap().len();
    // Older versions of libhdf5 free no names.
    assert!(bytes < 1_000_000 || h5la::hdf5::library_version() < (2, 0, 0), "{bytes}");
}

#[test]
fn a_record_follows_an_anndata_that_is_not_the_whole_file() {
    #[derive(h5la::Record)]
    struct Fit {
        weights: nalgebra::DMatrix<f64>,
    }
    let (_scratch, file) = copy_of("mudata.h5mu");
    file.unlink("obs").unwrap();
    h5la::write(&file, "mod/rna/uns/fit", &Fit { weights: matrix(2, 3) }).unwrap();
    assert_eq!(stored_shape(&file, "mod/rna/uns/fit/weights"), [2, 3]);
}

#[test]
fn replacing_matlab_strings_removes_the_old_ones() {
    let (_scratch, file) = copy_of("matlab.mat");
    let cells = || file.group("#refs#").unwrap().len();
    let (before, replace) = (cells(), WriteOptions::new().replace());
    for _ in 0..3 {
        replace.write(&file, "names", &AWKWARD).unwrap();
    }
    fails(replace.write(&file, "names", &["a", "\0"]), h5la::ErrorKind::InvalidInput, &["NUL"]);
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "names").unwrap(), AWKWARD);
    assert_eq!(cells(), before + AWKWARD.len() as u64);
    replace.write(&file, "names", &1.0).unwrap();
    assert_eq!(cells(), before);
}

#[test]
fn one_long_cell_does_not_widen_the_others() {
    let (_scratch, file) = copy_of("matlab.mat");
    // As wide as the longest, these would take 30 GB.
    let mut strings = numbered("line", 3000);
    strings[1] = "é".repeat(5_000_000);
    h5la::write(&file, "text", &strings).unwrap();
    assert!(h5la::read::<Vec<String>, _>(&file, "text").unwrap() == strings);
}

#[test]
fn julia_and_seurat_files_take_only_what_their_readers_would_see() {
    let (_scratch, file) = copy_of("julia.jld");
    h5la::write(&file, "new", &array(2, 3)).unwrap();
    assert_eq!(stored_shape(&file, "new"), [3, 2]);
    assert_eq!(h5la::read::<Array2<i32>, _>(&file, "new").unwrap(), array(2, 3));
    fails(h5la::write(&file, "csr", &csr(2, 3)), Convention, &["Export::new(Format::Matlab)"]);
    fails(h5la::write(&file, "flag", &true), Convention, &["bool"]);

    let (_scratch, file) = copy_of("julia.jld2");
    fails(h5la::write(&file, "new", &array(2, 3)), Convention, &["JLD2", "Export"]);

    let (_scratch, file) = copy_of("seurat.h5seurat");
    fails(h5la::write(&file, "misc/new", &array(2, 3)), Convention, &["h5Seurat"]);
}

#[test]
fn familiar_names_alone_do_not_make_a_format() {
    let (_scratch, file) = crate::common::Scratch::file();
    for name in ["obs", "var", "X", "matrix", "layers/a", "row_attrs/a", "assays/a", "other"] {
        h5la::write(&file, name, &array(2, 3)).unwrap();
        assert_eq!(h5la::inspect(&file, name).unwrap().format, Format::Plain);
    }
}
