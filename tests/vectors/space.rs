//! A file grows with the values in it, however often it is flushed, reopened or replaced.

use h5la::{H5Vec, Result, VecOptions};

use crate::support::{Scratch, noise};

fn file_bytes(scratch: &Scratch) -> u64 {
    std::fs::metadata(scratch.path()).unwrap().len()
}

const LEN: usize = 12_000;

/// What `LEN` values take uncompressed, with room for metadata and a few spare chunks.
const ENOUGH_BYTES: u64 = 8 * LEN as u64 + 150_000;

#[test]
fn flushing_a_compressed_vector_wastes_little() -> Result<()> {
    let scratch = Scratch::new();
    let mut log = VecOptions::new().gzip(1).chunk_len(2000).create(&scratch.create(), "log")?;
    for start in (0..LEN).step_by(8) {
        log.extend((start..start + 8).map(noise))?;
        log.flush()?;
    }
    H5Vec::<u64>::close(log)?;
    assert!(file_bytes(&scratch) < ENOUGH_BYTES, "{} bytes", file_bytes(&scratch));
    let stored = scratch.open().dataset("log/data/values")?.storage_size();
    assert!(stored < 4 * LEN as u64, "full chunks are compressed, but take {stored} bytes");
    Ok(())
}

#[test]
fn reopening_a_compressed_vector_wastes_little() -> Result<()> {
    let scratch = Scratch::new();
    VecOptions::new().gzip(1).chunk_len(2000).create::<u64, _>(&scratch.create(), "log")?;
    for start in (0..LEN).step_by(24) {
        H5Vec::<u64>::open(&scratch.open_rw(), "log")?.extend((start..start + 24).map(noise))?;
    }
    assert!(file_bytes(&scratch) < ENOUGH_BYTES, "{} bytes", file_bytes(&scratch));
    let values = H5Vec::<u64>::open(&scratch.open(), "log")?.to_vec()?;
    assert!(values.into_iter().eq((0..LEN).map(noise)));
    Ok(())
}

#[test]
fn checkpoints_reuse_the_space_of_the_last() -> Result<()> {
    let scratch = Scratch::new();
    scratch.create();
    let mut sizes = Vec::new();
    for cycle in 0..30 {
        let values = (cycle..cycle + 100_000).map(|value| (value, [value; 2]));
        VecOptions::new().replace().copy::<(u64, [u64; 2]), _>(
            &scratch.open_rw(),
            "log",
            values,
        )?;
        sizes.push(file_bytes(&scratch));
    }
    assert!(sizes[29] < 3 * sizes[0], "{sizes:?}");
    let log = H5Vec::<(u64, [u64; 2])>::open(&scratch.open(), "log")?;
    assert!(log.to_vec()?.into_iter().eq((29..100_029).map(|value| (value, [value; 2]))));
    Ok(())
}

#[derive(h5la::Record)]
struct Model {
    layers: Vec<(u32, f64)>,
    state: h5la::vectors::Blob,
}

#[test]
fn a_record_with_short_sequences_makes_a_small_file() -> Result<()> {
    let scratch = Scratch::new();
    let model = Model { layers: vec![(1, 0.5); 3], state: h5la::vectors::Blob(vec![1; 100]) };
    scratch.create();
    let mut sizes = Vec::new();
    for _ in 0..30 {
        h5la::WriteOptions::new().replace().write(&scratch.open_rw(), "model", &model)?;
        sizes.push(file_bytes(&scratch));
    }
    assert!(sizes[0] < 60_000 && sizes[29] < 3 * sizes[0], "{sizes:?}");
    Ok(())
}
