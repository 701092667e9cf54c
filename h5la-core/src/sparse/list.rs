//! Finds where indices are in a list that has any order, and repeats.

use super::index::{self, Index, with_slice};
use super::{Compressed, IndexSlice, IndexTypes, Orientation};
use crate::Result;
use crate::transfer::Run;

pub(super) struct List {
    /// One lane of the indices, with their repeats. The values are their positions in the list.
    sorted: Compressed,
    /// Whether the list strictly ascends.
    pub is_in_order: bool,
    /// A bit for each run of `1 << shift` indices, which is set if any is in the list.
    sieve: Vec<u64>,
    shift: u32,
    /// The first of the sorted indices that each word of the sieve stands for.
    firsts: Vec<usize>,
}

impl List {
    /// There is at least one run.
    pub fn new(runs: &[Run]) -> Result<Self> {
        let add =
            |(len, end): (usize, usize), run: &Run| (len + run.len, end.max(run.from + run.len));
        let (len, extent) = runs.iter().fold((0, 0), add);
        let (types, position) = (IndexTypes::working(extent), IndexTypes::working(len).index);
        let mut sorted = Compressed::empty([1, extent], Orientation::Rows, &types, &position)?;
        sorted.indices.reserve(len)?;
        let indices = runs.iter().flat_map(|run| run.from..run.from + run.len);
        // SAFETY: the room was just reserved, for as many as the runs have.
        unsafe {
            index::store(sorted.indices.at(0), types.index.size(), indices);
            sorted.indices.set_len(len);
        }
        index::extend(&mut sorted.values, 0..len)?;
        index::extend(&mut sorted.pointers, std::iter::once(len))?;
        let is_in_order = IndexSlice::of(&sorted.indices).scan().1 == 0;
        sorted.sort(None)?;

        let shift = ((extent - 1) / 64 / len.max(1 << 14) + 1).next_power_of_two().ilog2();
        let words = ((extent - 1) >> shift) / 64 + 1;
        let (mut sieve, mut firsts) = (vec![0; words], vec![0; words + 1]);
        with_slice!(IndexSlice::of(&sorted.indices), indices => {
            let (mut previous, mut bits) = (0, 0);
            for (end, index) in (1..).zip(indices) {
                let bit = index.get() >> shift;
                let is_same = std::mem::replace(&mut previous, bit / 64) == bit / 64;
                bits = (bits * u64::from(is_same)) | 1 << (bit % 64);
                (sieve[bit / 64], firsts[bit / 64 + 1]) = (bits, end);
            }
        });
        (0..words).for_each(|word| firsts[word + 1] = firsts[word + 1].max(firsts[word]));
        Ok(Self { sorted, is_in_order, sieve, shift, firsts })
    }

    /// A test that every index in the list passes, and few others.
    pub fn sieve(&self) -> impl Fn(usize) -> bool {
        let (words, shift) = (&self.sieve[..], self.shift);
        move |index| {
            words
                .get((index >> shift) / 64)
                .is_some_and(|word| word >> ((index >> shift) % 64) & 1 == 1)
        }
    }

    /// Shows each position of each of `wanted`, by its number there. All have passed the sieve.
    pub fn find(&self, wanted: Vec<usize>, mut visit: impl FnMut(usize, usize)) {
        let positions = IndexSlice::of(&self.sorted.values);
        // Each bit below an index's own stands for at least one earlier entry. The guesses are
        // made and tried in a loop with no branch, so that their misses of the cache overlap.
        let guess = |&index: &usize| {
            let bit = index >> self.shift;
            let below = self.sieve[bit / 64] & ((1 << (bit % 64)) - 1);
            let slot = self.firsts[bit / 64] + below.count_ones() as usize;
            (slot, positions.get(slot))
        };
        let guesses: Vec<(usize, usize)> = wanted.iter().map(guess).collect();
        with_slice!(IndexSlice::of(&self.sorted.indices), sorted => {
            for (number, (&index, (mut slot, position))) in wanted.iter().zip(guesses).enumerate() {
                if sorted[slot].get() == index {
                    visit(number, position);
                    slot += 1;
                } else {
                    let end = self.firsts[(index >> self.shift) / 64 + 1];
                    slot += sorted[slot..end].partition_point(|own| own.get() < index);
                }
                while sorted.get(slot).is_some_and(|own| own.get() == index) {
                    visit(number, positions.get(slot));
                    slot += 1;
                }
            }
        });
    }
}
