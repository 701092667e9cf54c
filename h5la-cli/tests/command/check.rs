use h5la::{H5Vec, WriteOptions};
use sprs::CsMat;

use crate::support::{Folder, counts, with_counts};

#[test]
fn passes_a_sound_file() {
    let run = with_counts().run(&["check", "in.h5"]).succeeds();
    assert_eq!(run.lines(), ["ok /matrix", "1 object checked, no faults"]);
}

#[test]
fn annotations_that_matrices_share_fail_each_of_them() {
    let folder = with_counts();
    for (name, table) in [("a.h5ad", "obs/_index"), ("a.loom", "col_attrs/CellID")] {
        folder.run(&["convert", "in.h5", name]).succeeds();
        let file = folder.open_rw(name);
        let main = h5la::main_matrix(&file).unwrap();
        h5la::write(&file, "layers/copy", &h5la::read::<CsMat<i32>, _>(&file, &main).unwrap())
            .unwrap();
        file.unlink(table).unwrap();
        file.new_dataset_builder().with_data(&[1, 2]).create(table).unwrap();
        drop(file);
        let lines = folder.run(&["check", name]).fails("2 of 2 objects").lines();
        for path in [&main, "/layers/copy"] {
            let start = format!("FAIL {path}: expected 30 values");
            assert!(lines.iter().any(|line| line.starts_with(&start)), "{start}{lines:#?}");
        }
    }
}

#[test]
fn says_what_is_wrong_and_where() {
    let folder = Folder::new();
    let file = folder.create("a.h5");
    for name in ["index", "pointer", "names", "sound"] {
        h5la::write(&file, name, &counts()).unwrap();
    }
    file.dataset("index/indices").unwrap().write_slice(&[12u32], 51..52).unwrap();
    file.dataset("pointer/indptr").unwrap().write_slice(&[0u32], 9..10).unwrap();
    h5la::write(&file, "names_row_names", &["too", "few"]).unwrap();
    WriteOptions::new().checksum().chunk([100]).write(&file, "flipped", &[0.25f64; 300]).unwrap();
    let offset = file.dataset("flipped").unwrap().chunk_info(2).unwrap().addr as usize;
    let mut letters = H5Vec::<char>::create(&file, "letters").unwrap();
    letters.push(&'a').unwrap();
    letters.close().unwrap();
    file.dataset("letters/data/values").unwrap().write_slice(&[0xd800u32], 0..1).unwrap();
    file.link_external("other.h5", "/m", "outside").unwrap();
    drop(file);
    let mut bytes = std::fs::read(folder.path("a.h5")).unwrap();
    bytes[offset] ^= 1;
    std::fs::write(folder.path("a.h5"), bytes).unwrap();

    let lines =
        folder.run(&["check", "a.h5"]).fails("6 of 7 objects").prints(&["ok /sound"]).lines();
    for (start, words) in [
        ("FAIL /index: in /index/indices: ", "entry 51 is 12, which is not within 0..12"),
        ("FAIL /pointer: in /pointer/indptr: ", "to 0 at entry 9"),
        ("FAIL /names: ", "expected 12 values in \"names_row_names\", found 2"),
        ("FAIL /flipped: ", "the chunk at (200)"),
        ("FAIL /letters: ", "char"),
        ("FAIL /outside: ", "--allow-external"),
    ] {
        assert!(
            lines.iter().any(|line| line.starts_with(start) && line.contains(words)),
            "{start}{lines:#?}"
        );
    }
    folder.run(&["convert", "a.h5", "a.h5ad", "--path", "index"]).fails("entry 51 is 12");
    assert_eq!(folder.names(), ["a.h5"]);
}
