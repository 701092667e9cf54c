//! How a new vector's datasets are cut, compressed and made.

use h5la_core::storage::{Array, ArraySpec, Compression, Node};
use h5la_core::{ElementType, Result};

use super::SPELLING;
use super::entries::link;
use crate::layout::{Column, Layout, STOPS, VALUES};

/// No chunk is larger, whatever the user asks for.
const LARGEST_CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Chunking {
    /// The elements in a chunk, if they are not to be found from `bytes`.
    pub rows: Option<usize>,
    pub bytes: usize,
    pub compression: Option<Compression>,
    /// Whether space may be skipped to align chunks. It cannot be used again.
    pub may_align: bool,
}

impl Chunking {
    /// Shared between the columns, each of which takes a whole chunk however few rows it has.
    pub const SHARED_BYTES: usize = 256 << 10;

    /// The default for a vector that is to grow.
    pub fn new(layout: &Layout, compression: Option<Compression>) -> Self {
        const SMALLEST_BYTES: usize = 32 << 10;
        let bytes =
            (Self::SHARED_BYTES / layout.datasets().next_power_of_two()).max(SMALLEST_BYTES);
        Self { rows: None, bytes, compression, may_align: true }
    }

    /// For a vector that is written whole, and has at least this many bytes.
    pub fn fitted(layout: &Layout, compression: Option<Compression>, bytes: usize) -> Self {
        const SMALLEST_BYTES: usize = 1 << 10;
        let usual = Self::new(layout, compression);
        let fitted = (bytes / layout.datasets().max(1)).next_power_of_two().max(SMALLEST_BYTES);
        let bytes = if bytes < Self::SHARED_BYTES { usual.bytes.min(fitted) } else { usual.bytes };
        Self { bytes, may_align: false, ..usual }
    }

    /// Chunks that can be aligned are cheaper to write, so their rows are the nearest power of two.
    fn usual_rows(&self, row_bytes: usize) -> usize {
        if self.compression.is_some() {
            return self.bytes / row_bytes;
        }
        1 << (self.bytes * 3 / 2 / row_bytes).max(1).ilog2()
    }

    fn shape(&self, column: &Column) -> Vec<usize> {
        let row_bytes = column.row_bytes();
        let rows = self.rows.unwrap_or_else(|| self.usual_rows(row_bytes));
        let rows = rows.min(LARGEST_CHUNK_BYTES / row_bytes);
        let mut chunk = column.dataset_shape(rows.max(1));
        let size = row_bytes / column.row_len();
        while chunk.iter().product::<usize>() * size > LARGEST_CHUNK_BYTES {
            let Some(slowest) = chunk.iter_mut().find(|len| **len > 1) else { break };
            *slowest = slowest.div_ceil(2);
        }
        chunk
    }

    /// Makes an unnamed dataset with no rows.
    pub(super) fn create_dataset(&self, file: &Node, column: &Column) -> Result<Array> {
        let mut spec =
            ArraySpec::new(column.element.clone(), &column.dataset_shape(0)).appendable();
        spec.spelling = SPELLING;
        spec.storage.chunk = Some(self.shape(column));
        // A column of strings holds only references to them, which are not worth compressing.
        spec.storage.compression = self.compression.filter(|_| column.element != ElementType::Text);
        Array::create_resizable(file, &spec)
    }

    /// Makes the empty datasets of a layout in `group`.
    pub(super) fn create_datasets(&self, group: &Node, layout: &Layout) -> Result<()> {
        let add = |name, column: &Column, chunking: &Self| {
            link(group, name, &chunking.create_dataset(group, column)?)
        };
        if let Some(column) = layout.column() {
            return add(VALUES, column, self);
        }
        if layout.has_stops() {
            add(STOPS, &Column::of_stops(), self)?;
        }
        layout.members().iter().try_for_each(|member| {
            // A chunk length counts elements, and says nothing about their items.
            let chunking = Self { rows: self.rows.filter(|_| !member.per_item), ..*self };
            match layout.direct_column(member) {
                Some(column) => add(&member.name, column, &chunking),
                None => {
                    chunking.create_datasets(&group.create_group(&member.name)?, &member.layout)
                }
            }
        })
    }
}
