//! `#[derive(Record)]` for an enum without fields.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{DataEnum, DeriveInput, Error, Fields, Meta, Result, Token};

use crate::record_attributes::Attributes;

pub(crate) fn methods(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let (mut variants, mut names) = (Vec::new(), Vec::new());
    for variant in &data.variants {
        if !matches!(variant.fields, Fields::Unit) {
            let advice =
                "an enum with fields needs a codec, such as `#[h5la(codec = h5la::vectors::Json)]`";
            return Err(Error::new_spanned(variant, advice));
        }
        let rename = Attributes::of_variant(&variant.attrs)?.rename;
        let name = rename.map_or_else(|| variant.ident.unraw().to_string(), |name| name.value());
        if names.contains(&name) {
            return Err(Error::new_spanned(variant, "another variant has this name"));
        }
        names.push(name);
        variants.push(&variant.ident);
    }
    let number = representation(input)?;
    let enumeration = quote!(unsafe { ::h5la::vectors::__derive::Enumeration::new(
        const {
            #(assert!(Self::#variants as #number as i128 == Self::#variants as i128, "a discriminant is too large; give the enum a `repr`");)*
            &[#((#names, Self::#variants as #number)),*]
        },
        |value: &Self| match *value { #(Self::#variants => Self::#variants as #number),* },
        |number: #number| match number {
            #(_ if number == Self::#variants as #number => ::core::option::Option::Some(Self::#variants),)*
            _ => ::core::option::Option::None,
        },
    ) });
    Ok(crate::record::methods(
        quote!(|hints| (#enumeration).schema(hints)),
        quote!(|value, target| (#enumeration).write(value, target)),
        quote!(|source| (#enumeration).read(source)),
    ))
}

/// The integer type in `#[repr(..)]`, or else Julia's default.
fn representation(input: &DeriveInput) -> Result<TokenStream> {
    const INTEGERS: [&str; 10] =
        ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let hints = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        if let Some(integer) =
            hints.iter().find(|hint| INTEGERS.iter().any(|name| hint.path().is_ident(name)))
        {
            return Ok(quote!(#integer));
        }
    }
    Ok(quote!(i32))
}
