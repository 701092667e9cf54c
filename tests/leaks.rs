//! Memory and handles stay flat over 100,000 operations. One test, as both belong to the process.
#![cfg(target_os = "linux")]

mod common;

use h5la::{File, ReadOptions, WriteOptions, hdf5};
use hdf5_metno_sys::h5f::{H5F_OBJ_ALL, H5Fget_obj_count};
use nalgebra::DMatrix;
use sprs::CsMat;

/// The resident bytes, open descriptors and open libhdf5 objects.
fn usage() -> (usize, usize, isize) {
    let pages: usize = std::fs::read_to_string("/proc/self/statm")
        .unwrap()
        .split(' ')
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    // SAFETY: the lock is held, and the call takes no pointer.
    let objects = hdf5::sync::sync(|| unsafe { H5Fget_obj_count(H5F_OBJ_ALL.into(), H5F_OBJ_ALL) });
    (pages * 4096, std::fs::read_dir("/proc/self/fd").unwrap().count(), objects)
}

#[test]
fn nothing_leaks() {
    let (scratch, replace) = (common::Scratch::new(), WriteOptions::new().replace());
    let (dense, sparse) = (DMatrix::from_element(3, 2, 300), CsMat::<f64>::eye(3));
    // 100 operations, failures among them.
    let round = || {
        let file = File::create(&scratch.path).unwrap();
        replace.clone().gzip(1).write(&file, "sparse", &sparse).unwrap();
        h5la::write(&file, "labels", &["a", "b"]).unwrap();
        for _ in 0..14 {
            replace.write(&file, "dense", &dense).unwrap();
            h5la::write(&file, "dense", &1).unwrap_err();
            h5la::read::<DMatrix<u8>, _>(&file, "dense").unwrap_err();
            h5la::read::<CsMat<f64>, _>(&file, "dense").unwrap();
            h5la::read::<Vec<String>, _>(&file, "labels").unwrap();
            h5la::read::<f64, _>(&file, "absent").unwrap_err();
            ReadOptions::new().rows([2, 0]).read::<DMatrix<f64>, _>(&file, "sparse").unwrap();
        }
    };
    (0..50).for_each(|_| round());
    let before = usage();
    (0..1000).for_each(|_| round());
    let after = usage();
    assert!(after.0 < before.0 + (512 << 10), "{before:?} grew to {after:?}");
    assert_eq!((after.1, after.2), (before.1, before.2));
}
