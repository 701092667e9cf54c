//! Sorts by digits, which for many small keys is quicker than comparing them.

use std::ops::Range;

/// Sorts items whose keys have no bit set above `bits`, and are in order by the bits below. `spare`
/// is memory to reuse.
pub(crate) fn radix_sort<T: Copy>(
    items: &mut Vec<T>,
    key: impl Fn(&T) -> u64,
    bits: Range<u32>,
    spare: &mut Vec<T>,
) {
    const WIDEST_DIGIT: u32 = 11;
    let (len, span) = (items.len(), bits.len() as u32);
    // Each pass goes over the counters too, so there are no more of them than items.
    let passes = span.div_ceil(len.max(2).ilog2().min(WIDEST_DIGIT)).max(1);
    // A pass costs about as much as three rounds of comparisons.
    if !(64..=u32::MAX as usize).contains(&len)
        || 3 * passes > len.ilog2()
        || items.is_sorted_by_key(&key)
    {
        return items.sort_unstable_by_key(key);
    }
    let (width, mut counters) = (span.div_ceil(passes), [0u32; 1 << WIDEST_DIGIT]);
    let counters = &mut counters[..1 << width];
    spare.resize(len, items[0]);
    for shift in bits.step_by(width.max(1) as usize) {
        let digit = |item: &T| (key(item) >> shift) as usize & ((1 << width) - 1);
        counters.fill(0);
        items.iter().for_each(|item| counters[digit(item)] += 1);
        counters.iter_mut().fold(0, |slot, counter| slot + std::mem::replace(counter, slot));
        for item in &*items {
            let slot = &mut counters[digit(item)];
            spare[*slot as usize] = *item;
            *slot += 1;
        }
        std::mem::swap(items, spare);
    }
}
