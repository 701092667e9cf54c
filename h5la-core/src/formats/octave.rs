//! Octave's `save -hdf5`: each variable is a group of its `type` and its column-major `value`.

use super::field::field;
use super::metadata::{count, count_attribute, empty_shape, member};
use super::site::Site;
use super::{Role, Stored, matlab};
use crate::dense::StoredDense;
use crate::error::{ensure, error};
use crate::raw::Node;
use crate::sparse::{StoredSparse, StoredStructure};
use crate::transfer::Array;
use crate::{ElementType, Error, Order, Orientation, Result, limits};

const VALUE: &str = "value";
/// Marks a variable whose value is only its size.
const EMPTY: &str = "OCTAVE_EMPTY_MATRIX";

pub(super) fn is_variable(node: &Node) -> Result<bool> {
    node.has_attribute("OCTAVE_NEW_FORMAT")
}

/// The variable whose value is at this site.
pub(super) fn owner(site: &Site) -> Option<Node> {
    let parts = site.parts();
    let [owner @ .., VALUE] = &parts[..] else { return None };
    site.probe(owner).filter(|owner| is_variable(owner).unwrap_or(false))
}

fn type_name(variable: &Node) -> Result<String> {
    Ok(member(variable, "type")?.to_strings()?.pop().unwrap_or_default())
}

pub(super) fn role(node: &Node) -> Result<Option<Role>> {
    if !is_variable(node)? {
        return Ok(None);
    }
    Ok(Some(match type_name(node)?.as_str() {
        "scalar struct" => Role::Group,
        name if name.ends_with("matrix") || name.ends_with("range") => Role::Values,
        _ => Role::Other,
    }))
}

pub(super) fn describe(variable: &Node) -> Result<Stored> {
    let name = type_name(variable)?;
    let array = match name.as_str() {
        "string" | "sq_string" => Array::in_memory_strings(lines(variable)?)?,
        "cell" => Array::in_memory_strings(cells(variable)?)?,
        "range" | "double_range" => range(&variable.open(VALUE)?)?,
        // A single bool is stored as a float.
        "bool" => {
            let is_true = member(variable, VALUE)?.to_vec::<f64>()? != [0.0];
            Array::from_values(&[is_true], &[])?
        }
        _ if !name.ends_with("matrix") && !name.ends_with("scalar") => {
            return Err(error!(Unsupported, "expected a numeric array, found an Octave {name:?}"));
        }
        _ if variable.has_attribute(EMPTY)? => {
            Array::empty(&element_of(&name), &empty_shape(&member(variable, VALUE)?)?)?
        }
        _ if name.starts_with("sparse") => {
            return sparse(&variable.open(VALUE)?, &name).map(Stored::Sparse);
        }
        _ => typed(member(variable, VALUE)?, &name),
    };
    Ok(Stored::Dense(StoredDense::new(array, Order::ColumnMajor)))
}

fn typed(array: Array, type_name: &str) -> Array {
    if type_name.contains("bool") { array.bytes_as_bools() } else { array }
}

fn sparse(value: &Node, type_name: &str) -> Result<StoredSparse> {
    let vector = |name| member(value, name)?.column_as_vector();
    let (orientation, pointers, indices) = (Orientation::Columns, vector("cidx")?, vector("ridx")?);
    Ok(StoredSparse {
        shape: [count(&member(value, "nr")?)?, count(&member(value, "nc")?)?],
        structure: StoredStructure::Compressed { orientation, pointers, indices },
        values: typed(vector("data")?, type_name),
        base: 0,
    })
}

/// The row `base:increment:limit`, of which only those three numbers are stored.
fn range(value: &Node) -> Result<Array> {
    let len = count_attribute(value, "OCTAVE_RANGE_NELEM")?;
    let len = len.ok_or_else(|| error!(Corrupt, "the range does not give its length"))?;
    ensure!(len <= limits::RANGE, Limit, "the range has {len} values, over {}", limits::RANGE);
    let record = Array::open(value.clone())?;
    ensure!(record.len() == 1, Corrupt, "expected one range, found {}", record.len());
    let part = |name| Ok::<_, Error>(field(&record, name)?.to_vec::<f64>()?[0]);
    let (base, step, limit) = (part("base")?, part("increment")?, part("limit")?);
    let at = |index| if index == 0 { base } else { base + index as f64 * step };
    let mut values: Vec<f64> = (0..len).map(at).collect();
    // Rounding may carry the last value past the limit, which Octave then puts in its place.
    if let [_, .., last] = &mut values[..] {
        if (step > 0.0 && *last >= limit) || (step < 0.0 && *last <= limit) {
            *last = limit;
        }
        if base.fract() == 0.0 && step.fract() == 0.0 {
            *last = last.round();
        }
    }
    Array::from_values(&values, &[len, 1])
}

/// The rows of a char array, whose characters are the bytes of UTF-8.
fn lines(variable: &Node) -> Result<Vec<String>> {
    let array = member(variable, VALUE)?;
    if variable.has_attribute(EMPTY)? || array.is_empty() {
        return Ok(vec![String::new()]);
    }
    let &[_, rows] = array.shape() else {
        return Err(error!(Unsupported, "the char array has {} axes", array.shape().len()));
    };
    // C's `char` is signed on some machines only.
    let bytes = array.to_vec::<i16>()?;
    let decode = |row: usize| {
        String::from_utf8(bytes[row..].iter().step_by(rows).map(|&byte| byte as u8).collect())
            .map_err(|_| error!(Corrupt, "row {row} of the text is not UTF-8"))
    };
    (0..rows).map(decode).collect()
}

/// The strings of a row or column of cells. Their names are padded, and so in order.
fn cells(variable: &Node) -> Result<Vec<String>> {
    if variable.has_attribute(EMPTY)? {
        return Ok(Vec::new());
    }
    let group = variable.open(VALUE)?;
    ensure!(
        matches!(member(&group, "dims")?.to_vec::<u64>()?[..], [_, 1] | [1, _]),
        Unsupported,
        "expected a numeric array or a vector of strings, found an Octave cell array"
    );
    let read = |(index, name): (usize, &String)| {
        let cell = group.open(name)?;
        let kind = type_name(&cell)?;
        ensure!(
            kind.ends_with("string"),
            Unsupported,
            "only an Octave cell array of strings can be read, and cell {index} holds a {kind:?}"
        );
        let mut lines = lines(&cell)?;
        ensure!(lines.len() == 1, Unsupported, "cell {index} holds {} rows of text", lines.len());
        Ok(lines.remove(0))
    };
    let links = group.links()?;
    links
        .iter()
        .map(|(name, _)| name)
        .filter(|name| *name != "dims")
        .enumerate()
        .map(read)
        .collect()
}

fn element_of(type_name: &str) -> ElementType {
    match type_name.trim_start_matches("sparse ").trim_end_matches("matrix").trim_end() {
        "bool" => ElementType::Bool,
        "float" => ElementType::F32,
        "complex" => ElementType::ComplexF64,
        "float complex" => ElementType::ComplexF32,
        class => matlab::element_of(class).unwrap_or(ElementType::F64),
    }
}
