//! The open datasets of a vector. Everything here works on encoded values, for any layout.

mod background;
mod claim;
mod columns;
mod dataset;
mod entries;
mod metadata;
mod recovery;

use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use h5la_core::storage::{
    Array, BoolStyle, Compression, FileEnd, Node, NodeKind, Refresher, Spelling, SwmrRole,
    exclusively,
};
use h5la_core::{Error, Result};

use self::claim::Claim;
use self::columns::{Columns, Opener};
use self::dataset::{Chunking, Dataset};
use self::entries::{Counter, required};
pub(crate) use self::metadata::read_layout;
use self::recovery::{Phase, Recovery};
use crate::error::{ensure, error};
use crate::{Batch, Layout};

const DATA: &str = "data";
const METADATA: &str = "metadata";
const COUNT: &str = "count";

/// Julia's way to store the types that HDF5 lacks.
const SPELLING: Spelling = Spelling { bool: BoolStyle::Bitfield, complex: ["r", "i"] };

/// Which part of a stored vector a layout describes.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// The path to one field, if it is not the whole element.
    pub field: Option<String>,
    /// Whether the file's records may have other fields too.
    pub some_fields: bool,
}

/// Why a handle refuses to append any more.
struct Failure {
    cause: Error,
    /// Whether the file was untouched, so that earlier appends can still be published.
    is_harmless: bool,
}

pub(crate) struct Store {
    root: Node,
    end: FileEnd,
    layout: Layout,
    scope: Scope,
    contents: Contents,
    claim: Option<Claim>,
    failure: Option<Failure>,
    /// Whether an append has begun that the count in the file does not yet include.
    is_staging: bool,
    published_at: Instant,
    /// How much to read at a time.
    block_bytes: usize,
    buffer_bytes: usize,
}

/// What is read from the file on opening, and again on refreshing.
struct Contents {
    columns: Columns,
    count: Counter,
    recovery: Option<Recovery>,
    len: usize,
    /// The count in the file.
    published: usize,
    was_interrupted: bool,
}

/// Makes an empty vector in a group that has no name yet.
pub(crate) fn create(
    file: &Node,
    layout: &Layout,
    chunk_len: Option<usize>,
    compression: Option<Compression>,
) -> Result<Node> {
    /// Shared between the columns, each of which takes a whole chunk however few rows it has.
    const CHUNK_BYTES: usize = 256 << 10;
    const SMALLEST_CHUNK_BYTES: usize = 32 << 10;
    const METADATA_BYTES: u64 = 16 << 10;
    let datasets = layout.datasets().max(1);
    FileEnd::of(file)?.check_room(METADATA_BYTES * (1 + datasets as u64))?;
    let bytes = (CHUNK_BYTES / datasets.next_power_of_two()).max(SMALLEST_CHUNK_BYTES);
    file.with_append_only_indexes(|| {
        let root = file.unnamed_group()?;
        let metadata = root.create_group(METADATA)?;
        metadata::write(&metadata, layout)?;
        columns::create(
            &root.create_group(DATA)?,
            layout,
            &Chunking { rows: chunk_len, bytes, compression },
        )?;
        Recovery::create(
            &metadata,
            &Contents::load(&root, layout, &Scope::default())?.columns.datasets(),
        )?;
        Ok(root)
    })
}

/// More than the file can grow by when this many bytes are appended to these datasets.
fn room_for(bytes: usize, datasets: &[&Dataset]) -> u64 {
    /// A new block of the chunk index, or a new heap of strings.
    const OVERHEAD_BYTES: usize = 80 << 10;
    let per_dataset = |dataset: &&Dataset| 3 * dataset.chunk_bytes() + OVERHEAD_BYTES;
    // Each chunk takes an entry in the index, and some may be padded or grow in compression.
    let smallest_chunk = datasets.iter().map(|dataset| dataset.chunk_bytes()).min().unwrap_or(1);
    (bytes
        + bytes / 16
        + bytes / smallest_chunk * 48
        + datasets.iter().map(per_dataset).sum::<usize>()) as u64
}

impl Contents {
    fn load(root: &Node, layout: &Layout, scope: &Scope) -> Result<Self> {
        // An appender on another thread must not move on between the count and the tails.
        exclusively(|| {
            let metadata = required(root, METADATA, NodeKind::Group)?;
            let is_follower = root.swmr_role()? == SwmrRole::Follower;
            let refresher = is_follower
                .then(|| crate::swmr::check_followable(layout).and_then(|()| Refresher::new(root)))
                .transpose()?;
            let current = |dataset| match &refresher {
                Some(refresher) => Array::open(refresher.refresh(dataset)?),
                None => Array::open(dataset),
            };
            // The count comes first, as the datasets are never behind it.
            let count =
                Counter::new(current(required(&metadata, COUNT, NodeKind::Dataset)?)?, COUNT)?;
            let recovery = Recovery::open(&metadata)?;
            let len = count.get()?;
            let len = usize::try_from(len).map_err(|_| error!(Corrupt, "the count is {len}"))?;
            let phase =
                recovery.as_ref().map_or(Ok(Phase::Settled), |recovery| recovery.phase(len))?;
            let prepare = |dataset: &mut Dataset| match &recovery {
                Some(recovery)
                    if phase == Phase::TailsCopied && dataset.vulnerable_rows().is_some() =>
                {
                    dataset.rescue(recovery.tail(dataset)?)
                }
                _ => Ok(()),
            };
            let (some_fields, file_bytes) = (scope.some_fields, root.file_bytes()?);
            let mut opener = Opener {
                some_fields,
                file_bytes,
                current: &current,
                prepare: &prepare,
                seen: HashSet::new(),
            };
            let data = required(root, DATA, NodeKind::Group)?;
            let columns = match &scope.field {
                Some(field) => opener.open(
                    &required(&data, field, NodeKind::Group)?,
                    &format!("{field}/"),
                    layout,
                    len,
                ),
                None => opener.open(&data, "", layout, len),
            }?;
            Ok(Self {
                columns,
                count,
                recovery,
                len,
                published: len,
                was_interrupted: phase != Phase::Settled,
            })
        })
    }
}

impl Store {
    pub fn open(root: Node, layout: Layout, scope: Scope) -> Result<Self> {
        /// A block stays in a core's cache, unless threads are to share its compressed chunks.
        const PLAIN_BYTES: usize = 512 << 10;
        const COMPRESSED_BYTES: usize = 4 << 20;
        const BYTES_PER_DATASET: usize = 128 << 10;
        const MOST_BYTES: usize = 16 << 20;
        /// Enough to be worth waking a thread for.
        const BACKGROUND_BYTES: usize = 2 << 20;
        let contents = Contents::load(&root, &layout, &scope)?;
        let datasets = contents.columns.datasets();
        let least = if datasets.iter().any(|dataset| dataset.is_filtered()) {
            COMPRESSED_BYTES
        } else {
            PLAIN_BYTES
        };
        let block_bytes = (datasets.len() * BYTES_PER_DATASET).clamp(least, MOST_BYTES);
        let buffer_bytes = if matches!(contents.columns, Columns::Column(_)) {
            block_bytes.max(BACKGROUND_BYTES)
        } else {
            block_bytes
        };
        Ok(Self {
            end: FileEnd::of(&root)?,
            root,
            layout,
            scope,
            contents,
            claim: None,
            failure: None,
            is_staging: false,
            published_at: Instant::now(),
            block_bytes,
            buffer_bytes,
        })
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.contents.len
    }

    /// How much to write at a time.
    #[inline]
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_bytes
    }

    pub fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.contents.columns.datasets().into_iter().map(|dataset| &dataset.array)
    }

    pub fn was_interrupted(&self) -> bool {
        self.contents.was_interrupted
    }

    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        self.root.locate("", error)
    }

    pub fn refresh(&mut self) -> Result<()> {
        if self.claim.is_none() {
            self.contents = Contents::load(&self.root, &self.layout, &self.scope)?;
        }
        Ok(())
    }

    /// Replaces `batch` with elements from the start of `range`, and returns how many.
    pub fn read_block(&self, range: Range<usize>, batch: &mut Batch) -> Result<usize> {
        /// The lengths of strings are not known until they are read, so their blocks grow by steps.
        const FIRST_STRINGS: usize = 16;
        let budget = self.block_bytes;
        let most = match self.layout.fixed_bytes() {
            Some(bytes) => budget / bytes.max(1),
            None if !self.layout.has_text() => budget / size_of::<usize>(),
            None if batch.len_read == 0 => FIRST_STRINGS,
            None => (8 * batch.len_read).min(budget / 2 / (batch.bytes() / batch.len_read + 32)),
        };
        batch.truncate(&self.layout, 0);
        let range = range.start..range.start + range.len().min(most.max(1));
        batch.len_read = self.contents.columns.read(range, batch, budget)?;
        Ok(batch.len_read)
    }

    /// Reads from a vector that is a single column of numbers.
    ///
    /// # Safety
    ///
    /// `target` is writable for that many rows.
    pub unsafe fn read_rows(&self, rows: Range<usize>, target: *mut u8) -> Result<()> {
        let Columns::Column(dataset) = &self.contents.columns else {
            unreachable!("the layout is a column")
        };
        // SAFETY: by the caller's word.
        unsafe { dataset.read_rows(rows, target) }
    }

    /// Makes this the handle that appends, if it is not yet.
    #[inline]
    pub fn begin_writing(&mut self) -> Result<()> {
        if self.claim.is_some() && self.failure.is_none() { Ok(()) } else { self.claim() }
    }

    #[cold]
    fn claim(&mut self) -> Result<()> {
        if let Some(Failure { cause, .. }) = &self.failure {
            return Err(cause
                .clone()
                .context("an earlier write failed, so the vector must be opened again"));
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
        let Contents { columns, recovery, len, was_interrupted, .. } = &self.contents;
        let datasets = columns.datasets();
        let is_sound =
            datasets.iter().all(|dataset| !dataset.is_torn() && dataset.chunk_rows().is_some())
                && recovery.as_ref().is_none_or(|recovery| recovery.covers(&datasets));
        if *was_interrupted || !is_sound {
            let is_followed = self.root.swmr_role()? == SwmrRole::Writer;
            ensure!(
                !is_followed,
                InvalidInput,
                "the vector needs repair, so call its `start_swmr` before any other's"
            );
            recovery::rebuild(&required(&self.root, DATA, NodeKind::Group)?, &datasets)?;
            // The copies are whole, so the tails are needed no longer.
            recovery.iter().try_for_each(|recovery| recovery.set_phase(*len, Phase::Begun))?;
            self.refresh()?;
            let Contents { columns, recovery, len, .. } = &self.contents;
            recovery.iter().try_for_each(|recovery| recovery.settle(*len, &columns.datasets()))?;
            self.contents.was_interrupted = false;
        }
        self.claim = Some(claim);
        Ok(())
    }

    /// Lets another handle append until this one next does. Nothing may be staged.
    pub fn release(&mut self) {
        self.claim = None;
    }

    /// Runs a change to the file. If it fails, no more are allowed.
    fn change(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.as_ref().is_none_or(|failure| !failure.is_harmless) {
            self.begin_writing()?;
        }
        let finished = match &mut self.contents.columns {
            Columns::Column(dataset) => dataset.finish_writing(),
            Columns::Group { .. } => Ok(()),
        };
        let fail = |cause: &Error| Failure { cause: cause.clone(), is_harmless: false };
        finished.and_then(|()| change(self)).inspect_err(|cause| self.failure = Some(fail(cause)))
    }

    /// All that can be found wrong with an append before the file changes.
    fn check_append(&self, batch: &Batch, len: usize) -> Result<()> {
        batch.validate(&self.layout, len)?;
        let fits = self.len().checked_add(len).is_some_and(|total| isize::try_from(total).is_ok());
        ensure!(fits, Overflow, "there are too many elements");
        self.end.check_room(room_for(batch.stored_bytes(), &self.contents.columns.datasets()))
    }

    /// Adds a batch of `len` elements to the datasets. They count once they are published. On
    /// success the batch may have been exchanged for another, with stale content.
    pub fn append(&mut self, batch: &mut Batch, len: usize) -> Result<()> {
        self.begin_writing()?;
        // This waits for any write in the background, whose space must be counted as taken.
        self.change(|_| Ok(()))?;
        let refuse = |cause: &Error| Failure { cause: cause.clone(), is_harmless: true };
        self.check_append(batch, len).inspect_err(|cause| self.failure = Some(refuse(cause)))?;
        self.change(|store| {
            let Contents { columns, recovery, len: total, .. } = &mut store.contents;
            if !std::mem::replace(&mut store.is_staging, true) {
                recovery
                    .iter()
                    .try_for_each(|recovery| recovery.begin(*total, &columns.datasets()))?;
            }
            let is_full =
                (store.buffer_bytes / 2..=2 * store.buffer_bytes).contains(&batch.bytes());
            match columns {
                Columns::Column(dataset) if is_full && dataset.suits_background() => {
                    dataset.append_in_background(batch, len, &store.end)
                }
                columns => columns.append(batch, len, &store.end),
            }?;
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
        self.is_staging && self.published_at.elapsed() >= INTERVAL
    }

    /// Makes the appended elements part of the vector in the file.
    pub fn publish(&mut self) -> Result<()> {
        if !self.is_staging && self.failure.as_ref().is_none_or(|failure| failure.is_harmless) {
            return Ok(());
        }
        self.change(|store| {
            let Contents { count, recovery, len, published, .. } = &mut store.contents;
            store.root.flush_file()?;
            match recovery {
                Some(recovery) if len == published => recovery.set_phase(*len, Phase::Settled),
                _ => count.set(*len as i64),
            }?;
            (*published, store.is_staging, store.published_at) = (*len, false, Instant::now());
            Ok(())
        })
    }
}
