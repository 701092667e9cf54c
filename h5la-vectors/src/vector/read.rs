//! Reading from the store and the buffer.

use std::ops::{Bound, Range, RangeBounds};

use h5la_core::Result;
use h5la_core::storage::ensure;

use super::{H5Vec, Iter, Mode};
use crate::limits;
use crate::store::Block;

impl<T: 'static> H5Vec<T> {
    /// The element at an index, or `None` past the end.
    pub fn get(&self, index: usize) -> Result<Option<T>> {
        if index >= self.len() {
            return Ok(None);
        }
        Ok(self.range(index..=index)?.pop())
    }

    /// The elements in a range of indices.
    pub fn range(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        self.resolve(range).and_then(|range| self.read(range)).map_err(|e| self.store.locate(e))
    }

    /// All the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.range(..)
    }

    /// Iterates over the elements, reading a block at a time. Skipping reads nothing.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter::new(self)
    }

    fn resolve(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        ensure!(start <= end && end <= len, Shape, "{start}..{end} is not within {len} elements");
        Ok(start..end)
    }

    fn read(&self, range: Range<usize>) -> Result<Vec<T>> {
        let (mut values, stored) = (Vec::<T>::new(), self.store.len());
        limits::reserve(&mut values, range.len())?;
        let mut rest = range.start.min(stored)..range.end.min(stored);
        if self.mode == Mode::Plain {
            // SAFETY: there is room for the rows, each of which is a `T`, and all are written.
            unsafe {
                self.store.read_rows(rest.clone(), values.as_mut_ptr().cast())?;
                values.set_len(rest.len());
            }
        } else {
            let mut block = Block::for_range(&self.store, &rest);
            while !rest.is_empty() {
                let len = self.store.read_block(rest.clone(), &mut block)?;
                self.schema.decode_batch(&block.batch, 0..len, &mut values)?;
                rest.start += len;
            }
        }
        self.read_buffered(range, &mut values)?;
        Ok(values)
    }

    /// Adds those elements of a range that are not in the store yet.
    fn read_buffered(&self, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        let after = |len| range.start.saturating_sub(len)..range.end.saturating_sub(len);
        let (buffered, copied) = (after(self.store.len()), after(self.store.len() + self.encoded));
        if buffered.start < self.encoded {
            let encoded = buffered.start..buffered.end.min(self.encoded);
            self.schema.decode_batch(&self.buffer, encoded, values)?;
        }
        // SAFETY: they are copies themselves.
        values.extend(self.copied()[copied].iter().map(|copy| unsafe { std::ptr::read(copy) }));
        Ok(())
    }
}
