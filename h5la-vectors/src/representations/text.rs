//! Strings as variable-length UTF-8, and characters as 32-bit code points.

use h5la_core::Result;
use h5la_core::storage::error;

use crate::inert::Inert;
use crate::layout::codec;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Source, Storable, Target, via};

struct Text;

impl Schema for Text {
    type Value = String;

    fn layout(&self) -> Layout {
        Layout::text()
    }

    fn encode(&self, value: &String, batch: &mut Batch) -> Result<()> {
        batch.push_text(value)
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<String> {
        batch.text(index).map(str::to_owned)
    }
}

impl Storable<via::Own> for String {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        hints.refuse_dimensions::<Self>()?;
        Ok(Box::new(Text))
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        target.write(self)
    }

    fn read_field(source: &Source<'_>) -> Result<Self> {
        source.read()
    }

    fn write_sequence(values: &[Self], target: &Target<'_>) -> Result<()> {
        target.write(values)
    }

    fn read_sequence(source: &Source<'_>) -> Result<Vec<Self>> {
        source.read()
    }
}

struct Character;

pub(crate) fn character(code: i128) -> Result<char> {
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    character.ok_or_else(|| error!(Corrupt, "{code} is not a character"))
}

impl Schema for Character {
    type Value = char;

    fn layout(&self) -> Layout {
        Layout::scalar::<i32>().labelled::<char>().with_codec(codec::CHAR)
    }

    fn encode(&self, value: &char, batch: &mut Batch) -> Result<()> {
        batch.push_values(&[*value as i32])
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<char> {
        character(batch.value::<i32>(index)?.into())
    }

    fn encode_batch(&self, values: &[char], batch: &mut Batch) -> Result<()> {
        batch.push_each(values.iter().map(|&value| value as i32))
    }

    fn inert(&self) -> Option<Inert<char>> {
        // SAFETY: a character is a number.
        unsafe { Inert::new() }
    }
}

impl Storable<via::Own> for char {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        hints.refuse_dimensions::<Self>()?;
        Ok(Box::new(Character))
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        target.write(&self.to_string())
    }

    fn read_field(source: &Source<'_>) -> Result<Self> {
        let text: String = source.read()?;
        text.parse().map_err(|_| error!(Type, "expected one character, found {text:?}"))
    }
}
