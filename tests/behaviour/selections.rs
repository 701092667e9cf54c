//! Selections of strings and of array elements, which read no more than they must.

use std::ops::ControlFlow;

use h5la::ErrorKind::{Cancelled, Limit};
use h5la::hdf5::types::{FixedAscii, VarLenUnicode};
use h5la::{File, Indices, ReadOptions, WriteOptions};
use ndarray::{Array2, Array3, Axis};

use crate::common::{Scratch, fails};

fn labels(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("label {number}")).collect()
}

/// Changes the bytes that begin with the first `pattern` in the file.
fn patch(scratch: &Scratch, pattern: &[u8], change: impl FnOnce(&mut [u8])) {
    let mut bytes = std::fs::read(&scratch.path).unwrap();
    let start = bytes.windows(pattern.len()).position(|found| found == pattern).unwrap();
    change(&mut bytes[start..]);
    std::fs::write(&scratch.path, bytes).unwrap();
}

#[test]
fn strings_are_selected_in_any_order() {
    let ((_scratch, file), labels) = (Scratch::file(), labels(40_000));
    h5la::write(&file, "plain", &labels).unwrap();
    WriteOptions::new().gzip(1).chunk([700]).write(&file, "gzip", &labels).unwrap();
    h5la::write_attribute(&file, "few", &labels[..100]).unwrap();
    let mut rng = fastrand::Rng::with_seed(0);
    let lists: [Vec<usize>; 3] = [
        (0..5000).map(|_| rng.usize(..40_000)).collect(),
        (10_000..30_000).chain(16_000..17_000).collect(),
        (0..40_000).rev().collect(),
    ];
    for name in ["plain", "gzip"] {
        let read = |rows: Indices| -> Vec<String> {
            ReadOptions::new().rows(rows).read(&file, name).unwrap()
        };
        for list in &lists {
            assert!(read(list.into()).iter().eq(list.iter().map(|&row| &labels[row])));
        }
        assert!(read(Indices::step(5.., 7)).iter().eq(labels[5..].iter().step_by(7)));
    }
    let few: Vec<String> = ReadOptions::new().rows([9, 2, 9]).read_attribute(&file, "few").unwrap();
    assert_eq!(few, ["label 9", "label 2", "label 9"]);

    let table = Array2::from_shape_fn([5, 4], |(row, col)| {
        format!("{row} {col}").parse::<VarLenUnicode>().unwrap()
    });
    file.new_dataset_builder().chunk([2, 3]).with_data(&table).create("table").unwrap();
    let column: Vec<String> =
        ReadOptions::new().rows([4, 0, 1]).cols([3]).read(&file, "table").unwrap();
    assert_eq!(column, ["4 3", "0 3", "1 3"]);
}

#[test]
fn strings_that_are_not_selected_are_not_read() {
    let (scratch, file) = Scratch::file();
    h5la::write(&file, "labels", &labels(1000)).unwrap();
    let offset = file.dataset("labels").unwrap().offset().unwrap();
    file.close().unwrap();
    patch(&scratch, b"\x89HDF", |bytes| bytes[offset as usize + 16 * 500 + 4..][..4].fill(0x77));
    let file = File::open(&scratch.path).unwrap();
    h5la::read::<Vec<String>, _>(&file, "labels").unwrap_err();
    let around: Vec<String> = ReadOptions::new().rows([499, 501]).read(&file, "labels").unwrap();
    assert_eq!(around, ["label 499", "label 501"]);
}

#[test]
fn a_read_of_strings_can_be_cancelled_part_way() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "variable", &labels(50_000)).unwrap();
    let fixed = vec![FixedAscii::<20>::from_ascii("label").unwrap(); 50_000];
    file.new_dataset_builder().with_data(&fixed).create("fixed").unwrap();
    let options = ReadOptions::new().progress(|progress| match progress.fraction() < 0.5 {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    });
    for name in ["variable", "fixed"] {
        fails(options.read::<Vec<String>, _>(&file, name), Cancelled, &[name]);
    }
}

#[test]
fn an_attribute_cannot_repeat_one_string_without_limit() {
    const LEN: u32 = 0x12_3456;
    // The oldest format has no checksums to mend.
    let scratch = Scratch::new();
    let file = File::with_options()
        .with_fapl(|list| list.libver_earliest())
        .create(&scratch.path)
        .unwrap();
    let mut strings = vec![String::new(); 1000];
    strings[0] = "x".repeat(LEN as usize);
    h5la::write_attribute(&file, "notes", &strings).unwrap();
    assert_eq!(h5la::read_attribute::<Vec<String>, _>(&file, "notes").unwrap(), strings);
    file.close().unwrap();
    patch(&scratch, &LEN.to_le_bytes(), |references| {
        (1..1000).for_each(|number| references.copy_within(..16, 16 * number));
    });
    let file = File::open(&scratch.path).unwrap();
    fails(h5la::read_attribute::<Vec<String>, _>(&file, "notes"), Limit, &["strings hold over"]);
}

#[test]
fn elements_that_are_arrays_are_selected_like_axes() {
    let (_scratch, file) = Scratch::file();
    let value = |row: usize, col: usize, item: usize| (row * 100 + col * 10 + item) as u32;
    let stored =
        Array2::from_shape_fn([5000, 7], |(row, col)| [0, 1, 2].map(|k| value(row, col, k)));
    let whole = Array3::from_shape_fn([5000, 7, 3], |(row, col, item)| value(row, col, item));
    file.new_dataset_builder().with_data(&stored).create("plain").unwrap();
    file.new_dataset_builder()
        .chunk([300, 4])
        .deflate(1)
        .with_data(&stored)
        .create("gzip")
        .unwrap();
    let (rows, items) = ([4999, 3, 4, 3200, 3], [2, 0]);
    let part = whole.select(Axis(0), &rows).select(Axis(1), &[5, 6]).select(Axis(2), &items);
    for name in ["plain", "gzip"] {
        assert_eq!(h5la::read::<Array3<u32>, _>(&file, name).unwrap(), whole);
        let options = ReadOptions::new().rows(rows).cols(5..).axis(2, items);
        assert_eq!(options.read::<Array3<u32>, _>(&file, name).unwrap(), part);
        let tiles = ReadOptions::new().tiles::<Array3<u32>, _>(&file, name, 10_000).unwrap();
        let lens: Vec<usize> = tiles.map(|tile| tile.unwrap().1.len()).collect();
        assert!(lens.iter().sum::<usize>() == whole.len() && lens.iter().all(|&len| len <= 10_000));
    }
}
