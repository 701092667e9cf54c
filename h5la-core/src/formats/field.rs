//! The fields of a compound dataset, which read as if they were the members of a group.

use super::{Format, Hints, Stored, recognise};
use crate::dense::StoredDense;
use crate::error::error;
use crate::raw::Node;
use crate::transfer::Array;
use crate::{ElementType, Result, limits};

/// The names of the fields of a compound dataset; none for any other.
pub(super) fn field_names(array: &Array) -> Vec<String> {
    match array.element_type() {
        ElementType::Compound(row) => row.fields.iter().map(|field| field.name.clone()).collect(),
        _ => Vec::new(),
    }
}

/// A field of a compound dataset that its format requires.
pub(super) fn field(array: &Array, name: &str) -> Result<Array> {
    array.field(name)?.ok_or_else(|| error!(Corrupt, "there is no field {name:?}"))
}

/// The field at a path of names. A name may itself hold a slash.
fn nested_field(array: &Array, path: &str) -> Option<Array> {
    let names = field_names(array);
    if names.iter().any(|name| name == path) {
        return array.field(path).ok()?;
    }
    names.iter().find_map(|name| {
        let rest = path.strip_prefix(name.as_str())?.strip_prefix('/')?;
        nested_field(&array.field(name).ok()??, rest)
    })
}

/// Splits a path into a compound dataset and one of its fields, if it is such a path.
pub(crate) fn find_field<'a>(parent: &Node, path: &'a str) -> Option<(Node, &'a str)> {
    let mut slashes = path.rmatch_indices('/').take(limits::TYPE_DEPTH);
    let (dataset, name) = slashes
        .find_map(|(slash, _)| Some((parent.open(&path[..slash]).ok()?, &path[slash + 1..])))?;
    nested_field(&Array::open(dataset.clone()).ok()?, name).map(|_| (dataset, name))
}

/// Describes a field that [`find_field`] found. It has the format and the order of its dataset.
pub(crate) fn recognise_field(
    dataset: &Node,
    name: &str,
    hints: Hints,
) -> Result<(Format, Stored)> {
    if let (format, Stored::Dense(whole)) = recognise(dataset, hints)?
        && let Some(array) = nested_field(&whole.array, name)
    {
        return Ok((format, Stored::Dense(StoredDense { array, ..whole })));
    }
    Err(error!(NotFound, "no such object"))
}
