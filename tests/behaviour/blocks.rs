//! The block writers' guards, and progress.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use h5la::ErrorKind::{Cancelled, Inexact, Io, Shape, Type};
use h5la::{Indices, Order, Progress, ReadOptions, WriteOptions};
use nalgebra::{DMatrix, RowVector3, Vector2};
use ndarray::{Array2, array};
use sprs::{CsMat, CsMatI};

use crate::common::{Scratch, fails};

#[test]
fn a_growable_matrix_takes_rows_and_columns() {
    let (_scratch, file) = Scratch::file();
    let mut writer = WriteOptions::new()
        .growable()
        .order(Order::ColumnMajor)
        .create::<f64>(&file, "m", [2, 0])
        .unwrap();
    writer.append_cols(&Vector2::new(1, 4)).unwrap();
    writer.append_cols(&array![[2.0, 3.0], [5.0, 6.0]]).unwrap();
    fails(writer.append_cols(&[1.0; 3]), Shape, &["(3, 1)"]);
    fails(writer.append_rows(&["text"]), Type, &["dense"]);
    writer.append_rows(&RowVector3::new(7u8, 8, 9)).unwrap();
    assert!(file.is_empty());
    writer.finish().unwrap();
    assert_eq!(
        file.dataset("m").unwrap().read_raw::<f64>().unwrap(),
        [1.0, 4.0, 7.0, 2.0, 5.0, 8.0, 3.0, 6.0, 9.0]
    );
    assert_eq!(
        h5la::read::<Array2<u8>, _>(&file, "m").unwrap(),
        array![[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    );
}

#[test]
fn a_writer_that_fails_or_is_dropped_leaves_the_old_object() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    h5la::write(&file, "m", &[1, 2]).unwrap();
    let mut dense = replace.create::<u8>(&file, "m", [3, 3]).unwrap();
    fails(dense.write_at([2, 2], &[[1, 2]]), Shape, &["(1, 2) at (2, 2)"]);
    fails(dense.append_rows(&[1, 2, 3]), Shape, &["growable()"]);
    fails(dense.write_at([2, 1], &[[1, 300]]), Inexact, &["at (2, 2)", "300"]);
    fails(dense.finish(), Io, &["earlier block"]);

    let mut sparse = replace.create_sparse::<u8>(&file, "m", 2).unwrap();
    sparse.append_cols(&[0, 1]).unwrap();
    fails(sparse.append_cols(&[1, 2, 3]), Shape, &["2 rows, found 3"]);
    fails(sparse.append_cols(&[[0, 0], [0, -1]]), Inexact, &["at (1, 2)", "-1"]);
    fails(sparse.finish(), Io, &["earlier block"]);

    drop((replace.create::<u8>(&file, "m", [3]), replace.create_sparse::<u8>(&file, "m", 3)));
    assert_eq!(h5la::read::<Vec<i32>, _>(&file, "m").unwrap(), [1, 2]);
}

/// Long enough for the appenders to pass from their buffers to growable datasets.
#[test]
fn a_long_sparse_matrix_is_appended_whole() {
    let (_scratch, file) = Scratch::file();
    let (rows, cols) = (1500, 900);
    let block = |number: usize| {
        DMatrix::from_fn(rows, cols / 3, |row, col| (1 + row + col + number * cols / 3) as f64)
    };
    let mut writer = WriteOptions::new().gzip(1).create_sparse::<f64>(&file, "m", rows).unwrap();
    (0..3).for_each(|number| writer.append_cols(&block(number)).unwrap());
    writer.finish().unwrap();
    let expected = (0..cols).flat_map(|col| (0..rows).map(move |row| (1 + row + col) as f64));
    assert!(file.dataset("m/data").unwrap().read_raw::<f64>().unwrap().into_iter().eq(expected));
    let last_rows: Array2<f64> = ReadOptions::new().rows(rows - 2..).read(&file, "m").unwrap();
    assert_eq!(
        last_rows,
        Array2::from_shape_fn([2, cols], |(row, col)| (rows - 1 + row + col) as f64)
    );
}

#[test]
fn progress_rises_to_the_total_and_can_cancel() {
    let (_scratch, file) = Scratch::file();
    let seen = Arc::new(Mutex::new(Vec::<Progress>::new()));
    let recorder = || {
        let seen = seen.clone();
        move |progress| {
            seen.lock().unwrap().push(progress);
            ControlFlow::Continue(())
        }
    };
    let check = || {
        let seen = std::mem::take(&mut *seen.lock().unwrap());
        assert!(
            seen.is_sorted_by_key(|progress| progress.done)
                && seen.last().unwrap().fraction() == 1.0,
            "{seen:?}"
        );
        seen.len()
    };
    WriteOptions::new()
        .progress(recorder())
        .write(&file, "dense", &Array2::from_elem([400, 400], 1.0))
        .unwrap();
    assert!(check() > 1);
    let sparse: CsMat<f64> = ReadOptions::new().progress(recorder()).read(&file, "dense").unwrap();
    assert!(check() > 1);
    WriteOptions::new().progress(recorder()).write(&file, "sparse", &sparse).unwrap();
    assert!(check() > 1);
    for name in ["dense", "sparse"] {
        let options = ReadOptions::new().progress(recorder());
        options.read::<CsMat<f64>, _>(&file, name).unwrap();
        check();
        options.read::<Array2<f64>, _>(&file, name).unwrap();
        check();
        assert_eq!(
            options
                .row_blocks::<CsMat<f64>, _>(&file, name, 150)
                .unwrap()
                .map(Result::unwrap)
                .count(),
            3
        );
        assert_eq!(check(), 3);
        let cancelling = ReadOptions::new().progress(|_| ControlFlow::Break(()));
        fails(cancelling.read::<CsMat<f64>, _>(&file, name), Cancelled, &[name]);
        fails(cancelling.read::<Array2<f64>, _>(&file, name), Cancelled, &[name]);
    }
}

/// Large enough for a temporary file. Most entries lie in the first rows.
#[test]
fn blocks_across_the_lanes_take_one_pass() {
    let ((_scratch, file), rows, cols) = (Scratch::file(), 100_003u32, 2200u32);
    let lane = |col: u32| (0..3000).chain((3000 + col % 97..rows).step_by(97));
    let (mut pointers, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for col in 0..cols {
        indices.extend(lane(col));
        values.extend(lane(col).map(|row| (row * 7 + col) as u8));
        pointers.push(indices.len() as u32);
    }
    let matrix = CsMatI::new_csc((rows as usize, cols as usize), pointers, indices, values);
    h5la::write(&file, "m", &matrix).unwrap();

    let options = ReadOptions::new().rows(1..).cols(Indices::step(.., 5));
    let expected: CsMat<u8> = options.read(&file, "m").unwrap();
    let expected = expected.to_csr();
    let mut end = 0;
    for block in options.row_blocks::<CsMat<u8>, _>(&file, "m", 70).unwrap() {
        let (range, block) = block.unwrap();
        assert!(range.start == end && block.iter().eq(&expected.slice_outer(range.clone())));
        if end == 0 {
            // Another pass would meet this.
            file.dataset("m/indices").unwrap().write_slice(&[u32::MAX], 0..1).unwrap();
        }
        end = range.end;
    }
    assert_eq!(end, rows as usize - 1);
}

#[test]
fn blocks_across_the_lanes_sum_repeats_in_their_own_type() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "m/data", &[16_777_216f32, 1.0, 0.5]).unwrap();
    h5la::write(&file, "m/indices", &[1, 1, 2]).unwrap();
    h5la::write(&file, "m/indptr", &[0, 3]).unwrap();
    h5la::write(&file, "m/shape", &[3, 1]).unwrap();
    let blocks = ReadOptions::new().row_blocks::<Vec<f64>, _>(&file, "m", 1).unwrap();
    let rows: Vec<f64> = blocks.flat_map(|block| block.unwrap().1).collect();
    assert_eq!(rows, [0.0, 16_777_217.0, 0.5]);

    let blocks = ReadOptions::new().rows(1..).row_blocks::<Vec<i64>, _>(&file, "m", 1).unwrap();
    fails(blocks.collect::<h5la::Result<Vec<_>>>(), Inexact, &["at (2, 0)", "0.5"]);
}
