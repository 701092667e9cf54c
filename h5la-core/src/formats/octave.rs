//! Octave's `save -hdf5`: each variable is a group of its `type` and its column-major `value`.

use super::metadata::{count, empty_shape, member};
use super::site::Site;
use super::{Role, Stored, matlab};
use crate::dense::StoredDense;
use crate::error::error;
use crate::raw::Node;
use crate::sparse::{StoredSparse, StoredStructure};
use crate::transfer::{Array, Context};
use crate::{ElementType, Order, Orientation, Result};

const VALUE: &str = "value";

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
        name if name.ends_with("matrix") => Role::Matrix,
        _ => Role::Other,
    }))
}

pub(super) fn describe(variable: &Node) -> Result<Stored> {
    let name = type_name(variable)?;
    let typed = |array: Array| if name.contains("bool") { array.bytes_as_bools() } else { array };
    if name.starts_with("sparse") {
        let value = variable.open(VALUE)?;
        // Each array is stored as one column, which only a copy turns into a vector.
        let vector = |name| {
            let array = member(&value, name)?;
            array.converter_to(array.element_type(), false)?;
            let values =
                array.read_buffer(&array.pick_all(), array.element_type(), Context::default());
            Array::in_memory_vector(values?)
        };
        let shape = [count(&member(&value, "nr")?)?, count(&member(&value, "nc")?)?];
        let (orientation, pointers, indices) =
            (Orientation::Columns, vector("cidx")?, vector("ridx")?);
        let structure = StoredStructure::Compressed { orientation, pointers, indices };
        return Ok(Stored::Sparse(StoredSparse {
            shape,
            structure,
            values: typed(vector("data")?),
            base: 0,
        }));
    }
    if !name.ends_with("matrix") && !name.ends_with("scalar") && name != "bool" {
        return Err(error!(Unsupported, "expected a numeric array, found an Octave {name:?}"));
    }
    let mut array = member(variable, VALUE)?;
    array = match variable.has_attribute("OCTAVE_EMPTY_MATRIX")? {
        true => Array::empty(&element_of(&name), &empty_shape(&array)?)?,
        false => typed(array),
    };
    Ok(Stored::Dense(StoredDense::new(array, Order::ColumnMajor)))
}

fn element_of(type_name: &str) -> ElementType {
    match type_name.trim_end_matches("matrix").trim_end() {
        "bool" => ElementType::Bool,
        "float" => ElementType::F32,
        "complex" => ElementType::ComplexF64,
        "float complex" => ElementType::ComplexF32,
        class => matlab::element_of(class).unwrap_or(ElementType::F64),
    }
}
