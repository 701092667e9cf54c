//! Writes a box of strings.

use std::borrow::Cow;
use std::ffi::CStr;

use crate::error::{ensure, error};
use crate::raw::Window;
use crate::transfer::convert::unravel;
use crate::transfer::{Array, ArraySpec, Context, View};
use crate::{ElementType, Result, TextStyle, limits};

impl ArraySpec {
    /// An array for these strings, as wide as the longest if the style is fixed.
    pub fn for_strings(strings: &[impl AsRef<str>], shape: &[usize], style: TextStyle) -> Self {
        let width = strings.iter().map(|string| string.as_ref().len()).max().unwrap_or(0);
        Self { text: (style, width), ..Self::new(ElementType::Text, shape) }
    }
}

impl Array {
    /// Writes strings, in row-major order, into the box of shape `extent` that starts at `origin`.
    pub fn write_strings(
        &self,
        origin: &[usize],
        extent: &[usize],
        strings: &[impl AsRef<str>],
    ) -> Result<()> {
        let strings: Vec<_> = strings.iter().map(|string| string.as_ref().as_bytes()).collect();
        self.write_text(origin, extent, &strings).map_err(|error| self.locate(error))
    }

    /// As [`write_strings`](Self::write_strings), for strings that are already terminated. The
    /// caller sees to it that the file has room for them.
    pub fn write_c_strings(
        &self,
        origin: &[usize],
        extent: &[usize],
        strings: &[&CStr],
    ) -> Result<()> {
        let strings: Vec<_> = strings.iter().map(|string| string.to_bytes()).collect();
        self.store_text(origin, extent, &strings)
    }

    /// Writes strings that hold no NUL.
    fn store_text(&self, origin: &[usize], extent: &[usize], strings: &[&[u8]]) -> Result<()> {
        self.check_box(origin, extent)?;
        let (element, expected, found) = (self.element_type(), View::len_of(extent), strings.len());
        ensure!(
            *element == ElementType::Text,
            Type,
            "expected elements of {element}, found strings"
        );
        ensure!(found == expected, Shape, "expected {expected} strings, found {found}");
        if strings.is_empty() {
            return Ok(());
        }
        let Some((width, _)) = self.datatype.fixed_text else {
            let (container, window) = (self.text_container(), Window { origin, extent });
            if let Some(node) = self.own_text_node()
                && container.write_to_heaps(node, window, strings)?
            {
                return Ok(());
            }
            let window = self.dataset().map(|_| window);
            // SAFETY: there is a string for each element, and the type is a variable-length string.
            return unsafe { container.write_strings(&self.datatype.native, window, strings) };
        };
        let mut padded = vec![0u8; limits::bytes_in_memory(extent, width)?];
        for (field, string) in padded.chunks_exact_mut(width).zip(strings) {
            ensure!(
                string.len() <= width,
                Inexact,
                "{:?} is longer than {width} bytes",
                shown(string)
            );
            field[..string.len()].copy_from_slice(string);
        }
        // SAFETY: there are `width` bytes for each element.
        let fields = unsafe { View::packed(padded.as_ptr(), self.fetched_type(), extent) };
        self.write_view(origin, &fields, Context::default())
    }

    fn write_text(&self, origin: &[usize], extent: &[usize], strings: &[&[u8]]) -> Result<()> {
        /// A heap object's header, its padding, and the reference to it.
        const OVERHEAD: usize = 41;
        // With no early exit, the test vectorises.
        let has_nul = |string: &&[u8]| string.iter().fold(false, |any, &byte| any | (byte == 0));
        if let Some(index) = strings.iter().position(has_nul) {
            let string = shown(strings[index]);
            let fault = error!(InvalidInput, "HDF5 strings cannot hold NUL, as {string:?} does");
            return Err(fault.at(&unravel(index, extent)));
        }
        if let Some(node) = self.node().filter(|_| self.is_variable_text()) {
            node.secure_room_for_part(strings.iter().map(|string| string.len() + OVERHEAD).sum())?;
        }
        self.store_text(origin, extent, strings)
    }
}

fn shown(string: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(string)
}
