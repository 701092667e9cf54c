//! A value that never changes: no dataset at all.

use std::fmt::Debug;
use std::marker::PhantomData;

use h5la_core::Result;
use h5la_core::storage::ensure;

use crate::layout::kind;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Storable, via};

/// The note that shows a constant to readers without its type.
pub(crate) const VALUE_NOTE: &str = "the constant";

/// The schema of a value that is the same in every element, and so takes no space. Pushing any
/// other value is an error.
#[derive(Clone, Debug)]
pub struct Constant<T>(pub T);

impl<T: Clone + PartialEq + Debug + Send + Sync + 'static> Schema for Constant<T> {
    type Value = T;

    fn layout(&self) -> Layout {
        layout::<T>().with_note(VALUE_NOTE, &format!("{:?}", self.0))
    }

    fn encode(&self, value: &T, _: &mut Batch) -> Result<()> {
        ensure!(
            *value == self.0,
            InvalidInput,
            "expected the constant {:?}, not {value:?}",
            self.0
        );
        Ok(())
    }

    fn decode(&self, _: &Batch, _: usize) -> Result<T> {
        Ok(self.0.clone())
    }
}

pub(crate) fn layout<T>() -> Layout {
    Layout::group(kind::CONSTANT).labelled::<T>().with_codec("HDF5Vectors.ConstantCodec")
}

impl<T: ?Sized + 'static> Storable<via::Own> for PhantomData<T> {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        Ok(super::record::Fields::new(hints)?.finish((), |(), _, _| Ok(()), |(), _, _| Ok(Self)))
    }
}
