//! Following a vector from another process.

use std::io::{BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use h5la::vectors::swmr;
use h5la::{ErrorKind, File, H5Vec, Result, VecOptions};

use crate::support::{Sample, Scratch, assert_error, child, child_file};

type Row = (u64, [f32; 3], Vec<u16>);

fn row(index: usize) -> Row {
    (index as u64, [index as f32; 3], vec![index as u16; index % 4])
}

#[test]
fn a_follower_sees_each_flush_and_recover_mends_the_file() -> Result<()> {
    const LEN: usize = 6000;
    if let Some(path) = child_file() {
        let file = swmr::create(path)?;
        let mut plain = H5Vec::<Row>::create(&file, "plain")?;
        let mut gzip: H5Vec<Row> =
            VecOptions::new().gzip(1).chunk_len(500).create(&file, "gzip")?;
        let _second_handle = H5Vec::<Row>::open(&file, "plain")?;
        plain.start_swmr()?;
        gzip.start_swmr()?;
        println!("started");
        std::io::stdin().read_exact(&mut [0])?;
        for start in (0..LEN).step_by(40) {
            for log in [&mut plain, &mut gzip] {
                log.extend((start..start + 40).map(row))?;
                log.flush()?;
            }
        }
        std::io::stdin().read_exact(&mut [0])?;
        return Ok(());
    }
    let scratch = Scratch::new();
    let mut writer = child(&scratch.path()).spawn()?;
    let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("started")));

    let file = swmr::follow(scratch.path())?;
    let mut logs = [
        H5Vec::<Row>::open(&file, "plain")?,
        H5Vec::open(&file, "gzip")?,
        H5Vec::open(&file, "gzip")?,
    ];
    assert!(logs.iter().all(H5Vec::is_empty));
    std::io::Write::write_all(writer.stdin.as_mut().unwrap(), b"g")?;
    let deadline = Instant::now() + Duration::from_secs(120);
    while logs.iter().any(|log| log.len() < LEN) {
        assert!(Instant::now() < deadline);
        for log in &mut logs {
            let (seen, len) = (log.len(), log.refresh()?);
            assert_eq!(log.range(seen..)?, (seen..len).map(row).collect::<Vec<_>>());
        }
    }
    let twice = [file.dataset("plain/data/1/values")?];
    assert_error(logs[0].refresh(), ErrorKind::InvalidInput, "open twice");
    drop((logs, twice, file));

    assert_error(h5la::recover(scratch.path()), ErrorKind::Io, "lock");
    writer.kill()?;
    writer.wait()?;
    assert!(File::open(scratch.path()).is_err());
    h5la::recover(scratch.path())?;
    let mut log = H5Vec::<Row>::open(&*swmr::reopen(scratch.path())?, "gzip")?;
    log.start_swmr()?;
    log.push(&row(LEN))?;
    log.close()?;
    let all = H5Vec::<Row>::open(&scratch.open(), "gzip")?.to_vec()?;
    assert_eq!(all, (0..=LEN).map(row).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_chunk_that_followers_may_be_reading_is_never_overwritten() -> Result<()> {
    let scratch = Scratch::new();
    let file = swmr::create(scratch.path())?;
    let mut log = VecOptions::new().gzip(1).copy::<u8, _>(&file, "log", [1])?;
    log.start_swmr()?;
    let mut places = std::collections::HashSet::new();
    for _ in 0..40 {
        // A longer run of one value often compresses to the same size.
        log.push(&1)?;
        log.flush()?;
        assert!(places.insert(file.dataset("log/data/values")?.chunk_info(0).unwrap().addr));
    }
    Ok(())
}

#[test]
fn strings_and_ordinary_files_cannot_be_followed() -> Result<()> {
    let scratch = Scratch::new();
    let started = H5Vec::<Sample>::create(&*swmr::create(scratch.path())?, "log")?.start_swmr();
    assert_error(started, ErrorKind::Unsupported, "field `label`");
    let file = swmr::follow(scratch.path())?;
    assert_error(H5Vec::<Sample>::open(&file, "log"), ErrorKind::Unsupported, "field `label`");
    assert!(H5Vec::<f64>::open_field(&file, "log", "t")?.is_empty());
    drop(file);

    let started = H5Vec::<f64>::create(&scratch.create(), "log")?.start_swmr();
    assert_error(started, ErrorKind::Io, "swmr::create");
    Ok(())
}

#[test]
fn recover_leaves_other_files_as_they_are() -> Result<()> {
    let scratch = Scratch::new();
    assert_error(h5la::recover(scratch.path()), ErrorKind::Io, "test.h5");
    for content in ["", "not HDF5"] {
        std::fs::write(scratch.path(), content)?;
        assert_error(h5la::recover(scratch.path()), ErrorKind::Io, "test.h5");
        assert_eq!(std::fs::read_to_string(scratch.path())?, content);
    }
    let log = H5Vec::<u8>::copy(&*swmr::create(scratch.path())?, "log", [1])?;
    assert!(h5la::recover(scratch.path()).is_err());
    drop(log);
    let before = std::fs::read(scratch.path())?;
    h5la::recover(scratch.path())?;
    assert!(std::fs::read(scratch.path())? == before);
    Ok(())
}
