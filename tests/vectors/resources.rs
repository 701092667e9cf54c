//! Handles, memory and disk space.

use std::fs;

use h5la::vectors::UntypedVec;
use h5la::{ErrorKind, File, H5Vec, Result, VecOptions};
use hdf5_metno_sys::h5f::{H5F_OBJ_ALL, H5Fget_obj_count};

use crate::support::{Sample, Scratch, assert_error, child, child_file, rounds, sample, samples};

/// Runs the current test in a process of its own, and there gives it a path for its file.
fn apart(test: impl FnOnce(&std::path::Path) -> Result<()>) -> Result<()> {
    if let Some(path) = child_file() {
        return test(&path);
    }
    let scratch = Scratch::new();
    let output = child(&scratch.path()).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn peak_kilobytes() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

fn open_handles() -> (isize, usize) {
    // SAFETY: the lock is held, and the call takes no pointer.
    let count = || unsafe { H5Fget_obj_count(H5F_OBJ_ALL.into(), H5F_OBJ_ALL) };
    (h5la::hdf5::sync::sync(count), fs::read_dir("/proc/self/fd").unwrap().count())
}

#[test]
fn opening_pushing_and_closing_leaks_nothing() -> Result<()> {
    apart(|path| {
        let cycles = rounds("H5LA_CYCLES", 10_000);
        H5Vec::<u64>::create(&*File::create(path)?, "log")?;
        let (handles, mut warm) = (open_handles(), 0);
        for cycle in 0..cycles {
            let mut log = H5Vec::<u64>::open(&*File::open_rw(path)?, "log")?;
            log.push(&cycle)?;
            log.close()?;
            if cycle == 500 {
                warm = peak_kilobytes();
            }
        }
        assert_eq!(open_handles(), handles);
        assert!(peak_kilobytes() < warm + 1000, "from {warm} kB to {}", peak_kilobytes());
        assert!(
            H5Vec::<u64>::open(&*File::open(path)?, "log")?.to_vec()?.into_iter().eq(0..cycles)
        );
        assert!(fs::metadata(path)?.len() < 400_000 + 20 * cycles);
        Ok(())
    })
}

#[test]
fn errors_leak_no_handle() -> Result<()> {
    apart(|path| {
        let fail_in_several_ways = || -> Result<()> {
            let file = File::create(path)?;
            let bad = Sample { label: "\0".into(), ..sample(0) };
            VecOptions::new()
                .gzip(1)
                .copy::<Sample, _>(&file, "log", samples(0..9))?
                .push(&bad)
                .unwrap_err();
            H5Vec::<Sample>::copy(&file, "other", [bad]).unwrap_err();
            H5Vec::<u8>::open(&file, "log").unwrap_err();
            UntypedVec::open(&file, "log")?.range(..99).unwrap_err();
            Ok(())
        };
        // The first round makes the datatypes that are kept for good.
        fail_in_several_ways()?;
        let handles = open_handles();
        fail_in_several_ways()?;
        assert_eq!(open_handles(), handles);
        Ok(())
    })
}

#[test]
fn memory_stays_flat_while_pushing_and_iterating() -> Result<()> {
    apart(|path| {
        let value = |index: usize| (index as u64, vec![index as u8; 1000]);
        let mut log = H5Vec::<(u64, Vec<u8>)>::create(&*File::create(path)?, "log")?;
        let mut grow_to = |len: usize| -> Result<usize> {
            (log.len()..len / 2).try_for_each(|index| log.push(&value(index)))?;
            log.extend((len / 2..len).map(value))?;
            assert!(log.iter().map(Result::unwrap).eq((0..len).map(value)));
            Ok(peak_kilobytes())
        };
        let (at_20_megabytes, at_200) = (grow_to(20_000)?, grow_to(200_000)?);
        assert!(at_200 < at_20_megabytes + 8000, "from {at_20_megabytes} kB to {at_200}");
        Ok(())
    })
}

#[test]
fn many_short_vectors_take_little_memory() -> Result<()> {
    apart(|path| {
        let file = File::create(path)?;
        let create = |number: u8| H5Vec::<u64>::create(&file, &number.to_string());
        let mut logs = (0..30).map(create).collect::<Result<Vec<_>>>()?;
        let before = peak_kilobytes();
        logs.iter_mut().try_for_each(|log| log.extend(0..3000))?;
        assert!(peak_kilobytes() < before + 10_000, "from {before} kB to {}", peak_kilobytes());
        Ok(())
    })
}

fn limit_file_size(bytes: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to a local.
    unsafe {
        libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
        limit.rlim_cur = bytes.min(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

#[test]
fn a_file_size_limit_is_an_error_that_loses_nothing() -> Result<()> {
    apart(|path| {
        for (options, room) in [(VecOptions::new(), 9_000_000), (VecOptions::new().gzip(1), 0)] {
            let mut log: H5Vec<Sample> =
                options.copy(&*File::create(path)?, "log", samples(0..100))?;
            limit_file_size(fs::metadata(path)?.len() + room);
            let failure = (100..).try_for_each(|index| log.push(&sample(index)));
            assert_error(failure, ErrorKind::Io, "limit");
            assert_error(log.push(&sample(0)), ErrorKind::Io, "earlier");
            assert!(log.to_vec()? == samples(0..log.len()));
            assert_error(log.close(), ErrorKind::Io, "earlier");
            assert_error(
                H5Vec::<Sample>::copy(&*File::open_rw(path)?, "more", samples(0..99_000)),
                ErrorKind::Io,
                "limit",
            );

            limit_file_size(u64::MAX);
            let mut log = H5Vec::<Sample>::open(&*File::open_rw(path)?, "log")?;
            assert!(log.len() >= 100 + room as usize / 1000);
            assert!(!UntypedVec::open(&*File::open_rw(path)?, "log")?.was_interrupted());
            log.push(&sample(log.len()))?;
            log.flush()?;
            assert!(log.to_vec()? == samples(0..log.len()));
        }
        Ok(())
    })
}
