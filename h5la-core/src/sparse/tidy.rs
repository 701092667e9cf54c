//! Sorts each lane and sums repeated entries, as scipy means them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, slice};

use half::f16;

use super::index::{Index, put, with_width};
use super::{Compressed, IndexSlice, Summing};
use crate::error::{ensure, error};
use crate::transfer::{Buffer, Shared, copy_element, for_each};
use crate::{ElementType, Result};

#[derive(Default)]
struct Sorter {
    order: Vec<(u64, usize)>,
    values: Option<Buffer>,
}

impl Compressed {
    pub(super) fn tidy(&mut self, summing: Summing) -> Result<()> {
        let (pointers, element) = (IndexSlice::of(&self.pointers), self.values.element_type());
        let batches = self.lanes().batches(1 << 15);
        let (indices, values) = (Shared::new(self.indices.at(0)), Shared::new(self.values.at(0)));
        let (width, has_repeats) = (self.indices.element_type().size(), AtomicBool::new(false));
        for_each(
            batches.len(),
            2 * self.values.len() * (width + element.size()),
            &|sorter: &mut Sorter, batch| {
                for lane in batches[batch].clone() {
                    let (start, len) =
                        (pointers.get(lane), pointers.get(lane + 1) - pointers.get(lane));
                    // SAFETY: `self` is exclusive, and each lane belongs to one task.
                    let is_distinct = with_width!(width, I => unsafe {
                        let lane = slice::from_raw_parts_mut(indices.at(start * width).cast::<I>(), len);
                        sorter.sort(lane, values.at(start * element.size()), element)?
                    });
                    if !is_distinct {
                        has_repeats.store(true, Ordering::Relaxed);
                    }
                }
                Ok(())
            },
        )?;
        if has_repeats.into_inner() { self.sum_repeats(summing) } else { Ok(()) }
    }

    fn sum_repeats(&mut self, summing: Summing) -> Result<()> {
        let (element, pointer_width) =
            (self.values.element_type(), self.pointers.element_type().size());
        let (mut kept, mut start) = (0, 0);
        for lane in 0..self.pointers.len() - 1 {
            let (end, lane_start) = (IndexSlice::of(&self.pointers).get(lane + 1), kept);
            for entry in start..end {
                let index_at = |entry| IndexSlice::of(&self.indices).get(entry);
                let index = index_at(entry);
                // SAFETY: `self` is exclusive, and `kept <= entry`, which is within the buffers.
                unsafe {
                    if kept > lane_start && index_at(kept - 1) == index {
                        add(element, self.values.at(kept - 1), self.values.at(entry), summing)
                            .map_err(|error| {
                                error.at(&self.orientation.lanes_first([lane, index]))
                            })?;
                        continue;
                    }
                    put(self.indices.at(0), self.indices.element_type().size(), kept, index);
                    copy_element(self.values.at(entry), self.values.at(kept), element.size());
                }
                kept += 1;
            }
            // SAFETY: there is one more pointer than lanes.
            unsafe { put(self.pointers.at(0), pointer_width, lane + 1, kept) };
            start = end;
        }
        self.indices.truncate(kept);
        self.values.truncate(kept);
        Ok(())
    }
}

impl Sorter {
    /// Sorts a lane, keeping repeats in their order, and says whether it has none.
    ///
    /// # Safety
    ///
    /// `values` points to an aligned `element` for each index, which nothing else uses.
    unsafe fn sort<I: Index>(
        &mut self,
        indices: &mut [I],
        values: *mut u8,
        element: &ElementType,
    ) -> Result<bool> {
        let (len, size) = (indices.len(), element.size());
        if indices.is_sorted_by(|a, b| a < b) {
            return Ok(true);
        }
        // Cell Ranger's columns descend. Without an early exit, the test vectorises.
        if indices.iter().zip(&indices[1..]).fold(true, |descends, (a, b)| descends & (a > b))
            && element.is_number()
        {
            indices.reverse();
            // SAFETY: by the caller's word.
            unsafe { reverse(values, len, size) };
            return Ok(true);
        }
        self.order.clear();
        self.order
            .extend(indices.iter().enumerate().map(|(entry, index)| (index.get() as u64, entry)));
        self.order.sort_unstable_by_key(|&(index, entry)| u128::from(index) << 64 | entry as u128);
        let spare = self.values.get_or_insert_with(|| Buffer::new(element));
        spare.reserve(len)?;
        let spare = spare.at(0);
        // SAFETY: `spare` has room for the lane, and `order` is a permutation of its entries.
        unsafe {
            ptr::copy_nonoverlapping(values, spare, len * size);
            for (slot, &(index, entry)) in self.order.iter().enumerate() {
                indices[slot] = I::new(index as usize);
                copy_element(spare.add(entry * size), values.add(slot * size), size);
            }
        }
        Ok(indices.is_sorted_by(|a, b| a < b))
    }
}

/// Reverses `len` numbers of `size` bytes.
unsafe fn reverse(values: *mut u8, len: usize, size: usize) {
    // SAFETY: the caller passes that many aligned numbers; complex ones are pairs.
    unsafe {
        match size {
            1 => slice::from_raw_parts_mut(values, len).reverse(),
            2 => slice::from_raw_parts_mut(values.cast::<u16>(), len).reverse(),
            4 => slice::from_raw_parts_mut(values.cast::<u32>(), len).reverse(),
            8 => slice::from_raw_parts_mut(values.cast::<[u32; 2]>(), len).reverse(),
            _ => slice::from_raw_parts_mut(values.cast::<[f64; 2]>(), len).reverse(),
        }
    }
}

/// Adds the element at `other` to the one at `sum`.
///
/// # Safety
///
/// Both point to valid, aligned elements, and nothing else uses `sum`.
unsafe fn add(
    element: &ElementType,
    sum: *mut u8,
    other: *const u8,
    summing: Summing,
) -> Result<()> {
    macro_rules! operands {
        ($type:ty) => {
            // SAFETY: by the caller's word.
            unsafe { (&mut *sum.cast::<$type>(), *other.cast::<$type>()) }
        };
    }
    macro_rules! integer {
        ($type:ty) => {{
            let (sum, other) = operands!($type);
            let overflow = || {
                error!(
                    Overflow,
                    "the sum of the repeated entries {sum} and {other} does not fit in {element}"
                )
            };
            *sum = sum.checked_add(other).ok_or_else(overflow)?;
        }};
    }
    macro_rules! float {
        ($type:ty) => {{
            let (sum, other) = operands!($type);
            let total = *sum + other;
            let is_finite = sum.is_finite() && other.is_finite();
            ensure!(
                total.is_finite() || !is_finite || summing == Summing::Own,
                Inexact,
                "the sum of the repeated entries {sum:?} and {other:?} does not fit in {element}"
            );
            let is_exact = (total - *sum == other && total - other == *sum) || !is_finite;
            ensure!(
                is_exact || summing != Summing::Exact,
                Inexact,
                "the sum of the repeated entries {sum} and {other} has no exact {element}; `ReadOptions::lossy()` permits rounding"
            );
            *sum = total;
        }};
    }
    match element {
        _ if summing == Summing::Logical => {
            // Each value is zero, which has no bit set, or one.
            // SAFETY: by the caller's word; numbers have no padding.
            (0..element.size()).for_each(|byte| unsafe { *sum.add(byte) |= *other.add(byte) });
        }
        ElementType::Bool => {
            let (sum, other) = operands!(bool);
            ensure!(
                !(*sum && other) || summing == Summing::Own,
                Inexact,
                "the repeated entries sum to 2, which has no exact bool"
            );
            *sum |= other;
        }
        ElementType::I8 => integer!(i8),
        ElementType::I16 => integer!(i16),
        ElementType::I32 => integer!(i32),
        ElementType::I64 => integer!(i64),
        ElementType::U8 => integer!(u8),
        ElementType::U16 => integer!(u16),
        ElementType::U32 => integer!(u32),
        ElementType::U64 => integer!(u64),
        ElementType::F16 => float!(f16),
        ElementType::F32 => float!(f32),
        ElementType::F64 => float!(f64),
        _ => {
            let part = element
                .complex_part()
                .ok_or_else(|| error!(Type, "repeated entries of {element} cannot be summed"))?;
            // SAFETY: a complex number is two parts.
            return [0, part.size()]
                .into_iter()
                .try_for_each(|at| unsafe { add(&part, sum.add(at), other.add(at), summing) });
        }
    }
    Ok(())
}
