//! Reads a selection of strings.

use std::ops::Range;

use crate::error::{ensure, error};
use crate::raw::{Elements, TextBudget};
use crate::transfer::convert::unravel;
use crate::transfer::filters::require_filters;
use crate::transfer::recast::RecastText;
use crate::transfer::tiles::{Cell, Selected, Tile, Tiles};
use crate::transfer::{Array, Buffer, Callback, Context, Converter, Monitor, Pick, View};
use crate::{Dims, ElementType, Result, limits};

/// So many strings are fetched at a time, unless one chunk has more.
const TILE_STRINGS: usize = 1 << 14;

impl Array {
    /// Reads all strings, in row-major order.
    pub fn to_strings(&self) -> Result<Vec<String>> {
        self.pick_strings(&self.pick_all(), None).map_err(|error| self.locate(error))
    }

    /// Shows `visit` the strings at `ranges`, one range for each axis, in row-major order.
    pub fn visit_strings(
        &self,
        ranges: &[Range<usize>],
        mut visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let picks = self.resolve(ranges)?;
        let count = self.count_strings(&picks)?;
        // One tile keeps the order.
        self.for_each_string(&picks, count, usize::MAX, None, |_, string| visit(string))
    }

    pub(crate) fn pick_strings(
        &self,
        picks: &[Pick],
        progress: Option<&Callback>,
    ) -> Result<Vec<String>> {
        let (count, mut strings) = (self.count_strings(picks)?, Vec::new());
        crate::transfer::reserve(&mut strings, count)?;
        self.for_each_string(picks, count, TILE_STRINGS, progress, |position, string| {
            if position == strings.len() {
                strings.push(string.to_owned());
            } else {
                put_out_of_turn(&mut strings, position, string);
            }
            Ok(())
        })?;
        Ok(strings)
    }

    fn count_strings(&self, picks: &[Pick]) -> Result<usize> {
        // h5py stores an empty list of strings as floats.
        if self.is_empty() {
            return Ok(0);
        }
        let (found, shape): (_, Dims) =
            (self.element_type(), picks.iter().map(Pick::len).collect());
        ensure!(*found == ElementType::Text, Type, "expected strings, found {found}");
        self.check_backing(limits::bytes_in_memory(&shape, size_of::<String>())?, 0)?;
        Ok(View::len_of(&shape))
    }

    /// Gives `visit` each string with its row-major position in the selection.
    fn for_each_string(
        &self,
        picks: &[Pick],
        count: usize,
        tile_strings: usize,
        progress: Option<&Callback>,
        mut visit: impl FnMut(usize, &str) -> Result<()>,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let unescape = match &self.recast_text {
            Some(RecastText::Held(strings)) => {
                let mut picked = picks[0].ranges().flat_map(|range| &strings[range]).enumerate();
                return picked.try_for_each(|(position, string)| visit(position, string));
            }
            Some(RecastText::Escaped(unescape)) => Some(unescape),
            None => None,
        };
        let shape: Dims = picks.iter().map(Pick::len).collect();
        let monitor = Monitor::new(progress, count);
        let context = Context { monitor: monitor.as_ref(), ..Context::default() };
        let decode = |position: usize, bytes: &[u8]| match (as_text(bytes), unescape) {
            (Some(string), None) => visit(position, string),
            (Some(string), Some(unescape)) => visit(position, &unescape(string.to_owned())),
            (None, _) => Err(not_text(bytes).at(&unravel(position, &shape))),
        };
        match self.datatype.fixed_text {
            Some(style) => self.fixed_strings(picks, &shape, style, context, decode),
            None => self.variable_strings(picks, &shape, tile_strings, context, decode),
        }
    }

    fn fixed_strings(
        &self,
        picks: &[Pick],
        shape: &[usize],
        (width, is_space_padded): (usize, bool),
        context: Context,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let element = self.fetched_type();
        let (mut padded, converter) =
            (Buffer::new(&element), Converter::from_memory(&element, &element, false)?);
        padded
            .extend_with(shape, |mut room| self.read_with(&converter, picks, &mut room, context))?;
        // SAFETY: the buffer was just filled with bytes.
        let bytes = unsafe { std::slice::from_raw_parts(padded.at(0), padded.len() * width) };
        let len = |field: &[u8]| match is_space_padded {
            true => field.iter().rposition(|byte| !b" \0".contains(byte)).map_or(0, |at| at + 1),
            // SAFETY: the call reads no more than the field.
            false => unsafe { libc::strnlen(field.as_ptr().cast(), width) },
        };
        let mut fields = bytes.chunks_exact(width).enumerate();
        fields.try_for_each(|(position, field)| visit(position, &field[..len(field)]))
    }

    fn variable_strings(
        &self,
        picks: &[Pick],
        shape: &[usize],
        tile_strings: usize,
        context: Context,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (container, is_attribute) = (self.text_container(), self.dataset().is_none());
        let spans: Dims = picks.iter().map(|pick| pick.bounds().len()).collect();
        let cells = Cell::chunks(&self.slab_extents(&spans, tile_strings), is_attribute);
        let (tiles, mut budget) = (Tiles::new(picks, &cells), TextBudget::default());
        let mut read = |elements: Elements| {
            // SAFETY: the type is one variable-length string, and a selection is of the array.
            unsafe {
                container.read_strings(
                    &self.datatype.native,
                    elements,
                    self.own_text_node(),
                    &mut budget,
                )
            }
            .or_else(|failure| require_filters(self.filters()).and(Err(failure)))
        };
        for tile in (0..tiles.count()).map(|number| tiles.get(number)) {
            let positions = flatten(tile.selected.iter().map(Selected::targets), shape);
            if tile.is_full() || is_attribute {
                let strings = read(match is_attribute {
                    true => Elements::All(self.len()),
                    false => Elements::Box(tile.window()),
                })?;
                let mut pairs = numbers_within(&tile).into_iter().zip(positions);
                pairs.try_for_each(|(number, position)| visit(position, strings.get(number)))?;
            } else {
                let mut pairs: Vec<_> = numbers_within(&tile).into_iter().zip(positions).collect();
                pairs.sort_unstable();
                let repeats = || pairs.chunk_by(|a, b| a.0 == b.0);
                let point = |repeat: &[(usize, usize)]| {
                    let within = unravel(repeat[0].0, &tile.extent);
                    within.into_iter().zip(&tile.origin).map(|(index, at)| (at + index) as u64)
                };
                let points: Vec<u64> = repeats().flat_map(point).collect();
                let strings = read(Elements::Points(&points, shape.len()))?;
                for (number, repeat) in repeats().enumerate() {
                    repeat.iter().try_for_each(|pair| visit(pair.1, strings.get(number)))?;
                }
            }
            context.advance(tile.selected_len())?;
        }
        Ok(())
    }
}

#[inline(never)]
fn put_out_of_turn(strings: &mut Vec<String>, position: usize, string: &str) {
    strings.resize_with(strings.len().max(position + 1), String::new);
    strings[position] = string.to_owned();
}

/// For short strings, the test for ASCII costs less than that for UTF-8.
#[inline]
fn as_text(bytes: &[u8]) -> Option<&str> {
    match bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8.
        true => Some(unsafe { str::from_utf8_unchecked(bytes) }),
        false => str::from_utf8(bytes).ok(),
    }
}

#[cold]
fn not_text(bytes: &[u8]) -> crate::Error {
    error!(Corrupt, "the string \"{}\" is not UTF-8", bytes[..bytes.len().min(60)].escape_ascii())
}

/// The row-major numbers of a tile's selected elements within its box.
fn numbers_within(tile: &Tile) -> Vec<usize> {
    let axes = tile.selected.iter().zip(&tile.origin);
    flatten(axes.map(|(axis, &at)| axis.sources().map(move |index| index - at)), &tile.extent)
}

/// The row-major numbers, in an array of this shape, of every combination of the axes' indices.
fn flatten(axes: impl Iterator<Item = impl Iterator<Item = usize>>, shape: &[usize]) -> Vec<usize> {
    let mut axes = axes.map(Vec::from_iter).zip(shape);
    let first = axes.next().map_or_else(|| vec![0], |(indices, _)| indices);
    axes.fold(first, |outer, (indices, len)| {
        outer
            .iter()
            .flat_map(|outer| indices.iter().map(move |index| outer * len + index))
            .collect()
    })
}
