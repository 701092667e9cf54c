//! Sparse matrices with `usize` indices.

use faer::sparse::{SparseColMat, SymbolicSparseColMat};
use h5la::hdf5::H5Type;
use h5la::{File, Read, Write};
use nalgebra_sparse::CscMatrix;
use serde_json::json;
use sprs::CsMat;

use crate::common::{Peer, is_selected, print_row};
use crate::{Bench, weight};

type Parts = (Vec<usize>, Vec<usize>, Vec<f64>);

/// About `per_column` small counts in each column.
pub fn counts([rows, cols]: [usize; 2], per_column: usize) -> CsMat<f64> {
    let (mut rng, (mut pointers, mut indices, mut values)) =
        (fastrand::Rng::with_seed(2), (vec![0], Vec::new(), Vec::new()));
    for _ in 0..cols {
        let mut row = rng.usize(..rows / per_column);
        while row < rows {
            indices.push(row);
            values.push(1.0 + (-rng.f64().max(1e-9).ln()).floor());
            row += rng.usize(1..2 * rows / per_column);
        }
        pointers.push(indices.len());
    }
    CsMat::new_csc((rows, cols), pointers, indices, values)
}

pub fn fingerprint(matrix: &CsMat<f64>) -> Option<f64> {
    Some(matrix.iter().map(|(value, (row, col))| weight(row, col) * value).sum())
}

pub fn put<T: H5Type>(file: &File, name: &str, values: &[T]) {
    file.new_dataset_builder().with_data(values).create(name).unwrap();
}

fn get<T: H5Type>(file: &File, name: &str) -> Vec<T> {
    file.dataset(name).unwrap().read_raw().unwrap()
}

fn write_by_hand(file: &File, matrix: &CsMat<f64>) {
    let narrow = |indices: &[usize]| {
        assert!(u32::try_from(matrix.rows().max(matrix.nnz())).is_ok());
        indices.iter().map(|&index| index as u32).collect::<Vec<_>>()
    };
    put(file, "m/data", matrix.data());
    put(file, "m/indices", &narrow(matrix.indices()));
    put(file, "m/indptr", &narrow(&matrix.proper_indptr()));
    put(file, "m/shape", &[matrix.rows(), matrix.cols()]);
}

/// libhdf5 widens the indices as it reads.
fn read_by_hand(file: &File) -> Parts {
    (get(file, "m/indptr"), get(file, "m/indices"), get(file, "m/data"))
}

fn case<M: Write<W> + Read<R>, W, R>(
    bench: &mut Bench,
    label: &str,
    shape: [usize; 2],
    per_column: usize,
    build: impl Fn(Parts) -> M,
) {
    let label = format!("{label} CSC {} x {}", shape[0], shape[1]);
    if !is_selected(&label) {
        return;
    }
    let reference = counts(shape, per_column);
    let (label, matrix) = (
        format!("{label}, {:.0} M entries", reference.nnz() as f64 / 1e6),
        build(reference.clone().into_raw_storage()),
    );
    let check = |bench: &Bench| {
        assert!(read_by_hand(&bench.written()) == reference.clone().into_raw_storage())
    };
    let ours = bench.write(|file| h5la::write(file, "m", &matrix).unwrap());
    check(bench);
    let seconds = bench.write(|file| write_by_hand(file, &reference));
    check(bench);
    print_row(&format!("{label}, write"), ours, &[Peer { name: "by hand", seconds, target: 1.3 }]);

    bench.prepare(|file| h5la::write(file, "m", &matrix).unwrap());
    let checked = |(seconds, read): (f64, M)| {
        h5la::write(&File::create(&bench.output).unwrap(), "m", &read).unwrap();
        check(bench);
        seconds
    };
    let ours = checked(bench.read(|file| h5la::read(file, "m").unwrap()));
    let by_hand = checked(bench.read(|file| build(read_by_hand(file))));
    let scipy = bench.python("sparse_read", json!({}), fingerprint(&reference));
    let peers = [
        Peer { name: "by hand", seconds: by_hand, target: 4.0 },
        Peer { name: "h5py + scipy", seconds: scipy, target: 1.0 },
    ];
    print_row(&format!("{label}, read"), ours, &peers);
}

/// Cell Ranger's types, chunks and filters, with the rows of each column descending.
fn cell_ranger(bench: &mut Bench, shape: [usize; 2], per_column: usize) {
    let label = format!("Cell Ranger {} x {} to sprs", shape[0], shape[1]);
    if !is_selected(&label) {
        return;
    }
    let reference = counts(shape, per_column);
    bench.prepare(|file| {
        let entries = || {
            reference.outer_iterator().flat_map(|column| {
                column
                    .iter()
                    .map(|(row, &value)| (row as i64, value as i32))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev()
            })
        };
        let (indices, values): (Vec<i64>, Vec<i32>) = entries().unzip();
        let builder = || file.new_dataset_builder().chunk(80_000).shuffle().deflate(4);
        builder().with_data(&values).create("m/data").unwrap();
        builder().with_data(&indices).create("m/indices").unwrap();
        put(
            file,
            "m/indptr",
            &reference.proper_indptr().iter().map(|&pointer| pointer as i64).collect::<Vec<_>>(),
        );
        put(file, "m/shape", &shape.map(|extent| extent as i32));
        h5la::write(file, "m/barcodes", &vec![""; shape[1]]).unwrap();
    });
    let expected = reference.map(|&value| value as i32);
    let checked = |(seconds, read): (f64, CsMat<i32>)| {
        assert!(read == expected);
        seconds
    };
    let ours = checked(bench.read(|file| h5la::read(file, "m").unwrap()));
    let by_hand = checked(bench.read(|file| {
        CsMat::new_from_unsorted_csc(
            shape.into(),
            get(file, "m/indptr"),
            get(file, "m/indices"),
            get(file, "m/data"),
        )
        .ok()
        .unwrap()
    }));
    let scipy = bench.python("sparse_read", json!({}), fingerprint(&reference));
    let peers = [("by hand", by_hand), ("h5py + scipy", scipy)].map(|(name, seconds)| Peer {
        name,
        seconds,
        target: 4.0,
    });
    print_row(&format!("{label}, {:.0} M entries", reference.nnz() as f64 / 1e6), ours, &peers);
}

pub fn run(bench: &mut Bench) {
    let shape = [32_000, 8000];
    case(bench, "sprs", shape, 2000, |(pointers, indices, values)| {
        CsMat::new_csc(shape.into(), pointers, indices, values)
    });
    let [rows, cols] = [2_000_000; 2];
    case(bench, "nalgebra-sparse", [rows, cols], 5, |(pointers, indices, values)| {
        CscMatrix::try_from_csc_data(rows, cols, pointers, indices, values).unwrap()
    });
    let [rows, cols] = [1_000_003, 101];
    case(bench, "faer", [rows, cols], 80_000, |(pointers, indices, values)| {
        SparseColMat::new(
            SymbolicSparseColMat::new_checked(rows, cols, pointers, None, indices),
            values,
        )
    });
    cell_ranger(bench, shape, 2000);
}
