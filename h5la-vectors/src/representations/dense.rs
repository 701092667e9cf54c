//! A mapper's matrices, of static or declared dimensions: one column of column-major frames.

use std::any::type_name;
use std::marker::PhantomData;

use h5la_core::Result;
use h5la_core::mapper::{ContiguousOwned, Fill};
use h5la_core::storage::ensure;

use super::shaped::Shaped;
use crate::{
    Batch, BoxSchema, Hints, Layout, Plain, Schema, Source, Storable, StorableDense, Target, via,
};

struct Dense<M, L> {
    dimensions: Vec<usize>,
    len: usize,
    /// Whether an `M` is nothing but its frame, as nalgebra's static matrices are.
    is_flat: bool,
    matrix: PhantomData<fn(M, L)>,
}

impl<M: ContiguousOwned<L> + 'static, L: 'static> Dense<M, L> {
    fn new(dimensions: Vec<usize>, is_static: bool) -> Self {
        let len = dimensions.iter().fold(1usize, |len, &extent| len.saturating_mul(extent));
        let is_flat = is_static && Self::probe_is_flat(&dimensions, len);
        Self { dimensions, len, is_flat, matrix: PhantomData }
    }

    /// Builds one matrix, to see whether its elements are all of its bytes, in a frame's order.
    fn probe_is_flat(dimensions: &[usize], len: usize) -> bool {
        const LARGEST_PROBE: usize = 64 << 10;
        let bytes = len.saturating_mul(size_of::<M::Elem>());
        let is_possible = bytes == size_of::<M>()
            && align_of::<M>() == align_of::<M::Elem>()
            && !std::mem::needs_drop::<M>();
        if !is_possible || !(1..=LARGEST_PROBE).contains(&bytes) {
            return false;
        }
        let mut zeros = Batch::new(&Layout::scalar::<M::Elem>());
        zeros.buffer.extend(&vec![0u8; bytes]);
        let probe =
            zeros.values(0..len).and_then(|zeros| Fill::from_column_major(zeros, dimensions));
        probe.is_ok_and(|probe: M| {
            probe.strided().into_view().reversed().packed_start() == Some((&raw const probe).cast())
        })
    }
}

impl<M: ContiguousOwned<L> + 'static, L: 'static> Schema for Dense<M, L> {
    type Value = M;

    fn layout(&self) -> Layout {
        Layout::scalar::<M::Elem>().dense(&self.dimensions).labelled::<M>()
    }

    fn encode(&self, matrix: &M, batch: &mut Batch) -> Result<()> {
        if self.is_flat {
            batch.expect::<M::Elem>()?;
            batch.buffer.extend(std::slice::from_ref(matrix));
            return Ok(());
        }
        let view = matrix.strided().into_view();
        ensure!(
            view.shape() == self.dimensions,
            Shape,
            "expected dimensions {:?}, found {:?}",
            self.dimensions,
            view.shape()
        );
        batch.push_view(&view.reversed())
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<M> {
        let range = index * self.len..(index + 1) * self.len;
        if self.is_flat {
            // SAFETY: an `M` is just these values, and its mapper builds one from any values.
            return Ok(unsafe { batch.values::<M::Elem>(range)?.as_ptr().cast::<M>().read() });
        }
        Fill::from_column_major(batch.values(range)?, &self.dimensions)
    }

    fn plain(&self) -> Option<Plain<M>> {
        // SAFETY: the probe found that.
        self.is_flat.then(|| unsafe { Plain::made_of::<M::Elem>() })
    }
}

#[diagnostic::do_not_recommend]
impl<M: StorableDense<L> + 'static, L: 'static> Storable<via::Dense<L>> for M {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<M>> {
        let form = M::form();
        let fits = |dimensions: &&[usize]| {
            let agree = |fixed: &[Option<usize>]| {
                fixed.iter().zip(*dimensions).all(|(fixed, &len)| fixed.unwrap_or(len) == len)
            };
            form.extents().is_none_or(|fixed| fixed.len() == dimensions.len() && agree(fixed))
        };
        if let Some(declared) = hints.declared_dimensions() {
            ensure!(
                fits(&declared),
                Shape,
                "dimensions {declared:?} do not fit {}",
                type_name::<M>()
            );
        }
        let fixed =
            form.extents().and_then(|extents| extents.iter().copied().collect::<Option<Vec<_>>>());
        Ok(match (fixed.filter(|fixed| !fixed.contains(&0)), hints.dimensions().filter(fits)) {
            (Some(fixed), _) => Box::new(Dense::<M, L>::new(fixed, true)),
            (None, Some(dimensions)) => Box::new(Dense::<M, L>::new(dimensions.to_vec(), false)),
            (None, None) => Box::new(Shaped::<M, L>::new()),
        })
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        target.write::<M, h5la_core::via::Dense<L>>(self)
    }

    fn read_field(source: &Source<'_>) -> Result<M> {
        source.read::<M, h5la_core::via::Dense<L>>()
    }
}
