//! Writing a whole file in another tool's format.

use std::path::Path;
use std::sync::Arc;

use super::new_file::NewFile;
use super::{Source, Write, WriteOptions};
use crate::error::{Tuple, ensure, error};
use crate::formats::{Contents, Target, WholeFile, as_matrix, whole_file};
use crate::place::Place;
use crate::raw::Node;
use crate::transfer::Storage;
use crate::{ElementType, Error, Format, Labels, Order, Orientation, Result};

/// Writes one matrix, with its labels, as a whole AnnData, 10x, Loom, MATLAB or h5la file.
///
/// The matrix is stored as it is given: AnnData's rows are cells, and those of 10x and Loom are
/// genes. The file appears only when it is whole.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("counts.h5ad");
/// use h5la::{Export, Format};
///
/// Export::new(Format::AnnData)
///     .row_names(["cell 1", "cell 2"])
///     .col_names(["CD4", "CD8A", "MS4A1"])
///     .write(&path, &[[0f32, 3.0, 0.0], [1.0, 0.0, 7.0]])?;
///
/// let file = h5la::File::open(&path)?;
/// assert_eq!(h5la::col_names(&file, "X")?.unwrap()[2], "MS4A1");
/// # Ok::<(), h5la::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    format: Format,
    name: String,
    labels: Arc<[Labels; 2]>,
    pub(super) options: WriteOptions,
    pub(super) max_entries: Option<usize>,
}

impl Export {
    /// An export as [`Format::AnnData`], [`Tenx`](Format::Tenx), [`Loom`](Format::Loom),
    /// [`Matlab`](Format::Matlab) or [`H5la`](Format::H5la).
    pub fn new(format: Format) -> Self {
        let (name, labels) = ("matrix".to_owned(), Default::default());
        Self { format, name, labels, options: WriteOptions::new(), max_entries: None }
    }

    /// Names the matrix in a MATLAB or h5la file. The default is `matrix`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Names the rows.
    pub fn row_names(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.names(0, names)
    }

    /// Names the columns.
    pub fn col_names(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.names(1, names)
    }

    fn names(mut self, axis: usize, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Arc::make_mut(&mut self.labels)[axis].names =
            Some(names.into_iter().map(|name| name.as_ref().to_owned()).collect());
        self
    }

    /// Sets the names, ids, types and genomes of the rows.
    pub fn row_labels(mut self, labels: Labels) -> Self {
        Arc::make_mut(&mut self.labels)[0] = labels;
        self
    }

    /// Sets the names, ids, types and genomes of the columns. 10x has a place only for the names.
    pub fn col_labels(mut self, labels: Labels) -> Self {
        Arc::make_mut(&mut self.labels)[1] = labels;
        self
    }

    /// Sets compression, chunks and progress. Here `replace` permits replacing the whole file.
    pub fn options(mut self, options: WriteOptions) -> Self {
        self.options = options;
        self
    }

    /// Promises that [`create_sparse`](Self::create_sparse) will get no more entries than this,
    /// which lets a large AnnData matrix have 32-bit indices.
    pub fn max_entries(mut self, entries: usize) -> Self {
        self.max_entries = Some(entries);
        self
    }

    /// Writes a dense or sparse matrix as the file `path`. Values convert to the format's types
    /// if they survive exactly.
    pub fn write<M: Write<L> + ?Sized, L>(&self, path: impl AsRef<Path>, matrix: &M) -> Result<()> {
        self.write_source(path.as_ref(), matrix.source())
            .map_err(|error| self.locate(path.as_ref(), error))
    }

    fn write_source(&self, path: &Path, mut source: Source) -> Result<()> {
        let format = whole_file(self.format)?;
        let has_labels = self.labels.iter().any(|labels| *labels != Labels::default());
        let (shape, element, is_sparse) = match &mut source {
            Source::Dense(values, form) => {
                if values.shape().len() == 1 && (format.main_name().is_some() || has_labels) {
                    *values = as_matrix(values, form)?;
                }
                (values.shape().to_vec(), values.element_type().clone(), false)
            }
            Source::Sparse(matrix) => {
                (matrix.shape().to_vec(), matrix.element_type().clone(), true)
            }
            _ => return Err(error!(Type, "only a dense or sparse matrix can be exported")),
        };
        let draft = self.draft(path, &shape, &element, is_sparse)?;
        let matrix = self.options.build(&draft.file.root(), &draft.target(), &source)?;
        draft.finish(matrix)
    }

    pub(super) fn locate(&self, path: &Path, error: Error) -> Error {
        let name =
            whole_file(self.format).ok().and_then(WholeFile::main_name).unwrap_or(&self.name);
        error.relocated(&path.to_string_lossy(), &format!("/{}", name.trim_start_matches('/')))
    }

    /// Checks all but the values, and only then makes the file.
    pub(super) fn draft(
        &self,
        path: &Path,
        shape: &[usize],
        element: &ElementType,
        is_sparse: bool,
    ) -> Result<Draft> {
        let format = whole_file(self.format)?;
        if format.main_name().is_some() {
            ensure!(
                shape.len() == 2 && element.is_number(),
                Convention,
                "{} files hold a matrix of numbers, not shape {} of {element}",
                self.format,
                Tuple(shape)
            );
        }
        if format.stores_sparse(is_sparse) {
            format
                .sparse_layout(element, Orientation::Rows, usize::MAX)?
                .check([shape[0], shape[1]], 0)?;
        } else {
            format.dense_layout(element, Order::RowMajor)?;
        }
        self.check_labels(shape)?;
        let storage =
            Storage { chunk: None, ..format.settings(&self.options.settings)?.storage.clone() };
        storage.check()?;
        let name = format.main_name().unwrap_or(self.name.trim_end_matches('/')).to_owned();
        let contents =
            Contents { name, shape: shape.to_vec(), labels: self.labels.clone(), storage };
        format.check(&contents)?;
        let file = NewFile::create(path, self.options.replace, format.user_block())?;
        Ok(Draft { format, contents, file })
    }

    fn check_labels(&self, shape: &[usize]) -> Result<()> {
        for (axis, line) in ["row", "column"].into_iter().enumerate() {
            for (kind, strings) in self.labels[axis].keyed(["names", "ids", "types", "genomes"]) {
                ensure!(
                    shape.get(axis) == Some(&strings.len()),
                    Shape,
                    "{} {line} {kind} do not fit shape {}",
                    strings.len(),
                    Tuple(shape)
                );
                if let Some(label) = strings.iter().find(|label| label.contains('\0')) {
                    return Err(error!(InvalidInput, "a label cannot hold NUL, as {label:?} does"));
                }
            }
        }
        Ok(())
    }
}

/// A file that lacks its matrix.
#[derive(Debug)]
pub(super) struct Draft {
    pub format: &'static dyn WholeFile,
    pub contents: Contents,
    pub file: NewFile,
}

impl Draft {
    pub fn target(&self) -> Target {
        Target::new(self.format)
    }

    pub fn finish(self, matrix: Node) -> Result<()> {
        let root = self.file.root();
        Place::new(root.clone(), &self.contents.name, false)?.commit(&matrix)?;
        self.format.complete(&root, &self.contents)?;
        drop((root, matrix));
        self.file.persist()
    }
}
