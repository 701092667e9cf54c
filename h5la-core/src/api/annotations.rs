//! The names and annotations of a matrix's rows and columns.

use super::ReadOptions;
use crate::error::{ensure, error};
use crate::formats::{self, Format, Stored, Table};
use crate::raw::Node;
use crate::transfer::Pick;
use crate::{Column, Error, ErrorKind, Group, Labels, Result};

/// The names of the rows of the matrix `name`, if its format has them.
pub fn row_names(parent: &Group, name: &str) -> Result<Option<Vec<String>>> {
    ReadOptions::new().row_names(parent, name)
}

/// The names of the columns of the matrix `name`, if its format has them.
pub fn col_names(parent: &Group, name: &str) -> Result<Option<Vec<String>>> {
    ReadOptions::new().col_names(parent, name)
}

/// All that the file says about the rows of the matrix `name`.
pub fn row_annotations(parent: &Group, name: &str) -> Result<Annotations> {
    ReadOptions::new().row_annotations(parent, name)
}

/// All that the file says about the columns of the matrix `name`.
pub fn col_annotations(parent: &Group, name: &str) -> Result<Annotations> {
    ReadOptions::new().col_annotations(parent, name)
}

/// The annotations of a matrix's rows, or of its columns: AnnData's `obs` or `var`, 10x's features
/// or barcodes, Loom's attributes, and so on. Each is read when it is asked for.
#[derive(Clone, Debug)]
pub struct Annotations {
    matrix: Node,
    table: Table,
    extent: usize,
    pick: Pick,
}

impl Annotations {
    /// Those of all of an axis of the matrix as it is stored.
    pub(super) fn new(matrix: &Node, format: Format, axis: usize, extent: usize) -> Result<Self> {
        let table = formats::table(matrix, format, axis)?;
        Ok(Self { matrix: matrix.clone(), table, extent, pick: Pick::all(extent) })
    }

    /// The keys of the annotations, as the file spells them. That of the names is among them.
    pub fn keys(&self) -> Vec<&str> {
        self.table.keys().collect()
    }

    /// The keys of the annotations that [`labels`](Self::labels) leaves out.
    pub fn other_keys(&self) -> Vec<&str> {
        let is_other = |key: &&str| self.table.roles.iter().flatten().all(|role| role != key);
        self.table.keys().filter(is_other).collect()
    }

    /// The paths of the groups and datasets that hold the annotations.
    pub fn paths(&self) -> &[String] {
        &self.table.paths
    }

    /// Reads one annotation.
    pub fn column(&self, key: &str) -> Result<Column> {
        self.load(key).map_err(|error| self.matrix.locate("", error))
    }

    fn load(&self, key: &str) -> Result<Column> {
        let missing = || error!(NotFound, "no annotation {key:?} is among {:?}", self.keys());
        let column = self.table.load(key).ok_or_else(missing)??;
        let (expected, found) = (self.extent, column.len());
        ensure!(found == expected, Corrupt, "expected {expected} values in {key:?}, found {found}");
        Ok(column.picked(&self.pick))
    }

    /// The first fault of the labels, and that of each other annotation. They do not name the matrix.
    pub(super) fn faults(&self) -> Vec<Error> {
        let is_fault = |error: &Error| {
            !matches!(error.kind(), ErrorKind::Type | ErrorKind::Shape | ErrorKind::Unsupported)
        };
        let of_labels = self.table.roles.iter().flatten().find_map(|key| self.load(key).err());
        let others = self.other_keys().into_iter().filter_map(|key| self.load(key).err());
        of_labels.into_iter().chain(others.filter(is_fault)).collect()
    }

    /// Reads the names, if there are any. Numbers that serve as names are spelled out.
    pub fn names(&self) -> Result<Option<Vec<String>>> {
        self.strings(&self.table.roles[0])
    }

    /// Reads the names, ids, types and genomes, whatever the format calls them.
    pub fn labels(&self) -> Result<Labels> {
        let [names, ids, types, genomes] = self.table.roles.each_ref().map(|key| self.strings(key));
        Ok(Labels { names: names?, ids: ids?, types: types?, genomes: genomes? })
    }

    fn strings(&self, key: &Option<String>) -> Result<Option<Vec<String>>> {
        key.as_ref().map(|key| self.column(key).map(Column::into_strings)).transpose()
    }
}

impl ReadOptions {
    /// As [`row_names`], for the rows that [`read`](Self::read) gives with these options.
    pub fn row_names(&self, parent: &Group, name: &str) -> Result<Option<Vec<String>>> {
        self.row_annotations(parent, name)?.names()
    }

    /// As [`col_names`], for the columns that [`read`](Self::read) gives with these options.
    pub fn col_names(&self, parent: &Group, name: &str) -> Result<Option<Vec<String>>> {
        self.col_annotations(parent, name)?.names()
    }

    /// As [`row_annotations`], for the rows that [`read`](Self::read) gives with these options.
    pub fn row_annotations(&self, parent: &Group, name: &str) -> Result<Annotations> {
        self.annotations(parent, name, 0)
    }

    /// As [`col_annotations`], for the columns that [`read`](Self::read) gives with these options.
    pub fn col_annotations(&self, parent: &Group, name: &str) -> Result<Annotations> {
        self.annotations(parent, name, 1)
    }

    fn annotations(&self, parent: &Group, name: &str, axis: usize) -> Result<Annotations> {
        self.with_object(parent, name, |object| {
            let (format, stored) = object.describe()?;
            let (own_axis, extent) = self.annotated_axis(&stored, axis);
            let mut annotations = Annotations::new(object.node()?, format, own_axis, extent)?;
            if let Some(Some(indices)) = self.requests.get(axis) {
                annotations.pick = indices.resolve(extent)?;
            }
            Ok(annotations)
        })
    }

    /// Which axis this is before any transposition, and its extent.
    pub(super) fn annotated_axis(&self, stored: &Stored, axis: usize) -> (usize, usize) {
        let mut shape = stored.shape();
        while shape.len() < 2 {
            shape.insert(if stored.is_row() { 0 } else { shape.len() }, 1);
        }
        (if self.transposed { shape.len() - 1 - axis } else { axis }, shape[axis])
    }
}
