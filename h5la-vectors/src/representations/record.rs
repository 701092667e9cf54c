//! Structs and tuples: a group with a member for each field.

use std::marker::PhantomData;

use h5la_core::Result;

use crate::layout::{in_field, kind};
use crate::plain::Inlined;
use crate::{Batch, BoxSchema, Hints, Layout, Schema};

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
    schema: Inlined<F>,
}

/// The two functions are type parameters, so that they are inlined into the loops over a batch.
struct Record<S, E, D> {
    layout: Layout,
    fields: S,
    encode: E,
    decode: D,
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
        let schema = Inlined::new(schema, &field_layout);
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
        self.schema.encode(value, batch).map_err(|error| in_field(&self.name, error))
    }

    /// Rebuilds the field of one element of the record's batch.
    #[inline(always)]
    pub fn decode(&self, record: &Batch, index: usize) -> Result<F> {
        let batch = record.member(self.position);
        self.schema.decode(batch, index).map_err(|error| in_field(&self.name, error))
    }
}

impl<T, S, E, D> Schema for Record<S, E, D>
where
    S: Send + Sync + 'static,
    E: Fn(&S, &T, &mut Batch) -> Result<()> + Send + Sync + 'static,
    D: Fn(&S, &Batch, usize) -> Result<T> + Send + Sync + 'static,
{
    type Value = T;

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    #[inline(always)]
    fn encode(&self, value: &T, batch: &mut Batch) -> Result<()> {
        (self.encode)(&self.fields, value, batch)
    }

    #[inline(always)]
    fn decode(&self, batch: &Batch, index: usize) -> Result<T> {
        (self.decode)(&self.fields, batch, index)
    }
}
