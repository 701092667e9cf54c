//! Memory-mapped views.

use h5la::ErrorKind::{Type, Unsupported};
use h5la::{Element, File, Mapped, Result, WriteOptions};
use nalgebra::{DMatrix, DMatrixView, DVectorView, Dyn};
use ndarray::{Array2, ArrayView2, ArrayViewD};

use crate::common::{Scratch, fails};

fn map<T: Element>(file: &File, name: &str) -> Result<Mapped<T>> {
    // SAFETY: each test has its own file, and never changes a dataset that it has mapped.
    unsafe { h5la::map(file, name) }
}

#[test]
fn every_library_sees_the_same_matrix() {
    let scratch = Scratch::new();
    let file =
        File::with_options().with_fcpl(|list| list.userblock(512)).create(&scratch.path).unwrap();
    let value = |row: usize, col: usize| (1000 * row + col) as f64;
    for (rows, cols) in [(3, 2), (0, 4), (150, 101)] {
        let (array, matrix) = (
            Array2::from_shape_fn([rows, cols], |(row, col)| value(row, col)),
            DMatrix::from_fn(rows, cols, value),
        );
        // Odd sizes in between would misalign the values.
        h5la::write(&file, &format!("odd {rows}"), &vec![0u8; 5003]).unwrap();
        h5la::write(&file, &format!("ndarray {rows}"), &array).unwrap();
        h5la::write(&file, &format!("odder {rows}"), &vec![0u8; 70_001]).unwrap();
        h5la::write(&file, &format!("nalgebra {rows}"), &matrix).unwrap();
        for library in ["ndarray", "nalgebra"] {
            let mapped = map::<f64>(&file, &format!("{library} {rows}")).unwrap();
            assert_eq!(mapped.view::<ArrayView2<f64>, _>().unwrap(), array);
            assert_eq!(mapped.view::<ArrayViewD<f64>, _>().unwrap(), array.view().into_dyn());
            assert_eq!(mapped.view::<DMatrixView<f64, Dyn, Dyn>, _>().unwrap(), matrix);
            assert_eq!(
                mapped.view::<faer::MatRef<f64>, _>().unwrap(),
                faer::Mat::from_fn(rows, cols, value)
            );
        }
    }
    let (by_column, by_row) =
        (map::<f64>(&file, "nalgebra 150").unwrap(), map::<f64>(&file, "ndarray 150").unwrap());
    drop(file);
    assert_eq!(by_column.view::<DMatrixView<f64>, _>().unwrap()[(149, 7)], value(149, 7));
    fails(by_row.view::<DMatrixView<f64>, _>(), Type, &["strides"]);
}

#[test]
fn what_cannot_be_mapped_says_why() {
    let ((_scratch, file), values) = (Scratch::file(), vec![1.5f32; 100_000]);
    h5la::write(&file, "plain", &values).unwrap();
    WriteOptions::new().gzip(1).write(&file, "gzip", &values).unwrap();
    h5la::write(&file, "flags", &[true]).unwrap();
    assert_eq!(
        map::<f32>(&file, "plain").unwrap().view::<DVectorView<f32>, _>().unwrap().as_slice(),
        values
    );
    fails(map::<f64>(&file, "plain"), Type, &["f64", "found f32", "`read`"]);
    fails(map::<f32>(&file, "gzip"), Unsupported, &["compressed"]);
    fails(map::<bool>(&file, "flags"), Type, &["bool"]);
}
