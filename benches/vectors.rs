//! Times each representation of `H5Vec` beside the same work written by hand on hdf5-metno.
//!
//! Run it with `cargo bench --bench vectors`; words after `--` select rows by name. Whole-vector
//! figures include opening and closing, on a warm page cache.

mod common;

use std::hint::black_box;
use std::path::Path;

use h5la::hdf5::types::{VarLenArray, VarLenUnicode};
use h5la::hdf5::{Dataset, H5Type};
use h5la::vectors::{Blob, Storable};
use h5la::{File, H5Vec, Record, Result, VecOptions};
use nalgebra::{DMatrix, SMatrix, Vector3};
use sprs::CsMat;

use self::common::{is_selected, time};

/// How many times `get` and `range` are called, at random places.
const LOOK_UPS: usize = 200;
const RANGE_LEN: usize = 100;

fn time_writing(path: &Path, work: impl Fn(&File) -> Result<()>) -> f64 {
    time(|| drop(std::fs::remove_file(path)), || work(&File::create(path).unwrap()).unwrap()).0
}

fn time_reading<T>(work: impl Fn() -> Result<T>) -> (f64, T) {
    time(|| (), || work().unwrap())
}

/// The seconds of one look-up.
fn time_looking_up<T>(len: usize, look_up: impl Fn(usize) -> Result<T>) -> f64 {
    let mut random = fastrand::Rng::with_seed(0);
    let mut once = || drop(black_box(look_up(random.usize(..=len - RANGE_LEN)).unwrap()));
    time(|| (), || (0..LOOK_UPS).for_each(|_| once())).0 / LOOK_UPS as f64
}

/// The seconds of one `get`, and of one `range`.
fn time_look_ups<T>(log: &H5Vec<T>) -> [f64; 2] {
    let get = time_looking_up(log.len(), |at| log.get(at));
    [get, time_looking_up(log.len(), |at| log.range(at..at + RANGE_LEN))]
}

fn time_look_ups_by_hand<H: H5Type>(dataset: &Dataset) -> [f64; 2] {
    [1, RANGE_LEN].map(|len| {
        time_looking_up(dataset.size(), |at| Ok(dataset.read_slice_1d::<H, _>(at..at + len)?))
    })
}

fn push_all<T>(mut log: H5Vec<T>, values: &[T]) -> Result<()> {
    values.iter().try_for_each(|value| log.push(value))?;
    log.close()
}

fn growable<H: H5Type>(file: &File, len: usize, gzip: Option<u8>) -> Result<Dataset> {
    let builder = file.new_dataset::<H>().chunk((256 << 10) / size_of::<H>());
    let builder = gzip.into_iter().fold(builder, |builder, level| builder.shuffle().deflate(level));
    Ok(builder.shape(len..).create("log")?)
}

struct Bench<'a> {
    path: &'a Path,
    gzip: Option<u8>,
}

impl Bench<'_> {
    /// Prints rows for 1,000 values, for `len`, and for ten times that. `plain` gives the same
    /// data as `make`, in the type that hdf5-metno would be given.
    fn rows<T, L, H>(&self, name: &str, len: usize, make: fn(usize) -> T, plain: fn(T) -> H)
    where
        T: Storable<L> + PartialEq,
        H: H5Type + PartialEq,
    {
        for len in [1000, len, 10 * len] {
            let name = format!("{name} x {len}");
            if !is_selected(&format!("{name}.")) {
                continue;
            }
            let [push, extend, to_vec, iterate, get, range] =
                self.with_h5la(&Vec::from_iter((0..len).map(make)));
            let [write, read, get_by_hand, range_by_hand] =
                self.by_hand(&Vec::from_iter((0..len).map(make).map(plain)));
            let ms =
                [push, extend, write, to_vec, iterate, read].map(|s| format!("{:.2}", s * 1e3));
            let us = [get, get_by_hand, range, range_by_hand].map(|s| format!("{:.1}", s * 1e6));
            println!("| {name} | {} | {} |", ms.join(" | "), us.join(" | "));
        }
    }

    fn with_h5la<T: Storable<L> + PartialEq, L>(&self, values: &[T]) -> [f64; 6] {
        let options = self.options();
        let push = time_writing(self.path, |file| push_all(options.create(file, "log")?, values));
        let extend = time_writing(self.path, |file| {
            let mut log = options.create(file, "log")?;
            log.extend_from_slice(values)?;
            log.close()
        });
        let open = || H5Vec::<T>::open(&*File::open(self.path)?, "log");
        let (to_vec, read) = time_reading(|| open()?.to_vec());
        assert!(read == values);
        drop(read);
        let (iterate, count) = time_reading(|| {
            open()?.iter().try_fold(0, |count, value| Ok((black_box(value?), count + 1).1))
        });
        assert_eq!(count, values.len());
        let [get, range] = time_look_ups(&open().unwrap());
        [push, extend, to_vec, iterate, get, range]
    }

    /// One write of all values to a dataset that can grow, and reads of it.
    fn by_hand<H: H5Type + PartialEq>(&self, values: &[H]) -> [f64; 4] {
        let write = time_writing(self.path, |file| {
            Ok(growable::<H>(file, values.len(), self.gzip)?.write_raw(values)?)
        });
        let open = || Result::<_>::Ok(File::open(self.path)?.dataset("log")?);
        let (read, found) = time_reading(|| Ok(open()?.read_raw::<H>()?));
        assert!(found == values);
        drop(found);
        let [get, range] = time_look_ups_by_hand::<H>(&open().unwrap());
        [write, read, get, range]
    }

    /// Prints a row of look-ups in a vector that is far longer than what either side keeps.
    fn scattered<T, L, H>(&self, name: &str, len: usize, make: fn(usize) -> T, plain: fn(T) -> H)
    where
        T: Storable<L>,
        H: H5Type,
    {
        let create = || File::create(self.path).unwrap();
        let open = || File::open(self.path).unwrap();
        self.options().copy::<T, L>(&create(), "log", (0..len).map(make)).unwrap();
        let [get, range] = time_look_ups(&H5Vec::<T>::open(&open(), "log").unwrap());
        let values = Vec::from_iter((0..len).map(make).map(plain));
        growable::<H>(&create(), len, self.gzip).unwrap().write_raw(&values).unwrap();
        let by_hand = time_look_ups_by_hand::<H>(&open().dataset("log").unwrap());
        let us = [get, by_hand[0], range, by_hand[1]].map(|s| format!("{:.1}", s * 1e6));
        println!("| {name} x {len} | {} |", us.join(" | "));
    }

    fn options(&self) -> VecOptions {
        self.gzip.into_iter().fold(VecOptions::new(), VecOptions::gzip)
    }
}

#[derive(Record, PartialEq)]
struct State {
    step: u64,
    t: f64,
    position: Vector3<f64>,
    velocity: Vector3<f64>,
}

#[derive(H5Type, h5la::Element, Clone, Copy, PartialEq)]
#[repr(C)]
struct PlainState {
    step: u64,
    t: f64,
    position: [f64; 3],
    velocity: [f64; 3],
}

fn state(step: usize) -> State {
    let t = step as f64;
    State { step: step as u64, t, position: Vector3::repeat(t), velocity: Vector3::repeat(0.5) }
}

fn plain_state(State { step, t, position, velocity }: State) -> PlainState {
    PlainState { step, t, position: position.into(), velocity: velocity.into() }
}

#[derive(Record, H5Type, PartialEq)]
#[repr(i32)]
enum Mode {
    Idle = 0,
    Active = 1,
}

#[derive(H5Type, PartialEq)]
#[repr(C)]
struct PlainOption(bool, f64);

#[derive(H5Type, PartialEq)]
#[repr(C)]
struct PlainMatrix([usize; 2], VarLenArray<f64>);

#[derive(H5Type, PartialEq)]
#[repr(C)]
struct PlainSparse([usize; 2], VarLenArray<usize>, VarLenArray<usize>, VarLenArray<f64>);

fn plain_sparse(matrix: CsMat<f64>) -> PlainSparse {
    let (shape, (pointers, indices, values)) = (matrix.shape(), matrix.into_raw_storage());
    PlainSparse(shape.into(), pointers[..].into(), indices[..].into(), values[..].into())
}

fn wave(step: usize) -> f64 {
    (step as f64).sin()
}

fn steps(step: usize) -> f64 {
    (wave(step / 9) * 1e3).round()
}

fn text(step: usize) -> String {
    format!("step {step} converged")
}

fn plain_text(text: String) -> VarLenUnicode {
    text.parse().unwrap()
}

fn representations(path: &Path) {
    println!(
        "| Values | Push, ms | Extend | By hand: write | `to_vec` | Iterate | By hand: read \
         | `get`, µs | By hand | `range` | By hand |\n|---|{}",
        "--:|".repeat(10)
    );
    let bench = Bench { path, gzip: None };
    bench.rows("f64", 1_000_000, wave, |value| value);
    bench.rows("enum", 1_000_000, |at| if at % 3 == 0 { Mode::Idle } else { Mode::Active }, |m| m);
    bench.rows("record of 64 bytes", 100_000, state, plain_state);
    bench.rows("compound of 64 bytes", 100_000, |at| plain_state(state(at)), |state| state);
    bench.rows("nested array of 3 by 3", 100_000, |at| [[wave(at); 3]; 3], |rows| rows);
    let matrix = |at| SMatrix::<f64, 16, 16>::repeat(wave(at));
    bench.rows("matrix of 16 by 16", 4000, matrix, |matrix| matrix.data.0);
    bench.rows("string", 30_000, text, plain_text);
    let sequence = |at| vec![wave(at); at % 20];
    bench.rows("ragged", 30_000, sequence, |items| VarLenArray::from_slice(&items));
    let points = |at| vec![[wave(at); 3]; at % 20];
    bench.rows("ragged of arrays", 10_000, points, |items| VarLenArray::from_slice(&items));
    let blob = |at| Blob(vec![at as u8; at % 200]);
    bench.rows("blob", 30_000, blob, |blob| VarLenArray::from_slice(&blob.0));
    let option = |at| (at % 3 > 0).then(|| wave(at));
    bench.rows("optional", 300_000, option, |o| PlainOption(o.is_some(), o.unwrap_or(0.0)));
    let shaped = |at| DMatrix::repeat(2 + at % 3, 4, wave(at));
    bench.rows("shaped", 20_000, shaped, |m| PlainMatrix(m.shape().into(), m.as_slice().into()));
    bench.rows("sparse", 5000, |at| CsMat::eye_csc(10 + at % 20), plain_sparse);
    Bench { path, gzip: Some(1) }.rows("gzip", 100_000, steps, |value| value);
}

fn scattered(path: &Path) {
    println!("\n| Values | `get`, µs | By hand | `range` | By hand |\n|---|{}", "--:|".repeat(4));
    let bench = Bench { path, gzip: None };
    bench.scattered("f64", 20_000_000, wave, |value| value);
    bench.scattered("record of 64 bytes", 2_500_000, state, plain_state);
    bench.scattered("string", 3_000_000, text, plain_text);
    bench.scattered("string of 3,000 bytes", 50_000, |at| format!("{at:3000}"), plain_text);
    Bench { path, gzip: Some(1) }.scattered("gzip", 20_000_000, steps, |value| value);
}

fn pushing(path: &Path) {
    /// Pushing by hand, or with flushes, is so slow that it is timed on this many values.
    const FEW: usize = 2000;
    let values: Vec<f64> = (0..10_000_000).map(wave).collect();
    let push = time_writing(path, |file| push_all(H5Vec::create(file, "log")?, &values));
    let bulk = time_writing(path, |file| h5la::write(file, "log", &values));
    let by_hand = time_writing(path, |file| {
        let dataset = growable::<f64>(file, 0, None)?;
        (0..FEW).try_for_each(|at| {
            dataset.resize(at + 1)?;
            Ok(dataset.write_slice(&values[at..=at], at..at + 1)?)
        })
    });
    let (speedup, overhead) = (by_hand / push * (values.len() / FEW) as f64, push / bulk);
    let verdict = |is_met| if is_met { "met" } else { "**missed**" };
    println!("\nPushing 10 M f64 takes {:.1} ms:\n", push * 1e3);
    println!("- {speedup:.0}x as fast as by hand; target 100x: {}", verdict(speedup >= 100.0));
    println!("- {overhead:.2}x one `h5la::write`; target 1.5x: {}\n", verdict(overhead <= 1.5));
    for (name, options) in [("", VecOptions::new()), (" with gzip", VecOptions::new().gzip(1))] {
        let flushes = time_writing(path, |file| {
            let mut log = options.create(file, "log")?;
            values[..FEW].iter().try_for_each(|value| log.push(value).and_then(|()| log.flush()))
        });
        println!("A push and a flush{name} take {:.0} µs.", flushes * 1e6 / FEW as f64);
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("vectors.h5");
    representations(path);
    if is_selected("scattered") {
        scattered(path);
    }
    if is_selected("pushing") {
        pushing(path);
    }
}
