//! Index arrays of any width.
//!
//! Signed indices are handled as unsigned ones of the same width. A negative one is then larger
//! than its type's maximum, and fails the bounds check that it has to pass anyway.

use std::ops::Range;
use std::slice;

use crate::transfer::{Buffer, View};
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

/// Stores an index that fits.
///
/// # Safety
///
/// `start` points to aligned room for more than `position` integers of `width` bytes.
#[inline(always)]
pub(super) unsafe fn put(start: *mut u8, width: usize, position: usize, index: usize) {
    // SAFETY: by the caller's word.
    with_width!(width, I => unsafe { start.cast::<I>().add(position).write(I::new(index)) })
}

/// Appends indices that fit the buffer's type.
pub(super) fn extend(
    buffer: &mut Buffer,
    indices: impl ExactSizeIterator<Item = usize>,
) -> crate::Result<()> {
    let (room, mut len, width) = (indices.len(), buffer.len(), buffer.element_type().size());
    buffer.reserve(room)?;
    let start = buffer.at(0);
    // SAFETY: the room was just reserved, and only what was written is counted.
    unsafe {
        for index in indices.take(room) {
            put(start, width, len, index);
            len += 1;
        }
        buffer.set_len(len);
    }
    Ok(())
}
