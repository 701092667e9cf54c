//! Arrays whose format gives their elements another meaning than their datatype does.

use std::sync::Arc;

use super::array::Home;
use super::{Array, Buffer, Context, Converter, View};
use crate::raw::{Bytes, Datatype, Properties, StoredType};
use crate::{Element, ElementType, Layout, Result, Spelling};

/// Strings that are not just those that HDF5 stores.
#[derive(Clone, Debug)]
pub(super) enum RecastText {
    /// A vector that has been decoded from numbers.
    Held(Arc<Vec<String>>),
    Escaped(fn(String) -> String),
}

impl Array {
    /// Unsigned bytes as bools, which reading checks. Any other array stays as it is.
    pub(crate) fn bytes_as_bools(mut self) -> Self {
        if self.datatype.element == ElementType::U8 {
            self.datatype.element = ElementType::Bool;
        }
        self
    }

    /// Pairs of small integers with these member names as complex numbers, which hold them
    /// exactly. Any other array stays as it is.
    pub(crate) fn pairs_as_complex(mut self, spelling: Spelling) -> Result<Self> {
        let ElementType::Compound(pair) = &self.datatype.element else { return Ok(self) };
        let is_small = |part: &ElementType| part.is_integer() && part.size() <= 4;
        if pair.fields.iter().map(|field| field.name.as_str()).eq(spelling.complex)
            && pair.fields.iter().all(|field| is_small(&field.element))
        {
            let element = ElementType::ComplexF64;
            let native = Datatype::new(&element, spelling)?;
            self.datatype = StoredType { element, native, bytes: Bytes::Foreign, ..self.datatype };
        }
        Ok(self)
    }

    /// An array of a shape that has no elements.
    pub(crate) fn empty(element: &ElementType, shape: &[usize]) -> Result<Self> {
        Self::in_memory(Buffer::new(element), shape)
    }

    /// A copy of values in row-major order, to be read like an array in a file.
    pub(crate) fn from_values<T: Element>(values: &[T], shape: &[usize]) -> Result<Self> {
        let element = T::element_type();
        let (converter, mut buffer) =
            (Converter::from_memory(&element, &element, false)?, Buffer::new(&element));
        buffer.extend_with(&[values.len()], |mut room| {
            converter.convert_view(&View::from_slice(values), &mut room)
        })?;
        Self::in_memory(buffer, shape)
    }

    /// A dataset of one column as a vector. Any other array stays as it is.
    pub(crate) fn column_as_vector(mut self) -> Result<Self> {
        let [_, 1] = self.shape[..] else { return Ok(self) };
        // Chunks have the axes of the dataset.
        if matches!(self.layout(), Layout::Chunked(_)) {
            let values =
                self.read_buffer(&self.pick_all(), self.element_type(), Context::default());
            return Self::in_memory_vector(values?);
        }
        self.shape.pop();
        Ok(self)
    }

    /// A vector of strings, to be read like one in a file.
    pub(crate) fn in_memory_strings(strings: Vec<String>) -> Result<Self> {
        let mut array = Self::new(
            Home::Memory(Arc::new(Buffer::new(&ElementType::U8))),
            [strings.len()][..].into(),
            StoredType::variable_text()?,
            Properties::new(Layout::Compact, Vec::new()),
        );
        array.recast_text = Some(RecastText::Held(Arc::new(strings)));
        Ok(array)
    }

    /// The same array, any strings of which go through `unescape` as they are read.
    pub(crate) fn with_escapes(mut self, unescape: fn(String) -> String) -> Self {
        self.recast_text = Some(RecastText::Escaped(unescape));
        self
    }
}
