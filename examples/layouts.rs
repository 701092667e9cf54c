//! Writes one small object in each on-disk layout that h5la defines for matrices, to look at with
//! other tools: `cargo run --example layouts layouts.h5 && h5dump layouts.h5`.

use h5la::{Complex, File, Order, WriteOptions, f16};
use nalgebra::{Matrix2x3, RowVector3};
use sprs::TriMat;

#[derive(h5la::Element, Clone, Copy)]
struct Reading {
    channel: u8,
    volts: [f64; 2],
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = File::create(std::env::args_os().nth(1).ok_or("usage: layouts FILE")?)?;
    let matrix = Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    h5la::write(&file, "column_major", &matrix)?;
    WriteOptions::new().order(Order::RowMajor).write(&file, "row_major", &matrix)?;
    WriteOptions::new().gzip(4).checksum().chunk([2, 2]).write(&file, "compressed", &matrix)?;
    let mut grown = WriteOptions::new().growable().gzip(1).chunk([2, 3]).create::<f64>(
        &file,
        "grown",
        [0, 3],
    )?;
    grown.append_rows(&matrix)?;
    grown.finish()?;
    h5la::write(&file, "contiguous", &(0..1100).collect::<Vec<i32>>())?;
    h5la::write(&file, "row_vector", &RowVector3::new(1, 2, 3))?;
    h5la::write(&file, "scalar", &f16::from_f32(1.5))?;
    h5la::write(&file, "bool", &[true, false])?;
    h5la::write(&file, "complex", &[Complex::new(1.0, -2.0)])?;
    h5la::write(&file, "compound", &[Reading { channel: 7, volts: [0.5, -0.5] }])?;
    h5la::write(&file, "strings", &["α", ""])?;
    h5la::write(
        &file,
        "sparse",
        &TriMat::from_triplets((2, 3), vec![1, 0], vec![0, 2], vec![4.0, 3.0]),
    )?;
    h5la::write_attribute(&file, "attribute", &matrix)?;
    Ok(file.close()?)
}
