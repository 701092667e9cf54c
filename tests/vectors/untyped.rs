//! Inspecting and reading with no Rust type.

use h5la::vectors::{Blob, Constant, UntypedVec, Value};
use h5la::{Complex, ErrorKind, H5Vec, Result, VecOptions};
use nalgebra::{DMatrix, Matrix2x3, dmatrix};

use crate::support::{Particle, Sample, Scratch, assert_error, samples};

#[test]
fn a_vector_describes_itself() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    VecOptions::new().gzip(1).copy::<Sample, _>(&file, "runs/log", samples(0..100))?;
    assert!(UntypedVec::is_vector(&file.group("runs/log")?));
    assert!(!UntypedVec::is_vector(&file.group("runs")?) && !UntypedVec::is_vector(&file));

    let log = UntypedVec::open(&file, "runs/log")?;
    assert_eq!(log.len(), 100);
    assert!(log.layout().logical_type().ends_with("Sample"));
    assert_eq!(
        log.filters().iter().map(|filter| filter.to_string()).collect::<Vec<_>>(),
        ["shuffle", "gzip"]
    );
    assert!((1000..200_000).contains(&log.stored_bytes()));
    let second = r#"{t: 1.0, position: [1.0, -1.0, 0.5], label: "step 1é", mode: Active, readings: [7], note: 1}"#;
    assert_eq!(log.get(1)?.unwrap().to_string(), second);
    assert_eq!(log.get(99)?.unwrap().field("note"), Some(&Value::None));
    assert_eq!(log.get(100)?, None);
    assert_eq!(log.iter().collect::<Result<Vec<_>>>()?, log.range(..)?);

    let times = UntypedVec::open_field(&file, "runs/log", "t")?;
    assert_eq!(times.range(98..)?, [Value::Float(98.0), Value::Float(99.0)]);
    assert_error(UntypedVec::open(&file, "runs"), ErrorKind::Type, "not an H5Vec");
    Ok(())
}

#[test]
fn every_representation_prints() -> Result<()> {
    type Numbers = (Matrix2x3<i8>, DMatrix<u64>, sprs::CsMat<f32>, Particle, [Complex<f32>; 1]);
    type Others = (Blob, char, bool, String, (), Vec<Option<u8>>);
    let numbers = (
        Matrix2x3::new(1, 2, 3, 4, 5, 6),
        dmatrix![u64::MAX, 0],
        sprs::CsMat::new((2, 3), vec![0, 1, 2], vec![2, 0], vec![6.0, 0.1]),
        Particle { id: 1, mass: 0.5 },
        [Complex::new(1.0, -2.0)],
    );
    let others = (Blob(vec![1, 255]), '\n', true, "\x1b[2J".into(), (), vec![Some(1), None]);
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<Numbers>::copy(&file, "numbers", [numbers])?;
    H5Vec::<Others>::copy(&file, "others", [others])?;
    VecOptions::new().copy_with(&file, "constant", Constant("g"), ["g"])?;

    let first = |name| UntypedVec::open(&file, name).unwrap().get(0).unwrap().unwrap();
    let expected = "{1: [[1, 2, 3], [4, 5, 6]], 2: [[18446744073709551615, 0]], \
        3: sparse 2 x 3 [(1, 0): 0.1, (0, 2): 6.0], 4: {id: 1, mass: 0.5}, 5: [1.0-2.0i]}";
    assert_eq!(first("numbers").to_string(), expected);
    assert_eq!(first("numbers").field("1").unwrap().abridged(1).to_string(), "[[1, ..], ..]");
    let expected = r#"{1: [0x01, 0xff], 2: '\n', 3: true, 4: "\u{1b}[2J", 5: {}, 6: [1, none]}"#;
    assert_eq!(first("others").to_string(), expected);
    assert_eq!(first("constant").to_string(), "\"g\"");
    Ok(())
}
