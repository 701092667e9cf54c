//! Many tiny matrices, where the cost is all in libhdf5's bookkeeping.

use h5la::{File, Read, Write};
use nalgebra::Matrix3;
use ndarray::ArrayView2;

use crate::Bench;
use crate::common::{Peer, is_selected, print_row};

pub fn run(bench: &mut Bench) {
    case(bench, "2000 matrices of 3 x 3, nalgebra", |matrix| matrix);
    // The same bytes with no marker, which is all that the peer stores.
    case(bench, "2000 matrices of 3 x 3, row-major", |matrix| matrix.data.0);
}

fn case<M: Write<W> + Read<R> + PartialEq, W, R>(
    bench: &mut Bench,
    label: &str,
    convert: fn(Matrix3<f64>) -> M,
) {
    if !is_selected(label) {
        return;
    }
    let matrices: Vec<Matrix3<f64>> = (0..2000)
        .map(|number| Matrix3::from_fn(|row, col| (number + 3 * row + col) as f64))
        .collect();
    let names: Vec<String> = (0..matrices.len()).map(|number| format!("m{number}")).collect();
    let values: Vec<M> = matrices.iter().copied().map(convert).collect();
    let write = |file: &File| {
        names
            .iter()
            .zip(&values)
            .for_each(|(name, matrix)| h5la::write(file, name, matrix).unwrap())
    };
    let read_by_hand = |file: &File| -> Vec<Matrix3<f64>> {
        names
            .iter()
            .map(|name| Matrix3::from_vec(file.dataset(name).unwrap().read_raw().unwrap()))
            .collect()
    };

    let ours = bench.write(write);
    assert!(read_by_hand(&bench.written()) == matrices);
    let seconds = bench.write(|file| {
        for (name, matrix) in names.iter().zip(&matrices) {
            let memory = ArrayView2::from_shape([3, 3], matrix.as_slice()).unwrap();
            file.new_dataset_builder().with_data(memory).create(name.as_str()).unwrap();
        }
    });
    assert!(read_by_hand(&bench.written()) == matrices);
    print_row(&format!("{label}, write"), ours, &[Peer { name: "by hand", seconds, target: 1.2 }]);

    // Each side reads what it wrote.
    std::fs::rename(&bench.output, &bench.input).unwrap();
    let (seconds, theirs) = bench.read(read_by_hand);
    bench.prepare(write);
    let (ours, read) = bench
        .read(|file| names.iter().map(|name| h5la::read(file, name).unwrap()).collect::<Vec<M>>());
    assert!(read == values && theirs == matrices);
    print_row(&format!("{label}, read"), ours, &[Peer { name: "by hand", seconds, target: 1.2 }]);
}
