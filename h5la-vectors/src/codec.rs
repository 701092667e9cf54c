//! Giving a type the representation of another.

use std::any::type_name;

use h5la_core::storage::error;
use h5la_core::{Error, Result};

use crate::{Batch, BoxSchema, Hints, Layout, Schema, Storable};

/// Any error, as a codec reports it. Strings convert into it too.
pub type CodecError = Box<dyn std::error::Error + Send + Sync>;

/// Converts a `T` to and from a type that can already be stored.
///
/// Name it in `#[h5la(codec = ..)]`, on one field or on a whole type that derives `Record`.
pub trait Codec<T>: 'static {
    /// The stored type. It decides the representation: a number, a matrix, a tuple or record, a
    /// [`Blob`](crate::Blob), or any other [`Storable`] type.
    type Encoded;

    /// The name recorded in the file. Opening by type is refused if the stored name differs.
    const NAME: &'static str = UNNAMED;

    /// Converts a value to its stored form.
    fn encode(value: &T) -> Result<Self::Encoded, CodecError>;

    /// Rebuilds a value from its stored form.
    fn decode(encoded: Self::Encoded) -> Result<T, CodecError>;
}

const UNNAMED: &str = "h5la.Codec";

/// A schema for `T` that converts values and hands them to another schema.
pub struct Coded<T, S: Schema> {
    inner: S,
    name: &'static str,
    encode: fn(&T) -> Result<S::Value, CodecError>,
    decode: fn(S::Value) -> Result<T, CodecError>,
}

impl<T, S: Schema> Coded<T, S> {
    /// Stores `T` as `inner` stores what `encode` gives.
    pub fn new(
        inner: S,
        encode: fn(&T) -> Result<S::Value, CodecError>,
        decode: fn(S::Value) -> Result<T, CodecError>,
    ) -> Self {
        Self { inner, name: UNNAMED, encode, decode }
    }

    /// Sets the codec name that is recorded in the file.
    #[must_use]
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

impl<T: 'static, S: Schema> Schema for Coded<T, S> {
    type Value = T;

    fn layout(&self) -> Layout {
        self.inner.layout().labelled::<T>().with_codec(self.name)
    }

    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        self.inner.encode(&(self.encode)(value).map_err(cannot_encode::<T>)?, batch)
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        (self.decode)(self.inner.decode(batch, index)?).map_err(cannot_decode::<T>)
    }
}

/// The schema of a `T` that goes through the codec `C`. The hints apply to the encoded type.
pub fn codec_schema<C, T, L>(hints: &Hints<'_>) -> Result<BoxSchema<T>>
where
    C: Codec<T, Encoded: Storable<L>>,
    T: 'static,
{
    Ok(Box::new(Coded::new(C::Encoded::schema(hints)?, C::encode, C::decode).named(C::NAME)))
}

pub(crate) fn cannot_encode<T>(cause: CodecError) -> Error {
    error!(Codec, "cannot encode {}: {cause}", type_name::<T>())
}

pub(crate) fn cannot_decode<T>(cause: CodecError) -> Error {
    error!(Codec, "cannot decode {}: {cause}", type_name::<T>())
}
