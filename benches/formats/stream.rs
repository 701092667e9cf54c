//! Streaming a file that is far larger than the memory that it takes.

use std::path::Path;
use std::time::Instant;

use h5la::{ElementType, Export, File, Format, ReadOptions};
use ndarray::Array2;

use crate::common::weight;
use crate::{Counts, verdict};

/// Writes 4 GB as blocks that each have their number in front, and reads it back likewise.
pub fn run(case: &str, path: &Path) {
    const BLOCKS: usize = 256;
    let started = Instant::now();
    let (mut count, written);
    if case == "dense .h5ad" {
        let mut block = Array2::from_shape_fn((128, 16_384), |(row, col)| weight(row, col));
        let export = Export::new(Format::AnnData);
        let mut writer =
            export.create_dense(path, [128 * BLOCKS, 16_384], &ElementType::F64).unwrap();
        for number in 0..BLOCKS {
            block[(0, 0)] = number as f64;
            writer.append(&block).unwrap();
        }
        writer.finish().unwrap();
        (count, written) = (0, started.elapsed());
        for found in ReadOptions::new().row_blocks(&File::open(path).unwrap(), "X", 128).unwrap() {
            let (_, found): (_, Array2<f64>) = found.unwrap();
            block[(0, 0)] = count as f64;
            assert!(found == block);
            count += 1;
        }
    } else {
        let (genes, cells, per_cell) = (30_000, 700, 2_000);
        let pointers = (0..=cells as i32).map(|cell| cell * per_cell).collect();
        let indices =
            (0..cells as i32 * per_cell).map(|entry| entry % per_cell * 15 + entry / per_cell % 15);
        let values = (0..cells as i32 * per_cell).map(|entry| (entry % 9 + 1) as f32).collect();
        let mut block = Counts::new_csc((genes, cells), pointers, indices.collect(), values);
        let export = Export::new(Format::Tenx);
        let mut writer =
            export.create_sparse(path, [genes, cells * BLOCKS], &ElementType::I32).unwrap();
        for number in 0..BLOCKS {
            block.data_mut()[0] = number as f32;
            writer.append(&block).unwrap();
        }
        writer.finish().unwrap();
        (count, written) = (0, started.elapsed());
        for found in
            ReadOptions::new().col_blocks(&File::open(path).unwrap(), "matrix", cells).unwrap()
        {
            let (_, found): (_, Counts) = found.unwrap();
            block.data_mut()[0] = count as f32;
            assert!(found == block);
            count += 1;
        }
    }
    assert_eq!(count, BLOCKS);
    let status = std::fs::read_to_string("/proc/self/status").expect("peak memory needs Linux");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let megabytes = peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6;
    println!(
        "| {case}, {:.1} GB | {:.1} | {:.1} | {megabytes:.0} | under 256: {} |",
        path.metadata().unwrap().len() as f64 / 1e9,
        written.as_secs_f64(),
        (started.elapsed() - written).as_secs_f64(),
        verdict(megabytes < 256.0)
    );
}
