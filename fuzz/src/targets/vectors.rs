//! Stored schemas and the columns that they describe, read with and without their type.

use std::path::Path;

use h5la::vectors::{Blob, Storable, UntypedVec};
use h5la::{Complex, File, H5Vec, VecOptions};
use nalgebra::{DMatrix, Matrix2x3};
use ndarray::ArrayD;
use sprs::CsMat;

use super::Run;
use crate::content::Vocabulary;
use crate::damage::damage;
use crate::samples::copy_of;

const WORDS: [&str; 14] = [
    "scalar",
    "dense",
    "record",
    "blob",
    "constant",
    "ragged",
    "shaped",
    "optional",
    "sparse",
    "stops",
    "values",
    "the constant",
    "HDF5Vectors.CharCodec",
    "HDF5Vectors.EnumCodec",
];

/// A damaged count may be vast and yet valid.
const MOST_ELEMENTS: usize = 100;

#[derive(h5la::Record, Clone, Copy, PartialEq)]
enum Mode {
    Idle,
    Active,
}

#[derive(h5la::Element, Clone, Copy, PartialEq)]
struct Particle {
    is_free: bool,
    position: [f32; 2],
}

/// Each representation, in types small enough that most changes meet what is then read.
pub fn prepare(folder: &Path) -> Run {
    let samples = [
        sample(&folder.join("numbers"), |at| at as i32),
        sample(&folder.join("bytes"), |at| {
            (Blob(vec![7; at]), ['a', 'é'], [Mode::Idle, Mode::Active][at % 2], ())
        }),
        sample(&folder.join("text"), |at| vec![(at % 2 == 0).then(|| format!("step {at}")); at]),
        sample(&folder.join("compounds"), |at| {
            (Particle { is_free: true, position: [at as f32; 2] }, Complex::new(1f32, 2.0))
        }),
        sample(&folder.join("dense"), |at| {
            (Matrix2x3::repeat(at as u8), [[true; 2]; 3], vec![(); at])
        }),
        sample(&folder.join("shaped"), |at| {
            (DMatrix::<u8>::zeros(at, 2), ArrayD::<u8>::zeros(vec![2; at % 3]))
        }),
        sample(&folder.join("sparse"), CsMat::<i16>::eye_csc),
    ];
    Box::new(move |choices| choices.pick(&samples)(choices))
}

fn sample<T: Storable<L> + PartialEq, L: 'static>(stem: &Path, make: fn(usize) -> T) -> Run {
    let versions = [("h5", VecOptions::new()), ("gzip.h5", VecOptions::new().gzip(1))].map(
        |(name, options)| {
            let path = stem.with_extension(name);
            let file = File::create(&path).unwrap();
            let mut log: H5Vec<T> =
                options.chunk_len(3).copy(&file, "log", (0..4).map(make)).unwrap();
            log.push(&make(4)).and_then(|()| log.close()).unwrap();
            let mut vocabulary = Vocabulary::of(&file, &WORDS);
            // Labels are never interpreted, so changing them would waste the input.
            vocabulary.paths.retain(|path| !path.ends_with("_type") && !path.ends_with("/schema"));
            (path, vocabulary)
        },
    );
    Box::new(move |choices| {
        let (path, vocabulary) = choices.pick(&versions);
        let file = copy_of(path);
        if choices.one_in(4) {
            // As if an append from the count of five had been interrupted.
            let state = file.dataset("log/metadata/h5la_recovery/state").unwrap();
            state.write_scalar(&(5 << 2 | choices.below(4))).unwrap();
        }
        damage(&file, vocabulary, choices);
        show(&file);
        read_and_extend(&file, make).is_ok()
    })
}

fn show(file: &File) {
    let Ok(log) = UntypedVec::open(file, "log") else { return };
    let show = |value: h5la::Result<_>| match value {
        Ok(value) => h5la::vectors::Value::abridged(&value, 9).to_string(),
        Err(error) => error.to_string(),
    };
    let shown =
        log.iter().take(MOST_ELEMENTS).map(show).collect::<String>() + &log.layout().to_string();
    assert!(!shown.contains(char::is_control), "{shown:?}");
}

/// Whatever can be read must still be there after a push, even one that fails.
fn read_and_extend<T: Storable<L> + PartialEq, L>(
    file: &File,
    make: fn(usize) -> T,
) -> h5la::Result<()> {
    let mut log = H5Vec::<T>::open(file, "log")?;
    let len = log.len();
    let values = log.range(..len.min(MOST_ELEMENTS))?;
    // NaN is not equal to itself.
    let is_same = |read: &[T]| read.iter().zip(&values).all(|(a, b)| a == b || PartialEq::ne(b, b));
    assert!(is_same(&log.iter().take(values.len()).collect::<h5la::Result<Vec<_>>>().unwrap()));
    if len > MOST_ELEMENTS {
        return Ok(());
    }
    let is_pushed = log.push(&make(5)).and(log.close()).is_ok();
    let mut read = H5Vec::<T>::open(file, "log").unwrap().to_vec().unwrap();
    assert!(!is_pushed || read.pop() == Some(make(5)));
    assert!(read.len() == len && is_same(&read));
    Ok(())
}
