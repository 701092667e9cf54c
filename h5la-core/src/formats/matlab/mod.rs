//! MATLAB v7.3: column-major arrays, each with its class in an attribute.

mod place;
mod text;
mod write;
mod write_text;

pub(super) use self::place::target;
pub(super) use self::write::Matlab;
use super::metadata::{self, count_attribute, member, text_attribute};
use super::site::Site;
use super::{Format, Role};
use crate::dense::StoredDense;
use crate::error::error;
use crate::raw::{BoolStyle, Node, NodeKind};
use crate::sparse::{StoredSparse, StoredStructure};
use crate::transfer::Array;
use crate::{ElementType, Order, Orientation, Result, Spelling};

pub(super) const SIGNATURE: (&str, Format) = ("MATLAB 7.3", Format::Matlab);

const CLASS: &str = "MATLAB_class";
const EMPTY: &str = "MATLAB_empty";
/// Marks a sparse matrix, and gives its number of rows.
const SPARSE: &str = "MATLAB_sparse";
/// The group that holds the contents of all cells.
const REFS: &str = "#refs#";

/// The names of a sparse matrix's values, indices and pointers.
const SPARSE_NAMES: [&str; 3] = ["data", "ir", "jc"];

const SPELLING: Spelling = Spelling { bool: BoolStyle::Byte, complex: ["real", "imag"] };

const CLASSES: [(&str, ElementType); 12] = [
    ("double", ElementType::F64),
    ("single", ElementType::F32),
    ("logical", ElementType::Bool),
    ("int8", ElementType::I8),
    ("int16", ElementType::I16),
    ("int32", ElementType::I32),
    ("int64", ElementType::I64),
    ("uint8", ElementType::U8),
    ("uint16", ElementType::U16),
    ("uint32", ElementType::U32),
    ("uint64", ElementType::U64),
    ("canonical empty", ElementType::F64),
];

pub(super) fn element_of(class: &str) -> Option<ElementType> {
    CLASSES.into_iter().find(|(own, _)| *own == class).map(|(_, element)| element)
}

fn class(node: &Node) -> Result<String> {
    text_attribute(node, CLASS)?.ok_or_else(|| error!(Corrupt, "expected a string in `{CLASS}`"))
}

pub(super) fn is_variable(node: &Node) -> Result<bool> {
    node.has_attribute(CLASS)
}

pub(super) fn is_bookkeeping(site: &Site) -> bool {
    matches!(site.parts()[..], [REFS | "#subsystem#"])
}

pub(super) fn role(node: &Node) -> Result<Option<Role>> {
    if node.has_attribute(SPARSE)? {
        return Ok(Some(Role::Values));
    }
    let role = |class: String| match node.kind() {
        NodeKind::Group if class == "struct" => Role::Group,
        NodeKind::Dataset if element_of(&class).is_some() => Role::Values,
        _ => Role::Other,
    };
    Ok(text_attribute(node, CLASS)?.map(role))
}

/// The stored shape of an empty array, whose dataset holds its size in place of values.
fn empty_shape(dataset: &Node, array: &Array) -> Result<Option<Vec<usize>>> {
    let is_empty = count_attribute(dataset, EMPTY)?.unwrap_or(0) > 0;
    is_empty.then(|| metadata::empty_shape(array)).transpose()
}

fn typed(array: Array, element: &ElementType) -> Result<Array> {
    match element {
        ElementType::Bool => Ok(array.bytes_as_bools()),
        _ => array.pairs_as_complex(SPELLING),
    }
}

pub(super) fn dense(dataset: &Node, array: Array) -> Result<StoredDense> {
    let class = class(dataset)?;
    let array = match (element_of(&class), class.as_str()) {
        (Some(element), _) => match empty_shape(dataset, &array)? {
            Some(shape) => Array::empty(&element, &shape)?,
            None => typed(array, &element)?,
        },
        (None, "char") => Array::in_memory_strings(text::rows(dataset, &array)?)?,
        (None, "cell") => Array::in_memory_strings(text::cells(dataset, &array)?)?,
        // An object's dataset holds numbers too, but they are only its address.
        (None, _) => {
            return Err(error!(Unsupported, "expected a numeric array, found a MATLAB {class:?}"));
        }
    };
    Ok(StoredDense { may_be_scalar: true, ..StoredDense::new(array, Order::ColumnMajor) })
}

pub(super) fn sparse(group: &Node) -> Result<Option<StoredSparse>> {
    let Some(rows) = count_attribute(group, SPARSE)? else { return Ok(None) };
    let (class, [values, indices, pointers]) = (class(group)?, SPARSE_NAMES);
    let element = element_of(&class)
        .ok_or_else(|| error!(Unsupported, "a sparse matrix has the class {class:?}"))?;
    // A matrix with no entries has only its pointers.
    let entries = |name, element: &ElementType| {
        group.find(name)?.map_or_else(|| Array::empty(element, &[0]), Array::open)
    };
    let (values, indices) =
        (typed(entries(values, &element)?, &element)?, entries(indices, &ElementType::U64)?);
    let pointers = member(group, pointers)?;
    let shape = [rows, pointers.len().saturating_sub(1)];
    let structure =
        StoredStructure::Compressed { orientation: Orientation::Columns, pointers, indices };
    Ok(Some(StoredSparse { shape, structure, values, base: 0 }))
}
