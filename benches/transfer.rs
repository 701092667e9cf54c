//! h5la alone, under criterion, for judging a change: `./dev run cargo bench --bench transfer`.

#![allow(missing_docs, reason = "criterion's macro makes a public function")]

use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use h5la::{File, Order, Read, Write, WriteOptions};
use nalgebra::DMatrix;
use ndarray::Array2;
use sprs::CsMat;

/// Times writing `matrix` and reading it as `R`, with opening and closing the file.
fn both_ways<R: Read<K>, M: Write<L>, K, L>(
    criterion: &mut Criterion,
    name: &str,
    values: usize,
    options: WriteOptions,
    matrix: &M,
) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bench.h5");
    let write = || options.write(&File::create(&path).unwrap(), "m", matrix).unwrap();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(values as u64));
    group.bench_function("write", |bencher| {
        bencher.iter_batched(|| std::fs::remove_file(&path), |_| write(), BatchSize::PerIteration)
    });
    write();
    let read = |()| h5la::read::<R, K>(&File::open(&path).unwrap(), "m").unwrap();
    group.bench_function("read", |bencher| {
        bencher.iter_batched(|| (), read, BatchSize::PerIteration)
    });
    group.finish();
}

fn transfers(criterion: &mut Criterion) {
    // Each side has about ten times the values of the one before.
    for side in [3, 316, 1000, 3162] {
        let (value, new) = (
            |row: usize, col: usize| ((row * 31 + col * 17) % 101).saturating_sub(80) as f64,
            WriteOptions::new,
        );
        let (matrix, array) = (
            DMatrix::from_fn(side, side, value),
            Array2::from_shape_fn([side; 2], |(row, col)| value(row, col)),
        );
        let (name, len) = (|case: &str| format!("{case}/{side}"), side * side);
        both_ways::<DMatrix<f64>, _, _, _>(criterion, &name("nalgebra"), len, new(), &matrix);
        both_ways::<DMatrix<f64>, _, _, _>(
            criterion,
            &name("other order"),
            len,
            new().order(Order::RowMajor),
            &matrix,
        );
        both_ways::<faer::Mat<f64>, _, _, _>(
            criterion,
            &name("faer"),
            len,
            new(),
            &faer::Mat::from_fn(side, side, value),
        );
        both_ways::<Array2<f32>, _, _, _>(criterion, &name("ndarray as f32"), len, new(), &array);
        both_ways::<Array2<f64>, _, _, _>(criterion, &name("gzip"), len, new().gzip(4), &array);
        both_ways::<Array2<f64>, _, _, _>(criterion, &name("zstd"), len, new().zstd(3), &array);
        both_ways::<CsMat<f64>, _, _, _>(criterion, &name("dense as sparse"), len, new(), &array);
        let sparse = CsMat::csc_from_dense(array.view(), 0.0);
        both_ways::<CsMat<f64>, _, _, _>(criterion, &name("CSC"), sparse.nnz(), new(), &sparse);
        both_ways::<nalgebra_sparse::CsrMatrix<f64>, _, _, _>(
            criterion,
            &name("CSR"),
            sparse.nnz(),
            new(),
            &sparse.to_csr(),
        );
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = transfers
}
criterion_main!(benches);
