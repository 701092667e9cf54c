//! A lone complex number: a record of `re` and `im`, as in Julia.

use std::any::Any;
use std::mem::offset_of;

use h5la_core::{Complex, Element, Result};

use super::record::Fields;
use crate::{BoxSchema, Hints, Storable, via};

/// The record schema of `T`, if it is a complex number that should have one. In an array, or where
/// the file has them so, complex numbers are compounds instead.
pub(super) fn as_record<T: Element>(hints: &Hints<'_>) -> Result<Option<BoxSchema<T>>> {
    let is_record = hints.stored().map_or(!hints.is_item(), |stored| stored.column().is_none());
    let schema: Box<dyn Any> = match T::element_type().complex_part().filter(|_| is_record) {
        Some(part) if part.size() == size_of::<f32>() => Box::new(record::<f32>(hints)?),
        Some(_) => Box::new(record::<f64>(hints)?),
        None => return Ok(None),
    };
    Ok(schema.downcast().ok().map(|schema| *schema))
}

fn record<P: Element>(hints: &Hints<'_>) -> Result<BoxSchema<Complex<P>>> {
    let mut fields = Fields::<Complex<P>>::new(hints)?;
    let parts = (
        fields.add("re", <P as Storable<via::Element>>::schema)?,
        fields.add("im", <P as Storable<via::Element>>::schema)?,
    );
    // SAFETY: a complex number is its two parts.
    Ok(unsafe {
        fields.finish_by_columns(
            parts,
            |(re, im), values, batch| {
                re.encode_column(values, |value| &value.re, batch)?;
                im.encode_column(values, |value| &value.im, batch)
            },
            |(re, im), batch, index| {
                Ok(Complex::new(re.decode(batch, index)?, im.decode(batch, index)?))
            },
            |(re, im), batch, first, room| {
                re.fill_column(batch, first, room, offset_of!(Complex<P>, re))?;
                im.fill_column(batch, first, room, offset_of!(Complex<P>, im))
            },
        )
    })
}
