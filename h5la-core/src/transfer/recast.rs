//! Arrays whose format gives their elements another meaning than their datatype does.

use std::sync::Arc;

use super::array::Home;
use super::{Array, Buffer, Converter, View};
use crate::raw::{Bytes, Datatype, Properties, StoredType};
use crate::{ElementType, Layout, Result, Spelling, TextStyle, limits};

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

    /// A vector of strings, none of which holds NUL, to be read like one in a file.
    pub(crate) fn in_memory_strings(strings: &[String]) -> Result<Self> {
        let width = strings.iter().map(String::len).max().unwrap_or(0).max(1);
        let mut padded = vec![0u8; limits::bytes_in_memory(&[strings.len()], width)?];
        for (field, string) in padded.chunks_exact_mut(width).zip(strings) {
            field[..string.len()].copy_from_slice(string.as_bytes());
        }
        let (element, shape) =
            (ElementType::Array(Arc::new(ElementType::U8), width), [strings.len()]);
        let converter = Converter::from_memory(&element, &element, false)?;
        let mut buffer = Buffer::new(&element);
        // SAFETY: there are `width` bytes for each string.
        let fields = unsafe { View::packed(padded.as_ptr(), element, &shape) };
        buffer.extend_with(&shape, |mut room| converter.convert_view(&fields, &mut room))?;
        let style = TextStyle::Fixed { utf8: true, terminated: false };
        Ok(Self::new(
            Home::Memory(Arc::new(buffer)),
            shape[..].into(),
            StoredType::interpret(Datatype::text(style, width)?)?,
            Properties::new(Layout::Compact, Vec::new()),
        ))
    }
}
