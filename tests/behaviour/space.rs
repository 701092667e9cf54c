//! File size under repeated replacement.

use h5la::hdf5::types::VarLenUnicode;
use h5la::{File, ReadOptions, WriteOptions, hdf5};
use nalgebra::DMatrix;
use sprs::CsMat;

use crate::common::{Scratch, python};

type Save = fn(&File, &WriteOptions, usize);

/// The file's size after each cycle of opening, replacing and closing.
fn checkpoints(cycles: std::ops::Range<usize>, save: Save) -> Vec<u64> {
    let (scratch, replace) = (Scratch::new(), WriteOptions::new().replace());
    let cycle = |number| {
        save(&File::append(&scratch.path).unwrap(), &replace, number);
        std::fs::metadata(&scratch.path).unwrap().len()
    };
    cycles.map(cycle).collect()
}

/// Asserts that 100 checkpoints take at most `factor` times the space that the last alone would.
#[track_caller]
fn assert_bounded(factor: f64, save: Save) {
    let (alone, sizes) = (checkpoints(99..100, save)[0], checkpoints(0..100, save));
    let bound = (factor * alone as f64) as u64 + 4096;
    assert!(sizes.iter().all(|&size| size <= bound), "{alone} alone, but {sizes:?}");
}

fn noise(len: usize, seed: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    (0..len).map(|_| rng.u32(..)).collect()
}

/// From 1 to 1.25 times `least`.
fn varying(least: usize, seed: usize) -> usize {
    least + noise(1, seed)[0] as usize % (least / 4)
}

#[test]
fn checkpoints_of_one_size_stay_bounded() {
    assert_bounded(2.0, |file, replace, number| replace.write(file, "step", &number).unwrap());
    assert_bounded(2.1, |file, replace, number| {
        let matrix = DMatrix::from_element(200, 100, number as f64);
        replace.write(file, "state/dense", &matrix).unwrap();
        assert_eq!(h5la::read::<DMatrix<f64>, _>(file, "state/dense").unwrap(), matrix);
    });
    assert_bounded(5.0, |file, replace, number| {
        replace.write(file, "sparse", &CsMat::<f64>::eye(20_000)).unwrap();
        replace.write(file, "dense", &vec![number; 30_000]).unwrap();
        replace.write(file, "small", &DMatrix::from_element(20, 20, number)).unwrap();
        replace.write(file, "step", &number).unwrap();
    });
}

#[test]
fn checkpoints_that_vary_or_grow_stay_bounded() {
    assert_bounded(3.5, |file, replace, number| {
        let values = noise(varying(20_000, number), number);
        replace.clone().gzip(1).chunk([100]).write(file, "many chunks", &values).unwrap();
    });
    assert_bounded(6.0, |file, replace, number| {
        replace.write(file, "sparse", &CsMat::<f64>::eye(varying(10_000, number))).unwrap();
        replace.write(file, "small", &noise(varying(500, number), number)).unwrap();
    });
    assert_bounded(5.0, |file, replace, number| {
        replace.write(file, "history", &vec![number; 300 * (number + 1)]).unwrap();
    });
    assert_bounded(5.0, |file, replace, number| {
        replace.write(file, "sparse", &CsMat::<f64>::eye(200 * (number + 1))).unwrap();
        replace.write(file, "dense", &DMatrix::from_element(100, number + 1, 1.0)).unwrap();
        replace.write(file, "step", &number).unwrap();
    });
}

/// Each new object parts the places of two checkpoints for good.
#[test]
fn growing_checkpoints_among_new_objects_stay_bounded() {
    assert_bounded(10.0, |file, replace, number| {
        replace.write(file, "history", &vec![number; 500 * (number + 1)]).unwrap();
        replace.write(file, "step", &number).unwrap();
        h5la::write(file, &format!("log/{number}"), &number).unwrap();
    });
}

#[test]
fn checkpoints_of_strings_stay_bounded() {
    fn labels(number: usize) -> Vec<String> {
        noise(1000, number).iter().map(|&len| "x".repeat(len as usize % 20)).collect()
    }
    assert_bounded(3.5, |file, replace, number| {
        replace.write(file, "labels", &labels(number)).unwrap();
        replace.clone().gzip(1).write(file, "packed", &labels(number)).unwrap();
        replace.write(file, "note", &number.to_string()).unwrap();
        assert_eq!(h5la::read::<Vec<String>, _>(file, "labels").unwrap(), labels(number));
    });
    assert_bounded(3.5, |file, replace, number| {
        replace.write_attribute(file, "labels", &labels(number)).unwrap();
        replace.write_attribute(file, "note", &number.to_string()).unwrap();
    });
}

#[test]
fn checkpoints_in_blocks_stay_bounded() {
    assert_bounded(3.5, |file, replace, number| {
        let mut fixed = replace.create::<u32>(file, "fixed", [2, 20_000]).unwrap();
        let mut growing = replace.clone().growable().create::<u32>(file, "grown", [0, 9]).unwrap();
        let mut sparse = replace.create_sparse::<u32>(file, "sparse", 10_000).unwrap();
        fixed.write_at([0, 0], &[[1u32; 5]]).unwrap();
        growing.append_rows(&[1u32; 9]).unwrap();
        sparse.append_cols(&noise(10_000, number)).unwrap();
        [fixed.finish(), growing.finish(), sparse.finish()].into_iter().for_each(Result::unwrap);
        // The space is an old object's, which must not show.
        let fixed: DMatrix<u32> = h5la::read(file, "fixed").unwrap();
        assert_eq!(fixed.sum(), 5);
    });
}

#[test]
fn a_failed_checkpoint_loses_no_space() {
    assert_bounded(2.1, |file, replace, number| {
        replace.write(file, "m", &noise(10_000, number)).unwrap();
        replace.write(file, "m", &["no\0string"]).unwrap_err();
    });
}

#[test]
fn an_old_object_that_is_open_keeps_its_strings() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    h5la::write(&file, "group/inner/labels", &["a", "b"]).unwrap();
    h5la::write(&file, "labels", &["c", "d"]).unwrap();
    let inner = file.group("group/inner").unwrap();
    let mut blocks = ReadOptions::new().row_blocks::<Vec<String>, _>(&file, "labels", 2).unwrap();
    replace.write(&file, "group", &0).unwrap();
    replace.write(&file, "labels", &0).unwrap();
    assert_eq!(h5la::read::<Vec<String>, _>(&inner, "labels").unwrap(), ["a", "b"]);
    assert_eq!(blocks.next().unwrap().unwrap().1, ["c", "d"]);
}

/// A copy of an open file is what a kill would leave.
#[test]
#[cfg(unix)]
fn a_kill_leaves_the_last_replacement() {
    let ((scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    let labels = |number: usize| vec![number.to_string(); 1000];
    h5la::write(&file, "labels", &labels(0)).unwrap();
    h5la::write(&file, "state", &[0; 20_000]).unwrap();
    file.flush().unwrap();
    for number in 1..5 {
        replace.write(&file, "labels", &labels(number)).unwrap();
        replace.write(&file, "state", &[number; 20_000]).unwrap();
        let copy = Scratch::new();
        std::fs::copy(&scratch.path, &copy.path).unwrap();
        let killed = File::open(&copy.path).unwrap();
        assert_eq!(h5la::read::<Vec<String>, _>(&killed, "labels").unwrap(), labels(number));
        assert!(h5la::read::<Vec<usize>, _>(&killed, "state").unwrap() == [number; 20_000]);
    }
}

#[test]
fn an_old_attribute_that_is_open_keeps_its_strings() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    h5la::write_attribute(&file, "unit", "metre").unwrap();
    let old = file.attr("unit").unwrap();
    replace.write_attribute(&file, "unit", "foot").unwrap();
    assert_eq!(old.read_scalar::<VarLenUnicode>().unwrap().as_str(), "metre");
    drop(old);
    assert_eq!(h5la::read_attribute::<String, _>(&file, "unit").unwrap(), "foot");
}

#[test]
fn what_h5py_wrote_is_replaced_without_harm() {
    let (scratch, replace) = (Scratch::new(), WriteOptions::new().replace());
    python("replaced.py", &[&scratch.path]);
    let file = File::open_rw(&scratch.path).unwrap();
    for name in ["unwritten", "latin"] {
        replace.write(&file, name, &0).unwrap();
    }
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "copy").unwrap(), ["missing"; 3]);

    // Freeing strings registers a conversion from a type with this attribute's tag.
    (0..2).for_each(|_| replace.write(&file, "labels", &["a"]).unwrap());
    assert_eq!(h5la::read::<DMatrix<f64>, _>(&file, "tagged").unwrap(), DMatrix::identity(2, 2));
}

#[test]
#[allow(deprecated, reason = "the comment is what is tested")]
fn the_record_of_free_space_stays_out_of_the_way() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    let save = || replace.write(&file, "m", &noise(5000, 0)).unwrap();
    h5la::write(&file, "other", &[1, 2]).unwrap();
    (0..3).for_each(|_| save());
    assert_eq!(file.len(), 2);
    assert!(file.attr_names().unwrap().is_empty());

    // A record that has gone stale may name any address.
    for address in 0..1000 {
        file.set_comment(&format!("h5la keeps free space at {address:x}")).unwrap();
        save();
    }
    assert_eq!(h5la::read::<Vec<i32>, _>(&file, "other").unwrap(), [1, 2]);
    assert_eq!(h5la::read::<Vec<u32>, _>(&file, "m").unwrap(), noise(5000, 0));

    file.set_comment("the user's own").unwrap();
    save();
    assert_eq!(file.comment().unwrap(), "the user's own");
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

#[test]
fn a_paged_file_ends_with_a_whole_page() {
    let (scratch, replace) = (Scratch::new(), WriteOptions::new().replace());
    let strategy = hdf5::file::FileSpaceStrategy::FreeSpaceManager {
        paged: true,
        persist: true,
        threshold: 1,
    };
    let file = File::with_options()
        .with_fcpl(|list| list.file_space_strategy(strategy))
        .create(&scratch.path)
        .unwrap();
    let mut log = h5la::H5Vec::<u32>::create(&file, "log").unwrap();
    for number in 1..4 {
        replace.write(&file, "labels", &vec!["a"; 1000 * number]).unwrap();
        log.extend(noise(5000, number)).unwrap();
        log.flush().unwrap();
    }
    log.close().unwrap();
    file.close().unwrap();
    assert_eq!(std::fs::metadata(&scratch.path).unwrap().len() % 4096, 0);
    let log = h5la::H5Vec::<u32>::open(&File::open(&scratch.path).unwrap(), "log").unwrap();
    assert_eq!(log.to_vec().unwrap(), [1, 2, 3].map(|number| noise(5000, number)).concat());
}
