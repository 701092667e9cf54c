//! Values whose own bytes are their stored form, so that they are copied rather than encoded.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use h5la_core::{Element, ElementType, Result};

use crate::inert::Inert;
use crate::{Batch, BoxSchema, Layout, Schema};

/// Proof that `T` is nothing but values of one element type, back to back.
#[derive(Debug)]
pub struct Plain<T> {
    element: ElementType,
    rust_type: TypeId,
    /// The size of one value.
    size: usize,
    value: PhantomData<fn(T) -> T>,
}

impl<T> Plain<T> {
    /// The proof for an element.
    pub fn element() -> Self
    where
        T: Element,
    {
        // SAFETY: an element is itself.
        unsafe { Self::made_of::<T>() }
    }

    /// The proof for any other type.
    ///
    /// # Safety
    ///
    /// A `T` is only values of `E`, is aligned as they are, may hold any valid ones, and may be
    /// copied bit by bit.
    pub unsafe fn made_of<E: Element>() -> Self {
        Self {
            element: E::element_type(),
            rust_type: TypeId::of::<E>(),
            size: size_of::<E>(),
            value: PhantomData,
        }
    }

    /// The proof for an array of `T`.
    pub fn array<const N: usize>(self) -> Plain<[T; N]> {
        Plain {
            element: self.element,
            rust_type: self.rust_type,
            size: self.size,
            value: PhantomData,
        }
    }

    /// Copies a value into a column, if it is one of the right type.
    #[inline]
    fn try_encode(&self, value: &T, batch: &mut Batch) -> bool {
        let is_right = batch.rust_type == Some(self.rust_type);
        if is_right {
            batch.buffer.prefetch();
            batch.buffer.extend(std::slice::from_ref(value));
        }
        is_right
    }

    /// The rows of a column that this [fits](Self::fits), if it is one of the right type.
    #[inline]
    pub(crate) fn rows<'a>(&self, batch: &'a Batch) -> Option<&'a [T]> {
        let is_right = batch.rust_type == Some(self.rust_type) && size_of::<T>() > 0;
        // SAFETY: the column holds valid values of the type that a `T` is made of, and aligned as.
        is_right.then(|| unsafe { batch.buffer.values() })
    }

    /// Adds each `len` items to a column as one row, whose first axis is the items' index.
    #[inline(always)]
    pub(crate) fn try_encode_stacks(&self, items: &[T], len: usize, batch: &mut Batch) -> bool {
        let is_right = batch.rust_type == Some(self.rust_type);
        if is_right {
            let (bytes, to) = (size_of_val(items), batch.buffer.reserve(size_of_val(items)));
            // SAFETY: the items are that many matrices of values, for which there is room.
            unsafe {
                self.transpose(items.as_ptr().cast(), to, items.len(), len, false);
                batch.buffer.set_len(batch.buffer.len() + bytes);
            }
        }
        is_right
    }

    /// Fills all of `items` from the rows that [`try_encode_stacks`](Self::try_encode_stacks) made,
    /// starting at `index`.
    #[inline(always)]
    pub(crate) fn try_decode_stacks(
        &self,
        batch: &Batch,
        index: usize,
        len: usize,
        items: &mut [MaybeUninit<T>],
    ) -> bool {
        let start = index.saturating_mul(len * size_of::<T>());
        let rows = batch.buffer.as_slice().get(start..start.saturating_add(size_of_val(items)));
        let Some(rows) = rows.filter(|_| batch.rust_type == Some(self.rust_type)) else {
            return false;
        };
        // SAFETY: the rows and the items are both that many values.
        unsafe {
            self.transpose(rows.as_ptr().cast(), items.as_mut_ptr().cast(), items.len(), len, true)
        };
        true
    }

    /// Copies stacks of `len` items into column-major order, or back.
    ///
    /// # Safety
    ///
    /// `from` is readable and `to` is writable for that many items, and they do not overlap.
    #[inline(always)]
    unsafe fn transpose(&self, from: *const u8, to: *mut u8, items: usize, len: usize, back: bool) {
        assert!(items.is_multiple_of(len));
        let shape =
            |size| if back { [size_of::<T>() / size, len] } else { [len, size_of::<T>() / size] };
        let count = items.checked_div(len).unwrap_or(0);
        // SAFETY: by the caller's word. With a size that the compiler knows, the loops unroll.
        unsafe {
            match self.size {
                size if len == 1 || size == size_of::<T>() => {
                    to.copy_from_nonoverlapping(from, items * size_of::<T>());
                }
                4 => transpose(from, to, count, shape(4), 4),
                8 => transpose(from, to, count, shape(8), 8),
                size => transpose(from, to, count, shape(size), size),
            }
        }
    }

    /// Whether a row of this layout is exactly one `T`.
    pub(crate) fn fits(&self, layout: &Layout) -> bool {
        layout.column().is_some_and(|column| {
            column.element == self.element
                && column.row_bytes() == size_of::<T>()
                && self.size > 0
                && align_of::<T>() <= crate::buffer::ALIGNMENT
        })
    }
}

/// Copies `count` row-major matrices of values of this size into column-major order.
///
/// # Safety
///
/// `from` is readable and `to` is writable for that many values, and they do not overlap.
#[inline(always)]
unsafe fn transpose(
    from: *const u8,
    to: *mut u8,
    count: usize,
    [rows, cols]: [usize; 2],
    size: usize,
) {
    for first in (0..count).map(|matrix| matrix * rows * cols) {
        for col in 0..cols {
            for row in 0..rows {
                let (source, target) = (first + row * cols + col, first + col * rows + row);
                // SAFETY: by the caller's word.
                unsafe {
                    to.add(target * size).copy_from_nonoverlapping(from.add(source * size), size)
                };
            }
        }
    }
}

/// A schema of any type, whose values are copied with no call through it if they are plain.
pub(crate) struct Inlined<T> {
    schema: BoxSchema<T>,
    pub plain: Option<Plain<T>>,
    inert: Option<Inert<T>>,
}

impl<T: 'static> Inlined<T> {
    /// `layout` is the schema's.
    pub fn new(schema: BoxSchema<T>, layout: &Layout) -> Self {
        let plain = schema.plain().filter(|plain| plain.fits(layout));
        // SAFETY: a plain value is made of elements.
        let inert = if plain.is_some() { unsafe { Inert::new() } } else { schema.inert() };
        Self { schema, plain, inert }
    }
}

impl<T: 'static> Schema for Inlined<T> {
    type Value = T;

    fn layout(&self) -> Layout {
        self.schema.layout()
    }

    #[inline(always)]
    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        if self.plain.as_ref().is_some_and(|plain| plain.try_encode(value, batch)) {
            return Ok(());
        }
        self.schema.encode(value, batch)
    }

    #[inline(always)]
    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        // One read for both ways lets the value go straight to its place, not by way of the stack.
        let mut decoded = MaybeUninit::uninit();
        let value: *const T =
            match self.plain.as_ref().and_then(|plain| plain.rows(batch)?.get(index)) {
                Some(row) => row,
                None => decoded.write(self.schema.decode(batch, index)?),
            };
        // SAFETY: it is a row of values that make a valid `T`, or a `T` that is not used again.
        Ok(unsafe { value.read_unaligned() })
    }

    fn encode_batch(&self, values: &[T], batch: &mut Batch) -> Result<()> {
        self.schema.encode_batch(values, batch)
    }

    fn decode_batch(&self, batch: &Batch, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        self.schema.decode_batch(batch, range, values)
    }

    fn plain(&self) -> Option<Plain<T>> {
        self.schema.plain()
    }

    fn inert(&self) -> Option<Inert<T>> {
        // SAFETY: there is such a proof already.
        self.inert.as_ref().and_then(|_| unsafe { Inert::new() })
    }

    #[inline(always)]
    fn encode_each<'a>(
        &self,
        mut values: impl Iterator<Item = &'a T>,
        batch: &mut Batch,
    ) -> Result<()> {
        let Some(inert) = self.inert.as_ref().filter(|_| values.size_hint().1 > Some(1)) else {
            return values.try_for_each(|value| self.encode(value, batch));
        };
        let copies = values.map(|value| inert.copy(value));
        if self.plain.as_ref().is_some_and(|plain| batch.rust_type == Some(plain.rust_type)) {
            batch.buffer.extend_each(copies);
            return Ok(());
        }
        self.schema.encode_batch(&copies.collect::<Vec<T>>(), batch)
    }
}
