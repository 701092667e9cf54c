//! The tree of datasets below a vector's `data` group.

use std::ops::Range;
use std::sync::Arc;

use h5la_core::Result;
use h5la_core::storage::{ensure, error};

use super::background::Offer;
use super::dataset::Dataset;
use super::space::Space;
use crate::layout::in_field;
use crate::{Batch, limits};

/// The open datasets of one node of a layout.
pub(super) enum Columns {
    Column(Dataset),
    /// `items` is the last of the stops.
    Group {
        stops: Option<Dataset>,
        items: usize,
        /// The stops that are being appended, counted from the start of the vector.
        ends: Option<Box<Batch>>,
        members: Vec<Part>,
    },
}

pub(super) struct Part {
    pub name: String,
    pub per_item: bool,
    pub columns: Columns,
}

/// The bytes that one read may take. A read that would take more stops short.
pub(super) struct Budget {
    most: usize,
    asked: usize,
    is_look_up: bool,
}

impl Budget {
    pub fn new(most: usize, is_look_up: bool) -> Self {
        Self { most, asked: 0, is_look_up }
    }

    fn read(&self, dataset: &Dataset, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        if self.is_look_up { dataset.look_up(rows, batch) } else { dataset.read(rows, batch) }
    }

    fn spend(&mut self, dataset: &Dataset, rows: usize) -> bool {
        self.asked = self.asked.saturating_add(rows.saturating_mul(dataset.column.row_bytes()));
        self.asked <= self.most
    }

    /// At least what the read needs, if that is too much.
    pub fn overdrawn(&self) -> Option<usize> {
        (self.asked > self.most).then_some(self.asked)
    }
}

/// How many items the first `len` elements have.
pub(super) fn items_before(stops: &Dataset, len: usize) -> Result<usize> {
    let Some(last) = len.checked_sub(1) else { return Ok(0) };
    let stop: i64 = stops.read_batch(last..len)?.value(0)?;
    usize::try_from(stop).map_err(|_| error!(Corrupt, "`stops` holds {stop}"))
}

/// Reads the runs of some elements into their group's batch, and gives the items that they span.
fn read_runs(
    stops: &Dataset,
    rows: Range<usize>,
    items: usize,
    batch: &mut Batch,
    budget: &Budget,
) -> Result<Range<usize>> {
    let (before, mut read) = (rows.start.min(1), stops.new_batch());
    budget.read(stops, rows.start - before..rows.end, &mut read)?;
    let (before, ends) = read.values::<i64>(0..before + rows.len())?.split_at(before);
    let (first, last) = (before.first().copied().unwrap_or(0), ends[ends.len() - 1]);
    // With no early exit, the test vectorises. No step overflows unless a stop is negative.
    let signs = ends.iter().zip(&ends[1..]).fold(0, |signs, (a, b)| signs | b | b.wrapping_sub(*a));
    let is_rising = (0..=ends[0]).contains(&first) && signs >= 0 && last as u64 <= items as u64;
    ensure!(is_rising, Corrupt, "`stops` is not in rising order");
    batch.stops.extend(ends.iter().map(|end| (end - first) as usize));
    Ok(first as usize..last as usize)
}

impl Columns {
    pub fn datasets(&self) -> Vec<&Dataset> {
        match self {
            Self::Column(dataset) => vec![dataset],
            Self::Group { stops, members, .. } => stops
                .iter()
                .chain(members.iter().flat_map(|part| part.columns.datasets()))
                .collect(),
        }
    }

    /// Refuses a batch that would take the items of a group past their limit.
    pub fn check_items(&self, batch: &Batch) -> Result<()> {
        let Self::Group { items, members, .. } = self else { return Ok(()) };
        let total = items.saturating_add(batch.items());
        ensure!(isize::try_from(total).is_ok(), Overflow, "there are too many items");
        members.iter().zip(&batch.members).try_for_each(|(part, member)| {
            if part.per_item && part.columns.datasets().is_empty() {
                limits::check_constant_items(total)?;
            }
            part.columns.check_items(member)
        })
    }

    /// Appends a valid batch of `len` elements. With `defers`, the columns that suit another thread
    /// only grow, and [`hand_over`](Self::hand_over) must follow.
    pub fn append(&mut self, batch: &Batch, len: usize, space: &Space, defers: bool) -> Result<()> {
        let append = |dataset: &mut Dataset, batch: &Batch| {
            if defers && dataset.suits_background(batch) {
                return dataset.resize(dataset.rows + len);
            }
            dataset.append(batch, len, space)
        };
        let (stops, items, ends, members) = match self {
            Self::Column(dataset) => return append(dataset, batch),
            Self::Group { stops, items, ends, members } => (stops, items, ends, members),
        };
        if let Some(stops) = stops {
            let (ends, before) = (ends.get_or_insert_with(|| stops.new_batch().into()), *items);
            ends.clear_column();
            ends.push_each(batch.stops.iter().map(|stop| (before + stop) as i64))?;
            append(stops, ends)?;
            *items += batch.items();
        }
        members.iter_mut().zip(&batch.members).try_for_each(|(part, member)| {
            part.columns.append(
                member,
                if part.per_item { batch.items() } else { len },
                space,
                defers,
            )
        })
    }

    /// Takes the deferred columns out of the batch. It comes last and cannot fail, so that a batch
    /// that is refused stays whole.
    pub fn hand_over(&mut self, batch: &mut Batch, space: &Arc<Space>, offers: &mut Vec<Offer>) {
        let mut offer = |dataset: &mut Dataset, batch: &mut Batch| {
            if dataset.suits_background(batch) {
                offers.push(dataset.write_in_background(batch, space));
            }
        };
        match self {
            Self::Column(dataset) => offer(dataset, batch),
            Self::Group { stops, ends, members, .. } => {
                stops.iter_mut().zip(ends).for_each(|(stops, ends)| offer(stops, ends));
                for (part, member) in members.iter_mut().zip(&mut batch.members) {
                    part.columns.hand_over(member, space, offers);
                }
            }
        }
    }

    /// Waits for every write in the background, even after one has failed.
    pub fn finish_writing(&mut self) -> Result<()> {
        match self {
            Self::Column(dataset) => dataset.finish_writing(),
            Self::Group { stops, members, .. } => {
                let own = stops.as_mut().map_or(Ok(()), Dataset::finish_writing);
                members.iter_mut().map(|part| part.columns.finish_writing()).fold(own, Result::and)
            }
        }
    }

    /// Removes all but the first `len` elements from the file.
    pub fn truncate(&mut self, len: usize) -> Result<()> {
        let (stops, items, members) = match self {
            Self::Column(dataset) => return dataset.resize(len),
            Self::Group { stops, items, members, .. } => (stops, items, members),
        };
        if let Some(stops) = stops {
            *items = items_before(stops, len)?;
            stops.resize(len)?;
        }
        members
            .iter_mut()
            .try_for_each(|part| part.columns.truncate(if part.per_item { *items } else { len }))
    }

    /// Reads elements into an empty batch, which is of no use if the budget is overdrawn.
    pub fn read(&self, range: Range<usize>, batch: &mut Batch, budget: &mut Budget) -> Result<()> {
        let (stops, items, members) = match self {
            _ if range.is_empty() => return Ok(()),
            Self::Column(dataset) => {
                let fits = budget.spend(dataset, range.len());
                return if fits { budget.read(dataset, range, batch) } else { Ok(()) };
            }
            Self::Group { stops, items, members, .. } => (stops, *items, members),
        };
        let run = match stops {
            Some(stops) if budget.spend(stops, range.len()) => {
                read_runs(stops, range.clone(), items, batch, budget)?
            }
            _ => 0..0,
        };
        members.iter().zip(&mut batch.members).try_for_each(|(part, member)| {
            let range = if part.per_item { run.clone() } else { range.clone() };
            part.columns.read(range, member, budget).map_err(|error| in_field(&part.name, error))
        })
    }
}
