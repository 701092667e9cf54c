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
    /// How many there are, unless they are plain, in which case their bytes tell.
    encoded: usize,
    /// Whether `buffer` is a column whose rows are values of `T`.
    is_plain: bool,
    /// Up to this many bytes, whole plain values may be copied into `buffer` with no other check.
    plain_room: usize,
    /// The number of elements that fill the buffer, if their size has a bound.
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
            layout.most_bytes().map(|bytes| (store.buffer_bytes() / bytes.max(1)).max(1));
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
