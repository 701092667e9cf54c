//! Creating, appending, reading and closing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use h5la::{ErrorKind, H5Vec, Result, VecOptions};
use nalgebra::DMatrix;

use crate::support::{Sample, Scratch, assert_error, sample, samples};

#[test]
fn two_hundred_pushes_are_there_after_close_or_drop() -> Result<()> {
    let scratch = Scratch::new();
    for close in [true, false] {
        let mut log = H5Vec::<f64>::create(&scratch.create(), "log")?;
        (0..200).try_for_each(|value| log.push(&f64::from(value)))?;
        if close {
            log.close()?;
        } else {
            drop(log);
        }
        let file = scratch.open();
        assert_eq!(H5Vec::<f64>::open(&file, "log")?.len(), 200);
        assert_eq!(file.dataset("log/data/values")?.shape(), [200]);
    }
    Ok(())
}

#[test]
fn reads_span_the_file_and_the_buffer() -> Result<()> {
    let scratch = Scratch::new();
    let mut log = H5Vec::<Sample>::copy(&scratch.create(), "runs/one/log", samples(0..5))?;
    log.extend(samples(5..9))?;
    assert_eq!((log.len(), log.is_empty()), (9, false));
    assert_eq!(log.get(7)?, Some(sample(7)));
    assert_eq!(log.get(9)?, None);
    assert_eq!(log.range(3..=6)?, samples(3..7));
    assert_eq!(log.range(9..)?, []);
    assert_eq!(log.iter().nth(4).transpose()?, Some(sample(4)));
    assert_eq!(log.iter().skip(2).collect::<Result<Vec<_>>>()?, samples(2..9));
    assert_error(log.range(4..10), ErrorKind::Shape, "9 elements");
    assert_error(log.range(..=usize::MAX), ErrorKind::Shape, "9 elements");
    Ok(())
}

#[test]
fn look_ups_follow_a_vector_that_grows_and_shrinks() -> Result<()> {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(0));
    // Twenty columns leave each less room for its pages than the wide one needs.
    type Row = ([u64; 16], String, [(u8,); 18]);
    let make = |index: usize| ([index as u64; 16], index.to_string(), [(index as u8,); 18]);
    for options in [VecOptions::new(), VecOptions::new().gzip(1)] {
        let mut log: H5Vec<Row> = options.create(&scratch.create(), "log")?;
        for len in [1, 130, 131, 9000] {
            log.extend((log.len()..len).map(make))?;
            log.flush()?;
            for _ in 0..len.min(400) {
                let start = random.usize(..len);
                let range = start..len.min(start + random.usize(1..50));
                assert!(log.range(range.clone())?.into_iter().eq(range.map(make)));
            }
            let (long, bad) = ("x".repeat(3 << 20), "\0".to_owned());
            log.extend([long, bad].map(|text| ([0; 16], text, [(0,); 18]))).unwrap_err();
        }
    }
    Ok(())
}

#[test]
fn refresh_forgets_the_rows_of_look_ups() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let mut writer = H5Vec::<u8>::create(&file, "log")?;
    writer.extend([1; 9])?;
    writer.flush()?;
    for (log, value) in [(&mut H5Vec::<u8>::open(&file, "log")?, 2u8), (&mut writer, 3)] {
        (0..9).try_for_each(|index| log.get(index).map(drop))?;
        file.dataset("log/data/values")?.write_slice(&[value], 4..5)?;
        log.refresh()?;
        assert_eq!(log.get(4)?, Some(value));
    }
    Ok(())
}

#[test]
fn a_wrong_element_spoils_no_other() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<char>::copy(&file, "letters", ['a'; 9000])?;
    file.dataset("letters/data/values")?.write_slice(&[-1], 5000..5001)?;
    let letters = H5Vec::<char>::open(&file, "letters")?;
    assert!(letters.iter().map(Result::ok).eq((0..9000).map(|at| (at != 5000).then_some('a'))));

    let words = (0..300).map(|number| format!("word {number}"));
    H5Vec::<String>::copy(&file, "words", words)?;
    drop((letters, file));
    let mut bytes = std::fs::read(scratch.path())?;
    let at = bytes.windows(8).position(|text| text == b"word 200").unwrap();
    bytes[at] = 0xff;
    std::fs::write(scratch.path(), bytes)?;
    let words = H5Vec::<String>::open(&scratch.open(), "words")?;
    assert_eq!(words.get(201)?.unwrap(), "word 201");
    assert_error(words.get(200), ErrorKind::Corrupt, "UTF-8");
    Ok(())
}

#[test]
fn vectors_larger_than_the_buffer_keep_every_value() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let values: Vec<u64> = (0..1_500_003).collect();
    for (name, options) in [("plain", VecOptions::new()), ("gzip", VecOptions::new().gzip(1))] {
        let mut log: H5Vec<u64> = options.create(&file, name)?;
        values[..700_001].iter().try_for_each(|value| log.push(value))?;
        log.extend_from_slice(&values[700_001..1_400_000])?;
        log.extend(&values[1_400_000..])?;
        assert!(log.iter().map(Result::unwrap).eq(values.iter().copied()));
        log.close()?;
        assert!(H5Vec::<u64>::open(&file, name)?.to_vec()? == values);
    }
    let size = |name: &str| file.dataset(name).unwrap().storage_size();
    assert!(size("gzip/data/values") * 20 < size("plain/data/values"));
    Ok(())
}

#[test]
fn a_value_of_the_wrong_shape_changes_nothing() -> Result<()> {
    let scratch = Scratch::new();
    let (good, bad) = (DMatrix::from_element(200, 300, 1.0), DMatrix::zeros(300, 200));
    let file = scratch.create();
    for (name, options) in [("plain", VecOptions::new()), ("gzip", VecOptions::new().gzip(1))] {
        let mut log: H5Vec<DMatrix<f64>> = options.dims(&[200, 300]).create(&file, name)?;
        log.push(&good)?;
        assert_error(log.push(&bad), ErrorKind::Shape, "[200, 300]");
        // Long enough that part of it has left the buffer when the bad value comes.
        let long = std::iter::repeat_n(&good, 30).chain([&bad]);
        assert_error(log.extend(long), ErrorKind::Shape, "[300, 200]");
        assert_eq!(log.len(), 1);
        log.push(&(&good * 2.0))?;
        log.close()?;
        assert_eq!(file.dataset(&format!("{name}/data/values"))?.shape(), [2, 300, 200]);
        let read = H5Vec::<DMatrix<f64>>::open(&file, name)?.to_vec()?;
        assert!(read == [good.clone(), &good * 2.0]);
    }
    Ok(())
}

#[test]
fn a_failure_in_a_late_field_removes_the_early_ones() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let mut log = H5Vec::<Sample>::create(&file, "log")?;
    let bad = Sample { label: "a\0b".into(), ..sample(9) };
    log.push(&sample(0))?;
    assert_error(log.push(&bad), ErrorKind::InvalidInput, "field `label`");
    log.push(&sample(1))?;
    assert_eq!(log.to_vec()?, samples(0..2));

    let copied = H5Vec::<Sample>::copy(&file, "parent/copy", [sample(0), bad]);
    assert_error(copied, ErrorKind::InvalidInput, "NUL");
    assert_eq!(file.member_names()?, ["log"]);
    Ok(())
}

#[test]
fn an_iterator_that_panics_adds_nothing() -> Result<()> {
    let scratch = Scratch::new();
    let mut log = H5Vec::<u64>::copy(&scratch.create(), "log", [1, 2])?;
    log.push(&3)?;
    let failing = (0..).map(|index| if index < 1_200_000 { index } else { panic!("expected") });
    assert!(catch_unwind(AssertUnwindSafe(|| log.extend(failing))).is_err());
    assert_eq!(log.to_vec()?, [1, 2, 3]);
    log.push(&4)?;
    drop(log);
    assert_eq!(H5Vec::<u64>::open(&scratch.open(), "log")?.to_vec()?, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_second_appender_is_refused_until_the_first_closes() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let mut first = H5Vec::<i32>::create(&file, "log")?;
    file.link_hard("log", "alias")?;
    let mut second = H5Vec::<i32>::open(&scratch.open_rw(), "alias")?;
    first.push(&1)?;
    assert_error(second.push(&2), ErrorKind::InvalidInput, "another handle");
    first.flush()?;
    assert_eq!((second.len(), second.refresh()?), (0, 1));
    first.push(&2)?;
    first.close()?;
    second.push(&3)?;
    second.close()?;
    assert_eq!(H5Vec::<i32>::open(&file, "log")?.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn names_and_modes_are_checked() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<i32>::copy(&file, "log", [1])?;
    h5la::write(&file, "matrix", &[1.0, 2.0])?;
    assert_error(H5Vec::<i32>::create(&file, "log"), ErrorKind::AlreadyExists, "log");
    assert_error(H5Vec::<i32>::open(&file, "other"), ErrorKind::NotFound, "other");
    assert_error(H5Vec::<i32>::open(&file, "matrix"), ErrorKind::Type, "not an H5Vec");
    let create = |options: VecOptions| options.create::<i32, _>(&file, "new");
    assert_error(create(VecOptions::new().dims(&[2])), ErrorKind::InvalidInput, "no dimensions");
    assert_error(create(VecOptions::new().chunk_len(0)), ErrorKind::InvalidInput, "chunk");
    assert_error(create(VecOptions::new().gzip(10)), ErrorKind::InvalidInput, "10");
    VecOptions::new().replace().copy::<i32, _>(&file, "log", [7, 8])?;
    assert_eq!(file.len(), 2);
    drop(file);
    let mut log = H5Vec::<i32>::open(&scratch.open(), "log")?;
    assert_error(log.push(&1), ErrorKind::InvalidInput, "open_rw");
    assert_eq!(log.to_vec()?, [7, 8]);
    log.close()
}

#[test]
fn chunks_are_sized_in_bytes() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let chunk = |name: &str| file.dataset(name).unwrap().chunk().unwrap().iter().product::<usize>();
    let big = DMatrix::from_fn(1000, 1000, |row, col| (row * 1000 + col) as f64);
    for (name, options) in [("plain", VecOptions::new()), ("gzip", VecOptions::new().gzip(1))] {
        let options = options.dims(&[1000, 1000]).chunk_len(1000);
        let log: H5Vec<DMatrix<f64>> = options.copy(&file, name, [&big])?;
        assert!(log.get(0)?.as_ref() == Some(&big));
        assert!((4 << 10..=8 << 20).contains(&(8 * chunk(&format!("{name}/data/values")))));
    }
    let blob = h5la::vectors::Blob(vec![7; 1 << 20]);
    VecOptions::new().chunk_len(1).copy::<h5la::vectors::Blob, _>(&file, "blobs", [blob])?;
    assert!(chunk("blobs/data/bytes") >= 4096);
    Ok(())
}

#[test]
fn a_short_vector_makes_a_small_file() -> Result<()> {
    let scratch = Scratch::new();
    H5Vec::<Sample>::copy(&scratch.create(), "log", samples(0..10))?;
    assert!(std::fs::metadata(scratch.path())?.len() < 600_000);
    Ok(())
}

#[test]
fn threads_append_to_vectors_of_one_file() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let mut log: H5Vec<Sample> = VecOptions::new().gzip(1).create(&file, name).unwrap();
            scope.spawn(move || {
                for start in (0..200).step_by(40) {
                    log.extend(samples(start..start + 40)).unwrap();
                    log.flush().unwrap();
                }
            });
        }
    });
    for name in file.member_names()? {
        assert_eq!(H5Vec::<Sample>::open(&file, &name)?.to_vec()?, samples(0..200));
    }
    Ok(())
}

#[test]
fn a_file_in_memory_holds_a_vector() -> Result<()> {
    let scratch = Scratch::new();
    let file = h5la::File::with_options()
        .with_fapl(|p| p.core_filebacked(false))
        .create(scratch.path())?;
    let mut log: H5Vec<Sample> = VecOptions::new().gzip(1).copy(&file, "log", samples(0..3))?;
    log.push(&sample(3))?;
    log.close()?;
    assert_eq!(H5Vec::<Sample>::open(&file, "log")?.to_vec()?, samples(0..4));
    Ok(())
}

#[test]
fn appending_while_holding_libhdf5s_lock_does_not_deadlock() -> Result<()> {
    let scratch = Scratch::new();
    let mut log = H5Vec::<u64>::create(&scratch.create(), "log")?;
    log.extend(0..300_000)?;
    h5la::hdf5::sync::sync(|| log.extend(300_000..900_000).and_then(|()| log.flush()))?;
    assert!(log.to_vec()?.into_iter().eq(0..900_000));
    Ok(())
}
