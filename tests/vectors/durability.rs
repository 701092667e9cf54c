//! What a killed or failing writer leaves behind.

use std::fmt::Debug;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use h5la::hdf5::types::VarLenUnicode;
use h5la::vectors::{Storable, swmr};
use h5la::{ErrorKind, File, H5Vec, Result, VecOptions};

use crate::support::*;
use crate::system_calls::{record, recorded, with_failing_write};

/// Confirms that the file has at least `flushed` elements, all right, and can be appended to.
fn verify<T, L>(path: &Path, flushed: usize, make: fn(usize) -> T) -> Result<()>
where
    T: Storable<L> + PartialEq,
{
    let read = || H5Vec::<T>::open(&*File::open(path)?, "log")?.to_vec();
    let is_right = |values: &[T]| values.iter().enumerate().all(|(at, value)| *value == make(at));
    let found = read()?;
    assert!(found.len() >= flushed && is_right(&found), "{} of {flushed}", found.len());

    // Space that the dead writer used must not be trusted, as others may take it first.
    h5la::write(&*File::open_rw(path)?, "other", &vec![0x55u8; 20_000])?;
    let mut log = H5Vec::<T>::open(&*File::open_rw(path)?, "log")?;
    log.extend((found.len()..found.len() + 700).map(make))?;
    log.close()?;
    let all = read()?;
    assert!(all.len() == found.len() + 700 && is_right(&all));
    assert!(h5la::read::<Vec<u8>, _>(&*File::open(path)?, "other")? == [0x55; 20_000]);
    Ok(())
}

/// Records the system calls of `write`, and verifies the file as it stood after each one. `write`
/// reports each length that it has flushed.
fn verify_every_moment<T: Storable<L> + PartialEq, L>(
    scratch: &Scratch,
    flushed_before: usize,
    make: fn(usize) -> T,
    prepare: fn(&Path) -> Result<()>,
    write: impl FnOnce(&mut dyn FnMut(usize)) -> Result<()>,
) {
    let (mut image, mut marks) = (fs::read(scratch.path()).unwrap(), vec![(0, flushed_before)]);
    let changes = record(|| write(&mut |len| marks.push((recorded(), len))).unwrap());
    let copy = scratch.other("killed.h5");
    for (index, change) in changes.iter().enumerate() {
        change.apply(&mut image);
        fs::write(&copy, &image).unwrap();
        let flushed = marks.iter().rfind(|mark| mark.0 <= index + 1).unwrap().1;
        let outcome = prepare(&copy).and_then(|()| verify(&copy, flushed, make));
        outcome.unwrap_or_else(|error| panic!("after call {index} of {}: {error}", changes.len()));
    }
    assert!(image == fs::read(scratch.path()).unwrap(), "a write went unrecorded");
    println!("verified {} moments", changes.len());
}

fn append<T: Storable<L>, L>(
    mut log: H5Vec<T>,
    steps: &[usize],
    make: fn(usize) -> T,
    flushed: &mut dyn FnMut(usize),
) -> Result<()> {
    for step in steps {
        log.extend((log.len()..log.len() + step).map(make))?;
        log.flush()?;
        flushed(log.len());
    }
    log.close()
}

fn appending_is_safe<T, L>(options: &VecOptions, steps: &[usize], make: fn(usize) -> T)
where
    T: Storable<L> + PartialEq + Debug,
{
    let scratch = Scratch::new();
    options.create::<T, L>(&scratch.create(), "log").unwrap();
    let write = |flushed: &mut dyn FnMut(usize)| {
        append(H5Vec::open(&scratch.open_rw(), "log")?, steps, make, flushed)
    };
    verify_every_moment(&scratch, 0, make, |_| Ok(()), write);
}

fn labelled(index: usize) -> (u64, String) {
    (noise(index), "x".repeat(index % 90))
}

#[test]
fn a_kill_after_any_call_spares_a_growing_index() {
    // Enough chunks to split the root of the B-tree that libhdf5 would use by default.
    appending_is_safe(&VecOptions::new().chunk_len(8), &[1, 9, 200, 300, 20, 1500, 3], noise);
}

#[test]
fn a_kill_after_any_call_spares_strings() {
    appending_is_safe(&VecOptions::new(), &[3, 70, 1, 200, 900, 5], labelled);
    // A step of many strings that needs no new chunk is the only one to lengthen the file.
    appending_is_safe(&VecOptions::new(), &[1, 400, 400, 2], |index| labelled(index).1);
}

#[test]
fn a_kill_spares_a_heap_that_the_users_own_flush_left_at_the_end_of_the_file() -> Result<()> {
    let make: fn(usize) -> String = |index| "x".repeat(if index == 13 { 2 << 20 } else { 900 });
    let scratch = Scratch::new();
    let file = scratch.create();
    let mut log = H5Vec::<String>::copy(&file, "log", [make(0)])?;
    // These overfill the buffer, so all but the last are staged.
    log.extend((1..15).map(make))?;
    file.flush()?;
    log.flush()?;
    let killed = fs::read(scratch.path())?;
    drop((log, file));
    fs::write(scratch.path(), killed)?;
    let write = |flushed: &mut dyn FnMut(usize)| {
        let log = H5Vec::<String>::open(&scratch.open_rw(), "log")?;
        // libhdf5 adds only to a heap that it has read.
        log.get(1)?;
        append(log, &[9], make, flushed)
    };
    verify_every_moment(&scratch, 15, make, |_| Ok(()), write);
    Ok(())
}

#[test]
fn a_kill_spares_a_neighbours_heap_at_the_end_of_the_file() -> Result<()> {
    fn read_words(file: &File) -> Result<()> {
        h5la::read::<Vec<String>, _>(file, "words").map(drop)
    }
    let (scratch, make): (_, fn(usize) -> String) = (Scratch::new(), |_| "x".repeat(900));
    H5Vec::<String>::copy(&scratch.create(), "log", [make(0)])?;
    let file = scratch.open_rw();
    let words = file.new_dataset::<VarLenUnicode>().shape(1).create("words")?;
    words.write_raw(&["word".parse::<VarLenUnicode>().unwrap()])?;
    drop((words, file));
    let write = |flushed: &mut dyn FnMut(usize)| {
        let file = scratch.open_rw();
        read_words(&file)?;
        append(H5Vec::open(&file, "log")?, &[12], make, flushed)
    };
    verify_every_moment(&scratch, 1, make, |path| read_words(&File::open(path)?), write);
    Ok(())
}

#[test]
fn a_kill_after_any_call_spares_a_compressed_chunk_being_rewritten() {
    let options = VecOptions::new().gzip(1).chunk_len(300);
    appending_is_safe(&options, &[250, 1, 20, 29, 1, 700, 10], noise);
    appending_is_safe(&options, &[250, 80], |index| vec![noise(index); index % 3]);
}

#[test]
fn a_kill_during_the_repair_of_an_earlier_kill_loses_nothing() {
    let scratch = Scratch::new();
    let options = VecOptions::new().gzip(1).chunk_len(300);
    options.copy::<(u64, String), _>(&scratch.create(), "log", (0..400).map(labelled)).unwrap();
    let mut image = fs::read(scratch.path()).unwrap();
    let open = || H5Vec::open(&scratch.open_rw(), "log");
    let mut committed = 0;
    let changes = record(|| {
        append(open().unwrap(), &[300], labelled, &mut |_| committed = recorded()).unwrap()
    });
    changes[..committed - 4].iter().for_each(|change| change.apply(&mut image));
    fs::write(scratch.path(), image).unwrap();
    assert_eq!(open().unwrap().len(), 400);
    let write = |flushed: &mut dyn FnMut(usize)| append(open()?, &[10], labelled, flushed);
    verify_every_moment(&scratch, 400, labelled, |_| Ok(()), write);
}

#[test]
fn replacing_an_interrupted_vector_spares_its_neighbours() -> Result<()> {
    let scratch = Scratch::new();
    VecOptions::new().chunk_len(500).copy::<u64, _>(&scratch.create(), "log", (0..9).map(noise))?;
    let mut image = fs::read(scratch.path())?;
    let open = || H5Vec::open(&scratch.open_rw(), "log");
    let changes = record(|| append(open().unwrap(), &[4000], noise, &mut |_| ()).unwrap());
    for (index, change) in changes.iter().flat_map(|change| [change; 2]).enumerate() {
        change.apply(&mut image);
        fs::write(scratch.path(), &image)?;
        let file = scratch.open_rw();
        h5la::write(&file, "other", &vec![0x55u8; 40_000])?;
        // Every other time it goes as part of a group, and in favour of a plain value.
        if index % 2 == 0 {
            file.create_group("run")?;
            file.relink("log", "run/log")?;
            h5la::WriteOptions::new().replace().write(&file, "run", &0)?;
        }
        let mut log = VecOptions::new().chunk_len(500).replace().create::<u64, _>(&file, "log")?;
        log.extend((0..9000).map(noise))?;
        log.flush()?;
        assert!(log.to_vec()?.into_iter().eq((0..9000).map(noise)));
        assert!(h5la::read::<Vec<u8>, _>(&file, "other")? == [0x55; 40_000]);
    }
    Ok(())
}

#[test]
fn a_kill_while_an_extension_is_undone_loses_nothing() {
    type Row = (Vec<u64>, String);
    let make: fn(usize) -> Row = |index| (vec![noise(index)], String::new());
    let scratch = Scratch::new();
    VecOptions::new().gzip(1).copy::<Row, _>(&scratch.create(), "log", (0..50).map(make)).unwrap();
    let write = |flushed: &mut dyn FnMut(usize)| {
        let mut log = H5Vec::<Row>::open(&scratch.open_rw(), "log")?;
        log.push(&make(50))?;
        assert!(log.extend([(vec![0; 600_000], String::new()), (vec![], "\0".into())]).is_err());
        append(log, &[5], make, flushed)
    };
    verify_every_moment(&scratch, 50, make, |_| Ok(()), write);
}

#[test]
fn recover_mends_a_followed_file_after_a_kill_at_any_call() {
    for options in [VecOptions::new(), VecOptions::new().gzip(1)] {
        let scratch = Scratch::new();
        let file = swmr::create(scratch.path()).unwrap();
        let mut log: H5Vec<u64> = options.chunk_len(64).create(&file, "log").unwrap();
        log.start_swmr().unwrap();
        drop(file);
        let write = |flushed: &mut dyn FnMut(usize)| append(log, &[5, 30, 400, 1], noise, flushed);
        verify_every_moment(&scratch, 0, noise, |path| h5la::recover(path), write);
    }
}

/// Pushes and flushes until it is killed, printing each length that has been flushed.
fn write_until_killed<T: Storable<L>, L>(path: &Path, options: &VecOptions, make: fn(usize) -> T) {
    let mut log: H5Vec<T> = options.create(&File::create(path).unwrap(), "log").unwrap();
    loop {
        for _ in 0..fastrand::usize(1..60) {
            log.push(&make(log.len())).unwrap();
        }
        log.flush().unwrap();
        println!("flushed {}", log.len());
    }
}

/// `H5LA_KILLS=1000` makes this the full campaign.
#[test]
fn flushed_elements_survive_sigkill() {
    let options = |name: &str| match &name[..1] {
        "0" => VecOptions::new(),
        "1" => VecOptions::new().chunk_len(16),
        _ => VecOptions::new().gzip(1),
    };
    if let Some(path) = child_file() {
        return match path.file_name().unwrap().to_str().unwrap() {
            name if name.ends_with("records") => write_until_killed(&path, &options(name), sample),
            name => write_until_killed(&path, &options(name), noise),
        };
    }
    let scratch = Scratch::new();
    for round in 0..rounds("H5LA_KILLS", 18) {
        let kind = if round % 2 == 0 { "records" } else { "numbers" };
        let path = scratch.other(&format!("{}-{kind}", round % 3));
        let mut writer = child(&path).spawn().unwrap();
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut lengths = lines.filter_map(|line| line.strip_prefix("flushed ")?.parse().ok());
        let first: usize = lengths.next().unwrap();
        std::thread::sleep(Duration::from_micros(fastrand::u64(..30_000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let flushed = lengths.last().unwrap_or(first);
        let outcome = match kind {
            "records" => verify(&path, flushed, sample),
            _ => verify(&path, flushed, noise),
        };
        outcome.unwrap_or_else(|error| panic!("round {round}: {error}"));
    }
}

#[test]
fn after_a_failed_write_the_handle_refuses_more() -> Result<()> {
    let Some(path) = child_file() else {
        // libhdf5 may be unable to close a file after a failed write, so this runs apart.
        let scratch = Scratch::new();
        for writes in 0..6 {
            let path = scratch.other(&writes.to_string());
            assert!(child(&path).output()?.status.success());
            verify(&path, 10, labelled)?;
        }
        return Ok(());
    };
    let writes = path.file_name().unwrap().to_str().unwrap().parse().unwrap();
    let mut log =
        H5Vec::<(u64, String)>::copy(&*File::create(path)?, "log", (0..10).map(labelled))?;
    log.push(&labelled(10))?;
    assert_error(with_failing_write(writes, || log.flush()), ErrorKind::Io, "log");
    assert_error(log.push(&labelled(11)), ErrorKind::Io, "earlier");
    assert_eq!(log.get(10)?, Some(labelled(10)));
    assert_error(log.close(), ErrorKind::Io, "earlier");
    Ok(())
}

#[test]
fn a_write_that_fails_in_the_background_is_reported() -> Result<()> {
    type Row = (u64, Option<[u64; 3]>);
    let make: fn(usize) -> Row =
        |index| (noise(index), (index % 3 > 0).then_some([index as u64; 3]));
    let Some(path) = child_file() else {
        let scratch = Scratch::new();
        return [3, 14, 25].into_iter().try_for_each(|writes| {
            let path = scratch.other(&writes.to_string());
            assert!(child(&path).output()?.status.success());
            verify(&path, 10, make)
        });
    };
    let writes = path.file_name().unwrap().to_str().unwrap().parse().unwrap();
    let mut log = H5Vec::<Row>::copy(&*File::create(path)?, "log", (0..10).map(make))?;
    let push_many = || (10..1_000_000).try_for_each(|index| log.push(&make(index)));
    assert_error(with_failing_write(writes, push_many), ErrorKind::Io, "log");
    assert!(log.to_vec()?.into_iter().eq((0..log.len()).map(make)));
    assert_error(log.close(), ErrorKind::Io, "earlier");
    Ok(())
}
