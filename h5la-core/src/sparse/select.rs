//! Keeps the entries at chosen positions within their lanes.

use super::index::{Index, with_slice};
use super::{Compressed, index};
use crate::Result;
use crate::transfer::{Buffer, Pick, copy_element};

/// Maps an index within a lane to its positions in the result.
pub(super) enum Lookup {
    Stepped {
        start: usize,
        step: usize,
        len: usize,
    },
    /// Pairs of index and position, sorted, and a quick test of whether an index may be among them.
    Listed {
        pairs: Vec<(usize, usize)>,
        sieve: Vec<bool>,
    },
}

impl Lookup {
    const SIEVE: usize = 1 << 18;

    pub fn new(pick: &Pick) -> Self {
        if let Pick::Stepped { start, step, len } = *pick {
            return Self::Stepped { start, step, len };
        }
        let mut pairs: Vec<_> = pick.ranges().flatten().zip(0..).collect();
        pairs.sort_unstable();
        let mut sieve = vec![false; Self::SIEVE];
        pairs.iter().for_each(|&(index, _)| sieve[index % Self::SIEVE] = true);
        Self::Listed { pairs, sieve }
    }

    #[inline(always)]
    fn positions(&self, index: usize, mut found: impl FnMut(usize)) {
        match *self {
            Self::Stepped { start, step, len } => {
                let offset = index.wrapping_sub(start);
                if offset < len.saturating_mul(step) && (step == 1 || offset.is_multiple_of(step)) {
                    found(if step == 1 { offset } else { offset / step });
                }
            }
            Self::Listed { ref pairs, ref sieve } if sieve[index % Self::SIEVE] => {
                let first = pairs.partition_point(|pair| pair.0 < index);
                pairs[first..]
                    .iter()
                    .take_while(|pair| pair.0 == index)
                    .for_each(|pair| found(pair.1));
            }
            Self::Listed { .. } => {}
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
        let (lanes, before) = (batch.lanes(), result.indices.len());
        let (mut kept, mut ends) =
            (Vec::<(usize, usize)>::new(), Vec::with_capacity(lanes.count()));
        with_slice!(lanes.indices, indices => for lane in 0..lanes.count() {
            let entries = lanes.entries(lane);
            for (entry, index) in entries.clone().zip(&indices[entries]) {
                self.positions(index.get(), |position| kept.push((position, entry)));
            }
            ends.push(before + kept.len());
        });
        check(before + kept.len())?;
        index::extend(&mut result.pointers, ends.into_iter())?;
        index::extend(&mut result.indices, kept.iter().map(|&(position, _)| position))?;

        let element = batch.values.element_type();
        let mut values = Buffer::with_capacity(element, kept.len())?;
        // SAFETY: each entry is one of the batch's, and each slot is filled before it is counted.
        unsafe {
            for (slot, &(_, entry)) in kept.iter().enumerate() {
                copy_element(batch.values.at(entry), values.at(slot), element.size());
            }
            values.set_len(kept.len());
        }
        result.extend_values(&values.view(), lossy)
    }
}
