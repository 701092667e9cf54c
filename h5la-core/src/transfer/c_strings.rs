//! Blocks of variable-length strings, moved with no allocation of h5la's own for each.

use std::ffi::CStr;
use std::ops::Range;

use super::{Array, View};
use crate::error::{ensure, error};
use crate::raw::{Container, Window};
use crate::{Dims, ElementType, Result, limits};

impl Array {
    fn variable_text(&self) -> Option<&Container> {
        let is_variable =
            *self.element_type() == ElementType::Text && self.datatype.fixed_text.is_none();
        self.dataset()
            .filter(|_| is_variable && !self.shape.is_empty())
            .map(|(_, container)| container)
    }

    /// As [`write_strings`](Self::write_strings), for strings that are already terminated.
    pub fn write_c_strings(
        &self,
        origin: &[usize],
        extent: &[usize],
        strings: &[&CStr],
    ) -> Result<()> {
        let Some(container) = self.variable_text().filter(|_| !strings.is_empty()) else {
            let strings: Vec<_> = strings.iter().map(|string| string.to_string_lossy()).collect();
            return self.write_strings(origin, extent, &strings);
        };
        self.check_box(origin, extent)?;
        ensure!(strings.len() == View::len_of(extent), Shape, "the strings do not fill the block");
        // SAFETY: there is a string for each element, and the type is a variable-length string.
        unsafe {
            container.write_strings(
                &self.datatype.native,
                Some(Window { origin, extent }),
                strings.iter().copied(),
            )
        }
    }

    /// Shows `visit` the strings that [`read_strings`](Self::read_strings) would return.
    pub fn visit_strings(
        &self,
        ranges: &[Range<usize>],
        mut visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let (origin, extent): (Dims, Dims) =
            ranges.iter().map(|range| (range.start, range.len())).unzip();
        let Some(container) =
            self.variable_text().filter(|_| self.filters().is_empty() && !extent.contains(&0))
        else {
            return self.read_strings(ranges)?.iter().try_for_each(|string| visit(string));
        };
        self.check_box(&origin, &extent)?;
        self.check_backing(limits::bytes_in_memory(&extent, size_of::<String>())?, 0)?;
        let window = Window { origin: &origin, extent: &extent };
        let invalid = |bytes: &[u8]| {
            error!(
                Corrupt,
                "the string \"{}\" is not UTF-8",
                bytes[..bytes.len().min(60)].escape_ascii()
            )
        };
        let mut decode = |bytes: &[u8]| visit(str::from_utf8(bytes).map_err(|_| invalid(bytes))?);
        // SAFETY: the count is the window's, and the type is a variable-length string.
        unsafe {
            container.visit_strings(
                &self.datatype.native,
                Some(window),
                View::len_of(&extent),
                &mut decode,
            )
        }
    }
}
