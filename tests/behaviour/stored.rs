//! Files that h5la wrote, which must read the same for good. Never make one again: add a file when
//! a layout is added. `examples/layouts.rs` wrote `layouts_v1.h5`.

use h5la::{Complex, File, WriteOptions, f16};
use ndarray::{Array2, array};

use crate::common::{Scratch, project};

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

/// `values` has been replaced twice, and placeholders keep the space of its earlier 3,000 numbers.
#[test]
fn version_1_free_space_keeps_reading_and_is_reused() -> h5la::Result<()> {
    let scratch = Scratch::new();
    let stored_bytes = std::fs::copy(project("fixtures/free_space_v1.h5"), &scratch.path).unwrap();
    let file = File::open_rw(&scratch.path)?;
    assert_eq!(file.member_names()?, ["kept", "values"]);
    assert_eq!(h5la::read::<Vec<u32>, _>(&file, "values")?, Vec::from_iter(0..1100));

    let longer = Vec::from_iter(0..2500u32);
    WriteOptions::new().replace().write(&file, "values", &longer)?;
    file.close()?;
    let file = File::open(&scratch.path)?;
    assert_eq!(h5la::read::<Vec<u32>, _>(&file, "values")?, longer);
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "kept")?, ["α", "β"]);
    assert!(file.size() <= stored_bytes, "{} bytes, from {stored_bytes}", file.size());
    Ok(())
}
