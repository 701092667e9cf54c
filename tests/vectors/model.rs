//! Random sequences of operations, compared with a `Vec`.

use std::fmt::Debug;

use h5la::vectors::Storable;
use h5la::{H5Vec, Result, VecOptions};

use crate::support::{Sample, Scratch, rounds, sample};

fn run<T, L>(seed: u64, longest: usize, make: fn(usize) -> T, bad: Option<&T>) -> Result<()>
where
    T: Storable<L> + Clone + PartialEq + Debug,
{
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(seed));
    let options = match seed % 3 {
        0 => VecOptions::new(),
        1 => VecOptions::new().chunk_len(random.usize(1..2000)),
        _ if seed % 2 == 1 && cfg!(feature = "zstd") => VecOptions::new().zstd(1),
        _ => VecOptions::new().chunk_len(random.usize(1..2000)).gzip(1),
    };
    let mut vector: H5Vec<T> = options.create(&scratch.create(), "log")?;
    let mut model = Vec::new();
    for step in 0..60 {
        let len = if random.u8(..12) == 0 { random.usize(..longest) } else { random.usize(..20) };
        let start = random.usize(..=model.len());
        let end = random.usize(start..=model.len().min(start + 3000));
        let mut fresh = || (0..len).map(|_| make(random.usize(..30_000))).collect::<Vec<_>>();
        let values = fresh();
        match (random.u8(..10), bad) {
            (0 | 1, _) => {
                values.iter().try_for_each(|value| vector.push(value))?;
                model.extend(values);
            }
            (2, _) => {
                vector.extend(&values)?;
                model.extend(values);
            }
            (3, _) => {
                vector.extend_from_slice(&values)?;
                model.extend(values);
            }
            (4, _) => vector.flush()?,
            (5, _) => {
                drop(vector);
                vector = H5Vec::open(&scratch.open_rw(), "log")?;
            }
            (6, Some(bad)) => assert!(vector.extend(values.iter().chain([bad])).is_err()),
            (7, _) => assert_eq!(vector.get(end)?.as_ref(), model.get(end), "{seed}, {step}"),
            (8, _) => {
                let read = vector.iter().skip(start).take(end - start);
                assert!(read.collect::<Result<Vec<_>>>()? == model[start..end], "{seed}, {step}");
            }
            _ => assert!(vector.range(start..end)? == model[start..end], "{seed}, {step}"),
        }
        assert_eq!(vector.len(), model.len(), "seed {seed}, step {step}");
    }
    vector.close()?;
    assert!(H5Vec::<T>::open(&scratch.open(), "log")?.to_vec()? == model, "seed {seed}");
    Ok(())
}

#[test]
fn records_behave_as_in_a_vec() -> Result<()> {
    let bad = Sample { label: "\0".into(), ..sample(1) };
    (0..rounds("H5LA_SEEDS", 6)).try_for_each(|seed| run(seed, 20_000, sample, Some(&bad)))
}

#[test]
fn plain_values_behave_as_in_a_vec() -> Result<()> {
    let make = |index| [index as u64; 50];
    (0..rounds("H5LA_SEEDS", 6)).try_for_each(|seed| run(seed, 20_000, make, None))
}

#[derive(h5la::Record, Clone, Debug, PartialEq)]
enum Phase {
    Solid,
    Liquid = 7,
}

fn phase(index: usize) -> Phase {
    if index % 5 < 2 { Phase::Solid } else { Phase::Liquid }
}

/// These wait as bytes, to be encoded many at a time.
#[test]
fn values_without_pointers_behave_as_in_a_vec() -> Result<()> {
    let rows = |index: usize| [[index as u16, 1, 2], [3, 4, index as u16 / 3]];
    let record = |index: usize| {
        let nested =
            (!index.is_multiple_of(3)).then(|| (index as u8, [phase(index), phase(index / 2)]));
        ([[index as f64, 0.5]; 20], phase(index), nested, char::from(index as u8), ())
    };
    (0..rounds("H5LA_SEEDS", 3)).try_for_each(|seed| {
        run(seed, 20_000, phase, None)?;
        run(seed, 20_000, rows, None)?;
        run(seed, 20_000, record, None)
    })
}

#[test]
fn nested_sequences_behave_as_in_a_vec() -> Result<()> {
    let make = |index: usize| vec![vec![Some(index.to_string()); index % 3]; index % 4];
    let bad = vec![vec![None], vec![Some("a".into()), Some("\0".into())]];
    (0..rounds("H5LA_SEEDS", 6)).try_for_each(|seed| run(seed, 5000, make, Some(&bad)))
}
