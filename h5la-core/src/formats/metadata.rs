//! The small attributes and datasets by which formats describe themselves.

use crate::error::{Tuple, ensure};
use crate::raw::Node;
use crate::transfer::{Array, ArraySpec, Storage, View};
use crate::{Element, ElementType, Result, TextStyle, limits};

/// An attribute that holds one string, in a scalar or in an array of one.
pub(super) fn text_attribute(node: &Node, name: &str) -> Result<Option<String>> {
    let is_text = |array: &Array| *array.element_type() == ElementType::Text && array.len() == 1;
    let strings = Array::attribute(node, name)?
        .filter(is_text)
        .map(|array| array.to_strings())
        .transpose()?;
    Ok(strings.and_then(|mut strings| strings.pop()))
}

/// An attribute that holds one count.
pub(super) fn count_attribute(node: &Node, name: &str) -> Result<Option<usize>> {
    let read =
        |array: Array| count(&array).map_err(|error| error.context(format_args!("`{name}`")));
    Array::attribute(node, name)?.map(read).transpose()
}

/// The one extent or flag that an array holds.
pub(super) fn count(array: &Array) -> Result<usize> {
    ensure!(array.len() == 1, Corrupt, "expected one number, found {}", array.len());
    Ok(extents(array)?[0])
}

/// The dataset of this name in a group.
pub(super) fn member(group: &Node, name: &str) -> Result<Array> {
    Array::open(group.open(name)?)
}

/// Adds an attribute that holds one string.
pub(super) fn set_text_attribute(
    node: &Node,
    name: &str,
    text: &str,
    style: TextStyle,
) -> Result<()> {
    Array::create_attribute(node, name, &ArraySpec::for_strings(&[text], &[], style))?
        .write_strings(&[], &[], &[text])
}

/// Adds an attribute of numbers, stored as they are.
pub(crate) fn write_attribute(node: &Node, name: &str, values: &View) -> Result<()> {
    let array = Array::create_attribute(
        node,
        name,
        &ArraySpec::new(values.element_type().packed(), values.shape()),
    )?;
    array.write(&vec![0; values.shape().len()], values)
}

/// Adds an attribute that holds one number.
pub(super) fn set_scalar_attribute<T: Element>(node: &Node, name: &str, value: T) -> Result<()> {
    write_attribute(node, name, &View::from_slice(&[value]).with_shape(&[]))
}

/// Makes an unnamed dataset of a few extents, stored as `element`.
pub(super) fn write_extents(file: &Node, extents: &[usize], element: ElementType) -> Result<Node> {
    let array = Array::create(file, &ArraySpec::new(element, &[extents.len()]))?;
    array.write(&[0], &View::from_slice(extents))?;
    Ok(array.into_node())
}

/// Makes an unnamed dataset of strings.
pub(crate) fn write_text(
    file: &Node,
    strings: &[impl AsRef<str>],
    shape: &[usize],
    style: TextStyle,
    storage: &Storage,
) -> Result<Node> {
    let array = Array::create(
        file,
        &ArraySpec { storage: storage.clone(), ..ArraySpec::for_strings(strings, shape, style) },
    )?;
    array.write_strings(&vec![0; shape.len()], shape, strings)?;
    array.flush_if_chunked()?;
    Ok(array.into_node())
}

/// The two extents that a shape attribute or dataset holds.
pub(super) fn matrix_shape(array: &Array) -> Result<[usize; 2]> {
    ensure!(array.len() == 2, Corrupt, "expected a shape of 2 numbers, found {}", array.len());
    extents(array).map(|extents| [extents[0], extents[1]])
}

/// The stored shape of an empty column-major array, from the size that is kept in its place.
pub(super) fn empty_shape(size: &Array) -> Result<Vec<usize>> {
    let size = extents(size)?;
    ensure!(size.contains(&0), Corrupt, "an empty array has the size {}", Tuple(&size));
    Ok(size.into_iter().rev().collect())
}

/// The extents that a shape attribute or dataset holds.
fn extents(array: &Array) -> Result<Vec<usize>> {
    ensure!(array.len() <= limits::RANK, Limit, "the shape has {} axes", array.len());
    let extents = array.to_vec::<usize>().map_err(|error| error.context("invalid shape"))?;
    ensure!(
        extents.iter().all(|&len| isize::try_from(len).is_ok()),
        Limit,
        "shape {extents:?} is too large to address"
    );
    Ok(extents)
}
