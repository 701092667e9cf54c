//! Reads in blocks what other jobs, one process and h5py wrote.

use h5la::mpi::{self, SharedFile};
use h5la::{File, Indices, Kind, ReadOptions, Result};
use nalgebra::{DMatrix, RowDVector};
use nalgebra_sparse::{CscMatrix, CsrMatrix};
use ndarray::Array2;

use crate::job::{DIVISIONS, Job, block, dense_value, sparse_block, sparse_value};

/// Reads a matrix that follows the suite's rule, by rows and by columns, into each library.
fn check(file: &SharedFile, name: &str) -> Result<()> {
    let info = h5la::inspect(file, name)?;
    let (height, width) = (info.shape[0], info.shape[1]);
    let value = if matches!(info.kind, Kind::Dense(_)) { dense_value } else { sparse_value };

    let (rows, found): (_, DMatrix<f64>) = mpi::read_rows(file, name)?;
    assert_eq!(rows, file.share(height));
    assert!(found == block(rows, 0..width, value), "{name}");
    let (columns, found): (_, CscMatrix<f64>) = mpi::read_cols(file, name)?;
    assert_eq!(columns, file.share(width));
    let expected = block(0..height, columns, value);
    assert!(DMatrix::from(&found) == expected, "{name}");
    if height * width > 1000 {
        return Ok(());
    }
    let (_, found): (_, Array2<f32>) = mpi::read_cols(file, name)?;
    assert_eq!(found, Array2::from_shape_fn(expected.shape(), |at| expected[at] as f32), "{name}");
    let (_, found): (_, faer::Mat<f64>) = mpi::read_cols(file, name)?;
    assert_eq!(
        found,
        faer::Mat::from_fn(height, expected.ncols(), |i, j| expected[(i, j)]),
        "{name}"
    );
    let (_, found): (_, sprs::CsMatI<f64, u16>) = mpi::read_cols(file, name)?;
    assert_eq!(
        found.to_dense(),
        Array2::from_shape_fn(expected.shape(), |at| expected[at]),
        "{name}"
    );
    let (rows, found): (_, CsrMatrix<f64>) = mpi::read_rows(file, name)?;
    assert_eq!(DMatrix::from(&found), block(rows, 0..width, value), "{name}");
    Ok(())
}

pub fn files_of_every_job(job: &Job) -> Result<()> {
    job.wait();
    let mut checked = 0;
    for ranks in [1, 2, 4] {
        for name in ["dense", "sparse"] {
            let path = job.folder.join(format!("{name}-{ranks}.h5"));
            if !path.exists() {
                continue;
            }
            let file = SharedFile::open(&job.world, &path)?;
            for group in file.group("rule")?.member_names()? {
                // The ways of dividing give equal matrices, as h5py confirms, so the last will do.
                let last = file.group(&format!("rule/{group}"))?.member_names()?.pop().unwrap();
                check(&file, &format!("rule/{group}/{last}"))?;
                checked += 1;
            }
        }
    }
    assert!(checked >= 20);

    let file = SharedFile::open(&job.world, job.path("dense"))?;
    let (range, found): (_, Vec<u8>) = mpi::read_cols(&file, "vector/0-1")?;
    assert!(found.into_iter().map(usize::from).eq(range));
    let (range, found): (_, RowDVector<i64>) = mpi::read_cols(&file, "row-vector/1-1")?;
    assert!(found.iter().map(|&value| value as usize).eq(range));

    let alone = File::open(job.path("sparse"))?;
    let whole: CscMatrix<f64> = h5la::read(&alone, "rule/triplets/1-1")?;
    assert_eq!(whole, sparse_block(0..23, 0..17));
    Ok(())
}

pub fn files_of_h5py(job: &Job) -> Result<()> {
    let file = SharedFile::open(&job.world, job.folder.join("h5py.h5"))?;
    for name in ["contiguous", "big-endian", "gzip", "lzf", "compact", "csr", "unsorted-csc"] {
        check(&file, name)?;
    }
    let (rows, found): (_, DMatrix<f64>) = mpi::read_rows(&file, "unwritten")?;
    assert_eq!(found, DMatrix::repeat(rows.len(), 5, 7.0));
    let (rows, found): (_, Vec<String>) = mpi::read_rows(&file, "names")?;
    assert_eq!(found, rows.map(|row| format!("é{row}")).collect::<Vec<_>>());
    Ok(())
}

pub fn own_selections(job: &Job) -> Result<()> {
    let file = SharedFile::open(&job.world, job.path("dense"))?;
    for weights in DIVISIONS {
        let columns = job.part(1500, weights);
        let found: DMatrix<f64> =
            ReadOptions::new().cols(columns.clone()).read_part(&file, "rule/large/0-0")?;
        assert!(found == block(0..1700, columns, dense_value));
    }
    let rows = vec![22, job.rank(), 3, 3];
    let options = ReadOptions::new().transposed().rows(Indices::step(0..17, 4)).cols(rows.clone());
    let found: DMatrix<f64> = options.read_part(&file, "rule/nalgebra/0-0")?;
    assert_eq!(found, DMatrix::from_fn(5, 4, |i, j| dense_value(rows[j], 4 * i)));
    let everything: DMatrix<f64> = ReadOptions::new().read_part(&file, "rule/ndarray/0-0")?;
    assert_eq!(everything, block(0..23, 0..17, dense_value));
    Ok(())
}
