//! The contract for dense containers.

use std::marker::PhantomData;

use super::{Dense, Form, StorageRepresentation};
use crate::error::{Tuple, ensure};
use crate::transfer::{Buffer, Converter, View, ViewMut, advise_huge_pages, packed_strides};
use crate::{Element, Order, Result, limits};

/// A dense container: a pointer, a shape and strides.
pub trait Contiguous<L>: StorageRepresentation<L, Kind = Dense> {
    /// What the type fixes about its shape.
    fn form() -> Form;

    /// The elements, with as many axes as the form has.
    fn strided(&self) -> Strided<'_, Self::Elem>;
}

/// A dense container whose elements can be overwritten.
#[diagnostic::on_unimplemented(
    message = "h5la cannot read into a borrowed `{Self}`",
    note = "`read_into` takes a dense, mutable matrix or view whose library's feature is on"
)]
pub trait ContiguousMut<L>: Contiguous<L> {
    /// The elements, as [`Contiguous::strided`] gives them.
    fn strided_mut(&mut self) -> StridedMut<'_, Self::Elem>;
}

/// A dense container that can be made in any shape that its form allows.
pub trait ContiguousOwned<L>: Contiguous<L> + Sized {
    /// Allocates for `fill.shape()`, has `fill` write the elements, and finishes the container.
    fn build(fill: Fill<'_, Self::Elem>) -> Result<Self>;
}

/// A dense container that borrows memory.
pub trait ContiguousBorrowed<'a, L>: Contiguous<L> + Sized {
    /// Views `values`, which are packed in `order` and whose shape fits the form. `None` means
    /// that the type cannot have that order.
    fn borrow(values: &'a [Self::Elem], shape: &[usize], order: Order) -> Option<Self>;
}

/// Borrowed elements at any strides.
#[derive(Clone, Debug)]
pub struct Strided<'a, T>(View<'a>, PhantomData<&'a T>);

impl<'a, T: Element> Strided<'a, T> {
    /// Elements from `start`, the one at position zero, with strides counted in elements.
    ///
    /// # Safety
    ///
    /// Each position within `shape` holds a valid `T` that nothing changes during `'a`.
    ///
    /// # Panics
    ///
    /// If `shape` and `strides` differ in length.
    #[inline]
    pub unsafe fn new(start: *const T, shape: &[usize], strides: &[isize]) -> Self {
        let strides =
            strides.iter().map(|stride| stride.wrapping_mul(size_of::<T>() as isize)).collect();
        // SAFETY: by the caller's word.
        Self(
            unsafe { View::new(start.cast(), T::element_type(), shape.into(), strides) },
            PhantomData,
        )
    }

    /// Elements that lie back to back in `order`.
    ///
    /// # Panics
    ///
    /// If the shape does not have as many elements as the slice.
    #[inline]
    pub fn packed(values: &'a [T], shape: &[usize], order: Order) -> Self {
        // SAFETY: the slice is borrowed for `'a`.
        Self(unsafe { packed_view(values.as_ptr(), values.len(), shape, order) }, PhantomData)
    }

    /// The same elements, with their type known only at run time.
    pub fn into_view(self) -> View<'a> {
        self.0
    }
}

/// # Safety
///
/// `start` is valid for `len` elements during `'a`.
unsafe fn packed_view<'a, T: Element>(
    start: *const T,
    len: usize,
    shape: &[usize],
    order: Order,
) -> View<'a> {
    assert_eq!(len, View::len_of(shape), "the shape must have as many elements as the slice");
    // SAFETY: these strides reach just those elements.
    unsafe {
        View::new(
            start.cast(),
            T::element_type(),
            shape.into(),
            packed_strides(shape, size_of::<T>(), order),
        )
    }
}

/// Exclusively borrowed room for elements at any strides.
#[derive(Debug)]
pub struct StridedMut<'a, T>(ViewMut<'a>, PhantomData<&'a mut T>);

impl<'a, T: Element> StridedMut<'a, T> {
    /// Room from `start`, the place of position zero, with strides counted in elements.
    ///
    /// # Safety
    ///
    /// Each position within `shape` is distinct, writable room for a `T`, which may be
    /// uninitialised, and which nothing else uses during `'a`.
    ///
    /// # Panics
    ///
    /// If `shape` and `strides` differ in length.
    #[inline]
    pub unsafe fn new(start: *mut T, shape: &[usize], strides: &[isize]) -> Self {
        // SAFETY: by the caller's word; a `ViewMut` is never read before it is written.
        Self(unsafe { ViewMut::new(Strided::new(start, shape, strides).0) }, PhantomData)
    }

    /// Elements that lie back to back in `order`.
    ///
    /// # Panics
    ///
    /// If the shape does not have as many elements as the slice.
    #[inline]
    pub fn packed(values: &'a mut [T], shape: &[usize], order: Order) -> Self {
        // SAFETY: the slice is borrowed exclusively for `'a`.
        Self(
            unsafe { ViewMut::new(packed_view(values.as_mut_ptr(), values.len(), shape, order)) },
            PhantomData,
        )
    }

    /// The same room, with its type known only at run time.
    pub fn into_view(self) -> ViewMut<'a> {
        self.0
    }
}

/// The elements of a container that is being made. They fit in the machine's memory.
pub struct Fill<'a, T> {
    shape: &'a [usize],
    source: Source<'a>,
    /// The same elements, if they lie in memory in column-major order.
    column_major: Option<&'a [T]>,
}

enum Source<'a> {
    /// Fills all of the room that it is given, or fails.
    Reader(&'a dyn Fn(ViewMut) -> Result<()>),
    Memory(&'a View<'a>),
}

impl Source<'_> {
    fn fill(&self, shape: &[usize], mut room: ViewMut) -> Result<()> {
        ensure!(
            room.shape() == shape,
            Shape,
            "the mapper made room of shape {}, not {}",
            Tuple(room.shape()),
            Tuple(shape)
        );
        match self {
            Self::Reader(read) => read(room),
            Self::Memory(values) => {
                Converter::from_memory(&values.element, &room.0.element, false)?
                    .convert_view(values, &mut room)
            }
        }
    }

    fn fill_buffer(&self, shape: &[usize], order: Order, mut buffer: Buffer) -> Result<Buffer> {
        match order {
            Order::RowMajor => buffer.extend_with(shape, |room| self.fill(shape, room))?,
            Order::ColumnMajor => {
                let reversed: crate::Dims = shape.iter().rev().copied().collect();
                buffer.extend_with(&reversed, |room| self.fill(shape, room.reversed()))?;
            }
        }
        Ok(buffer)
    }
}

impl<'a, T: Element> Fill<'a, T> {
    fn new(shape: &'a [usize], source: Source<'a>) -> Result<Self> {
        limits::bytes_in_memory(shape, size_of::<T>())?;
        Ok(Self { shape, source, column_major: None })
    }

    pub(crate) fn from_reader(
        shape: &'a [usize],
        read: &'a dyn Fn(ViewMut) -> Result<()>,
    ) -> Result<Self> {
        Self::new(shape, Source::Reader(read))
    }

    /// Makes a container from a copy of `values`, whose shape must be one that it can have.
    pub fn copy<M: ContiguousOwned<L, Elem = T>, L>(values: &View) -> Result<M> {
        let shape = M::form().fit(values.shape())?;
        M::build(Fill::new(&shape, Source::Memory(&values.clone().with_shape(&shape)))?)
    }

    /// Makes a container of this shape from its elements in column-major order.
    pub fn from_column_major<M: ContiguousOwned<L, Elem = T>, L>(
        values: &[T],
        shape: &[usize],
    ) -> Result<M> {
        let (len, shape) = (values.len(), M::form().fit(shape)?);
        ensure!(View::len_of(&shape) == len, Shape, "{len} values do not fill {}", Tuple(&shape));
        let read = |room: ViewMut| {
            let reversed: crate::Dims = shape.iter().rev().copied().collect();
            let frame = View::from_slice(values).reshaped(&reversed);
            frame.expect("the length was checked").copy_to(room.reversed())
        };
        M::build(Fill { column_major: Some(values), ..Fill::from_reader(&shape, &read)? })
    }

    /// The shape to allocate for. It fits the container's form.
    pub fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The elements, back to back in `order`.
    pub fn into_vec(self, order: Order) -> Result<Vec<T>> {
        if let Some(values) = self.column_major
            && (order == Order::ColumnMajor || self.shape.len() < 2)
        {
            return Ok(values.to_vec());
        }
        self.source
            .fill_buffer(self.shape, order, Buffer::new(&T::element_type()))
            .map(Buffer::into_vec)
    }

    /// Writes the elements into newly allocated room. On success, all of it is initialised.
    pub fn write_to(self, room: StridedMut<'_, T>) -> Result<()> {
        let view = &room.0.0;
        let span = view
            .shape
            .iter()
            .zip(&view.strides)
            .map(|(&len, &stride)| len.saturating_sub(1) * stride.max(0) as usize);
        advise_huge_pages(view.start.cast_mut(), if view.is_empty() { 0 } else { span.sum() });
        self.source.fill(self.shape, room.0)
    }
}
