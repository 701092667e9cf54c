//! The typed handle.

use std::borrow::Borrow;
use std::fmt;
use std::ops::{Bound, Range, RangeBounds};

use h5la_core::Result;
use h5la_core::hdf5::Group;
use h5la_core::storage::Node;

use crate::error::ensure;
use crate::store::Store;
use crate::{Batch, BoxSchema, Iter, Layout, Storable, VecOptions, limits};

/// An append-only vector of `T` in an HDF5 group.
///
/// Pushes collect in a buffer of bounded size, which reads see too. The buffer goes to the file
/// when it is full, on [`flush`](Self::flush), and when the handle is closed or dropped.
pub struct H5Vec<T: 'static> {
    pub(crate) schema: BoxSchema<T>,
    pub(crate) store: Store,
    /// The elements that follow those of the store.
    pub(crate) buffer: Batch,
    /// How many there are, unless they are plain, in which case their bytes tell.
    encoded: usize,
    /// Whether `buffer` is a column whose rows are values of `T`.
    pub(crate) is_plain: bool,
    /// Up to this many bytes, whole plain values may be copied into `buffer` with no other check.
    plain_room: usize,
    /// The number of elements that fill the buffer, if they all have one size.
    capacity: Option<usize>,
}

impl<T: 'static> H5Vec<T> {
    /// Makes an empty vector, and any missing parent groups. [`VecOptions`] has the choices.
    pub fn create<L>(parent: &Group, name: &str) -> Result<Self>
    where
        T: Storable<L>,
    {
        VecOptions::new().create(parent, name)
    }

    /// Makes a vector of these values or references. After an error there is no such group.
    pub fn copy<L>(
        parent: &Group,
        name: &str,
        values: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<Self>
    where
        T: Storable<L>,
    {
        VecOptions::new().copy(parent, name, values)
    }

    /// Opens a vector whose stored schema matches `T`. It can grow if the file is writable.
    pub fn open<L>(parent: &Group, name: &str) -> Result<Self>
    where
        T: Storable<L>,
    {
        VecOptions::new().open(parent, name)
    }

    /// Opens one field of a vector of records, for reading. A nested field is `outer/inner`.
    pub fn open_field<L>(parent: &Group, name: &str, field: &str) -> Result<Self>
    where
        T: Storable<L>,
    {
        VecOptions::new().open_inferred(&Node::new(parent), name, Some(field), T::schema)
    }

    pub(crate) fn new(schema: BoxSchema<T>, store: Store) -> Self {
        let layout = store.layout();
        let capacity =
            layout.fixed_bytes().map(|bytes| (store.buffer_bytes() / bytes.max(1)).max(1));
        let is_plain = schema.plain().is_some_and(|plain| plain.fits(layout));
        let buffer = Batch::new(layout);
        Self { schema, store, buffer, encoded: 0, is_plain, plain_room: 0, capacity }
    }

    /// How the elements are stored.
    pub fn layout(&self) -> &Layout {
        self.store.layout()
    }

    /// The number of elements, flushed or not.
    pub fn len(&self) -> usize {
        self.store.len() + self.buffered()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn buffered(&self) -> usize {
        if self.is_plain { self.buffer.buffer.len() / size_of::<T>() } else { self.encoded }
    }

    /// Appends a value. After an error, the vector does not have it.
    #[inline]
    pub fn push(&mut self, value: &T) -> Result<()> {
        if self.try_copy(value) {
            return Ok(());
        }
        self.push_slowly(value)
    }

    #[inline]
    fn try_copy(&mut self, value: &T) -> bool {
        let bytes = &mut self.buffer.buffer;
        let len = bytes.len();
        if len >= self.plain_room {
            return false;
        }
        bytes.prefetch();
        // SAFETY: `plain_room` is a whole number of rows within the buffer's capacity, and is not
        // zero only if a `T` is a valid row.
        unsafe {
            bytes.end().cast::<T>().copy_from_nonoverlapping(value, 1);
            bytes.set_len(len + size_of::<T>());
        }
        true
    }

    fn push_slowly(&mut self, value: &T) -> Result<()> {
        self.begin_writing()?;
        if self.room() == 0 {
            self.stage_or_publish()?;
            self.publish_if_due()?;
        }
        self.all_or_nothing(|vector| vector.encode(value))
    }

    /// Appends values or references: all of them or, after an error, none.
    pub fn extend(&mut self, values: impl IntoIterator<Item: Borrow<T>>) -> Result<()> {
        self.begin_writing()?;
        self.all_or_nothing(|vector| {
            for value in values {
                if !vector.try_copy(value.borrow()) {
                    vector.make_room()?;
                    vector.encode(value.borrow())?;
                }
            }
            Ok(())
        })?;
        self.publish_if_due()
    }

    /// As [`extend`](Self::extend), but encodes many values at a time where the schema can.
    pub fn extend_from_slice(&mut self, mut values: &[T]) -> Result<()> {
        self.begin_writing()?;
        self.all_or_nothing(|vector| {
            while !values.is_empty() {
                let piece;
                (piece, values) = values.split_at(vector.make_room()?.min(values.len()));
                vector.encode_all(piece)?;
            }
            Ok(())
        })?;
        self.publish_staged()
    }

    #[inline]
    fn begin_writing(&mut self) -> Result<()> {
        self.store.begin_writing().map_err(|error| self.store.locate(error))
    }

    /// How many more elements the buffer takes for certain.
    fn room(&self) -> usize {
        match self.capacity {
            Some(capacity) => capacity.saturating_sub(self.buffered()),
            None => usize::from(self.buffer.bytes() < self.store.buffer_bytes()),
        }
    }

    /// Empties a full buffer into the file, in a way that can still be undone.
    fn make_room(&mut self) -> Result<usize> {
        if self.room() == 0 {
            self.stage()?;
        }
        Ok(self.room())
    }

    fn encode(&mut self, value: &T) -> Result<()> {
        if self.is_plain {
            // Growing by steps keeps short vectors small.
            let rows = self.buffered() + self.room().min(self.buffered().max(16));
            let bytes = &mut self.buffer.buffer;
            bytes.reserve(rows * size_of::<T>() - bytes.len());
            self.plain_room = rows * size_of::<T>();
            assert!(self.try_copy(value));
            return Ok(());
        }
        self.schema.encode(value, &mut self.buffer)?;
        self.encoded += 1;
        Ok(())
    }

    fn encode_all(&mut self, values: &[T]) -> Result<()> {
        if self.is_plain {
            self.buffer.buffer.extend(values);
            return Ok(());
        }
        self.schema.encode_batch(values, &mut self.buffer)?;
        self.encoded += values.len();
        Ok(())
    }

    /// Runs `add`, and takes back what it added if it fails or panics.
    #[inline]
    fn all_or_nothing(&mut self, add: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        struct Undo<'a, T: 'static>(&'a mut H5Vec<T>, usize);

        impl<T> Drop for Undo<'_, T> {
            fn drop(&mut self) {
                self.0.truncate(self.1);
            }
        }

        let len = self.len();
        let undo = Undo(self, len);
        add(undo.0).map_err(|error| undo.0.store.locate(error))?;
        std::mem::forget(undo);
        Ok(())
    }

    fn truncate(&mut self, len: usize) {
        self.keep_buffered(len.saturating_sub(self.store.len()));
        self.store.take_back(len);
    }

    fn keep_buffered(&mut self, len: usize) {
        self.buffer.truncate(self.store.layout(), len);
        (self.encoded, self.plain_room) = (len, 0);
    }

    fn stage(&mut self) -> Result<()> {
        self.plain_room = 0;
        let len = self.buffered();
        self.store.append(&mut self.buffer, len)?;
        if self.buffer.bytes() > 4 * self.store.buffer_bytes() {
            self.buffer = Batch::new(self.store.layout());
        }
        self.keep_buffered(0);
        Ok(())
    }

    fn publish_if_due(&mut self) -> Result<()> {
        if self.store.is_due() { self.publish_staged() } else { Ok(()) }
    }

    fn publish_staged(&mut self) -> Result<()> {
        self.store.publish().map_err(|error| {
            self.plain_room = 0;
            self.store.locate(error)
        })
    }

    /// Writes the buffer to the file. Once it returns, the elements survive the death of the
    /// process, and followers can see them. It does not wait for the disk.
    pub fn flush(&mut self) -> Result<()> {
        if self.buffered() > 0 {
            self.stage_or_publish()?;
        }
        self.publish_staged()
    }

    /// If the buffer cannot be written, as on a full disk, what went before it is still counted.
    fn stage_or_publish(&mut self) -> Result<()> {
        self.stage().map_err(|error| {
            let _ = self.store.publish();
            self.store.locate(error)
        })
    }

    /// Flushes, and gives up the right to append until the next push.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.flush()?;
        self.plain_room = 0;
        self.store.release();
        Ok(())
    }

    /// Flushes and closes. Dropping does the same, but cannot report an error.
    pub fn close(mut self) -> Result<()> {
        self.flush()
    }

    /// Takes in what another handle or process has flushed since, and returns the new length.
    pub fn refresh(&mut self) -> Result<usize> {
        self.store.refresh().map_err(|error| self.store.locate(error))?;
        Ok(self.len())
    }

    /// Flushes, and lets other processes follow every vector of the file. See [`swmr`](crate::swmr).
    pub fn start_swmr(&mut self) -> Result<()> {
        self.begin_writing()?;
        self.flush()?;
        crate::swmr::start(&self.store).map_err(|error| self.store.locate(error))
    }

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
        if self.is_plain {
            // SAFETY: there is room for the rows, each of which is a `T`, and all are written.
            unsafe {
                self.store.read_rows(rest.clone(), values.as_mut_ptr().cast())?;
                values.set_len(rest.len());
            }
        } else {
            let mut block = Batch::new(self.layout());
            while !rest.is_empty() {
                let len = self.store.read_block(rest.clone(), &mut block)?;
                self.schema.decode_batch(&block, 0..len, &mut values)?;
                rest.start += len;
            }
        }
        let buffered = range.start.saturating_sub(stored)..range.end.saturating_sub(stored);
        self.schema.decode_batch(&self.buffer, buffered, &mut values)?;
        Ok(values)
    }
}

impl<T> Drop for H5Vec<T> {
    fn drop(&mut self) {
        // `close` is the way to hear of an error.
        let _ = self.flush();
    }
}

impl<T> fmt::Debug for H5Vec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "H5Vec of {} x {}", self.len(), self.layout())
    }
}

impl<'a, T> IntoIterator for &'a H5Vec<T> {
    type Item = Result<T>;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}
