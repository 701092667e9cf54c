//! faer's sparse matrices, which may have unused slots and unsorted indices.

use faer::Index;
use faer::sparse::{
    SparseColMat, SparseColMatMut, SparseColMatRef, SparseRowMat, SparseRowMatMut, SparseRowMatRef,
    SymbolicSparseColMat, SymbolicSparseRowMat,
};
use h5la_core::mapper::{
    Sparse, SparseForm, SparseIndex, SparseLimits, SparseOwned, SparseParts, SparseRef,
    SparseTraits, StorageRepresentation,
};
use h5la_core::{Element, Orientation};

use crate::Faer;

macro_rules! compressed {
    ($owned:ident, $view:ident, $view_mut:ident, $symbolic:ident, $orientation:expr, $arrays:tt) => {
        compressed!(@shared $owned<I, T>, $orientation, $arrays);
        compressed!(@shared $view<'_, I, T>, $orientation, $arrays);
        compressed!(@shared $view_mut<'_, I, T>, $orientation, $arrays);

        impl<I: Index + SparseIndex, T: Element> SparseOwned<Faer> for $owned<I, T> {
            type Index = I;
            type Pointer = I;

            const FORM: SparseForm = SparseForm::Only($orientation);
            // faer needs sizes to fit the signed type of the same width.
            const LIMITS: SparseLimits = SparseLimits::all(<I as SparseIndex>::MAX / 2);

            fn assemble(parts: SparseParts<T, I, I>) -> Self {
                let [rows, columns] = parts.shape();
                assert!(parts.orientation() == $orientation && rows.max(columns) as u64 <= <Self as SparseOwned<Faer>>::LIMITS.lanes);
                let (pointers, indices, values) = parts.into_compressed();
                // SAFETY: `SparseParts` guarantees the structure, and the limits that it fits `I`.
                Self::new(unsafe { $symbolic::new_unchecked(rows, columns, pointers, None, indices) }, values)
            }
        }
    };
    (@shared $type:ty, $orientation:expr, [$pointers:ident, $counts:ident, $indices:ident]) => {
        impl<I: Index, T: Element> StorageRepresentation<Faer> for $type {
            type Elem = T;
            type Kind = Sparse;
        }

        impl<I: Index + SparseIndex, T: Element> SparseTraits<Faer> for $type {
            fn sparse(&self) -> SparseRef<'_, T> {
                let (pattern, values) = faer::reborrow::Reborrow::rb(self).parts();
                let shape = [pattern.nrows(), pattern.ncols()];
                SparseRef::compressed($orientation, shape, pattern.$pointers(), pattern.$indices(), values).with_counts(pattern.$counts())
            }
        }
    };
}

compressed!(
    SparseColMat,
    SparseColMatRef,
    SparseColMatMut,
    SymbolicSparseColMat,
    Orientation::Columns,
    [col_ptr, col_nnz, row_idx]
);
compressed!(
    SparseRowMat,
    SparseRowMatRef,
    SparseRowMatMut,
    SymbolicSparseRowMat,
    Orientation::Rows,
    [row_ptr, row_nnz, col_idx]
);
