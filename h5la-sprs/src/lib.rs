//! The [h5la](https://docs.rs/h5la) mapper for sprs. Programs use it through h5la's `sprs`
//! feature. A `CsMat` that h5la makes keeps the file's orientation.

use std::ops::Deref;

use h5la_core::mapper::{
    Sparse, SparseForm, SparseIndex, SparseLimits, SparseOwned, SparseParts, SparseRef,
    SparseTraits, StorageRepresentation,
};
use h5la_core::{Element, Orientation};
use sprs::{CompressedStorage, CsMatBase, CsMatI, CsVecBase, CsVecI, SpIndex, TriMatBase, TriMatI};

/// The marker for sprs's types.
#[derive(Debug)]
pub enum Sprs {}

impl<T: Element, I: SpIndex, P: SpIndex, Pointers, Indices, Values> StorageRepresentation<Sprs>
    for CsMatBase<T, I, Pointers, Indices, Values, P>
where
    Pointers: Deref<Target = [P]>,
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    type Elem = T;
    type Kind = Sparse;
}

impl<T: Element, I, P, Pointers, Indices, Values> SparseTraits<Sprs>
    for CsMatBase<T, I, Pointers, Indices, Values, P>
where
    I: SpIndex + SparseIndex,
    P: SpIndex + SparseIndex,
    Pointers: Deref<Target = [P]>,
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    fn sparse(&self) -> SparseRef<'_, T> {
        let orientation = if self.is_csr() { Orientation::Rows } else { Orientation::Columns };
        let pointers = self.indptr().into_raw_storage();
        // A slice of lanes keeps its parent's pointers, while its indices and values are cut.
        SparseRef::compressed(
            orientation,
            self.shape().into(),
            pointers,
            self.indices(),
            self.data(),
        )
        .with_base(pointers.first().map_or(0, |first| first.index()))
    }
}

impl<T: Element, I: SpIndex + SparseIndex, P: SpIndex + SparseIndex> SparseOwned<Sprs>
    for CsMatI<T, I, P>
{
    type Index = I;
    type Pointer = P;

    const FORM: SparseForm = SparseForm::Either;
    // sprs also needs the number of pointers to fit their type.
    const LIMITS: SparseLimits =
        SparseLimits { lanes: P::MAX - 1, lane_len: I::MAX, entries: P::MAX };

    fn assemble(parts: SparseParts<T, I, P>) -> Self {
        let storage = match parts.orientation() {
            Orientation::Rows => CompressedStorage::CSR,
            Orientation::Columns => CompressedStorage::CSC,
        };
        let shape = parts.shape().into();
        let (pointers, indices, values) = parts.into_compressed();
        // SAFETY: `SparseParts` guarantees the structure, and the limits that it fits the types.
        unsafe { Self::new_unchecked(storage, shape, pointers, indices, values) }
    }
}

impl<T: Element, I: SpIndex, Indices, Values> StorageRepresentation<Sprs>
    for CsVecBase<Indices, Values, T, I>
where
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    type Elem = T;
    type Kind = Sparse;
}

impl<T: Element, I: SpIndex + SparseIndex, Indices, Values> SparseTraits<Sprs>
    for CsVecBase<Indices, Values, T, I>
where
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    fn sparse(&self) -> SparseRef<'_, T> {
        SparseRef::vector(self.dim(), self.indices(), self.data())
    }
}

impl<T: Element, I: SpIndex + SparseIndex> SparseOwned<Sprs> for CsVecI<T, I> {
    type Index = I;
    type Pointer = usize;

    const FORM: SparseForm = SparseForm::Vector;

    fn assemble(parts: SparseParts<T, I, usize>) -> Self {
        let [_, len] = parts.orientation().lanes_first(parts.shape());
        let (_, indices, values) = parts.into_compressed();
        // SAFETY: the one lane's indices strictly ascend, and are below its length.
        unsafe { Self::new_uncheked(len, indices, values) }
    }
}

impl<T: Element, Indices, Values: Deref<Target = [T]>> StorageRepresentation<Sprs>
    for TriMatBase<Indices, Values>
{
    type Elem = T;
    type Kind = Sparse;
}

impl<T: Element, I: SpIndex + SparseIndex, Indices, Values> SparseTraits<Sprs>
    for TriMatBase<Indices, Values>
where
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    fn sparse(&self) -> SparseRef<'_, T> {
        SparseRef::triplets(self.shape().into(), self.row_inds(), self.col_inds(), self.data())
    }
}

impl<T: Element, I: SpIndex + SparseIndex> SparseOwned<Sprs> for TriMatI<T, I> {
    type Index = I;
    type Pointer = usize;

    const FORM: SparseForm = SparseForm::Either;
    const LIMITS: SparseLimits = SparseLimits { entries: u64::MAX, ..SparseLimits::all(I::MAX) };

    fn assemble(parts: SparseParts<T, I, usize>) -> Self {
        let shape = parts.shape().into();
        let (rows, columns, values) = parts.into_triplets();
        Self::from_triplets(shape, rows, columns, values)
    }
}
