//! Structs and tuples: a group with a member for each field.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use h5la_core::Result;

use crate::inert::{Inert, run_len, runs};
use crate::layout::{in_field, kind};
use crate::plain::Inlined;
use crate::{Batch, BoxSchema, Hints, Layout, Schema, limits};

/// Builds the schema of a record, one field at a time. `#[derive(Record)]` expands to this.
pub struct Fields<'a, T> {
    hints: Hints<'a>,
    layout: Layout,
    /// Whether every field so far is.
    is_inert: bool,
    record: PhantomData<T>,
}

/// One field of a record: its schema and its place.
pub struct Field<F> {
    name: String,
    position: usize,
    schema: Inlined<F>,
}

/// The functions are type parameters, so that they are inlined into the loops over a batch.
struct Record<S, E, D, F> {
    layout: Layout,
    is_inert: bool,
    fields: S,
    encode: E,
    decode: D,
    /// Decodes many inert values, or gives up.
    fill: F,
}

impl<'a, T: 'static> Fields<'a, T> {
    /// Starts a record of type `T`.
    pub fn new(hints: &Hints<'a>) -> Result<Self> {
        hints.refuse_dimensions::<T>()?;
        let layout =
            Layout::group(kind::RECORD).labelled::<T>().with_codec("HDF5Vectors.StructCodec");
        Ok(Self { hints: *hints, layout, is_inert: true, record: PhantomData })
    }

    /// Names the record as a tuple, for Julia.
    pub(crate) fn tuple(hints: &Hints<'a>) -> Result<Self> {
        let fields = Self::new(hints)?;
        Ok(Self { layout: fields.layout.with_codec("HDF5Vectors.TupleCodec"), ..fields })
    }

    /// Adds a field, with the schema that `infer` gives for the field's own hints.
    pub fn add<F: 'static>(
        &mut self,
        name: &str,
        infer: impl FnOnce(&Hints<'_>) -> Result<BoxSchema<F>>,
    ) -> Result<Field<F>> {
        let schema = infer(&self.hints.member(name)?).map_err(|error| in_field(name, error))?;
        let position = self.layout.members().len();
        let layout = std::mem::replace(&mut self.layout, Layout::group(kind::RECORD));
        let field_layout = schema.layout();
        let schema = Inlined::new(schema, &field_layout);
        self.is_inert &= schema.inert().is_some();
        self.layout = layout.with_member(name, field_layout);
        Ok(Field { name: name.to_owned(), position, schema })
    }

    /// Completes the schema. `fields` holds what [`add`](Self::add) returned, and the two
    /// functions take a value apart and put it together. With no field, the record is a constant.
    pub fn finish<S: Send + Sync + 'static>(
        self,
        fields: S,
        encode: impl Fn(&S, &T, &mut Batch) -> Result<()> + Send + Sync + 'static,
        decode: impl Fn(&S, &Batch, usize) -> Result<T> + Send + Sync + 'static,
    ) -> BoxSchema<T> {
        let encode_all = move |fields: &S, values: &[T], batch: &mut Batch| {
            values.iter().try_for_each(|value| encode(fields, value, batch))
        };
        // SAFETY: the record is not taken to be inert.
        unsafe {
            Self { is_inert: false, ..self }.finish_by_columns(
                fields,
                encode_all,
                decode,
                |_, _, _, _| None,
            )
        }
    }

    /// As [`finish`](Self::finish), with functions that take many values apart, and that fill
    /// room with those from an index on.
    ///
    /// # Safety
    ///
    /// If the fields that were added are inert, a `T` holds nothing else, and `fill` gives `Some`
    /// only once it has set each of them in all of its room.
    #[doc(hidden)]
    pub unsafe fn finish_by_columns<S: Send + Sync + 'static>(
        self,
        fields: S,
        encode: impl Fn(&S, &[T], &mut Batch) -> Result<()> + Send + Sync + 'static,
        decode: impl Fn(&S, &Batch, usize) -> Result<T> + Send + Sync + 'static,
        fill: impl Fn(&S, &Batch, usize, &mut [MaybeUninit<T>]) -> Option<()> + Send + Sync + 'static,
    ) -> BoxSchema<T> {
        let is_empty = self.layout.members().is_empty();
        let layout = if is_empty { super::constant::layout::<T>() } else { self.layout };
        Box::new(Record { layout, is_inert: self.is_inert, fields, encode, decode, fill })
    }
}

impl<F: 'static> Field<F> {
    /// Adds the field's value to the record's batch.
    #[inline(always)]
    pub fn encode(&self, value: &F, record: &mut Batch) -> Result<()> {
        let batch = record.member_mut(self.position);
        self.schema.encode(value, batch).map_err(|error| in_field(&self.name, error))
    }

    /// Adds this field of each value to the record's batch.
    #[doc(hidden)]
    #[inline(always)]
    pub fn encode_column<T>(
        &self,
        values: &[T],
        field: impl Fn(&T) -> &F,
        record: &mut Batch,
    ) -> Result<()> {
        if let [value] = values {
            return self.encode(field(value), record);
        }
        let (fields, batch) = (values.iter().map(field), record.member_mut(self.position));
        self.schema.encode_each(fields, batch).map_err(|error| in_field(&self.name, error))
    }

    /// Sets this inert field, which lies at `offset`, in the values from index `first` on.
    #[doc(hidden)]
    #[inline(always)]
    pub fn fill_column<T>(
        &self,
        record: &Batch,
        first: usize,
        room: &mut [MaybeUninit<T>],
        offset: usize,
    ) -> Option<()> {
        assert!(size_of::<T>().checked_sub(offset) >= Some(size_of::<F>()));
        let (batch, range) = (record.member(self.position), first..first + room.len());
        let mut decoded = Vec::new();
        let fields = match self.schema.plain.as_ref().and_then(|plain| plain.rows(batch)) {
            Some(rows) => rows.get(range)?,
            None => {
                self.schema.decode_batch(batch, range, &mut decoded).ok().map(|()| &decoded[..])?
            }
        };
        assert_eq!(fields.len(), room.len());
        for (value, field) in room.iter_mut().zip(fields) {
            // SAFETY: the field's bytes lie within the value's, which stay uninitialised to Rust.
            unsafe {
                let place = value.as_mut_ptr().cast::<u8>().add(offset);
                place.copy_from_nonoverlapping(std::ptr::from_ref(field).cast(), size_of::<F>());
            }
        }
        Some(())
    }

    /// Rebuilds the field of one element of the record's batch.
    #[inline(always)]
    pub fn decode(&self, record: &Batch, index: usize) -> Result<F> {
        let batch = record.member(self.position);
        self.schema.decode(batch, index).map_err(|error| in_field(&self.name, error))
    }
}

impl<T, S, E, D, F> Schema for Record<S, E, D, F>
where
    S: Send + Sync + 'static,
    E: Fn(&S, &[T], &mut Batch) -> Result<()> + Send + Sync + 'static,
    D: Fn(&S, &Batch, usize) -> Result<T> + Send + Sync + 'static,
    F: Fn(&S, &Batch, usize, &mut [MaybeUninit<T>]) -> Option<()> + Send + Sync + 'static,
{
    type Value = T;

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    #[inline(always)]
    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        (self.encode)(&self.fields, std::slice::from_ref(value), batch)
    }

    fn encode_batch(&self, values: &[T], batch: &mut Batch) -> Result<()> {
        values.chunks(run_len::<T>()).try_for_each(|run| (self.encode)(&self.fields, run, batch))
    }

    fn decode_batch(&self, batch: &Batch, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        limits::reserve(values, range.len())?;
        let is_inert = self.inert().is_some();
        runs::<T>(range).try_for_each(|mut run| {
            let room = &mut values.spare_capacity_mut()[..run.len()];
            if is_inert
                && run.len() > 1
                && (self.fill)(&self.fields, batch, run.start, room).is_some()
            {
                // SAFETY: by the word of the caller of `finish_by_columns`.
                unsafe { values.set_len(values.len() + run.len()) };
                return Ok(());
            }
            // This also finds the first error.
            run.try_for_each(|index| self.decode(batch, index).map(|value| values.push(value)))
        })
    }

    fn inert(&self) -> Option<Inert<T>> {
        // SAFETY: by the word of the caller of `finish_by_columns`.
        self.is_inert.then(|| unsafe { Inert::new() })?
    }

    #[inline(always)]
    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        (self.decode)(&self.fields, batch, index)
    }
}
