//! Writing one buffer on another thread while the caller fills the next.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use h5la_core::Result;
use h5la_core::storage::exclusively;

use crate::Batch;

type Write = Box<dyn FnOnce(&Batch) -> Result<()> + Send>;

struct Job {
    write: Option<Write>,
    batch: Option<Batch>,
    outcome: Result<()>,
}

/// A write that has been offered to rayon's pool.
///
/// Whichever thread gets libhdf5's lock first does it. So waiting cannot deadlock, whether the
/// pool is busy or the caller holds that lock itself.
pub(super) struct Background(Arc<Mutex<Job>>);

fn run<T>(job: &Mutex<Job>, then: impl FnOnce(&mut Job) -> T) -> T {
    exclusively(|| {
        let job = &mut *job.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(write), Some(batch)) = (job.write.take(), &job.batch) {
            job.outcome = write(batch);
        }
        then(job)
    })
}

/// Lets another thread do a write, unless its owner has by then.
pub(super) struct Offer(Weak<Mutex<Job>>);

pub(super) fn is_worthwhile() -> bool {
    rayon::current_num_threads() > 1
}

/// Asks the pool to do these writes, in order.
pub(super) fn start(offers: Vec<Offer>) {
    let jobs = offers.into_iter().filter_map(|offer| offer.0.upgrade());
    rayon::spawn(move || jobs.for_each(|job| run(&job, |_| ())));
}

impl Background {
    pub fn new(batch: Batch, write: Write) -> (Self, Offer) {
        let job =
            Arc::new(Mutex::new(Job { write: Some(write), batch: Some(batch), outcome: Ok(()) }));
        let offer = Offer(Arc::downgrade(&job));
        (Self(job), offer)
    }

    pub fn wait(&self) -> Result<()> {
        run(&self.0, |job| job.outcome.clone())
    }

    /// Waits, and gives the batch back.
    pub fn finish(self) -> (Batch, Result<()>) {
        run(&self.0, |job| (job.batch.take().expect("only this takes it"), job.outcome.clone()))
    }
}
