//! The rest of the surface, where the only target is not to be slower than what a user would
//! otherwise use. Each case runs at two sizes, so that growth shows.

use h5la::hdf5::types::{FixedAscii, VarLenUnicode};
use h5la::{File, ReadOptions, WriteOptions};
use ndarray::{Array2, Axis};
use serde_json::json;

use crate::common::{Peer, is_selected, print_row};
use crate::dense::{Data, values};
use crate::{Bench, sparse, weight};

fn report(label: &str, ours: f64, peers: &[(&'static str, f64)]) {
    print_row(
        label,
        ours,
        &peers
            .iter()
            .map(|&(name, seconds)| Peer { name, seconds, target: 1.0 })
            .collect::<Vec<_>>(),
    );
}

fn fingerprint(matrix: &Array2<f64>) -> Option<f64> {
    Some(matrix.indexed_iter().map(|((row, col), value)| weight(row, col) * value).sum())
}

fn checked<T: PartialEq>((seconds, found): (f64, T), expected: &T) -> f64 {
    assert!(found == *expected);
    seconds
}

/// Files as h5py stores them, read whole and converted to f64.
fn stored_by_h5py(bench: &mut Bench, side: usize) {
    let matrix: Array2<f64> = values([side; 2], Data::Measured);
    for storage in
        ["f32", "big-endian", "plain chunks", "gzip 64 x 64", "lzf", "zstd", "lz4", "blosc"]
    {
        let label = format!("{storage} to f64, {side} x {side}");
        if is_selected(&label) {
            bench.prepare(|file| h5la::write(file, "m", &matrix).unwrap());
            let h5py =
                bench.python("stored_read", json!({"storage": storage}), fingerprint(&matrix));
            report(
                &label,
                checked(bench.read(|file| h5la::read(file, "m").unwrap()), &matrix),
                &[("h5py", h5py)],
            );
        }
    }
}

fn selections(bench: &mut Bench, side: usize) {
    let matrix: Array2<f64> = values([side; 2], Data::Measured);
    let list: Vec<usize> = (0..side).filter(|index| index * 7919 % 101 < 5).collect();
    for (storage, options) in
        [("contiguous", WriteOptions::new()), ("gzip", WriteOptions::new().gzip(1))]
    {
        for (axis, name) in ["rows", "columns"].into_iter().enumerate() {
            let label = format!("select 5% of {name}, {storage}, {side} x {side}");
            if is_selected(&label) {
                bench.prepare(|file| options.write(file, "m", &matrix).unwrap());
                let (expected, options) =
                    (matrix.select(Axis(axis), &list), ReadOptions::new().axis(axis, &list));
                let h5py = bench.python(
                    "select",
                    json!({"axis": axis, "list": list}),
                    fingerprint(&expected),
                );
                report(
                    &label,
                    checked(bench.read(|file| options.read(file, "m").unwrap()), &expected),
                    &[("h5py", h5py)],
                );
            }
        }
        let label = format!("blocks of 50 rows, {storage}, {side} x {side}");
        if is_selected(&label) {
            let blocks = || matrix.axis_chunks_iter(Axis(0), 50).enumerate();
            let ours = bench.write(|file| {
                let mut writer = options.create::<f64>(file, "m", [side; 2]).unwrap();
                blocks()
                    .for_each(|(number, block)| writer.write_at([50 * number, 0], &block).unwrap());
                writer.finish().unwrap();
            });
            assert!(bench.written().dataset("m").unwrap().read_2d::<f64>().unwrap() == matrix);
            bench.prepare(|file| options.write(file, "m", &matrix).unwrap());
            let h5py = bench.python(
                "write_blocks",
                json!({"output": bench.output, "gzip": storage == "gzip"}),
                None,
            );
            report(&format!("{label}, write"), ours, &[("h5py", h5py)]);

            let last = blocks().last().unwrap().1.to_owned();
            let ours = bench.read(|file| {
                ReadOptions::new().row_blocks(file, "m", 50).unwrap().last().unwrap().unwrap().1
            });
            report(
                &format!("{label}, read"),
                checked(ours, &last),
                &[("h5py", bench.python("read_blocks", json!({}), fingerprint(&last)))],
            );
        }
    }
}

fn sparse_and_dense(bench: &mut Bench, side: usize) {
    let label = |case: &str| format!("sparse {side} x {side}, {case}");
    if !is_selected(&label("")) {
        return;
    }
    let matrix = sparse::counts([side; 2], side / 5);
    let (by_row, dense) = (matrix.to_csr(), matrix.to_dense());
    bench.prepare(|file| h5la::write(file, "m", &matrix).unwrap());

    let scipy = |bench: &mut Bench, form, expected| {
        [("h5py + scipy", bench.python("sparse_as", json!({"form": form}), fingerprint(expected)))]
    };
    report(
        &label("read as dense"),
        checked(bench.read(|file| h5la::read(file, "m").unwrap()), &dense),
        &scipy(bench, "dense", &dense),
    );
    bench.prepare(|file| h5la::write(file, "m", &dense).unwrap());
    report(
        &label("read from dense"),
        checked(bench.read(|file| h5la::read(file, "m").unwrap()), &by_row),
        &scipy(bench, "from dense", &dense),
    );
}

fn strings(bench: &mut Bench, count: usize) {
    let label = |case: &str| format!("{count} strings, {case}");
    if !is_selected(&label("")) {
        return;
    }
    let labels: Vec<String> =
        (0..count).map(|number| format!("ACGT{:012}-1", number * 7919)).collect();
    let by_hand = |file: &File| -> Vec<String> {
        file.dataset("m")
            .unwrap()
            .read_raw::<VarLenUnicode>()
            .unwrap()
            .iter()
            .map(|label| label.to_string())
            .collect()
    };
    let ours = bench.write(|file| h5la::write(file, "m", &labels).unwrap());
    assert!(by_hand(&bench.written()) == labels);
    let theirs = bench.write(|file| {
        let labels: Vec<VarLenUnicode> =
            labels.iter().map(|label| label.parse().unwrap()).collect();
        file.new_dataset_builder().with_data(&labels).create("m").unwrap();
    });
    report(&label("write"), ours, &[("by hand", theirs)]);

    let read = |bench: &Bench| checked(bench.read(|file| h5la::read(file, "m").unwrap()), &labels);
    bench.prepare(|file| h5la::write(file, "m", &labels).unwrap());
    report(&label("read"), read(bench), &[("by hand", checked(bench.read(by_hand), &labels))]);
    let fixed: Vec<FixedAscii<18>> =
        labels.iter().map(|label| FixedAscii::from_ascii(label).unwrap()).collect();
    bench.prepare(|file| drop(file.new_dataset_builder().with_data(&fixed).create("m").unwrap()));
    let theirs = bench.read(|file| {
        file.dataset("m")
            .unwrap()
            .read_raw::<FixedAscii<18>>()
            .unwrap()
            .iter()
            .map(|label| label.to_string())
            .collect()
    });
    report(&label("read fixed"), read(bench), &[("by hand", checked(theirs, &labels))]);
}

fn attributes(bench: &mut Bench, count: usize) {
    let label = |case: &str| format!("{count} attributes, {case}");
    if !is_selected(&label("")) {
        return;
    }
    let (names, numbers): (Vec<String>, Vec<f64>) =
        (0..count).map(|number| (format!("a{number}"), number as f64)).unzip();
    let write = |file: &File| {
        names
            .iter()
            .zip(&numbers)
            .for_each(|(name, number)| h5la::write_attribute(file, name, number).unwrap())
    };
    let theirs = bench.write(|file| {
        names.iter().zip(&numbers).for_each(|(name, number)| {
            file.new_attr::<f64>().create(name.as_str()).unwrap().write_scalar(number).unwrap()
        })
    });
    report(&label("write"), bench.write(write), &[("by hand", theirs)]);
    bench.prepare(write);
    let ours = bench.read(|file| {
        names.iter().map(|name| h5la::read_attribute::<f64, _>(file, name).unwrap()).collect()
    });
    let theirs = bench.read(|file| {
        names.iter().map(|name| file.attr(name).unwrap().read_scalar::<f64>().unwrap()).collect()
    });
    report(&label("read"), checked(ours, &numbers), &[("by hand", checked(theirs, &numbers))]);
}

/// Reopens the file for each replacement. The peer's file grows each time.
fn checkpoints(bench: &mut Bench, len: usize) {
    let label = |case: &str| format!("checkpoint of {len} {case}");
    if !is_selected(&label("")) {
        return;
    }
    let time = |save: &dyn Fn(&File)| {
        let _ = std::fs::remove_file(&bench.output);
        h5la::write(&File::create(&bench.output).unwrap(), "m", &0).unwrap();
        crate::common::time(|| (), || save(&File::open_rw(&bench.output).unwrap())).0
    };
    let (numbers, replace) = (Vec::from_iter(0..len), WriteOptions::new().replace());
    let ours = time(&|file| replace.write(file, "m", &numbers).unwrap());
    assert!(bench.written().dataset("m").unwrap().read_raw::<usize>().unwrap() == numbers);
    let theirs = time(&|file| {
        file.unlink("m").unwrap();
        sparse::put(file, "m", &numbers);
    });
    report(&label("numbers"), ours, &[("by hand", theirs)]);

    let labels: Vec<String> =
        numbers[..len / 10].iter().map(|n| format!("ACGT{n:012}-1")).collect();
    let ours = time(&|file| replace.write(file, "m", &labels).unwrap());
    assert!(h5la::read::<Vec<String>, _>(&bench.written(), "m").unwrap() == labels);
    let theirs = time(&|file| {
        file.unlink("m").unwrap();
        let labels: Vec<VarLenUnicode> =
            labels.iter().map(|label| label.parse().unwrap()).collect();
        sparse::put(file, "m", &labels);
    });
    report(&format!("checkpoint of {} strings", labels.len()), ours, &[("by hand", theirs)]);
}

pub fn run(bench: &mut Bench) {
    // The second side has ten times the values of the first.
    for case in [stored_by_h5py, selections, sparse_and_dense] {
        [950, 3004].into_iter().for_each(|side| case(bench, side));
    }
    [30_000, 300_000].into_iter().for_each(|count| strings(bench, count));
    [100, 300_000, 3_000_000].into_iter().for_each(|len| checkpoints(bench, len));
    [100, 1000].into_iter().for_each(|count| attributes(bench, count));
}
