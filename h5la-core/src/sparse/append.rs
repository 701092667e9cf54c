//! Builds a stored matrix from blocks of whole lanes, in bounded memory.

use super::write::{at_entry, rebased};
use super::{SparseLayout, SparseView, Structure};
use crate::error::{ensure, error};
use crate::raw::Node;
use crate::transfer::{Appender, Converter, Storage, View};
use crate::{Error, Result};

/// The three datasets of a matrix that is being built.
pub(crate) struct LaneAppender {
    group: Node,
    layout: SparseLayout,
    lane_len: usize,
    /// The values, the indices and the pointers; `None` once a write has failed part-way.
    appenders: Option<[Appender; 3]>,
}

impl LaneAppender {
    pub fn new(
        group: &Node,
        lane_len: usize,
        layout: SparseLayout,
        storage: &Storage,
    ) -> Result<Self> {
        layout.check(layout.orientation.lanes_first([0, lane_len]), 0)?;
        let appender = |element| Appender::new(group, layout.spec(element, 0, storage));
        let mut appenders =
            [appender(&layout.element)?, appender(&layout.index)?, appender(&layout.pointer)?];
        appenders[2].append(&View::from_slice(&[0u8]))?;
        Ok(Self { group: group.clone(), layout, lane_len, appenders: Some(appenders) })
    }

    fn broken() -> Error {
        error!(Io, "an earlier block failed part-way, so the matrix cannot be completed")
    }

    /// The shape and the number of entries so far.
    pub fn size(&self) -> Result<([usize; 2], usize)> {
        let [values, _, pointers] = self.appenders.as_ref().ok_or_else(Self::broken)?;
        Ok((self.layout.orientation.lanes_first([pointers.len() - 1, self.lane_len]), values.len()))
    }

    /// A block of the wrong shape or type, with bad indices or past the limits, changes nothing.
    pub fn append(&mut self, block: &SparseView) -> Result<()> {
        let (orientation, (shape, entries_before)) = (self.layout.orientation, self.size()?);
        let ([count, lane_len], lanes_before) =
            (orientation.lanes_first(block.shape), orientation.lanes_first(shape)[0]);
        let name = orientation.flipped().lane_name();
        ensure!(
            lane_len == self.lane_len,
            Shape,
            "expected a block of {} {name}s, found {lane_len}",
            self.lane_len
        );
        Converter::from_memory(block.element_type(), &self.layout.element, false)?;
        let grown = orientation.lanes_first([lanes_before.saturating_add(count), lane_len]);
        self.layout.check(grown, entries_before.saturating_add(block.count_entries()?))?;

        let offset = orientation.lanes_first([lanes_before, 0]);
        let copy = block
            .copy_unless_sorted(orientation)
            .map_err(|error| error.map_position(|at| vec![offset[0] + at[0], offset[1] + at[1]]))?;
        let (lanes, values) = match (&copy, block.structure) {
            (Some(copy), _) => (copy.lanes(), copy.values()),
            (None, Structure::Compressed(_, lanes)) => (lanes, block.values.clone()),
            (None, Structure::Triplets(_)) => unreachable!("triplets are always copied"),
        };
        let entries = lanes.start(0)..lanes.start(count);
        let mut appenders = self.appenders.take().ok_or_else(Self::broken)?;
        appenders[0]
            .append(&values.narrowed(0, entries.clone()))
            .map_err(|error| at_entry(error, orientation, lanes, lanes_before))?;
        appenders[1].append(&lanes.indices.part(entries).view_for(&self.layout.index))?;
        rebased(lanes, 1..count + 1, entries_before, |_, part| appenders[2].append(part))?;
        self.appenders = Some(appenders);
        Ok(())
    }

    /// Links the datasets into the group, and returns the shape and the number of entries.
    pub fn finish(self) -> Result<([usize; 2], usize)> {
        let size = self.size()?;
        let [values, indices, pointers] = self.appenders.ok_or_else(Self::broken)?;
        self.layout
            .link(&self.group, [&values.finish()?, &indices.finish()?, &pointers.finish()?])?;
        Ok(size)
    }
}
