//! Enums without fields: a column of their discriminants, with the names as notes.

use std::any::type_name;
use std::fmt::Display;
use std::ops::Range;

use h5la_core::storage::error;
use h5la_core::{Element, Result};

use crate::inert::Inert;
use crate::layout::codec;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Source, Target, limits};

/// The variants of an enum whose discriminants are stored as `R`.
pub struct Enumeration<R: 'static, E, D> {
    variants: &'static [(&'static str, R)],
    to_number: E,
    from_number: D,
}

/// The key of the note that names the variant with this discriminant.
pub(crate) fn variant_note(number: impl Display) -> String {
    format!("variant {number}")
}

impl<T, R, E, D> Enumeration<R, E, D>
where
    R: Element + Display + PartialEq,
    E: Fn(&T) -> R + Send + Sync + 'static,
    D: Fn(R) -> Option<T> + Send + Sync + 'static,
{
    /// Takes the name and discriminant of each variant, and the conversions each way.
    ///
    /// # Safety
    ///
    /// `T` is an enum without fields, and the conversions depend on nothing but their arguments.
    pub unsafe fn new(
        variants: &'static [(&'static str, R)],
        to_number: E,
        from_number: D,
    ) -> Self {
        Self { variants, to_number, from_number }
    }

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

#[cold]
fn unknown<T>(found: impl Display) -> h5la_core::Error {
    error!(Corrupt, "{found} is not a variant of {}", type_name::<T>())
}

impl<T, R, E, D> Schema for Enumeration<R, E, D>
where
    R: Element + Display + PartialEq,
    E: Fn(&T) -> R + Send + Sync + 'static,
    D: Fn(R) -> Option<T> + Send + Sync + 'static,
{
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

    fn encode_batch(&self, values: &[T], batch: &mut Batch) -> Result<()> {
        batch.push_each(values.iter().map(&self.to_number))
    }

    fn decode_batch(&self, batch: &Batch, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        let numbers = batch.values::<R>(range)?;
        limits::reserve(values, numbers.len())?;
        // With no early exit, both loops vectorise.
        let is_known = |&number: &R| (self.from_number)(number).is_some();
        let known = match numbers.iter().fold(true, |all, number| all & is_known(number)) {
            true => numbers.len(),
            false => numbers.iter().take_while(|number| is_known(number)).count(),
        };
        // SAFETY: each of these was just found to be a variant.
        let variant = |&number: &R| unsafe { (self.from_number)(number).unwrap_unchecked() };
        values.extend(numbers[..known].iter().map(variant));
        numbers.get(known).map_or(Ok(()), |number| Err(unknown::<T>(number)))
    }

    fn inert(&self) -> Option<Inert<T>> {
        // SAFETY: by the word of the caller of `new`.
        unsafe { Inert::new() }
    }
}
