//! Writes any sparse view as three datasets, in the layout that a format asks for.

use std::ops::Range;

use super::check::{Checker, stray_index};
use super::{LaneAppender, Lanes, Orientation, SparseLimits, SparseView, Structure};
use crate::error::ensure;
use crate::raw::Node;
use crate::transfer::{Array, ArraySpec, Callback, Context, Monitor, Storage, View};
use crate::{ElementType, Error, ErrorKind, Result, Spelling};

/// How a format stores a compressed matrix.
#[derive(Clone, Debug)]
pub(crate) struct SparseLayout {
    pub orientation: Orientation,
    /// The names of the values, the indices and the pointers.
    pub names: [&'static str; 3],
    pub element: ElementType,
    pub index: ElementType,
    pub pointer: ElementType,
    pub spelling: Spelling,
    pub limits: SparseLimits,
    /// What sets the limits, for the error.
    pub holder: &'static str,
}

/// How many entries are sorted at a time, and how many pointers rebased.
const BATCH: usize = 1 << 18;

impl SparseLayout {
    pub fn check(&self, shape: [usize; 2], entries: usize) -> Result<()> {
        self.limits.check(self.orientation, shape, entries, self.holder)
    }

    pub(super) fn spec(&self, element: &ElementType, len: usize, storage: &Storage) -> ArraySpec {
        let mut storage = storage.clone();
        // A chunk shape meant for a matrix gives the number of entries in a chunk.
        storage.chunk = storage.chunk.map(|chunk| vec![View::len_of(&chunk)]);
        ArraySpec { spelling: self.spelling, storage, ..ArraySpec::new(element.clone(), &[len]) }
    }

    pub fn link(&self, group: &Node, arrays: [&Array; 3]) -> Result<()> {
        self.names
            .iter()
            .zip(arrays)
            .try_for_each(|(name, array)| group.link(name, array.node().expect("a new dataset")))
    }
}

/// Writes the three datasets into `group`, and returns the number of entries.
pub(crate) fn write(
    group: &Node,
    matrix: &SparseView,
    layout: &SparseLayout,
    storage: &Storage,
    progress: Option<&Callback>,
) -> Result<usize> {
    layout.check(matrix.shape, 0)?;
    let entries = matrix.count_entries()?;
    layout.check(matrix.shape, entries)?;
    let lanes = match matrix.structure {
        Structure::Compressed(orientation, lanes) if orientation == layout.orientation => lanes,
        _ => {
            return write(
                group,
                &matrix.counted_copy(layout.orientation, entries)?.view(),
                layout,
                storage,
                progress,
            );
        }
    };
    if lanes.counts.is_none() && write_if_sorted(group, matrix, lanes, layout, storage, progress)? {
        return Ok(entries);
    }
    let monitor = Monitor::new(progress, lanes.count());
    let mut appender = LaneAppender::new(
        group,
        layout.orientation.lanes_first(matrix.shape)[1],
        layout.clone(),
        storage,
    )?;
    for batch in lanes.batches(BATCH) {
        appender.append(&matrix.lane_range(batch.clone()))?;
        monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(batch.len()))?;
    }
    Ok(appender.finish()?.1)
}

/// Writes the caller's arrays as they are, checking the indices on the way. Gives up, leaving
/// nothing behind, if they turn out to need sorting.
fn write_if_sorted(
    group: &Node,
    matrix: &SparseView,
    lanes: Lanes,
    layout: &SparseLayout,
    storage: &Storage,
    progress: Option<&Callback>,
) -> Result<bool> {
    let (entries, extent) = (
        lanes.start(0)..lanes.start(lanes.count()),
        layout.orientation.lanes_first(matrix.shape)[1],
    );
    let monitor = Monitor::new(progress, 2 * entries.len());
    let context = Context { monitor: monitor.as_ref(), ..Context::default() };
    let create = |element, len| Array::create(group, &layout.spec(element, len, storage));

    let checker = Checker::new(lanes, matrix.bound(extent));
    let check = |block: Range<usize>| {
        let block = entries.start + block.start..entries.start + block.end;
        checker
            .check(lanes.indices.part(block.clone()), block.start)
            .map_err(|entry| stray_index(lanes.indices.get(entry), extent))?;
        ensure!(!checker.is_unsorted(), Cancelled, "the indices are not sorted");
        Ok(())
    };
    let indices = create(&layout.index, entries.len())?;
    let source = lanes.indices.part(entries.clone()).view_for(&layout.index);
    let checked = if matrix.is_tidy { context } else { Context { check: Some(&check), ..context } };
    match indices.write_view(&[0], &source, checked) {
        Err(error) if error.kind() == ErrorKind::Cancelled && checker.is_unsorted() => {
            // The user may have cancelled too.
            return context.advance(0).map(|()| false);
        }
        Ok(()) if !checker.is_sorted(lanes.indices) => return Ok(false),
        written => written?,
    }

    let values = create(&layout.element, entries.len())?;
    let written =
        values.write_view(&[0], &matrix.values.clone().narrowed(0, entries.clone()), context);
    written.map_err(|error| at_entry(error, layout.orientation, lanes, 0))?;

    let pointers = create(&layout.pointer, lanes.count() + 1)?;
    match lanes.pointers.filter(|own| own.get(0) == 0) {
        Some(own) => {
            pointers.write_view(&[0], &own.view_for(&layout.pointer), Context::default())?
        }
        None => rebased(lanes, 0..lanes.count() + 1, 0, |first, part| {
            pointers.write_view(&[first], part, Context::default())
        })?,
    }
    pointers.flush_if_chunked()?;
    layout.link(group, [&values, &indices, &pointers]).map(|()| true)
}

/// Shows, part by part, where `range` of the lanes start if the first lane starts at `origin`.
pub(super) fn rebased(
    lanes: Lanes,
    range: Range<usize>,
    origin: usize,
    mut visit: impl FnMut(usize, &View) -> Result<()>,
) -> Result<()> {
    range.clone().step_by(BATCH).try_for_each(|first| {
        let part: Vec<usize> = (first..range.end.min(first + BATCH))
            .map(|lane| lanes.start(lane) - lanes.start(0) + origin)
            .collect();
        visit(first, &View::from_slice(&part))
    })
}

/// Turns a position among the entries into a row and column.
pub(super) fn at_entry(
    error: Error,
    orientation: Orientation,
    lanes: Lanes,
    lanes_before: usize,
) -> Error {
    error.map_position(|within| {
        let entry = lanes.start(0) + within[0];
        orientation
            .lanes_first([lanes_before + lanes.lane_of(entry), lanes.indices.get(entry)])
            .to_vec()
    })
}
