//! The [h5la](https://docs.rs/h5la) mapper for faer. Programs use it through h5la's `faer` feature.
//!
//! A conjugated view of a complex matrix, such as `adjoint()` gives, holds unconjugated values in
//! memory. Writing one is a compile error; write its `to_owned()`.

mod sparse;

use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef};
use h5la_core::mapper::{
    Contiguous, ContiguousBorrowed, ContiguousMut, ContiguousOwned, Dense, Fill, Form,
    StorageRepresentation, Strided, StridedMut,
};
use h5la_core::{Element, Error, ErrorKind, Order, Result};

/// The marker for faer's types.
#[derive(Debug)]
pub enum Faer {}

/// Maps an owned type and its two views, given the methods for each axis's extent and stride.
macro_rules! dense {
    ($owned:ident, $view:ident, $view_mut:ident, $form:expr, $axes:tt) => {
        dense!(@shared $owned<T>, $form, $axes);
        dense!(@shared $view<'_, T>, $form, $axes);
        dense!(@shared $view_mut<'_, T>, $form, $axes);
        dense!(@exclusive $owned<T>, $axes);
        dense!(@exclusive $view_mut<'_, T>, $axes);
    };
    (@shared $type:ty, $form:expr, [$($len:ident $stride:ident),*]) => {
        impl<T: Element> StorageRepresentation<Faer> for $type {
            type Elem = T;
            type Kind = Dense;
        }

        impl<T: Element> Contiguous<Faer> for $type {
            fn form() -> Form {
                $form
            }

            fn strided(&self) -> Strided<'_, T> {
                // SAFETY: faer has an element at each position; the padding between is not reached.
                unsafe { Strided::new(self.as_ptr(), &[$(self.$len()),*], &[$(self.$stride()),*]) }
            }
        }
    };
    (@exclusive $type:ty, [$($len:ident $stride:ident),*]) => {
        impl<T: Element> ContiguousMut<Faer> for $type {
            fn strided_mut(&mut self) -> StridedMut<'_, T> {
                // SAFETY: as for reading, and no two positions of a mutable matrix overlap.
                unsafe { StridedMut::new(self.as_mut().as_ptr_mut(), &[$(self.$len()),*], &[$(self.$stride()),*]) }
            }
        }
    };
}

dense!(Mat, MatRef, MatMut, Form::matrix(Order::ColumnMajor, None, None), [nrows row_stride, ncols col_stride]);
dense!(Col, ColRef, ColMut, Form::vector(None), [nrows row_stride]);
dense!(Row, RowRef, RowMut, Form::row_vector(None), [ncols col_stride]);

fn out_of_memory(cause: faer::TryReserveError) -> Error {
    Error::new(ErrorKind::Limit, format_args!("out of memory: {cause:?}"))
}

impl<T: Element> ContiguousOwned<Faer> for Mat<T> {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        let (shape, mut matrix) = (fill.shape(), Self::new());
        matrix.try_reserve(shape[0], shape[1]).map_err(out_of_memory)?;
        // SAFETY: the room was just reserved, and becomes the matrix only once it is all written.
        unsafe {
            fill.write_to(StridedMut::new(matrix.as_ptr_mut(), shape, &[1, matrix.col_stride()]))?;
            matrix.set_dims(shape[0], shape[1]);
        }
        Ok(matrix)
    }
}

macro_rules! vector {
    ($owned:ident, $view:ident) => {
        impl<T: Element> ContiguousOwned<Faer> for $owned<T> {
            fn build(fill: Fill<'_, T>) -> Result<Self> {
                let (shape, mut vector) = (fill.shape(), Self::from_fn(0, |_| unreachable!()));
                vector.try_reserve(shape[0]).map_err(out_of_memory)?;
                let start = vector.as_ptr_mut();
                // SAFETY: the room was just reserved.
                fill.write_to(unsafe { StridedMut::new(start, shape, &[1]) })?;
                // There is no way to set a vector's length, so each element is "made" from itself.
                // SAFETY: the element was written above, and the reserved room does not move.
                vector.resize_with(shape[0], |index| unsafe { start.add(index).read() });
                Ok(vector)
            }
        }

        impl<'a, T: Element> ContiguousBorrowed<'a, Faer> for $view<'a, T> {
            fn borrow(values: &'a [T], _shape: &[usize], _order: Order) -> Option<Self> {
                Some(Self::from_slice(values))
            }
        }
    };
}

vector!(Col, ColRef);
vector!(Row, RowRef);

impl<'a, T: Element> ContiguousBorrowed<'a, Faer> for MatRef<'a, T> {
    fn borrow(values: &'a [T], shape: &[usize], order: Order) -> Option<Self> {
        Some(match order {
            Order::RowMajor => Self::from_row_major_slice(values, shape[0], shape[1]),
            Order::ColumnMajor => Self::from_column_major_slice(values, shape[0], shape[1]),
        })
    }
}
