//! The trait that every representation implements.

use std::ops::Range;

use h5la_core::Result;

use crate::inert::Inert;
use crate::{Batch, Layout, Plain, limits};

/// An immutable description of how values of one type are stored.
///
/// A schema holds no open object and never sees the file: it states a [`Layout`], and converts
/// between values and a [`Batch`] of that layout. Most types need only a [`Codec`](crate::Codec);
/// implement this trait when the datasets themselves must be arranged in a new way, and test the
/// result with [`check_schema`](crate::check_schema).
pub trait Schema: Send + Sync + 'static {
    /// The type of the vector's elements.
    type Value;

    /// The datasets that hold the encoded values. It must be the same on every call.
    fn layout(&self) -> Layout;

    /// Adds one element to the batch. After an error, the caller removes whatever was added.
    fn encode(&self, value: &Self::Value, batch: &mut Batch) -> Result<()>;

    /// Rebuilds the element at this index of the batch. The batch may come from an untrusted file:
    /// its columns have the right types and lengths, but may hold any values.
    fn decode(&self, batch: &Batch, index: usize) -> Result<Self::Value>;

    /// Adds several elements. Override it where that is quicker than one at a time.
    fn encode_batch(&self, values: &[Self::Value], batch: &mut Batch) -> Result<()> {
        values.iter().try_for_each(|value| self.encode(value, batch))
    }

    /// Appends a range of the batch's elements to `values`. Override it where that is quicker
    /// than one at a time.
    fn decode_batch(
        &self,
        batch: &Batch,
        range: Range<usize>,
        values: &mut Vec<Self::Value>,
    ) -> Result<()> {
        limits::reserve(values, range.len())?;
        for index in range {
            values.push(self.decode(batch, index)?);
        }
        Ok(())
    }

    /// Declares that a value's own bytes are its row in a single column. A vector then copies
    /// values without calling `encode` or `decode`.
    fn plain(&self) -> Option<Plain<Self::Value>> {
        None
    }

    /// Lets values wait as bytes. After an error, `decode_batch` must leave those before it.
    #[doc(hidden)]
    fn inert(&self) -> Option<Inert<Self::Value>> {
        None
    }

    /// Adds elements that do not lie side by side. The iterator knows the most that it can have.
    #[doc(hidden)]
    #[inline]
    fn encode_each<'a>(
        &self,
        mut values: impl Iterator<Item = &'a Self::Value>,
        batch: &mut Batch,
    ) -> Result<()>
    where
        Self: Sized,
    {
        values.try_for_each(|value| self.encode(value, batch))
    }
}

/// A schema for `T` whose own type is erased.
pub type BoxSchema<T> = Box<dyn Schema<Value = T>>;

impl<T: 'static> Schema for BoxSchema<T> {
    type Value = T;

    fn layout(&self) -> Layout {
        (**self).layout()
    }

    #[inline]
    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        (**self).encode(value, batch)
    }

    #[inline]
    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        (**self).decode(batch, index)
    }

    fn encode_batch(&self, values: &[T], batch: &mut Batch) -> Result<()> {
        (**self).encode_batch(values, batch)
    }

    fn decode_batch(&self, batch: &Batch, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        (**self).decode_batch(batch, range, values)
    }

    fn plain(&self) -> Option<Plain<T>> {
        (**self).plain()
    }

    fn inert(&self) -> Option<Inert<T>> {
        (**self).inert()
    }
}
