//! Memory beyond the caller's matrix, by a counting allocator. One test, as the count is global.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use common::Scratch;
use h5la::mapper::ContiguousMut;
use h5la::{Export, File, Format, Order, Read, ReadOptions, Write, WriteOptions};
use nalgebra::DMatrix;
use ndarray::Array2;
use sprs::CsMat;

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: the system allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const THREADS: usize = 2;
const NO_COPY: usize = 64 << 10;
const BLOCKWISE: usize = THREADS * (4 << 20);

/// Asserts the most memory that `run` holds at once, beyond what it returns.
#[track_caller]
fn needs_under<T>(limit: usize, what: &str, run: impl FnOnce() -> h5la::Result<T>) -> T {
    PEAK.store(LIVE.load(Relaxed), Relaxed);
    let result = run().unwrap();
    let extra = PEAK.load(Relaxed) - LIVE.load(Relaxed);
    assert!(extra < limit, "{what} took {extra} bytes");
    result
}

fn moves_without_a_copy<M: Write<W> + Read<R> + ContiguousMut<L> + PartialEq, W, R, L>(
    file: &File,
    name: &str,
    matrix: &M,
) {
    needs_under(NO_COPY, name, || h5la::write(file, name, matrix));
    let mut copy: M = needs_under(NO_COPY, name, || h5la::read(file, name));
    assert!(copy == *matrix);
    needs_under(NO_COPY, name, || h5la::read_into(file, name, &mut copy));
}

#[test]
fn memory_stays_within_its_bounds() {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global().unwrap();
    let ((_scratch, file), (rows, cols)) = (Scratch::file(), (2001, 1500));
    let value = |row: usize, col: usize| (row * col % 7) as f64;
    let (array, padded) = (
        Array2::from_shape_fn([rows, cols], |(row, col)| value(row, col)),
        faer::Mat::from_fn(rows, cols, value),
    );
    assert!(padded.col_stride() > rows as isize);
    moves_without_a_copy(&file, "ndarray", &array);
    moves_without_a_copy(&file, "nalgebra", &DMatrix::from_fn(rows, cols, value));
    moves_without_a_copy(&file, "Vec", &vec![1.0; 1 << 20]);
    moves_without_a_copy(&file, "faer", &padded);
    moves_without_a_copy(&file, "faer, unpadded", &faer::Mat::from_fn(1024, 200, value));
    moves_without_a_copy(&file, "faer, longer", &faer::Mat::from_fn(100_001, 3, value));
    moves_without_a_copy(&file, "Col", &faer::Col::from_fn(1 << 18, |row| row as f64));

    // The matrix is 24 MB, so a second copy of it would show.
    needs_under(BLOCKWISE, "other order", || {
        WriteOptions::new().order(Order::ColumnMajor).write(&file, "other", &array)
    });
    needs_under(BLOCKWISE, "other order", || h5la::read::<Array2<f32>, _>(&file, "other"));
    needs_under(BLOCKWISE, "gzip", || WriteOptions::new().gzip(1).write(&file, "gzip", &array));
    needs_under(BLOCKWISE, "gzip", || h5la::read::<DMatrix<f64>, _>(&file, "gzip"));
    let sparse: CsMat<f64> = h5la::read(&file, "faer").unwrap();
    assert!(sparse.is_csc() && sparse.nnz() > 2_000_000);
    needs_under(BLOCKWISE, "CSC", || h5la::write(&file, "sparse", &sparse));
    needs_under(BLOCKWISE, "CSC", || h5la::read::<CsMat<f64>, _>(&file, "sparse"));
    for name in ["gzip", "sparse"] {
        needs_under(2 * BLOCKWISE, name, || {
            ReadOptions::new()
                .col_blocks::<CsMat<f64>, _>(&file, name, 50)?
                .try_for_each(|block| block.map(drop))
        });
    }

    h5la::write(
        &file,
        "lane",
        &sprs::CsVec::new(1 << 21, (0..1 << 21).collect(), vec![1.0; 1 << 21]),
    )
    .unwrap();
    let ends = |len: usize| ReadOptions::new().rows([len - 1, 0]);
    needs_under(2 * BLOCKWISE, "a long lane", || {
        ends(1 << 21).read::<CsMat<f64>, _>(&file, "lane")
    });
    let loom = Scratch::new();
    Export::new(Format::Loom).write(&loom.path, &Array2::<f32>::ones([1, cols])).unwrap();
    let (loom, graph) = (File::open_rw(&loom.path).unwrap(), "col_graphs/all");
    h5la::write(&loom, graph, &Array2::<f32>::ones([cols; 2])).unwrap();
    needs_under(BLOCKWISE, "triplets", || ends(cols).read::<CsMat<f64>, _>(&loom, graph));

    WriteOptions::new().gzip(1).write(&file, "identity", &Array2::<f64>::eye(2000)).unwrap();
    needs_under(BLOCKWISE, "dense as sparse", || h5la::read::<CsMat<f64>, _>(&file, "identity"));
}
