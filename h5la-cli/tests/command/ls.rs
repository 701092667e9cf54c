use h5la::{H5Vec, Order, WriteOptions};
use ndarray::Array2;
use serde_json::{Value, json};

use crate::support::{Folder, counts};

fn mixed() -> Folder {
    let folder = Folder::new();
    let file = folder.create("a.h5");
    h5la::write(&file, "run/counts", &counts()).unwrap();
    WriteOptions::new()
        .order(Order::ColumnMajor)
        .write(&file, "dense", &Array2::<f32>::zeros([2, 5]))
        .unwrap();
    h5la::write(&file, "note", "text").unwrap();
    let mut log = H5Vec::<[f64; 3]>::create(&file, "log").unwrap();
    log.push(&[1.0, 2.0, 3.0]).unwrap();
    log.close().unwrap();
    file.link_soft("/nowhere", "dangling").unwrap();
    folder
}

#[test]
fn lists_matrices_and_vectors_but_not_their_parts() {
    let run = mixed().run(&["ls", "a.h5"]).succeeds();
    let lines = run.lines();
    assert_eq!(lines.len(), 4, "{lines:#?}");
    assert_eq!(lines[0], "PATH FORMAT KIND SHAPE TYPE NNZ DENSITY COMPRESSION SIZE");
    assert_eq!(lines[1], "/dense h5la dense 2 x 5 f32 - - none 40 B");
    assert!(lines[2].starts_with("/log H5Vec vector 1 f64[3] - - none"), "{}", lines[2]);
    assert_eq!(lines[3], "/run/counts h5la csc 12 x 30 i32 52 14.4% none 540 B");
    assert!(run.stderr.starts_with("h5la: skipped \"/dangling\""), "{}", run.stderr);
}

#[test]
fn prints_json() {
    let listing: Value =
        serde_json::from_str(&mixed().run(&["ls", "a.h5", "--json"]).succeeds().stdout).unwrap();
    let expected = json!({
        "path": "/run/counts", "format": "h5la", "kind": "csc", "order": null, "shape": [12, 30],
        "type": "i32", "nnz": 52, "density": 52.0 / 360.0, "filters": [], "stored_bytes": 540,
    });
    assert_eq!(listing["items"][2], expected);
    assert_eq!(listing["items"][0]["order"], "column-major");
    assert_eq!(listing["problems"][0]["path"], "/dangling");
}

#[test]
fn lists_a_vast_matrix_that_the_other_commands_refuse() {
    let folder = Folder::new();
    folder
        .create("a.h5")
        .new_dataset::<f64>()
        .shape([1 << 24, 1 << 24])
        .chunk([64, 64])
        .create("m")
        .unwrap();
    folder
        .run(&["ls", "a.h5"])
        .succeeds()
        .prints(&["/m plain dense 16777216 x 16777216 f64 - - none 0 B"]);
    folder.run(&["show", "a.h5"]).fails("is declared, but only 0 bytes are stored");
    folder.run(&["convert", "a.h5", "a.mat"]).fails("is declared, but only 0 bytes are stored");
    folder.run(&["check", "a.h5"]).fails("failed the check");
}

#[test]
fn takes_hints() {
    let folder = Folder::new();
    let file = folder.create("a.h5");
    h5la::write(&file, "plain", &[[1, 2, 3]]).unwrap();
    for (name, values) in
        [("data", &[5][..]), ("indices", &[1]), ("indptr", &[0, 1, 1]), ("shape", &[2, 2])]
    {
        h5la::write(&file, &format!("square/{name}"), values).unwrap();
    }
    drop(file);
    assert!(folder.run(&["ls", "a.h5"]).succeeds().stderr.contains("; --orientation settles it"));
    let run = folder.run(&["ls", "a.h5", "--orientation", "csr", "--order", "column-major"]);
    run.succeeds().prints(&[
        "/plain plain dense 3 x 1 i32 - - none 12 B",
        "/square scipy csr 2 x 2 i32 1 25% none 20 B",
    ]);
}
