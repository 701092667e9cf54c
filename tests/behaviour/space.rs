//! File size under repeated replacement.

use h5la::{File, WriteOptions, hdf5};
use nalgebra::DMatrix;
use sprs::CsMat;

use crate::common::Scratch;

/// The file's size after each of 100 cycles of opening, replacing and closing.
fn checkpoints(save: impl Fn(&File, &WriteOptions, usize)) -> Vec<u64> {
    let (scratch, replace) = (Scratch::new(), WriteOptions::new().replace());
    let cycle = |number| {
        save(&File::append(&scratch.path).unwrap(), &replace, number);
        std::fs::metadata(&scratch.path).unwrap().len()
    };
    (0..100).map(cycle).collect()
}

#[track_caller]
fn assert_bounded(sizes: &[u64]) {
    assert!(sizes.iter().all(|&size| size < 2 * sizes[0] + 60_000), "{sizes:?}");
}

#[test]
fn checkpoints_do_not_grow_the_file() {
    if hdf5::library_version() < (2, 0, 0) {
        return eprintln!("skipped: only the bundled libhdf5 is known to reuse space this way");
    }
    assert_bounded(&checkpoints(|file, replace, number| {
        replace
            .write(file, "state/dense", &DMatrix::from_element(200, 100, number as f64))
            .unwrap();
        assert_eq!(
            h5la::read::<DMatrix<f64>, _>(file, "state/dense").unwrap()[(199, 0)],
            number as f64
        );
    }));
    assert_bounded(&checkpoints(|file, replace, number| {
        replace.write(file, "sparse", &CsMat::<f64>::eye(20_000)).unwrap();
        replace.write(file, "dense", &vec![number; 30_000]).unwrap();
        replace.write(file, "step", &number).unwrap();
    }));
    assert_bounded(&checkpoints(|file, replace, number| {
        let mut rng = fastrand::Rng::with_seed(number as u64);
        let values: Vec<u32> = (0..50_000 - 100 * number).map(|_| rng.u32(..)).collect();
        replace.clone().gzip(1).write(file, "shrinking", &values).unwrap();
    }));
}

#[test]
fn a_file_that_keeps_its_free_space_stays_bounded_as_sizes_vary() {
    let (scratch, replace) = (Scratch::new(), WriteOptions::new().replace().gzip(1));
    let strategy = hdf5::file::FileSpaceStrategy::FreeSpaceManager {
        paged: false,
        persist: true,
        threshold: 1,
    };
    File::with_options()
        .with_fcpl(|list| list.file_space_strategy(strategy))
        .create(&scratch.path)
        .unwrap();
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..100 {
        let values: Vec<u32> = (0..50_000 + rng.usize(..5000)).map(|_| rng.u32(..)).collect();
        replace.write(&File::open_rw(&scratch.path).unwrap(), "varying", &values).unwrap();
        assert!(std::fs::metadata(&scratch.path).unwrap().len() < 6 * 220_000);
    }
}

#[test]
fn replacing_one_link_leaves_an_object_that_has_another() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "group/labels", &["a", "b"]).unwrap();
    h5la::write(&file, "group/matrix", &nalgebra::Matrix2x3::new(1, 2, 3, 4, 5, 6)).unwrap();
    file.link_hard("group/labels", "labels").unwrap();
    file.link_hard("group/matrix", "matrix").unwrap();
    file.link_soft("matrix", "alias").unwrap();
    for name in ["group/matrix", "alias", "group"] {
        WriteOptions::new().replace().write(&file, name, &0).unwrap();
    }
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "labels").unwrap(), ["a", "b"]);
    assert_eq!(h5la::read::<[[i32; 3]; 2], _>(&file, "matrix").unwrap(), [[1, 2, 3], [4, 5, 6]]);
}
