//! Numbers and bools, and structs that derive `Element` as native compounds: one `values` column.

use std::marker::PhantomData;
use std::ops::Range;

use h5la_core::mapper::{self, Standard};
use h5la_core::via::Dense;
use h5la_core::{Element, Result};

use crate::{
    Batch, BoxSchema, Hints, Layout, Plain, Schema, Source, Storable, Target, limits, via,
};

/// The schema of an element that is stored as it is.
#[derive(Clone, Copy, Debug)]
pub struct Scalar<T>(PhantomData<T>);

impl<T> Default for Scalar<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: Element> Schema for Scalar<T> {
    type Value = T;

    fn layout(&self) -> Layout {
        Layout::scalar::<T>()
    }

    #[inline]
    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        batch.push_values(std::slice::from_ref(value))
    }

    #[inline]
    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        batch.value(index)
    }

    fn encode_batch(&self, values: &[T], batch: &mut Batch) -> Result<()> {
        batch.push_values(values)
    }

    fn decode_batch(&self, batch: &Batch, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        let decoded = batch.values(range)?;
        limits::reserve(values, decoded.len())?;
        values.extend_from_slice(decoded);
        Ok(())
    }

    fn plain(&self) -> Option<Plain<T>> {
        Some(Plain::element())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Storable<via::Element> for T {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<T>> {
        hints.refuse_dimensions::<T>()?;
        Ok(super::complex::as_record(hints)?.unwrap_or_else(|| Box::new(Scalar::default())))
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        target.write::<_, Dense<mapper::Scalar>>(self)
    }

    fn read_field(source: &Source<'_>) -> Result<T> {
        source.read::<_, Dense<mapper::Scalar>>()
    }

    fn write_sequence(values: &[T], target: &Target<'_>) -> Result<()> {
        target.write::<_, Dense<Standard>>(values)
    }

    fn read_sequence(source: &Source<'_>) -> Result<Vec<T>> {
        source.read::<_, Dense<Standard>>()
    }

    fn write_rows<const N: usize>(rows: &[[T; N]], target: &Target<'_>) -> Result<()> {
        target.write::<_, Dense<Standard>>(rows)
    }

    fn read_rows<const N: usize>(source: &Source<'_>) -> Result<Vec<[T; N]>> {
        source.read::<_, Dense<Standard>>()
    }
}
