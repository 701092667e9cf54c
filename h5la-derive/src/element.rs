//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Member, Result, parse_quote};

pub fn derive(mut input: DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "only a struct can derive `Element`"));
    };
    if data.fields.is_empty() {
        return Err(Error::new(input.ident.span(), "an `Element` needs at least one field"));
    }
    if input.generics.type_params().next().is_some() {
        let bounds = &mut input.generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
        for syn::Field { ty, .. } in &data.fields {
            bounds.push(parse_quote!(#ty: ::h5la::FieldElement));
        }
    }
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
        let name = match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let ty = &field.ty;
        let element = quote_spanned!(ty.span()=> <#ty as ::h5la::FieldElement>::field_type());
        quote!(::h5la::Field { name: #name.into(), offset: ::core::mem::offset_of!(Self, #member), element: #element })
    });
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        // SAFETY: the compiler gives the layout, and every field is listed.
        #[automatically_derived]
        unsafe impl #generics ::h5la::Element for #name #arguments #bounds {
            fn element_type() -> ::h5la::ElementType {
                ::h5la::ElementType::Compound(::std::sync::Arc::new(::h5la::Compound {
                    size: ::core::mem::size_of::<Self>(),
                    alignment: ::core::mem::align_of::<Self>(),
                    fields: ::std::vec![#(#fields),*],
                }))
            }
        }
    })
}
