//! Writes matrices in blocks, and the same ones whole from one process, for h5py to compare.

use std::ops::Range;
use std::sync::atomic::Ordering;

use h5la::mpi::{self, SharedFile};
use h5la::{Complex, ErrorKind, Export, File, Format, Order, Result, Write, WriteOptions};
use nalgebra::{DMatrix, DVector, RowDVector};
use nalgebra_sparse::{CscMatrix, CsrMatrix};
use ndarray::{Array2, Array3, s};

use crate::calls;
use crate::job::{DIVISIONS, Job, block, dense_value, scattered_block, sparse_block};

/// Large enough for several collective calls, and for threads if they were allowed.
pub const LARGE: [usize; 2] = [1700, 1500];
const SMALL: [usize; 2] = [23, 17];

struct Files<'a> {
    job: &'a Job,
    shared: SharedFile,
    serial: Option<File>,
}

impl<'a> Files<'a> {
    fn create(job: &'a Job, name: &str) -> Result<Self> {
        Ok(Self { job, shared: job.create(name)?, serial: job.create_serial(name)? })
    }

    /// Writes a matrix divided along `axis` in each way, of which `make` makes any block.
    fn write<M: Write<L>, L>(
        &self,
        name: &str,
        options: &WriteOptions,
        (shape, axis): ([usize; 2], usize),
        make: impl Fn(Range<usize>, Range<usize>) -> M,
    ) -> Result<()> {
        let divisions = if shape == LARGE { &DIVISIONS[2..] } else { &DIVISIONS };
        for (number, &weights) in divisions.iter().enumerate() {
            let name = format!("{name}/{axis}-{number}");
            let part = self.job.part(shape[axis], weights);
            let written = match axis {
                0 => options.write_rows(&self.shared, &name, &make(part.clone(), 0..shape[1]))?,
                _ => options.write_cols(&self.shared, &name, &make(0..shape[0], part.clone()))?,
            };
            assert_eq!(written, part);
            if let Some(serial) = &self.serial {
                options.write(serial, &name, &make(0..shape[0], 0..shape[1]))?;
            }
        }
        Ok(())
    }
}

fn nalgebra(rows: Range<usize>, columns: Range<usize>) -> DMatrix<f64> {
    block(rows, columns, dense_value)
}

fn ndarray(rows: Range<usize>, columns: Range<usize>) -> Array2<f64> {
    Array2::from_shape_fn([rows.len(), columns.len()], |(i, j)| {
        dense_value(rows.start + i, columns.start + j)
    })
}

#[derive(Clone, Copy, h5la::Element)]
#[repr(C)]
struct Padded {
    flag: bool,
    value: f64,
}

pub fn dense(job: &Job) -> Result<()> {
    let (files, plain) = (Files::create(job, "dense")?, WriteOptions::new());
    let (row_major, gzip) =
        (WriteOptions::new().order(Order::RowMajor), WriteOptions::new().gzip(1));
    for axis in [0, 1] {
        let small = (SMALL, axis);
        files.write("rule/nalgebra", &plain, small, nalgebra)?;
        files.write("rule/ndarray", &plain, small, ndarray)?;
        files.write("rule/faer", &plain, small, |rows, columns| {
            faer::Mat::from_fn(rows.len(), columns.len(), |i, j| {
                dense_value(rows.start + i, columns.start + j)
            })
        })?;
        files.write("rule/reversed", &plain, small, |rows, columns| {
            let upside_down =
                ndarray(rows, columns).slice(s![..;-1, ..]).as_standard_layout().into_owned();
            upside_down.slice_move(s![..;-1, ..])
        })?;
        files.write("rule/other-order", &row_major, small, nalgebra)?;
        files.write("rule/chunks", &plain.clone().chunk([5, 4]), small, nalgebra)?;
        files.write("rule/gzip", &gzip.clone().checksum().chunk([5, 4]), small, ndarray)?;
        files.write("rule/one", &plain, ([1, 1], axis), nalgebra)?;
        files.write("rule/no-rows", &gzip, ([0, 6], axis), nalgebra)?;
        files.write("rule/large", &row_major, (LARGE, axis), nalgebra)?;
        files.write("complex", &plain, small, |rows, columns| {
            nalgebra(rows, columns).map(|x| Complex::new(x as f32, -1.0))
        })?;
        files.write("bool", &plain, small, |rows, columns| {
            ndarray(rows, columns).map(|x| x % 3.0 == 0.0)
        })?;
        files.write("compound", &plain, small, |rows, columns| {
            ndarray(rows, columns).map(|&value| Padded { flag: true, value })
        })?;
        files.write("three-axes", &plain, small, |rows, columns| {
            Array3::from_shape_fn([rows.len(), columns.len(), 2], |(i, j, k)| {
                ((rows.start + i) * 100 + (columns.start + j) * 2 + k) as i16
            })
        })?;
    }
    files.write("rule/large-gzip", &gzip, (LARGE, 1), nalgebra)?;
    files.write("vector", &plain, (SMALL, 0), |rows, _| {
        rows.map(|row| row as u8).collect::<Vec<_>>()
    })?;
    files.write("row-vector", &plain, (SMALL, 1), |_, columns| {
        RowDVector::from_iterator(columns.len(), columns.map(|j| j as i32))
    })?;

    let (rank, size) = (job.rank(), job.size());
    mpi::write_cols(
        &files.shared,
        "rule/lines/columns",
        &DVector::from_fn(5, |i, _| dense_value(i, rank)),
    )?;
    mpi::write_rows(
        &files.shared,
        "rule/lines/rows",
        &RowDVector::from_fn(5, |_, j| dense_value(rank, j)),
    )?;
    let only_last = if job.is_last() { nalgebra(0..4, 0..3) } else { DMatrix::zeros(0, 0) };
    mpi::write_rows(&files.shared, "rule/lines/shapeless", &only_last)?;
    if let Some(serial) = &files.serial {
        h5la::write(serial, "rule/lines/columns", &ndarray(0..5, 0..size))?;
        h5la::write(serial, "rule/lines/rows", &ndarray(0..size, 0..5))?;
        h5la::write(serial, "rule/lines/shapeless", &nalgebra(0..4, 0..3))?;
    }
    files.shared.close()
}

pub fn sparse(job: &Job) -> Result<()> {
    let (files, plain, small) = (Files::create(job, "sparse")?, WriteOptions::new(), (SMALL, 1));
    let sprs = |rows, columns| {
        let block = sparse_block(rows, columns);
        let shape = (block.nrows(), block.ncols());
        let (pointers, indices, values) = block.disassemble();
        sprs::CsMat::new_csc(shape, pointers, indices, values)
    };
    files.write("rule/csc", &plain, small, sparse_block)?;
    files.write("rule/csr", &plain, small, |rows, columns| {
        CsrMatrix::from(&sparse_block(rows, columns))
    })?;
    files.write("rule/triplets", &plain, small, scattered_block)?;
    files.write("rule/sprs", &plain, small, sprs)?;
    let whole = sprs(0..SMALL[0], 0..SMALL[1]);
    files.write("rule/sprs-slice", &plain, small, |_, columns| whole.slice_outer(columns))?;
    files.write("rule/faer", &plain, small, |rows, columns| {
        let block = sparse_block(rows, columns);
        let entries: Vec<_> = block
            .triplet_iter()
            .map(|(i, j, &value)| faer::sparse::Triplet::new(i as u32, j as u32, value))
            .collect();
        faer::sparse::SparseColMat::try_new_from_triplets(block.nrows(), block.ncols(), &entries)
            .unwrap()
    })?;
    files.write("rule/gzip", &plain.clone().gzip(1).chunk([16]), small, sparse_block)?;
    files.write("rule/no-entries", &plain, ([0, 9], 1), sparse_block)?;
    files.write("rule/no-columns", &plain, ([9, 0], 1), sparse_block)?;
    files.write("rule/large", &plain, (LARGE, 1), sparse_block)?;
    files.shared.close()
}

pub fn is_collective(job: &Job) -> Result<()> {
    let file = job.create("collective")?;
    let mine = nalgebra(job.part(LARGE[0], DIVISIONS[0]), 0..LARGE[1]);
    let alone = calls::INDEPENDENT_WRITES.load(Ordering::Relaxed);
    let write = |name, order| {
        let options = WriteOptions::new().order(order);
        calls::count(&calls::COLLECTIVE_WRITES, || options.write_rows(&file, name, &mine).map(drop))
    };
    assert_eq!(write("own", Order::ColumnMajor)?, 1, "a contiguous block goes out in one call");
    assert!((2..=4).contains(&write("other", Order::RowMajor)?), "a transposed one in a few");
    assert_eq!(calls::INDEPENDENT_WRITES.load(Ordering::Relaxed), alone);
    let read = || mpi::read_rows::<DMatrix<f64>, _>(&file, "own").map(drop);
    // libhdf5 has rank 0 read alone what all ranks want whole.
    assert_eq!(calls::count(&calls::COLLECTIVE_READS, read)?, usize::from(job.size() > 1));
    let read = || mpi::read_rows::<DMatrix<f64>, _>(&file, "other").map(drop);
    assert!((1..=4).contains(&calls::count(&calls::COLLECTIVE_READS, read)?));
    Ok(())
}

pub fn replaces(job: &Job) -> Result<()> {
    let file = job.create("replace")?;
    mpi::write_cols(&file, "m", &sparse_block(0..4, file.share(9)))?;
    file.close()?;
    let file = SharedFile::open_rw(&job.world, job.path("replace"))?;
    WriteOptions::new().replace().write_rows(&file, "m", &nalgebra(file.share(7), 0..3))?;
    file.close()?;
    job.wait();
    let file = File::open(job.path("replace"))?;
    assert_eq!(h5la::read::<DMatrix<f64>, _>(&file, "m")?, nalgebra(0..7, 0..3));
    assert_eq!(file.member_names()?, ["m"]);
    Ok(())
}

pub fn into_other_formats(job: &Job) -> Result<()> {
    let ([height, width], whole) = (SMALL, sparse_block(0..SMALL[0], 0..SMALL[1]));
    for (format, [dense, sparse]) in [
        (Format::AnnData, ["layers/dense", "layers/sparse"]),
        (Format::Matlab, ["dense", "sparse"]),
    ] {
        let path = job.path(&format.to_string());
        if job.rank() == 0 {
            Export::new(format).write(&path, &whole)?;
        }
        job.wait();
        let file = SharedFile::open_rw(&job.world, &path)?;
        mpi::write_rows(&file, dense, &nalgebra(file.share(height), 0..width))?;
        mpi::write_cols(&file, sparse, &sparse_block(0..height, file.share(width)))?;
        let refused = mpi::write_rows(&file, "no place", &nalgebra(file.share(height), 0..width));
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Convention);
        file.close()?;
        job.wait();

        let file = File::open(&path)?;
        assert_eq!(
            [h5la::inspect(&file, dense)?.format, h5la::inspect(&file, sparse)?.format],
            [format; 2]
        );
        assert_eq!(h5la::read::<DMatrix<f64>, _>(&file, dense)?, nalgebra(0..height, 0..width));
        assert_eq!(h5la::read::<CscMatrix<f64>, _>(&file, sparse)?, whole);
    }
    Ok(())
}
