//! Seeded mutation of what h5la itself interprets: sparse arrays and encoded chunks. Each read
//! must end in an error or in a valid result.

use h5la::hdf5::{self, Dataset};
use h5la::{ErrorKind, File, ReadOptions, WriteOptions};
use hdf5_metno_sys::h5d::H5Dwrite_chunk;
use ndarray::Array2;
use sprs::{CsMat, CsMatI};

use crate::common::{Scratch, python};
use crate::fast_paths::{random_indices, seeds};

#[test]
fn damaged_sparse_arrays_never_make_an_invalid_matrix() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    let mut outcomes = [0; 2];
    for (seed, mut rng) in seeds(400) {
        let dense = Array2::from_shape_simple_fn([rng.usize(1..6), rng.usize(1..6)], || {
            rng.i8(-1..=1) * 100
        });
        replace.write(&file, "m", &CsMat::csc_from_dense(dense.view(), 0)).unwrap();
        for _ in 0..rng.usize(1..3) {
            let name = ["m/indptr", "m/indices", "m/shape", "m/data"][rng.usize(..4)];
            let mut values: Vec<i64> = h5la::read(&file, name).unwrap();
            let (place, value) = (
                rng.usize(..=values.len()),
                [rng.i64(-2..8), rng.i64(0..4), 1 << rng.u32(..64), i64::MAX][rng.usize(..4)],
            );
            match rng.u8(..4) {
                0 => values.insert(place, value),
                1 => values.truncate(place),
                _ => values.iter_mut().skip(place).take(1).for_each(|slot| *slot = value),
            }
            replace.write(&file, name, &values).unwrap();
        }
        // Both axes are always cut, as a mutated shape may be valid and vast.
        let [rows, cols] = [dense.nrows(), dense.ncols()]
            .map(|extent| h5la::Indices::from_iter(random_indices(&mut rng, extent).1));
        let part = ReadOptions::new().rows(rows).cols(cols);
        for options in [&ReadOptions::new(), &part] {
            let read = options.read::<CsMatI<i8, u16, i16>, _>(&file, "m");
            outcomes[usize::from(read.is_ok())] += 1;
            read.iter().for_each(|matrix| {
                assert!(matrix.check_compressed_structure().is_ok(), "seed {seed}")
            });
        }
        if let (Ok(sparse), Ok(dense)) =
            (part.read::<CsMat<i64>, _>(&file, "m"), part.read::<Array2<i64>, _>(&file, "m"))
        {
            assert_eq!(sparse.to_dense(), dense, "seed {seed}");
        }
    }
    assert!(
        outcomes.iter().all(|&count| count > outcomes.iter().sum::<usize>() / 40),
        "{outcomes:?}"
    );
}

fn put_first_chunk(dataset: &Dataset, mask: u32, bytes: &[u8]) {
    // SAFETY: the lock is held, and the origin has the dataset's two axes.
    let status = hdf5::sync::sync(|| unsafe {
        H5Dwrite_chunk(dataset.id(), 0, mask, [0, 0].as_ptr(), bytes.len(), bytes.as_ptr().cast())
    });
    assert!(status >= 0);
}

#[test]
fn damaged_chunks_are_errors_or_values() {
    let scratch = Scratch::new();
    python("filters.py", &[&"make", &scratch.path]);
    let (image, file) =
        (std::fs::read(&scratch.path).unwrap(), File::open_rw(&scratch.path).unwrap());
    // libhdf5 runs scale-offset itself, and trusts its input.
    let names = file
        .group("smooth")
        .unwrap()
        .member_names()
        .unwrap()
        .into_iter()
        .filter(|name| !name.contains("scaleoffset"));
    for name in names.map(|name| format!("smooth/{name}")) {
        let dataset = file.dataset(&name).unwrap();
        let stored = dataset.chunk_info(0).unwrap();
        let original = &image[stored.addr as usize..][..stored.size as usize];
        let read = || ReadOptions::new().rows(..64).cols(..64).read::<Array2<i64>, _>(&file, &name);
        let expected = read().unwrap();
        for (seed, mut rng) in seeds(25) {
            let mut bytes = original.to_vec();
            let place = if rng.bool() { rng.usize(..24) } else { rng.usize(..bytes.len()) };
            match rng.u8(..4) {
                0 => bytes.truncate(place + 1),
                1 => bytes.insert(place, rng.u8(..)),
                _ => bytes[place] = rng.u8(..),
            }
            let mask = if rng.u8(..8) == 0 { rng.u32(..8) } else { 0 };
            put_first_chunk(&dataset, mask, &bytes);
            match read() {
                Ok(values) => assert!(
                    values == expected || mask != 0 || !name.contains("fletcher32"),
                    "{name}, seed {seed}"
                ),
                Err(error) => assert!(
                    matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported),
                    "{name}, seed {seed}: {error}"
                ),
            }
        }
    }
}
