//! A mapper's matrices, each of its own size: column-major `values`, `stops` and `shape`. Vectors
//! need no `shape`, and are ragged as a `Vec` is.

use std::marker::PhantomData;

use h5la_core::Result;
use h5la_core::mapper::{ContiguousOwned, Fill};
use h5la_core::storage::{ensure, error};

use super::ragged;
use crate::layout::{VALUES, kind};
use crate::{Batch, Layout, Schema, limits};

pub(super) struct Shaped<M, L> {
    /// `None` if each value has its own.
    rank: Option<usize>,
    matrix: PhantomData<fn(M, L)>,
}

impl<M: ContiguousOwned<L>, L> Shaped<M, L> {
    pub fn new() -> Self {
        Self { rank: M::form().extents().map(<[_]>::len), matrix: PhantomData }
    }
}

pub(super) fn push_shape(shape: &[usize], batch: &mut Batch) -> Result<()> {
    shape.iter().try_for_each(|&len| {
        batch.push_values(&[
            i64::try_from(len).map_err(|_| error!(Overflow, "an axis of {len} is too long"))?
        ])
    })
}

pub(super) fn to_shape(stored: &[i64]) -> Result<Vec<usize>> {
    let shape = stored.iter().map(|&len| usize::try_from(len)).collect::<Result<_, _>>();
    shape.map_err(|_| error!(Corrupt, "the shape has a negative extent"))
}

pub(crate) fn check_shape(shape: &[usize], values: usize) -> Result<()> {
    ensure!(shape.len() <= limits::RANK, Limit, "the shape has {} axes", shape.len());
    let len = shape.iter().fold(1usize, |len, &extent| len.saturating_mul(extent));
    ensure!(len == values, Corrupt, "the shape {shape:?} does not fit {values} values");
    Ok(())
}

impl<M: ContiguousOwned<L> + 'static, L: 'static> Schema for Shaped<M, L> {
    type Value = M;

    fn layout(&self) -> Layout {
        let (values, extent) = (Layout::scalar::<M::Elem>(), Layout::scalar::<i64>());
        let shape = match self.rank {
            Some(1) => return ragged::layout(values).labelled::<M>(),
            Some(rank) => extent.dense(&[rank]),
            None => ragged::layout(extent),
        };
        Layout::group(kind::SHAPED)
            .with_items(VALUES, values)
            .with_member("shape", shape)
            .labelled::<M>()
    }

    fn encode(&self, matrix: &M, batch: &mut Batch) -> Result<()> {
        let view = matrix.strided().into_view();
        check_shape(view.shape(), view.len())?;
        batch.end_run(view.len());
        match self.rank {
            Some(1) => {}
            Some(_) => push_shape(view.shape(), batch.member_mut(1))?,
            None => {
                batch.member_mut(1).end_run(view.shape().len());
                push_shape(view.shape(), batch.member_mut(1).member_mut(0))?;
            }
        }
        batch.member_mut(0).push_view(&view.reversed())
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<M> {
        let run = batch.run(index)?;
        let shape = match self.rank {
            Some(1) => vec![run.len()],
            Some(rank) => to_shape(batch.member(1).values(index * rank..(index + 1) * rank)?)?,
            None => to_shape(batch.member(1).member(0).values(batch.member(1).run(index)?)?)?,
        };
        check_shape(&shape, run.len())?;
        Fill::from_column_major(batch.member(0).values(run)?, &shape)
    }
}
