//! Names, replacement, and what a failed write leaves behind.

use std::ops::ControlFlow;

use h5la::ErrorKind::{AlreadyExists, Cancelled, InvalidInput, Io, NotFound, Overflow, Type};
use h5la::{File, WriteOptions};
use sprs::TriMat;

use crate::common::{Scratch, fails};

#[test]
fn a_taken_name_needs_replace() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "a/b/c", &[1, 2]).unwrap();
    fails(
        h5la::write(&file, "a/b/c", &[3]),
        AlreadyExists,
        &["test.h5", "\"/a/b/c\"", "replace()"],
    );
    assert_eq!(h5la::read::<Vec<i32>, _>(&file.group("a").unwrap(), "b/c").unwrap(), [1, 2]);

    WriteOptions::new().replace().write(&file, "/a//b/c/", &sprs::CsMat::<f64>::eye(2)).unwrap();
    assert_eq!(h5la::read::<[[f64; 2]; 2], _>(&file, "a/b/c").unwrap(), [[1.0, 0.0], [0.0, 1.0]]);
    assert_eq!(file.group("a/b").unwrap().member_names().unwrap(), ["c"]);
}

#[test]
fn a_failed_write_changes_nothing() {
    let (scratch, file) = Scratch::file();
    h5la::write(&file, "old", &[1, 2]).unwrap();
    file.flush().unwrap();
    let size = file.size();
    let overflowing = TriMat::from_triplets((1, 1), vec![0, 0], vec![0, 0], vec![200u8, 200]);
    for name in ["old", "new/parents/m"] {
        let replace = WriteOptions::new().replace();
        fails(replace.write(&file, name, &overflowing), Overflow, &[name]);
        fails(replace.write(&file, name, &["fine", "NUL\0"]), InvalidInput, &["at (1)", "NUL"]);
        let cancelling = replace.progress(|progress| {
            if progress.fraction() < 0.5 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        fails(cancelling.write(&file, name, &vec![1.0; 1 << 20]), Cancelled, &[name]);
    }
    drop(file);
    let file = File::open(&scratch.path).unwrap();
    assert_eq!(file.member_names().unwrap(), ["old"]);
    assert_eq!(h5la::read::<Vec<i32>, _>(&file, "old").unwrap(), [1, 2]);
    assert!(file.size() < size + 20_000, "{} bytes", file.size());
}

/// So much metadata pushes the headers of objects that have no name yet out of libhdf5's cache.
#[test]
fn objects_survive_a_long_time_without_a_name() {
    let (scratch, file) = Scratch::file();
    let mut dense = h5la::create::<u8>(&file, "dense", [2]).unwrap();
    let mut sparse = h5la::create_sparse::<u8>(&file, "sparse", 2).unwrap();
    let abandoned = h5la::create::<u8>(&file, "abandoned", [2]).unwrap();
    let labels: Vec<String> = (0..150_000).map(|number| format!("{number:020}")).collect();
    h5la::write(&file, "labels", &labels).unwrap();
    dense.write_at([0], &[1, 2]).and_then(|()| dense.finish()).unwrap();
    sparse.append_cols(&[1, 2]).and_then(|()| sparse.finish()).unwrap();
    drop((abandoned, file));

    let file = File::open(&scratch.path).unwrap();
    assert!(h5la::read::<Vec<String>, _>(&file, "labels").unwrap() == labels);
    for name in ["dense", "sparse"] {
        assert_eq!(h5la::read::<[u8; 2], _>(&file, name).unwrap(), [1, 2]);
    }
    let names = file.member_names().unwrap();
    assert!(
        names.len() == 3
            && names.iter().all(|name| file.loc_info_by_name(name).unwrap().num_links == 1)
    );
}

#[test]
fn bad_names_say_why() {
    let (scratch, file) = Scratch::file();
    h5la::write(&file, "group/values", &1).unwrap();
    for name in ["", "/", ".", "group/."] {
        fails(WriteOptions::new().replace().write(&file, name, &1), InvalidInput, &["name"]);
    }
    fails(h5la::write(&file, "a\0b", &1), InvalidInput, &["NUL"]);
    fails(h5la::write(&file, "group/values/inner", &1), Type, &["\"group/values\" is not a group"]);
    fails(h5la::read::<i32, _>(&file, "no/such\u{1b}[2J"), NotFound, &["/no/such\\u{1b}[2J"]);
    fails(h5la::read::<i32, _>(&file, "group"), Type, &["\"/group\"", "found a group"]);
    drop(file);
    fails(h5la::write(&File::open(&scratch.path).unwrap(), "new", &1), Io, &["no write intent"]);
}

#[test]
fn a_path_may_lead_through_the_link_that_it_replaces() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "g/x", &1).unwrap();
    file.link_soft("/", "g/up").unwrap();
    h5la::WriteOptions::new().replace().write(&file, "g/up/g", &2).unwrap();
    assert_eq!(file.member_names().unwrap(), ["g"]);
    assert_eq!(h5la::read::<i32, _>(&file, "g").unwrap(), 2);
}
