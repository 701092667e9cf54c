//! The open datasets of a vector. Everything here works on encoded values, for any layout.

mod appending;
mod background;
mod chunking;
mod claim;
mod columns;
mod contents;
mod dataset;
mod entries;
mod metadata;
mod opener;
mod pages;
mod recovery;
mod space;

use std::ops::Range;
use std::sync::Arc;

use h5la_core::storage::{Array, BoolStyle, Node, Spelling};
use h5la_core::{Error, Result};

use self::appending::Appending;
pub(crate) use self::chunking::Chunking;
use self::columns::{Budget, Columns};
use self::contents::Contents;
use self::dataset::Dataset;
pub(crate) use self::metadata::read_layout;
use self::recovery::Recovery;
use self::space::Space;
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

pub(crate) struct Store {
    root: Node,
    space: Arc<Space>,
    layout: Layout,
    scope: Scope,
    contents: Contents,
    appending: Appending,
    /// How much to read at a time.
    block_bytes: usize,
}

/// Elements that have been read together.
pub(crate) struct Block {
    pub batch: Batch,
    /// The most that the next read takes, where they differ in size.
    next_len: usize,
    /// Whether the rows around those that are read are worth keeping.
    is_look_up: bool,
}

impl Block {
    /// The lengths of strings are not known until they are read, so blocks grow by steps from
    /// `first_len`.
    pub fn new(layout: &Layout, first_len: usize) -> Self {
        Self { batch: Batch::new(layout), next_len: first_len, is_look_up: false }
    }

    /// A block for all of a range, which has no need to start small.
    pub fn for_range(store: &Store, range: &Range<usize>) -> Self {
        Self { is_look_up: store.is_look_up(range), ..Self::new(&store.layout, 4096) }
    }
}

impl Store {
    /// Makes an empty vector that has no name yet. It can be appended to, with no regard for a
    /// kill, until it is [released](Self::release).
    pub fn draft(file: &Node, layout: Layout, chunking: &Chunking) -> Result<Self> {
        let space = Space::of(file, chunking.may_align)?;
        space.check_room_for_metadata(layout.datasets())?;
        let (root, contents) = file.with_append_only_indexes(|| {
            let root = file.unnamed_group()?;
            let metadata = root.create_group(METADATA)?;
            metadata::write(&metadata, &layout)?;
            chunking.create_datasets(&root.create_group(DATA)?, &layout)?;
            let mut contents = Contents::load(&root, &layout, &Scope::default())?;
            contents.recovery = Some(Recovery::create(&metadata, &contents.columns.datasets())?);
            Ok((root, contents))
        })?;
        let appending = Appending::draft(&root)?;
        Ok(Self { appending, ..Self::new(root, space, layout, Scope::default(), contents) })
    }

    pub fn open(root: Node, layout: Layout, scope: Scope) -> Result<Self> {
        let (space, contents) = (Space::of(&root, true)?, Contents::load(&root, &layout, &scope)?);
        Ok(Self::new(root, space, layout, scope, contents))
    }

    fn new(root: Node, space: Space, layout: Layout, scope: Scope, contents: Contents) -> Self {
        /// A block stays in a core's cache, unless threads are to share its compressed chunks.
        const PLAIN_BYTES: usize = 512 << 10;
        const COMPRESSED_BYTES: usize = 4 << 20;
        const BYTES_PER_DATASET: usize = 128 << 10;
        const MOST_BYTES: usize = 16 << 20;
        let datasets = contents.columns.datasets();
        let is_compressed = datasets.iter().any(|dataset| dataset.is_filtered());
        let least = if is_compressed { COMPRESSED_BYTES } else { PLAIN_BYTES };
        let block_bytes = (datasets.len() * BYTES_PER_DATASET).clamp(least, MOST_BYTES);
        let (space, appending) = (Arc::new(space), Appending::idle());
        Self { root, space, layout, scope, contents, appending, block_bytes }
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
        if self.appending.has_claim() {
            self.contents.columns.datasets().into_iter().for_each(Dataset::forget_pages);
        } else {
            self.contents = Contents::load(&self.root, &self.layout, &self.scope)?;
        }
        Ok(())
    }

    /// Whether these are so few that they are likely to be read for themselves, not in passing.
    fn is_look_up(&self, range: &Range<usize>) -> bool {
        const MOST_ELEMENTS: usize = 4096;
        const MOST_BYTES: usize = 256 << 10;
        let most = MOST_BYTES / self.layout.fixed_bytes().unwrap_or(0).max(1);
        (1..self.len()).contains(&range.len()) && range.len() <= most.min(MOST_ELEMENTS)
    }

    /// Fills a block with elements from the start of `range`, and returns how many.
    pub fn read_block(&self, range: Range<usize>, block: &mut Block) -> Result<usize> {
        // A power of two, as the rows of a chunk usually are.
        let rows_in = |bytes: usize| 1 << (self.block_bytes / bytes.max(1)).max(1).ilog2();
        let fixed_len = self.layout.fixed_bytes().map(rows_in);
        let mut len = range.len().min(fixed_len.unwrap_or(block.next_len).max(1));
        // How many elements like these take half a block, which leaves room for them to vary.
        let fitting = |len: usize, bytes: usize| self.block_bytes / 2 / bytes.div_ceil(len).max(1);
        loop {
            let most = if len == 1 { usize::MAX } else { self.block_bytes };
            let mut budget = Budget::new(most, block.is_look_up);
            block.batch.truncate(&self.layout, 0);
            self.contents.columns.read(
                range.start..range.start + len,
                &mut block.batch,
                &mut budget,
            )?;
            let Some(bytes) = budget.overdrawn() else {
                block.next_len = fitting(len, block.batch.stored_bytes()).min(8 * len);
                return Ok(len);
            };
            len = fitting(len, bytes).max(1);
        }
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
        unsafe {
            match self.is_look_up(&rows) {
                true => dataset.look_up_rows(rows, target),
                false => dataset.read_rows(rows, target),
            }
        }
    }
}
