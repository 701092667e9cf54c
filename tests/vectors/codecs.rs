//! Codecs, explicit schemas and the conformance checker.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use h5la::vectors::*;
use h5la::{ErrorKind, Record, Result};

use crate::support::{Scratch, assert_error};

struct Nanoseconds;

impl Codec<Duration> for Nanoseconds {
    type Encoded = u64;
    const NAME: &'static str = "nanoseconds";

    fn encode(duration: &Duration) -> Result<u64, CodecError> {
        Ok(duration.as_nanos().try_into()?)
    }

    fn decode(nanoseconds: u64) -> Result<Duration, CodecError> {
        Ok(Duration::from_nanos(nanoseconds))
    }
}

#[derive(Record, Clone, Debug, PartialEq)]
#[h5la(codec = Self)]
enum Address {
    Unknown,
    Known(Ipv4Addr),
}

impl Codec<Self> for Address {
    type Encoded = Option<[u8; 4]>;

    fn encode(address: &Self) -> Result<Self::Encoded, CodecError> {
        Ok(if let Self::Known(address) = address { Some(address.octets()) } else { None })
    }

    fn decode(octets: Self::Encoded) -> Result<Self, CodecError> {
        match octets {
            Some([0, ..]) => Err("the network is zero".into()),
            _ => Ok(octets.map_or(Self::Unknown, |octets| Self::Known(octets.into()))),
        }
    }
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Event<T> {
    from: Address,
    #[h5la(codec = Nanoseconds)]
    elapsed: Duration,
    #[h5la(codec = Json)]
    details: T,
}

type Details = BTreeMap<String, f64>;

fn event() -> Event<Details> {
    let from = Address::Known([192, 0, 2, 1].into());
    Event { from, elapsed: Duration::from_millis(3), details: [("load".into(), 0.1 + 0.2)].into() }
}

#[test]
fn codecs_serve_types_and_fields() -> Result<()> {
    let values = [event(), Event { from: Address::Unknown, ..event() }];
    let too_long = Event { elapsed: Duration::MAX, ..event() };
    let not_json = Event { details: [("load".into(), f64::NAN)].into(), ..event() };
    let invalid = [too_long, not_json];
    check_schema(|| Event::<Details>::schema(&Hints::new()).unwrap(), &values, &invalid)?;

    let scratch = Scratch::new();
    let file = scratch.create();
    let mut log = H5Vec::<Event<Details>>::copy(&file, "log", &values)?;
    assert_eq!(log.layout().to_string(), "{from: optional u8[4], elapsed: u64, details: json}");
    assert_error(log.push(&invalid[0]), ErrorKind::Codec, "field `elapsed`: cannot encode");
    assert_error(log.push(&invalid[1]), ErrorKind::Codec, "would not read back");
    log.push(&Event { from: Address::Known([0; 4].into()), ..event() })?;
    assert_error(log.get(2), ErrorKind::Codec, "the network is zero");
    assert_eq!(log.iter().map(|event| event.is_ok()).collect::<Vec<_>>(), [true, true, false]);
    assert_error(H5Vec::<u64>::open_field(&file, "log", "elapsed"), ErrorKind::Type, "nanoseconds");

    h5la::write(&file, "address", &event().from)?;
    assert_eq!(h5la::read::<Address, _>(&file, "address")?, event().from);
    Ok(())
}

#[test]
fn json_keeps_every_bit_of_a_float() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<f64> = (0..500).map(|_| random.f64() * 1e-7).collect();
    check_schema(|| codec_schema::<Json, f64, _>(&Hints::new()).unwrap(), &values, &[])
}

#[test]
fn json_refuses_a_some_that_would_read_back_as_none() -> Result<()> {
    type Value = (Vec<Option<f64>>, Option<Option<u8>>);
    let values: [Value; 2] = [(vec![None, Some(0.5)], None), (vec![], Some(Some(1)))];
    let invalid = [(vec![None, Some(f64::INFINITY)], None), (vec![], Some(None))];
    check_schema(|| codec_schema::<Json, Value, _>(&Hints::new()).unwrap(), &values, &invalid)
}

#[test]
fn an_explicit_schema_migrates_a_type() -> Result<()> {
    #[derive(Record)]
    struct Old {
        millimetres: u32,
    }
    #[derive(Debug, PartialEq)]
    struct New {
        metres: f64,
    }
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<Old>::copy(&file, "log", [Old { millimetres: 1500 }])?;
    let schema = Coded::new(
        Old::schema(&Hints::new())?,
        |new: &New| Ok(Old { millimetres: (new.metres * 1000.0) as u32 }),
        |old| Ok(New { metres: f64::from(old.millimetres) / 1000.0 }),
    );
    let mut log = VecOptions::new().open_with(&file, "log", schema)?;
    log.push(&New { metres: 2.0 })?;
    assert_eq!(log.to_vec()?, [New { metres: 1.5 }, New { metres: 2.0 }]);
    log.close()?;
    assert_eq!(H5Vec::<u32>::open_field(&file, "log", "millimetres")?.to_vec()?, [1500, 2000]);

    #[derive(Record, Debug)]
    struct Wider {
        millimetres: u64,
    }
    let wider = VecOptions::new().open_with(&file, "log", Wider::schema(&Hints::new())?);
    assert_error(wider, ErrorKind::Type, "field `millimetres`");
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    DecodesTheFirst,
    ForgetsTheRun,
    AcceptsAnything,
    BatchesBackwards,
    TrustsTheFile,
}

/// Non-empty byte strings.
impl Schema for Flaw {
    type Value = Vec<u8>;

    fn layout(&self) -> Layout {
        Layout::group("bytes").with_items("bytes", Layout::scalar::<u8>())
    }

    fn encode(&self, value: &Vec<u8>, batch: &mut Batch) -> Result<()> {
        if value.is_empty() && *self != Self::AcceptsAnything {
            return Err(h5la::Error::new(ErrorKind::Codec, "empty"));
        }
        if *self != Self::ForgetsTheRun {
            batch.end_run(value.len());
        }
        batch.member_mut(0).push_values(value)
    }

    fn encode_batch(&self, values: &[Vec<u8>], batch: &mut Batch) -> Result<()> {
        let mut values: Vec<_> = values.iter().collect();
        if *self == Self::BatchesBackwards {
            values.reverse();
        }
        values.into_iter().try_for_each(|value| self.encode(value, batch))
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<Vec<u8>> {
        let run = batch.run(if *self == Self::DecodesTheFirst { 0 } else { index })?;
        assert!(*self != Self::TrustsTheFile || !run.is_empty());
        Ok(batch.member(0).values(run)?.to_vec())
    }
}

#[test]
fn the_checker_finds_flawed_schemas() -> Result<()> {
    let check = |flaw| check_schema(move || flaw, &[vec![1], vec![2, 3]], &[vec![]]);
    let scratch = Scratch::new();
    check(Flaw::None)?;
    for (flaw, step) in [
        (Flaw::DecodesTheFirst, "encoding and decoding"),
        (Flaw::ForgetsTheRun, "0 runs"),
        (Flaw::AcceptsAnything, "invalid values"),
        (Flaw::BatchesBackwards, "batches"),
        (Flaw::TrustsTheFile, "panic"),
    ] {
        assert_error(check(flaw), ErrorKind::Codec, step);
    }

    // Even unchecked, such a schema cannot spoil a file.
    let file = scratch.create();
    VecOptions::new().copy_with(&file, "log", Flaw::None, [vec![1]])?;
    let mut log = VecOptions::new().open_with(&file, "log", Flaw::ForgetsTheRun)?;
    log.push(&vec![2])?;
    assert_error(log.close(), ErrorKind::Codec, "0 runs");
    assert_eq!(VecOptions::new().open_with(&file, "log", Flaw::None)?.to_vec()?, [vec![1]]);
    Ok(())
}
