//! Random sparse matrices, options and selections, against a dense array as the model.

use fastrand::Rng;
use h5la::{File, ReadOptions, WriteOptions};
use nalgebra::DMatrix;
use nalgebra_sparse::{CscMatrix, CsrMatrix};
use ndarray::{Array2, Axis};
use sprs::{CsMat, CsMatI, TriMat};

use crate::common::Scratch;
use crate::fast_paths::{random_indices, seeds};

/// Saves a group by hand, with lanes in the triplets' order and repeats left in.
fn save_raw(file: &File, triplets: &TriMat<i32>, by_row: bool, options: &WriteOptions) {
    let mut lanes = vec![Vec::new(); if by_row { triplets.rows() } else { triplets.cols() }];
    for (&value, (row, col)) in triplets.triplet_iter() {
        lanes[if by_row { row } else { col }].push((if by_row { col } else { row }, value));
    }
    let ends = lanes.iter().scan(0, |end, lane| {
        *end += lane.len() as i64;
        Some(*end)
    });
    options.write(file, "raw/indptr", &[0].into_iter().chain(ends).collect::<Vec<_>>()).unwrap();
    let (indices, values): (Vec<usize>, Vec<i32>) = lanes.into_iter().flatten().unzip();
    options.write(file, "raw/indices", &indices).unwrap();
    options.write(file, "raw/data", &values).unwrap();
    h5la::write(file, "raw/shape", &[triplets.rows(), triplets.cols()]).unwrap();
    h5la::write_attribute(
        &file.group("raw").unwrap(),
        "format",
        if by_row { "csr" } else { "csc" },
    )
    .unwrap();
}

fn check(seed: u64, rng: &mut Rng) {
    let is_large = seed.is_multiple_of(20);
    let (rows, cols) = if is_large {
        (rng.usize(500..900), rng.usize(500..900))
    } else {
        (rng.usize(1..40), rng.usize(1..40))
    };
    let (mut triplets, mut model) = (TriMat::new((rows, cols)), Array2::<i32>::zeros([rows, cols]));
    for _ in 0..if is_large { 250_000 } else { rng.usize(..rows * cols) } {
        let (row, col, value) = (rng.usize(..rows), rng.usize(..cols), rng.i32(1..100));
        triplets.add_triplet(row, col, value);
        model[[row, col]] += value;
    }
    let (_scratch, file) = Scratch::file();
    let chunk = [rng.usize(1..10) * if is_large { 3000 } else { 1 }];
    let options = [
        WriteOptions::new(),
        WriteOptions::new().gzip(1),
        WriteOptions::new().chunk(chunk).checksum(),
    ];
    let options = &options[rng.usize(..3)];
    save_raw(&file, &triplets, rng.bool(), options);
    options.write(&file, "triplets", &triplets).unwrap();
    let sorted: CsMat<i32> = triplets.to_csc();
    options.write(&file, "sorted", &sorted).unwrap();
    let (mut writer, mut done) =
        (options.create_sparse::<i32>(&file, "appended", rows).unwrap(), 0);
    while done < cols {
        let block = sorted.slice_outer(done..rng.usize(done..=cols));
        match rng.u8(..3) {
            0 => writer.append_cols(&block),
            1 => writer.append_cols(&block.to_csr()),
            _ => writer.append_cols(&model.slice(ndarray::s![.., done..done + block.cols()])),
        }
        .unwrap();
        done += block.cols();
    }
    writer.finish().unwrap();
    for name in ["triplets", "sorted", "appended"] {
        let group = file.group(name).unwrap();
        let array = |name| group.dataset(name).unwrap().read_raw::<usize>().unwrap();
        assert!(
            array("indptr") == sorted.proper_indptr()[..] && array("indices") == sorted.indices(),
            "seed {seed}, {name}"
        );
        assert!(
            group.dataset("data").unwrap().read_raw::<i32>().unwrap() == sorted.data(),
            "seed {seed}, {name}"
        );
    }
    WriteOptions::new()
        .chunk([rows.div_ceil(3), cols.div_ceil(4)])
        .gzip(1)
        .write(&file, "chunked", &model)
        .unwrap();
    h5la::write(&file, "by column", &DMatrix::from_fn(rows, cols, |row, col| model[[row, col]]))
        .unwrap();

    for name in ["raw", "sorted", "chunked", "by column"] {
        let (mut options, mut expected) = (ReadOptions::new(), model.mapv(f64::from));
        if rng.bool() {
            (options, expected) = (options.transposed(), expected.reversed_axes());
        }
        for axis in 0..2 {
            if rng.bool() {
                let (request, list) = random_indices(rng, expected.shape()[axis]);
                (options, expected) =
                    (options.axis(axis, request), expected.select(Axis(axis), &list));
            }
        }
        let context = format!("seed {seed}, {name}");
        let either: CsMatI<f64, u16, u32> = options.read(&file, name).expect(&context);
        either.check_compressed_structure().expect(&context);
        assert!(
            either.to_dense() == expected && either.data().iter().all(|&value| value != 0.0),
            "{context}"
        );
        let (by_row, by_column): (CsrMatrix<f64>, CscMatrix<f64>) =
            (options.read(&file, name).unwrap(), options.read(&file, name).unwrap());
        assert!(
            by_row.values() == either.to_csr().data()
                && by_row.col_indices().iter().map(|&col| col as u16).eq(either
                    .to_csr()
                    .indices()
                    .iter()
                    .copied()),
            "{context}"
        );
        assert!(CscMatrix::from(&by_row) == by_column, "{context}");
        assert!(options.read::<Array2<f64>, _>(&file, name).unwrap() == expected, "{context}");

        let (axis, len) = (rng.usize(..2), rng.usize(1..10) * if is_large { 50 } else { 1 });
        let blocks = if axis == 0 {
            options.row_blocks(&file, name, len)
        } else {
            options.col_blocks(&file, name, len)
        };
        let mut end = 0;
        for block in blocks.unwrap() {
            let (range, block): (_, Array2<f64>) = block.expect(&context);
            assert!(
                range.start == end
                    && block == expected.slice_axis(Axis(axis), range.clone().into()),
                "{context}"
            );
            end = range.end;
        }
        assert_eq!(end, expected.shape()[axis], "{context}");
    }
}

#[test]
fn sparse_reads_and_writes_match_a_dense_model() {
    seeds(60).for_each(|(seed, mut rng)| check(seed, &mut rng));
}

/// Disorder between two blocks of a transfer is the easiest to miss.
#[test]
fn one_swap_anywhere_is_found() {
    let (_scratch, file) = Scratch::file();
    let chunked = WriteOptions::new().chunk([4]).checksum().replace();
    for swapped in 0..11 {
        let mut indices: Vec<usize> = (0..12).collect();
        indices.swap(swapped, swapped + 1);
        let values: Vec<i32> = indices.iter().map(|&index| index as i32 + 1).collect();
        let pattern = faer::sparse::SymbolicSparseColMat::new_unsorted_checked(
            12,
            1,
            vec![0, 12],
            None,
            indices.clone(),
        );
        chunked
            .write(&file, "m", &faer::sparse::SparseColMat::new(pattern, values.clone()))
            .unwrap();
        assert!(file.dataset("m/indices").unwrap().read_raw::<u32>().unwrap().is_sorted());

        chunked.write(&file, "m/indices", &indices).unwrap();
        chunked.write(&file, "m/data", &values).unwrap();
        let matrix: CsMat<i32> = h5la::read(&file, "m").unwrap();
        assert!(matrix.indices().is_sorted() && matrix.data().is_sorted(), "swap at {swapped}");
    }
}
