//! What `#[derive(Record)]` expands to calls of. None of it is a stable interface.

use h5la_core::Result;

use crate::codec::{cannot_decode, cannot_encode};
pub use crate::group::{as_group, from_group};
pub use crate::representations::enumeration::Enumeration;
use crate::{BoxSchema, Codec, Schema, Source, Storable, Target};

/// Calls a closure, which thereby learns the type of its argument.
pub fn apply<A, R>(argument: &A, function: impl FnOnce(&A) -> R) -> R {
    function(argument)
}

/// As [`apply`], for a value and its target.
pub fn apply_with<T>(
    value: &T,
    target: &Target<'_>,
    write: impl FnOnce(&T, &Target<'_>) -> Result<()>,
) -> Result<()> {
    write(value, target)
}

/// Erases a field's explicit schema.
pub fn boxed<T>(schema: impl Schema<Value = T>) -> BoxSchema<T> {
    Box::new(schema)
}

/// Writes a field as its codec's encoded type is written.
pub fn write_coded<C: Codec<T, Encoded: Storable<L>>, T, L>(
    value: &T,
    target: &Target<'_>,
) -> Result<()> {
    C::encode(value).map_err(|cause| target.locate(cannot_encode::<T>(cause)))?.write_field(target)
}

/// Reads what [`write_coded`] wrote.
pub fn read_coded<C: Codec<T, Encoded: Storable<L>>, T, L>(source: &Source<'_>) -> Result<T> {
    C::decode(C::Encoded::read_field(source)?).map_err(cannot_decode::<T>)
}
