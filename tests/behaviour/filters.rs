//! Compression and checksums, against h5py and hdf5plugin.

use h5la::{ErrorKind, File, Order, WriteOptions};
use nalgebra::DMatrix;
use ndarray::Array2;

use crate::common::{Scratch, fails, python};
use crate::fast_paths::seeds;

fn smooth() -> Array2<f64> {
    Array2::from_shape_fn([301, 523], |(row, col)| (row * 3 + col / 7) as f64)
}

#[test]
fn what_h5py_compresses_reads() {
    let scratch = Scratch::new();
    python("filters.py", &[&"make", &scratch.path]);
    let file = File::open(&scratch.path).unwrap();
    let members = |group: &str| {
        file.group(group)
            .unwrap()
            .member_names()
            .unwrap()
            .into_iter()
            .map(|name| format!("{group}/{name}"))
            .collect::<Vec<_>>()
    };
    let (smooth, noise) = (smooth(), file.dataset("noise").unwrap().read_2d::<i64>().unwrap());
    assert_eq!(
        [members("smooth").len(), members("random").len(), members("damaged").len()],
        [30, 14, 6]
    );
    for name in members("smooth") {
        assert_eq!(h5la::read::<Array2<f64>, _>(&file, &name).unwrap(), smooth, "{name}");
    }
    for name in members("random") {
        assert_eq!(h5la::read::<Array2<i64>, _>(&file, &name).unwrap(), noise, "{name}");
    }
    for name in members("damaged") {
        fails(
            h5la::read::<Array2<f64>, _>(&file, &name),
            ErrorKind::Corrupt,
            &[&name, "the chunk at (64, 128)"],
        );
        // A selection that misses the damaged chunk never touches it.
        let part: Array2<f64> = h5la::ReadOptions::new().cols(..128).read(&file, &name).unwrap();
        assert_eq!(part, smooth.slice(ndarray::s![.., ..128]));
    }
    fails(
        h5la::read::<Array2<f64>, _>(&file, "bzip2"),
        ErrorKind::Unsupported,
        &["bzip2", "307", "HDF5_PLUGIN_PATH"],
    );
}

#[test]
fn h5py_reads_what_h5la_compresses() {
    let ((scratch, file), smooth, new) = (Scratch::file(), smooth(), WriteOptions::new);
    for (name, options) in [
        ("gzip", new().gzip(4)),
        ("gzip 0", new().gzip(0)),
        ("gzip chunks", new().gzip(9).chunk([10, 33])),
        ("gzip checksum", new().gzip(1).checksum()),
        ("zstd", new().zstd(3)),
        ("zstd checksum", new().zstd(-1).checksum()),
        ("checksum", new().checksum().chunk([7, 1000])),
    ] {
        options.write(&file, name, &smooth).unwrap();
    }
    let by_column = DMatrix::from_fn(301, 523, |row, col| smooth[[row, col]]);
    new().gzip(4).order(Order::RowMajor).write(&file, "gzip transposed", &by_column).unwrap();
    let mut writer =
        new().zstd(1).growable().create::<f64>(&file, "zstd by rows", [0, 523]).unwrap();
    smooth.rows().into_iter().for_each(|row| writer.append_rows(&row).unwrap());
    writer.finish().unwrap();
    drop(file);
    assert_eq!(python("filters.py", &[&"check", &scratch.path]).trim(), "9");
}

#[test]
fn bad_options_are_refused() {
    let ((_scratch, file), new) = (Scratch::file(), WriteOptions::new);
    let matrix = [[1.0; 3]; 2];
    fails(new().gzip(10).write(&file, "m", &matrix), ErrorKind::InvalidInput, &["0 to 9"]);
    fails(new().zstd(23).write(&file, "m", &matrix), ErrorKind::InvalidInput, &["22"]);
    fails(new().chunk([2]).write(&file, "m", &matrix), ErrorKind::InvalidInput, &["2 axes"]);
    fails(new().chunk([0, 1]).write(&file, "m", &matrix), ErrorKind::InvalidInput, &["empty axis"]);
    assert!(file.is_empty());
}

/// A byte plane of one of the kinds that the gzip writer tells apart.
fn plane(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    let (kind, period, mut level) = (rng.u8(..10), rng.usize(300..20_000), rng.u8(..));
    let mut plane: Vec<u8> = Vec::with_capacity(len);
    for index in 0..len {
        level = match kind {
            0 => level,
            1 => rng.u8(..),
            2 => rng.u8(..8) + rng.u8(..8),
            3 => rng.u8(..) * u8::from(rng.u8(..20) == 0),
            4 => level.wrapping_add(rng.u8(..7)).wrapping_sub(3),
            5 => (index / 100 % 7) as u8,
            6 => (index / 250 * 4 % 100) as u8 + rng.u8(..8),
            7 => (index % 250 / (1 + index / 250 % 9)) as u8,
            _ if index >= period => plane[index - period],
            8 => rng.u8(..),
            _ => rng.u8(..4),
        };
        plane.push(level);
    }
    plane
}

#[test]
fn gzip_of_any_byte_planes_inflates_with_zlib_and_is_about_as_small() {
    for (seed, mut rng) in seeds(20) {
        let (_scratch, file) = Scratch::file();
        let (len, level) = (rng.usize(5_000..70_000), rng.u8(1..=7));
        let planes: [Vec<u8>; 4] = std::array::from_fn(|_| plane(&mut rng, len));
        let value = |index| u32::from_ne_bytes(planes.each_ref().map(|plane| plane[index]));
        let values: Vec<u32> = (0..len).map(value).collect();
        WriteOptions::new().gzip(level).write(&file, "ours", &values).unwrap();
        let builder = file.new_dataset_builder().chunk(len).shuffle().deflate(level);
        let theirs = builder.with_data(&values).create("zlib").unwrap().storage_size();

        let ours = file.dataset("ours").unwrap();
        assert!(ours.read_raw::<u32>().unwrap() == values, "seed {seed}");
        // At the levels below, libdeflate itself gives up more than zlib does.
        let size = ours.storage_size();
        assert!(level < 4 || size <= theirs * 21 / 20 + 200, "seed {seed}: {size} > {theirs}");
    }
}
