//! Keeps the entries at chosen positions within their lanes.

use std::sync::Mutex;

use super::index::{self, Index, with_slice};
use super::list::List;
use super::{Compressed, IndexSlice, values};
use crate::Result;
use crate::transfer::{Buffer, Pick, Shared, for_each};

/// How many entries one task goes through.
const BLOCK: usize = 1 << 14;

/// Maps an index within a lane to its positions in the result.
pub(super) enum Lookup {
    Stepped { start: usize, step: usize, len: usize },
    Listed(Box<List>),
}

/// What is kept of one block of entries.
#[derive(Default)]
pub(super) struct Kept {
    /// Counted from the block's first.
    entries: Vec<u16>,
    positions: Vec<u64>,
    /// How many are kept up to the end of each lane that ends in the block.
    ends: Vec<usize>,
}

impl Lookup {
    pub fn new(pick: &Pick) -> Result<Self> {
        Ok(match *pick {
            Pick::Stepped { start, step, len } => Self::Stepped { start, step, len },
            Pick::Runs(ref runs) => Self::Listed(Box::new(List::new(runs)?)),
        })
    }

    /// Whether what is kept of a tidy lane is tidy.
    pub fn keeps_order(&self) -> bool {
        match self {
            Self::Stepped { .. } => true,
            Self::Listed(list) => list.is_in_order,
        }
    }

    /// Which of the indices are selected, in order and once for each of their positions, and those.
    pub fn find(&self, indices: IndexSlice) -> (Vec<usize>, Vec<usize>) {
        let (mut found, mut kept, mut sieve) =
            ((Vec::new(), Vec::new()), Kept::default(), Sieve::default());
        for first in (0..indices.len()).step_by(BLOCK) {
            self.keep(indices.part(first..indices.len().min(first + BLOCK)), &mut kept, &mut sieve);
            found.0.extend(kept.entries.iter().map(|&entry| first + usize::from(entry)));
            found.1.extend(kept.positions.iter().map(|&position| position as usize));
        }
        found
    }

    /// `kept` comes with the ends of the lanes among all of these indices.
    fn keep(&self, indices: IndexSlice, kept: &mut Kept, sieve: &mut Sieve) {
        let Kept { entries, positions, ends } = kept;
        entries.clear();
        positions.clear();
        match *self {
            Self::Stepped { start, step, len } => {
                let (span, offset) = (len.saturating_mul(step), |at: usize| at.wrapping_sub(start));
                let (passed, counts) = match step {
                    1 => sieve.sift(indices, |at| offset(at) < span),
                    _ => sieve.sift(indices, |at| (offset(at) < span) & (offset(at) % step == 0)),
                };
                entries.extend_from_slice(passed);
                with_slice!(indices, indices => {
                    positions.extend(passed.iter().map(|&entry| offset(indices[usize::from(entry)].get()) as u64))
                });
                if step > 1 {
                    positions.iter_mut().for_each(|position| *position /= step as u64);
                }
                ends.iter_mut().for_each(|end| *end = counts[*end].into());
            }
            Self::Listed(ref list) => {
                let (passed, counts) = sieve.sift(indices, list.sieve());
                let wanted = passed.iter().map(|&entry| indices.get(entry.into()));
                let mut before = vec![0; passed.len() + 1];
                list.find(wanted.collect(), |number, position| {
                    entries.push(passed[number]);
                    positions.push(position as u64);
                    before[number + 1] += 1;
                });
                (1..before.len()).for_each(|number| before[number] += before[number - 1]);
                ends.iter_mut().for_each(|end| *end = before[usize::from(counts[*end])]);
            }
        }
    }

    /// Appends the lanes of `batch` to `result`, with only the chosen entries. `check` is told
    /// the running total first. Values convert last, so that one left out cannot fail. `blocks` is
    /// memory to reuse.
    pub fn append(
        &self,
        batch: &Compressed,
        result: &mut Compressed,
        lossy: bool,
        check: impl Fn(usize) -> Result<()>,
        blocks: &mut Vec<Mutex<Kept>>,
    ) -> Result<()> {
        let (lanes, len, before) = (batch.lanes(), batch.indices.len(), result.indices.len());
        let count = len.div_ceil(BLOCK).max(1);
        blocks.resize_with(blocks.len().max(count), Mutex::default);
        for_each(count, 16 * len, &|sieve: &mut Sieve, number| {
            let block = number * BLOCK..len.min((number + 1) * BLOCK);
            // The task works on its own copy, since the blocks share cache lines.
            let mut place = blocks[number].lock().expect("no task has panicked");
            let mut kept = std::mem::take(&mut *place);
            lanes.find_ends(block.clone(), &mut kept.ends);
            self.keep(lanes.indices.part(block), &mut kept, sieve);
            *place = kept;
            Ok(())
        })?;
        let blocks = blocks[..count]
            .iter_mut()
            .map(|block| &*block.get_mut().expect("no task has panicked"));
        let blocks: Vec<&Kept> = blocks.collect();
        let kept: usize = blocks.iter().map(|block| block.entries.len()).sum();
        check(before + kept)?;

        let (mut firsts, mut first) = (Vec::new(), 0);
        for block in &blocks {
            index::extend(&mut result.pointers, block.ends.iter().map(|end| before + first + end))?;
            firsts.push(first);
            first += block.entries.len();
        }
        let element = batch.values.element_type();
        let mut unconverted =
            (element != result.values.element_type()).then(|| Buffer::new(element));
        let (indices, values) =
            (&mut result.indices, unconverted.as_mut().unwrap_or(&mut result.values));
        indices.reserve(kept)?;
        values.reserve(kept)?;
        let (width, size) = (indices.element_type().size(), element.size());
        let [index_room, value_room] =
            [&*indices, values].map(|array| Shared::new(array.at(array.len())));
        for_each(blocks.len(), 2 * kept * (width + size), &|(), number| {
            let (Kept { entries, positions, .. }, first) = (blocks[number], firsts[number]);
            let slots = entries.iter().map(|&entry| usize::from(entry));
            // SAFETY: each entry is one of the block's, and each block has its own part of the room.
            unsafe {
                index::store(
                    index_room.at(first * width),
                    width,
                    positions.iter().map(|&at| at as usize),
                );
                values::gather(
                    batch.values.at(number * BLOCK),
                    slots,
                    value_room.at(first * size),
                    size,
                );
            }
            Ok(())
        })?;
        // SAFETY: the blocks have filled all of the room.
        unsafe {
            indices.set_len(before + kept);
            values.set_len(values.len() + kept);
        }
        unconverted.map_or(Ok(()), |values| result.extend_values(&values.view(), lossy))
    }
}

/// What one thread reuses from block to block.
#[derive(Default)]
struct Sieve {
    passed: Vec<u16>,
    counts: Vec<u16>,
}

impl Sieve {
    /// The entries whose index passes, with no branch on which do; and how many pass before each
    /// entry, and in all.
    #[inline(always)]
    fn sift(&mut self, indices: IndexSlice, passes: impl Fn(usize) -> bool) -> (&[u16], &[u16]) {
        self.passed.resize(BLOCK, 0);
        self.counts.resize(indices.len() + 1, 0);
        let (passed, mut count) = (&mut self.passed[..BLOCK], 0);
        with_slice!(indices, indices => for ((entry, index), after) in (0..).zip(indices).zip(&mut self.counts[1..]) {
            passed[count % BLOCK] = entry;
            count += usize::from(passes(index.get()));
            *after = count as u16;
        });
        (&passed[..count], &self.counts)
    }
}
