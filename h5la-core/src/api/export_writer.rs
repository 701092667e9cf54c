//! Writing a whole file in another tool's format, block by block.

use std::fmt;
use std::path::{Path, PathBuf};

use super::export::Draft;
use super::sparse_writer::LaneWriter;
use super::{Export, Source, Write};
use crate::dense::{BandWriter, DenseLayout};
use crate::error::{Tuple, ensure, error};
use crate::transfer::{Converter, Monitor};
use crate::{ElementType, Error, Order, Orientation, Result};

/// A file that takes its matrix in blocks, in bounded memory. Dropping it unfinished leaves no
/// file, and any old one as it was.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("counts.h5");
/// use h5la::{ElementType, Export, Format};
///
/// let mut writer = Export::new(Format::Tenx).create_sparse(&path, [3, 2], &ElementType::I32)?;
/// assert_eq!(writer.axis(), 1);
/// writer.append(&[0, 4, 0])?;
/// writer.append(&[1, 0, 0])?;
/// writer.finish()?;
/// # Ok::<(), h5la::Error>(())
/// ```
#[must_use = "the file appears only at `finish`"]
pub struct ExportWriter {
    /// `None` once a block has failed part-way. It closes before the file does.
    sink: Option<Sink>,
    draft: Draft,
    path: PathBuf,
    element: ElementType,
    axis: usize,
    appended: usize,
    monitor: Option<Monitor>,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each file")]
enum Sink {
    Dense(BandWriter, DenseLayout),
    Sparse(LaneWriter),
}

impl fmt::Debug for ExportWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExportWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Export {
    /// Starts the file `path` with a dense array of this shape. A 10x matrix is sparse even so.
    pub fn create_dense(
        &self,
        path: impl AsRef<Path>,
        shape: impl AsRef<[usize]>,
        element: &ElementType,
    ) -> Result<ExportWriter> {
        self.create(path.as_ref(), shape.as_ref(), element, false)
            .map_err(|error| self.locate(path.as_ref(), error))
    }

    /// Starts the file `path` with a sparse matrix of this shape. A Loom matrix is dense even so.
    pub fn create_sparse(
        &self,
        path: impl AsRef<Path>,
        shape: [usize; 2],
        element: &ElementType,
    ) -> Result<ExportWriter> {
        self.create(path.as_ref(), &shape, element, true)
            .map_err(|error| self.locate(path.as_ref(), error))
    }

    fn create(
        &self,
        path: &Path,
        shape: &[usize],
        element: &ElementType,
        is_sparse: bool,
    ) -> Result<ExportWriter> {
        ensure!(!shape.is_empty(), Shape, "a scalar has no blocks; `write` takes it whole");
        Converter::from_memory(element, element, false)?;
        let draft = self.draft(path, shape, element, is_sparse)?;
        let (format, root) = (draft.format, draft.file.root());
        format.check_rank(shape.len())?;
        let settings = format.settings(&self.options.settings)?;
        let (sink, element, axis) = if format.stores_sparse(is_sparse) {
            let entries =
                shape[0].saturating_mul(shape[1]).min(self.max_entries.unwrap_or(usize::MAX));
            let layout = format.sparse_layout(
                element,
                Orientation::Rows,
                entries.max(shape[0]).max(shape[1]),
            )?;
            let (element, [axis, across]) =
                (layout.element.clone(), layout.orientation.lanes_first([0, 1]));
            (
                Sink::Sparse(LaneWriter::new(&root, shape[across], layout, &settings.storage)?),
                element,
                axis,
            )
        } else {
            let layout = format.dense_layout(element, settings.order.unwrap_or(Order::RowMajor))?;
            let (element, axis) =
                (layout.element.clone(), format.block_axis(layout.order, shape.len()));
            let bands = BandWriter::new(&root, layout.clone(), shape, axis, &settings.storage)?;
            (Sink::Dense(bands, layout), element, axis)
        };
        let (path, monitor) =
            (path.to_owned(), Monitor::new(settings.progress.as_ref(), shape[axis]));
        Ok(ExportWriter { sink: Some(sink), draft, path, element, axis, appended: 0, monitor })
    }
}

fn broken() -> Error {
    error!(Io, "an earlier block failed part-way, so the file cannot be completed")
}

impl ExportWriter {
    /// The axis along which blocks follow one another. It is 0, for blocks of rows, in AnnData and
    /// in a row-major dense h5la file. Elsewhere it is the last: for a matrix, blocks of columns.
    pub fn axis(&self) -> usize {
        self.axis
    }

    /// Adds the next block, which may be dense or sparse, and of any size along
    /// [`axis`](Self::axis). A dense block with one axis fewer is a single row or column. Values
    /// convert to the file's type if they survive exactly.
    ///
    /// A block of the wrong shape or type changes nothing. After any other error the file cannot
    /// be finished.
    pub fn append<M: Write<L> + ?Sized, L>(&mut self, block: &M) -> Result<()> {
        self.append_source(block.source()).map_err(self.locator())
    }

    fn locator(&self) -> impl Fn(Error) -> Error + use<> {
        let (file, name) = (self.path.to_string_lossy().into_owned(), &self.draft.contents.name);
        let object = format!("/{}", name.trim_start_matches('/'));
        move |error| error.relocated(&file, &object)
    }

    fn append_source(&mut self, mut block: Source) -> Result<()> {
        let (shape, axis) = (&self.draft.contents.shape, self.axis);
        let (found, element) = match &mut block {
            Source::Dense(values, _) => {
                if values.shape().len() + 1 == shape.len() {
                    *values = values.clone().with_unit_axis(axis);
                }
                (values.shape().to_vec(), values.element_type())
            }
            Source::Sparse(matrix) => (matrix.shape().to_vec(), matrix.element_type()),
            _ => return Err(error!(Type, "the block must be a dense or sparse matrix")),
        };
        let fits = |other: usize| match other == axis {
            true => found[axis] <= shape[axis] - self.appended,
            false => found[other] == shape[other],
        };
        ensure!(
            found.len() == shape.len() && (0..shape.len()).all(fits),
            Shape,
            "a block of shape {} does not fit shape {} at {} along axis {axis}",
            Tuple(&found),
            Tuple(shape),
            self.appended
        );
        Converter::from_memory(element, &self.element, false)?;
        let mut sink = self.sink.take().ok_or_else(broken)?;
        match (&mut sink, &block) {
            (Sink::Sparse(lanes), block) => lanes.append(block)?,
            (Sink::Dense(bands, _), Source::Sparse(matrix)) => bands.append_sparse(matrix, None)?,
            (Sink::Dense(bands, _), Source::Dense(values, _)) => bands.append_dense(values)?,
            (Sink::Dense(..), _) => unreachable!("other blocks were refused"),
        }
        self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(found[axis]))?;
        (self.sink, self.appended) = (Some(sink), self.appended + found[axis]);
        Ok(())
    }

    /// Writes the labels and gives the file its name. The blocks must have filled the shape.
    pub fn finish(self) -> Result<()> {
        let locate = self.locator();
        self.complete().map_err(locate)
    }

    fn complete(mut self) -> Result<()> {
        let (sink, draft) = (self.sink.take().ok_or_else(broken)?, &self.draft);
        let (shape, axis, appended) = (&draft.contents.shape, self.axis, self.appended);
        ensure!(
            appended == shape[axis],
            Shape,
            "the blocks reach only {appended} along axis {axis} of shape {}",
            Tuple(shape)
        );
        let matrix = match sink {
            Sink::Sparse(lanes) => lanes.finish(&draft.target())?,
            Sink::Dense(bands, layout) => {
                draft.format.finish_dense(bands.finish()?, &layout, shape, false)?
            }
        };
        self.draft.finish(matrix)
    }
}
