//! Writes a box of strings.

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
        self.write_text(origin, extent, &mut strings.iter().map(AsRef::as_ref))
            .map_err(|error| self.locate(error))
    }

    /// As [`write_strings`](Self::write_strings), for strings that are already terminated. The
    /// caller sees to it that the file has room for them.
    pub fn write_c_strings(
        &self,
        origin: &[usize],
        extent: &[usize],
        strings: &[&CStr],
    ) -> Result<()> {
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
            let window = self.dataset().map(|_| Window { origin, extent });
            // SAFETY: there is a string for each element, and the type is a variable-length string.
            return unsafe {
                self.text_container().write_strings(&self.datatype.native, window, strings)
            };
        };
        let mut padded = vec![0u8; limits::bytes_in_memory(extent, width)?];
        for (field, string) in padded.chunks_exact_mut(width).zip(strings) {
            let bytes = string.to_bytes();
            ensure!(bytes.len() <= width, Inexact, "{string:?} is longer than {width} bytes");
            field[..bytes.len()].copy_from_slice(bytes);
        }
        // SAFETY: there are `width` bytes for each element.
        let fields = unsafe { View::packed(padded.as_ptr(), self.fetched_type(), extent) };
        self.write_view(origin, &fields, Context::default())
    }

    fn write_text(
        &self,
        origin: &[usize],
        extent: &[usize],
        strings: &mut dyn ExactSizeIterator<Item = &str>,
    ) -> Result<()> {
        /// A heap object's header, its padding, and the reference to it.
        const OVERHEAD: usize = 40;
        // One buffer for all, each with its terminator.
        let (mut terminated, mut ends) = (Vec::new(), Vec::with_capacity(strings.len()));
        for (index, string) in strings.enumerate() {
            if string.contains('\0') {
                let fault =
                    error!(InvalidInput, "HDF5 strings cannot hold NUL, as {string:?} does");
                return Err(fault.at(&unravel(index, extent)));
            }
            terminated.extend_from_slice(string.as_bytes());
            terminated.push(0);
            ends.push(terminated.len());
        }
        if let Some(node) = self.node().filter(|_| self.is_variable_text()) {
            node.secure_room_for_part(terminated.len() + ends.len() * OVERHEAD)?;
        }
        let strings = [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| {
            // SAFETY: the only NUL in each string is its last byte.
            unsafe { CStr::from_bytes_with_nul_unchecked(&terminated[start..end]) }
        });
        self.write_c_strings(origin, extent, &strings.collect::<Vec<_>>())
    }
}
