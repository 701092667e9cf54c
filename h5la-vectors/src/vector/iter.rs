//! Reading a vector a block at a time.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use h5la_core::Result;

use super::H5Vec;
use crate::store::Block;

/// The iterator of [`H5Vec::iter`]. An element that cannot be decoded is an error in its place;
/// a block that cannot be read is an error that ends the iteration.
pub struct Iter<'a, T: 'static> {
    vector: &'a H5Vec<T>,
    rest: Range<usize>,
    /// Boxed so that the iterator's own fields can stay in registers.
    block: Box<Block>,
    /// The elements that `block` holds. It never starts after `rest`.
    held: Range<usize>,
}

impl<'a, T> Iter<'a, T> {
    pub(crate) fn new(vector: &'a H5Vec<T>) -> Self {
        let block = Box::new(Block::new(vector.layout(), 16));
        Self { vector, rest: 0..vector.len(), block, held: 0..0 }
    }
}

impl<T> Iterator for Iter<'_, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let (index, H5Vec { schema, store, buffer, is_plain, .. }) =
            (self.rest.next()?, self.vector);
        if index >= self.held.end {
            if let Some(buffered) = index.checked_sub(store.len()) {
                return Some(schema.decode(buffer, buffered).map_err(|error| store.locate(error)));
            }
            match store.read_block(index..store.len(), &mut self.block) {
                Ok(len) => self.held = index..index + len,
                Err(error) => {
                    self.rest = 0..0;
                    return Some(Err(store.locate(error)));
                }
            }
        }
        let within = index - self.held.start;
        if *is_plain {
            // SAFETY: the block holds a row for each of `held`, and a row is a `T` that is `Copy`.
            return Some(Ok(unsafe {
                self.block.batch.buffer.as_ptr().cast::<T>().add(within).read_unaligned()
            }));
        }
        Some(schema.decode(&self.block.batch, within).map_err(|error| store.locate(error)))
    }

    fn nth(&mut self, skipped: usize) -> Option<Result<T>> {
        self.rest.start += skipped.min(self.rest.len());
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        // No lower bound: the length comes from the file, and `collect` would allocate for it.
        (0, Some(self.rest.len()))
    }
}

impl<'a, T> IntoIterator for &'a H5Vec<T> {
    type Item = Result<T>;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> FusedIterator for Iter<'_, T> {}

impl<T> fmt::Debug for Iter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Iter over {:?} of {:?}", self.rest, self.vector)
    }
}
