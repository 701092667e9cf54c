//! Strided memory whose element type is known only at run time.

use std::marker::PhantomData;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::raw::Rows;
use crate::{Dims, Element, ElementType};

/// Which index changes fastest in memory or in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last index, as in C, NumPy and ndarray. The dataset has the matrix's own shape.
    RowMajor,
    /// The first index, as in Fortran, Julia, MATLAB, R, nalgebra and faer. The dataset has the
    /// matrix's shape reversed.
    ColumnMajor,
}

pub(crate) type Strides = SmallVec<[isize; 4]>;

/// Borrowed elements of any type, at any strides.
#[derive(Clone, Debug)]
pub struct View<'a> {
    pub(crate) start: *const u8,
    pub(crate) element: ElementType,
    pub(crate) shape: Dims,
    /// In bytes.
    pub(crate) strides: Strides,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: a view is a shared borrow of `Element`s, which are `Send` and `Sync`.
unsafe impl Send for View<'_> {}
// SAFETY: as above.
unsafe impl Sync for View<'_> {}

pub(crate) fn packed_strides(shape: &[usize], size: usize, order: Order) -> Strides {
    let (mut strides, mut stride): (Strides, _) = (smallvec![0; shape.len()], size);
    for step in 0..shape.len() {
        let axis = if order == Order::RowMajor { shape.len() - 1 - step } else { step };
        strides[axis] = stride as isize;
        stride = stride.wrapping_mul(shape[axis].max(1));
    }
    strides
}

impl<'a> View<'a> {
    /// # Safety
    ///
    /// Each position within `shape` holds a valid `element` throughout `'a`.
    pub(crate) unsafe fn new(
        start: *const u8,
        element: ElementType,
        shape: Dims,
        strides: Strides,
    ) -> Self {
        assert_eq!(shape.len(), strides.len(), "each axis needs one stride");
        Self { start, element, shape, strides, borrow: PhantomData }
    }

    /// # Safety
    ///
    /// As for [`View::new`], with the elements back to back in row-major order.
    pub(crate) unsafe fn packed(start: *const u8, element: ElementType, shape: &[usize]) -> Self {
        let strides = packed_strides(shape, element.size(), Order::RowMajor);
        // SAFETY: by the caller's word.
        unsafe { Self::new(start, element, shape.into(), strides) }
    }

    /// Views a slice as a vector.
    pub fn from_slice<T: Element>(values: &'a [T]) -> Self {
        // SAFETY: a slice is packed.
        unsafe { Self::packed(values.as_ptr().cast(), T::element_type(), &[values.len()]) }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of the elements.
    pub fn element_type(&self) -> &ElementType {
        &self.element
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        Self::len_of(&self.shape)
    }

    pub(crate) fn len_of(shape: &[usize]) -> usize {
        shape.iter().fold(1, |len, &extent| len.saturating_mul(extent))
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The same elements with the axes in reverse order: for a matrix, its transpose.
    #[must_use]
    pub fn reversed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// The same elements with a new axis of length one at `axis`.
    #[must_use]
    pub fn with_unit_axis(mut self, axis: usize) -> Self {
        self.shape.insert(axis, 1);
        self.strides.insert(axis, 0);
        self
    }

    /// The same elements in a shape that differs only by axes of length one.
    pub(crate) fn with_shape(self, shape: &[usize]) -> Self {
        let mut axes = self.shape.iter().zip(&self.strides).filter(|axis| *axis.0 != 1);
        let stride = |&len: &usize| match len {
            1 => 0,
            _ => *axes.next().filter(|axis| *axis.0 == len).expect("the long axes agree").1,
        };
        let strides = shape.iter().map(stride).collect();
        assert!(axes.next().is_none(), "the long axes agree");
        Self { shape: shape.into(), strides, ..self }
    }

    /// The one element of this view, at every position of a shape.
    pub(crate) fn repeated(self, shape: &[usize]) -> Self {
        assert_eq!(self.len(), 1);
        Self { shape: shape.into(), strides: smallvec![0; shape.len()], ..self }
    }

    /// A range of one axis.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    #[must_use]
    pub fn narrowed(mut self, axis: usize, range: Range<usize>) -> Self {
        self.narrow(axis, range.start, range.len(), 1);
        self
    }

    pub(crate) fn narrow(&mut self, axis: usize, first: usize, len: usize, step: usize) {
        assert!(len == 0 || first + (len - 1) * step < self.shape[axis]);
        self.start = self.start.wrapping_offset((first as isize).wrapping_mul(self.strides[axis]));
        self.shape[axis] = len;
        self.strides[axis] = self.strides[axis].wrapping_mul(step as isize);
    }

    /// The same elements in another shape, if they are packed in row-major order and as many.
    pub fn reshaped(self, shape: &[usize]) -> Option<Self> {
        let len = shape.iter().try_fold(1usize, |len, &extent| len.checked_mul(extent))?;
        // SAFETY: the same packed elements.
        (self.is_packed() && len == self.len())
            .then(|| unsafe { Self::packed(self.start, self.element, shape) })
    }

    /// The memory as rows, if walking it in row-major order meets runs at one rising pitch.
    pub(crate) fn rows(&self) -> Option<Rows> {
        let size = self.element.size();
        let mut rows = Rows::single(self.start.cast_mut(), size);
        for (&len, &stride) in self.shape.iter().zip(&self.strides).rev().filter(|axis| *axis.0 > 1)
        {
            let stride = usize::try_from(stride).ok()?;
            if rows.count == 1 && stride == rows.bytes {
                rows = Rows::single(rows.start, rows.bytes * len);
            } else if rows.count == 1 && stride > rows.bytes && stride.is_multiple_of(size) {
                (rows.count, rows.pitch) = (len, stride);
            } else if rows.count > 1 && stride == rows.pitch * rows.count {
                rows.count *= len;
            } else {
                return None;
            }
        }
        Some(rows)
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.is_empty() || self.rows().is_some_and(|rows| rows.count == 1)
    }

    /// The axis along which neighbours in memory lie, if any is longer than one.
    pub(crate) fn fastest_axis(&self) -> Option<usize> {
        let moving = (0..self.shape.len())
            .rev()
            .filter(|&axis| self.shape[axis] > 1 && self.strides[axis] != 0);
        moving.min_by_key(|&axis| self.strides[axis].unsigned_abs())
    }
}

/// Exclusively borrowed room for elements of any type, at any strides.
///
/// The room may be uninitialised, and only ever receives valid elements.
#[derive(Debug)]
pub struct ViewMut<'a>(pub(crate) View<'a>, PhantomData<&'a mut [u8]>);

impl<'a> ViewMut<'a> {
    /// # Safety
    ///
    /// Each position of `view` is distinct memory that nothing else uses throughout `'a`.
    pub(crate) unsafe fn new(view: View<'a>) -> Self {
        Self(view, PhantomData)
    }

    /// Views a slice as a vector.
    pub fn from_slice<T: Element>(values: &'a mut [T]) -> Self {
        // SAFETY: a slice is packed, and this one is borrowed exclusively.
        unsafe {
            Self::new(View::packed(values.as_mut_ptr().cast(), T::element_type(), &[values.len()]))
        }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// The same room with the axes in reverse order.
    #[must_use]
    pub fn reversed(self) -> Self {
        Self(self.0.reversed(), PhantomData)
    }

    /// The same room with a new axis of length one at `axis`.
    #[must_use]
    pub fn with_unit_axis(self, axis: usize) -> Self {
        Self(self.0.with_unit_axis(axis), PhantomData)
    }

    pub(crate) fn with_shape(self, shape: &[usize]) -> Self {
        Self(self.0.with_shape(shape), PhantomData)
    }

    /// A range of one axis.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    #[must_use]
    pub fn narrowed(self, axis: usize, range: Range<usize>) -> Self {
        Self(self.0.narrowed(axis, range), PhantomData)
    }

    /// The same room in another shape, if it is packed in row-major order and as large.
    pub fn reshaped(self, shape: &[usize]) -> Option<Self> {
        Some(Self(self.0.reshaped(shape)?, PhantomData))
    }

    pub(crate) fn reborrow(&mut self) -> ViewMut<'_> {
        ViewMut(self.0.clone(), PhantomData)
    }
}
