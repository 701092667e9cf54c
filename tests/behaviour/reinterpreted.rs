//! Values keep their meaning when they are read as another type or rank.

use h5la::ErrorKind::Inexact;
use h5la::{Element, File, ReadOptions};
use nalgebra::{DMatrix, RowDVector, dmatrix};

use crate::common::{Scratch, fails};

/// A 1 x 2 CSR matrix that holds both values at (0, 1).
fn repeated<T: Element>(file: &File, name: &str, values: [T; 2]) {
    let group = file.create_group(name).unwrap();
    h5la::write(&group, "data", &values).unwrap();
    h5la::write(&group, "indices", &[1, 1]).unwrap();
    h5la::write(&group, "indptr", &[0, 2]).unwrap();
    h5la::write(&group, "shape", &[1, 2]).unwrap();
}

#[test]
fn repeated_bools_stay_true_and_repeated_ones_make_two() {
    let (_scratch, file) = Scratch::file();
    repeated(&file, "bools", [true, true]);
    assert_eq!(h5la::read::<Vec<f64>, _>(&file, "bools").unwrap(), [0.0, 1.0]);
    repeated(&file, "ones", [1, 1]);
    for options in [ReadOptions::new(), ReadOptions::new().lossy()] {
        fails(options.read::<Vec<bool>, _>(&file, "ones"), Inexact, &["(0, 1)"]);
    }
}

#[test]
fn a_lossy_sum_may_round_but_not_overflow() {
    let (_scratch, file) = Scratch::file();
    let lossy = ReadOptions::new().lossy();
    repeated(&file, "small", [0.1, 0.2]);
    assert_eq!(lossy.read::<Vec<f32>, _>(&file, "small").unwrap(), [0.0, 0.1 + 0.2]);
    repeated(&file, "large", [3e38, 3e38]);
    fails(lossy.read::<Vec<f32>, _>(&file, "large"), Inexact, &["f32"]);
}

#[test]
fn a_row_vector_is_one_block_of_rows() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "row", &RowDVector::from_row_slice(&[1, 2, 3])).unwrap();
    for len in [1, 2] {
        let blocks = ReadOptions::new().row_blocks::<DMatrix<i32>, _>(&file, "row", len).unwrap();
        assert_eq!(blocks.map(Result::unwrap).collect::<Vec<_>>(), [(0..1, dmatrix![1, 2, 3])]);
    }
}

#[test]
fn a_struct_that_spells_a_complex_number_reads_back() {
    #[derive(Element, Clone, Copy, Debug, PartialEq)]
    struct Pair {
        re_: f64,
        im_: f64,
    }
    let (_scratch, file) = Scratch::file();
    let pair = Pair { re_: 1.0, im_: 2.0 };
    h5la::write(&file, "pair", &pair).unwrap();
    assert_eq!(h5la::read::<Pair, _>(&file, "pair").unwrap(), pair);
}
