//! The sparse containers.

use faer::sparse::{SparseColMat, SparseRowMat, SymbolicSparseColMat, SymbolicSparseRowMat};
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
use sprs::{CsMat, CsMatI, CsVec, CsVecI, SpIndex, TriMat, TriMatI};

use crate::Suite;
use crate::samples::{COLS, ROWS, Sample, is_stored};

const SHAPE: [usize; 2] = [ROWS, COLS];

type Entries<T> = Vec<(usize, usize, T)>;

/// By row, then by column.
fn entries<T: Sample>(keep: impl Fn(usize, usize) -> bool) -> Entries<T> {
    let positions = (0..ROWS).flat_map(|row| (0..COLS).map(move |col| (row, col)));
    positions
        .filter(|&(row, col)| keep(row, col))
        .map(|(row, col)| (row, col, T::at(&[row, col])))
        .collect()
}

fn compressed<T: Sample, P: SpIndex, I: SpIndex>(by_row: bool) -> (Vec<P>, Vec<I>, Vec<T>) {
    let (mut pointers, mut indices, mut values) = (vec![P::from_usize(0)], Vec::new(), Vec::new());
    for lane in 0..if by_row { ROWS } else { COLS } {
        for (row, col, value) in
            entries::<T>(|row, col| is_stored(row, col) && lane == if by_row { row } else { col })
        {
            indices.push(I::from_usize(if by_row { col } else { row }));
            values.push(value);
        }
        pointers.push(P::from_usize(values.len()));
    }
    (pointers, indices, values)
}

fn sprs_matrix<T: Sample, I: SpIndex, P: SpIndex>(by_row: bool) -> CsMatI<T, I, P> {
    let (pointers, indices, values) = compressed(by_row);
    let make = if by_row { CsMatI::new } else { CsMatI::new_csc };
    make((ROWS, COLS), pointers, indices, values)
}

pub fn write<T: Sample>(suite: &Suite) {
    suite.write("CsMat CSC", "csc", &SHAPE, &sprs_matrix::<T, usize, usize>(false));
    suite.write("CsMat CSR", "csc", &SHAPE, &sprs_matrix::<T, usize, usize>(true));
    suite.write("CsMat narrow", "csc", &SHAPE, &sprs_matrix::<T, u16, i32>(false));
    suite.write("CsMat signed", "csc", &SHAPE, &sprs_matrix::<T, i64, i16>(true).view());
    for by_row in [false, true] {
        // One lane in front, so that the slice's pointers do not start at zero.
        let (pointers, indices, values) = compressed::<T, usize, usize>(by_row);
        let pointers: Vec<usize> =
            [0].into_iter().chain(pointers.iter().map(|pointer| pointer + 1)).collect();
        let (lanes, indices, values) = (
            pointers.len() - 1,
            [vec![0], indices].concat(),
            [vec![T::default()], values].concat(),
        );
        let wider = match by_row {
            true => CsMat::new((lanes, COLS), pointers, indices, values),
            false => CsMat::new_csc((ROWS, lanes), pointers, indices, values),
        };
        suite.write(&format!("CsMat slice {by_row}"), "csc", &SHAPE, &wider.slice_outer(1..lanes));
    }
    let first_column = sprs_matrix::<T, usize, usize>(false).outer_view(0).unwrap().to_owned();
    suite.write("CsVec", "csc", &[ROWS, 1], &first_column);
    suite.write("CsVecView", "csc", &[ROWS, 1], &first_column.view());

    let (mut triplets, mut coo) =
        (TriMatI::<T, u32>::new((ROWS, COLS)), CooMatrix::new(ROWS, COLS));
    for (row, col, value) in entries::<T>(is_stored).into_iter().rev() {
        triplets.add_triplet(row, col, value);
        coo.push(row, col, value);
    }
    suite.write("TriMat", "csc", &SHAPE, &triplets);
    suite.write("CooMatrix", "csc", &SHAPE, &coo);
    let (pointers, indices, values) = compressed::<T, usize, usize>(false);
    suite.write(
        "CscMatrix",
        "csc",
        &SHAPE,
        &CscMatrix::try_from_csc_data(ROWS, COLS, pointers, indices, values).unwrap(),
    );
    let (pointers, indices, values) = compressed::<T, usize, usize>(true);
    suite.write(
        "CsrMatrix",
        "csc",
        &SHAPE,
        &CsrMatrix::try_from_csr_data(ROWS, COLS, pointers, indices, values).unwrap(),
    );

    let (pointers, indices, values) = compressed::<T, u32, u32>(true);
    let by_row = SparseRowMat::new(
        SymbolicSparseRowMat::new_checked(ROWS, COLS, pointers, None, indices),
        values,
    );
    suite.write("SparseRowMat", "csc", &SHAPE, &by_row);
    suite.write("SparseRowMatRef", "csc", &SHAPE, &by_row.as_ref());
    let (pointers, mut indices, mut values) = compressed::<T, usize, usize>(false);
    let by_column = |pointers: &[usize], counts, indices: &[usize], values: &[T]| {
        let pattern = SymbolicSparseColMat::new_unsorted_checked(
            ROWS,
            COLS,
            pointers.to_vec(),
            counts,
            indices.to_vec(),
        );
        SparseColMat::new(pattern, values.to_vec())
    };
    suite.write("SparseColMat", "csc", &SHAPE, &by_column(&pointers, None, &indices, &values));
    indices[..pointers[1]].rotate_left(1);
    values[..pointers[1]].rotate_left(1);
    suite.write("unsorted", "csc", &SHAPE, &by_column(&pointers, None, &indices, &values));
    let counts = pointers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    for &start in pointers.iter().rev() {
        indices.insert(start, 3);
        values.insert(start, T::from_code(1));
    }
    let pointers: Vec<usize> =
        pointers.iter().enumerate().map(|(lane, pointer)| pointer + lane + 1).collect();
    suite.write(
        "uncompressed",
        "csc",
        &SHAPE,
        &by_column(&pointers, Some(counts), &indices, &values),
    );
}

fn sorted<T: Copy>(
    shape: (usize, usize),
    entries: impl Iterator<Item = (usize, usize, T)>,
) -> ((usize, usize), Entries<T>) {
    let mut entries: Entries<T> = entries.collect();
    entries.sort_by_key(|&(row, col, _)| (row, col));
    (shape, entries)
}

fn of_sprs<T: Sample, I: SpIndex, P: SpIndex>(
    matrix: CsMatI<T, I, P>,
) -> ((usize, usize), Entries<T>) {
    matrix.check_compressed_structure().unwrap();
    sorted(
        matrix.shape(),
        matrix.iter().map(|(&value, (row, col))| (row.index(), col.index(), value)),
    )
}

pub fn read<T: Sample>(suite: &Suite) {
    let ours =
        ["CsMat CSR", "TriMat gzip", "CscMatrix", "CooMatrix", "SparseRowMat", "uncompressed"];
    matrices(suite, &suite.sources("sparse", &ours), entries::<T>(is_stored));
    let nonzero = entries::<T>(|row, col| T::at(&[row, col]) != T::default());
    matrices(suite, &suite.sources("matrix", &["DMatrix", "Array2", "Mat gzip"]), nonzero);

    let (rows, values): (Vec<_>, Vec<T>) = entries::<T>(|row, col| col == 0 && is_stored(row, col))
        .into_iter()
        .map(|(row, _, value)| (row, value))
        .unzip();
    let vectors = suite.sources("sparse vector", &["CsVec"]);
    suite.read(&vectors, &CsVec::new(ROWS, rows.clone(), values.clone()));
    suite.read(&vectors, &CsVecI::new(ROWS, rows.iter().map(|&row| row as u16).collect(), values));
}

fn matrices<T: Sample>(suite: &Suite, sources: &[(&h5la::File, String)], entries: Entries<T>) {
    let expected = ((ROWS, COLS), entries);
    let owned = |(row, col, value): (usize, usize, &T)| (row, col, *value);
    let of_faer =
        |entry: faer::sparse::Triplet<usize, usize, &T>| (entry.row, entry.col, *entry.val);
    suite.read_as(sources, &expected, of_sprs::<T, usize, usize>);
    suite.read_as(sources, &expected, of_sprs::<T, i16, u32>);
    suite.read_as(sources, &expected, |m: TriMat<T>| {
        sorted(m.shape(), m.triplet_iter().map(|(&value, (row, col))| (row, col, value)))
    });
    suite.read_as(sources, &expected, |m: CscMatrix<T>| {
        sorted((m.nrows(), m.ncols()), m.triplet_iter().map(owned))
    });
    suite.read_as(sources, &expected, |m: CsrMatrix<T>| {
        sorted((m.nrows(), m.ncols()), m.triplet_iter().map(owned))
    });
    suite.read_as(sources, &expected, |m: CooMatrix<T>| {
        sorted((m.nrows(), m.ncols()), m.triplet_iter().map(owned))
    });
    suite.read_as(sources, &expected, |m: SparseColMat<u32, T>| {
        sorted(m.shape(), m.triplet_iter().map(of_faer))
    });
    suite.read_as(sources, &expected, |m: SparseRowMat<usize, T>| {
        sorted(m.shape(), m.triplet_iter().map(of_faer))
    });
}
