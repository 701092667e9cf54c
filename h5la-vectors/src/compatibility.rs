//! Whether a schema may be used on a stored vector.

use std::collections::HashMap;

use h5la_core::storage::{ensure, error};
use h5la_core::{ElementType, Result};

use crate::layout::{Layout, Member, codec, in_field, kind};

/// Compares the layout that a type asks for with the one in the file, and names the field at which
/// they part. With `some_fields`, the file's records may have more fields than the type's.
pub(crate) fn compare(wanted: &Layout, stored: &Layout, some_fields: bool) -> Result<()> {
    let is_alike = match (wanted.column(), stored.column()) {
        (Some(wanted), Some(stored)) => {
            same_element(&wanted.element, &stored.element) && wanted.dimensions == stored.dimensions
        }
        _ => wanted.kind == stored.kind,
    };
    ensure!(is_alike, Type, "expected {wanted}, but the file has {stored}");
    compare_members(wanted, stored, some_fields)?;
    ensure!(
        meaning(&wanted.codec) == meaning(&stored.codec),
        Type,
        "expected the codec {}, but the file has {}; `open_with` takes an explicit schema",
        wanted.codec,
        stored.codec
    );
    for (key, value) in &wanted.notes {
        let found = stored.note(key).unwrap_or(value);
        ensure!(found == value, Type, "expected {key} to be {value:?}, but the file has {found:?}");
        if wanted.codec == codec::ENUM && stored.note(key).is_none() {
            let moved = stored.notes.iter().find(|note| note.1 == value);
            if let Some((found, _)) = moved {
                return Err(error!(
                    Type,
                    "expected {value:?} to be {key}, but it is {found} in the file"
                ));
            }
        }
    }
    Ok(())
}

fn compare_members(wanted: &Layout, stored: &Layout, some_fields: bool) -> Result<()> {
    let mut unmatched: HashMap<&str, &Member> =
        stored.members().iter().map(|member| (member.name.as_str(), member)).collect();
    for Member { name, layout, per_item } in wanted.members() {
        match unmatched.remove(name.as_str()).filter(|found| found.per_item == *per_item) {
            Some(found) => compare(layout, &found.layout, some_fields),
            None => Err(error!(Type, "the file does not have it; it has {stored}")),
        }
        .map_err(|error| in_field(name, error))?;
    }
    match unmatched.into_keys().min() {
        Some(extra) if !(some_fields && wanted.kind == kind::RECORD) => {
            let advice = "`VecOptions::some_fields` reads only those that it has";
            Err(in_field(extra, error!(Type, "the file has it, but the type does not; {advice}")))
        }
        _ => Ok(()),
    }
}

/// Julia has several codecs for what is one thing here, such as strings and symbols, or structs
/// and named tuples. Its enums and characters also read well as their numbers.
fn meaning(codec: &str) -> &str {
    if codec.starts_with("HDF5Vectors.") { "" } else { codec }
}

/// Whether two types hold the same values, whatever their padding and order of fields.
pub(crate) fn same_element(one: &ElementType, other: &ElementType) -> bool {
    match (one, other) {
        (ElementType::Array(one, len), ElementType::Array(other, other_len)) => {
            len == other_len && same_element(one, other)
        }
        (ElementType::Compound(one), ElementType::Compound(other)) => {
            one.fields.len() == other.fields.len()
                && one.fields.iter().all(|field| {
                    let mut namesakes =
                        other.fields.iter().filter(|other| other.name == field.name);
                    namesakes.any(|other| same_element(&field.element, &other.element))
                })
        }
        _ => one == other,
    }
}
