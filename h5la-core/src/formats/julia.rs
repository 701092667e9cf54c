//! Julia's JLD and JLD2: column-major arrays, and `SparseMatrixCSC` as a struct of references.

use super::field::{field, field_names};
use super::metadata::{count, empty_shape};
use super::site::Site;
use super::{Convention, Format, Stored, Target, native};
use crate::dense::{DenseLayout, StoredDense};
use crate::error::{ensure, error};
use crate::raw::Node;
use crate::sparse::{SparseLayout, StoredSparse, StoredStructure};
use crate::transfer::Array;
use crate::{ElementType, Order, Orientation, Result};

/// How the files begin. The first JLD2 files began as JLD's do, but for their version.
pub(super) const SIGNATURES: [(&str, Format); 3] = [
    ("HDF5-based Julia Data Format", Format::Jld2),
    ("Julia data file (HDF5), version 0.2", Format::Jld2),
    ("Julia data file (HDF5)", Format::Jld),
];

const SPARSE_FIELDS: [&str; 5] = ["m", "n", "colptr", "rowval", "nzval"];

pub(super) fn is_bookkeeping(site: &Site) -> bool {
    matches!(site.parts()[..], ["_types" | "_refs" | "_creator" | "_require"])
}

/// JLD adds an underscore to each field's name.
pub(super) fn is_sparse(array: &Array) -> bool {
    let fields = field_names(array);
    array.shape().is_empty()
        && fields.iter().map(|name| name.trim_end_matches('_')).eq(SPARSE_FIELDS)
}

pub(super) fn describe(dataset: &Node, mut array: Array) -> Result<Stored> {
    if is_sparse(&array) {
        return sparse(dataset, &array).map(Stored::Sparse);
    }
    // JLD gives an empty array a null dataspace, and keeps its size aside.
    if let Some(dims) = Array::attribute(dataset, "dims")?.filter(|_| array.is_empty()) {
        let shape = empty_shape(&dims)?;
        if array.element_type().is_number() {
            array = Array::empty(array.element_type(), &shape)?;
        }
    }
    Ok(Stored::Dense(StoredDense::new(array, Order::ColumnMajor)))
}

fn sparse(dataset: &Node, record: &Array) -> Result<StoredSparse> {
    let names = field_names(record);
    let extent = |axis: usize| count(&field(record, &names[axis])?);
    let vector = |name: &String| {
        let follow = || match dataset.references(Some(name))?[..] {
            [reference] => Array::open(dataset.dereference(reference)?),
            _ => Err(error!(Corrupt, "expected one reference")),
        };
        follow().map_err(|error| error.context(format_args!("field `{name}`")))
    };
    let structure = StoredStructure::Compressed {
        orientation: Orientation::Columns,
        pointers: vector(&names[2])?,
        indices: vector(&names[3])?,
    };
    Ok(StoredSparse {
        shape: [extent(0)?, extent(1)?],
        structure,
        values: vector(&names[4])?,
        base: 1,
    })
}

const WAY_OUT: &str = "`Export::new(Format::Matlab)` writes a file for MAT.jl instead";

pub(super) fn target(format: Format) -> Result<Target> {
    ensure!(
        format == Format::Jld,
        Convention,
        "JLD2 implements only part of HDF5, and may not read a file that libhdf5 has changed; {WAY_OUT}"
    );
    Ok(Target::new(&Jld))
}

/// JLD stores real numbers as HDF5 does. All else needs Julia's own type records.
#[derive(Debug)]
struct Jld;

impl Convention for Jld {
    fn format(&self) -> Format {
        Format::Jld
    }

    fn dense_layout(&self, element: &ElementType, _: Order) -> Result<DenseLayout> {
        let is_plain =
            element.is_integer() || matches!(element, ElementType::F32 | ElementType::F64);
        ensure!(
            is_plain,
            Convention,
            "h5la cannot add elements of {element} to a JLD file; {WAY_OUT}"
        );
        Ok(native::dense_layout(element, Order::ColumnMajor))
    }

    fn sparse_layout(&self, _: &ElementType, _: Orientation, _: usize) -> Result<SparseLayout> {
        Err(error!(Convention, "h5la cannot add a sparse matrix to a JLD file; {WAY_OUT}"))
    }
}
