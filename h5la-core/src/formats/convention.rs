//! What a format asks of the objects, and of the whole files, that h5la writes for it.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::Arc;

use super::{Format, Labels, Settings, anndata, loom, matlab, native, tenx, write_text};
use crate::dense::{self, DenseLayout, Form};
use crate::error::{Tuple, error};
use crate::raw::Node;
use crate::sparse::{self, Compressed, SparseLayout, SparseView};
use crate::transfer::{Storage, View};
use crate::{ElementType, Order, Orientation, Result, TextStyle};

/// How a format stores one value. Objects are made without a name, in the file of `file`.
pub(crate) trait Convention: Debug + Sync {
    fn format(&self) -> Format;

    /// The user's choices, as the format changes them.
    fn settings<'a>(&self, chosen: &'a Settings) -> Result<Cow<'a, Settings>> {
        Ok(Cow::Borrowed(chosen))
    }

    /// Refuses a number of axes that a dataset filled block by block cannot have.
    fn check_rank(&self, _rank: usize) -> Result<()> {
        Ok(())
    }

    /// `order` is the one to use if the format leaves the choice.
    fn dense_layout(&self, element: &ElementType, order: Order) -> Result<DenseLayout>;

    /// Marks a filled dataset of a logical shape, or makes another in its place.
    fn finish_dense(
        &self,
        dataset: Node,
        _layout: &DenseLayout,
        _shape: &[usize],
        _is_row: bool,
    ) -> Result<Node> {
        Ok(dataset)
    }

    /// `orientation` is the one to use if the format leaves the choice. Neither the rows, nor the
    /// columns, nor the entries are more than `largest`.
    fn sparse_layout(
        &self,
        element: &ElementType,
        orientation: Orientation,
        largest: usize,
    ) -> Result<SparseLayout>;

    /// Completes a group that has its three arrays.
    fn finish_sparse(
        &self,
        _group: &Node,
        _layout: &SparseLayout,
        _shape: [usize; 2],
        _entries: usize,
    ) -> Result<()> {
        Ok(())
    }

    /// Marks a group of named values, or brings its marks up to date.
    fn mark_group(&self, _group: &Node) -> Result<()> {
        Ok(())
    }

    /// Where even a dense value is stored sparse, the orientation to compress it in.
    fn sparsifies_by(&self) -> Option<Orientation> {
        None
    }

    fn write_dense(
        &self,
        file: &Node,
        values: &View,
        form: &Form,
        settings: &Settings,
    ) -> Result<Node> {
        let Some(orientation) = self.sparsifies_by() else {
            return write_dataset(self, file, values, form, settings);
        };
        let matrix = Compressed::from_dense(&as_matrix(values, form)?, orientation)?;
        self.write_sparse(file, &matrix.view(), settings)
    }

    fn write_sparse(&self, file: &Node, matrix: &SparseView, settings: &Settings) -> Result<Node> {
        let (shape, orientation) =
            (matrix.shape(), matrix.orientation().unwrap_or(Orientation::Rows));
        let largest = shape[0].max(shape[1]).max(matrix.values.len());
        let layout = self.sparse_layout(matrix.element_type(), orientation, largest)?;
        let (group, progress) = (file.unnamed_group()?, settings.progress.as_ref());
        let entries = sparse::write(&group, matrix, &layout, &settings.storage, progress)?;
        self.finish_sparse(&group, &layout, shape, entries).map(|()| group)
    }

    /// `shape` is that of a scalar or of a vector.
    fn write_text(
        &self,
        file: &Node,
        strings: &[&str],
        shape: &[usize],
        storage: &Storage,
    ) -> Result<Node> {
        write_text(file, strings, shape, TextStyle::Variable, storage)
    }
}

/// Writes a dense value in the convention's dense layout.
pub(super) fn write_dataset<C: Convention + ?Sized>(
    convention: &C,
    file: &Node,
    values: &View,
    form: &Form,
    settings: &Settings,
) -> Result<Node> {
    let layout =
        convention.dense_layout(values.element_type(), settings.order.unwrap_or(form.order()))?;
    let dataset =
        dense::write(file, values, &layout, &settings.storage, settings.progress.as_ref())?;
    convention.finish_dense(dataset, &layout, values.shape(), form.is_row())
}

/// A matrix, or a vector as the row or column that its type makes it.
pub(crate) fn as_matrix<'a>(values: &View<'a>, form: &Form) -> Result<View<'a>> {
    match values.shape() {
        [_] => Ok(values.clone().with_unit_axis(usize::from(!form.is_row()))),
        [_, _] => Ok(values.clone()),
        shape => Err(error!(Type, "expected a matrix or a vector, found shape {}", Tuple(shape))),
    }
}

/// All of a new file but its matrix's values.
#[derive(Clone, Debug)]
pub(crate) struct Contents {
    pub name: String,
    pub shape: Vec<usize>,
    /// Of the rows and of the columns.
    pub labels: Arc<[Labels; 2]>,
    /// How to store the labels.
    pub storage: Storage,
}

impl Contents {
    pub(super) fn write_strings(
        &self,
        convention: &dyn Convention,
        file: &Node,
        strings: &[impl AsRef<str>],
    ) -> Result<Node> {
        let strings: Vec<&str> = strings.iter().map(AsRef::as_ref).collect();
        convention.write_text(file, &strings, &[strings.len()], &self.storage)
    }
}

/// A format of which h5la writes whole files. Its convention is that of the main matrix.
pub(crate) trait WholeFile: Convention {
    /// The matrix's name, in a format that is built around one matrix with two axes.
    fn main_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether the file's matrix is sparse, given whether the user's is.
    fn stores_sparse(&self, is_sparse: bool) -> bool {
        is_sparse
    }

    /// The axis along which a dense matrix arrives: by default, the slowest in the file.
    fn block_axis(&self, order: Order, rank: usize) -> usize {
        if order == Order::RowMajor { 0 } else { rank - 1 }
    }

    /// Refuses a name or labels that the format cannot hold.
    fn check(&self, _contents: &Contents) -> Result<()> {
        Ok(())
    }

    /// Adds all else to a file that has its matrix.
    fn complete(&self, root: &Node, contents: &Contents) -> Result<()>;

    /// What precedes the HDF5 data.
    fn user_block(&self) -> Option<[u8; 512]> {
        None
    }
}

pub(crate) fn whole_file(format: Format) -> Result<&'static dyn WholeFile> {
    match format {
        Format::H5la => Ok(&native::Native),
        Format::AnnData => Ok(&anndata::AnnData),
        Format::Tenx => Ok(&tenx::Tenx),
        Format::Loom => Ok(&loom::LAYER),
        Format::Matlab => Ok(&matlab::Matlab),
        other => Err(error!(
            Unsupported,
            "h5la writes AnnData, 10x, Loom, MATLAB and its own files, but not {other} files"
        )),
    }
}
