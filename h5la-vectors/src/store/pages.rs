//! Rows that look-ups have read, kept so that later ones near them need not go to the file.

use std::ops::Range;
use std::sync::Mutex;

use h5la_core::ElementType;

use super::dataset::Dataset;
use crate::Batch;

/// What the pages of one vector may take. Its columns share it equally.
pub(super) const VECTOR_BYTES: usize = 16 << 20;

/// Reading this much takes no longer than reading one value.
const SMALL_PAGE_BYTES: usize = 4 << 10;
const LARGEST_PAGE_BYTES: usize = 1 << 20;

const PAGE_STRINGS: usize = 128;
const TEXT_PAGE_BYTES: usize = 32 << 10;

/// Each page has one slot that it can be in.
pub(super) struct Pages {
    rows: usize,
    most_bytes: usize,
    slot_count: usize,
    slots: Mutex<Vec<Option<Box<Page>>>>,
}

struct Page {
    number: usize,
    batch: Batch,
}

impl Pages {
    /// Room for pages of a dataset as it now is, if two of them fit in `budget` bytes.
    pub fn new(dataset: &Dataset, budget: usize, file_bytes: u64) -> Option<Self> {
        let (row_len, row_bytes) = (dataset.column.row_len(), dataset.column.row_bytes());
        let (rows, most_bytes) = if dataset.column.element == ElementType::Text {
            // Where strings may be long, the neighbours of one would cost too much.
            let strings = dataset.rows.saturating_mul(row_len).max(1) as u64;
            let are_short = file_bytes / strings <= SMALL_PAGE_BYTES as u64;
            are_short.then_some((PAGE_STRINGS / row_len, TEXT_PAGE_BYTES))?
        } else {
            let all_fit = dataset.rows.saturating_mul(row_bytes) <= budget;
            let chunk_rows = dataset.chunk_rows().filter(|_| all_fit || dataset.is_filtered());
            let rows = chunk_rows.unwrap_or(SMALL_PAGE_BYTES / row_bytes);
            (rows, rows.saturating_mul(row_bytes))
        };
        let slot_count = budget / most_bytes.max(SMALL_PAGE_BYTES);
        let is_useful = rows > 0 && most_bytes <= LARGEST_PAGE_BYTES && slot_count >= 2;
        is_useful.then(|| Self { rows, most_bytes, slot_count, slots: Mutex::default() })
    }

    /// Shows `take` each page with its values that are in `rows`, if that needs at most one read.
    /// An error is left for a read of just these rows to find, as it may lie in another row.
    pub fn read(
        &self,
        dataset: &Dataset,
        rows: Range<usize>,
        mut take: impl FnMut(&Batch, Range<usize>),
    ) -> Option<()> {
        let numbers = rows.start / self.rows..rows.end.div_ceil(self.rows);
        // Waiting here could deadlock with a caller that holds libhdf5's lock.
        let mut slots = (numbers.len() <= 2).then(|| self.slots.try_lock().ok())??;
        slots.resize_with(self.slot_count.min(dataset.rows.div_ceil(self.rows)), || None);
        let rows_of = |page: usize| page * self.rows..dataset.rows.min((page + 1) * self.rows);
        let mut missing = numbers.clone().filter(|&number| {
            slots[number % self.slot_count].as_ref().is_none_or(|page| page.number != number)
        });
        match (missing.next(), missing.next()) {
            (None, _) => {}
            (Some(number), None) => {
                let slot = &mut slots[number % self.slot_count];
                let mut batch = slot.take().map_or_else(|| dataset.new_batch(), |page| page.batch);
                batch.clear_column();
                dataset.read(rows_of(number), &mut batch).ok()?;
                *slot = Some(Box::new(Page { number, batch }));
            }
            _ => return None,
        }
        for number in numbers {
            let (slot, own) = (&mut slots[number % self.slot_count], rows_of(number));
            let page = &slot.as_ref().expect("the page was found or read").batch;
            let values = |row: usize| (row - own.start) * dataset.column.row_len();
            take(page, values(rows.start.max(own.start))..values(rows.end.min(own.end)));
            if page.bytes() > self.most_bytes {
                *slot = None;
            }
        }
        Some(())
    }
}
