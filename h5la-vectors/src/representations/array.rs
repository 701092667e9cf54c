//! Arrays, and vectors of a declared length: dense if their items are a column, and otherwise a
//! record with numbered fields.

use std::any::type_name;
use std::mem::MaybeUninit;
use std::ops::Range;

use h5la_core::Result;
use h5la_core::storage::{ensure, error};

use super::record::{Field, Fields};
use crate::inert::Inert;
use crate::plain::Inlined;
use crate::{
    Batch, BoxSchema, Hints, Layout, Plain, Schema, Source, Storable, Target, limits, via,
};

type Infer<T> = fn(&Hints<'_>) -> Result<BoxSchema<T>>;

/// A fixed number of items in one row. The item's index is the row's first axis, so that
/// `[[T; 3]; 2]` is a 2 x 3 matrix.
pub(super) struct Stack<T> {
    len: usize,
    items: Inlined<T>,
    item_layout: Layout,
    /// The number of values in one item.
    item_len: usize,
}

impl<T: 'static> Stack<T> {
    /// `None` if the items are not a column.
    fn new(len: usize, hints: &Hints<'_>, infer: Infer<T>) -> Result<Option<Self>> {
        let declared = hints.declared_dimensions();
        if let Some(declared) = declared {
            ensure!(
                declared.first() == Some(&len),
                Shape,
                "dimensions {declared:?} do not fit an array of {len}"
            );
        }
        let stored = hints.stored().filter(|stored| stored.column().is_some()).map(|stored| {
            let mut item = stored.clone();
            item.column.iter_mut().for_each(|column| {
                column.dimensions = column.dimensions.iter().skip(1).copied().collect()
            });
            item
        });
        let inner = declared.map(|declared| &declared[1..]).filter(|inner| !inner.is_empty());
        let items = infer(&hints.for_dense_items(inner, stored.as_ref())?)?;
        let item_layout = items.layout();
        let items = Inlined::new(items, &item_layout);
        let item_len = item_layout.column().map(|column| column.row_len());
        Ok(item_len.map(|item_len| Self { len, items, item_layout, item_len }))
    }

    pub fn of_declared_len(len: usize, hints: &Hints<'_>, infer: Infer<T>) -> Result<Self> {
        let refusal = || {
            error!(
                InvalidInput,
                "dimensions need items that are one column, not {}",
                type_name::<T>()
            )
        };
        Self::new(len, hints, infer)?.ok_or_else(refusal)
    }

    #[inline]
    fn encode_items(&self, items: &[T], batch: &mut Batch) -> Result<()> {
        ensure!(
            items.len() == self.len,
            Shape,
            "expected {} items, found {}",
            self.len,
            items.len()
        );
        if self.try_encode(items, items.len(), batch) {
            return Ok(());
        }
        if self.item_len == 1 {
            return self.items.encode_batch(items, batch);
        }
        let mut by_item = Batch::new(&self.item_layout);
        self.items.encode_batch(items, &mut by_item)?;
        batch.gather(&by_item, transposed(self.len, self.item_len))
    }

    /// Adds each `len` items as a row, if they are plain.
    #[inline(always)]
    fn try_encode(&self, items: &[T], len: usize, batch: &mut Batch) -> bool {
        self.items.plain.as_ref().is_some_and(|plain| plain.try_encode_stacks(items, len, batch))
    }

    /// Fills all of `items` from rows of `len` items, if they are plain.
    #[inline(always)]
    fn try_decode(
        &self,
        batch: &Batch,
        index: usize,
        len: usize,
        items: &mut [MaybeUninit<T>],
    ) -> bool {
        self.items
            .plain
            .as_ref()
            .is_some_and(|plain| plain.try_decode_stacks(batch, index, len, items))
    }
}

/// The indices of a row-major matrix, in column-major order.
fn transposed(rows: usize, cols: usize) -> impl Iterator<Item = usize> {
    (0..cols).flat_map(move |col| (0..rows).map(move |row| row * cols + col))
}

impl<T: 'static> Schema for Stack<T> {
    type Value = Vec<T>;

    fn layout(&self) -> Layout {
        self.item_layout.clone().dense(&[self.len]).labelled::<Vec<T>>()
    }

    fn encode(&self, items: &Vec<T>, batch: &mut Batch) -> Result<()> {
        self.encode_items(items, batch)
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<Vec<T>> {
        let (mut items, first) = (Vec::new(), index * self.len * self.item_len);
        limits::reserve(&mut items, self.len)?;
        if self.try_decode(batch, index, self.len, &mut items.spare_capacity_mut()[..self.len]) {
            // SAFETY: that many were just filled.
            unsafe { items.set_len(self.len) };
        } else if self.item_len == 1 {
            self.items.decode_batch(batch, first..first + self.len, &mut items)?;
        } else {
            let mut by_item = Batch::new(&self.item_layout);
            by_item
                .gather(batch, transposed(self.item_len, self.len).map(|offset| first + offset))?;
            self.items.decode_batch(&by_item, 0..self.len, &mut items)?;
        }
        Ok(items)
    }
}

struct Array<T, const N: usize>(Stack<T>);

fn to_array<T, const N: usize>(items: Vec<T>) -> Result<[T; N]> {
    items
        .try_into()
        .map_err(|items: Vec<T>| error!(Shape, "expected {N} items, found {}", items.len()))
}

impl<T: 'static, const N: usize> Schema for Array<T, N> {
    type Value = [T; N];

    fn layout(&self) -> Layout {
        self.0.layout().labelled::<[T; N]>()
    }

    #[inline]
    fn encode(&self, items: &[T; N], batch: &mut Batch) -> Result<()> {
        self.0.encode_items(items, batch)
    }

    #[inline]
    fn decode(&self, batch: &Batch, index: usize) -> Result<[T; N]> {
        let mut items = [const { MaybeUninit::uninit() }; N];
        if self.0.try_decode(batch, index, N, &mut items) {
            // SAFETY: all were just filled.
            return Ok(unsafe { (&raw const items).cast::<[T; N]>().read() });
        }
        to_array(self.0.decode(batch, index)?)
    }

    fn encode_batch(&self, arrays: &[[T; N]], batch: &mut Batch) -> Result<()> {
        if self.0.try_encode(arrays.as_flattened(), N, batch) {
            return Ok(());
        }
        arrays.iter().try_for_each(|items| self.encode(items, batch))
    }

    fn decode_batch(
        &self,
        batch: &Batch,
        mut range: Range<usize>,
        arrays: &mut Vec<[T; N]>,
    ) -> Result<()> {
        limits::reserve(arrays, range.len())?;
        let room = arrays.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: there is room for that many arrays, which are counted only once they are filled.
        unsafe {
            if self.0.try_decode(
                batch,
                range.start,
                N,
                std::slice::from_raw_parts_mut(room, range.len() * N),
            ) {
                arrays.set_len(arrays.len() + range.len());
                return Ok(());
            }
        }
        range.try_for_each(|index| self.decode(batch, index).map(|array| arrays.push(array)))
    }

    fn inert(&self) -> Option<Inert<[T; N]>> {
        // SAFETY: it is an array of inert items.
        self.0.items.inert().and_then(|_| unsafe { Inert::new() })
    }

    fn plain(&self) -> Option<Plain<[T; N]>> {
        self.0.items.plain().filter(|_| self.0.item_len == 1).map(Plain::array)
    }
}

fn numbered<T: 'static, const N: usize>(
    hints: &Hints<'_>,
    infer: Infer<T>,
) -> Result<BoxSchema<[T; N]>> {
    let mut record = Fields::<[T; N]>::tuple(hints)?;
    let fields = (1..=N)
        .map(|number| record.add(&number.to_string(), infer))
        .collect::<Result<Vec<Field<T>>>>()?;
    Ok(record.finish(
        fields,
        |fields, items, batch| {
            fields.iter().zip(items).try_for_each(|(field, item)| field.encode(item, batch))
        },
        |fields, batch, index| {
            to_array(fields.iter().map(|field| field.decode(batch, index)).collect::<Result<_>>()?)
        },
    ))
}

impl<T: Storable<L>, L, const N: usize> Storable<via::Sequence<L>> for [T; N] {
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>> {
        let may_be_dense = N > 0 && hints.stored().is_none_or(|stored| stored.column().is_some());
        match if may_be_dense { Stack::new(N, hints, T::schema)? } else { None } {
            Some(stack) => Ok(Box::new(Array(stack))),
            None => numbered(hints, T::schema),
        }
    }

    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        T::write_sequence(self, target)
    }

    fn read_field(source: &Source<'_>) -> Result<Self> {
        to_array(T::read_sequence(source)?)
    }

    fn write_sequence(rows: &[Self], target: &Target<'_>) -> Result<()> {
        T::write_rows(rows, target)
    }

    fn read_sequence(source: &Source<'_>) -> Result<Vec<Self>> {
        T::read_rows(source)
    }
}
