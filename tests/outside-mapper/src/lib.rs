//! A mapper for the `grid` crate, as a third party would write it. It needs no `unsafe`.
#![forbid(unsafe_code)]

use grid::Grid;
use h5la_core::mapper::{
    Contiguous, ContiguousOwned, Dense, Fill, Form, StorageRepresentation, Strided,
};
use h5la_core::{Element, Order, Result};

/// The marker, which lets this crate implement h5la's traits for `grid`'s type.
#[derive(Debug)]
pub enum GridMapper {}

impl<T: Element> StorageRepresentation<GridMapper> for Grid<T> {
    type Elem = T;
    type Kind = Dense;
}

impl<T: Element> Contiguous<GridMapper> for Grid<T> {
    fn form() -> Form {
        Form::matrix(Order::RowMajor, None, None)
    }

    fn strided(&self) -> Strided<'_, T> {
        let order = match self.order() {
            grid::Order::RowMajor => Order::RowMajor,
            grid::Order::ColumnMajor => Order::ColumnMajor,
        };
        Strided::packed(self.flatten(), &[self.rows(), self.cols()], order)
    }
}

impl<T: Element> ContiguousOwned<GridMapper> for Grid<T> {
    fn build(fill: Fill<'_, T>) -> Result<Self> {
        let columns = fill.shape()[1];
        Ok(Self::from_vec(fill.into_vec(Order::RowMajor)?, columns))
    }
}
