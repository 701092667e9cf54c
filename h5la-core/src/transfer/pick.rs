//! Which indices of an axis to read.

use std::ops::{self, Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::Result;
use crate::error::{ensure, error};

/// Indices along one axis: a range, a range with a step, or a list in any order and with repeats.
///
/// Ranges, slices, arrays and `Vec`s of `usize` convert into it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indices(Request);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Request {
    Range {
        start: usize,
        end: Option<usize>,
        step: usize,
    },
    List(Arc<[usize]>),
    /// Already checked against the axis that it will be used on.
    Resolved(Pick),
}

impl Indices {
    /// Every `step`th index of a range, beginning with its first.
    pub fn step(range: impl RangeBounds<usize>, step: usize) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        Self(Request::Range { start, end, step })
    }

    pub(crate) fn resolved(pick: Pick) -> Self {
        Self(Request::Resolved(pick))
    }

    /// Checks the indices against an axis of this length.
    pub(crate) fn resolve(&self, extent: usize) -> Result<Pick> {
        match self.0 {
            Request::Range { start, end, step } => {
                let end = end.unwrap_or(extent);
                ensure!(step > 0, InvalidInput, "a step must be at least 1");
                ensure!(
                    start <= end && end <= extent,
                    Shape,
                    "{start}..{end} is not within 0..{extent}"
                );
                let len = (end - start).div_ceil(step);
                Ok(Pick::Stepped { start, step: if len > 1 { step } else { 1 }, len })
            }
            Request::Resolved(ref pick) => Ok(pick.clone()),
            Request::List(ref list) => match list.iter().find(|&&index| index >= extent) {
                Some(index) => Err(error!(Shape, "index {index} is not within 0..{extent}")),
                None => Ok(Pick::from_ranges(list.iter().map(|&index| index..index + 1))),
            },
        }
    }
}

macro_rules! from_ranges {
    ($($range:ty),*) => {$(
        impl From<$range> for Indices {
            fn from(range: $range) -> Self {
                Self::step(range, 1)
            }
        }
    )*};
}

from_ranges!(
    Range<usize>,
    ops::RangeInclusive<usize>,
    ops::RangeFrom<usize>,
    ops::RangeTo<usize>,
    ops::RangeToInclusive<usize>,
    ops::RangeFull
);

macro_rules! from_lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<$($generics)*> From<$list> for Indices {
            fn from(list: $list) -> Self {
                Self(Request::List(list[..].into()))
            }
        }
    )*};
}

from_lists!([] Vec<usize>, [] &Vec<usize>, [] &[usize], [const N: usize] [usize; N], [const N: usize] &[usize; N]);

impl FromIterator<usize> for Indices {
    fn from_iter<I: IntoIterator<Item = usize>>(indices: I) -> Self {
        Self(Request::List(indices.into_iter().collect()))
    }
}

/// Consecutive indices `from..` of an axis, which become the indices `to..` of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub from: usize,
    pub to: usize,
    pub len: usize,
}

/// Indices that are known to lie within their axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Stepped {
        start: usize,
        step: usize,
        len: usize,
    },
    /// Two or more runs, none empty, in the order of the result.
    Runs(Arc<Vec<Run>>),
}

impl Pick {
    pub fn all(extent: usize) -> Self {
        Self::range(0..extent)
    }

    pub fn range(range: Range<usize>) -> Self {
        Self::Stepped { start: range.start, step: 1, len: range.len() }
    }

    pub fn from_ranges(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let (ranges, mut runs, mut to) = (ranges.into_iter(), Vec::<Run>::new(), 0);
        // This is only a guess, so no room for it is no error.
        let _ = super::reserve(&mut runs, ranges.size_hint().0);
        for range in ranges.filter(|range| !range.is_empty()) {
            match runs.last_mut() {
                Some(last) if last.from + last.len == range.start => last.len += range.len(),
                _ => runs.push(Run { from: range.start, to, len: range.len() }),
            }
            to += range.len();
        }
        match runs[..] {
            [] => Self::range(0..0),
            [Run { from, len, .. }] => Self::range(from..from + len),
            _ => Self::Runs(runs.into()),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Stepped { len, .. } => *len,
            Self::Runs(runs) => runs.last().map_or(0, |last| last.to + last.len),
        }
    }

    pub fn is_all(&self, extent: usize) -> bool {
        *self == Self::all(extent)
    }

    /// The smallest range that holds every index.
    pub fn bounds(&self) -> Range<usize> {
        match *self {
            Self::Stepped { start, len: 0, .. } => start..start,
            Self::Stepped { start, step, len } => start..start + (len - 1) * step + 1,
            Self::Runs(ref runs) => {
                let start = runs.iter().map(|run| run.from).min().unwrap_or(0);
                start..runs.iter().map(|run| run.from + run.len).max().unwrap_or(0)
            }
        }
    }

    /// The index that becomes `position` in the result.
    pub fn get(&self, position: usize) -> usize {
        match self {
            Self::Stepped { start, step, .. } => start + position * step,
            Self::Runs(runs) => {
                let run = runs[runs.partition_point(|run| run.to <= position) - 1];
                run.from + (position - run.to)
            }
        }
    }

    /// The indices as consecutive ranges, in the order of the result.
    pub fn ranges(&self) -> Box<dyn Iterator<Item = Range<usize>> + '_> {
        match *self {
            Self::Stepped { start, step: 1, len } => Box::new(std::iter::once(start..start + len)),
            Self::Stepped { start, step, len } => {
                Box::new((0..len).map(move |k| start + k * step..start + k * step + 1))
            }
            Self::Runs(ref runs) => Box::new(runs.iter().map(|run| run.from..run.from + run.len)),
        }
    }

    /// The indices that become `positions` in the result.
    pub fn part(&self, positions: Range<usize>) -> Self {
        match *self {
            _ if positions.is_empty() => Self::range(0..0),
            Self::Runs(_) if positions.len() == self.len() => self.clone(),
            Self::Stepped { start, step, .. } => {
                let (start, len) = (start + positions.start * step, positions.len());
                Self::Stepped { start, step: if len > 1 { step } else { 1 }, len }
            }
            Self::Runs(ref runs) => {
                let first = runs.partition_point(|run| run.to + run.len <= positions.start);
                let runs = runs[first..].iter().take_while(|run| run.to < positions.end);
                Self::from_ranges(runs.map(|run| {
                    let skipped = positions.start.saturating_sub(run.to);
                    run.from + skipped..run.from + run.len.min(positions.end - run.to)
                }))
            }
        }
    }
}
