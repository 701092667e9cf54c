//! Reading a value in one call.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::{Object, Read};
use crate::formats::{Hints, find_field};
use crate::mapper::ContiguousMut;
use crate::raw::Node;
use crate::transfer::Callback;
use crate::{Group, Indices, Order, Orientation, Progress, Result, limits};

/// Loads a dense or sparse matrix, a vector, a scalar or strings, in any format that h5la knows.
///
/// Values convert to the requested element type only if every one of them survives exactly.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// h5la::write(&file, "counts", &[1i32, 2, 300])?;
/// let counts: Vec<f64> = h5la::read(&file, "counts")?;
/// assert_eq!(counts, [1.0, 2.0, 300.0]);
/// assert!(h5la::read::<Vec<u8>, _>(&file, "counts").is_err());
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn read<M: Read<L>, L>(parent: &Group, name: &str) -> Result<M> {
    ReadOptions::new().read(parent, name)
}

/// Loads into a dense matrix or view of the right shape, without allocating a result.
///
/// After an error, the target's values are valid but unspecified.
pub fn read_into<M: ContiguousMut<L> + ?Sized, L>(
    parent: &Group,
    name: &str,
    target: &mut M,
) -> Result<()> {
    ReadOptions::new().read_into(parent, name, target)
}

/// Options for reading. The default reads everything, exactly, and from this file only.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    /// By axis; the last is never `None`.
    pub(super) requests: Vec<Option<Indices>>,
    pub(super) hints: Hints,
    pub(super) lossy: bool,
    pub(super) transposed: bool,
    pub(super) allow_external: bool,
    pub(super) progress: Option<Callback>,
    pub(super) scratch_folder: Option<Arc<Path>>,
}

impl ReadOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads only these rows: a range, or a list in any order.
    pub fn rows(self, rows: impl Into<Indices>) -> Self {
        self.axis(0, rows)
    }

    /// Reads only these columns: a range, or a list in any order.
    pub fn cols(self, columns: impl Into<Indices>) -> Self {
        self.axis(1, columns)
    }

    /// Reads only these indices of an axis. [`Indices::step`] makes a range with a step.
    pub fn axis(mut self, axis: usize, indices: impl Into<Indices>) -> Self {
        // No array has such an axis, so reading reports it.
        let axis = axis.min(limits::RANK);
        self.requests.resize(self.requests.len().max(axis + 1), None);
        self.requests[axis] = Some(indices.into());
        self
    }

    /// Reads the transpose, or for more axes their reverse order. Selections then apply to that.
    pub fn transposed(mut self) -> Self {
        self.transposed = true;
        self
    }

    /// Permits rounding to a float type. Overflow and truncation remain errors.
    pub fn lossy(mut self) -> Self {
        self.lossy = true;
        self
    }

    /// Gives the order of a dataset that neither a marker nor its format gives one, such as
    /// HDF5.jl, rhdf5 and Armadillo write. The default is row-major.
    pub fn order(mut self, order: Order) -> Self {
        self.hints.order = Some(order);
        self
    }

    /// Says whether a square sparse matrix that does not say so itself is CSR or CSC.
    pub fn orientation(mut self, orientation: Orientation) -> Self {
        self.hints.orientation = Some(orientation);
        self
    }

    /// Follows external links, external storage and virtual datasets. These let a file name any
    /// other file on the machine, so allow them only for files that you trust.
    pub fn allow_external(mut self) -> Self {
        self.allow_external = true;
        self
    }

    /// Gives the folder for the temporary file that blocks and tiles across a large sparse matrix's
    /// lanes come from. The default is the system's, which may be held in memory. If the file is
    /// needed, a folder that is missing or not writable is an error; a full one only costs time.
    pub fn scratch_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.scratch_folder = Some(folder.as_ref().into());
        self
    }

    /// Calls `callback` as the work goes on, from any thread but never from two at once.
    /// [`ControlFlow::Break`] cancels the read.
    pub fn progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.progress = Some(Callback(Arc::new(callback)));
        self
    }

    /// As [`read`], with these options.
    pub fn read<M: Read<L>, L>(&self, parent: &Group, name: &str) -> Result<M> {
        self.with_object(parent, name, M::read)
    }

    /// As [`read_into`], with these options.
    pub fn read_into<M: ContiguousMut<L> + ?Sized, L>(
        &self,
        parent: &Group,
        name: &str,
        target: &mut M,
    ) -> Result<()> {
        self.with_object(parent, name, |object| {
            object.read_into(M::form(), target.strided_mut().into_view())
        })
    }

    /// Opens an object, and adds its file and path to any error of `use_object`.
    pub(crate) fn with_object<T>(
        &self,
        parent: &Group,
        name: &str,
        use_object: impl FnOnce(&Object) -> Result<T>,
    ) -> Result<T> {
        let parent = Node::new(parent).allow_external(self.allow_external);
        let as_field = |failure| {
            let (dataset, field) = find_field(&parent, name).ok_or(failure)?;
            Ok(Object::field(dataset, field, self))
        };
        parent
            .open(name)
            .map_or_else(as_field, |node| Ok(Object::new(node, self)))
            .and_then(|object| use_object(&object))
            .map_err(|error| parent.locate(name, error))
    }
}
