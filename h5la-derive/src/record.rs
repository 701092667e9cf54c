//! `#[derive(Record)]`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Member, Result, Type, parse_quote};

use crate::record_attributes::Attributes;
use crate::record_enum;

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(
            lifetime,
            "a record owns its fields, as it is also read back",
        ));
    }
    let mut bounds = Bounds { generics: input.generics.clone(), markers: Vec::new() };
    let methods = match (Attributes::of_type(&input.attrs)?.codec, &input.data) {
        (Some(codec), _) => {
            let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
            let whole = Route::coded(&parse_quote!(#name #arguments), &codec, &mut bounds, input);
            methods(whole.schema, whole.write, whole.read)
        }
        (None, Data::Struct(data)) => structure(&data.fields, &mut bounds, input)?,
        (None, Data::Enum(data)) => record_enum::methods(input, data)?,
        (None, Data::Union(_)) => {
            return Err(Error::new_spanned(&input.ident, "a union needs `#[h5la(codec = ..)]`"));
        }
    };
    Ok(implementations(input, bounds, &methods))
}

/// The methods of `Storable`, from functions with the same signatures.
pub(crate) fn methods(schema: TokenStream, write: TokenStream, read: TokenStream) -> TokenStream {
    quote! {
        fn schema(hints: &::h5la::vectors::Hints<'_>) -> ::h5la::Result<::h5la::vectors::BoxSchema<Self>> {
            ::h5la::vectors::__derive::apply(hints, #schema)
        }

        fn write_field(&self, target: &::h5la::vectors::Target<'_>) -> ::h5la::Result<()> {
            ::h5la::vectors::__derive::apply_with(self, target, #write)
        }

        fn read_field(source: &::h5la::vectors::Source<'_>) -> ::h5la::Result<Self> {
            ::h5la::vectors::__derive::apply(source, #read)
        }
    }
}

/// The generics of the implementations. The compiler infers the marker of a field of a known type,
/// but one whose type is generic needs a marker parameter.
struct Bounds {
    generics: Generics,
    markers: Vec<Ident>,
}

impl Bounds {
    /// The marker by which `stored` is `Storable`, where `field` is the type that it stands for.
    fn marker(&mut self, field: &Type, stored: TokenStream, input: &DeriveInput) -> TokenStream {
        if !mentions_parameter(field.to_token_stream(), &input.generics) {
            return quote!(_);
        }
        let marker = format_ident!("__Marker{}", self.markers.len());
        self.generics.params.push(parse_quote!(#marker: 'static));
        self.generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(#stored: ::h5la::vectors::Storable<#marker>));
        self.markers.push(marker.clone());
        marker.into_token_stream()
    }
}

fn mentions_parameter(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions_parameter(group.stream(), generics),
        TokenTree::Ident(name) => {
            generics.type_params().any(|parameter| parameter.ident == name)
                || generics.const_params().any(|parameter| parameter.ident == name)
        }
        _ => false,
    })
}

/// The three functions that store one field.
struct Route {
    schema: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

impl Route {
    fn new(
        field: &Type,
        attributes: &Attributes,
        bounds: &mut Bounds,
        input: &DeriveInput,
    ) -> Self {
        if let Some(schema) = &attributes.schema {
            let schema = quote!(::h5la::vectors::__derive::boxed::<#field>(#schema));
            return Self {
                schema: quote!(|_| ::core::result::Result::Ok(#schema)),
                write: quote!(|value, target| target.write_vector(#schema, ::core::slice::from_ref(value))),
                read: quote!(|source| source.read_single(|_| ::core::result::Result::Ok(#schema))),
            };
        }
        let route = match &attributes.codec {
            Some(codec) => Self::coded(field, codec, bounds, input),
            None => {
                let marker = bounds.marker(field, field.to_token_stream(), input);
                let storable =
                    quote_spanned!(field.span()=> <#field as ::h5la::vectors::Storable<#marker>>);
                Self {
                    schema: quote!(#storable::schema),
                    write: quote!(#storable::write_field),
                    read: quote!(#storable::read_field),
                }
            }
        };
        let (Some(dims), schema) = (&attributes.dims, &route.schema) else { return route };
        Self {
            schema: quote!(|hints| #schema(&hints.with_dimensions(::core::option::Option::Some(&#dims)))),
            ..route
        }
    }

    fn coded(field: &Type, codec: &Type, bounds: &mut Bounds, input: &DeriveInput) -> Self {
        let marker = bounds.marker(
            field,
            quote!(<#codec as ::h5la::vectors::Codec<#field>>::Encoded),
            input,
        );
        if mentions_parameter(field.to_token_stream(), &input.generics) {
            bounds
                .generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#codec: ::h5la::vectors::Codec<#field>));
        }
        Self {
            schema: quote!(::h5la::vectors::codec_schema::<#codec, #field, #marker>),
            write: quote!(::h5la::vectors::__derive::write_coded::<#codec, #field, #marker>),
            read: quote!(::h5la::vectors::__derive::read_coded::<#codec, #field, #marker>),
        }
    }
}

fn structure(fields: &Fields, bounds: &mut Bounds, input: &DeriveInput) -> Result<TokenStream> {
    let members: Vec<Member> = fields.members().collect();
    let positions: Vec<syn::Index> = (0..members.len()).map(syn::Index::from).collect();
    let (mut names, mut schemas, mut writes, mut reads) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(&members) {
        let attributes = Attributes::of_field(&field.attrs)?;
        let name = match (&attributes.rename, member) {
            (Some(name), _) => name.value(),
            (None, Member::Named(name)) => name.unraw().to_string(),
            (None, Member::Unnamed(index)) => (index.index + 1).to_string(),
        };
        if names.contains(&name) {
            return Err(Error::new_spanned(field, "another field has this name"));
        }
        names.push(name);
        let Route { schema, write, read } = Route::new(&field.ty, &attributes, bounds, input);
        schemas.push(schema);
        writes.push(write);
        reads.push(read);
    }
    // Hygiene keeps these names apart from any in the user's attributes.
    let [record, this, group] =
        ["record", "this", "group"].map(|name| Ident::new(name, Span::mixed_site()));
    let schema = quote!(|hints| {
        let mut #record = ::h5la::vectors::Fields::<Self>::new(hints)?;
        let fields = (#(#record.add(#names, #schemas)?,)*);
        ::core::result::Result::Ok(unsafe { #record.finish_by_columns(
            fields,
            |fields, values, batch| {
                #(fields.#positions.encode_column(values, |value| &value.#members, batch)?;)*
                ::core::result::Result::Ok(())
            },
            |fields, batch, index| ::core::result::Result::Ok(Self { #(#members: fields.#positions.decode(batch, index)?),* }),
            |fields, batch, first, room| {
                #(fields.#positions.fill_column(batch, first, room, ::core::mem::offset_of!(Self, #members))?;)*
                ::core::option::Option::Some(())
            },
        ) })
    });
    let write = quote!(|#this, target| target.write_group(|#group| {
        #(#group.field(#names, |target| ::h5la::vectors::__derive::apply_with(&#this.#members, target, #writes))?;)*
        ::core::result::Result::Ok(())
    }));
    let read = quote!(|source| {
        let #group = source.group()?;
        ::core::result::Result::Ok(Self { #(#members: #group.field(#names, #reads)?),* })
    });
    Ok(methods(schema, write, read))
}

fn implementations(input: &DeriveInput, mut bounds: Bounds, methods: &TokenStream) -> TokenStream {
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        bounds.generics.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
    }
    let (parameters, _, conditions) = bounds.generics.split_for_impl();
    let markers = &bounds.markers;
    let marker = quote!(::h5la::vectors::via::Record<(#(#markers,)*)>);
    quote! {
        #[automatically_derived]
        #[allow(unused_variables, unused_mut)]
        impl #parameters ::h5la::vectors::Storable<#marker> for #name #arguments #conditions {
            #methods
        }

        #[automatically_derived]
        impl #parameters ::h5la::Write<#marker> for #name #arguments #conditions {
            fn source(&self) -> ::h5la::Source<'_> {
                ::h5la::vectors::__derive::as_group::<Self, #marker>(self)
            }
        }

        #[automatically_derived]
        impl #parameters ::h5la::Read<#marker> for #name #arguments #conditions {
            fn read(object: &::h5la::Object<'_>) -> ::h5la::Result<Self> {
                ::h5la::vectors::__derive::from_group::<Self, #marker>(object)
            }
        }
    }
}
