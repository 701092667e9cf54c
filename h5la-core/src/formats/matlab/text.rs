//! MATLAB's text: arrays of UTF-16 code units, and cells of those.

use super::{class, empty_shape};
use crate::error::{Tuple, ensure, error};
use crate::raw::Node;
use crate::transfer::Array;
use crate::{ElementType, Result};

/// The rows of a char array. An empty one is the empty string.
pub(super) fn rows(dataset: &Node, array: &Array) -> Result<Vec<String>> {
    if array.is_empty() || empty_shape(dataset, array)?.is_some() {
        return Ok(vec![String::new()]);
    }
    let &[_, rows] = array.shape() else {
        return Err(error!(Unsupported, "the char array has {} axes", array.shape().len()));
    };
    // Other writers store whole code points where UTF-16 would need two units.
    let is_wide = *array.element_type() == ElementType::U32;
    let units = array.to_vec::<u32>()?;
    let decode = |row: usize| {
        let units = units[row..].iter().step_by(rows);
        let text: Option<String> = match is_wide {
            true => units.map(|&unit| char::from_u32(unit)).collect(),
            false => units
                .map(|&unit| u16::try_from(unit).ok())
                .collect::<Option<Vec<_>>>()
                .and_then(|units| String::from_utf16(&units).ok()),
        };
        let mut text =
            text.ok_or_else(|| error!(Corrupt, "row {row} of the text is not Unicode"))?;
        text.truncate(text.trim_end_matches('\0').len());
        ensure!(!text.contains('\0'), Unsupported, "row {row} of the text holds a NUL character");
        Ok(text)
    };
    (0..rows).map(decode).collect()
}

/// The strings of a row or column of cells.
pub(super) fn cells(dataset: &Node, array: &Array) -> Result<Vec<String>> {
    if empty_shape(dataset, array)?.is_some() {
        return Ok(Vec::new());
    }
    ensure!(
        matches!(array.shape(), [_, 1] | [1, _]),
        Unsupported,
        "expected a numeric array or a vector of strings, found a MATLAB cell array stored as {}",
        Tuple(array.shape())
    );
    let read = |(index, reference)| {
        let cell = dataset.dereference(reference)?;
        let class = class(&cell)?;
        ensure!(
            matches!(class.as_str(), "char" | "canonical empty"),
            Unsupported,
            "only a MATLAB cell array of strings can be read, and cell {index} holds a {class:?}"
        );
        let mut lines = rows(&cell, &Array::open(cell.clone())?)?;
        ensure!(lines.len() == 1, Unsupported, "cell {index} holds {} rows of text", lines.len());
        Ok(lines.remove(0))
    };
    dataset.references(None)?.into_iter().enumerate().map(read).collect()
}
