//! The codec for any type that serde handles.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Codec, CodecError};

/// Stores a value as one compact JSON document, in a column of strings.
///
/// JSON has no NaN or infinity, and serde writes them as `null`. A value whose document would not
/// read back is refused, but `Some(f64::NAN)` reads back as `None`.
#[derive(Clone, Copy, Debug)]
pub struct Json;

impl<T: Serialize + DeserializeOwned> Codec<T> for Json {
    type Encoded = String;

    const NAME: &'static str = crate::layout::codec::JSON;

    fn encode(value: &T) -> Result<String, CodecError> {
        let document = serde_json::to_string(value)?;
        match serde_json::from_str::<T>(&document) {
            Ok(_) => Ok(document),
            Err(cause) => Err(format!("its JSON would not read back: {cause}").into()),
        }
    }

    fn decode(document: String) -> Result<T, CodecError> {
        Ok(serde_json::from_str(&document)?)
    }
}
