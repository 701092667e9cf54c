use h5la::{Complex, Export, Format, Kind, Labels, Order, WriteOptions};
use ndarray::{Array2, Array3, ArrayD};
use sprs::CsMat;

use crate::support::{Folder, counts, strings, with_counts};

/// Takes a 10x file through every format, and has each format's own reader compare it.
pub fn round_trip(folder: &Folder, source: &str) {
    for step in [
        &[source, "a.h5ad"][..],
        &["a.h5ad", "b.loom"],
        &["b.loom", "c.h5", "--to", "10x"],
        &["c.h5", "d.mat"],
        &["d.mat", "e.h5la"],
        &["b.loom", "f.h5ad", "--sparse"],
    ] {
        folder.run(&[&["convert"], step].concat()).succeeds();
    }
    folder.python(&["agree", source, "a.h5ad", "b.loom", "c.h5", "d.mat", "e.h5la", "f.h5ad"]);
}

#[test]
fn python_agrees_on_every_format() {
    round_trip(&with_counts(), "in.h5");
}

#[test]
fn converts_what_anndata_and_loompy_write() {
    let folder = Folder::new();
    folder.python(&["write"]);
    let expected = Array2::from_shape_fn([4, 6], |(gene, cell)| ((6 * gene + cell) % 5) as f32);
    for (source, leftovers) in [
        (
            "csr.h5ad",
            "matrices /layers/raw, /obsm/X_pca; row annotations batch; other objects /uns/title",
        ),
        (
            "csc.h5ad",
            "matrices /layers/raw, /obsm/X_pca; row annotations batch; other objects /uns/title",
        ),
        (
            "dense.h5ad",
            "matrices /layers/raw, /obsm/X_pca; row annotations batch; other objects /uns/title",
        ),
        (
            "a.loom",
            "matrices /layers/raw; column annotations batch; other objects /attrs/CreationDate",
        ),
    ] {
        let run = folder.run(&["convert", source, "out.h5", "--to", "10x", "--force"]).succeeds();
        assert!(
            run.stderr.starts_with(&format!("h5la: not carried: {leftovers}")),
            "{}",
            run.stderr
        );
        let file = folder.open("out.h5");
        assert_eq!(h5la::read::<Array2<f32>, _>(&file, "matrix").unwrap(), expected);
        let genes = h5la::row_annotations(&file, "matrix").unwrap().labels().unwrap();
        assert_eq!((genes.names, genes.ids), (strings("gene", 4), strings("ENS", 4)));
        assert_eq!(h5la::col_names(&file, "matrix").unwrap(), strings("cell", 6));
    }
    let run =
        folder.run(&["convert", "csr.h5ad", "pca.mat", "--path", "obsm/X_pca", "--name", "pca"]);
    run.succeeds().prints(&["wrote \"pca.mat\": MATLAB, 6 x 2, from AnnData /obsm/X_pca"]);
    assert_eq!(h5la::row_names(&folder.open("pca.mat"), "pca").unwrap(), strings("cell", 6));
}

#[test]
fn orientation_follows_meaning() {
    let folder = with_counts();
    let shape = |arguments: &[&str]| {
        let run = folder.run(&[&["convert"], arguments].concat()).succeeds();
        assert_eq!(run.stderr, "", "everything is carried");
        h5la::list(&folder.open(arguments[1])).unwrap().matrices[0].info.shape.clone()
    };
    assert_eq!(shape(&["in.h5", "a.h5ad"]), [30, 12]);
    assert_eq!(shape(&["in.h5", "a.mat"]), [12, 30]);
    assert_eq!(shape(&["a.h5ad", "b.mat"]), [30, 12]);
    assert_eq!(shape(&["a.h5ad", "b.h5la"]), [30, 12]);
    assert_eq!(shape(&["b.mat", "b.h5ad"]), [30, 12]);
    assert_eq!(shape(&["a.mat", "c.h5ad", "--transpose"]), [30, 12]);
    assert_eq!(h5la::col_names(&folder.open("c.h5ad"), "X").unwrap(), strings("gene", 12));
}

#[test]
fn names_labels_that_have_no_place() {
    let (folder, cells) = (Folder::new(), Labels { ids: strings("id", 30), ..Labels::default() });
    Export::new(Format::H5la).col_labels(cells).write(folder.path("a.h5"), &counts()).unwrap();
    let run = folder.run(&["convert", "a.h5", "b.h5", "--to", "10x"]).succeeds();
    assert_eq!(run.stderr, "h5la: not carried: column annotations ids\n");
}

#[test]
fn names_what_else_is_in_a_10x_group() {
    let folder = with_counts();
    let file = folder.open_rw("in.h5");
    h5la::write(&file, "matrix/features/target_sets/panel", &[1, 2]).unwrap();
    h5la::write(&file, "matrix/features/pattern", &["N"; 12]).unwrap();
    h5la::write_attribute(&file, "chemistry", "v3").unwrap();
    drop(file);
    assert_eq!(
        folder.run(&["convert", "in.h5", "a.h5ad"]).succeeds().stderr,
        "h5la: not carried: row annotations pattern; other objects /matrix/features/target_sets; \
         attributes chemistry\n"
    );
}

#[test]
fn keeps_types_and_ranks() {
    let folder = Folder::new();
    let (file, cube) = (
        folder.create("a.h5"),
        Array3::from_shape_fn([2, 3, 4], |(i, j, k)| (12 * i + 4 * j + k) as u16),
    );
    h5la::write(&file, "cube", &cube).unwrap();
    h5la::write(&file, "vector", &[u64::MAX, 1]).unwrap();
    h5la::write(&file, "row", &[1i8, 2, 3]).unwrap();
    h5la::write_attribute(&file.dataset("row").unwrap(), "h5la_order", "row").unwrap();
    h5la::write(&file, "complex", &[[Complex::new(1f32, 2.0)]]).unwrap();
    h5la::write(&file, "empty", &Array2::<f64>::zeros([0, 3])).unwrap();
    h5la::write(&file, "no-entries", &CsMat::<bool>::zero((3, 0))).unwrap();
    drop(file);
    for output in ["b.mat", "b.h5la"] {
        let convert = |path| {
            folder
                .run(&["convert", "a.h5", output, "--force", "--gzip", "0", "--path", path])
                .succeeds();
            let (source, file) = (folder.open("a.h5"), folder.open(output));
            let info = h5la::inspect(&file, "matrix").unwrap();
            assert_eq!(
                (info.element, info.filters),
                (h5la::inspect(&source, path).unwrap().element, vec![])
            );
            (file, info.shape)
        };
        assert_eq!(h5la::read::<Array3<u16>, _>(&convert("cube").0, "matrix").unwrap(), cube);
        assert_eq!(
            h5la::read::<[[u64; 1]; 2], _>(&convert("vector").0, "matrix").unwrap(),
            [[u64::MAX], [1]]
        );
        assert_eq!(
            h5la::read::<[[i8; 3]; 1], _>(&convert("row").0, "matrix").unwrap(),
            [[1, 2, 3]]
        );
        assert_eq!(convert("complex").1, [1, 1]);
        assert_eq!(convert("empty").1, [0, 3]);
        assert_eq!(convert("no-entries").1, [3, 0]);
    }
    let refused = |output, path| folder.run(&["convert", "a.h5", output, "--path", path]);
    refused("c.loom", "complex").fails("cannot write \"c.loom\": a Loom file holds real numbers");
    refused("c.h5ad", "cube").fails("not shape (2, 3, 4)");
    refused("c.10x", "vector").fails("at [0, 0]: the u64 value 18446744073709551615");
    assert_eq!(folder.names(), ["a.h5", "b.h5la", "b.mat"]);
}

#[test]
fn streams_a_sparse_matrix_along_and_across_its_lanes() {
    // Over four million entries, most of them in the first columns.
    let (folder, mut pointers, mut indices) = (Folder::new(), vec![0], Vec::new());
    for column in 0..3000 {
        indices.extend((column % 3..3000).step_by(if column < 1500 { 1 } else { 500 }));
        pointers.push(indices.len());
    }
    let values = (0..indices.len() as u32).collect();
    let matrix = CsMat::new_csc((3000, 3000), pointers, indices, values);
    h5la::write(&folder.create("a.h5"), "m", &matrix).unwrap();
    for (input, output, name) in
        [("a.h5", "b.h5la", "matrix"), ("a.h5", "c.h5ad", "X"), ("c.h5ad", "d.h5la", "matrix")]
    {
        folder.run(&["convert", input, output, "--gzip", "0"]).succeeds();
        let found: CsMat<u32> = h5la::read(&folder.open(output), name).unwrap();
        assert!(found.into_csc() == matrix, "{output}");
    }
    assert_eq!(folder.names(), ["a.h5", "b.h5la", "c.h5ad", "d.h5la"]);
}

#[test]
fn streams_a_dense_matrix_along_and_across_its_storage() {
    let folder = Folder::new();
    let matrix = Array2::from_shape_fn([4000, 2200], |(row, column)| (row * 31 + column * 7) as u8)
        .into_dyn();
    for (options, output, name) in [
        (WriteOptions::new(), "b.h5ad", "X"),
        (WriteOptions::new(), "b.mat", "matrix"),
        (WriteOptions::new().order(Order::ColumnMajor), "b.h5ad", "X"),
        (WriteOptions::new().chunk([3, 2200]), "b.mat", "matrix"),
        (WriteOptions::new().chunk([64, 64]), "b.mat", "matrix"),
    ] {
        options.write(&folder.create("a.h5"), "m", &matrix).unwrap();
        folder.run(&["convert", "a.h5", output, "--gzip", "0", "--force"]).succeeds();
        let file = folder.open(output);
        assert!(matches!(h5la::inspect(&file, name).unwrap().kind, Kind::Dense(_)));
        assert!(
            h5la::read::<ArrayD<u8>, _>(&file, name).unwrap() == matrix,
            "{options:?} to {output}"
        );
    }
}

#[test]
fn overwrites_only_with_force_and_never_its_input() {
    let folder = with_counts();
    let read = |name| std::fs::read(folder.path(name)).unwrap();
    let input = read("in.h5");
    std::fs::write(folder.path("old.mat"), "old").unwrap();
    folder.run(&["convert", "in.h5", "old.mat"]).fails("it exists; --force overwrites it");
    folder.run(&["convert", "in.h5", "old.mat", "--force", "--name", "1st"]).fails("a MATLAB name");
    assert_eq!(read("old.mat"), b"old");
    folder
        .run(&["convert", "in.h5", "./in.h5", "--to", "h5ad", "--force"])
        .fails("the file that is being read");
    folder.run(&["convert", "in.h5", ".", "--to", "h5ad", "--force"]).fails("not a regular file");
    folder.run(&["convert", "in.h5", "absent/a.h5ad"]).fails("its folder does not exist");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in.h5", folder.path("soft.mat")).unwrap();
        folder
            .run(&["convert", "in.h5", "soft.mat", "--force"])
            .fails("the file that is being read");
        std::fs::remove_file(folder.path("soft.mat")).unwrap();
    }
    std::fs::remove_file(folder.path("old.mat")).unwrap();
    std::fs::hard_link(folder.path("in.h5"), folder.path("hard.mat")).unwrap();
    folder.run(&["convert", "in.h5", "hard.mat", "--force"]).succeeds();
    assert!(read("hard.mat").starts_with(b"MATLAB 7.3") && read("in.h5") == input);
    assert_eq!(folder.names(), ["hard.mat", "in.h5"]);
}
