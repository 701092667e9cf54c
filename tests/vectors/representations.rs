//! Every built-in representation passes the conformance checker, and has the promised layout.

use std::fmt::Debug;
use std::marker::PhantomData;

use h5la::vectors::{Blob, Constant, Hints, Storable, check_schema};
use h5la::{Complex, ErrorKind, H5Vec, Record, Result, VecOptions, f16};
use nalgebra::{DMatrix, DVector, Matrix2x3, RowDVector, Vector3, dmatrix};
use ndarray::{Array2, Array3, ArrayD, IxDyn, array};

use crate::support::{Mode, Particle, Scratch, assert_error, samples};

#[track_caller]
fn conforms_with<T, L>(dimensions: Option<&[usize]>, layout: &str, values: &[T], invalid: &[T])
where
    T: Storable<L> + PartialEq + Debug,
{
    let schema = || T::schema(&Hints::new().with_dimensions(dimensions)).unwrap();
    assert_eq!(schema().layout().to_string(), layout);
    let scratch = Scratch::new();
    let file = scratch.create();
    check_schema(schema, values, invalid).unwrap();

    // The checker is given the schema; here it has to be inferred again from the file.
    VecOptions::new().copy_with(&file, "log", schema(), values).unwrap();
    assert_eq!(H5Vec::<T>::open(&file, "log").unwrap().to_vec().unwrap(), values);
}

#[track_caller]
fn conforms<T: Storable<L> + PartialEq + Debug, L>(layout: &str, values: &[T]) {
    conforms_with(None, layout, values, &[]);
}

#[test]
fn scalars() {
    conforms("i8", &[i8::MIN, 0, i8::MAX]);
    conforms("u64", &[0, u64::MAX]);
    conforms("f64", &[f64::INFINITY, f64::MIN_POSITIVE]);
    conforms("f16", &[f16::MAX]);
    conforms("bool", &[true, false]);
    conforms("char", &['\0', '🦀']);
    conforms("{re: f32, im: f32}", &[Complex::new(1.0f32, -2.0)]);
    conforms_with(None, "string", &[String::new(), "α β ".into()], &["a\0".into()]);
}

#[test]
fn enums() {
    #[derive(Record, Debug, PartialEq)]
    #[repr(u8)]
    enum Level {
        High = 200,
        #[h5la(rename = "low")]
        Low = 3,
    }
    conforms("enum i32", &[Mode::Active, Mode::Idle]);
    conforms("enum u8", &[Level::High, Level::Low]);
}

#[test]
fn arrays() {
    conforms("f32[3]", &[[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    conforms("u8[2, 3]", &[[[1u8, 2, 3], [4, 5, 6]]]);
    conforms("bool[2]", &[[true, false]]);
    conforms("Complex<f64>[2]", &[[Complex::new(1.0, 2.0), Complex::new(3.0, 4.0)]]);
    conforms("string[2]", &[["a".to_owned(), "b".to_owned()], ["c".into(), String::new()]]);
    conforms("char[2, 3]", &[[['a', 'b', 'c'], ['d', 'e', 'f']]]);
    conforms("enum i32[2]", &[[Mode::Idle, Mode::Active]]);
    conforms("{1: optional u8, 2: optional u8}", &[[Some(1u8), None]]);
    conforms("constant", &[[0u8; 0]]);
    conforms_with(Some(&[2]), "i32[2]", &[vec![1, 2]], &[vec![1], vec![1, 2, 3]]);
    conforms_with(Some(&[1]), "string[1]", &[vec!["a".to_owned()]], &[vec![]]);
}

#[test]
fn matrices_of_fixed_size() {
    let matrix = Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    conforms("f64[2, 3]", &[matrix, -matrix]);
    conforms("f32[3]", &[Vector3::new(1.0f32, 2.0, 3.0)]);
    conforms("f64[2, 2, 3]", &[[matrix, -matrix]]);
    let declared = Some(&[2, 3][..]);
    conforms_with(declared, "i32[2, 3]", &[dmatrix![1, 2, 3; 4, 5, 6]], &[DMatrix::zeros(3, 2)]);
    let turned = array![[1, 4], [2, 5], [3, 6]].reversed_axes();
    conforms_with(declared, "i32[2, 3]", &[array![[1, 2, 3], [4, 5, 6]], turned], &[]);
    conforms_with(declared, "f64[2, 3]", &[faer::Mat::from_fn(2, 3, |i, j| matrix[(i, j)])], &[]);
    let cube = Array3::from_shape_fn((2, 3, 4), |(i, j, k)| (100 * i + 10 * j + k) as u16);
    conforms_with(Some(&[2, 3, 4]), "u16[2, 3, 4]", &[cube], &[]);
}

#[test]
fn sequences_and_matrices_of_any_size() {
    conforms("[f64]", &[vec![], vec![1.0, 2.0], vec![3.0]]);
    conforms("[[u8]]", &[vec![vec![1u8], vec![]], vec![]]);
    conforms("[string]", &[vec!["a".to_owned(), String::new()]]);
    conforms("[f64[3]]", &[vec![Vector3::new(1.0, 2.0, 3.0); 2], vec![]]);
    conforms("[f64]", &[DVector::from_vec(vec![1.0, 2.0]), DVector::zeros(0)]);
    conforms("[f64]", &[RowDVector::from_vec(vec![1.0, 2.0])]);
    conforms("[f64]", &[faer::Col::from_fn(3, |i| i as f64)]);
    conforms("i32[..]", &[dmatrix![1, 2, 3; 4, 5, 6], DMatrix::zeros(0, 5), dmatrix![7]]);
    conforms("i32[..]", &[array![[1, 2, 3], [4, 5, 6]], Array2::zeros((4, 0))]);
    let any_rank =
        |shape: &[usize]| ArrayD::from_shape_fn(IxDyn(shape), |at| format!("{at:?}").len() as u8);
    conforms("u8[..]", &[any_rank(&[]), any_rank(&[12]), any_rank(&[2, 11, 3])]);
}

#[test]
fn sparse_matrices() {
    let csr = sprs::CsMat::new((2, 3), vec![0, 1, 2], vec![2, 0], vec![6.0, 5.0]);
    conforms("sparse f64", &[csr.to_csc(), sprs::CsMat::zero((0, 4)).to_csc()]);
    let identity = nalgebra_sparse::CsrMatrix::<f32>::identity(3);
    conforms("sparse f32", &[identity, nalgebra_sparse::CsrMatrix::zeros(4, 2)]);

    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<sprs::CsMat<f64>>::copy(&file, "log", [&csr]).unwrap();
    let read = H5Vec::<nalgebra_sparse::CsrMatrix<f64>>::open(&file, "log").unwrap().to_vec();
    assert_eq!(DMatrix::from(&read.unwrap()[0]), dmatrix![0.0, 0.0, 6.0; 5.0, 0.0, 0.0]);
}

#[test]
fn options_records_blobs_constants_and_compounds() {
    #[derive(Record, Debug, PartialEq)]
    struct Marker;
    conforms("optional optional u8", &[None, Some(None), Some(Some(1u8))]);
    conforms_with(Some(&[1]), "optional u8[1]", &[Some(vec![1u8]), None], &[Some(vec![])]);
    conforms("{1: u8, 2: {1: string}}", &[(1u8, ("a".to_owned(),))]);
    conforms("blob", &[Blob(vec![]), Blob(vec![0, 255])]);
    conforms("constant", &[(), ()]);
    conforms("constant", &[Marker]);
    conforms("constant", &[PhantomData::<str>]);
    conforms("[constant]", &[vec![(); 3], vec![]]);
    check_schema(|| Constant(9.81), &[9.81], &[1.62]).unwrap();
    conforms(
        "{id: u8, mass: f64}",
        &[Particle { id: 1, mass: 0.5 }, Particle { id: 2, mass: 1.5 }],
    );
    let fields = "t: f64, position: f64[3], label: string, mode: enum i32, readings: [u32]";
    conforms(&format!("{{{fields}, note: optional i16}}"), &samples(0..6));
    conforms(&format!("[{{{fields}, note: optional i16}}]"), &[samples(0..3), vec![]]);
}

#[test]
fn a_matrix_from_one_library_reads_the_same_in_the_others() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    for (name, options) in
        [("shaped", VecOptions::new()), ("dense", VecOptions::new().dims(&[2, 3]))]
    {
        options.copy::<Array2<f64>, _>(&file, name, [array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]])?;
        let read = H5Vec::<DMatrix<f64>>::open(&file, name)?.to_vec()?;
        assert_eq!(read, [dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.0]]);
        let read = H5Vec::<faer::Mat<f64>>::open(&file, name)?.to_vec()?;
        assert_eq!(read, [faer::mat![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]);
    }
    let read = H5Vec::<[[f64; 3]; 2]>::open(&file, "dense")?.to_vec()?;
    assert_eq!(read, [[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]);
    Ok(())
}

#[test]
fn impossible_dimensions_are_refused() {
    let scratch = Scratch::new();
    let file = scratch.create();
    let with = |dimensions: &[usize]| VecOptions::new().dims(dimensions);
    assert_error(with(&[4]).create::<Vector3<f64>, _>(&file, "a"), ErrorKind::Shape, "[4]");
    assert_error(with(&[4]).create::<[f64; 3], _>(&file, "a"), ErrorKind::Shape, "[4]");
    assert_error(with(&[2]).create::<Array2<f64>, _>(&file, "a"), ErrorKind::Shape, "[2]");
    assert_error(with(&[2, 0]).create::<DMatrix<f64>, _>(&file, "a"), ErrorKind::Shape, "zero");
    let huge = with(&[1 << 40, 1 << 40]).create::<DMatrix<f64>, _>(&file, "a");
    assert_error(huge, ErrorKind::Limit, "too large");
    assert_error(
        with(&[2]).create::<Vec<Vec<u8>>, _>(&file, "a"),
        ErrorKind::InvalidInput,
        "column",
    );
    assert!(file.is_empty());
}
