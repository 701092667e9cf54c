//! Values whose own bytes are their stored form, so that they are copied rather than encoded.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use h5la_core::{Element, ElementType, Result};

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

    /// Where a value is in a column, if it is one of the right type and has that row.
    #[inline]
    fn find(&self, batch: &Batch, index: usize) -> Option<*const T> {
        let rows = batch.buffer.len().checked_div(size_of::<T>())?;
        let row = batch.buffer.as_ptr().cast::<T>().wrapping_add(index);
        (batch.rust_type == Some(self.rust_type) && index < rows).then_some(row)
    }

    /// Adds items to a column as one row, whose first axis is the items' index.
    #[inline]
    pub(crate) fn try_encode_stack(&self, items: &[T], batch: &mut Batch) -> bool {
        let is_right = batch.rust_type == Some(self.rust_type);
        if is_right {
            let (bytes, shape) = (size_of_val(items), [items.len(), size_of::<T>() / self.size]);
            // SAFETY: the items are that matrix of values, for which there is room.
            unsafe {
                transpose(items.as_ptr().cast(), batch.buffer.reserve(bytes), shape, self.size);
                batch.buffer.set_len(batch.buffer.len() + bytes);
            }
        }
        is_right
    }

    /// Fills all of `items` from a row that [`try_encode_stack`](Self::try_encode_stack) made.
    #[inline]
    pub(crate) fn try_decode_stack(
        &self,
        batch: &Batch,
        index: usize,
        items: &mut [MaybeUninit<T>],
    ) -> bool {
        let (bytes, shape) = (size_of_val(items), [size_of::<T>() / self.size, items.len()]);
        let row = batch.buffer.as_slice().chunks_exact(bytes.max(1)).nth(index);
        let Some(row) = row.filter(|_| batch.rust_type == Some(self.rust_type)) else {
            return false;
        };
        // SAFETY: the row and the items are both that many values.
        unsafe { transpose(row.as_ptr().cast(), items.as_mut_ptr().cast(), shape, self.size) };
        true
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

/// Copies a row-major matrix of values of this size into column-major order.
///
/// # Safety
///
/// `from` is readable and `to` is writable for that many values, and they do not overlap.
#[inline]
unsafe fn transpose(from: *const u8, to: *mut u8, [rows, cols]: [usize; 2], size: usize) {
    // SAFETY: by the caller's word.
    let copy = |source: usize, target: usize, bytes: usize| unsafe {
        to.add(target * bytes).copy_from_nonoverlapping(from.add(source * bytes), bytes)
    };
    let cells =
        (0..cols).flat_map(|col| (0..rows).map(move |row| (row * cols + col, col * rows + row)));
    // A size that the compiler knows saves a call for each value.
    match size {
        _ if rows == 1 || cols == 1 => copy(0, 0, rows * cols * size),
        4 => cells.for_each(|(source, target)| copy(source, target, 4)),
        8 => cells.for_each(|(source, target)| copy(source, target, 8)),
        _ => cells.for_each(|(source, target)| copy(source, target, size)),
    }
}

/// A schema of any type, whose values are copied with no call through it if they are plain.
pub(crate) struct Inlined<T> {
    schema: BoxSchema<T>,
    pub plain: Option<Plain<T>>,
}

impl<T: 'static> Inlined<T> {
    /// `layout` is the schema's.
    pub fn new(schema: BoxSchema<T>, layout: &Layout) -> Self {
        Self { plain: schema.plain().filter(|plain| plain.fits(layout)), schema }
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
        let value = match self.plain.as_ref().and_then(|plain| plain.find(batch, index)) {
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
}
