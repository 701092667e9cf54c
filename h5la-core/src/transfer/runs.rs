//! Moves the listed runs of a vector whole, where other shapes take a table entry for each index.

use std::ptr;

use super::buffer::Scratch;
use super::convert::Staging;
use super::pick::Run;
use super::{Converter, View};
use crate::{Result, limits};

/// Converts runs of a vector into `target`. `data` is the part of the vector from `origin` on. An
/// error's position is one in `target`.
///
/// # Safety
///
/// Both views are packed, of the converter's types, and hold the runs. Nothing else uses the runs'
/// places in `target`.
pub(super) unsafe fn copy_runs(
    data: &View,
    origin: usize,
    runs: &[Run],
    converter: &Converter,
    target: &View,
    [gathered, converted]: [&mut Scratch; 2],
) -> Result<()> {
    let [size, target_size] = [data, target].map(|view| view.element.size());
    let source = |run: &Run| data.start.wrapping_add((run.from - origin) * size);
    let place = |run: &Run| target.start.cast_mut().wrapping_add(run.to * target_size);
    // SAFETY: by the caller's word; each scratch area has room for all of the runs.
    unsafe {
        if converter.is_identity() {
            runs.iter()
                .for_each(|run| ptr::copy_nonoverlapping(source(run), place(run), run.len * size));
            return Ok(());
        }
        let len = [runs.iter().map(|run| run.len).sum()];
        let room = |scratch: &mut Scratch, like: &View| -> Result<View> {
            let bytes = limits::bytes_in_memory(&len, like.element.size())?;
            Ok(View::packed(scratch.take(bytes)?.as_mut_ptr(), like.element.clone(), &len))
        };
        let (gathered, converted) = (room(gathered, data)?, room(converted, target)?);
        runs.iter().fold(gathered.start.cast_mut(), |to, run| {
            ptr::copy_nonoverlapping(source(run), to, run.len * size);
            to.add(run.len * size)
        });
        converter.convert(&gathered, &converted, &mut Staging::default()).map_err(|error| {
            let mut targets = runs.iter().flat_map(|run| run.to..run.to + run.len);
            error.map_position(|within| targets.nth(within[0]).into_iter().collect())
        })?;
        runs.iter().fold(converted.start, |from, run| {
            ptr::copy_nonoverlapping(from, place(run), run.len * target_size);
            from.add(run.len * target_size)
        });
    }
    Ok(())
}
