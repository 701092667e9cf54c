//! Reads and writes strings of any stored style.

use std::ffi::CStr;
use std::ops::Range;

use super::array::Home;
use super::convert::unravel;
use super::filters::require_filters;
use super::recast::RecastText;
use super::{Array, ArraySpec, Buffer, Context, Converter, Pick, View};
use crate::error::{ensure, error};
use crate::raw::{Container, Rows, Window};
use crate::{Dims, ElementType, Result, TextStyle, limits};

impl ArraySpec {
    /// An array for these strings, as wide as the longest if the style is fixed.
    pub fn for_strings(strings: &[impl AsRef<str>], shape: &[usize], style: TextStyle) -> Self {
        let width = strings.iter().map(|string| string.as_ref().len()).max().unwrap_or(0);
        Self { text: (style, width), ..Self::new(ElementType::Text, shape) }
    }
}

impl Array {
    /// Reads the strings at `ranges`, one range for each axis, in row-major order.
    pub fn read_strings(&self, ranges: &[Range<usize>]) -> Result<Vec<String>> {
        self.pick_strings(&self.resolve(ranges)?).map_err(|error| self.locate(error))
    }

    /// Reads all strings, in row-major order.
    pub fn to_strings(&self) -> Result<Vec<String>> {
        self.pick_strings(&self.pick_all()).map_err(|error| self.locate(error))
    }

    pub(crate) fn pick_strings(&self, picks: &[Pick]) -> Result<Vec<String>> {
        Ok(match &self.recast_text {
            None => self.stored_strings(picks)?,
            Some(RecastText::Held(strings)) => {
                picks[0].ranges().flat_map(|range| &strings[range]).cloned().collect()
            }
            Some(RecastText::Escaped(unescape)) => {
                self.stored_strings(picks)?.into_iter().map(unescape).collect()
            }
        })
    }

    fn stored_strings(&self, picks: &[Pick]) -> Result<Vec<String>> {
        let shape: Dims = picks.iter().map(Pick::len).collect();
        // h5py stores an empty list of strings as floats.
        if self.is_empty() || (shape.contains(&0) && *self.element_type() == ElementType::Text) {
            return Ok(Vec::new());
        }
        ensure!(
            *self.element_type() == ElementType::Text,
            Type,
            "expected strings, found {}",
            self.element_type()
        );
        self.check_backing(limits::bytes_in_memory(&shape, size_of::<String>())?, 0)?;
        let strings = match self.datatype.fixed_text {
            Some((width, is_space_padded)) => {
                self.fixed_strings(picks, &shape, width, is_space_padded)?
            }
            None => self.variable_strings(picks, &shape)?,
        };
        let decode = |(index, bytes)| {
            String::from_utf8(bytes).map_err(|invalid| {
                let escaped = invalid.as_bytes()[..invalid.as_bytes().len().min(60)].escape_ascii();
                error!(Corrupt, "the string \"{escaped}\" is not UTF-8").at(&unravel(index, &shape))
            })
        };
        strings.into_iter().enumerate().map(decode).collect()
    }

    fn fixed_strings(
        &self,
        picks: &[Pick],
        shape: &[usize],
        width: usize,
        is_space_padded: bool,
    ) -> Result<Vec<Vec<u8>>> {
        let element = self.fetched_type();
        let (mut padded, converter) =
            (Buffer::new(&element), Converter::from_memory(&element, &element, false)?);
        padded.extend_with(shape, |mut room| {
            self.read_with(&converter, picks, &mut room, Context::default())
        })?;
        // SAFETY: the buffer was just filled with bytes.
        let bytes = unsafe { std::slice::from_raw_parts(padded.at(0), padded.len() * width) };
        let trim = |field: &[u8]| match is_space_padded {
            true => field[..field
                .iter()
                .rposition(|byte| !b" \0".contains(byte))
                .map_or(0, |last| last + 1)]
                .to_vec(),
            false => field[..field.iter().position(|&byte| byte == 0).unwrap_or(width)].to_vec(),
        };
        Ok(bytes.chunks_exact(width).map(trim).collect())
    }

    pub(crate) fn is_variable_text(&self) -> bool {
        *self.element_type() == ElementType::Text && self.datatype.fixed_text.is_none()
    }

    /// Overwrites variable-length strings with none, which frees them.
    pub(crate) fn clear_strings(&self) -> Result<()> {
        assert!(self.is_variable_text());
        let nulls = Buffer::zeroed(&<usize as crate::Element>::element_type(), self.len())?;
        let rows = Rows::single(nulls.at(0), nulls.len() * size_of::<usize>());
        // SAFETY: there is a pointer for each element, and null stands for no string.
        unsafe { self.container().write(&self.datatype.native, None, rows) }
    }

    fn container(&self) -> &Container {
        let (Home::Dataset(_, container) | Home::Whole(_, container)) = &self.home else {
            unreachable!("arrays in memory hold no strings");
        };
        container
    }

    fn variable_strings(&self, picks: &[Pick], shape: &[usize]) -> Result<Vec<Vec<u8>>> {
        let is_partial = self.dataset().is_some();
        let bounds =
            |axis: usize| if is_partial { picks[axis].bounds() } else { 0..self.shape[axis] };
        let (origin, extent): (Dims, Dims) =
            (0..picks.len()).map(|axis| (bounds(axis).start, bounds(axis).len())).unzip();
        self.check_backing(limits::bytes_in_memory(&extent, size_of::<String>())?, 0)?;
        let window = is_partial.then_some(Window { origin: &origin, extent: &extent });
        // SAFETY: the count is the window's, and the type is a variable-length string.
        let block = unsafe {
            self.container().read_strings(&self.datatype.native, window, View::len_of(&extent))
        }
        .or_else(|failure| require_filters(self.filters()).and(Err(failure)))?;
        if (0..picks.len()).all(|axis| picks[axis] == Pick::range(bounds(axis))) {
            return Ok(block);
        }
        let pick = |number| {
            let position = unravel(number, shape);
            let index = (0..picks.len()).fold(0, |index, axis| {
                index * extent[axis] + picks[axis].get(position[axis]) - origin[axis]
            });
            block[index].clone()
        };
        Ok((0..View::len_of(shape)).map(pick).collect())
    }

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

    fn write_text(
        &self,
        origin: &[usize],
        extent: &[usize],
        strings: &mut dyn ExactSizeIterator<Item = &str>,
    ) -> Result<()> {
        self.check_box(origin, extent)?;
        ensure!(
            *self.element_type() == ElementType::Text,
            Type,
            "expected elements of {}, found strings",
            self.element_type()
        );
        ensure!(
            strings.len() == View::len_of(extent),
            Shape,
            "expected {} strings, found {}",
            View::len_of(extent),
            strings.len()
        );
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
        if ends.is_empty() {
            return Ok(());
        }
        let strings = [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| {
            // SAFETY: the only NUL in each string is its last byte.
            unsafe { CStr::from_bytes_with_nul_unchecked(&terminated[start..end]) }
        });
        let Some((width, _)) = self.datatype.fixed_text else {
            /// A heap object's header, its padding, and the reference to it.
            const OVERHEAD: usize = 40;
            let bytes = terminated.len() + ends.len() * OVERHEAD;
            self.node().map_or(Ok(()), |node| node.secure_room_for_part(bytes))?;
            let window = self.dataset().map(|_| Window { origin, extent });
            // SAFETY: there is a string for each element, and the type is a variable-length string.
            return unsafe {
                self.container().write_strings(&self.datatype.native, window, strings)
            };
        };
        let mut padded = vec![0u8; limits::bytes_in_memory(extent, width)?];
        for (field, string) in padded.chunks_exact_mut(width).zip(strings) {
            let bytes = string.to_bytes();
            ensure!(bytes.len() <= width, Inexact, "{string:?} is longer than {width} bytes");
            field[..bytes.len()].copy_from_slice(bytes);
        }
        // SAFETY: there are `width` bytes for each element.
        self.write_view(
            origin,
            &unsafe { View::packed(padded.as_ptr(), self.fetched_type(), extent) },
            Context::default(),
        )
    }
}
