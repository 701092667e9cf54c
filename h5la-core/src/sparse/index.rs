//! Index arrays of any width.
//!
//! Signed indices are handled as unsigned ones of the same width. A negative one is then larger
//! than its type's maximum, and fails the bounds check that it has to pass anyway.

use std::ops::Range;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};

use multiversion::multiversion;

use crate::transfer::{Buffer, View, for_each};
use crate::{Element, ElementType};

/// A borrowed array of indices or pointers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum IndexSlice<'a> {
    U16(&'a [u16]),
    U32(&'a [u32]),
    U64(&'a [u64]),
}

/// Evaluates `$body` with `$slice` as a slice of its own integer type.
macro_rules! with_slice {
    ($indices:expr, $slice:ident => $body:expr) => {
        match $indices {
            $crate::sparse::IndexSlice::U16($slice) => $body,
            $crate::sparse::IndexSlice::U32($slice) => $body,
            $crate::sparse::IndexSlice::U64($slice) => $body,
        }
    };
}

/// Evaluates `$body` with `$alias` as the unsigned integer of `$size` bytes.
macro_rules! with_width {
    ($size:expr, $alias:ident => $body:expr) => {
        match $size {
            2 => {
                type $alias = u16;
                $body
            }
            4 => {
                type $alias = u32;
                $body
            }
            _ => {
                type $alias = u64;
                $body
            }
        }
    };
}

pub(super) use {with_slice, with_width};

pub(super) trait Index: Element + Ord + Default {
    fn get(self) -> usize;
    fn new(index: usize) -> Self;
}

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl Index for $type {
            #[inline(always)]
            fn get(self) -> usize {
                self.try_into().unwrap_or(usize::MAX)
            }

            #[inline(always)]
            fn new(index: usize) -> Self {
                index as Self
            }
        }
    )*};
}

indices!(u16, u32, u64);

impl<'a> IndexSlice<'a> {
    /// # Safety
    ///
    /// `start` points to `len` aligned integers of `width` bytes (2, 4 or 8), unchanged for `'a`.
    pub unsafe fn new(start: *const u8, len: usize, width: usize) -> Self {
        // SAFETY: by the caller's word.
        unsafe {
            match width {
                2 => Self::U16(slice::from_raw_parts(start.cast(), len)),
                4 => Self::U32(slice::from_raw_parts(start.cast(), len)),
                _ => Self::U64(slice::from_raw_parts(start.cast(), len)),
            }
        }
    }

    pub fn of(buffer: &'a Buffer) -> Self {
        let element = buffer.element_type();
        assert!(element.is_integer() && element.size() > 1);
        // SAFETY: the buffer holds that many such integers.
        unsafe { Self::new(buffer.at(0), buffer.len(), element.size()) }
    }

    pub fn of_sizes(sizes: &'a [usize]) -> Self {
        // SAFETY: the slice holds that many such integers.
        unsafe { Self::new(sizes.as_ptr().cast(), sizes.len(), size_of::<usize>()) }
    }

    pub fn len(self) -> usize {
        with_slice!(self, slice => slice.len())
    }

    #[inline(always)]
    pub fn get(self, position: usize) -> usize {
        with_slice!(self, slice => slice[position].get())
    }

    pub fn part(self, range: Range<usize>) -> Self {
        match self {
            Self::U16(slice) => Self::U16(&slice[range]),
            Self::U32(slice) => Self::U32(&slice[range]),
            Self::U64(slice) => Self::U64(&slice[range]),
        }
    }

    pub fn largest(self) -> Option<usize> {
        (self.len() > 0).then(|| self.scan().0)
    }

    /// The largest value, and how often a value is not above the one before it.
    pub fn scan(self) -> (usize, usize) {
        with_slice!(self, slice => scan(slice))
    }

    /// Whether no value is below the one before it.
    pub fn never_falls(self) -> bool {
        const BLOCK: usize = 1 << 16;
        let (len, falls) = (self.len(), AtomicBool::new(false));
        let task = |(): &mut (), number: usize| {
            let block = self.part(number * BLOCK..len.min((number + 1) * BLOCK + 1));
            falls.fetch_or(!with_slice!(block, block => never_falls(block)), Ordering::Relaxed);
            Ok(())
        };
        // Reading costs less than copying.
        for_each(len.div_ceil(BLOCK), len, &task).expect("the task never fails");
        !falls.into_inner()
    }

    /// How many of these ascending values are at most `value`.
    pub fn count_up_to(self, value: usize) -> usize {
        with_slice!(self, slice => slice.partition_point(|item| item.get() <= value))
    }

    /// The values as elements for a transfer to `target`. Valid indices that fit have the same
    /// bytes in either signedness, so at the target's width they need no conversion.
    pub fn view_for(self, target: &ElementType) -> View<'a> {
        let mut view = with_slice!(self, slice => View::from_slice(slice));
        if view.element.size() == target.size() && target.is_integer() {
            view.element = target.clone();
        }
        view
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn scan<I: Index>(indices: &[I]) -> (usize, usize) {
    let (mut largest, mut descents) = (indices.first().copied().unwrap_or_default(), 0);
    for (&before, &index) in indices.iter().zip(indices.iter().skip(1)) {
        largest = largest.max(index);
        descents += usize::from(index <= before);
    }
    (largest.get(), descents)
}

#[multiversion(targets("x86_64+avx2"))]
fn never_falls<I: Index>(values: &[I]) -> bool {
    // Without an early exit, the test vectorises.
    values.iter().zip(values.iter().skip(1)).fold(true, |rises, (a, b)| rises & (a <= b))
}

/// Stores indices that fit, one after the other, and returns their number.
///
/// # Safety
///
/// `start` points to aligned room for them all, as integers of `width` bytes.
#[inline(always)]
pub(super) unsafe fn store(
    start: *mut u8,
    width: usize,
    indices: impl Iterator<Item = usize>,
) -> usize {
    with_width!(width, I => indices.fold(0, |slot, index| {
        // SAFETY: by the caller's word.
        unsafe { start.cast::<I>().add(slot).write(I::new(index)) };
        slot + 1
    }))
}

/// Stores indices that fit at `slots`.
///
/// # Safety
///
/// `start` points to aligned integers of `width` bytes, and each slot is writable.
pub(super) unsafe fn scatter(indices: IndexSlice, slots: &[usize], start: *mut u8, width: usize) {
    with_slice!(indices, indices => with_width!(width, I => for (index, &slot) in indices.iter().zip(slots) {
        // SAFETY: by the caller's word.
        unsafe { start.cast::<I>().add(slot).write(I::new(index.get())) };
    }))
}

/// Subtracts `base` from each index. One that is below it wraps around, and so is out of bounds.
///
/// # Safety
///
/// `start` points to `len` aligned integers of `width` bytes, which nothing else uses.
pub(super) unsafe fn lower(start: *mut u8, len: usize, width: usize, base: usize) {
    if base > 0 {
        with_width!(width, I => {
            // SAFETY: by the caller's word.
            let indices = unsafe { slice::from_raw_parts_mut(start.cast::<I>(), len) };
            indices.iter_mut().for_each(|index| *index = index.wrapping_sub(base as I));
        });
    }
}

/// Appends indices that fit the buffer's type.
#[inline]
pub(super) fn extend(
    buffer: &mut Buffer,
    indices: impl ExactSizeIterator<Item = usize>,
) -> crate::Result<()> {
    let (room, len, width) = (indices.len(), buffer.len(), buffer.element_type().size());
    buffer.reserve(room)?;
    // SAFETY: the room was just reserved, and only what was written is counted.
    unsafe {
        let stored = store(buffer.at(len), width, indices.take(room));
        buffer.set_len(len + stored);
    }
    Ok(())
}
