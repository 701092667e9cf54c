//! The typed handle.

mod iter;
mod push;
mod read;

use std::borrow::Borrow;
use std::fmt;

use h5la_core::Result;
use h5la_core::hdf5::Group;
use h5la_core::storage::Node;

pub use self::iter::Iter;
use crate::buffer::Buffer;
use crate::store::Store;
use crate::{Batch, BoxSchema, Layout, Storable, VecOptions};

/// An append-only vector of `T` in an HDF5 group.
///
/// Pushes collect in a buffer of bounded size, which reads see too. The buffer goes to the file
/// when it is full, on [`flush`](Self::flush), and when the handle is closed or dropped.
pub struct H5Vec<T: 'static> {
    schema: BoxSchema<T>,
    pub(crate) store: Store,
    /// The elements that follow those of the store.
    buffer: Batch,
    /// How many there are.
    encoded: usize,
    /// The values that follow those, as copies of their bytes.
    copies: Buffer,
    /// Up to this many bytes, values may go into `copies` with no other check.
    copy_room: usize,
    mode: Mode,
    /// The number of elements that fill the buffer, if their size has a bound.
    capacity: Option<usize>,
}

/// How values get into the buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Their copies are the rows of the one column.
    Plain,
    /// Their copies are encoded many at a time.
    Inert,
    /// Each is encoded as it comes.
    Encoded,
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
            layout.most_bytes().map(|bytes| (store.buffer_bytes() / bytes.max(1)).max(1));
        let mode = match schema.plain() {
            _ if !Self::may_copy() => Mode::Encoded,
            Some(plain) if plain.fits(layout) => Mode::Plain,
            _ if schema.inert().is_some() => Mode::Inert,
            _ => Mode::Encoded,
        };
        let (buffer, copies) = (Batch::new(layout), Buffer::default());
        Self { schema, store, buffer, encoded: 0, copies, copy_room: 0, mode, capacity }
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

    /// False for the types that are encoded as they come whatever their schema.
    const fn may_copy() -> bool {
        !std::mem::needs_drop::<T>() && size_of::<T>() > 0
    }

    fn buffered(&self) -> usize {
        self.encoded + self.copied().len()
    }

    fn copied(&self) -> &[T] {
        // SAFETY: in the other modes, copies of values are values.
        if self.mode == Mode::Encoded { &[] } else { unsafe { self.copies.values() } }
    }

    /// Takes in what another handle or process has flushed since, and returns the new length.
    pub fn refresh(&mut self) -> Result<usize> {
        self.store.refresh().map_err(|error| self.store.locate(error))?;
        Ok(self.len())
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
