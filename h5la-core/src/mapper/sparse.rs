//! The contract for sparse containers.

use std::marker::PhantomData;

use super::{Sparse, SparseLimits, StorageRepresentation};
use crate::dense::Form;
use crate::sparse::{Compressed, IndexSlice, IndexTypes, Lanes, SparseView, Structure};
use crate::transfer::View;
use crate::{Element, Orientation, Result};

/// A sparse container: its shape, indices and values.
pub trait SparseTraits<L>: StorageRepresentation<L, Kind = Sparse> {
    /// The arrays as they are. Indices may be unsorted or repeated; h5la checks them.
    fn sparse(&self) -> SparseRef<'_, Self::Elem>;
}

/// A sparse container that can be made from compressed arrays.
pub trait SparseOwned<L>: SparseTraits<L> + Sized {
    /// The type of positions within a lane.
    type Index: SparseIndex;
    /// The type of the offsets at which lanes start.
    type Pointer: SparseIndex;

    /// The arrangement that the container needs.
    const FORM: SparseForm;

    /// The largest matrix that the container can hold. A larger one is an error.
    const LIMITS: SparseLimits =
        SparseLimits { lanes: u64::MAX, lane_len: Self::Index::MAX, entries: Self::Pointer::MAX };

    /// Takes over arrays that are valid, sorted, free of repeats and within the limits.
    fn assemble(parts: SparseParts<Self::Elem, Self::Index, Self::Pointer>) -> Self;
}

/// The arrangement that a sparse container needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparseForm {
    /// This orientation.
    Only(Orientation),
    /// Whichever orientation the file has.
    Either,
    /// A single lane: one row or one column.
    Vector,
}

impl SparseForm {
    /// The orientation to make of a matrix of this shape, if the container cares.
    pub(crate) fn orientation(self, shape: [usize; 2]) -> Result<Option<Orientation>> {
        Ok(match self {
            Self::Only(orientation) => Some(orientation),
            Self::Either => None,
            Self::Vector => {
                Form::vector(None).fit(&shape)?;
                Some(if shape[1] == 1 { Orientation::Columns } else { Orientation::Rows })
            }
        })
    }
}

mod sealed {
    pub trait Sealed {}
}

/// An integer of 16, 32 or 64 bits.
pub trait SparseIndex: Element + sealed::Sealed {
    /// The type's largest value.
    const MAX: u64;

    #[doc(hidden)]
    fn from_index(index: usize) -> Self;

    #[doc(hidden)]
    fn to_index(self) -> usize;
}

macro_rules! sparse_indices {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}

        impl SparseIndex for $type {
            const MAX: u64 = <$type>::MAX as u64;

            fn from_index(index: usize) -> Self {
                index as Self
            }

            fn to_index(self) -> usize {
                self as usize
            }
        }
    )*};
}

sparse_indices!(u16, u32, u64, usize, i16, i32, i64, isize);

fn erased<I: SparseIndex>(indices: &[I]) -> IndexSlice<'_> {
    // SAFETY: the trait is sealed to such integers.
    unsafe { IndexSlice::new(indices.as_ptr().cast(), indices.len(), size_of::<I>()) }
}

/// The borrowed arrays of a sparse matrix. Indices count from zero.
#[derive(Clone, Debug)]
pub struct SparseRef<'a, T>(SparseView<'a>, PhantomData<&'a T>);

impl<'a, T: Element> SparseRef<'a, T> {
    fn new<I: SparseIndex>(shape: [usize; 2], structure: Structure<'a>, values: &'a [T]) -> Self {
        Self(SparseView::new(shape, structure, View::from_slice(values), I::MAX), PhantomData)
    }

    /// A CSR or CSC matrix of shape `[rows, columns]`, with one more pointer than lanes.
    pub fn compressed<P: SparseIndex, I: SparseIndex>(
        orientation: Orientation,
        shape: [usize; 2],
        pointers: &'a [P],
        indices: &'a [I],
        values: &'a [T],
    ) -> Self {
        Self::new::<I>(
            shape,
            Structure::Compressed(orientation, Lanes::new(erased(pointers), erased(indices))),
            values,
        )
    }

    /// A list of entries in any order.
    pub fn triplets<I: SparseIndex>(
        shape: [usize; 2],
        rows: &'a [I],
        columns: &'a [I],
        values: &'a [T],
    ) -> Self {
        Self::new::<I>(shape, Structure::Triplets([erased(rows), erased(columns)]), values)
    }

    /// A vector, which is stored as one column.
    pub fn vector<I: SparseIndex>(len: usize, indices: &'a [I], values: &'a [T]) -> Self {
        let lanes = Lanes { pointers: None, base: 0, counts: None, indices: erased(indices) };
        Self::new::<I>([len, 1], Structure::Compressed(Orientation::Columns, lanes), values)
    }

    /// Says that the pointer value `base` stands for the first of the indices and values, as in a
    /// slice that keeps its parent's pointers.
    #[must_use]
    pub fn with_base(mut self, base: usize) -> Self {
        if let Structure::Compressed(_, lanes) = &mut self.0.structure {
            lanes.base = base;
        }
        self
    }

    /// Says how many slots of each lane are in use, if not all are.
    #[must_use]
    pub fn with_counts<P: SparseIndex>(mut self, counts: Option<&'a [P]>) -> Self {
        if let Structure::Compressed(_, lanes) = &mut self.0.structure {
            lanes.counts = counts.map(erased);
        }
        self
    }

    /// The same matrix, with its types known only at run time.
    pub fn into_view(self) -> SparseView<'a> {
        self.0
    }

    /// Makes a container from a checked, sorted copy of the matrix.
    pub fn copy<M: SparseOwned<L, Elem = T>, L>(&self) -> Result<M> {
        let orientation = M::FORM.orientation(self.0.shape)?.or(self.0.orientation());
        let orientation = orientation.unwrap_or(Orientation::Columns);
        let (shape, types) = (self.0.shape, IndexTypes::of::<M, L>());
        if let Some(lanes) = self.0.sorted_lanes(orientation)? {
            let (start, entries) = (lanes.values().start.cast::<T>(), lanes.values().len());
            types.check(orientation, shape, entries)?;
            // SAFETY: the view was made of a slice of `T`.
            let values = unsafe { std::slice::from_raw_parts(start, entries) };
            let mut arrays = (Vec::new(), Vec::new(), values.to_vec());
            lanes.copy_structure(&mut arrays.0, &mut arrays.1);
            return Ok(M::assemble(SparseParts { shape, orientation, arrays }));
        }
        let copy = self.0.compress(orientation, &types)?;
        Ok(M::assemble(SparseParts::new(copy)))
    }
}

impl IndexTypes {
    pub(crate) fn of<M: SparseOwned<L>, L>() -> Self {
        Self {
            index: M::Index::element_type(),
            pointer: M::Pointer::element_type(),
            limits: M::LIMITS,
        }
    }
}

/// The arrays of a compressed matrix. Only h5la makes these, so a mapper may trust them: the
/// pointers run from zero to the number of entries, and each lane's indices strictly ascend
/// within bounds.
#[derive(Debug)]
pub struct SparseParts<T, I, P> {
    shape: [usize; 2],
    orientation: Orientation,
    arrays: (Vec<P>, Vec<I>, Vec<T>),
}

impl<T: Element, I: SparseIndex, P: SparseIndex> SparseParts<T, I, P> {
    pub(crate) fn new(matrix: Compressed) -> Self {
        let Compressed { shape, orientation, pointers, indices, values } = matrix;
        Self {
            shape,
            orientation,
            arrays: (pointers.into_vec(), indices.into_vec(), values.into_vec()),
        }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Whether the lanes are rows or columns.
    pub fn orientation(&self) -> Orientation {
        self.orientation
    }

    /// The pointers, the indices and the values.
    pub fn into_compressed(self) -> (Vec<P>, Vec<I>, Vec<T>) {
        self.arrays
    }

    /// The rows, the columns and the values. The limits must keep the number of lanes within `I`.
    pub fn into_triplets(self) -> (Vec<I>, Vec<I>, Vec<T>) {
        let (pointers, indices, values) = self.arrays;
        let mut lanes = Vec::with_capacity(indices.len());
        for (lane, end) in pointers[1..].iter().enumerate() {
            lanes.resize(end.to_index(), I::from_index(lane));
        }
        let [rows, columns] = self.orientation.lanes_first([lanes, indices]);
        (rows, columns, values)
    }
}
