//! Rows that look-ups have read, kept so that later ones near them need not go to the file.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use h5la_core::{ElementType, Result};

use super::dataset::Dataset;
use super::entries::node_of;
use crate::Batch;

/// What the pages of one vector may take. Its columns share it equally.
pub(super) const VECTOR_BYTES: usize = 16 << 20;

/// Reading this much takes little longer than reading one value.
const SMALL_PAGE_BYTES: usize = 4 << 10;
const LARGEST_PAGE_BYTES: usize = 1 << 20;

const PAGE_STRINGS: usize = 128;
const TEXT_PAGE_BYTES: usize = 32 << 10;

/// Each page has one slot that it can be in.
pub(super) struct Pages {
    rows: usize,
    most_bytes: usize,
    /// Whether a page costs no more than one of its rows. If it does, it is read only on its
    /// second miss, so that scattered look-ups do not pay for rows that nobody wants.
    is_cheap: bool,
    slot_count: usize,
    slots: Mutex<HashMap<usize, Slot>>,
}

#[derive(Default)]
struct Slot {
    page: Option<Box<Page>>,
    /// The last page that was not here.
    missed: Option<usize>,
    /// The last page that could not be read or kept.
    refused: Option<usize>,
}

struct Page {
    number: usize,
    batch: Batch,
}

impl Pages {
    /// Room for pages of a dataset as it now is, if two of them fit in `budget` bytes.
    pub fn new(dataset: &Dataset, budget: usize) -> Result<Option<Self>> {
        let (row_len, row_bytes) = (dataset.column.row_len(), dataset.column.row_bytes());
        let (rows, most_bytes, is_cheap) = if dataset.column.element == ElementType::Text {
            // Where strings may be long, a page has few of them, and room for them to vary.
            let all = dataset.rows.saturating_mul(row_len).max(1) as u64;
            let mean = (node_of(&dataset.array).file_bytes()? / all).max(1);
            let fitting = (TEXT_PAGE_BYTES as u64 / mean) as usize;
            let is_cheap = fitting >= PAGE_STRINGS;
            let strings = if is_cheap { PAGE_STRINGS } else { fitting / 2 };
            (strings / row_len, TEXT_PAGE_BYTES, is_cheap)
        } else {
            let all_fit = dataset.rows.saturating_mul(row_bytes) <= budget;
            let chunk_rows = dataset.chunk_rows().filter(|_| all_fit || dataset.is_filtered());
            let rows = chunk_rows.unwrap_or(SMALL_PAGE_BYTES / row_bytes);
            (rows, rows.saturating_mul(row_bytes), dataset.is_filtered())
        };
        let slot_count = budget / most_bytes.max(SMALL_PAGE_BYTES);
        let is_useful = rows > 0 && most_bytes <= LARGEST_PAGE_BYTES && slot_count >= 2;
        let slots = Mutex::default();
        Ok(is_useful.then_some(Self { rows, most_bytes, is_cheap, slot_count, slots }))
    }

    pub fn clear(&self) {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).clear();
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
        let rows_of = |page: usize| page * self.rows..dataset.rows.min((page + 1) * self.rows);
        let mut missing = numbers.clone().filter(|&number| {
            let page = slots.get(&(number % self.slot_count)).and_then(|slot| slot.page.as_ref());
            page.is_none_or(|page| page.number != number)
        });
        match (missing.next(), missing.next()) {
            (None, _) => {}
            (Some(number), None) => {
                let slot = slots.entry(number % self.slot_count).or_default();
                let is_wanted = slot.missed.replace(number) == Some(number) || self.is_cheap;
                if !is_wanted || slot.refused == Some(number) {
                    return None;
                }
                let old = slot.page.take();
                let mut batch = old.map_or_else(|| dataset.new_batch(), |page| page.batch);
                batch.clear_column();
                if dataset.read(rows_of(number), &mut batch).is_err() {
                    slot.refused = Some(number);
                    return None;
                }
                slot.page = Some(Box::new(Page { number, batch }));
            }
            _ => return None,
        }
        for number in numbers {
            let (slot, own) = (slots.entry(number % self.slot_count).or_default(), rows_of(number));
            let page = &slot.page.as_ref().expect("the page was found or read").batch;
            let values = |row: usize| (row - own.start) * dataset.column.row_len();
            take(page, values(rows.start.max(own.start))..values(rows.end.min(own.end)));
            if page.bytes() > self.most_bytes {
                (slot.page, slot.refused) = (None, Some(number));
            }
        }
        Some(())
    }
}
