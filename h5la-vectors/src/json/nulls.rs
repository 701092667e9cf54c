//! Finds the values that JSON cannot tell from `None`.

use serde::Serialize;
use serde::ser::{self, Serializer};
use serde_json::Error;

/// How many times a value has a `Some` whose content JSON writes as `null`.
pub(super) fn count_hidden(value: &impl Serialize) -> Result<usize, Error> {
    let mut counter = Counter(0);
    value.serialize(&mut counter).map(|_| counter.0)
}

/// A serializer whose result is whether JSON would have `null`.
struct Counter(usize);

macro_rules! leaves {
    ($($method:ident($($argument:pat_param => $type:ty),*) $is_null:expr;)*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<bool, Error> {
            Ok($is_null)
        }
    )*};
}

macro_rules! containers {
    ($($method:ident($($type:ty),*) -> $kind:ident;)*) => {$(
        type $kind = Self;

        fn $method(self, $(_: $type),*) -> Result<Self, Error> {
            Ok(self)
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Counter {
    type Ok = bool;
    type Error = Error;

    leaves! {
        serialize_none() true;
        serialize_unit() true;
        serialize_unit_struct(_ => Name) true;
        serialize_f32(value => f32) !value.is_finite();
        serialize_f64(value => f64) !value.is_finite();
        serialize_bool(_ => bool) false;
        serialize_i8(_ => i8) false;
        serialize_i16(_ => i16) false;
        serialize_i32(_ => i32) false;
        serialize_i64(_ => i64) false;
        serialize_i128(_ => i128) false;
        serialize_u8(_ => u8) false;
        serialize_u16(_ => u16) false;
        serialize_u32(_ => u32) false;
        serialize_u64(_ => u64) false;
        serialize_u128(_ => u128) false;
        serialize_char(_ => char) false;
        serialize_str(_ => &str) false;
        serialize_bytes(_ => &[u8]) false;
        serialize_unit_variant(_ => Name, _ => u32, _ => Name) false;
    }

    containers! {
        serialize_seq(Option<usize>) -> SerializeSeq;
        serialize_tuple(usize) -> SerializeTuple;
        serialize_tuple_struct(Name, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(Name, u32, Name, usize) -> SerializeTupleVariant;
        serialize_map(Option<usize>) -> SerializeMap;
        serialize_struct(Name, usize) -> SerializeStruct;
        serialize_struct_variant(Name, u32, Name, usize) -> SerializeStructVariant;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<bool, Error> {
        value.serialize(&mut *self).inspect(|&is_null| self.0 += usize::from(is_null))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<bool, Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> Result<bool, Error> {
        value.serialize(self).map(|_| false)
    }
}

macro_rules! parts {
    ($($kind:ident: $($method:ident($($key:ty)?)),*;)*) => {$(
        impl ser::$kind for &mut Counter {
            type Ok = bool;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? part: &T) -> Result<(), Error> {
                part.serialize(&mut **self).map(drop)
            })*

            fn end(self) -> Result<bool, Error> {
                Ok(false)
            }
        }
    )*};
}

parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}
