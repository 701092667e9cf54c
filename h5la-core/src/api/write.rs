//! Writing a value in one call.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::{Source, Write};
use crate::formats::{Settings, Target};
use crate::place::Place;
use crate::raw::Node;
use crate::transfer::{Callback, Compression, Storage};
use crate::{ElementType, Group, Order, Progress, Result};

/// Saves a dense or sparse matrix, a vector, a scalar or strings under a new name.
///
/// `name` may be a path, whose missing groups are made. If the write fails, nothing changes.
///
/// In an AnnData, Loom, MATLAB or JLD file, the value is stored as that format's reader expects,
/// with its shape checked against the file's, or else it is refused.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// let file = h5la::File::create(folder.path().join("run.h5"))?;
/// h5la::write(&file, "results/rotation", &[[0.0, -1.0], [1.0, 0.0]])?;
/// assert_eq!(h5la::inspect(&file, "results/rotation")?.shape, [2, 2]);
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn write<M: Write<L> + ?Sized, L>(parent: &Group, name: &str, value: &M) -> Result<()> {
    WriteOptions::new().write(parent, name, value)
}

/// Options for writing. The default is no compression, and the order of the value's library.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WriteOptions {
    pub(crate) settings: Settings,
    pub(crate) replace: bool,
    pub(super) growable: bool,
}

impl WriteOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compresses with shuffle and gzip, at level 0 to 9. Every HDF5 reader has these filters.
    pub fn gzip(mut self, level: u8) -> Self {
        self.settings.storage.compression = Some(Compression::Gzip(level));
        self
    }

    /// Compresses with shuffle and Zstandard, at a level of up to 22. Other readers need the
    /// plugin, which for h5py is in `hdf5plugin`.
    pub fn zstd(mut self, level: i32) -> Self {
        self.settings.storage.compression = Some(Compression::Zstd(level));
        self
    }

    /// Stores a Fletcher checksum with each chunk, which reading verifies.
    pub fn checksum(mut self) -> Self {
        self.settings.storage.checksum = true;
        self
    }

    /// Sets the chunk shape, as rows, columns and so on, whatever the stored order. For a sparse
    /// matrix, its product is the number of entries in a chunk.
    pub fn chunk(mut self, shape: impl AsRef<[usize]>) -> Self {
        self.settings.storage.chunk = Some(shape.as_ref().to_vec());
        self
    }

    /// Stores a dense matrix in this order. NumPy shows [`Order::RowMajor`] as it is; Julia,
    /// MATLAB and R show [`Order::ColumnMajor`] as it is.
    pub fn order(mut self, order: Order) -> Self {
        self.settings.order = Some(order);
        self
    }

    /// Replaces an object of the same name, which stays until the new one is whole.
    pub fn replace(mut self) -> Self {
        self.replace = true;
        self
    }

    /// Lets a dataset from [`create`](Self::create) grow to hold the blocks written to it.
    pub fn growable(mut self) -> Self {
        self.growable = true;
        self
    }

    /// Calls `callback` as the work goes on, from any thread but never from two at once.
    /// [`ControlFlow::Break`] cancels the write, which then changes nothing.
    pub fn progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.settings.progress = Some(Callback(Arc::new(callback)));
        self
    }

    /// The choices of compression, checksums and chunks.
    pub fn storage(&self) -> &Storage {
        &self.settings.storage
    }

    /// As [`write`](fn@write), with these options.
    pub fn write<M: Write<L> + ?Sized, L>(
        &self,
        parent: &Group,
        name: &str,
        value: &M,
    ) -> Result<()> {
        self.write_source(parent, name, &value.source())
    }

    /// Checks the options and the name.
    fn place(&self, parent: &Group, name: &str) -> Result<Place> {
        let place = Place::new(Node::new(parent), name, self.replace)?;
        self.settings.storage.check().map_err(|error| place.locate(error))?;
        Ok(place)
    }

    /// Finds what the file's format asks of an object of this name, and checks the name.
    pub(crate) fn target(&self, parent: &Group, name: &str) -> Result<(Target, Place)> {
        let node = Node::new(parent);
        let target = Target::find(&node, name).map_err(|error| node.locate(name, error))?;
        Ok((target, self.place(parent, name)?.reusing_space()))
    }

    fn write_source(&self, parent: &Group, name: &str, source: &Source) -> Result<()> {
        let (target, place) = self.target(parent, name)?;
        let object = self.build(place.parent(), &target, source);
        target.commit(&place, &object.map_err(|error| place.locate(error))?)
    }

    /// Makes the object, with no name yet.
    pub(super) fn build(&self, file: &Node, target: &Target, source: &Source) -> Result<Node> {
        let (convention, settings) =
            (target.convention, &*target.convention.settings(&self.settings)?);
        let text = |strings: &[&str], shape: &[usize]| {
            target.check(shape, &ElementType::Text)?;
            convention.write_text(file, strings, shape, &settings.storage)
        };
        match source {
            Source::Dense(values, form) => {
                target.check(values.shape(), values.element_type())?;
                convention.write_dense(file, values, form, settings)
            }
            Source::Sparse(matrix) => {
                target.check(&matrix.shape(), matrix.element_type())?;
                convention.write_sparse(file, matrix, settings)
            }
            Source::String(string) => text(&[string], &[]),
            Source::Strings(strings) => text(strings, &[strings.len()]),
            Source::Group(members) => {
                target.write_group(file, |group| members.write_members(&group.to_group()?, self))
            }
        }
    }
}
