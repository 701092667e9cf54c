//! Derive macros for [h5la](https://docs.rs/h5la), which re-exports them.

mod element;
mod record;
mod record_attributes;
mod record_enum;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a plain-data struct an element of matrices, stored as an HDF5 compound.
///
/// The struct must be `Copy`, and its fields elements or arrays of elements. Any `repr` will do:
/// padding never reaches the file, and fields are matched by name on reading.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    element::derive(parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets a struct, or an enum without fields, be an element of an `H5Vec` and go through `write`
/// and `read` as a group.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[h5la(rename = "name")]` | a field or variant | Its name in the file. |
/// | `#[h5la(dims = [2, 3])]` | a field | Declares the dimensions of a dynamic vector or matrix. |
/// | `#[h5la(codec = Type)]` | a field, or any struct or enum | Stores it through a `Codec`. |
/// | `#[h5la(schema = expression)]` | a field | Gives it an explicit `Schema`. |
///
/// A struct is an element or a record, never both.
#[proc_macro_derive(Record, attributes(h5la))]
pub fn derive_record(input: TokenStream) -> TokenStream {
    record::derive(&parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
