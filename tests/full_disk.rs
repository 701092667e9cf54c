//! A file-size limit or a full disk is an error, and all that was stored before stays readable.
//! One test, as the limit applies to the whole process.
#![cfg(unix)]

mod common;

use std::path::Path;

use h5la::{ErrorKind, File, Orientation, ReadOptions, Result, WriteOptions};
use nalgebra::{DMatrix, Matrix2};
use sprs::CsMat;

const ROOM: u64 = 1 << 20;

fn noise(len: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..len).map(|_| rng.f64()).collect()
}

type Write = fn(&File) -> Result<()>;

/// Each needs more than `ROOM`.
const WRITES: &[(&str, Write)] = &[
    ("dense", |file| h5la::write(file, "new/m", &noise(300_000))),
    ("transposed", |file| {
        WriteOptions::new().order(h5la::Order::RowMajor).write(
            file,
            "new",
            &DMatrix::from_vec(600, 500, noise(300_000)),
        )
    }),
    ("gzip", |file| WriteOptions::new().gzip(1).write(file, "new", &noise(300_000))),
    ("replace", |file| WriteOptions::new().replace().write(file, "old/large", &noise(300_000))),
    ("sparse", |file| h5la::write(file, "new", &CsMat::<f64>::eye(90_000))),
    ("strings", |file| h5la::write(file, "new", &vec!["a label of some length"; 40_000])),
    ("attribute", |file| h5la::write_attribute(file, "new", &noise(300_000))),
    ("fixed blocks", |file| h5la::create::<f64>(file, "new", [600, 500])?.finish()),
    ("growing blocks", |file| {
        let mut writer =
            WriteOptions::new().growable().gzip(1).create::<f64>(file, "new", [0, 500])?;
        noise(300_000).chunks(500).try_for_each(|row| writer.append_rows(row))?;
        writer.finish()
    }),
    ("sparse blocks", |file| {
        let mut writer = h5la::create_sparse::<f64>(file, "new", 500)?;
        noise(600_000).chunks(500).try_for_each(|column| writer.append_cols(column))?;
        writer.finish()
    }),
    ("many small", |file| {
        (0..100_000).try_for_each(|number| {
            h5la::write(file, &format!("old/{number}"), &Matrix2::from_element(number))
        })
    }),
];

fn check_all(folder: &Path, cause: &str) {
    for (name, write) in WRITES {
        let path = folder.join("full.h5");
        let file = File::create(&path).unwrap();
        h5la::write(&file, "old/large", &noise(20_000)).unwrap();
        h5la::write(&file, "old/small", &Matrix2::new(1, 2, 3, 4)).unwrap();
        common::fails(write(&file), ErrorKind::Io, &[cause]);
        file.close().unwrap();

        let file = File::open(&path).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(file.member_names().unwrap(), ["old"], "{name}");
        assert_eq!(h5la::read::<Vec<f64>, _>(&file, "old/large").unwrap(), noise(20_000), "{name}");
        assert_eq!(
            h5la::read::<Matrix2<i32>, _>(&file, "old/small").unwrap(),
            Matrix2::new(1, 2, 3, 4)
        );
        for number in 0..file.group("old").unwrap().len() as i32 - 2 {
            assert_eq!(
                h5la::read::<Matrix2<i32>, _>(&file, &format!("old/{number}")).unwrap(),
                Matrix2::from_element(number)
            );
        }
    }
}

/// Chunks that lie between another dataset's leave a hole each, and keeping a hole takes room.
fn replace_scattered_chunks(path: &Path) {
    let (file, values) = (File::create(path).unwrap(), noise(8 * 3000));
    let create =
        |name| file.new_dataset::<f64>().chunk(8).shape(values.len()).create(name).unwrap();
    let datasets = ["old", "kept"].map(create);
    for (chunk, start) in values.chunks(8).zip((0..).step_by(8)) {
        for dataset in &datasets {
            dataset.write_slice(chunk, start..start + 8).unwrap();
            file.flush().unwrap();
        }
    }
    drop(datasets);
    WriteOptions::new().replace().write(&file, "old", &1).unwrap();
    file.close().unwrap();
    assert_eq!(h5la::read::<Vec<f64>, _>(&File::open(path).unwrap(), "kept").unwrap(), values);
}

/// SIGXFSZ keeps its default, so one byte written past the limit would kill the test.
fn set_limit(bytes: libc::rlim_t) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call reads the struct that it is given.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
}

/// The rows of CSC come through a temporary file, and a crowded one through a second.
fn read_across_lanes(folder: &Path, small_disk: Option<&Path>) {
    let (rows, cols, crowded) = (5_000_000, 2_200_000, 4_999_000);
    let values = Vec::from_iter((0..cols).map(|col| col as i32 + 1));
    let matrix =
        CsMat::new_csc((rows, cols), (0..=cols).collect(), vec![crowded; cols], values.clone());
    let file = File::create(folder.join("across.h5")).unwrap();
    h5la::write(&file, "m", &matrix).unwrap();
    file.flush().unwrap();
    let check = |folder, later_limit| {
        let (options, mut end) = (ReadOptions::new().scratch_folder(folder), 0);
        for tile in options.sparse_tiles(&file, "m", Orientation::Rows, 1 << 20).unwrap() {
            let (ranges, tile): (_, CsMat<i32>) = tile.unwrap();
            assert_eq!(std::mem::replace(&mut end, ranges[0].end), ranges[0].start);
            assert!(tile.data() == if ranges[0].contains(&crowded) { &values[..] } else { &[] });
            set_limit(later_limit);
        }
        assert_eq!(end, rows);
    };
    small_disk.into_iter().for_each(|disk| check(disk, libc::RLIM_INFINITY));
    // The first time, room runs out after the first file is written.
    check(folder, ROOM as _);
    check(folder, ROOM as _);
    let options = ReadOptions::new().rows(10..);
    let mut blocks = options.row_blocks::<CsMat<u8>, _>(&file, "m", 1 << 20).unwrap();
    let read = blocks.try_for_each(|block| block.map(drop));
    common::fails(read, ErrorKind::Inexact, &["at (4999000, 255)"]);
    set_limit(libc::RLIM_INFINITY);
}

#[test]
fn running_out_of_room_loses_nothing() {
    // Mounting a small file system takes privileges, so whoever has them passes one in.
    let small_disk = std::env::var_os("H5LA_FULL_DISK");
    match &small_disk {
        Some(folder) => check_all(folder.as_ref(), "disk is full"),
        None => {
            eprintln!("skipped the full disk: set H5LA_FULL_DISK to an empty file system of 1 MiB")
        }
    }
    let folder = tempfile::tempdir().unwrap();
    read_across_lanes(folder.path(), small_disk.as_ref().map(Path::new));
    set_limit(ROOM as _);
    check_all(folder.path(), "size limit");
    replace_scattered_chunks(&folder.path().join("scattered.h5"));
    set_limit(libc::RLIM_INFINITY);
}
