//! Opaque bytes of any length: `bytes` and `stops`.

use h5la_core::Result;

use crate::layout::kind;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Storable, via};

/// Bytes that only their codec understands. It is also how to read, undecoded, a field that
/// Julia serialised.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Blob(pub Vec<u8>);

struct BlobSchema;

impl Schema for BlobSchema {
    type Value = Blob;

    fn layout(&self) -> Layout {
        Layout::group(kind::BLOB).with_items("bytes", Layout::scalar::<u8>()).labelled::<Blob>()
    }

    fn encode(&self, blob: &Blob, batch: &mut Batch) -> Result<()> {
        batch.end_run(blob.0.len());
        batch.member_mut(0).push_values(&blob.0)
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<Blob> {
        Ok(Blob(batch.member(0).values(batch.run(index)?)?.to_vec()))
    }
}

impl Storable<via::Own> for Blob {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        hints.refuse_dimensions::<Self>()?;
        Ok(Box::new(BlobSchema))
    }
}
