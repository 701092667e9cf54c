//! Keeps the entries at chosen positions within their lanes.

use std::ops::Range;
use std::sync::OnceLock;

use super::index::{self, Index, with_slice};
use super::{Compressed, IndexSlice, Lanes, values};
use crate::Result;
use crate::transfer::{Buffer, Pick, Shared, for_each};

/// How many entries one task goes through.
const BLOCK: usize = 1 << 14;

/// Maps an index within a lane to its positions in the result.
pub(super) enum Lookup {
    Stepped { start: usize, step: usize, len: usize },
    Listed(List),
}

pub(super) struct List {
    /// Each index with a position of it, sorted by index.
    pairs: Vec<(usize, usize)>,
    /// Whether the list strictly ascends.
    is_in_order: bool,
    /// A bit for each run of `1 << shift` indices, which is set if any is among the pairs.
    sieve: Vec<u64>,
    shift: u32,
    /// The first of the pairs that each word of the sieve stands for.
    firsts: Vec<usize>,
}

impl List {
    fn new(pick: &Pick) -> Self {
        let mut pairs: Vec<_> = pick.ranges().flatten().zip(0..).collect();
        let is_in_order = pairs.is_sorted_by(|a, b| a.0 < b.0);
        pairs.sort_unstable_by_key(|&(index, _)| index);
        let largest = pairs.last().map_or(0, |pair| pair.0);
        let shift = (largest / 64 / pairs.len().max(1 << 14) + 1).next_power_of_two().ilog2();
        let words = (largest >> shift) / 64 + 1;
        let (mut sieve, mut firsts) = (vec![0; words], vec![0; words + 1]);
        for bit in pairs.iter().map(|pair| pair.0 >> shift) {
            sieve[bit / 64] |= 1 << (bit % 64);
            firsts[bit / 64 + 1] += 1;
        }
        (0..words).for_each(|word| firsts[word + 1] += firsts[word]);
        Self { pairs, is_in_order, sieve, shift, firsts }
    }

    #[inline(always)]
    fn may_have(&self, index: usize) -> bool {
        let bit = index >> self.shift;
        self.sieve.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
    }

    /// The index must have passed the sieve.
    fn positions(&self, index: usize) -> impl Iterator<Item = usize> {
        let word = (index >> self.shift) / 64;
        let pairs = &self.pairs[self.firsts[word]..self.firsts[word + 1]];
        let pairs = &pairs[pairs.partition_point(|pair| pair.0 < index)..];
        pairs.iter().take_while(move |pair| pair.0 == index).map(|pair| pair.1)
    }
}

/// What is kept of one block of entries.
struct Kept {
    /// Counted from the block's first.
    entries: Vec<u16>,
    positions: Vec<u64>,
    /// How many are kept up to the end of each lane that ends in the block.
    ends: Vec<usize>,
}

impl Lookup {
    pub fn new(pick: &Pick) -> Self {
        match *pick {
            Pick::Stepped { start, step, len } => Self::Stepped { start, step, len },
            Pick::Runs(_) => Self::Listed(List::new(pick)),
        }
    }

    /// Whether what is kept of a tidy lane is tidy.
    pub fn keeps_order(&self) -> bool {
        match self {
            Self::Stepped { .. } => true,
            Self::Listed(list) => list.is_in_order,
        }
    }

    /// `counts` is memory to reuse.
    fn keep(&self, lanes: Lanes, block: Range<usize>, counts: &mut Vec<u16>) -> Kept {
        let indices = lanes.indices.part(block.clone());
        let all_ends = lanes.pointers.expect("the lanes were read").part(1..lanes.count() + 1);
        let first = if block.start == 0 { 0 } else { all_ends.count_up_to(block.start) };
        let ends = all_ends.part(first..all_ends.count_up_to(block.end));
        let passed_by_ends = |counts: &[u16]| -> Vec<usize> {
            with_slice!(ends, ends => ends.iter().map(|end| counts[end.get() - block.start].into()).collect())
        };
        match *self {
            Self::Stepped { start, step, len } => {
                let (span, offset) = (len.saturating_mul(step), |at: usize| at.wrapping_sub(start));
                let entries = match step {
                    1 => sift(indices, counts, |at| offset(at) < span),
                    _ => sift(indices, counts, |at| (offset(at) < span) & (offset(at) % step == 0)),
                };
                let mut positions: Vec<u64> = with_slice!(indices, indices => {
                    entries.iter().map(|&entry| offset(indices[usize::from(entry)].get()) as u64).collect()
                });
                if step > 1 {
                    positions.iter_mut().for_each(|position| *position /= step as u64);
                }
                Kept { entries, positions, ends: passed_by_ends(counts) }
            }
            Self::Listed(ref list) => {
                let candidates = sift(indices, counts, |index| list.may_have(index));
                let (mut entries, mut positions, mut before) = (Vec::new(), Vec::new(), vec![0]);
                for entry in candidates {
                    for position in list.positions(indices.get(entry.into())) {
                        entries.push(entry);
                        positions.push(position as u64);
                    }
                    before.push(entries.len());
                }
                let ends = passed_by_ends(counts).into_iter().map(|end| before[end]).collect();
                Kept { entries, positions, ends }
            }
        }
    }

    /// Appends the lanes of `batch` to `result`, with only the chosen entries. `check` is told
    /// the running total first. Values convert last, so that one left out cannot fail.
    pub fn append(
        &self,
        batch: &Compressed,
        result: &mut Compressed,
        lossy: bool,
        check: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let (lanes, len, before) = (batch.lanes(), batch.indices.len(), result.indices.len());
        let blocks: Vec<OnceLock<Kept>> =
            (0..len.div_ceil(BLOCK).max(1)).map(|_| OnceLock::new()).collect();
        for_each(blocks.len(), 16 * len, &|counts: &mut Vec<u16>, number| {
            let block = number * BLOCK..len.min((number + 1) * BLOCK);
            blocks[number].get_or_init(|| self.keep(lanes, block, counts));
            Ok(())
        })?;
        let blocks: Vec<Kept> = blocks.into_iter().filter_map(OnceLock::into_inner).collect();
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
            let (Kept { entries, positions, .. }, first) = (&blocks[number], firsts[number]);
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

/// The entries whose index passes, with no branch on which do. `counts` gets how many pass before
/// each entry, and in all.
#[inline(always)]
fn sift(indices: IndexSlice, counts: &mut Vec<u16>, passes: impl Fn(usize) -> bool) -> Vec<u16> {
    let (mut passed, mut count) = ([0; BLOCK], 0);
    counts.resize(indices.len() + 1, 0);
    with_slice!(indices, indices => for ((entry, index), after) in (0..).zip(indices).zip(&mut counts[1..]) {
        passed[count % BLOCK] = entry;
        count += usize::from(passes(index.get()));
        *after = count as u16;
    });
    passed[..count].to_vec()
}
