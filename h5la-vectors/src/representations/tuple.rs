//! Tuples: records whose fields are numbered from 1.

use h5la_core::Result;

use super::record::Fields;
use crate::{BoxSchema, Hints, Source, Storable, Target, via};

macro_rules! tuples {
    ($(($($index:tt $name:literal $type:ident $marker:ident),*))*) => {$(
        #[allow(unused_variables, unused_mut, clippy::unused_unit, clippy::let_unit_value, reason = "the empty tuple has no fields")]
        impl<$($type: Storable<$marker>, $marker),*> Storable<via::Record<($($marker,)*)>> for ($($type,)*) {
            fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
                let mut record = Fields::<Self>::tuple(hints)?;
                let fields = ($(record.add($name, $type::schema)?,)*);
                // SAFETY: these are all of the tuple's fields.
                Ok(unsafe {
                    record.finish_by_columns(
                        fields,
                        |fields, values, batch| {
                            $(fields.$index.encode_column(values, |value| &value.$index, batch)?;)*
                            Ok(())
                        },
                        |fields, batch, index| Ok(($(fields.$index.decode(batch, index)?,)*)),
                        |fields, batch, first, room| {
                            $(fields.$index.fill_column(batch, first, room, std::mem::offset_of!(Self, $index))?;)*
                            Some(())
                        },
                    )
                })
            }

            fn write_field(&self, target: &Target<'_>) -> Result<()> {
                target.write_group(|group| {
                    $(group.field($name, |target| self.$index.write_field(target))?;)*
                    Ok(())
                })
            }

            fn read_field(source: &Source<'_>) -> Result<Self> {
                let group = source.group()?;
                Ok(($(group.field($name, $type::read_field)?,)*))
            }
        }
    )*};
}

/// Implements the trait for each prefix of a list of fields.
macro_rules! prefixes {
    ([$($done:tt)*]) => {};
    ([$(($($done:tt)*))*] ($($next:tt)*) $($rest:tt)*) => {
        tuples! { ($($($done)*,)* $($next)*) }
        prefixes! { [$(($($done)*))* ($($next)*)] $($rest)* }
    };
}

tuples! { () }
prefixes! {
    []
    (0 "1" A LA) (1 "2" B LB) (2 "3" C LC) (3 "4" D LD) (4 "5" E LE) (5 "6" F LF)
    (6 "7" G LG) (7 "8" H LH) (8 "9" I LI) (9 "10" J LJ) (10 "11" K LK) (11 "12" M LM)
}
