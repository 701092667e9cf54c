//! Appending through the buffer.

use std::borrow::Borrow;

use h5la_core::Result;

use super::{H5Vec, Mode};
use crate::Batch;
use crate::inert::run_len;

impl<T: 'static> H5Vec<T> {
    /// Appends a value. After an error, the vector does not have it.
    #[inline]
    pub fn push(&mut self, value: &T) -> Result<()> {
        self.add(value, Self::push_slowly)
    }

    /// Copies a value in, after `prepare` if there is no room. All ways end with that copy, even if
    /// `prepare` has encoded the value, as a caller's loop can then keep the length in a register.
    #[inline(always)]
    fn add(&mut self, value: &T, prepare: fn(&mut Self, &T) -> Result<()>) -> Result<()> {
        if self.copies.len() >= self.copy_room {
            prepare(self, value)?;
        }
        if Self::may_copy() {
            let len = self.copies.len();
            self.copies.prefetch();
            // SAFETY: there is room below `copy_room`, which is a whole number of values, and
            // after `prepare`. Bytes that do not make a `T` of its own are never taken for one.
            unsafe {
                let bytes = std::ptr::from_ref(value).cast();
                self.copies.end().copy_from_nonoverlapping(bytes, size_of::<T>());
                self.copies.set_len(len + size_of::<T>());
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn push_slowly(&mut self, value: &T) -> Result<()> {
        self.begin_writing()?;
        if self.room() == 0 {
            self.stage_or_publish()?;
            self.publish_if_due()?;
        }
        self.all_or_nothing(|vector| vector.prepare(value))
    }

    /// Appends values or references: all of them or, after an error, none.
    pub fn extend(&mut self, values: impl IntoIterator<Item: Borrow<T>>) -> Result<()> {
        self.begin_writing()?;
        self.all_or_nothing(|vector| {
            values.into_iter().try_for_each(|value| {
                vector.add(value.borrow(), |vector, value| {
                    vector.make_room().and_then(|_| vector.prepare(value))
                })
            })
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

    /// Makes room for the copy of a value in a buffer that is not full, and encodes the value if
    /// that copy is to be of no use.
    fn prepare(&mut self, value: &T) -> Result<()> {
        if self.mode == Mode::Encoded {
            self.schema.encode(value, &mut self.buffer)?;
            self.encoded += 1;
            if Self::may_copy() {
                self.copies.truncate(0);
                self.copies.reserve(size_of::<T>());
            }
            return Ok(());
        }
        self.encode_copies()?;
        // A whole buffer may take a huge page at once, so a short vector's grows by steps.
        let step = (15 * self.copied().len()).max(run_len::<T>());
        let more = self.room().min(step);
        assert!(more > 0);
        self.copies.reserve_to_fill(more * size_of::<T>());
        self.copy_room = self.copies.len() + more * size_of::<T>();
        Ok(())
    }

    fn encode_all(&mut self, values: &[T]) -> Result<()> {
        if self.mode == Mode::Plain {
            self.copies.reserve_to_fill(size_of_val(values));
            self.copies.extend(values);
            return Ok(());
        }
        self.encode_copies()?;
        self.schema.encode_batch(values, &mut self.buffer)?;
        self.encoded += values.len();
        Ok(())
    }

    fn encode_copies(&mut self) -> Result<()> {
        self.copy_room = 0;
        if self.mode == Mode::Inert {
            // SAFETY: in this mode, copies of values are values.
            let values = unsafe { self.copies.values() };
            let encoded = self.schema.encode_batch(values, &mut self.buffer);
            encoded.inspect_err(|_| self.buffer.truncate(self.store.layout(), self.encoded))?;
            self.encoded += values.len();
            self.copies.truncate(0);
        }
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
        (self.encoded, self.copy_room) = (self.encoded.min(len), 0);
        self.buffer.truncate(self.store.layout(), self.encoded);
        self.copies.truncate((len - self.encoded) * size_of::<T>());
    }

    fn stage(&mut self) -> Result<()> {
        self.encode_copies()?;
        let len = self.buffered();
        self.swap_plain_copies();
        let appended = self.store.append(&mut self.buffer, len);
        self.swap_plain_copies();
        appended?;
        if self.buffer.bytes() > 4 * self.store.buffer_bytes() {
            self.buffer = Batch::new(self.store.layout());
        }
        self.keep_buffered(0);
        Ok(())
    }

    /// Lends the copies to the batch as its column, or takes them back.
    fn swap_plain_copies(&mut self) {
        if self.mode == Mode::Plain {
            std::mem::swap(&mut self.copies, &mut self.buffer.buffer);
        }
    }

    fn publish_if_due(&mut self) -> Result<()> {
        if self.store.is_due() { self.publish_staged() } else { Ok(()) }
    }

    fn publish_staged(&mut self) -> Result<()> {
        self.store.publish().map_err(|error| {
            self.copy_room = 0;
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
        self.copy_room = 0;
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
