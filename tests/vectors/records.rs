//! The derive, mismatches between a type and a file, and records as plain groups.
#![forbid(unsafe_code, reason = "the derive must work in a crate that does")]

use h5la::vectors::{Constant, Json};
use h5la::vectors::{Fields, Hints, Storable};
use h5la::{ErrorKind, H5Vec, Record, Result, VecOptions, WriteOptions};
use nalgebra::{DMatrix, Vector3, dmatrix};
use ndarray::{Array2, array};

use crate::support::{Mode, Sample, Scratch, assert_error, sample, samples};

#[derive(Record, Clone, Debug, PartialEq)]
struct Pair<A, B>(A, Vec<B>);

#[derive(Record, Clone, Debug, PartialEq)]
struct Step {
    r#type: u8,
    #[h5la(rename = "P", dims = [2, 2])]
    covariance: DMatrix<f64>,
    #[h5la(schema = Constant(3u8))]
    version: u8,
    inner: Pair<Vector3<f32>, Mode>,
}

fn step() -> Step {
    let inner = Pair(Vector3::x(), vec![Mode::Active]);
    Step { r#type: 1, covariance: dmatrix![1.0, 2.0; 3.0, 4.0], version: 3, inner }
}

#[test]
fn attributes_generics_and_nesting() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let mut log = H5Vec::<Step>::copy(&file, "log", [step()])?;
    let layout = "{type: u8, P: f64[2, 2], version: constant, inner: {1: f32[3], 2: [enum i32]}}";
    assert_eq!(log.layout().to_string(), layout);
    let wrong = Step { covariance: DMatrix::zeros(1, 4), ..step() };
    assert_error(log.push(&wrong), ErrorKind::Shape, "field `P`");
    assert_error(
        log.push(&Step { version: 4, ..step() }),
        ErrorKind::InvalidInput,
        "field `version`",
    );
    assert_eq!(H5Vec::<Step>::open(&file, "log")?.to_vec()?, [step()]);
    assert_eq!(file.dataset("log/data/inner/1/values")?.shape(), [1, 3]);
    Ok(())
}

#[test]
fn a_type_that_contains_itself_or_repeats_a_name_is_refused() {
    #[derive(Record, Debug)]
    struct Tree {
        left: Vec<Tree>,
        right: Vec<Tree>,
    }
    let scratch = Scratch::new();
    assert_error(H5Vec::<Tree>::create(&scratch.create(), "log"), ErrorKind::Limit, "deep");
    let twice = || {
        let mut record = Fields::<()>::new(&Hints::new())?;
        let fields = [record.add("a", u8::schema)?, record.add("a", u8::schema)?];
        let schema = record.finish(fields, |_, _, _| Ok(()), |_, _, _| Ok(()));
        VecOptions::new().create_with(&scratch.create(), "log", schema)
    };
    assert_error(twice(), ErrorKind::InvalidInput, "twice");
}

#[test]
fn an_enum_may_gain_variants_but_not_renumber_them() -> Result<()> {
    #[derive(Record, Debug, PartialEq)]
    enum Longer {
        Idle,
        Active,
        Failed,
    }
    #[derive(Record, Debug)]
    enum Renumbered {
        Idle = 10,
        Active,
    }
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<Mode>::copy(&file, "log", [Mode::Active])?;
    assert_eq!(H5Vec::<Longer>::open(&file, "log")?.to_vec()?, [Longer::Active]);
    assert_error(H5Vec::<Renumbered>::open(&file, "log"), ErrorKind::Type, "variant 10");
    Ok(())
}

#[test]
fn a_mismatch_names_the_field() -> Result<()> {
    #[derive(Record, Debug)]
    enum Reordered {
        Active,
        Idle,
    }
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<(u8, (f64, Mode))>::copy(&file, "log", [(1, (2.0, Mode::Idle))])?;
    let narrow = "field `2`: field `1`: expected f32, but the file has f64";
    assert_error(H5Vec::<(u8, (f32, Mode))>::open(&file, "log"), ErrorKind::Type, narrow);
    assert_error(H5Vec::<(u8,)>::open(&file, "log"), ErrorKind::Type, "field `2`: the file has it");
    let longer = H5Vec::<(u8, (f64, Mode), bool)>::open(&file, "log");
    assert_error(longer, ErrorKind::Type, "field `3`: the file does not have it");
    let reordered = H5Vec::<(u8, (f64, Reordered))>::open(&file, "log");
    assert_error(reordered, ErrorKind::Type, "field `2`: field `2`: expected variant 0");
    assert_error(H5Vec::<u8>::open(&file, "log"), ErrorKind::Type, "expected u8");
    Ok(())
}

#[test]
fn some_fields_are_read_without_the_others() -> Result<()> {
    #[derive(Record, Debug, PartialEq)]
    struct Part {
        note: Option<i16>,
        t: f64,
    }
    let scratch = Scratch::new();
    let file = scratch.create();
    VecOptions::new().gzip(1).copy::<(u8, Sample), _>(
        &file,
        "log",
        [(0, sample(1)), (1, sample(2))],
    )?;
    let mut part: H5Vec<(u8, Part)> = VecOptions::new().some_fields().open(&file, "log")?;
    assert_eq!(part.get(0)?, Some((0, Part { note: Some(1), t: 1.0 })));
    assert_error(part.push(&(2, Part { note: None, t: 0.0 })), ErrorKind::InvalidInput, "fields");

    let mut times = H5Vec::<f64>::open_field(&file, "log", "2/t")?;
    assert_eq!(times.to_vec()?, [1.0, 2.0]);
    assert_error(times.push(&3.0), ErrorKind::InvalidInput, "fields");
    assert_error(H5Vec::<f64>::open_field(&file, "log", "2/x"), ErrorKind::NotFound, "position");
    let items = H5Vec::<u32>::open_field(&file, "log", "2/readings/values");
    assert_error(items, ErrorKind::NotFound, "values");
    assert_error(H5Vec::<u8>::open_field(&file, "log", "2/t"), ErrorKind::Type, "field `2/t`");
    Ok(())
}

#[derive(Record, Debug, PartialEq)]
struct Model {
    weights: DMatrix<f64>,
    image: Array2<u8>,
    graph: sprs::CsMat<f32>,
    bias: Vec<f64>,
    grid: [[i32; 3]; 2],
    names: Vec<String>,
    rate: f64,
    initial: char,
    mode: Mode,
    absent: Option<DMatrix<f64>>,
    present: Option<Option<u8>>,
    #[h5la(codec = Json)]
    settings: std::collections::BTreeMap<String, u8>,
    step: Step,
    history: Vec<Sample>,
    layers: [DMatrix<f32>; 2],
    pair: (String, ()),
}

fn model() -> Model {
    Model {
        weights: dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.0],
        image: array![[1, 2, 3], [4, 5, 6]],
        graph: sprs::CsMat::eye_csc(3),
        bias: vec![0.5, 1.5],
        grid: [[1, 2, 3], [4, 5, 6]],
        names: vec!["a".into(), "b".into()],
        rate: 0.1,
        initial: 'é',
        mode: Mode::Active,
        absent: None,
        present: Some(None),
        settings: [("depth".to_owned(), 3)].into(),
        step: step(),
        history: samples(0..3),
        layers: [dmatrix![1.0], dmatrix![2.0, 3.0]],
        pair: ("x".into(), ()),
    }
}

#[test]
fn a_record_is_written_as_a_group_of_its_fields() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    h5la::write(&file, "models/first", &model())?;
    let group = file.group("models/first")?;
    assert_eq!(h5la::read::<Model, _>(&file, "models/first")?, model());

    // Each member is what a plain `write` of the field gives.
    assert_eq!(group.dataset("weights")?.read_raw::<f64>()?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    assert_eq!(group.dataset("image")?.shape(), [2, 3]);
    assert_eq!(h5la::read::<Array2<i32>, _>(&group, "grid")?, array![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(group.dataset("graph/indptr")?.read_raw::<u32>()?, [0, 1, 2, 3]);
    assert_eq!(group.dataset("bias")?.shape(), [2]);
    assert_eq!(group.dataset("names")?.shape(), [2]);
    assert_eq!(group.dataset("rate")?.read_scalar::<f64>()?, 0.1);
    assert_eq!(group.dataset("step/P")?.shape(), [2, 2]);
    assert_eq!(H5Vec::<Sample>::open(&group, "history")?.len(), 3);
    assert!(!group.link_exists("absent"));

    group.unlink("rate")?;
    assert_error(h5la::read::<Model, _>(&file, "models/first"), ErrorKind::NotFound, "rate");
    Ok(())
}

#[test]
fn a_record_takes_write_options_and_fails_as_a_whole() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    h5la::write(&file, "model", &model())?;
    assert_error(h5la::write(&file, "model", &model()), ErrorKind::AlreadyExists, "model");

    let options = WriteOptions::new().gzip(4).replace();
    let bad = Model { rate: 9.0, pair: ("\0".into(), ()), ..model() };
    assert_error(options.write(&file, "model", &bad), ErrorKind::InvalidInput, "pair");
    assert_eq!(h5la::read::<Model, _>(&file, "model")?, model());

    let large = Model { weights: DMatrix::zeros(300, 300), ..model() };
    options.write(&file, "model", &large)?;
    assert!(file.dataset("model/weights")?.storage_size() < 10_000);
    assert_eq!(h5la::read::<Model, _>(&file, "model")?, large);
    Ok(())
}
