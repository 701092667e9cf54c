//! A fault on the last rank alone must be the same error on all, and leave the file usable.

use std::fmt::Debug;
use std::ops::ControlFlow;
use std::time::Duration;

use h5la::mapper::{Sparse, SparseRef, SparseTraits, StorageRepresentation};
use h5la::mpi::{self, SharedFile};
use h5la::{ErrorKind, Order, ReadOptions, Result, WriteOptions};
use nalgebra::DMatrix;
use nalgebra_sparse::CscMatrix;
use ndarray::Array2;

use crate::job::{Job, block, dense_value, sparse_block};

#[track_caller]
fn fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// Checks that the failed writes left nothing, and that the ranks are still in step.
fn finish(file: SharedFile) -> Result<()> {
    assert_eq!(file.member_names()?, [""; 0]);
    let mine = block(file.share(9), 0..2, dense_value);
    mpi::write_rows(&file, "m", &mine)?;
    assert_eq!(mpi::read_rows::<DMatrix<f64>, _>(&file, "m")?.1, mine);
    fails(mpi::write_rows(&file, "m", &mine), ErrorKind::AlreadyExists, "the name is taken");
    file.close()
}

/// Triplets that no constructor has checked, all on the diagonal.
struct Diagonal {
    shape: [usize; 2],
    indices: Vec<u16>,
    values: Vec<u8>,
}

impl Diagonal {
    /// The entries are all at (0, 0), in pages that are never touched.
    fn zeros(shape: [usize; 2], entries: usize) -> Self {
        Self { shape, indices: vec![0; entries], values: vec![0; entries] }
    }
}

impl StorageRepresentation<Self> for Diagonal {
    type Elem = u8;
    type Kind = Sparse;
}

impl SparseTraits<Self> for Diagonal {
    fn sparse(&self) -> SparseRef<'_, u8> {
        SparseRef::triplets(self.shape, &self.indices, &self.indices, &self.values)
    }
}

pub fn in_blocks(job: &Job) -> Result<()> {
    let (file, is_last) = (job.create("errors")?, job.is_last());
    let stray =
        Diagonal { shape: [4, 4], indices: vec![if is_last { 4 } else { 3 }], values: vec![1] };
    fails(mpi::write_cols(&file, "a/m", &stray), ErrorKind::InvalidInput, "index 4");
    let repeats = Diagonal {
        shape: [4, 4],
        indices: vec![1, 1],
        values: vec![if is_last { 200 } else { 100 }; 2],
    };
    let place = format!("at (1, {})", 4 * job.size() - 3);
    fails(mpi::write_cols(&file, "a/m", &repeats), ErrorKind::Overflow, &place);
    fails(mpi::write_rows(&file, "a/m", &repeats), ErrorKind::Type, "use `write_cols`");
    fails(mpi::write_rows(&file, "a/m", &1.0), ErrorKind::Shape, "scalar");
    fails(mpi::write_rows(&file, "a/m", "text"), ErrorKind::Type, "dense or sparse");

    // The last rank stops after its first collective call, while the others have more to make.
    let verdict = if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = WriteOptions::new().order(Order::RowMajor).progress(move |_| verdict);
    fails(
        options.write_rows(&file, "a/m", &DMatrix::<f64>::zeros(2200, 1000)),
        ErrorKind::Cancelled,
        "cancelled",
    );
    finish(file)
}

pub fn in_calls(job: &Job) -> Result<()> {
    if job.size() == 1 {
        return Ok(());
    }
    let (file, is_last) = (job.create("errors")?, job.is_last());
    let (extra, last) = (usize::from(is_last), format!("on rank {}: ", job.size() - 1));
    let block = DMatrix::<f64>::zeros(2, 3);

    let words =
        format!("{last}a block of shape (2, 4) does not line up with shape (2, 3) on rank 0");
    fails(
        mpi::write_rows(&file, "m", &DMatrix::<f64>::zeros(2, 3 + extra)),
        ErrorKind::Shape,
        &words,
    );
    fails(mpi::write_cols(&file, "m", &sparse_block(0..5 + extra, 0..2)), ErrorKind::Shape, &last);
    fails(mpi::write_rows(&file, ["m", "n"][extra], &block), ErrorKind::InvalidInput, &last);
    fails(
        WriteOptions::new().gzip(extra as u8).write_rows(&file, "m", &block),
        ErrorKind::InvalidInput,
        &last,
    );
    let write = || mpi::write_cols(&file, "m", &block);
    fails(
        if is_last { mpi::write_rows(&file, "m", &block) } else { write() },
        ErrorKind::InvalidInput,
        &last,
    );
    fails(
        if is_last { mpi::write_cols(&file, "m", &DMatrix::<f32>::zeros(2, 3)) } else { write() },
        ErrorKind::Type,
        "f32",
    );
    fails(
        if is_last { mpi::write_cols(&file, "m", &sparse_block(0..2, 0..3)) } else { write() },
        ErrorKind::Type,
        "sparse",
    );
    fails(
        if is_last { mpi::write_cols(&file, "m", &Array2::<f64>::zeros([2, 3])) } else { write() },
        ErrorKind::Type,
        "order",
    );
    let read = || mpi::read_rows::<DMatrix<f64>, _>(&file, "m").map(|(rows, _)| rows);
    fails(if is_last { read() } else { write() }, ErrorKind::InvalidInput, "found a read");
    finish(file)
}

pub fn past_uint32(job: &Job) -> Result<()> {
    // With several ranks, each block is within the limit and only their sum is not.
    let (file, share) = (job.create("errors")?, (1 << 32) / job.size());
    for (block, what) in [
        (Diagonal::zeros([1 << 32, 1], 0), "4294967296 rows"),
        (Diagonal::zeros([1, share], 0), "4294967296 columns"),
        (Diagonal::zeros([1, 1], share), "4294967296 entries"),
    ] {
        fails(mpi::write_cols(&file, "m", &block), ErrorKind::Overflow, what);
    }
    finish(file)
}

/// Sets the largest file that this rank may write, and returns the old limit.
fn set_limit(bytes: libc::rlim_t) -> libc::rlim_t {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call uses only the struct that it is given.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit), 0);
        let old = std::mem::replace(&mut limit.rlim_cur, bytes);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
        old
    }
}

/// Writes a matrix while the writes of one rank alone fail, from a moment after it has begun.
fn fail_inside_mpi_io(job: &Job, file: &SharedFile, rank: usize, options: WriteOptions) {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let (is_failing, old) = (job.rank() == rank, set_limit(1));
    set_limit(old);
    // The first report of progress comes after the first of several collective calls.
    let options = options.progress(move |_| {
        is_failing.then(|| set_limit(1));
        ControlFlow::Continue(())
    });
    let outcome = options.write_cols(file, "m", &block(0..2100, 0..1000, dense_value));
    set_limit(old);
    fails(outcome, ErrorKind::Io, "\"/m\"");
}

pub fn while_compressing(job: &Job) -> Result<()> {
    let file = job.create("errors")?;
    fail_inside_mpi_io(job, &file, 0, WriteOptions::new().gzip(1));
    finish(file)
}

/// Rank 0's checks for room do not see this failure. It must abort the job, so it has its own run.
pub fn on_the_last_rank(job: &Job, compresses: bool) -> Result<()> {
    let mut file = job.create("errors")?;
    file.set_patience(Duration::from_secs(2));
    let options = if compresses { WriteOptions::new().gzip(1) } else { WriteOptions::new() };
    fail_inside_mpi_io(job, &file, job.size() - 1, options);
    Ok(())
}

pub fn past_a_size_limit(job: &Job) -> Result<()> {
    let file = job.create("errors")?;
    let old = set_limit(1 << 20);
    fails(
        mpi::write_rows(&file, "m", &block(file.share(400), 0..400, dense_value)),
        ErrorKind::Io,
        "size limit",
    );
    fails(
        mpi::write_cols(&file, "m", &sparse_block(0..700, file.share(700))),
        ErrorKind::Io,
        "size limit",
    );
    set_limit(old);
    finish(file)
}

pub fn in_files(job: &Job) -> Result<()> {
    let file = SharedFile::open(&job.world, job.folder.join("h5py.h5"))?;
    let sparse = |name| mpi::read_cols::<CscMatrix<f64>, _>(&file, name);
    fails(sparse("bad-index"), ErrorKind::Corrupt, "\"/bad-index/indices\"");
    fails(sparse("bad-pointer"), ErrorKind::Corrupt, "\"/bad-pointer/indptr\"");
    fails(sparse("absent"), ErrorKind::NotFound, "\"/absent\"");
    fails(mpi::read_rows::<DMatrix<f64>, _>(&file, "bad-chunk"), ErrorKind::Io, "\"/bad-chunk\"");
    fails(
        mpi::read_rows::<DMatrix<i32>, _>(&file, "ends-in-a-half"),
        ErrorKind::Inexact,
        "at (22, 16)",
    );
    let options = ReadOptions::new().rows(0..if job.is_last() { 24 } else { 23 });
    fails(options.read_part::<DMatrix<f64>, _>(&file, "contiguous"), ErrorKind::Shape, "axis 0");
    fails(mpi::write_rows(&file, "new", &[1.0]), ErrorKind::Io, "\"/new\"");
    assert_eq!(sparse("csr")?.1, sparse_block(0..23, file.share(17)));
    file.close()
}

pub fn on_opening(job: &Job) -> Result<()> {
    let path = |name| job.folder.join(name);
    fails(SharedFile::open(&job.world, path("absent.h5")), ErrorKind::Io, "absent.h5");
    fails(SharedFile::create(&job.world, path("absent/new.h5")), ErrorKind::Io, "new.h5");
    fails(SharedFile::open(&job.world, path("text.txt")), ErrorKind::Io, "text.txt");
    if job.size() > 1 {
        let own = job.folder.join(format!("{}.h5", job.rank()));
        fails(SharedFile::create(&job.world, own), ErrorKind::InvalidInput, "as on rank 0");
    }
    Ok(())
}

pub fn after_a_rank_has_left(job: &Job) -> Result<()> {
    let file = job.create("errors")?;
    mpi::write_rows(&file, "before", &[1.0])?;
    if job.is_last() {
        drop(file);
    } else {
        fails(mpi::write_rows(&file, "m", &[1.0]), ErrorKind::InvalidInput, "has closed the file");
        fails(file.close(), ErrorKind::InvalidInput, "has closed the file");
    }
    let file = SharedFile::open(&job.world, job.path("errors"))?;
    assert_eq!(h5la::read::<Vec<f64>, _>(&file, "before")?, vec![1.0; job.size()]);
    Ok(())
}
