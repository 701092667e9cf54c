//! A callback that says `Break` once is obeyed.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use h5la::{ErrorKind, WriteOptions};

use crate::common::{Scratch, fails};

/// Finding unsorted indices starts the write afresh, which must not forget the verdict.
#[test]
fn a_write_that_turns_out_to_need_sorting_stays_cancelled() {
    const LEN: usize = 1 << 19;
    let mut rows: Vec<usize> = (0..LEN).collect();
    rows.swap(LEN / 8 + 10, LEN / 8 + 11);
    let pattern =
        faer::sparse::SymbolicSparseColMat::new_unsorted_checked(LEN, 1, vec![0, LEN], None, rows);
    let matrix = faer::sparse::SparseColMat::new(pattern, vec![1f32; LEN]);

    let is_first = AtomicBool::new(true);
    let options = WriteOptions::new().progress(move |_| {
        if !is_first.swap(false, Ordering::Relaxed) {
            return ControlFlow::Continue(());
        }
        // Gives the other thread time to reach the disorder.
        std::thread::sleep(Duration::from_millis(100));
        ControlFlow::Break(())
    });
    let (_scratch, file) = Scratch::file();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    fails(pool.install(|| options.write(&file, "m", &matrix)), ErrorKind::Cancelled, &[]);
    assert!(file.member_names().unwrap().is_empty());
}
