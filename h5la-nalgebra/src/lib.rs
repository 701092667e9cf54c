//! The [h5la](https://docs.rs/h5la) mapper for nalgebra and, with the `sparse` feature,
//! nalgebra-sparse. Programs use it through h5la's features of those names.

#[cfg(feature = "sparse")]
mod sparse;

use h5la_core::mapper::{
    Contiguous, ContiguousBorrowed, ContiguousMut, ContiguousOwned, Dense, Fill, Form,
    StorageRepresentation, Strided, StridedMut,
};
use h5la_core::{Element, Order, Result};
use nalgebra::allocator::Allocator;
use nalgebra::{
    DefaultAllocator, Dim, Matrix, MatrixView, OMatrix, RawStorage, RawStorageMut, Scalar,
};

/// The marker for nalgebra's types.
#[derive(Debug)]
pub enum Nalgebra {}

/// Vectors are matrices with one static column or row; this gives the axes that count.
fn axes<R: Dim, C: Dim>() -> std::ops::Range<usize> {
    match (R::try_to_usize(), C::try_to_usize()) {
        (_, Some(1)) => 0..1,
        (Some(1), _) => 1..2,
        _ => 0..2,
    }
}

fn dimensions<R: Dim, C: Dim>(shape: &[usize]) -> (R, C) {
    let mut both = [1, 1];
    both[axes::<R, C>()].copy_from_slice(shape);
    (R::from_usize(both[0]), C::from_usize(both[1]))
}

fn layout<T, R: Dim, C: Dim, S: RawStorage<T, R, C>>(
    matrix: &Matrix<T, R, C, S>,
) -> ([usize; 2], [isize; 2]) {
    (matrix.shape().into(), <[usize; 2]>::from(matrix.strides()).map(|stride| stride as isize))
}

impl<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>> StorageRepresentation<Nalgebra>
    for Matrix<T, R, C, S>
{
    type Elem = T;
    type Kind = Dense;
}

impl<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>> Contiguous<Nalgebra>
    for Matrix<T, R, C, S>
{
    fn form() -> Form {
        match (R::try_to_usize(), C::try_to_usize()) {
            (rows, Some(1)) => Form::vector(rows),
            (Some(1), columns) => Form::row_vector(columns),
            (rows, columns) => Form::matrix(Order::ColumnMajor, rows, columns),
        }
    }

    fn strided(&self) -> Strided<'_, T> {
        let (shape, strides) = layout(self);
        // SAFETY: `RawStorage` promises an element at each position of its shape and strides.
        unsafe { Strided::new(self.as_ptr(), &shape[axes::<R, C>()], &strides[axes::<R, C>()]) }
    }
}

impl<T: Element, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> ContiguousMut<Nalgebra>
    for Matrix<T, R, C, S>
{
    fn strided_mut(&mut self) -> StridedMut<'_, T> {
        let (shape, strides) = layout(self);
        // SAFETY: as above, and mutable storage has no two positions at one address.
        unsafe {
            StridedMut::new(self.as_mut_ptr(), &shape[axes::<R, C>()], &strides[axes::<R, C>()])
        }
    }
}

impl<T: Element + Scalar, R: Dim, C: Dim> ContiguousOwned<Nalgebra> for OMatrix<T, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        let (rows, columns) = dimensions::<R, C>(fill.shape());
        // nalgebra collects the `Vec`'s own iterator, which keeps the allocation.
        Ok(Self::from_vec_generic(rows, columns, fill.into_vec(Order::ColumnMajor)?))
    }
}

impl<'a, T: Element + Scalar, R: Dim, C: Dim, RStride: Dim, CStride: Dim>
    ContiguousBorrowed<'a, Nalgebra> for MatrixView<'a, T, R, C, RStride, CStride>
{
    fn borrow(values: &'a [T], shape: &[usize], order: Order) -> Option<Self> {
        fn stride<D: Dim>(stride: usize, len: usize) -> Option<D> {
            let chosen = D::try_to_usize().unwrap_or(stride);
            (chosen == stride || len <= 1).then(|| D::from_usize(chosen))
        }
        let (rows, columns) = dimensions::<R, C>(shape);
        let [row_stride, column_stride] = match order {
            Order::RowMajor => [columns.value(), 1],
            Order::ColumnMajor => [1, rows.value()],
        };
        let strides = (stride(row_stride, rows.value())?, stride(column_stride, columns.value())?);
        assert_eq!(rows.value().checked_mul(columns.value()), Some(values.len()));
        // SAFETY: these strides reach just the packed `values`. The checked form refuses empty ones.
        Some(unsafe {
            Self::from_slice_with_strides_generic_unchecked(
                values, 0, rows, columns, strides.0, strides.1,
            )
        })
    }
}
