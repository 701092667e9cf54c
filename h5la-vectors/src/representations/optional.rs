//! `Option<T>`: a run of no items or one, in `values` and `stops`.

use h5la_core::Result;
use h5la_core::storage::error;

use crate::layout::{VALUES, kind};
use crate::plain::Inlined;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Source, Storable, Target, via};

/// The schema of an `Option`, given that of its content.
#[derive(Clone, Debug)]
pub struct Optional<S>(pub S);

impl<S: Schema> Schema for Optional<S> {
    type Value = Option<S::Value>;

    fn layout(&self) -> Layout {
        Layout::group(kind::OPTIONAL).with_items(VALUES, self.0.layout()).labelled::<Self::Value>()
    }

    #[inline]
    fn encode(&self, value: &Self::Value, batch: &mut Batch) -> Result<()> {
        batch.end_run(value.is_some().into());
        value.as_ref().map_or(Ok(()), |item| self.0.encode(item, batch.member_mut(0)))
    }

    #[inline]
    fn decode(&self, batch: &Batch, index: usize) -> Result<Self::Value> {
        item(batch, index)?.map(|item| self.0.decode(batch.member(0), item)).transpose()
    }
}

/// The index of an element's item, if it has one.
#[inline]
pub(crate) fn item(batch: &Batch, index: usize) -> Result<Option<usize>> {
    let run = batch.run(index)?;
    match run.len() {
        0 => Ok(None),
        1 => Ok(Some(run.start)),
        len => Err(error!(Corrupt, "`stops` gives an optional value {len} items")),
    }
}

impl<T: Storable<L>, L> Storable<via::Optional<L>> for Option<T> {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        let hints = hints.member(VALUES)?.with_dimensions(hints.declared_dimensions());
        let item = T::schema(&hints)?;
        let layout = item.layout();
        Ok(Box::new(Optional(Inlined::new(item, &layout))))
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        match self {
            Some(value) => target.write_optional(Some(&|target| value.write_field(target))),
            None => target.write_optional(None),
        }
    }

    fn read_field(source: &Source<'_>) -> Result<Self> {
        source.read_optional(T::read_field)
    }
}
