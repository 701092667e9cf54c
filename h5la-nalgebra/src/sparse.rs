//! nalgebra-sparse's CSC, CSR and COO matrices.

use h5la_core::mapper::{
    Sparse, SparseForm, SparseOwned, SparseParts, SparseRef, SparseTraits, StorageRepresentation,
};
use h5la_core::{Element, Orientation};
use nalgebra_sparse::pattern::SparsityPattern;
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

use crate::Nalgebra;

macro_rules! compressed {
    ($matrix:ident, $orientation:expr, $arrays:ident) => {
        impl<T: Element> StorageRepresentation<Nalgebra> for $matrix<T> {
            type Elem = T;
            type Kind = Sparse;
        }

        impl<T: Element> SparseTraits<Nalgebra> for $matrix<T> {
            fn sparse(&self) -> SparseRef<'_, T> {
                let (pointers, indices, values) = self.$arrays();
                SparseRef::compressed(
                    $orientation,
                    [self.nrows(), self.ncols()],
                    pointers,
                    indices,
                    values,
                )
            }
        }

        impl<T: Element> SparseOwned<Nalgebra> for $matrix<T> {
            type Index = usize;
            type Pointer = usize;

            const FORM: SparseForm = SparseForm::Only($orientation);

            fn assemble(parts: SparseParts<T, usize, usize>) -> Self {
                let [lanes, lane_len] = parts.orientation().lanes_first(parts.shape());
                let (pointers, indices, values) = parts.into_compressed();
                // SAFETY: `SparseParts` guarantees the pattern's invariants.
                let pattern = unsafe {
                    SparsityPattern::from_offset_and_indices_unchecked(
                        lanes, lane_len, pointers, indices,
                    )
                };
                Self::try_from_pattern_and_values(pattern, values).expect("each index has a value")
            }
        }
    };
}

compressed!(CscMatrix, Orientation::Columns, csc_data);
compressed!(CsrMatrix, Orientation::Rows, csr_data);

impl<T: Element> StorageRepresentation<Nalgebra> for CooMatrix<T> {
    type Elem = T;
    type Kind = Sparse;
}

impl<T: Element> SparseTraits<Nalgebra> for CooMatrix<T> {
    fn sparse(&self) -> SparseRef<'_, T> {
        SparseRef::triplets(
            [self.nrows(), self.ncols()],
            self.row_indices(),
            self.col_indices(),
            self.values(),
        )
    }
}

impl<T: Element> SparseOwned<Nalgebra> for CooMatrix<T> {
    type Index = usize;
    type Pointer = usize;

    const FORM: SparseForm = SparseForm::Either;

    fn assemble(parts: SparseParts<T, usize, usize>) -> Self {
        let [height, width] = parts.shape();
        let (rows, columns, values) = parts.into_triplets();
        Self::try_from_triplets(height, width, rows, columns, values)
            .expect("the indices are within bounds")
    }
}
