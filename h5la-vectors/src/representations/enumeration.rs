//! Enums without fields: a column of their discriminants, with the names as notes.

use std::any::type_name;
use std::fmt::Display;

use h5la_core::{Element, Result};

use crate::error::error;
use crate::layout::codec;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Source, Target};

/// The variants of an enum `T` whose discriminants are stored as `R`. `#[derive(Record)]` expands
/// to this.
pub struct Enumeration<T: 'static, R: 'static> {
    /// The name and discriminant of each variant.
    pub variants: &'static [(&'static str, R)],
    /// The discriminant of a value.
    pub to_number: fn(&T) -> R,
    /// The value that has a discriminant.
    pub from_number: fn(R) -> Option<T>,
}

/// The key of the note that names the variant with this discriminant.
pub(crate) fn variant_note(number: impl Display) -> String {
    format!("variant {number}")
}

impl<T, R: Element + Display + PartialEq> Enumeration<T, R> {
    /// The enum's schema.
    pub fn schema(self, hints: &Hints<'_>) -> Result<BoxSchema<T>> {
        hints.refuse_dimensions::<T>()?;
        Ok(Box::new(self))
    }

    /// Writes a value on its own, as its variant's name.
    pub fn write(&self, value: &T, target: &Target<'_>) -> Result<()> {
        let number = (self.to_number)(value);
        let variant = self.variants.iter().find(|variant| variant.1 == number);
        target.write(variant.ok_or_else(|| unknown::<T>(number))?.0)
    }

    /// Reads what [`write`](Self::write) wrote.
    pub fn read(&self, source: &Source<'_>) -> Result<T> {
        let name: String = source.read()?;
        let variant = self.variants.iter().find(|variant| variant.0 == name);
        variant.and_then(|variant| (self.from_number)(variant.1)).ok_or_else(|| unknown::<T>(name))
    }
}

fn unknown<T>(found: impl Display) -> h5la_core::Error {
    error!(Corrupt, "{found} is not a variant of {}", type_name::<T>())
}

impl<T, R: Element + Display> Schema for Enumeration<T, R> {
    type Value = T;

    fn layout(&self) -> Layout {
        let layout = Layout::scalar::<R>().labelled::<T>().with_codec(codec::ENUM);
        self.variants
            .iter()
            .fold(layout, |layout, (name, number)| layout.with_note(&variant_note(number), name))
    }

    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        batch.push_values(&[(self.to_number)(value)])
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        let number = batch.value(index)?;
        (self.from_number)(number).ok_or_else(|| unknown::<T>(number))
    }
}
