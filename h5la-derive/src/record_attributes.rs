//! The `#[h5la(..)]` attributes of a record and its fields.

use syn::{Attribute, Error, Expr, LitStr, Result, Type};

/// What the attributes on one field, or on a whole type, ask for.
#[derive(Default)]
pub(crate) struct Attributes {
    pub rename: Option<LitStr>,
    pub dims: Option<Expr>,
    pub codec: Option<Type>,
    pub schema: Option<Expr>,
}

impl Attributes {
    pub fn of_field(attributes: &[Attribute]) -> Result<Self> {
        Self::parse(attributes, &["rename", "dims", "codec", "schema"])
    }

    pub fn of_variant(attributes: &[Attribute]) -> Result<Self> {
        Self::parse(attributes, &["rename"])
    }

    pub fn of_type(attributes: &[Attribute]) -> Result<Self> {
        Self::parse(attributes, &["codec"])
    }

    fn parse(attributes: &[Attribute], allowed: &[&str]) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("h5la")) {
            attribute.parse_nested_meta(|meta| {
                let repeated = match allowed.iter().find(|key| meta.path.is_ident(key)) {
                    Some(&"rename") => parsed.rename.replace(meta.value()?.parse()?).is_some(),
                    Some(&"dims") => parsed.dims.replace(meta.value()?.parse()?).is_some(),
                    Some(&"codec") => parsed.codec.replace(meta.value()?.parse()?).is_some(),
                    Some(_) => parsed.schema.replace(meta.value()?.parse()?).is_some(),
                    None => return Err(meta.error(format!("expected one of {allowed:?} here"))),
                };
                if repeated { Err(meta.error("this option is given twice")) } else { Ok(()) }
            })?;
        }
        match &parsed.schema {
            Some(schema) if parsed.dims.is_some() || parsed.codec.is_some() => {
                Err(Error::new_spanned(schema, "`schema` leaves no room for `dims` or `codec`"))
            }
            _ => Ok(parsed),
        }
    }
}
