//! Describing a matrix without reading its values.

use super::ReadOptions;
use crate::formats::{Format, Stored};
use crate::sparse::StoredStructure;
use crate::transfer::Array;
use crate::{ElementType, Filter, Group, Layout, Order, Orientation, Result};

/// Describes a dataset or a sparse matrix without reading its values.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// h5la::WriteOptions::new().gzip(4).write(&file, "points", &vec![[0f32; 3]; 100])?;
/// let info = h5la::inspect(&file, "points")?;
/// assert_eq!(info.shape, [100, 3]);
/// assert_eq!(info.element, h5la::ElementType::F32);
/// assert_eq!(info.filters[1].to_string(), "gzip");
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn inspect(parent: &Group, name: &str) -> Result<Info> {
    ReadOptions::new().inspect(parent, name)
}

/// What [`inspect`] finds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// Dense or sparse, and in which order.
    pub kind: Kind,
    /// The convention that the matrix follows.
    pub format: Format,
    /// The logical shape: the one that reading gives.
    pub shape: Vec<usize>,
    /// The type of the values.
    pub element: ElementType,
    /// How the values lie in the file.
    pub layout: Layout,
    /// The filters that the values went through, in order.
    pub filters: Vec<Filter>,
    /// The bytes that the values, and any indices, take in the file.
    pub stored_bytes: u64,
}

/// How a matrix is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Every element, in this order.
    Dense(Order),
    /// Some elements, with their indices.
    Sparse {
        /// CSR or CSC; `None` for a list of triplets.
        orientation: Option<Orientation>,
        /// The number of stored entries, with any zeros and repeats among them.
        nnz: usize,
    },
}

impl Info {
    pub(super) fn new(format: Format, stored: &Stored) -> Result<Self> {
        let values = stored.values();
        let (kind, index_bytes) = match stored {
            Stored::Dense(dense) => (Kind::Dense(dense.order), 0),
            Stored::Sparse(sparse) => {
                let (StoredStructure::Compressed { pointers: first, indices: second, .. }
                | StoredStructure::Triplets([first, second])) = &sparse.structure;
                let bytes = [first, second].map(Array::stored_bytes);
                (
                    Kind::Sparse {
                        orientation: sparse.orientation(),
                        nnz: sparse.count_entries()?,
                    },
                    bytes[0].saturating_add(bytes[1]),
                )
            }
        };
        Ok(Self {
            kind,
            format,
            shape: stored.shape().to_vec(),
            element: values.element_type().clone(),
            layout: values.layout().clone(),
            filters: values.filters().to_vec(),
            stored_bytes: values.stored_bytes().saturating_add(index_bytes),
        })
    }
}

impl ReadOptions {
    /// As [`inspect`], with these options. Selections play no part.
    pub fn inspect(&self, parent: &Group, name: &str) -> Result<Info> {
        self.with_object(parent, name, |object| {
            object.describe().and_then(|(format, stored)| Info::new(format, &stored))
        })
    }
}
