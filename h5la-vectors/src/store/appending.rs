//! Appending to a store. Elements are first staged in the datasets, and then published by the count.

use std::sync::Arc;
use std::time::{Duration, Instant};

use h5la_core::storage::{Node, NodeKind, SwmrRole, ensure};
use h5la_core::{ElementType, Error, Result};

use super::background::Writer;
use super::claim::Claim;
use super::contents::Contents;
use super::entries::required;
use super::recovery::{self, Phase};
use super::{DATA, Store, background};
use crate::Batch;

pub(super) struct Appending {
    claim: Option<Claim>,
    failure: Option<Failure>,
    /// Whether the vector has no name yet, so that a kill would lose it in any case.
    is_draft: bool,
    /// Whether an append has begun that the count in the file does not yet include.
    is_staging: bool,
    published_at: Instant,
    writer: Arc<Writer>,
}

/// Why a handle refuses to append any more.
struct Failure {
    cause: Error,
    /// Whether the file was untouched, so that earlier appends can still be published.
    is_harmless: bool,
}

impl Appending {
    pub fn idle() -> Self {
        let (published_at, writer) = (Instant::now(), Arc::default());
        Self {
            claim: None,
            failure: None,
            is_draft: false,
            is_staging: false,
            published_at,
            writer,
        }
    }

    pub fn draft(root: &Node) -> Result<Self> {
        Ok(Self { claim: Some(Claim::new(root)?), is_draft: true, ..Self::idle() })
    }

    pub fn has_claim(&self) -> bool {
        self.claim.is_some()
    }

    fn fail(&mut self, cause: &Error, is_harmless: bool) {
        self.failure = Some(Failure { cause: cause.clone(), is_harmless });
    }
}

impl Store {
    /// How much to write at a time.
    #[inline]
    pub fn buffer_bytes(&self) -> usize {
        /// Enough to be worth waking a thread for.
        const BACKGROUND_BYTES: usize = 2 << 20;
        self.block_bytes.max(BACKGROUND_BYTES)
    }

    /// Makes this the handle that appends, if it is not yet.
    #[inline]
    pub fn begin_writing(&mut self) -> Result<()> {
        let Appending { claim, failure, .. } = &self.appending;
        if claim.is_some() && failure.is_none() { Ok(()) } else { self.claim() }
    }

    #[cold]
    fn claim(&mut self) -> Result<()> {
        if let Some(Failure { cause, .. }) = &self.appending.failure {
            let advice = "an earlier write failed, so the vector must be opened again";
            return Err(cause.clone().context(advice));
        }
        let is_whole = self.scope.field.is_none() && !self.scope.some_fields;
        ensure!(is_whole, InvalidInput, "a handle on only some of the fields cannot append");
        ensure!(
            self.root.is_writable()?,
            InvalidInput,
            "the file is read-only; `File::open_rw` allows appending"
        );
        let claim = Claim::new(&self.root)?;
        self.refresh()?;
        let Contents { columns, recovery, was_interrupted, .. } = &self.contents;
        let datasets = columns.datasets();
        let is_sound =
            datasets.iter().all(|dataset| !dataset.is_torn() && dataset.chunk_rows().is_some())
                && recovery.as_ref().is_none_or(|recovery| recovery.covers(&datasets));
        if *was_interrupted || !is_sound {
            self.repair()?;
        }
        self.appending.claim = Some(claim);
        Ok(())
    }

    fn repair(&mut self) -> Result<()> {
        ensure!(
            self.root.swmr_role()? != SwmrRole::Writer,
            InvalidInput,
            "the vector needs repair, so call its `start_swmr` before any other's"
        );
        let Contents { columns, recovery, len, .. } = &self.contents;
        let data = required(&self.root, DATA, NodeKind::Group)?;
        recovery::rebuild(&data, &columns.datasets(), &self.space)?;
        // The copies are whole, so the tails are needed no longer.
        recovery.iter().try_for_each(|recovery| recovery.set_phase(*len, Phase::Begun))?;
        self.refresh()?;
        let Contents { columns, recovery, len, .. } = &self.contents;
        recovery.iter().try_for_each(|recovery| recovery.settle(*len, &columns.datasets()))?;
        self.contents.was_interrupted = false;
        Ok(())
    }

    /// Lets another handle append until this one next does. Nothing may be staged.
    pub fn release(&mut self) -> Result<()> {
        self.appending = Appending::idle();
        self.space = Arc::new(super::Space::of(&self.root, true)?);
        Ok(())
    }

    /// Runs a change to the file. If it fails, no more are allowed.
    fn change(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.appending.failure.as_ref().is_none_or(|failure| !failure.is_harmless) {
            self.begin_writing()?;
        }
        self.appending.writer.wait_briefly();
        let changed = self.contents.columns.finish_writing().and_then(|()| change(self));
        changed.inspect_err(|cause| self.appending.fail(cause, false))
    }

    /// All that can be found wrong with an append before the file changes.
    fn check_append(&self, batch: &Batch, len: usize) -> Result<()> {
        batch.validate(&self.layout, len)?;
        let fits = self.len().checked_add(len).is_some_and(|total| isize::try_from(total).is_ok());
        ensure!(fits, Overflow, "there are too many elements");
        self.contents.columns.check_items(batch)?;
        self.space.check_room(batch.stored_bytes(), &self.contents.columns.datasets())
    }

    /// Adds a batch of `len` elements to the datasets. They count once they are published. On
    /// success, parts of the batch may have been exchanged for others, with stale content.
    pub fn append(&mut self, batch: &mut Batch, len: usize) -> Result<()> {
        self.begin_writing()?;
        // This waits for any write in the background, whose space must be counted as taken.
        self.change(|_| Ok(()))?;
        self.check_append(batch, len).inspect_err(|cause| self.appending.fail(cause, true))?;
        let is_full = (self.buffer_bytes() / 2..=2 * self.buffer_bytes()).contains(&batch.bytes());
        let in_background = is_full && background::is_worthwhile();
        self.change(|Self { root, contents, appending, space, .. }| {
            let Contents { columns, recovery, len: total, .. } = contents;
            let was_staging = std::mem::replace(&mut appending.is_staging, true);
            if let Some(recovery) =
                recovery.as_ref().filter(|_| !was_staging && !appending.is_draft)
            {
                let datasets = columns.datasets();
                if datasets.iter().any(|dataset| dataset.column.element == ElementType::Text) {
                    // Another writer's heap may end the file, and these strings must not grow it.
                    root.fence()?;
                }
                recovery.begin(*total, &datasets)?;
            }
            columns.append(batch, len, space, in_background)?;
            if in_background {
                let mut offers = Vec::new();
                columns.hand_over(batch, space, &mut offers);
                appending.writer.start(offers);
            }
            *total += len;
            Ok(())
        })
    }

    /// Removes the unpublished elements after the first `len`, and publishes the others. A failure
    /// is kept for the next write to report.
    pub fn take_back(&mut self, len: usize) {
        if len < self.contents.len {
            self.contents.len = len;
            let _ = self.change(|store| store.contents.columns.truncate(len));
        }
        let _ = self.publish();
    }

    /// Whether appended elements should be published without waiting for a flush. A slow writer
    /// thus publishes each buffer, and a fast one spends little of its time on it.
    pub fn is_due(&self) -> bool {
        const INTERVAL: Duration = Duration::from_millis(50);
        self.appending.is_staging && self.appending.published_at.elapsed() >= INTERVAL
    }

    /// Makes the appended elements part of the vector in the file.
    pub fn publish(&mut self) -> Result<()> {
        let Appending { is_staging, failure, .. } = &self.appending;
        if !is_staging && failure.as_ref().is_none_or(|failure| failure.is_harmless) {
            return Ok(());
        }
        self.change(|Self { root, contents, appending, .. }| {
            let Contents { count, recovery, len, published, .. } = contents;
            if !appending.is_draft {
                root.flush_file()?;
            }
            match recovery {
                Some(recovery) if len == published => recovery.set_phase(*len, Phase::Settled),
                _ => count.set(*len as i64),
            }?;
            (*published, appending.is_staging, appending.published_at) =
                (*len, false, Instant::now());
            Ok(())
        })
    }
}
