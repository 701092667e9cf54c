//! Filling a dense dataset block by block.

use super::{Source, Write, WriteOptions};
use crate::dense::DenseLayout;
use crate::error::{Tuple, ensure, error};
use crate::formats::Target;
use crate::place::Place;
use crate::transfer::{Array, Callback, Converter, View};
use crate::{Element, ElementType, Group, Order, Result};

/// Makes a dense dataset of elements `T`, to be filled block by block. It gets its name at
/// [`finish`](DenseWriter::finish), and what was not written reads as zero.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// let mut writer = h5la::create::<f64>(&file, "grid", [2, 3])?;
/// writer.write_at([1, 1], &[[5.0, 6.0]])?;
/// writer.finish()?;
/// let grid: [[f64; 3]; 2] = h5la::read(&file, "grid")?;
/// assert_eq!(grid, [[0.0, 0.0, 0.0], [0.0, 5.0, 6.0]]);
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn create<T: Element>(
    parent: &Group,
    name: &str,
    shape: impl AsRef<[usize]>,
) -> Result<DenseWriter> {
    WriteOptions::new().create::<T>(parent, name, shape)
}

/// A dense dataset that is being filled. Dropping it unfinished leaves the file as it was.
#[derive(Debug)]
#[must_use = "the dataset appears only at `finish`"]
pub struct DenseWriter {
    target: Target,
    array: Array,
    /// Dropped after the array, whose space it then gives back.
    place: Place,
    layout: DenseLayout,
    is_growable: bool,
    is_broken: bool,
    progress: Option<Callback>,
}

impl WriteOptions {
    /// As [`create`], with these options. The order is row-major unless one is set. Blocks are
    /// fastest as whole rows of a row-major dataset, and as whole columns of a column-major one.
    pub fn create<T: Element>(
        &self,
        parent: &Group,
        name: &str,
        shape: impl AsRef<[usize]>,
    ) -> Result<DenseWriter> {
        let (target, place) = self.target(parent, name)?;
        DenseWriter::new(target, place, &T::element_type(), shape.as_ref(), self)
    }
}

impl DenseWriter {
    fn new(
        target: Target,
        place: Place,
        element: &ElementType,
        shape: &[usize],
        options: &WriteOptions,
    ) -> Result<Self> {
        let start = || {
            let (convention, settings) =
                (target.convention, target.convention.settings(&options.settings)?);
            if !options.growable {
                target.check(shape, element)?;
            }
            convention.check_rank(shape.len())?;
            let layout =
                convention.dense_layout(element, settings.order.unwrap_or(Order::RowMajor))?;
            let mut spec = layout.spec(shape, &settings.storage);
            let empty_axis = spec.shape.iter().position(|&len| len == 0);
            spec.block_axis = (!shape.is_empty()).then_some(empty_axis.unwrap_or(0));
            spec.growable = vec![options.growable; shape.len()];
            Ok((Array::create(place.parent(), &spec)?.holding_chunks(), layout))
        };
        let (array, layout) = start().map_err(|error| place.locate(error))?;
        let progress = options.settings.progress.clone();
        Ok(Self {
            target,
            place,
            array,
            layout,
            is_growable: options.growable,
            is_broken: false,
            progress,
        })
    }

    /// The logical shape so far.
    pub fn shape(&self) -> Vec<usize> {
        self.layout.reordered(self.array.shape())
    }

    /// Writes a dense block with its first element at `origin`. In a matrix, a vector is a column
    /// unless its type is a row. Values convert to the dataset's type if they survive exactly.
    ///
    /// A block of the wrong shape or type changes nothing. After any other error the dataset
    /// cannot be finished.
    pub fn write_at<M: Write<L> + ?Sized, L>(
        &mut self,
        origin: impl AsRef<[usize]>,
        block: &M,
    ) -> Result<()> {
        self.write_source(origin.as_ref(), block.source(), None)
            .map_err(|error| self.place.locate(error))
    }

    /// Adds rows at the end of a growable dataset. A block with one axis fewer is a single row.
    pub fn append_rows<M: Write<L> + ?Sized, L>(&mut self, block: &M) -> Result<()> {
        self.append(0, block.source()).map_err(|error| self.place.locate(error))
    }

    /// Adds columns at the end of a growable dataset. A block with one axis fewer is a single column.
    pub fn append_cols<M: Write<L> + ?Sized, L>(&mut self, block: &M) -> Result<()> {
        self.append(1, block.source()).map_err(|error| self.place.locate(error))
    }

    fn append(&mut self, axis: usize, source: Source) -> Result<()> {
        let shape = self.shape();
        ensure!(
            self.is_growable,
            Shape,
            "appending needs `WriteOptions::growable()`; `write_at` fills a fixed shape"
        );
        ensure!(axis < shape.len(), Shape, "shape {} has no axis {axis}", Tuple(&shape));
        let origin: Vec<usize> =
            (0..shape.len()).map(|other| if other == axis { shape[axis] } else { 0 }).collect();
        self.write_source(&origin, source, Some(axis))
    }

    fn write_source(
        &mut self,
        origin: &[usize],
        source: Source,
        append_axis: Option<usize>,
    ) -> Result<()> {
        let Source::Dense(block, form) = source else {
            return Err(error!(Type, "the block must be dense"));
        };
        let block = match (append_axis, origin.len().checked_sub(block.shape().len())) {
            (Some(axis), Some(1)) => block.with_unit_axis(axis),
            (None, Some(1)) if origin.len() == 2 => {
                block.with_unit_axis(usize::from(!form.is_row()))
            }
            _ => block,
        };
        let (shape, found) = (self.shape(), block.shape());
        let spans = |axis: usize| {
            append_axis.is_none_or(|along| along == axis || found[axis] == shape[axis])
        };
        let is_shaped = origin.len() == shape.len()
            && found.len() == shape.len()
            && (0..shape.len()).all(spans);
        let ends: Vec<usize> =
            origin.iter().zip(found).map(|(start, len)| start.saturating_add(*len)).collect();
        let grown: Vec<usize> = shape.iter().zip(&ends).map(|(len, end)| *len.max(end)).collect();
        ensure!(
            is_shaped
                && (grown == shape
                    || (self.is_growable && isize::try_from(View::len_of(&grown)).is_ok())),
            Shape,
            "a block of shape {} at {} does not fit shape {}",
            Tuple(found),
            Tuple(origin),
            Tuple(&shape)
        );
        Converter::from_memory(block.element_type(), &self.layout.element, false)?;
        self.check_whole()?;
        self.is_broken = true;
        if grown != shape {
            self.array.resize(&self.layout.reordered(&grown))?;
        }
        self.layout.write_block(&self.array, origin, &block, self.progress.as_ref())?;
        self.is_broken = false;
        Ok(())
    }

    fn check_whole(&self) -> Result<()> {
        ensure!(
            !self.is_broken,
            Io,
            "an earlier block failed part-way, so the dataset cannot be completed"
        );
        Ok(())
    }

    /// Gives the dataset its name.
    pub fn finish(self) -> Result<()> {
        let complete = || {
            let shape = self.shape();
            self.check_whole()?;
            self.target.check(&shape, &self.layout.element)?;
            self.array.flush()?;
            let dataset = self.array.node().expect("a new dataset").clone();
            self.target.convention.finish_dense(dataset, &self.layout, &shape, false)
        };
        self.target.commit(&self.place, &complete().map_err(|error| self.place.locate(error))?)
    }
}
