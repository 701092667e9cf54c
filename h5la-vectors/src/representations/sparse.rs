//! A mapper's sparse matrices, each as CSC: `data`, `indices` and `stops`, a ragged `indptr`, and
//! `shape`.

use std::marker::PhantomData;

use h5la_core::mapper::{SparseOwned, SparseRef};
use h5la_core::storage::{View, ensure, error};
use h5la_core::{ErrorKind, Orientation, Result};

use super::ragged;
use super::shaped::{push_shape, to_shape};
use crate::layout::kind;
use crate::{
    Batch, BoxSchema, Hints, Layout, Schema, Source, Storable, StorableSparse, Target, via,
};

const DATA: usize = 0;
const INDICES: usize = 1;
const INDPTR: usize = 2;
const SHAPE: usize = 3;

const LARGEST: usize = u32::MAX as usize;

struct Sparse<M, L>(PhantomData<fn(M, L)>);

impl<M: SparseOwned<L> + 'static, L: 'static> Schema for Sparse<M, L> {
    type Value = M;

    fn layout(&self) -> Layout {
        Layout::group(kind::SPARSE)
            .with_items("data", Layout::scalar::<M::Elem>())
            .with_items("indices", Layout::scalar::<u32>())
            .with_member("indptr", ragged::layout(Layout::scalar::<u32>()))
            .with_member("shape", Layout::scalar::<i64>().dense(&[2]))
            .labelled::<M>()
    }

    fn encode(&self, matrix: &M, batch: &mut Batch) -> Result<()> {
        let view = matrix.sparse().into_view();
        let ([rows, cols], entries) = (view.shape(), view.count_entries()?);
        let fits = rows.max(cols).max(entries) <= LARGEST;
        ensure!(
            fits,
            Overflow,
            "{rows} x {cols} with {entries} entries is too large for 32-bit indices"
        );
        if let Some(csc) = view.sorted_lanes(Orientation::Columns)? {
            let (mut pointers, mut indices) = (Vec::<u32>::new(), Vec::<u32>::new());
            csc.copy_structure(&mut pointers, &mut indices);
            let structure = [&pointers, &indices].map(|array| View::from_slice(array));
            push_arrays(&structure[0], &structure[1], csc.values(), batch)?;
        } else {
            let csc = view.to_compressed(Orientation::Columns)?;
            push_arrays(&csc.pointers(), &csc.indices(), &csc.values(), batch)?;
        }
        push_shape(&[rows, cols], batch.member_mut(SHAPE))
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<M> {
        let (run, indptr) = (batch.run(index)?, batch.member(INDPTR));
        let shape = to_shape(batch.member(SHAPE).values(2 * index..2 * index + 2)?)?;
        ensure!(shape[0].max(shape[1]) <= LARGEST, Corrupt, "the shape {shape:?} is too large");
        let pointers = indptr.member(0).values::<u32>(indptr.run(index)?)?;
        check_pointers(pointers.iter().map(|&pointer| pointer as usize), shape[1], run.len())?;
        let (indices, data) =
            (batch.member(INDICES).values::<u32>(run.clone())?, batch.member(DATA).values(run)?);
        let csc = SparseRef::compressed(
            Orientation::Columns,
            [shape[0], shape[1]],
            pointers,
            indices,
            data,
        );
        csc.copy().map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => error!(Corrupt, "`indices`: {}", error.message()),
            _ => error,
        })
    }
}

fn push_arrays(pointers: &View, indices: &View, values: &View, batch: &mut Batch) -> Result<()> {
    batch.end_run(values.len());
    batch.member_mut(DATA).push_view(values)?;
    batch.member_mut(INDICES).push_view(indices)?;
    batch.member_mut(INDPTR).end_run(pointers.len());
    batch.member_mut(INDPTR).member_mut(0).push_view(pointers)
}

pub(crate) fn check_pointers(
    pointers: impl ExactSizeIterator<Item = usize> + Clone,
    cols: usize,
    entries: usize,
) -> Result<()> {
    let ends = (pointers.clone().next(), pointers.clone().last());
    let is_valid = pointers.len().checked_sub(1) == Some(cols)
        && ends == (Some(0), Some(entries))
        && pointers.is_sorted();
    ensure!(is_valid, Corrupt, "`indptr` does not rise from 0 to {entries} over {cols} columns");
    Ok(())
}

#[diagnostic::do_not_recommend]
impl<M: StorableSparse<L> + 'static, L: 'static> Storable<via::Sparse<L>> for M {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<M>> {
        hints.refuse_dimensions::<M>()?;
        Ok(Box::new(Sparse::<M, L>(PhantomData)))
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        target.write::<M, h5la_core::via::Sparse<L>>(self)
    }

    fn read_field(source: &Source<'_>) -> Result<M> {
        source.read::<M, h5la_core::via::Sparse<L>>()
    }
}
