//! A committed file of every layout keeps reading the same.

use h5la::vectors::{Blob, UntypedVec};
use h5la::{Complex, File, H5Vec, Record, Result, VecOptions};
use nalgebra::{DMatrix, dmatrix};
use ndarray::ArrayD;

use crate::support::{Particle, Sample, Scratch, sample};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/vector-layout-1.h5");

#[derive(Record, Debug, PartialEq)]
struct Everything {
    sample: Sample,
    others: (bool, char, Complex<f32>, Particle, Blob, ()),
    #[h5la(dims = [2, 3])]
    dense: DMatrix<i16>,
    shaped: DMatrix<i16>,
    any_rank: ArrayD<i16>,
    sparse: sprs::CsMat<f32>,
}

fn everything(index: u8) -> Everything {
    let particle = Particle { id: index, mass: 0.5 };
    Everything {
        sample: sample(index.into()),
        others: (
            index == 1,
            'é',
            Complex::new(1.0, -2.0),
            particle,
            Blob(vec![9; index.into()]),
            (),
        ),
        dense: dmatrix![1, 2, 3; 4, 5, index.into()],
        shaped: DMatrix::from_fn(2, index.into(), |row, col| (10 * row + col) as i16),
        any_rank: ndarray::array![[[1, 2]], [[3, 4]]].into_dyn(),
        sparse: sprs::CsMat::new_csc((2, 3), vec![0, 1, 1, 2], vec![1, 0], vec![5.0, 6.0]),
    }
}

#[test]
fn the_committed_file_reads_the_same() -> Result<()> {
    let scratch = Scratch::new();
    std::fs::copy(FIXTURE, scratch.path())?;
    let file = scratch.open_rw();
    let layout = "{sample: {t: f64, position: f64[3], label: string, mode: enum i32, readings: [u32], \
        note: optional i16}, others: {1: bool, 2: char, 3: {re: f32, im: f32}, 4: {id: u8, mass: f64}, \
        5: blob, 6: constant}, dense: i16[2, 3], shaped: i16[..], any_rank: i16[..], sparse: sparse f32}";
    assert_eq!(UntypedVec::open(&file, "log")?.layout().to_string(), layout);
    H5Vec::<Everything>::open(&file, "log")?.push(&everything(3))?;
    assert_eq!(H5Vec::<Everything>::open(&file, "log")?.to_vec()?, [0, 1, 2, 3].map(everything));
    Ok(())
}

#[test]
#[ignore = "writes the fixture, which must not change once it is committed"]
fn write_the_fixture() -> Result<()> {
    let options = VecOptions::new().gzip(4).chunk_len(2);
    options
        .copy::<Everything, _>(&*File::create_excl(FIXTURE)?, "log", [0, 1, 2].map(everything))?
        .close()
}
