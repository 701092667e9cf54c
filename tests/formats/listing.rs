//! A listing ends, and survives whatever is broken.

use h5la::{ErrorKind, Export, File, Format, ReadOptions};

use crate::common::{Scratch, fails};
use crate::files::paths;
use crate::samples::*;

#[test]
fn cycles_end_and_a_group_is_found_by_its_own_name() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "z/m", &csr(2, 3)).unwrap();
    file.link_hard("/", "z/root").unwrap();
    file.link_soft("/z", "alias").unwrap();
    assert_eq!(paths(&file), ["/z/m"]);
    assert_eq!(h5la::list(&file).unwrap().groups, ["/", "/z"]);
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/z/m");
}

#[test]
fn broken_objects_are_reported_beside_the_rest() {
    let ((other, other_file), (_scratch, file)) = (Scratch::file(), Scratch::file());
    h5la::write(&other_file, "m", &array(2, 2)).unwrap();
    h5la::write(&file, "good", &array(2, 3)).unwrap();
    h5la::write(&file, "broken", &csr(2, 3)).unwrap();
    file.unlink("broken/indices").unwrap();
    file.link_soft("/nowhere", "dangling").unwrap();
    file.link_soft("/loop", "loop").unwrap();
    file.link_external(other.path.to_str().unwrap(), "m", "outside").unwrap();
    h5la::write(&file, &"deep/".repeat(200), &[1]).unwrap();

    let listing = h5la::list(&file).unwrap();
    assert_eq!(listing.matrices.iter().map(|entry| &entry.path).collect::<Vec<_>>(), ["/good"]);
    let top = |path: &str| path.split('/').nth(1).unwrap().to_owned();
    let problems: Vec<_> = listing.problems.iter().map(|(path, _)| top(path)).collect();
    assert_eq!(problems, ["broken", "dangling", "deep", "loop", "outside"]);
    assert_eq!(listing.problems[2].1.kind(), ErrorKind::Limit);
    assert_eq!(listing.problems[4].1.kind(), ErrorKind::External);
    let trusting = ReadOptions::new().allow_external().list(&file).unwrap();
    assert_eq!(trusting.matrices[1].path, "/outside");
}

#[test]
fn the_main_matrix_is_the_only_one_or_an_error_lists_them() {
    let (_scratch, file) = Scratch::file();
    fails(h5la::main_matrix(&file), ErrorKind::NotFound, &["no matrix"]);
    h5la::write(&file, "set/indices", &[1, 2]).unwrap();
    h5la::write(&file, "set/data", &array(2, 3)).unwrap();
    h5la::write(&file, "seed", &7).unwrap();
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/set/data");
    h5la::write(&file, "second", &array(2, 3)).unwrap();
    fails(h5la::main_matrix(&file), ErrorKind::Ambiguous, &["/second", "/set/data"]);
}

#[test]
fn names_of_the_wrong_length_are_an_error() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "m", &array(2, 3)).unwrap();
    assert_eq!(h5la::row_names(&file, "m").unwrap(), None);
    h5la::write(&file, "m_row_names", &["a", "b", "c"]).unwrap();
    fails(h5la::row_names(&file, "m"), ErrorKind::Corrupt, &["expected 2", "found 3"]);
}

#[test]
fn a_vector_is_listed_whole() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "metadata/weights", &[1, 2]).unwrap();
    let mut log = h5la::H5Vec::<[f64; 3]>::create(&file, "runs/log").unwrap();
    log.push(&[1.0; 3]).unwrap();
    log.close().unwrap();
    assert_eq!(h5la::list(&file).unwrap().vectors, ["/runs/log"]);
    assert_eq!(h5la::main_matrix(&file).unwrap(), "/metadata/weights");
    let is_runs = |group: &h5la::Group| group.name() == "/runs";
    assert_eq!(ReadOptions::new().list_except(&file, is_runs).unwrap().others, ["/runs"]);
}

#[test]
fn annotations_in_another_file_are_checked_apart() {
    let (sound, damaged) = (Scratch::new(), Scratch::new());
    for scratch in [&sound, &damaged] {
        let matrix = sprs::CsMat::<f32>::eye(3);
        Export::new(Format::Loom).write(&scratch.path, &matrix).unwrap();
    }
    let file = File::open_rw(&damaged.path).unwrap();
    file.new_dataset_builder().with_data(&[1, 2]).create("row_attrs/short").unwrap();
    file.close().unwrap();
    let (_scratch, file) = Scratch::file();
    for (name, scratch) in [("sound", &sound), ("damaged", &damaged)] {
        file.link_external(scratch.path.to_str().unwrap(), "/matrix", name).unwrap();
    }
    let options = ReadOptions::new().allow_external();
    assert!(options.faults(&file, ["sound", "damaged"]).map(|faults| faults.len()).eq([0, 1]));
}
