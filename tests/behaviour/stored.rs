//! `fixtures/layouts_v1.h5` was written by `examples/layouts.rs`, and must read the same for good.
//! Never make it again: add a file when a layout is added.

use h5la::{Complex, File, f16};
use ndarray::{Array2, array};

use crate::common::project;

#[derive(h5la::Element, Clone, Copy, Debug, PartialEq)]
struct Reading {
    channel: u8,
    volts: [f64; 2],
}

#[test]
fn version_1_layouts_keep_reading() -> h5la::Result<()> {
    let (file, matrix) =
        (File::open(project("fixtures/layouts_v1.h5"))?, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    for name in ["column_major", "row_major", "compressed", "grown"] {
        assert_eq!(h5la::read::<[[f64; 3]; 2], _>(&file, name)?, matrix, "{name}");
    }
    assert_eq!(h5la::read_attribute::<[[f64; 3]; 2], _>(&file, "attribute")?, matrix);
    assert_eq!(h5la::read::<Vec<i32>, _>(&file, "contiguous")?, (0..1100).collect::<Vec<_>>());
    assert_eq!(h5la::read::<Array2<i32>, _>(&file, "row_vector")?, array![[1, 2, 3]]);
    assert_eq!(h5la::read::<f16, _>(&file, "scalar")?, f16::from_f32(1.5));
    assert_eq!(h5la::read::<Vec<bool>, _>(&file, "bool")?, [true, false]);
    assert_eq!(h5la::read::<Vec<Complex<f64>>, _>(&file, "complex")?, [Complex::new(1.0, -2.0)]);
    assert_eq!(
        h5la::read::<Vec<Reading>, _>(&file, "compound")?,
        [Reading { channel: 7, volts: [0.5, -0.5] }]
    );
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "strings")?, ["α", ""]);
    assert_eq!(
        h5la::read::<sprs::CsMat<f64>, _>(&file, "sparse")?.to_dense(),
        array![[0.0, 0.0, 3.0], [4.0, 0.0, 0.0]]
    );
    Ok(())
}
