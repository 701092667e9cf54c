//! A borrowed sparse matrix of any library, with its types known only at run time.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::index::{Index, with_slice};
use super::{IndexSlice, Orientation};
use crate::error::ensure;
use crate::transfer::View;
use crate::{ElementType, Result};

/// A borrowed sparse matrix. Its indices may be unsorted or repeated, and are checked on use.
#[derive(Clone, Debug)]
pub struct SparseView<'a> {
    pub(crate) shape: [usize; 2],
    pub(crate) structure: Structure<'a>,
    /// A packed vector.
    pub(crate) values: View<'a>,
    /// The largest value of the index type; anything above it was negative.
    index_max: u64,
    /// Whether this is a view of a [`Compressed`](super::Compressed), and so needs no checks.
    pub(super) is_tidy: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Structure<'a> {
    Compressed(Orientation, Lanes<'a>),
    /// The row and the column of each entry.
    Triplets([IndexSlice<'a>; 2]),
}

/// The lanes of a compressed matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes<'a> {
    /// `None` for a single lane that holds all the entries.
    pub pointers: Option<IndexSlice<'a>>,
    /// The pointer value that stands for the first entry.
    pub base: usize,
    /// How many slots of each lane are in use, if not all are.
    pub counts: Option<IndexSlice<'a>>,
    pub indices: IndexSlice<'a>,
}

impl<'a> Lanes<'a> {
    pub fn new(pointers: IndexSlice<'a>, indices: IndexSlice<'a>) -> Self {
        Self { pointers: Some(pointers), base: 0, counts: None, indices }
    }

    pub fn count(&self) -> usize {
        self.pointers.map_or(1, |pointers| pointers.len() - 1)
    }

    /// Where a lane starts among the entries; one past the last lane gives the end.
    #[inline(always)]
    pub fn start(&self, lane: usize) -> usize {
        self.pointers.map_or(lane * self.indices.len(), |pointers| pointers.get(lane) - self.base)
    }

    #[inline(always)]
    pub fn entries(&self, lane: usize) -> Range<usize> {
        let start = self.start(lane);
        start..self.counts.map_or_else(|| self.start(lane + 1), |counts| start + counts.get(lane))
    }

    /// The lane whose slots include this entry.
    pub fn lane_of(&self, entry: usize) -> usize {
        self.pointers
            .map_or(0, |pointers| pointers.count_up_to(entry + self.base).saturating_sub(1))
    }

    /// Finds the lane of each slot from `first` on.
    pub fn find_owners(&self, first: usize, owners: &mut [u64]) {
        let Some(pointers) = self.pointers.filter(|_| !owners.is_empty()) else {
            return owners.fill(0);
        };
        let (lane, last) = (self.lane_of(first), self.lane_of(first + owners.len() - 1));
        owners.fill(lane as u64);
        if lane == last {
            return;
        }
        // Marking the starts and then filling in takes no branch at the end of a lane.
        let origin = first + self.base;
        with_slice!(pointers.part(lane + 1..last + 1), starts => for (lane, start) in (lane as u64 + 1..).zip(starts) {
            owners[start.get() - origin] = lane;
        });
        let mut owner = 0;
        for slot in owners {
            owner = select_unpredictable(*slot > owner, *slot, owner);
            *slot = owner;
        }
    }

    /// Where in a block of entries the lanes end that do so there. The pointers count from zero.
    pub fn find_ends(&self, block: Range<usize>, ends: &mut Vec<usize>) {
        let all = self.pointers.expect("the lanes were read").part(1..self.count() + 1);
        let first = if block.start == 0 { 0 } else { all.count_up_to(block.start) };
        ends.clear();
        with_slice!(all.part(first..all.count_up_to(block.end)), own => {
            ends.extend(own.iter().map(|end| end.get() - block.start))
        })
    }

    /// Cuts the lanes into consecutive ranges of about `entries` entries or lanes each.
    pub fn batches(&self, entries: usize) -> Vec<Range<usize>> {
        let (mut batches, mut first) = (Vec::new(), 0);
        while first < self.count() {
            let end = self
                .lane_of(self.start(first) + entries)
                .clamp(first + 1, self.count().min(first + entries.max(1)));
            batches.push(first..end);
            first = end;
        }
        batches
    }

    fn check(&self, count: usize, values: usize) -> Result<()> {
        let stored = self.indices.len().min(values);
        let Some(pointers) = self.pointers else {
            ensure!(
                self.indices.len() == values,
                InvalidInput,
                "there are {} indices for {values} values",
                self.indices.len()
            );
            return Ok(());
        };
        ensure!(
            pointers.len().checked_sub(1) == Some(count),
            InvalidInput,
            "there are {} pointers for {count} lanes",
            pointers.len()
        );
        ensure!(
            self.counts.is_none_or(|counts| counts.len() == count),
            InvalidInput,
            "each lane needs one count"
        );
        let is_within = |end: usize| end.checked_sub(self.base).is_some_and(|end| end <= stored);
        let are_ends_within = is_within(pointers.get(0)) && is_within(pointers.get(count));
        if self.counts.is_none() && are_ends_within && pointers.never_falls() {
            return Ok(());
        }
        let mut floor = self.base;
        for lane in 0..=count {
            let pointer = pointers.get(lane);
            let is_valid = pointer >= floor && pointer - self.base <= stored;
            ensure!(
                is_valid,
                InvalidInput,
                "pointer {lane} is {pointer}, which is out of order or past the {stored} entries"
            );
            floor = pointer.saturating_add(
                self.counts.filter(|_| lane < count).map_or(0, |counts| counts.get(lane)),
            );
        }
        Ok(())
    }
}

impl<'a> SparseView<'a> {
    /// `values` is a packed vector, and `index_max` the largest value of the index type.
    pub(crate) fn new(
        shape: [usize; 2],
        structure: Structure<'a>,
        values: View<'a>,
        index_max: u64,
    ) -> Self {
        Self { shape, structure, values, index_max, is_tidy: false }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The type of the values.
    pub fn element_type(&self) -> &ElementType {
        self.values.element_type()
    }

    /// The orientation, unless the matrix is a list of triplets.
    pub fn orientation(&self) -> Option<Orientation> {
        match self.structure {
            Structure::Compressed(orientation, _) => Some(orientation),
            Structure::Triplets(_) => None,
        }
    }

    /// The transpose, which borrows the same arrays.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        match &mut self.structure {
            Structure::Compressed(orientation, _) => *orientation = orientation.flipped(),
            Structure::Triplets(indices) => indices.reverse(),
        }
        self
    }

    /// The number of entries, with repeats counted. Checks that the arrays' lengths and the
    /// pointers agree, on which all other use of the view relies.
    pub fn count_entries(&self) -> Result<usize> {
        let values = self.values.len();
        match self.structure {
            Structure::Triplets([rows, columns]) => {
                let lengths = [rows.len(), columns.len()];
                ensure!(
                    lengths == [values; 2],
                    InvalidInput,
                    "there are {lengths:?} row and column indices for {values} values"
                );
                Ok(values)
            }
            Structure::Compressed(orientation, lanes) => {
                if !self.is_tidy {
                    lanes.check(orientation.lanes_first(self.shape)[0], values)?;
                }
                Ok(match lanes.counts {
                    Some(counts) => (0..counts.len()).map(|lane| counts.get(lane)).sum(),
                    None => lanes.start(lanes.count()) - lanes.start(0),
                })
            }
        }
    }

    /// A range of the lanes of a compressed matrix whose pointers have been checked.
    pub(crate) fn lane_range(&self, range: Range<usize>) -> Self {
        let Structure::Compressed(orientation, mut lanes) = self.structure else {
            unreachable!("triplets have no lanes")
        };
        lanes.pointers = lanes.pointers.map(|pointers| pointers.part(range.start..range.end + 1));
        lanes.counts = lanes.counts.map(|counts| counts.part(range.clone()));
        let shape = orientation.lanes_first([range.len(), orientation.lanes_first(self.shape)[1]]);
        Self { shape, structure: Structure::Compressed(orientation, lanes), ..self.clone() }
    }

    /// The bound that indices along an axis of this length must stay below.
    pub(super) fn bound(&self, extent: usize) -> usize {
        extent.min(usize::try_from(self.index_max).unwrap_or(usize::MAX).saturating_add(1))
    }
}
