//! The dense containers.

use std::array::from_fn;

use faer::{Col, Mat, Row};
use nalgebra::{DMatrix, DVector, Dyn, OMatrix, RowDVector, RowSVector, SMatrix, SVector, U4, U5};
use ndarray::{
    ArcArray2, Array0, Array1, Array2, Array3, Array6, ArrayD, ArrayRef2, CowArray, Dimension, Ix2,
    IxDyn, ShapeBuilder, s,
};

use crate::Suite;
use crate::samples::{COLS, ROWS, Sample, sparse_at};

const SHAPE: [usize; 2] = [ROWS, COLS];
const SIX: [usize; 6] = [2, 1, 3, 2, 1, 2];
const SEVEN: [usize; 7] = [2, 1, 3, 2, 1, 2, 2];

fn at<T: Sample>(row: usize, col: usize) -> T {
    T::at(&[row, col])
}

fn item<T: Sample>(index: usize) -> T {
    T::at(&[index])
}

fn array<T: Sample>(shape: &[usize]) -> ArrayD<T> {
    ArrayD::from_shape_fn(IxDyn(shape), |position| T::at(position.slice()))
}

pub fn write<T: Sample>(suite: &Suite) {
    let (columns, rows) = ("column-major", "row-major");
    suite.write("DMatrix", columns, &SHAPE, &DMatrix::from_fn(ROWS, COLS, at::<T>));
    suite.write("DMatrix square", columns, &[3, 3], &DMatrix::from_fn(3, 3, at::<T>));
    suite.write("DMatrix empty", columns, &[0, 5], &DMatrix::from_fn(0, 5, at::<T>));
    suite.write("DMatrix column", columns, &[ROWS, 1], &DMatrix::from_fn(ROWS, 1, at::<T>));
    suite.write("SMatrix", columns, &SHAPE, &SMatrix::<T, ROWS, COLS>::from_fn(at));
    suite.write("mixed rows", columns, &SHAPE, &OMatrix::<T, Dyn, U4>::from_fn(ROWS, at));
    suite.write("mixed cols", columns, &SHAPE, &OMatrix::<T, U5, Dyn>::from_fn(COLS, at));
    suite.write("DVector", "vector", &[ROWS], &DVector::from_fn(ROWS, at::<T>));
    suite.write("SVector", "vector", &[ROWS], &SVector::<T, ROWS>::from_fn(at));
    suite.write("RowDVector", "row", &[ROWS], &RowDVector::from_fn(ROWS, |_, col| item::<T>(col)));
    let spread = DMatrix::from_fn(2 * ROWS, 3 * COLS, |row, col| at::<T>(row / 2, col / 3));
    suite.write(
        "nalgebra view",
        columns,
        &SHAPE,
        &spread.view_with_steps((1, 1), (ROWS, COLS), (1, 2)),
    );
    suite.write(
        "nalgebra row",
        "row",
        &[ROWS],
        &DMatrix::from_fn(3, ROWS, |_, col| item::<T>(col)).row(1),
    );

    let matrix = Array2::from_shape_fn(SHAPE, |(row, col)| at::<T>(row, col));
    suite.write("Array2", rows, &SHAPE, &matrix);
    suite.write("ArcArray", rows, &SHAPE, &matrix.to_shared());
    suite.write("CowArray", rows, &SHAPE, &CowArray::from(matrix.view()));
    suite.write::<ArrayRef2<T>, _>("ArrayRef", rows, &SHAPE, &matrix);
    suite.write(
        "Fortran",
        rows,
        &SHAPE,
        &Array2::from_shape_fn(SHAPE.f(), |(row, col)| at::<T>(row, col)),
    );
    suite.write(
        "transposed",
        rows,
        &SHAPE,
        &Array2::from_shape_fn([COLS, ROWS], |(col, row)| at::<T>(row, col)).t(),
    );
    let mirrored =
        Array2::from_shape_fn([ROWS, 2 * COLS], |(row, col)| at::<T>(ROWS - 1 - row, col / 2));
    suite.write("reversed, stepped", rows, &SHAPE, &mirrored.slice(s![..;-1, ..;2]));
    let line = Array1::from_shape_fn(COLS, |col| at::<T>(0, col));
    suite.write("broadcast", "repeated row", &SHAPE, &line.broadcast(SHAPE).unwrap());
    suite.write("Array0", "vector", &[], &ndarray::arr0(T::at(&[])));
    suite.write("Array1", "vector", &[ROWS], &Array1::from_shape_fn(ROWS, item::<T>));
    suite.write(
        "permuted",
        rows,
        &[2, 3, 4],
        &Array3::from_shape_fn([3, 4, 2], |(j, k, i)| T::at(&[i, j, k])).permuted_axes([2, 0, 1]),
    );
    suite.write::<Array6<T>, _>("Array6", rows, &SIX, &array(&SIX).into_dimensionality().unwrap());
    suite.write("ArrayD", rows, &SEVEN, &array::<T>(&SEVEN));

    let mut matrix = Mat::from_fn(ROWS, COLS, at::<T>);
    suite.write("Mat", columns, &SHAPE, &matrix);
    suite.write("MatMut", columns, &SHAPE, &matrix.as_mut());
    suite.write(
        "MatRef transposed",
        columns,
        &SHAPE,
        &Mat::from_fn(COLS, ROWS, |col, row| at::<T>(row, col)).transpose(),
    );
    suite.write(
        "MatRef reversed",
        columns,
        &SHAPE,
        &Mat::from_fn(ROWS, COLS, |row, col| at::<T>(ROWS - 1 - row, col)).reverse_rows(),
    );
    suite.write("Mat long", columns, &[1001, 3], &Mat::from_fn(1001, 3, at::<T>));
    suite.write("Col", "vector", &[ROWS], &Col::from_fn(ROWS, item::<T>));
    suite.write("ColRef", "vector", &[ROWS], &matrix.col(0));
    suite.write("Row", "row", &[ROWS], &Row::from_fn(ROWS, item::<T>));
    suite.write("RowRef", "row", &[ROWS], &Mat::from_fn(3, ROWS, |_, col| item::<T>(col)).row(1));

    let (items, nested): ([T; ROWS], [[T; COLS]; ROWS]) =
        (from_fn(item), from_fn(|row| from_fn(|col| at(row, col))));
    suite.write("scalar", "vector", &[], &T::at(&[]));
    suite.write("array", "vector", &[ROWS], &items);
    suite.write("slice", "vector", &[ROWS], &items[..]);
    suite.write("Vec", "vector", &[ROWS], &items.to_vec());
    suite.write("pointers", "vector", &[ROWS], &&std::sync::Arc::<[T]>::from(items));
    suite.write("nested array", rows, &SHAPE, &nested);
    suite.write("Vec of arrays", rows, &SHAPE, &nested.to_vec());
}

pub fn read<T: Sample>(suite: &Suite) {
    matrices(
        suite,
        &suite.sources("matrix", &["DMatrix", "Array2", "Mat", "Mat gzip", "nested array"]),
        at::<T>,
    );
    matrices(
        suite,
        &suite.sources("sparse", &["CsMat CSR", "CscMatrix", "SparseRowMat"]),
        sparse_at::<T>,
    );

    let vectors = suite.sources(
        "vector",
        &["DVector", "RowDVector", "Array1", "Col", "Row", "Vec", "DMatrix column"],
    );
    let items: [T; ROWS] = from_fn(item);
    suite.read(&vectors, &items);
    suite.read(&vectors, &items.to_vec());
    suite.read(&vectors, &DVector::from_column_slice(&items));
    suite.read(&vectors, &SVector::from(items));
    suite.read(&vectors, &RowDVector::from_row_slice(&items));
    suite.read(&vectors, &RowSVector::<T, ROWS>::from_row_slice(&items));
    suite.read(&vectors, &Array1::from_iter(items));
    suite.read_as(&vectors, &items.to_vec(), |column: Col<T>| column.iter().copied().collect());
    suite.read_as(&vectors, &items.to_vec(), |row: Row<T>| row.iter().copied().collect());
    suite.read(
        &suite.sources("column", &["Col", "Array1"]),
        &DMatrix::from_column_slice(ROWS, 1, &items),
    );
    suite.read(
        &suite.sources("row", &["Row", "RowDVector"]),
        &Array2::from_shape_vec([1, ROWS], items.to_vec()).unwrap(),
    );

    let scalars = suite.sources("scalar", &["scalar", "Array0"]);
    suite.read(&scalars, &T::at(&[]));
    suite.read::<Array0<T>, _>(&scalars, &ndarray::arr0(T::at(&[])));
    suite.read::<Array6<T>, _>(
        &suite.sources("six", &["Array6"]),
        &array(&SIX).into_dimensionality().unwrap(),
    );
    suite.read(&suite.sources("seven", &["ArrayD", "ArrayD as column-major"]), &array::<T>(&SEVEN));
    suite.read_as(&suite.sources("empty", &["DMatrix empty"]), &(0, 5), |matrix: Mat<T>| {
        matrix.shape()
    });
}

fn matrices<T: Sample>(
    suite: &Suite,
    sources: &[(&h5la::File, String)],
    at: fn(usize, usize) -> T,
) {
    let (nested, array): ([[T; COLS]; ROWS], _) = (
        from_fn(|row| from_fn(|col| at(row, col))),
        Array2::from_shape_fn(SHAPE, |(row, col)| at(row, col)),
    );
    let of_faer = |matrix: faer::MatRef<T>| {
        Array2::from_shape_fn(matrix.shape(), |position| matrix[position])
    };
    suite.read(sources, &DMatrix::from_fn(ROWS, COLS, at));
    suite.read(sources, &SMatrix::<T, ROWS, COLS>::from_fn(at));
    suite.read(sources, &OMatrix::<T, Dyn, U4>::from_fn(ROWS, at));
    suite.read(sources, &OMatrix::<T, U5, Dyn>::from_fn(COLS, at));
    suite.read(sources, &array);
    suite.read::<ArcArray2<T>, _>(sources, &array.to_shared());
    suite.read::<CowArray<T, Ix2>, _>(sources, &array.view().into());
    suite.read(sources, &array.clone().into_dyn());
    suite.read_as(sources, &array, |matrix: Mat<T>| of_faer(matrix.as_ref()));
    suite.read(sources, &nested);
    suite.read(sources, &nested.to_vec());

    let marker = T::from_code(100);
    for (file, path) in sources {
        let mut framed = DMatrix::from_element(ROWS + 2, COLS + 2, marker);
        h5la::read_into(file, path, &mut framed.view_mut((1, 1), (ROWS, COLS))).unwrap();
        let inside = |row, col| (1..=ROWS).contains(&row) && (1..=COLS).contains(&col);
        assert_eq!(
            framed,
            DMatrix::from_fn(ROWS + 2, COLS + 2, |row, col| if inside(row, col) {
                at(row - 1, col - 1)
            } else {
                marker
            })
        );

        let original = ArcArray2::from_elem([COLS, 2 * ROWS], marker);
        let mut shared = original.clone();
        h5la::read_into(file, path, &mut shared.slice_mut(s![..;-1, ..;2]).reversed_axes())
            .unwrap();
        assert_eq!(shared.slice(s![..;-1, ..;2]).t(), array);
        assert!(original.iter().chain(shared.slice(s![.., 1..;2])).all(|value| *value == marker));

        let mut matrix = Mat::from_fn(COLS, ROWS, |_, _| marker);
        h5la::read_into(file, path, &mut matrix.as_mut().transpose_mut()).unwrap();
        assert_eq!(of_faer(matrix.transpose()), array);
    }
}
