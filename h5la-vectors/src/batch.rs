//! Encoded values in memory, arranged as their layout is.

use std::any::TypeId;
use std::ffi::CStr;
use std::ops::Range;
use std::{fmt, slice};

use h5la_core::storage::{View, ViewMut, ensure, error};
use h5la_core::{Element, ElementType, Result};

use crate::buffer::{ALIGNMENT, Buffer};
use crate::layout::{Column, Layout, in_field};

/// Any number of encoded elements: what a [`Schema`](crate::Schema) encodes into and decodes from,
/// and what the store writes and reads.
///
/// A batch has the tree shape of its [`Layout`]. For a column it holds the values of all rows,
/// back to back. For a group it holds a batch for each member, in the layout's order.
#[derive(Clone)]
pub struct Batch {
    /// Holds only valid values of `element`.
    pub(crate) buffer: Buffer,
    element: Option<ElementType>,
    pub(crate) rust_type: Option<TypeId>,
    /// Each string is followed by a NUL, as libhdf5 takes it.
    text: String,
    /// The ends of a column's strings, or of a group's runs.
    pub(crate) stops: Vec<usize>,
    pub(crate) members: Vec<Batch>,
}

impl Batch {
    /// An empty batch for this layout.
    pub fn new(layout: &Layout) -> Self {
        let members = layout.members().iter().map(|member| Self::new(&member.layout));
        Self::with_members(layout.column(), members.collect())
    }

    pub(crate) fn of_column(column: &Column) -> Self {
        Self::with_members(Some(column), Vec::new())
    }

    fn with_members(column: Option<&Column>, members: Vec<Self>) -> Self {
        Self {
            buffer: Buffer::default(),
            element: column.map(|column| column.element.clone()),
            rust_type: column.and_then(|column| column.rust_type),
            text: String::new(),
            stops: Vec::new(),
            members,
        }
    }

    /// The batch of a group's member.
    ///
    /// # Panics
    ///
    /// If the layout has no member at this index.
    #[inline]
    pub fn member(&self, index: usize) -> &Self {
        &self.members[index]
    }

    /// The batch of a group's member, to add to.
    ///
    /// # Panics
    ///
    /// If the layout has no member at this index.
    #[inline]
    pub fn member_mut(&mut self, index: usize) -> &mut Self {
        &mut self.members[index]
    }

    #[inline]
    pub(crate) fn expect<T: Element>(&self) -> Result<()> {
        const { assert!(align_of::<T>() <= ALIGNMENT, "the element is too strictly aligned") };
        if self.rust_type == Some(TypeId::of::<T>()) {
            return Ok(());
        }
        self.expect_element(&T::element_type())
    }

    pub(crate) fn holds(&self, element: &ElementType) -> bool {
        self.element.as_ref() == Some(element)
    }

    #[inline]
    fn expect_text(&self) -> Result<()> {
        if matches!(self.element, Some(ElementType::Text)) {
            Ok(())
        } else {
            self.expect_element(&ElementType::Text)
        }
    }

    fn expect_element(&self, wanted: &ElementType) -> Result<()> {
        match &self.element {
            Some(element) if element == wanted => Ok(()),
            Some(element) => Err(error!(Type, "the column holds {element}, not {wanted}")),
            None => Err(error!(Type, "the layout has a group here, not a column of {wanted}")),
        }
    }

    /// Adds values to a column.
    #[inline]
    pub fn push_values<T: Element>(&mut self, values: &[T]) -> Result<()> {
        self.expect::<T>()?;
        self.buffer.extend(values);
        Ok(())
    }

    /// Adds values to a column, as they are computed.
    #[inline]
    pub(crate) fn push_each<T: Element>(
        &mut self,
        values: impl ExactSizeIterator<Item = T>,
    ) -> Result<()> {
        self.expect::<T>()?;
        self.buffer.extend_each(values);
        Ok(())
    }

    /// Adds the values of a view to a column, in row-major order. They convert to the column's
    /// type if they survive exactly.
    pub fn push_view(&mut self, view: &View<'_>) -> Result<()> {
        let element = self.element.as_ref().filter(|element| element.size() > 0);
        let element =
            element.ok_or_else(|| error!(Type, "the layout has no column of numbers here"))?;
        let bytes = view.len().saturating_mul(element.size());
        let end = self.buffer.try_reserve(bytes)?;
        // SAFETY: there is room for the values, which either way become valid ones of `element`.
        unsafe {
            match view.packed_start().filter(|_| view.element_type() == element) {
                _ if bytes == 0 => {}
                Some(start) => end.copy_from_nonoverlapping(start, bytes),
                None => {
                    view.copy_to(ViewMut::from_raw_parts(end, element.clone(), view.shape()))?
                }
            }
            self.buffer.set_len(self.buffer.len() + bytes);
        }
        Ok(())
    }

    /// A range of a column's values. It counts values, not rows.
    #[inline]
    pub fn values<T: Element>(&self, range: Range<usize>) -> Result<&[T]> {
        self.expect::<T>()?;
        let len = self.buffer.len() / size_of::<T>().max(1);
        // SAFETY: the buffer is aligned for `T`, and holds this many valid values of it.
        let all = unsafe { slice::from_raw_parts(self.buffer.as_ptr().cast::<T>(), len) };
        all.get(range.clone()).ok_or_else(|| beyond(range.end, len))
    }

    /// One of a column's values.
    #[inline]
    pub fn value<T: Element>(&self, index: usize) -> Result<T> {
        Ok(self.values(index..index + 1)?[0])
    }

    /// Adds a string to a column of text. HDF5 cannot store one that holds a NUL character.
    #[inline]
    pub fn push_text(&mut self, text: &str) -> Result<()> {
        self.expect_text()?;
        ensure!(!text.contains('\0'), InvalidInput, "HDF5 cannot store a string that holds NUL");
        self.text.push_str(text);
        self.text.push('\0');
        self.stops.push(self.text.len());
        Ok(())
    }

    /// One of a column's strings.
    #[inline]
    pub fn text(&self, index: usize) -> Result<&str> {
        self.expect_text()?;
        let run = self.run(index)?;
        Ok(&self.text[run.start..run.end - 1])
    }

    /// All of a column's strings.
    pub(crate) fn c_strings(&self) -> Vec<&CStr> {
        let starts = [0].iter().chain(&self.stops);
        let string = |(&start, &end): (&usize, &usize)| {
            // SAFETY: the only NUL in each string is its last byte.
            unsafe { CStr::from_bytes_with_nul_unchecked(&self.text.as_bytes()[start..end]) }
        };
        starts.zip(&self.stops).map(string).collect()
    }

    /// Records that the element being encoded added `len` items to each of the group's item
    /// members. A layout that has items calls this once for every element.
    ///
    /// # Panics
    ///
    /// If the layout is a column.
    #[inline]
    pub fn end_run(&mut self, len: usize) {
        assert!(self.element.is_none(), "a column has no runs");
        self.stops.push(self.items().saturating_add(len));
    }

    /// As [`end_run`](Self::end_run), for several elements with few items each.
    #[inline]
    pub(crate) fn end_runs(&mut self, lens: impl Iterator<Item = usize>) {
        assert!(self.element.is_none(), "a column has no runs");
        let mut items = self.items();
        self.stops.extend(lens.map(move |len| {
            items += len;
            items
        }));
    }

    /// Which items of the group's item members belong to an element.
    #[inline]
    pub fn run(&self, index: usize) -> Result<Range<usize>> {
        let end = *self.stops.get(index).ok_or_else(|| beyond(index + 1, self.stops.len()))?;
        Ok(index.checked_sub(1).map_or(0, |before| self.stops[before])..end)
    }

    #[inline]
    pub(crate) fn items(&self) -> usize {
        self.stops.last().copied().unwrap_or(0)
    }

    pub(crate) fn bytes(&self) -> usize {
        let own = self.buffer.len() + self.text.len() + size_of_val(self.stops.as_slice());
        self.members.iter().fold(own, |bytes, member| bytes + member.bytes())
    }

    /// Adds the values at these indices of another batch of the same column.
    pub(crate) fn gather(
        &mut self,
        source: &Self,
        mut indices: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let element = source.element.as_ref().ok_or_else(|| error!(Type, "expected a column"))?;
        self.expect_element(element)?;
        if *element == ElementType::Text {
            return indices.try_for_each(|index| self.push_text(source.text(index)?));
        }
        let (bytes, size) = (source.buffer.as_slice(), element.size());
        indices.try_for_each(|index| {
            let value = bytes.get(index * size..(index + 1) * size);
            self.buffer.extend(value.ok_or_else(|| beyond(index + 1, bytes.len() / size))?);
            Ok(())
        })
    }

    /// Adds a range of the values of another batch of the same column.
    pub(crate) fn extend_column(&mut self, source: &Self, range: Range<usize>) {
        let element = self.element.as_ref().filter(|&element| source.holds(element));
        let size = element.expect("both are the same column").size();
        if size > 0 {
            return self
                .buffer
                .extend(&source.buffer.as_slice()[range.start * size..range.end * size]);
        }
        let start_of = |index: usize| index.checked_sub(1).map_or(0, |before| source.stops[before]);
        let (start, end, own) = (start_of(range.start), start_of(range.end), self.text.len());
        self.stops.extend(source.stops[range].iter().map(|stop| stop - start + own));
        self.text.push_str(&source.text[start..end]);
    }

    pub(crate) fn clear_column(&mut self) {
        self.buffer.truncate(0);
        self.text.clear();
        self.stops.clear();
    }

    /// At most what the values take in a file, before they are cut into chunks.
    pub(crate) fn stored_bytes(&self) -> usize {
        /// A string's reference, and its header and padding in the heap.
        const STRING_BYTES: usize = 40;
        let per_stop = if self.element.is_some() { STRING_BYTES } else { size_of::<i64>() };
        let own = self.buffer.len() + self.text.len() + per_stop * self.stops.len();
        self.members.iter().fold(own, |bytes, member| bytes + member.stored_bytes())
    }

    /// Drops everything after the first `len` elements, even if it is only part of an element.
    pub(crate) fn truncate(&mut self, layout: &Layout, len: usize) {
        let row_len = layout.column().map_or(1, |column| column.row_len());
        self.stops.truncate(len.saturating_mul(row_len));
        let items = self.items();
        if let Some(column) = layout.column() {
            self.buffer.truncate(len.saturating_mul(column.row_bytes()));
            self.text.truncate(items);
        }
        for (batch, member) in self.members.iter_mut().zip(layout.members()) {
            batch.truncate(&member.layout, if member.per_item { items } else { len });
        }
    }

    /// Confirms that the batch holds exactly `len` elements of this layout.
    pub(crate) fn validate(&self, layout: &Layout, len: usize) -> Result<()> {
        let is_alike = self.element.as_ref() == layout.column().map(|column| &column.element)
            && self.members.len() == layout.members().len();
        ensure!(is_alike, Codec, "the schema encoded into a batch of another layout");
        let (found, expected, what) = match layout.column() {
            Some(column) => {
                let values = self.buffer.len().checked_div(column.element.size());
                (values.unwrap_or(self.stops.len()), len.saturating_mul(column.row_len()), "values")
            }
            None => (self.stops.len(), if layout.has_stops() { len } else { 0 }, "runs"),
        };
        ensure!(found == expected, Codec, "the schema encoded {found} {what}, not {expected}");
        self.members.iter().zip(layout.members()).try_for_each(|(batch, member)| {
            let len = if member.per_item { self.items() } else { len };
            batch.validate(&member.layout, len).map_err(|error| in_field(&member.name, error))
        })
    }
}

#[cold]
fn beyond(end: usize, len: usize) -> h5la_core::Error {
    error!(Shape, "decoding needs {end} values, but the batch has {len}")
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}
