//! Each rank writes its own block of a matrix.

use std::fs::OpenOptions;
use std::ops::Range;

use super::SharedFile;
use super::team::Team;
use crate::dense::Form;
use crate::error::{Tuple, ensure, error};
use crate::formats::{Settings, Target};
use crate::raw::{Access, Node, check_room_in, reserve};
use crate::sparse::{Share, SparseView};
use crate::transfer::{Array, Context, Monitor, View};
use crate::{ElementType, ErrorKind, Orientation, Result, Source, Write, WriteOptions};

/// Stacks the ranks' dense blocks, in rank order, into one dataset, and gives this rank's rows.
///
/// Blocks may differ in height, and be empty. Vectors join into one vector, except that each row
/// vector is one row. If the write fails, nothing changes.
pub fn write_rows<M: Write<L> + ?Sized, L>(
    file: &SharedFile,
    name: &str,
    block: &M,
) -> Result<Range<usize>> {
    WriteOptions::new().write_rows(file, name, block)
}

/// Puts the ranks' dense or sparse blocks side by side, in rank order, as one dataset or CSC
/// group, and gives this rank's columns.
///
/// Blocks may differ in width, and be empty. Each vector is one column, except that row vectors
/// join into one. If the write fails, nothing changes.
pub fn write_cols<M: Write<L> + ?Sized, L>(
    file: &SharedFile,
    name: &str,
    block: &M,
) -> Result<Range<usize>> {
    WriteOptions::new().write_cols(file, name, block)
}

impl WriteOptions {
    /// As [`write_rows`], with these options, which must be the same on all ranks.
    pub fn write_rows<M: Write<L> + ?Sized, L>(
        &self,
        file: &SharedFile,
        name: &str,
        block: &M,
    ) -> Result<Range<usize>> {
        self.write_part(file, name, 0, block.source())
    }

    /// As [`write_cols`], with these options, which must be the same on all ranks.
    pub fn write_cols<M: Write<L> + ?Sized, L>(
        &self,
        file: &SharedFile,
        name: &str,
        block: &M,
    ) -> Result<Range<usize>> {
        self.write_part(file, name, 1, block.source())
    }

    fn write_part(
        &self,
        file: &SharedFile,
        name: &str,
        axis: usize,
        block: Source,
    ) -> Result<Range<usize>> {
        let (team, settings) = (&file.team, &self.settings);
        let run = || {
            team.begin()?;
            let call = format_args!("a write of {} to {name:?}", ["rows", "columns"][axis]);
            team.check_same(ErrorKind::InvalidInput, "the call", call)?;
            let options = format_args!("{:?} with replace: {}", settings.storage, self.replace);
            team.check_same(ErrorKind::InvalidInput, "the options", options)?;
            team.check_same(ErrorKind::Type, "the block", describe(&block))?;
            let (target, place) = team.agree(self.target(file, name))?;
            let settings = &*target.convention.settings(settings)?;
            let writer = Writer { team, file: place.parent(), target: &target, settings };
            let (object, range) = match block {
                Source::Dense(values, form) => writer.dense(values, &form, axis)?,
                Source::Sparse(matrix) if axis == 1 => writer.sparse(&matrix)?,
                Source::Sparse(_) => {
                    return Err(error!(
                        Type,
                        "a sparse matrix is divided by columns; use `write_cols`"
                    ));
                }
                _ => return Err(error!(Type, "the block must be a dense or sparse matrix")),
            };
            team.agree_after_io(target.commit(&place, &object)).map(|()| range)
        };
        run().map_err(|error| Node::new(file).locate(name, error))
    }
}

/// All that decides which calls a block leads to, besides its shape and order.
fn describe(block: &Source) -> String {
    match block {
        Source::Dense(values, form) => {
            let kind = if form.is_row() { "a row vector" } else { "dense" };
            format!("{kind} ({} axes of {})", values.shape().len(), values.element_type().packed())
        }
        Source::Sparse(matrix) => format!("sparse ({})", matrix.element_type().packed()),
        _ => "no matrix".to_owned(),
    }
}

/// Has rank 0 take disk space for a write, as one that runs out of it fails on some ranks only.
fn secure_room(team: &Team, file: &Node, bytes: u64) -> Result<()> {
    let open = || OpenOptions::new().write(true).open(file.to_location().ok()?.filename()).ok();
    team.agree((team.rank() == 0).then(open).flatten().map_or(Ok(()), |file| {
        check_room_in(&file, bytes)?;
        // Only this finds a quota. What a failed attempt took is given back.
        let len = file.metadata()?.len();
        reserve(&file, len, bytes).inspect_err(|_| drop(file.set_len(len)))
    }))
}

/// Each step that can fail on one rank alone ends in an agreement, before the file changes further.
struct Writer<'a> {
    team: &'a Team,
    file: &'a Node,
    target: &'a Target,
    settings: &'a Settings,
}

impl Writer<'_> {
    /// The shape of all blocks joined along `axis`, and this rank's range of that axis.
    fn join(&self, block: &[usize], axis: usize) -> Result<(Vec<usize>, Range<usize>)> {
        let partition = self.team.partition(block[axis])?;
        let first = self.team.broadcast(partition.first_holder, block);
        let fits = (0..block.len()).all(|other| other == axis || block[other] == first[other]);
        self.team.agree(match fits || block[axis] == 0 {
            true => Ok(()),
            false => Err(error!(
                Shape,
                "a block of shape {} does not line up with shape {} on rank {}",
                Tuple(block),
                Tuple(&first),
                partition.first_holder
            )),
        })?;
        let mut shape = first;
        shape[axis] = partition.total;
        Ok((shape, partition.start..partition.start + block[axis]))
    }

    /// How much a compressed matrix needs is not known, so [`fill`](Self::fill) sees to that.
    fn secure_room(&self, arrays: &[(usize, &ElementType)]) -> Result<()> {
        if self.settings.storage.compression.is_some() {
            return Ok(());
        }
        let size = |&(len, element): &(usize, &ElementType)| {
            (len as u64).saturating_mul(element.size() as u64)
        };
        secure_room(self.team, self.file, arrays.iter().map(size).fold(0, u64::saturating_add))
    }

    fn fill(&self, array: &Array, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let (team, dataset) = (self.team, array.node().expect("a new dataset"));
        if array.filters().is_empty() {
            return team.transfer(dataset, Access::Write, || Ok(()), write);
        }
        let (ranks, file, bytes) =
            (team.clone(), self.file.clone(), array.collective_call_bytes(team.size()));
        team.transfer(
            dataset,
            Access::WriteChunks,
            move || secure_room(&ranks, &file, bytes),
            write,
        )
    }

    fn dense(&self, block: View, form: &Form, axis: usize) -> Result<(Node, Range<usize>)> {
        let Settings { order, storage, progress, .. } = self.settings;
        ensure!(!block.shape().is_empty(), Shape, "a scalar has no rows or columns");
        let (block, axis) = match block.shape() {
            [_] if axis == usize::from(form.is_row()) => (block, 0),
            [_] => (block.with_unit_axis(axis), axis),
            _ => (block, axis),
        };
        let convention = self.target.convention;
        convention.check_rank(block.shape().len())?;
        let layout = self
            .team
            .agree(convention.dense_layout(block.element_type(), order.unwrap_or(form.order())))?;
        self.team.check_same(
            ErrorKind::Type,
            "the stored order",
            format_args!("{:?}", layout.order),
        )?;
        let (shape, range) = self.join(block.shape(), axis)?;
        self.target.check(&shape, block.element_type())?;
        self.secure_room(&[(View::len_of(&shape), &layout.element)])?;
        let array =
            self.team.agree_after_io(Array::create(self.file, &layout.spec(&shape, storage)))?;
        let mut origin = vec![0; shape.len()];
        origin[axis] = range.start;
        self.fill(&array, || match block.is_empty() {
            true => Ok(()),
            false => layout.write_block(&array, &origin, &block, progress.as_ref()),
        })?;
        let dataset = convention.finish_dense(array.into_node(), &layout, &shape, form.is_row());
        Ok((self.team.agree_after_io(dataset)?, range))
    }

    fn sparse(&self, block: &SparseView) -> Result<(Node, Range<usize>)> {
        let (team, convention) = (self.team, self.target.convention);
        let (shape, columns) = self.join(&block.shape(), 1)?;
        let shape = [shape[0], shape[1]];
        self.target.check(&shape, block.element_type())?;
        // Sorting may copy the block, so the totals are checked first.
        let given = team.partition(team.agree(block.count_entries())?)?.total;
        let largest = given.max(shape[0]).max(shape[1]);
        let layout =
            convention.sparse_layout(block.element_type(), Orientation::Columns, largest)?;
        layout.check(shape, given)?;
        let copy = block.copy_unless_sorted(Orientation::Columns);
        let copy = team.agree(
            copy.map_err(|error| error.map_position(|at| vec![at[0], columns.start + at[1]])),
        )?;
        let block = copy.as_ref().map_or_else(|| block.clone(), |copy| copy.view());
        let count = team.agree(block.count_entries())?;
        let entries = team.partition(count)?;
        let share = Share {
            block: &block,
            lanes_before: columns.start,
            entries_before: entries.start,
            is_first: team.rank() == 0,
        };

        self.secure_room(&[
            (entries.total, &layout.element),
            (entries.total, &layout.index),
            (shape[1] + 1, &layout.pointer),
        ])?;
        let group = team.agree_after_io(self.file.unnamed_group())?;
        let [values, indices, pointers] = &team.agree_after_io(layout.create(
            &group,
            shape[1],
            entries.total,
            &self.settings.storage,
        ))?;
        let monitor = Monitor::new(self.settings.progress.as_ref(), 2 * count);
        let context = Context { monitor: monitor.as_ref(), ..Context::default() };
        self.fill(values, || share.write_values(values, context))?;
        self.fill(indices, || share.write_indices(indices, context))?;
        self.fill(pointers, || share.write_pointers(pointers))?;
        team.agree_after_io(
            layout
                .link(&group, [values, indices, pointers])
                .and_then(|()| convention.finish_sparse(&group, &layout, shape, entries.total)),
        )?;
        Ok((group, columns))
    }
}
