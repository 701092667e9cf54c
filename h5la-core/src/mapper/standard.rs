//! The mapper for scalars, slices, arrays and `Vec`.

use std::slice;

use super::{
    Contiguous, ContiguousMut, ContiguousOwned, Dense, Fill, Form, StorageRepresentation, Strided,
    StridedMut,
};
use crate::{Element, Order, Result};

/// The marker for a single element.
#[derive(Debug)]
pub enum Scalar {}

/// The marker for the standard library's containers. One of arrays is a matrix, row by row.
#[derive(Debug)]
pub enum Standard {}

const ORDER: Order = Order::RowMajor;

/// Maps a type whose elements, given `$this`, are the slice `$values` in the shape `$shape`.
macro_rules! packed {
    ($marker:ty, [$($generics:tt)*] $type:ty, $form:expr, $this:ident => $shape:expr, $values:expr, $values_mut:expr) => {
        impl<T: Element, $($generics)*> StorageRepresentation<$marker> for $type {
            type Elem = T;
            type Kind = Dense;
        }

        impl<T: Element, $($generics)*> Contiguous<$marker> for $type {
            fn form() -> Form {
                $form
            }

            fn strided(&self) -> Strided<'_, T> {
                let $this = self;
                Strided::packed($values, &$shape, ORDER)
            }
        }

        impl<T: Element, $($generics)*> ContiguousMut<$marker> for $type {
            fn strided_mut(&mut self) -> StridedMut<'_, T> {
                let $this = self;
                let shape = $shape;
                StridedMut::packed($values_mut, &shape, ORDER)
            }
        }
    };
}

packed!(Scalar, [] T, Form::scalar(), this => [], slice::from_ref(this), slice::from_mut(this));
packed!(Standard, [] [T], Form::vector(None), this => [this.len()], this, this);
packed!(Standard, [] Vec<T>, Form::vector(None), this => [this.len()], this, this);
packed!(Standard, [const N: usize] [T; N], Form::vector(Some(N)), this => [N], this, this);
packed!(Standard, [const C: usize] [[T; C]], Form::matrix(ORDER, None, Some(C)), this => [this.len(), C], this.as_flattened(), this.as_flattened_mut());
packed!(Standard, [const C: usize] Vec<[T; C]>, Form::matrix(ORDER, None, Some(C)), this => [this.len(), C], this.as_flattened(), this.as_flattened_mut());
packed!(Standard, [const R: usize, const C: usize] [[T; C]; R], Form::matrix(ORDER, Some(R), Some(C)), this => [R, C], this.as_flattened(), this.as_flattened_mut());

impl<T: Element> ContiguousOwned<Scalar> for T {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        Ok(fill.into_vec(ORDER)?[0])
    }
}

impl<T: Element> ContiguousOwned<Standard> for Vec<T> {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        fill.into_vec(ORDER)
    }
}

impl<T: Element, const N: usize> ContiguousOwned<Standard> for [T; N] {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        let values = fill.into_vec(ORDER)?;
        Ok(std::array::from_fn(|index| values[index]))
    }
}

impl<T: Element, const C: usize> ContiguousOwned<Standard> for Vec<[T; C]> {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        let (shape, mut rows) = (fill.shape(), Self::new());
        rows.try_reserve_exact(shape[0]).map_err(|cause| crate::error::error!(Limit, "{cause}"))?;
        // SAFETY: the room was just reserved, and counts only once all of it is written.
        unsafe {
            fill.write_to(StridedMut::new(
                rows.as_mut_ptr().cast(),
                &[shape[0], C],
                &[C as isize, 1],
            ))?;
            rows.set_len(shape[0]);
        }
        Ok(rows)
    }
}

impl<T: Element, const R: usize, const C: usize> ContiguousOwned<Standard> for [[T; C]; R] {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        let rows = <Vec<[T; C]> as ContiguousOwned<Standard>>::build(fill)?;
        Ok(std::array::from_fn(|row| rows[row]))
    }
}
