//! Each direction on its own against h5py.

use std::collections::BTreeMap;

use h5la::vectors::{Blob, Hints, Json, Storable, UntypedVec};
use h5la::{Complex, H5Vec, Record, Result, VecOptions};
use nalgebra::{DMatrix, Matrix2x3, Vector3, dmatrix};

use crate::common::python;
use crate::support::{Mode, Particle, Scratch};

#[derive(Record, Debug, PartialEq)]
struct Mixed {
    mode: Mode,
    values: Vector3<f64>,
    pair: (u8, String),
    serialized: Blob,
    nothing: (),
}

fn mixed() -> [Mixed; 2] {
    let make = |mode, values: [f64; 3], number, text: &str, bytes: &[u8]| {
        let (pair, serialized) = ((number, text.into()), Blob(bytes.into()));
        Mixed { mode, values: values.into(), pair, serialized, nothing: () }
    };
    [
        make(Mode::Active, [1.0, 2.0, 3.0], 1, "x", b""),
        make(Mode::Idle, [7.0, 8.0, 9.0], 2, "y", b"abc"),
    ]
}

#[derive(Record, Debug, PartialEq)]
#[h5la(codec = Json)]
#[derive(serde::Serialize, serde::Deserialize)]
struct Document(BTreeMap<String, Vec<u8>>);

fn document() -> Document {
    Document([("a".into(), vec![1, 2])].into())
}

const ARRAYS: [[[f64; 3]; 2]; 2] = [[[1., 2., 3.], [4., 5., 6.]], [[7., 8., 9.], [10., 11., 12.]]];
const PARTICLES: [Particle; 2] = [Particle { id: 1, mass: 0.5 }, Particle { id: 2, mass: 1.5 }];

fn matrices() -> [Matrix2x3<f64>; 2] {
    ARRAYS.map(|rows| Matrix2x3::from_fn(|i, j| rows[i][j]))
}

fn numbers() -> Vec<f64> {
    (0..2500).map(|index| f64::from(index) / 2.0).collect()
}

#[test]
fn h5py_reads_the_layout() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<f64>::copy(&file, "numbers", numbers())?;
    VecOptions::new().gzip(4).copy::<u32, _>(&file, "gzip", 0..99_990)?.extend(99_990..100_000)?;
    H5Vec::<bool>::copy(&file, "flags", [true, false, true])?;
    H5Vec::<String>::copy(&file, "strings", ["α".to_owned(), String::new()])?;
    H5Vec::<char>::copy(&file, "chars", ['a', '🦀'])?;
    H5Vec::<Particle>::copy(&file, "compound", PARTICLES)?;
    H5Vec::<f64>::create(&file, "empty")?;
    H5Vec::<Matrix2x3<f64>>::copy(&file, "nalgebra", matrices())?;
    H5Vec::<[[f64; 3]; 2]>::copy(&file, "arrays", ARRAYS)?;
    let declared = VecOptions::new().dims(&[2, 3]);
    declared.copy::<ndarray::Array2<f64>, _>(
        &file,
        "ndarray",
        ARRAYS.map(|a| ndarray::arr2(&a)),
    )?;
    let faer = ARRAYS.map(|rows| faer::Mat::from_fn(2, 3, |i, j| rows[i][j]));
    declared.copy::<faer::Mat<f64>, _>(&file, "faer", faer)?;
    H5Vec::<Complex<f64>>::copy(&file, "complex", [Complex::new(1.0, -2.0)])?;
    H5Vec::<Mixed>::copy(&file, "mixed", mixed())?;
    H5Vec::<Document>::copy(&file, "json", [document()])?;
    H5Vec::<Vec<f64>>::copy(&file, "ragged", [vec![1.0, 2.0], vec![], vec![3.0]])?;
    H5Vec::<Option<i16>>::copy(&file, "optional", [None, Some(7), None])?;
    let shaped = [dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.0], DMatrix::zeros(0, 5)];
    H5Vec::<DMatrix<f64>>::copy(&file, "shaped", shaped)?;
    let sparse = sprs::CsMat::new((2, 3), vec![0, 1, 2], vec![2, 0], vec![6.0, 5.0]);
    H5Vec::<sprs::CsMat<f64>>::copy(&file, "sparse", [sparse])?;
    file.close()?;
    python("vectors.py", &[&"check", &scratch.path()]);
    Ok(())
}

#[test]
#[cfg(feature = "zstd")]
fn h5py_reads_and_extends_padded_chunks() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    // Each length leaves another amount of padding.
    for len in 2..14 {
        for (name, options) in
            [("gzip", VecOptions::new().gzip(4)), ("zstd", VecOptions::new().zstd(3))]
        {
            let mut log =
                options.chunk_len(1000).create::<f64, _>(&file, &format!("{name} {len}"))?;
            numbers().chunks(9).take(len).try_for_each(|piece| {
                log.extend_from_slice(piece)?;
                log.flush()
            })?;
        }
    }
    file.close()?;
    python("vectors.py", &[&"extend", &scratch.path()]);
    let file = scratch.open();
    for name in file.member_names()? {
        assert_eq!(H5Vec::<f64>::open(&file, &name)?.to_vec()?, numbers(), "{name}");
    }
    Ok(())
}

#[test]
fn the_layout_from_h5py_is_read_and_extended() -> Result<()> {
    let scratch = Scratch::new();
    python("vectors.py", &[&"write", &scratch.path()]);
    let file = scratch.open_rw();
    assert_eq!(H5Vec::<f64>::open(&file, "numbers")?.to_vec()?, numbers());
    assert_eq!(H5Vec::<bool>::open(&file, "flags")?.to_vec()?, [true, false, true]);
    assert_eq!(H5Vec::<String>::open(&file, "symbols")?.to_vec()?, ["α", ""]);
    assert_eq!(H5Vec::<char>::open(&file, "chars")?.to_vec()?, ['a', '🦀']);
    assert_eq!(H5Vec::<Matrix2x3<f64>>::open(&file, "matrices")?.to_vec()?, matrices());
    assert_eq!(H5Vec::<DMatrix<f64>>::open(&file, "matrices")?.to_vec()?, matrices());
    assert_eq!(H5Vec::<Complex<f64>>::open(&file, "complex")?.to_vec()?, [Complex::new(1.0, -2.0)]);
    assert_eq!(H5Vec::<Particle>::open(&file, "compound")?.to_vec()?, PARTICLES);
    assert_eq!(H5Vec::<Document>::open(&file, "json")?.to_vec()?, [document()]);
    assert!(H5Vec::<f64>::open(&file, "empty")?.is_empty());
    let last = UntypedVec::open(&file, "mixed")?.get(1)?.unwrap().to_string();
    let expected = r#"{mode: 0, values: [7.0, 8.0, 9.0], pair: {1: 2, 2: "y"}, serialized: [0x61, 0x62, 0x63], nothing: {}}"#;
    assert_eq!(last, expected);

    H5Vec::<Mixed>::open(&file, "mixed")?.extend(mixed())?;
    let read = H5Vec::<Mixed>::open(&file, "mixed")?.to_vec()?;
    assert!(read[..2] == mixed() && read[2..] == mixed());

    #[derive(Record, Debug, PartialEq)]
    struct Torn {
        a: f64,
        b: f64,
    }
    let mut torn = H5Vec::<Torn>::open(&file, "torn")?;
    assert_eq!(torn.len(), 2);
    torn.push(&Torn { a: 8.0, b: 9.0 })?;
    torn.close()?;
    assert_eq!(file.dataset("torn/data/a/values")?.read_raw::<f64>()?, [0.0, 1.0, 8.0]);

    // As in Julia, an explicit schema needs nothing of the metadata but the count.
    file.unlink("numbers/metadata/schema")?;
    file.unlink("numbers/metadata/format_name")?;
    let explicit = VecOptions::new().open_with(&file, "numbers", f64::schema(&Hints::new())?)?;
    assert_eq!(explicit.to_vec()?, numbers());
    Ok(())
}
