//! Writing one buffer on another thread while the caller fills the next.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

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

/// A task in rayon's pool that does one vector's writes.
///
/// Waking a thread takes a good part of the time of writing a buffer. So while buffers follow each
/// other closely, neither this task nor the caller goes to sleep between them.
#[derive(Default)]
pub(super) struct Writer {
    queue: Mutex<Queue>,
    is_busy: AtomicBool,
}

#[derive(Default)]
struct Queue {
    offers: Vec<Offer>,
    has_task: bool,
}

/// Waits for a condition without sleeping, for no longer than `patience`.
fn spin(patience: Duration, is_met: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_met() && started.elapsed() < patience {
        std::thread::yield_now();
    }
}

impl Writer {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks the pool to do these writes, in order. The owner has seen to all earlier ones.
    pub fn start(self: &Arc<Self>, offers: Vec<Offer>) {
        let had_task =
            std::mem::replace(&mut *self.queue(), Queue { offers, has_task: true }).has_task;
        if !had_task {
            let writer = self.clone();
            rayon::spawn(move || writer.serve());
        }
    }

    fn serve(&self) {
        const PATIENCE: Duration = Duration::from_micros(200);
        loop {
            let offers = {
                let mut queue = self.queue();
                queue.has_task = !queue.offers.is_empty();
                std::mem::take(&mut queue.offers)
            };
            if offers.is_empty() {
                return;
            }
            self.is_busy.store(true, Ordering::Relaxed);
            offers.iter().filter_map(|offer| offer.0.upgrade()).for_each(|job| run(&job, |_| ()));
            self.is_busy.store(false, Ordering::Relaxed);
            spin(PATIENCE, || self.queue.try_lock().is_ok_and(|queue| !queue.offers.is_empty()));
        }
    }

    /// Gives writes that have begun a moment to end, before their owner sleeps on them.
    pub fn wait_briefly(&self) {
        const PATIENCE: Duration = Duration::from_millis(1);
        spin(PATIENCE, || !self.is_busy.load(Ordering::Relaxed));
    }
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
