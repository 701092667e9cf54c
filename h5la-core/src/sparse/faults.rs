//! The errors for stored indices and pointers that are not valid.

use crate::error::error;
use crate::transfer::Array;
use crate::{Error, ErrorKind};

/// Rewords a failed conversion of an index or pointer, which no option can mend.
pub(super) fn invalid_index(
    array: &Array,
    error: Error,
    entry_of: impl Fn(usize) -> usize,
) -> Error {
    match error.position() {
        Some(&[position]) if error.kind() == ErrorKind::Inexact => {
            let entry = entry_of(position);
            array.locate(error!(
                Corrupt,
                "entry {entry} is {}, which is not a valid index",
                stored_value(array, entry)
            ))
        }
        _ => array.locate(error.without_position()),
    }
}

pub(super) fn out_of_bounds(array: &Array, entry: usize, base: usize, extent: usize) -> Error {
    let value = stored_value(array, entry);
    array.locate(error!(
        Corrupt,
        "entry {entry} is {value}, which is not within {base}..{}",
        extent.saturating_add(base)
    ))
}

fn stored_value(array: &Array, entry: usize) -> String {
    let range = [entry..entry + 1];
    let signed = array.read_vec::<i64>(&range).map(|value| value[0].to_string());
    let unsigned = |_| array.read_vec::<u64>(&range).map(|value| value[0].to_string());
    let float = |_| array.read_vec::<f64>(&range).map(|value| value[0].to_string());
    signed.or_else(unsigned).or_else(float).unwrap_or_else(|_| "unreadable".to_owned())
}
