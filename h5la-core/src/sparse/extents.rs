//! Reads and checks the pointers of a stored matrix, to find where the chosen lanes lie.

use std::ops::Range;

use super::faults::{invalid_index, out_of_bounds};
use super::read::Reader;
use super::{IndexSlice, Lanes, index};
use crate::error::error;
use crate::transfer::{Buffer, Context, Pick};
use crate::{ElementType, Result};

/// How many pointers are read at a time.
const WINDOW: usize = 1 << 16;

/// Some lanes of a stored matrix: their pointers, counted from zero, and where their entries are.
pub(super) struct Extents {
    pub pointers: Buffer,
    pub entries: Vec<Range<usize>>,
    pub len: usize,
}

impl Extents {
    /// The number of lanes.
    pub fn count(&self) -> usize {
        self.pointers.len() - 1
    }

    /// Some of the entries, whose places `all` gives, and whether their last lane goes on.
    pub fn part(&self, all: &Pick, entries: Range<usize>) -> Result<(Self, bool)> {
        let (lanes, len) =
            (Lanes::new(IndexSlice::of(&self.pointers), IndexSlice::U16(&[])), entries.len());
        let mut ends = Vec::new();
        lanes.find_ends(entries.clone(), &mut ends);
        let goes_on = ends.last() != Some(&len);
        let mut pointers = Buffer::zeroed(self.pointers.element_type(), 1)?;
        index::extend(&mut pointers, ends.into_iter())?;
        index::extend(&mut pointers, goes_on.then_some(len).into_iter())?;
        Ok((Self { pointers, entries: all.part(entries).ranges().collect(), len }, goes_on))
    }
}

impl Reader<'_> {
    /// Pointers without their base, each within the entries that exist.
    pub(super) fn read_pointers(&self, pick: &Pick) -> Result<Vec<usize>> {
        let (base, stored) = (self.stored.base, self.indices.len().min(self.stored.values.len()));
        let element = <usize as crate::Element>::element_type();
        let pointers =
            self.pointers.read_buffer(std::slice::from_ref(pick), &element, Context::default());
        let mut pointers = pointers
            .map_err(|error| invalid_index(self.pointers, error, |k| pick.get(k)))?
            .into_vec::<usize>();
        if base > 0 {
            pointers.iter_mut().for_each(|pointer| *pointer = pointer.wrapping_sub(base));
        }
        if IndexSlice::of_sizes(&pointers).largest().is_some_and(|largest| largest > stored) {
            let position = pointers.iter().position(|&pointer| pointer > stored).unwrap_or(0);
            return Err(out_of_bounds(self.pointers, pick.get(position), base, stored + 1));
        }
        Ok(pointers)
    }

    /// Visits the extents of the picked lanes, in groups of up to `batch` entries and lanes, or of
    /// one longer lane. The pointers are cut short if their type cannot hold that many entries.
    pub(super) fn for_each_extents(
        &self,
        lanes: &Pick,
        pointer: &ElementType,
        batch: usize,
        visit: &mut dyn FnMut(Extents) -> Result<()>,
    ) -> Result<()> {
        self.pointers
            .check_backing(lanes.len().saturating_mul(self.pointers.element_type().size()), 0)?;
        let new = || -> Result<Extents> {
            let mut pointers =
                Buffer::with_capacity(pointer, lanes.len().min(batch).saturating_add(1))?;
            index::extend(&mut pointers, std::iter::once(0))?;
            Ok(Extents { pointers, entries: Vec::new(), len: 0 })
        };
        let (mut group, mut total) = (new()?, 0usize);
        // Each window of a shuffled list may span all of the pointers.
        let step = if let Pick::Runs(runs) = lanes { runs.len().max(WINDOW) } else { WINDOW };
        for first in (0..lanes.len()).step_by(step) {
            let window = lanes.part(first..lanes.len().min(first + step));
            let pointers = self.read_pointers(&Pick::from_ranges(
                window.ranges().map(|range| range.start..range.end + 1),
            ))?;
            // Each batch alone is small enough to be served unbacked, so the total is checked.
            let mut next = 0;
            for range in window.ranges() {
                let entries = pointers[next + range.len()].saturating_sub(pointers[next]);
                (total, next) = (total.saturating_add(entries), next + range.len() + 1);
            }
            self.indices
                .check_backing(total.saturating_mul(self.indices.element_type().size()), 0)
                .map_err(|error| self.indices.locate(error))?;
            let mut pointers = &pointers[..];
            group.entries.reserve((pointers.len() - window.len()).min(batch));
            for range in window.ranges() {
                let mut own = pointers
                    .split_off(..=range.len())
                    .expect("one more pointer than lanes was read");
                self.check_order(own, range.start)?;
                while own.len() > 1 {
                    let has_room = |&end: &usize| end - own[0] <= batch - group.len;
                    let fitting = own[1..].partition_point(has_room);
                    if fitting == 0 && group.count() > 0 {
                        visit(std::mem::replace(&mut group, new()?))?;
                        continue;
                    }
                    let count = fitting.clamp(1, batch - group.count());
                    let (before, start) = (group.len, own[0]);
                    let ends = own[1..=count].iter().map(|end| before.wrapping_add(end - start));
                    index::extend(&mut group.pointers, ends)?;
                    group.entries.push(own[0]..own[count]);
                    group.len = before.saturating_add(own[count] - start);
                    own = &own[count..];
                    if own.len() > 1 || group.len >= batch || group.pointers.len() > batch {
                        visit(std::mem::replace(&mut group, new()?))?;
                    }
                }
            }
        }
        if group.pointers.len() > 1 || lanes.len() == 0 { visit(group) } else { Ok(()) }
    }

    fn check_order(&self, pointers: &[usize], first_lane: usize) -> Result<()> {
        let base = self.stored.base;
        let may_fall = pointers.len() < 64 || !IndexSlice::of_sizes(pointers).never_falls();
        let fall = may_fall.then(|| pointers.windows(2).position(|pair| pair[0] > pair[1]));
        let fault = match fall.flatten() {
            _ if first_lane == 0 && pointers[0] != 0 => error!(
                Corrupt,
                "expected the first pointer to be {base}, found {}",
                pointers[0] + base
            ),
            Some(k) => error!(
                Corrupt,
                "the pointers fall from {} to {} at entry {}",
                pointers[k] + base,
                pointers[k + 1] + base,
                first_lane + k + 1
            ),
            None => return Ok(()),
        };
        Err(self.pointers.locate(fault))
    }
}
