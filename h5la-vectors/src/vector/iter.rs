//! Reading a vector a block at a time.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use h5la_core::Result;

use super::{H5Vec, Mode};
use crate::buffer::Buffer;
use crate::inert::run_len;
use crate::store::Block;

/// The iterator of [`H5Vec::iter`]. An element that cannot be decoded is an error in its place;
/// a block that cannot be read is an error that ends the iteration.
pub struct Iter<'a, T: 'static> {
    vector: &'a H5Vec<T>,
    rest: Range<usize>,
    /// The elements that the reader has ready as copies. It never starts after `rest`.
    ready: Range<usize>,
    /// Boxed so that the iterator's own fields can stay in registers.
    reader: Box<Reader>,
}

struct Reader {
    block: Block,
    /// The elements that `block` holds.
    held: Range<usize>,
    copies: Buffer,
}

impl<'a, T> Iter<'a, T> {
    pub(crate) fn new(vector: &'a H5Vec<T>) -> Self {
        let (block, copies) = (Block::new(vector.layout(), 16), Buffer::default());
        let reader = Box::new(Reader { block, held: 0..0, copies });
        Self { vector, rest: 0..vector.len(), ready: 0..0, reader }
    }
}

impl Reader {
    /// Reads the block that starts with a stored element.
    #[inline(never)]
    fn read<T>(&mut self, vector: &H5Vec<T>, index: usize) -> Result<()> {
        let len = vector.store.read_block(index..vector.store.len(), &mut self.block);
        self.held = index..index + len.map_err(|error| vector.store.locate(error))?;
        Ok(())
    }

    /// Makes copies of held elements from `index` on, up to any that is wrong, and counts them.
    #[inline(never)]
    fn make_ready<T>(&mut self, vector: &H5Vec<T>, index: usize) -> usize {
        if vector.mode == Mode::Plain {
            std::mem::swap(&mut self.copies, &mut self.block.batch.buffer);
            return self.held.len();
        }
        let (first, mut values) = (index - self.held.start, Vec::new());
        let run = first..self.held.len().min(first + run_len::<T>());
        let _ = vector.schema.decode_batch(&self.block.batch, run, &mut values);
        self.copies.truncate(0);
        self.copies.extend(&values);
        values.len()
    }
}

impl<T> Iterator for Iter<'_, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let (index, vector, reader) = (self.rest.next()?, self.vector, &mut *self.reader);
        if index >= self.ready.end {
            if index >= reader.held.end {
                if index >= vector.store.len() {
                    return Some(buffered(vector, index));
                }
                if let Err(error) = reader.read(vector, index) {
                    self.rest = 0..0;
                    return Some(Err(error));
                }
            }
            let len =
                if vector.mode == Mode::Encoded { 0 } else { reader.make_ready(vector, index) };
            if len == 0 {
                let value = vector.schema.decode(&reader.block.batch, index - reader.held.start);
                return Some(value.map_err(|error| vector.store.locate(error)));
            }
            self.ready = index..index + len;
        }
        // SAFETY: there is a copy for each of `ready`, and a copy is a value.
        Some(Ok(unsafe { reader.copies.as_ptr().cast::<T>().add(index - self.ready.start).read() }))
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

#[inline]
fn buffered<T>(vector: &H5Vec<T>, index: usize) -> Result<T> {
    let index = index - vector.store.len();
    match index.checked_sub(vector.encoded) {
        // SAFETY: it is a copy itself.
        Some(copy) => Ok(unsafe { std::ptr::read(&vector.copied()[copy]) }),
        None => vector.schema.decode(&vector.buffer, index).map_err(|e| vector.store.locate(e)),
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
