//! Sequences of any length: `values` and `stops`.

use h5la_core::Result;

use super::array::Stack;
use crate::layout::{VALUES, kind};
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Source, Storable, Target, via};

/// The schema of a `Vec`, given that of its items.
#[derive(Clone, Debug)]
pub struct Ragged<S>(pub S);

pub(super) fn layout(items: Layout) -> Layout {
    Layout::group(kind::RAGGED).with_items(VALUES, items)
}

impl<S: Schema> Schema for Ragged<S> {
    type Value = Vec<S::Value>;

    fn layout(&self) -> Layout {
        layout(self.0.layout()).labelled::<Self::Value>()
    }

    fn encode(&self, items: &Self::Value, batch: &mut Batch) -> Result<()> {
        batch.end_run(items.len());
        self.0.encode_batch(items, batch.member_mut(0))
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<Self::Value> {
        let mut items = Vec::new();
        self.0.decode_batch(batch.member(0), batch.run(index)?, &mut items)?;
        Ok(items)
    }
}

impl<T: Storable<L>, L> Storable<via::Sequence<L>> for Vec<T> {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        Ok(match hints.dimensions().and_then(<[usize]>::first) {
            Some(&len) => Box::new(Stack::of_declared_len(len, hints, T::schema)?),
            None => {
                hints.refuse_dimensions::<Self>()?;
                Box::new(Ragged(T::schema(&hints.member(VALUES)?.for_items())?))
            }
        })
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        T::write_sequence(self, target)
    }

    fn read_field(source: &Source<'_>) -> Result<Self> {
        T::read_sequence(source)
    }
}
