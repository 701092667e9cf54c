//! A representation of your own: signals stored as runs of equal values, nested in a record.
//!
//! Run it with `cargo run --example custom_schema`.

use h5la::vectors::{Batch, BoxSchema, Hints, Layout, Schema, Storable, UntypedVec, check_schema};
use h5la::{Error, ErrorKind, File, H5Vec, Result};

/// Readings that seldom change.
#[derive(Clone, Debug, PartialEq)]
struct Signal(Vec<i16>);

const LONGEST_SIGNAL: usize = 1 << 20;

/// Stores each run of equal readings as one item: its level and its length.
struct RunLengths;

const LEVELS: usize = 0;
const LENGTHS: usize = 1;

fn check_len(len: usize) -> Result<()> {
    if len > LONGEST_SIGNAL {
        return Err(Error::new(ErrorKind::Limit, format!("a signal has {len} readings")));
    }
    Ok(())
}

impl Schema for RunLengths {
    type Value = Signal;

    fn layout(&self) -> Layout {
        Layout::group("run_lengths")
            .with_items("levels", Layout::scalar::<i16>())
            .with_items("lengths", Layout::scalar::<u32>())
            .labelled::<Signal>()
    }

    fn encode(&self, signal: &Signal, batch: &mut Batch) -> Result<()> {
        check_len(signal.0.len())?;
        let mut runs = 0;
        for run in signal.0.chunk_by(PartialEq::eq) {
            batch.member_mut(LEVELS).push_values(&run[..1])?;
            batch.member_mut(LENGTHS).push_values(&[run.len() as u32])?;
            runs += 1;
        }
        batch.end_run(runs);
        Ok(())
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<Signal> {
        let mut readings = Vec::new();
        for item in batch.run(index)? {
            // The length comes from the file, so it is checked before it sizes anything.
            let len = readings.len() + batch.member(LENGTHS).value::<u32>(item)? as usize;
            check_len(len)?;
            readings.resize(len, batch.member(LEVELS).value(item)?);
        }
        Ok(Signal(readings))
    }
}

/// Selects the schema wherever a `Signal` appears. The type serves as its own marker.
impl Storable<Signal> for Signal {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        hints.refuse_dimensions::<Self>()?;
        Ok(Box::new(RunLengths))
    }
}

#[derive(h5la::Record, Debug, PartialEq)]
struct Capture {
    channel: u8,
    signal: Signal,
}

fn main() -> Result<()> {
    let pulse = Signal([vec![0; 500], vec![7; 20], vec![0; 480]].concat());
    let too_long = Signal(vec![0; LONGEST_SIGNAL + 1]);
    check_schema(|| RunLengths, &[pulse.clone(), Signal(vec![])], &[too_long])?;

    let folder = tempfile::tempdir()?;
    let file = File::create(folder.path().join("captures.h5"))?;
    let capture = Capture { channel: 3, signal: pulse };
    H5Vec::<Capture>::copy(&file, "captures", [&capture])?.close()?;
    assert_eq!(H5Vec::<Capture>::open(&file, "captures")?.to_vec()?, [capture]);

    // A program that has never heard of `Signal` can still read it.
    let untyped = UntypedVec::open(&file, "captures")?;
    println!("{}", untyped.layout());
    for capture in untyped.iter() {
        println!("{}", capture?);
    }
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
