//! Values that are not in the file: never written, or still in libhdf5's cache.

use h5la::ErrorKind::Limit;
use h5la::{File, Indices, ReadOptions};
use ndarray::Array2;
use sprs::CsMat;

use crate::common::{Scratch, fails};

/// In the latest format, a dataset of one chunk has no index until that chunk is flushed.
#[test]
fn an_only_chunk_is_read_from_the_cache() {
    let scratch = Scratch::new();
    let file =
        File::with_options().with_fapl(|list| list.libver_latest()).create(&scratch.path).unwrap();
    for (name, is_compressed) in [("plain", false), ("gzip", true)] {
        let builder = file.new_dataset::<i32>().chunk(4);
        let builder = if is_compressed { builder.deflate(1) } else { builder };
        let dataset = builder.shape(4).create(name).unwrap();
        dataset.write(&[1, 2, 3, 4]).unwrap();
        assert_eq!(h5la::read::<Vec<i32>, _>(&file, name).unwrap(), [1, 2, 3, 4], "{name}");
    }
}

#[test]
fn vast_unwritten_chunks_cost_only_what_is_selected() {
    let (_scratch, file) = Scratch::file();
    let builder = file.new_dataset::<u8>().chunk([1 << 30, 1]).deflate(1).fill_value(5u8);
    builder.shape([1 << 30, 10_000]).create("m").unwrap();
    let rows: Array2<u8> = ReadOptions::new().rows([9, 2]).read(&file, "m").unwrap();
    assert_eq!(rows, Array2::from_elem([2, 10_000], 5));
}

#[test]
fn a_step_along_a_vast_axis() {
    let (_scratch, file) = Scratch::file();
    file.new_dataset::<u8>().no_chunk().shape(1usize << 62).create("v").unwrap();
    let options = ReadOptions::new().rows(Indices::step(..50_000, 5000));
    assert_eq!(options.read::<Vec<u8>, _>(&file, "v").unwrap(), [0; 10]);
}

#[test]
fn declared_entries_are_refused_before_the_first_batch() {
    let (_scratch, file) = Scratch::file();
    let pointers: Vec<u64> = (0..=1 << 16).map(|lane| lane << 24).collect();
    h5la::write(&file, "m/indptr", &pointers).unwrap();
    h5la::write(&file, "m/shape", &[2, 1 << 16]).unwrap();
    for name in ["m/data", "m/indices"] {
        file.new_dataset::<f32>().no_chunk().shape(1usize << 40).create(name).unwrap();
    }
    fails(h5la::read::<Array2<f32>, _>(&file, "m"), Limit, &["declared"]);
    fails(ReadOptions::new().rows(1..).read::<CsMat<f32>, _>(&file, "m"), Limit, &["declared"]);
}

#[test]
fn declared_array_elements_cost_only_those_selected() {
    let (_scratch, file) = Scratch::file();
    file.new_dataset::<[u8; 1024]>().no_chunk().shape(1usize << 40).create("m").unwrap();
    let row: Array2<u8> = ReadOptions::new().rows([7]).read(&file, "m").unwrap();
    assert_eq!(row, Array2::<u8>::zeros([1, 1024]));
    let column = ReadOptions::new().rows(..1 << 23).cols([0]);
    fails(column.read::<Array2<u8>, _>(&file, "m"), Limit, &["declared"]);
}
