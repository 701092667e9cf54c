//! `Option<T>`: a run of no items or one, in `values` and `stops`.

use std::ops::Range;

use h5la_core::Result;
use h5la_core::storage::error;

use crate::inert::{Inert, run_len, runs};
use crate::layout::{VALUES, kind};
use crate::plain::Inlined;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, Source, Storable, Target, limits, via};

/// The schema of an `Option`, given that of its content.
#[derive(Clone, Debug)]
pub struct Optional<S>(pub S);

impl<S: Schema> Schema for Optional<S> {
    type Value = Option<S::Value>;

    fn layout(&self) -> Layout {
        Layout::group(kind::OPTIONAL).with_items(VALUES, self.0.layout()).labelled::<Self::Value>()
    }

    #[inline]
    fn encode(&self, value: &Self::Value, batch: &mut Batch) -> Result<()> {
        batch.end_run(value.is_some().into());
        value.as_ref().map_or(Ok(()), |item| self.0.encode(item, batch.member_mut(0)))
    }

    #[inline]
    fn decode(&self, batch: &Batch, index: usize) -> Result<Self::Value> {
        item(batch, index)?.map(|item| self.0.decode(batch.member(0), item)).transpose()
    }

    fn encode_batch(&self, values: &[Self::Value], batch: &mut Batch) -> Result<()> {
        values.chunks(run_len::<Self::Value>()).try_for_each(|values| {
            batch.end_runs(values.iter().map(|value| value.is_some().into()));
            self.0.encode_each(values.iter().filter_map(Option::as_ref), batch.member_mut(0))
        })
    }

    fn decode_batch(
        &self,
        batch: &Batch,
        range: Range<usize>,
        values: &mut Vec<Self::Value>,
    ) -> Result<()> {
        limits::reserve(values, range.len())?;
        let (inert, mut items) = (self.0.inert().filter(|_| range.len() > 8), Vec::new());
        runs::<Self::Value>(range).try_for_each(|mut run| {
            items.clear();
            if let Some(inert) = &inert
                && let Some(stops) = batch.stops.get(run.clone())
                && let first = batch.run(run.start)?.start
                && is_optional(first, stops)
                && self
                    .0
                    .decode_batch(batch.member(0), first..stops[stops.len() - 1], &mut items)
                    .is_ok()
            {
                let mut before = first;
                values.extend(stops.iter().map(|&stop| {
                    let start = std::mem::replace(&mut before, stop);
                    (start < stop).then(|| inert.copy(&items[start - first]))
                }));
                return Ok(());
            }
            run.try_for_each(|index| self.decode(batch, index).map(|value| values.push(value)))
        })
    }

    fn inert(&self) -> Option<Inert<Self::Value>> {
        // SAFETY: it is an enum of an inert value.
        self.0.inert().and_then(|_| unsafe { Inert::new() })
    }
}

/// Whether no run has over one item.
fn is_optional(first: usize, stops: &[usize]) -> bool {
    // With no early exit, the test vectorises.
    let steps = stops.iter().zip(&stops[1..]).map(|(before, stop)| stop.wrapping_sub(*before));
    steps.fold(stops[0].wrapping_sub(first), |all, step| all | step) <= 1
}

/// The index of an element's item, if it has one.
#[inline]
pub(crate) fn item(batch: &Batch, index: usize) -> Result<Option<usize>> {
    let run = batch.run(index)?;
    match run.len() {
        0 => Ok(None),
        1 => Ok(Some(run.start)),
        len => Err(error!(Corrupt, "`stops` gives an optional value {len} items")),
    }
}

impl<T: Storable<L>, L> Storable<via::Optional<L>> for Option<T> {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        let hints = hints.member(VALUES)?.with_dimensions(hints.declared_dimensions());
        let item = T::schema(&hints)?;
        let layout = item.layout();
        Ok(Box::new(Optional(Inlined::new(item, &layout))))
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        match self {
            Some(value) => target.write_optional(Some(&|target| value.write_field(target))),
            None => target.write_optional(None),
        }
    }

    fn read_field(source: &Source<'_>) -> Result<Self> {
        source.read_optional(T::read_field)
    }
}
