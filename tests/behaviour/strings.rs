//! Many strings go to and from the file's heaps without libhdf5, with the same result.

use std::fs;

use h5la::hdf5::file::FileSpaceStrategy;
use h5la::hdf5::plist::file_create::{Sizeof, SizeofInfo};
use h5la::hdf5::types::VarLenUnicode;
use h5la::{ErrorKind, File, ReadOptions, WriteOptions};
use hdf5_metno_sys::h5d::H5Dwrite;

use crate::common::{Scratch, fails, python};
use crate::fast_paths::{random_indices, seeds};

fn by_library(file: &File, name: &str) -> Vec<String> {
    let strings = file.dataset(name).unwrap().read_raw::<VarLenUnicode>().unwrap();
    strings.iter().map(ToString::to_string).collect()
}

fn for_library(strings: &[String]) -> Vec<VarLenUnicode> {
    strings.iter().map(|string| string.parse().unwrap()).collect()
}

fn numbered(word: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{word} {number:05}")).collect()
}

#[test]
fn strings_of_any_length_agree_with_libhdf5_in_any_file() {
    for (seed, mut rng) in seeds(24) {
        let (scratch, mut builder) = (Scratch::new(), File::with_options());
        let (small, paged) = (
            Sizeof::Bytes4,
            FileSpaceStrategy::FreeSpaceManager { paged: true, persist: true, threshold: 1 },
        );
        match seed % 6 {
            0 => builder.fcpl().userblock(1024),
            1 => builder.fcpl().file_space_strategy(paged),
            2 => builder.fcpl().sizes(SizeofInfo { sizeof_addr: small, sizeof_size: small }),
            _ => builder.fcpl(),
        };
        let longest = [9, 100, 5000, 70_000, 300_000][rng.usize(..5)];
        let strings = Vec::from_iter((0..rng.usize(500..4000)).map(|number| {
            let len = if rng.u8(..) < 2 { rng.usize(..longest) } else { rng.usize(..20) };
            ["a", "é", "b", "c"][number % 4].repeat(len)
        }));
        let file = builder.create(&scratch.path).unwrap();
        h5la::write(&file, "ours", &strings).unwrap();
        file.new_dataset_builder().with_data(&for_library(&strings)).create("theirs").unwrap();
        let mut check = |file: File| {
            assert!(by_library(&file, "ours") == strings, "seed {seed}");
            for name in ["theirs", "ours"] {
                assert!(h5la::read::<Vec<String>, _>(&file, name).unwrap() == strings, "{seed}");
                let (rows, list) = random_indices(&mut rng, strings.len());
                let part: Vec<String> = ReadOptions::new().rows(rows).read(&file, name).unwrap();
                assert!(part.iter().eq(list.iter().map(|&row| &strings[row])), "seed {seed}");
            }
        };
        check(file);
        check(File::open(&scratch.path).unwrap());
    }
}

#[test]
fn strings_are_replaced_and_rewritten_however_a_file_manages_its_space() {
    for (seed, mut rng) in seeds(10) {
        let (scratch, mut builder) = (Scratch::new(), File::with_options());
        let persistent =
            FileSpaceStrategy::FreeSpaceManager { paged: false, persist: true, threshold: 1 };
        match seed % 5 {
            0 => _ = builder.fcpl().file_space_strategy(persistent).userblock(512),
            1 => _ = builder.fcpl().file_space_strategy(FileSpaceStrategy::PageAggregation),
            2 => _ = builder.fcpl().file_space_strategy(FileSpaceStrategy::None),
            3 => _ = builder.fapl().alignment(1, 4096),
            _ => _ = builder.fapl().libver_latest().meta_block_size(100_000),
        }
        let mut file = builder.create(&scratch.path).unwrap();
        let mut expected: [Vec<String>; 3] = Default::default();
        for step in 0..16 {
            let (name, word) = (rng.usize(..3), step.to_string().repeat(rng.usize(1..30)));
            let (strings, name) = (&mut expected[name], name.to_string());
            if strings.is_empty() || rng.bool() {
                *strings = numbered(&word, rng.usize(1..3000));
                WriteOptions::new().replace().write(&file, &name, &*strings).unwrap();
            } else {
                *strings = numbered(&word, strings.len());
                file.dataset(&name).unwrap().write_raw(&for_library(strings)).unwrap();
            }
            if rng.bool() {
                drop(file);
                file = File::with_options().open_rw(&scratch.path).unwrap();
            }
            for (name, strings) in expected.iter().enumerate().filter(|all| !all.1.is_empty()) {
                let found: Vec<String> = h5la::read(&file, &name.to_string()).unwrap();
                assert!(found == *strings && by_library(&file, &name.to_string()) == found);
            }
        }
    }
}

#[test]
fn strings_agree_with_h5py() {
    let (scratch, file) = Scratch::file();
    let words = Vec::from_iter((0..3000).map(|number| format!("wörd {number}").repeat(number % 7)));
    h5la::write(&file, "words", &words).unwrap();
    drop(file);
    python("strings.py", &[&"check", &scratch.path]);

    python("strings.py", &[&"make", &scratch.path]);
    let (file, options) = (File::open(&scratch.path).unwrap(), ReadOptions::new().allow_external());
    let cases = [
        ("gzip", 0..3000, ""),
        ("virtual", 0..3000, ""),
        ("gaps", 1000..2000, ""),
        ("filled", 1000..2000, "none"),
        ("unwritten", 0..0, "none"),
    ];
    for (name, written, fill) in cases {
        let found: Vec<String> = options.read(&file, name).unwrap();
        let expected = (0..3000).map(|at| if written.contains(&at) { &words[at] } else { fill });
        assert!(found.iter().eq(expected), "{name}");
    }
}

#[test]
fn strings_that_libhdf5_has_changed_in_its_cache_are_read_as_they_now_are() {
    let (_scratch, file) = Scratch::file();
    let (old, new) = (numbered("old", 100), numbered("new", 100));
    let dataset = file.new_dataset_builder().with_data(&for_library(&old)).create("m").unwrap();
    file.flush().unwrap();
    // Null strings free the collection, so that the new ones get the old addresses and indices.
    let (nulls, text) = ([0usize; 100], dataset.dtype().unwrap());
    // SAFETY: the lock is held, and there is a pointer for each element.
    let write = || unsafe { H5Dwrite(dataset.id(), text.id(), 0, 0, 0, nulls.as_ptr().cast()) };
    assert_eq!(h5la::hdf5::sync::sync(write), 0);
    dataset.write_raw(&for_library(&new)).unwrap();
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "m").unwrap(), new);
}

#[test]
fn libhdf5_rewrites_and_frees_strings_that_h5la_wrote() {
    let (scratch, file) = Scratch::file();
    let (old, new) = (numbered("old", 5000), numbered("newer", 5000));
    h5la::write(&file, "m", &old).unwrap();
    drop(file);
    let (size, file) =
        (fs::metadata(&scratch.path).unwrap().len(), File::open_rw(&scratch.path).unwrap());
    file.dataset("m").unwrap().write_raw(&for_library(&new)).unwrap();
    drop(file);
    assert!(by_library(&File::open(&scratch.path).unwrap(), "m") == new);
    assert!(fs::metadata(&scratch.path).unwrap().len() < size * 3 / 2);
}

#[test]
fn a_damaged_heap_reads_as_it_does_through_libhdf5() {
    let (scratch, file) = Scratch::file();
    h5la::write(&file, "m", &numbered("word", 1000)).unwrap();
    drop(file);
    let whole = fs::read(&scratch.path).unwrap();
    let find = |text: &[u8]| whole.windows(text.len()).position(|found| found == text).unwrap();
    let (heap, word) = (find(b"GCOL"), find(b"word 00500"));
    let read_with = |at: usize, byte: u8| {
        let mut bytes = whole.clone();
        bytes[at] = byte;
        fs::write(&scratch.path, bytes).unwrap();
        h5la::read::<Vec<String>, _>(&File::open(&scratch.path).unwrap(), "m")
    };
    assert_eq!(read_with(word + 2, 0).unwrap()[500], "wo");
    fails(read_with(word, 0xff), ErrorKind::Corrupt, &["UTF-8"]);
    // The signature, the version and the size.
    let mut damage = vec![(heap, 0), (heap + 4, 9), (heap + 10, 9)];
    if h5la::hdf5::library_version() >= (2, 0, 0) {
        // An object's index and its length, which libhdf5 1.10 trusts.
        damage.extend([(word - 15, 9), (word - 7, 0xff)]);
    }
    for (at, byte) in damage {
        assert!(read_with(at, byte).is_err(), "byte {at}");
    }
}
