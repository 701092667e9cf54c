//! Structs and tuples: a group with a member for each field.

use std::marker::PhantomData;

use h5la_core::Result;

use crate::error::in_field;
use crate::layout::kind;
use crate::{Batch, BoxSchema, Hints, Layout, Plain, Schema};

/// Builds the schema of a record, one field at a time. `#[derive(Record)]` expands to this.
pub struct Fields<'a, T> {
    hints: Hints<'a>,
    layout: Layout,
    record: PhantomData<T>,
}

/// One field of a record: its schema and its place.
pub struct Field<F> {
    name: String,
    position: usize,
    schema: BoxSchema<F>,
    /// Spares the commonest fields a call through `schema`.
    plain: Option<Plain<F>>,
}

struct Record<T, S> {
    layout: Layout,
    fields: S,
    encode: fn(&S, &T, &mut Batch) -> Result<()>,
    decode: fn(&S, &Batch, usize) -> Result<T>,
}

impl<'a, T: 'static> Fields<'a, T> {
    /// Starts a record of type `T`.
    pub fn new(hints: &Hints<'a>) -> Result<Self> {
        hints.refuse_dimensions::<T>()?;
        let layout =
            Layout::group(kind::RECORD).labelled::<T>().with_codec("HDF5Vectors.StructCodec");
        Ok(Self { hints: *hints, layout, record: PhantomData })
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
        let plain = schema.plain().filter(|plain| plain.fits(&field_layout));
        self.layout = layout.with_member(name, field_layout);
        Ok(Field { name: name.to_owned(), position, schema, plain })
    }

    /// Completes the schema. `fields` holds what [`add`](Self::add) returned, and the two
    /// functions take a value apart and put it together. With no field, the record is a constant.
    pub fn finish<S: Send + Sync + 'static>(
        self,
        fields: S,
        encode: fn(&S, &T, &mut Batch) -> Result<()>,
        decode: fn(&S, &Batch, usize) -> Result<T>,
    ) -> BoxSchema<T> {
        let is_empty = self.layout.members().is_empty();
        let layout = if is_empty { super::constant::layout::<T>() } else { self.layout };
        Box::new(Record { layout, fields, encode, decode })
    }
}

impl<F: 'static> Field<F> {
    /// Adds the field's value to the record's batch.
    #[inline(always)]
    pub fn encode(&self, value: &F, record: &mut Batch) -> Result<()> {
        let batch = record.member_mut(self.position);
        if self.plain.as_ref().is_some_and(|plain| plain.try_encode(value, batch)) {
            return Ok(());
        }
        self.schema.encode(value, batch).map_err(|error| in_field(&self.name, error))
    }

    /// Rebuilds the field of one element of the record's batch.
    #[inline(always)]
    pub fn decode(&self, record: &Batch, index: usize) -> Result<F> {
        let batch = record.member(self.position);
        match self.plain.as_ref().and_then(|plain| plain.try_decode(batch, index)) {
            Some(value) => Ok(value),
            None => self.schema.decode(batch, index).map_err(|error| in_field(&self.name, error)),
        }
    }
}

impl<T: 'static, S: Send + Sync + 'static> Schema for Record<T, S> {
    type Value = T;

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        (self.encode)(&self.fields, value, batch)
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        (self.decode)(&self.fields, batch, index)
    }
}
