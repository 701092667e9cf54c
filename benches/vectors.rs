//! Times `H5Vec` beside the same work written by hand on hdf5-metno.
//!
//! Run it with `cargo bench --bench vectors`. Each figure is the median of seven runs, with
//! opening and closing included, on a warm page cache.

use std::fmt::Debug;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use h5la::hdf5::types::VarLenUnicode;
use h5la::hdf5::{Dataset, H5Type};
use h5la::vectors::Storable;
use h5la::{File, H5Vec, Record, Result, VecOptions};
use nalgebra::{SMatrix, Vector3};

const RUNS: usize = 7;

/// Pushing by hand is so slow that it is timed on this many values, and scaled.
const PUSHES_BY_HAND: usize = 20_000;

/// The median time of `work`, in milliseconds. What it returns is checked and dropped untimed.
fn time<T>(
    mut prepare: impl FnMut(),
    mut work: impl FnMut() -> Result<T>,
    check: impl Fn(T),
) -> f64 {
    let mut times = [0.0; RUNS].map(|_| {
        prepare();
        let start = Instant::now();
        let result = work().unwrap();
        let elapsed = start.elapsed();
        check(result);
        elapsed.as_secs_f64() * 1e3
    });
    times.sort_by(f64::total_cmp);
    times[RUNS / 2]
}

fn time_writing(path: &Path, work: impl Fn(&File) -> Result<()>) -> f64 {
    time(|| drop(std::fs::remove_file(path)), || work(&File::create(path)?), drop)
}

fn growable<H: H5Type>(file: &File) -> Result<Dataset> {
    Ok(file.new_dataset::<H>().chunk((64 << 10) / size_of::<H>()).shape(0..).create("log")?)
}

struct Times {
    push: f64,
    push_by_hand: f64,
}

/// `by_hand` holds the same data as `values`, in the type that hdf5-metno would be given.
fn compare<T, L, H>(
    name: &str,
    path: &Path,
    options: &VecOptions,
    values: &[T],
    by_hand: &[H],
) -> Times
where
    T: Storable<L> + PartialEq + Debug,
    H: H5Type + PartialEq,
{
    let push = time_writing(path, |file| {
        let mut log: H5Vec<T> = options.create(file, "log")?;
        for value in values {
            log.push(value)?;
        }
        log.close()
    });
    let open = || H5Vec::<T>::open(&*File::open(path)?, "log");
    let read = time(|| (), || open()?.to_vec(), |read| assert!(read == values));
    let count = || {
        open()?
            .iter()
            .try_fold(0, |count, value| value.map(|value| (black_box(value), count + 1).1))
    };
    let iterate = time(|| (), count, |count| assert_eq!(count, values.len()));

    let some = &by_hand[..by_hand.len().min(PUSHES_BY_HAND)];
    let push_by_hand = time_writing(path, |file| {
        let dataset = growable::<H>(file)?;
        for (index, value) in some.iter().enumerate() {
            dataset.resize(index + 1)?;
            dataset.write_slice(std::slice::from_ref(value), index..index + 1)?;
        }
        Ok(())
    }) * (by_hand.len() as f64 / some.len() as f64);
    let bulk = time_writing(path, |file| {
        Ok(file.new_dataset_builder().with_data(by_hand).create("log").map(drop)?)
    });
    let read_all = || Ok(File::open(path)?.dataset("log")?.read_raw::<H>()?);
    let read_by_hand = time(|| (), read_all, |read| assert!(read == by_hand));
    println!(
        "{name:<28}{push:>9.1}{read:>9.1}{iterate:>9.1} |{push_by_hand:>9.0}{bulk:>9.1}{read_by_hand:>9.1}"
    );
    Times { push, push_by_hand }
}

#[derive(Record, Debug, PartialEq)]
struct State {
    step: u64,
    t: f64,
    position: Vector3<f64>,
    velocity: Vector3<f64>,
}

#[derive(H5Type, h5la::Element, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct PlainState {
    step: u64,
    t: f64,
    position: [f64; 3],
    velocity: [f64; 3],
}

fn scalars(path: &Path) -> Result<()> {
    let values: Vec<f64> = (0..10_000_000).map(|index| f64::from(index).sin()).collect();
    let Times { push, push_by_hand } =
        compare("10 M f64", path, &VecOptions::new(), &values, &values);
    let bulk = time_writing(path, |file| h5la::write(file, "log", &values));
    let verdict = |is_met| if is_met { "met" } else { "MISSED" };
    let (speedup, overhead) = (push_by_hand / push, push / bulk);
    println!(
        "  {speedup:.0}x as fast as pushing by hand; target 100x: {}",
        verdict(speedup >= 100.0)
    );
    println!(
        "  {overhead:.2}x the {bulk:.1} ms of one h5la::write; target 1.5x: {}",
        verdict(overhead <= 1.5)
    );

    const FLUSHES: usize = 2000;
    let flushes = time_writing(path, |file| {
        let mut log = H5Vec::<f64>::create(file, "log")?;
        values[..FLUSHES].iter().try_for_each(|value| log.push(value).and_then(|()| log.flush()))
    });
    println!("  {:.0} us for one push and a flush", flushes * 1e3 / FLUSHES as f64);
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, options) = (&folder.path().join("vectors.h5"), &VecOptions::new());
    println!(
        "{:<28}{:>9}{:>9}{:>9} |{:>9}{:>9}{:>9}",
        "ms: h5la | by hand", "push", "to_vec", "iterate", "push", "bulk", "read"
    );
    scalars(path)?;

    let state = |step: u64| PlainState {
        step,
        t: step as f64,
        position: [step as f64; 3],
        velocity: [0.5; 3],
    };
    let plain: Vec<_> = (0..1_000_000).map(state).collect();
    let record = |s: &PlainState| State {
        step: s.step,
        t: s.t,
        position: s.position.into(),
        velocity: s.velocity.into(),
    };
    compare(
        "1 M records of 64 bytes",
        path,
        options,
        &plain.iter().map(record).collect::<Vec<_>>(),
        &plain,
    );
    compare("1 M compounds of 64 bytes", path, options, &plain, &plain);

    let arrays: Vec<[f64; 256]> =
        (0..40_000).map(|step| std::array::from_fn(|at| (step + at) as f64)).collect();
    let matrices: Vec<_> =
        arrays.iter().map(|array| SMatrix::<f64, 16, 16>::from_column_slice(array)).collect();
    compare("40,000 matrices of 16 x 16", path, options, &matrices, &arrays);

    let strings: Vec<String> = (0..300_000).map(|step| format!("step {step} converged")).collect();
    let by_hand: Vec<VarLenUnicode> =
        strings.iter().map(|string| string.parse().unwrap()).collect();
    compare("300,000 strings", path, options, &strings, &by_hand);
    Ok(())
}
