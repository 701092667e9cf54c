//! Runs of neighbouring lanes, into which entries are sorted first where there are too many lanes
//! for the cache, or too many entries for memory.

use multiversion::multiversion;

use super::index::{Index, with_slice};
use super::part::{Block, Key, Part};
use super::{IndexSlice, Orientation};
use crate::Result;

/// A matrix in bands looks like one with a lane for each. The high bits of each of its indices
/// tell the lane within the band.
#[derive(Clone, Copy)]
pub(super) struct Bands {
    /// The lanes in a band.
    pub len: usize,
    /// For up to 2³² lanes: multiplying by this vectorises, where dividing by `len` does not.
    reciprocal: Option<u32>,
    index_bits: u32,
    /// Is added to each index.
    pub first_index: usize,
}

/// How many bits the numbers below `extent` take.
pub(super) fn bits_below(extent: usize) -> u32 {
    usize::BITS - extent.saturating_sub(1).leading_zeros()
}

impl Bands {
    /// A band of about this many entries and lanes is sorted within a core's own cache.
    const CACHED: usize = 1 << 14;

    /// The ends of so many bands fit in that cache too.
    const MOST: usize = 1 << 10;

    /// A matrix with fewer entries and lanes stays in the shared cache, and needs no bands.
    const LARGE: usize = 1 << 20;

    /// `None` if no index could tell the lane too.
    pub fn new(len: usize, [lanes, lane_len]: [usize; 2]) -> Option<Self> {
        let reciprocal = u32::try_from(lanes.max(len)).ok().map(|_| u32::MAX / len as u32);
        let bands = Self { len, reciprocal, index_bits: bits_below(lane_len), first_index: 0 };
        (bands.bits() < usize::BITS).then_some(bands)
    }

    /// Bands for indices of `width` bytes, if scattering the entries at once would miss the cache.
    pub fn for_cache(
        parts: &[Part],
        orientation: Orientation,
        [lanes, lane_len]: [usize; 2],
        width: usize,
    ) -> Option<Self> {
        let size = parts.iter().map(Part::len).fold(lanes, usize::saturating_add);
        let spare_bits =
            (8 * width as u32).min(usize::BITS - 1).checked_sub(bits_below(lane_len))?;
        let len = lanes.div_ceil((size / Self::CACHED).clamp(1, Self::MOST)).min(1 << spare_bits);
        let is_worthwhile = size >= Self::LARGE && len >= 8 && is_scattered(parts, orientation);
        is_worthwhile.then(|| Self::new(len, [lanes, lane_len])).flatten()
    }

    /// How many bits an index takes.
    pub fn bits(self) -> u32 {
        self.index_bits + bits_below(self.len)
    }

    /// How to get an entry's lane within its band, and its own index.
    pub fn key(self) -> Key {
        Key { origin: 0, shift: self.index_bits, mask: (1 << self.index_bits) - 1 }
    }

    /// The same entries, as those of the matrix in bands. They must lie within bounds.
    pub fn apply<'a>(
        self,
        block: Block,
        [bands, indices]: &'a mut [[u64; Part::BLOCK]; 2],
    ) -> Block<'a> {
        let (bands, indices) = (&mut bands[..block.lanes.len()], &mut indices[..block.lanes.len()]);
        with_slice!(block.lanes, lanes => divide(self, lanes, bands, indices));
        with_slice!(block.indices, own => pack(self, own, indices));
        Block {
            lanes: IndexSlice::U64(bands),
            indices: IndexSlice::U64(indices),
            values: block.values,
        }
    }
}

/// Finds the band of each lane, and its place there.
#[multiversion(targets("x86_64+avx2"))]
fn divide<I: Index>(by: Bands, lanes: &[I], bands: &mut [u64], places: &mut [u64]) {
    let all = lanes.iter().map(|lane| lane.get() as u64).zip(bands).zip(places);
    let (Some(reciprocal), len) = (by.reciprocal, by.len as u64) else {
        let len = by.len as u64;
        return all.for_each(|((lane, band), place)| (*band, *place) = (lane / len, lane % len));
    };
    let product = |a: u64, b: u64| u64::from(a as u32) * u64::from(b as u32);
    for ((lane, band), place) in all {
        let quotient = product(lane, reciprocal.into()) >> 32;
        let rest = lane - product(quotient, len);
        // The reciprocal was rounded down, so the quotient may be one short.
        let is_short = rest as i64 >= len as i64;
        (*band, *place) =
            (quotient + u64::from(is_short), if is_short { rest - len } else { rest });
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn pack<I: Index>(bands: Bands, indices: &[I], places: &mut [u64]) {
    for (place, index) in places.iter_mut().zip(indices) {
        *place = *place << bands.index_bits | (bands.first_index + index.get()) as u64;
    }
}

/// Whether a sample of the entries goes to lanes far apart. Those of a matrix with few lanes, or
/// with a few diagonals, do not.
fn is_scattered(parts: &[Part], orientation: Orientation) -> bool {
    const SAMPLES: usize = 8;
    const NEIGHBOURS: usize = 16;
    const MARKS: usize = 4099;
    let (mut entries, mut places) = (0, 0);
    for part in parts.iter().step_by(parts.len() / SAMPLES + 1) {
        let mut marks = [false; MARKS];
        let mut mark = |block: Block| -> Result<()> {
            entries += block.lanes.len();
            with_slice!(block.lanes, lanes => for lane in lanes {
                places += usize::from(!std::mem::replace(&mut marks[lane.get() / NEIGHBOURS % MARKS], true));
            });
            Ok(())
        };
        // The sort itself reports any failure.
        let _ = part.part(0, Part::BLOCK).for_each_block(orientation, false, &mut mark);
    }
    8 * places >= entries
}
