//! The small datasets that make up a vector's metadata.

use h5la_core::storage::{Array, ArraySpec, Node, NodeKind, TextStyle, View, ensure, error};
use h5la_core::{Element, ElementType, Result};

use super::SPELLING;
use crate::limits;

/// Gives a new array its name.
pub(super) fn link(group: &Node, name: &str, array: &Array) -> Result<()> {
    group.link(name, node_of(array))
}

pub(super) fn node_of(array: &Array) -> &Node {
    array.node().expect("a vector's arrays are datasets")
}

/// Opens a member that the layout requires.
pub(super) fn required(group: &Node, name: &str, kind: NodeKind) -> Result<Node> {
    // Looking first would take a call more.
    let member = group.open(name).map(Some).or_else(|_| group.find(name))?;
    let member = member.filter(|member| member.kind() == kind);
    let noun = if kind == NodeKind::Group { "group" } else { "dataset" };
    member.ok_or_else(|| error!(Corrupt, "the {noun} {name:?} is missing"))
}

pub(super) fn write_text(group: &Node, name: &str, text: &str) -> Result<()> {
    let style = TextStyle::Fixed { utf8: true, terminated: true };
    let array = Array::create(group, &ArraySpec::for_strings(&[text], &[], style))?;
    array.write_strings(&[], &[], &[text])?;
    link(group, name, &array)
}

pub(super) fn write_texts(group: &Node, name: &str, texts: &[&str]) -> Result<()> {
    let array = Array::create(group, &ArraySpec::new(ElementType::Text, &[texts.len()]))?;
    array.write_strings(&[0], &[texts.len()], texts)?;
    link(group, name, &array)
}

pub(super) fn write_values<T: Element>(
    group: &Node,
    name: &str,
    shape: &[usize],
    values: &[T],
) -> Result<()> {
    let mut spec = ArraySpec::new(T::element_type(), shape);
    spec.spelling = SPELLING;
    let array = Array::create(group, &spec)?;
    let view = View::from_slice(values).reshaped(shape).expect("the shape is that of the values");
    array.write(&vec![0; shape.len()], &view)?;
    link(group, name, &array)
}

fn open(group: &Node, name: &str, rank: usize) -> Result<Array> {
    let array = Array::open(required(group, name, NodeKind::Dataset)?)?;
    let shape = array.shape();
    ensure!(shape.len() == rank, Corrupt, "{name:?} has shape {shape:?}, not {rank} axes");
    ensure!(array.len() <= 4 * limits::NODES, Limit, "{name:?} has {} entries", array.len());
    Ok(array)
}

pub(super) fn read_text(group: &Node, name: &str) -> Result<String> {
    Ok(open(group, name, 0)?.to_strings()?.concat())
}

pub(super) fn read_texts(group: &Node, name: &str) -> Result<Vec<String>> {
    open(group, name, 1)?.to_strings()
}

pub(super) fn read_values<T: Element>(group: &Node, name: &str) -> Result<Vec<T>> {
    open(group, name, 1)?.to_vec()
}

/// A number that is rewritten in place.
pub(super) struct Counter(Array);

impl Counter {
    pub fn create(group: &Node, name: &str) -> Result<Self> {
        let array = Array::create_counter(group)?;
        link(group, name, &array).map(|()| Self(array))
    }

    pub fn open(group: &Node, name: &str) -> Result<Self> {
        Self::new(open(group, name, 0)?, name)
    }

    pub fn new(array: Array, name: &str) -> Result<Self> {
        let is_valid = array.shape().is_empty() && *array.element_type() == ElementType::I64;
        ensure!(is_valid, Corrupt, "{name:?} is not a scalar i64");
        Ok(Self(array))
    }

    pub fn get(&self) -> Result<i64> {
        Ok(self.0.to_vec()?[0])
    }

    /// Changes the number, and hands it to the operating system.
    pub fn set(&self, value: i64) -> Result<()> {
        let value = [value];
        self.0
            .write(&[], &View::from_slice(&value).reshaped(&[]).expect("one value is a scalar"))?;
        self.0.flush()
    }
}
