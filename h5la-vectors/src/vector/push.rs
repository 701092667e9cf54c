//! Appending through the buffer.

use std::borrow::Borrow;

use h5la_core::Result;

use super::H5Vec;
use crate::Batch;

impl<T: 'static> H5Vec<T> {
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
        self.publish_if_due()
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
            let rows = self.buffered() + self.room().min((7 * self.buffered()).max(16));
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
        self.store.release()
    }

    /// Flushes and closes. Dropping does the same, but cannot report an error.
    pub fn close(mut self) -> Result<()> {
        self.flush()
    }

    /// Flushes, and lets other processes follow every vector of the file. See [`swmr`](crate::swmr).
    pub fn start_swmr(&mut self) -> Result<()> {
        self.begin_writing()?;
        self.flush()?;
        crate::swmr::start(&self.store).map_err(|error| self.store.locate(error))
    }
}
