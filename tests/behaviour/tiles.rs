//! Going over a whole matrix in tiles, and checking it.

use h5la::{ErrorKind, Order, ReadOptions, WriteOptions};
use ndarray::{Array3, ArrayD, Slice};
use sprs::CsMat;

use crate::common::{Scratch, fails};

#[test]
fn dense_tiles_are_whole_chunks_and_cover_each_value_once() {
    let (_scratch, file) = Scratch::file();
    let values =
        Array3::from_shape_fn([7, 10, 5], |(i, j, k)| (50 * i + 5 * j + k) as i32).into_dyn();
    for (order, chunk) in [(Order::RowMajor, [1, 1, 1]), (Order::ColumnMajor, [2, 3, 4])] {
        let options = WriteOptions::new().replace().order(order);
        let options = if chunk == [1; 3] { options } else { options.chunk(chunk) };
        options.write(&file, "m", &values).unwrap();
        for size in [1, 24, 60, 1000] {
            let mut sum = ArrayD::<i32>::zeros(values.shape());
            for tile in ReadOptions::new().tiles(&file, "m", size).unwrap() {
                let (ranges, tile): (_, ArrayD<i32>) = tile.unwrap();
                assert!(tile.len() <= size.max(chunk.iter().product()));
                assert!(ranges.iter().zip(chunk).all(|(range, len)| range.start % len == 0));
                let mut place =
                    sum.slice_each_axis_mut(|each| Slice::from(ranges[each.axis.0].clone()));
                place += &tile;
            }
            assert_eq!(sum, values);
        }
    }
}

#[test]
fn sparse_tiles_follow_the_entries_however_unevenly_they_lie() {
    let (_scratch, file) = Scratch::file();
    let indices = [0, 1, 2, 3, 0, 1, 2, 3, 0, 3, 1];
    let matrix =
        CsMat::new_csc((4, 6), vec![0, 4, 8, 8, 9, 10, 11], indices.to_vec(), vec![1u8; 11]);
    h5la::write(&file, "m", &matrix).unwrap();
    let tiles = ReadOptions::new().transposed().tiles::<CsMat<u8>, _>(&file, "m", 3).unwrap();
    let found: Vec<_> =
        tiles.map(Result::unwrap).map(|(ranges, tile)| (ranges[0].clone(), tile.nnz())).collect();
    assert_eq!(found, [(0..1, 4), (1..2, 4), (2..5, 2), (5..6, 1)]);

    h5la::check(&file, "m").unwrap();
    file.dataset("m/indices").unwrap().write_slice(&[4u32], 10..11).unwrap();
    fails(h5la::check(&file, "m"), ErrorKind::Corrupt, &["/m/indices", "entry 10 is 4"]);
}
