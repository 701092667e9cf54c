//! Derive macros for [h5la](https://docs.rs/h5la), which re-exports them.

mod element;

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
