//! Files that are easy to misread, or broken. `fixtures/make.py` makes them.

use faer::sparse::SparseColMat;
use h5la::ErrorKind::{
    Ambiguous, Corrupt, External, Inexact, Io, Limit, Overflow, Shape, Type, Unsupported,
};
use h5la::{Complex, File, Format, Kind, Orientation, ReadOptions, Result};
use nalgebra::{DMatrix, Matrix3};
use nalgebra_sparse::{CscMatrix, CsrMatrix};
use ndarray::{Array2, Array3, array};
use sprs::{CsMat, CsMatI};

use crate::common::{Scratch, fails, project, python};

fn read<M: h5la::Read<L>, L>(name: &str) -> Result<M> {
    with(ReadOptions::new(), name)
}

fn with<M: h5la::Read<L>, L>(options: ReadOptions, name: &str) -> Result<M> {
    options.read(&File::open(project("fixtures/awkward.h5")).unwrap(), name)
}

#[test]
fn cell_ranger_reads_sorted() {
    let file = File::open(project("fixtures/cell_ranger.h5")).unwrap();
    let expected = file.dataset("expected").unwrap().read_2d::<i32>().unwrap();
    let counts: CsMat<i32> = h5la::read(&file, "matrix").unwrap();
    counts.check_compressed_structure().unwrap();
    assert!(counts.is_csc());
    assert_eq!(counts.to_dense(), expected);

    let cells: CsMat<i32> = ReadOptions::new().transposed().read(&file, "matrix").unwrap();
    assert!(cells.is_csr());
    assert_eq!(cells.to_dense(), expected.t());

    let info = h5la::inspect(&file, "matrix").unwrap();
    assert_eq!((info.format, info.shape), (Format::Tenx, vec![60, 40]));
    assert_eq!(
        info.kind,
        Kind::Sparse { orientation: Some(Orientation::Columns), nnz: counts.nnz() }
    );
}

#[test]
fn indices_are_sorted_and_repeats_summed() {
    for (name, expected) in
        [("unsorted", [2, 0, 1]), ("repeated", [1, 0, 2]), ("spare_entries", [0, 4, 0])]
    {
        assert_eq!(read::<[i32; 3], _>(name).unwrap(), expected);
        let matrix: CsMat<i32> = read(name).unwrap();
        matrix.check_compressed_structure().unwrap();
        assert_eq!(matrix.to_dense(), array![expected]);
    }
    fails(read::<CsMat<i8>, _>("sum_overflows"), Overflow, &["at (0, 1)", "100 and 100", "i8"]);
    assert_eq!(read::<CscMatrix<i16>, _>("sum_overflows").unwrap().values(), [200]);
    fails(read::<CsMat<f32>, _>("sum_rounds"), Inexact, &["lossy"]);
    assert_eq!(
        with::<CsMat<f32>, _>(ReadOptions::new().lossy(), "sum_rounds").unwrap().data(),
        [16777216.0]
    );
}

#[test]
fn broken_structure_names_its_dataset() {
    for (name, phrases) in [
        ("wrapped_pointer", ["indptr", "-2147483648"]),
        ("pointer_past_end", ["indptr", "is 9"]),
        ("falling_pointer", ["indptr", "from 2 to 1"]),
        ("one_based", ["indptr", "found 1"]),
        ("short_pointers", ["indptr", "4 rows"]),
        ("negative_index", ["indices", "is -1"]),
        ("index_past_end", ["indices", "0..2"]),
        ("fractional_index", ["indices", "0.5"]),
    ] {
        fails(read::<CsMat<f64>, _>(name), Corrupt, &phrases);
        fails(read::<CsMatI<f64, i32>, _>(name), Corrupt, &phrases);
        fails(read::<CsrMatrix<f64>, _>(name), Corrupt, &phrases);
        fails(read::<DMatrix<f64>, _>(name), Corrupt, &phrases);
    }
}

#[test]
fn rows_past_the_index_type_are_an_error() {
    fails(read::<CsMatI<f64, i32>, _>("tall"), Overflow, &["2147483653 rows", "i32"]);
    fails(read::<SparseColMat<u32, f64>, _>("tall"), Overflow, &["2147483647"]);
    assert_eq!(read::<CsMatI<f64, u32>, _>("tall").unwrap().indices(), [(1 << 31) + 4]);
    let end: CsMatI<f64, u16> = with(ReadOptions::new().rows((1 << 31)..), "tall").unwrap();
    assert_eq!((end.shape(), end.get(4, 1)), ((5, 2), Some(&7.0)));
}

#[test]
fn sparse_shapes_are_the_stated_ones() {
    for (name, shape, nnz) in [
        ("one_entry", (4, 5), 1),
        ("all_zero", (4, 5), 0),
        ("zero_by_zero", (0, 0), 0),
        ("zero_by_five", (0, 5), 0),
    ] {
        let matrix: CsMat<f64> = read(name).unwrap();
        assert_eq!((matrix.shape(), matrix.nnz()), (shape, nnz));
        assert_eq!(read::<SparseColMat<usize, f64>, _>(name).unwrap().shape(), shape);
        assert_eq!(read::<DMatrix<f64>, _>(name).unwrap().shape(), shape);

        let (_scratch, file) = Scratch::file();
        h5la::write(&file, "copy", &matrix).unwrap();
        assert_eq!(
            file.dataset("copy/shape").unwrap().read_raw::<usize>().unwrap(),
            [shape.0, shape.1]
        );
        assert_eq!(file.dataset("copy/indptr").unwrap().shape(), [shape.1 + 1]);
    }
}

#[test]
fn a_bare_square_matrix_needs_its_orientation() {
    fails(read::<CsMat<i32>, _>("square"), Ambiguous, &["ReadOptions::orientation"]);
    let as_stated = |orientation| {
        with::<[[i32; 2]; 2], _>(ReadOptions::new().orientation(orientation), "square").unwrap()
    };
    assert_eq!(as_stated(Orientation::Rows), [[0, 5], [0, 0]]);
    assert_eq!(as_stated(Orientation::Columns), [[0, 0], [5, 0]]);
}

#[test]
fn lossy_permits_only_rounding() {
    let lossy = || ReadOptions::new().lossy();
    fails(read::<Vec<f32>, _>("too_precise"), Inexact, &["at (1)", "16777217", "lossy()"]);
    assert_eq!(with::<Vec<f32>, _>(lossy(), "too_precise").unwrap(), [0.0, 16777216.0]);
    fails(with::<DMatrix<u8>, _>(lossy(), "too_large"), Inexact, &["at (1, 0)", "300", "u8"]);
    fails(with::<CsMat<u8>, _>(lossy().rows(1..), "too_large"), Inexact, &["at (1, 0)", "300"]);
    assert_eq!(with::<Vec<u8>, _>(ReadOptions::new().cols([1]), "too_large").unwrap(), [1, 2]);
    fails(with::<Vec<i32>, _>(lossy(), "fraction"), Inexact, &["1.9"]);
    fails(with::<Vec<f32>, _>(lossy(), "too_large_for_f32"), Inexact, &["1e300"]);
}

#[test]
fn other_tools_types_read_or_are_named() {
    let expected = [Complex::new(1.0, 2.0), Complex::new(3.0, -4.0)];
    assert_eq!(read::<Vec<Complex<f64>>, _>("real_imag").unwrap(), expected);
    assert_eq!(read::<Vec<Complex<f64>>, _>("imag_real").unwrap(), expected);
    fails(read::<Vec<f64>, _>("real_imag"), Inexact, &["imaginary part 2.0"]);
    assert_eq!(read::<Vec<u8>, _>("enum").unwrap(), [2, 0]);
    assert_eq!(
        read::<Array2<f64>, _>("array_elements").unwrap(),
        array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
    );
    assert_eq!(read::<Vec<f64>, _>("null").unwrap(), [0.0; 0]);
    fails(read::<Vec<f64>, _>("long_double"), Unsupported, &["128-bit float"]);
    fails(read::<String, _>("fraction"), Type, &["expected strings, found f64"]);
}

#[test]
fn a_bool_of_seven_never_becomes_a_rust_bool() {
    fails(read::<Vec<bool>, _>("bool_seven"), Inexact, &["at (1)", "holds 7"]);
    let mut target = [false; 2];
    let file = File::open(project("fixtures/awkward.h5")).unwrap();
    assert!(h5la::read_into(&file, "bool_seven", &mut target).is_err());
    // SAFETY: any initialised byte is a `u8`.
    let bytes = unsafe { std::ptr::read_volatile(target.as_ptr().cast::<[u8; 2]>()) };
    assert!(bytes.iter().all(|&byte| byte <= 1));
}

#[test]
fn unwritten_values_are_zero() {
    let file = File::open(project("fixtures/awkward.h5")).unwrap();
    for name in ["unwritten", "unwritten_chunks"] {
        let mut target = Array2::from_elem([300, 200], 7.0);
        h5la::read_into(&file, name, &mut target).unwrap();
        assert!(target.iter().all(|&value| value == 0.0), "{name}");
    }
}

#[test]
fn a_vast_declaration_is_refused_but_a_part_reads() {
    fails(read::<Array2<u8>, _>("vast"), Limit, &["(1048576, 1048576)"]);
    fails(read::<CsMat<u8>, _>("vast"), Limit, &["only 0 bytes"]);
    fails(read::<Array2<u8>, _>("countless_chunks"), Limit, &["only 0 bytes"]);
    assert_eq!(
        with::<[[u8; 2]; 1], _>(ReadOptions::new().rows([999_999]).cols(5..7), "vast").unwrap(),
        [[0, 0]]
    );
}

#[test]
fn one_string_repeated_without_end_is_refused_but_a_part_reads() {
    fails(read::<Vec<String>, _>("repeated_text"), Limit, &["the strings hold over"]);
    assert_eq!(
        with::<String, _>(ReadOptions::new().rows([5]), "repeated_text").unwrap(),
        "x".repeat(4000)
    );
}

#[test]
fn ranks_and_static_sizes_must_fit() {
    fails(
        read::<Matrix3<i32>, _>("too_large"),
        Shape,
        &["expected shape (3, 3), found shape (2, 2)"],
    );
    fails(read::<Vec<i32>, _>("too_large"), Shape, &["expected a vector"]);
    fails(read::<Array3<i32>, _>("too_large"), Shape, &["(any, any, any)"]);
    fails(read::<f64, _>("fraction"), Shape, &["expected a scalar"]);
    fails(
        with::<Array2<i32>, _>(ReadOptions::new().cols(1..3), "too_large"),
        Shape,
        &["axis 1", "1..3"],
    );
    fails(
        with::<Array2<i32>, _>(ReadOptions::new().axis(2, ..), "too_large"),
        Shape,
        &["no axis 2"],
    );
    let file = File::open(project("fixtures/awkward.h5")).unwrap();
    fails(
        h5la::read_into(&file, "too_large", &mut DMatrix::<i32>::zeros(2, 3)),
        Shape,
        &["(2, 3)", "(2, 2)"],
    );
}

#[test]
fn links_that_lead_nowhere_end() {
    fails(read::<Vec<f64>, _>("loop"), Io, &["/loop", "links"]);
    assert!(read::<Vec<f64>, _>("dangling").unwrap_err().to_string().contains("/dangling"));
}

#[test]
fn other_files_are_read_only_on_request() {
    let scratch = Scratch::new();
    python("filters.py", &[&"external", &scratch.path]);
    let file = File::open(&scratch.path).unwrap();
    for name in ["link", "linked group/values", "soft", "storage", "virtual", "sparse"] {
        fails(h5la::read::<Vec<i64>, _>(&file, name), External, &["allow_external()"]);
        fails(h5la::inspect(&file, name), External, &["allow_external()"]);
        assert_eq!(
            ReadOptions::new().allow_external().read::<Vec<i64>, _>(&file, name).unwrap(),
            [1, 2, 3],
            "{name}"
        );
    }
}
