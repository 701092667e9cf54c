//! The codec for any type that serde handles.

mod nulls;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::nulls::count_hidden;
use crate::{Codec, CodecError};

/// Stores a value as one compact JSON document, in a column of strings.
///
/// A value whose document would not read back is refused. JSON has no NaN or infinity, and cannot
/// tell `Some(None)` from `None`.
#[derive(Clone, Copy, Debug)]
pub struct Json;

impl<T: Serialize + DeserializeOwned> Codec<T> for Json {
    type Encoded = String;

    const NAME: &'static str = crate::layout::codec::JSON;

    fn encode(value: &T) -> Result<String, CodecError> {
        let document = serde_json::to_string(value)?;
        let read = serde_json::from_str::<T>(&document)
            .map_err(|cause| format!("its JSON would not read back: {cause}"))?;
        if document.contains("null") && count_hidden(&read)? < count_hidden(value)? {
            return Err(
                "its JSON would read back with `None` for a `Some` of NaN, infinity or nothing"
                    .into(),
            );
        }
        Ok(document)
    }

    fn decode(document: String) -> Result<T, CodecError> {
        Ok(serde_json::from_str(&document)?)
    }
}
