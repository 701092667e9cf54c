//! Decoding into a [`Value`] by the stored layout alone.

use std::mem::MaybeUninit;
use std::ops::Range;

use h5la_core::storage::{ensure, error};
use h5la_core::{ElementType, Result, f16};

use crate::layout::{Column, Layout, codec, in_field, kind};
use crate::representations::{constant, enumeration, optional, shaped, sparse, text};
use crate::{Batch, BoxSchema, Hints, Schema, Value, limits};

/// The schema of an [`UntypedVec`](crate::UntypedVec).
pub(crate) struct Dynamic(Layout);

impl Dynamic {
    pub fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Value>> {
        hints.refuse_dimensions::<Value>()?;
        Ok(Box::new(Self(hints.stored().expect("the vector is being opened").clone())))
    }
}

impl Schema for Dynamic {
    type Value = Value;

    fn layout(&self) -> Layout {
        self.0.clone()
    }

    fn encode(&self, _: &Value, _: &mut Batch) -> Result<()> {
        Err(error!(InvalidInput, "an untyped vector cannot append"))
    }

    fn decode(&self, batch: &Batch, index: usize) -> Result<Value> {
        decode(&self.0, batch, index)
    }
}

fn each(range: Range<usize>, mut decode: impl FnMut(usize) -> Result<Value>) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    limits::reserve(&mut values, range.len())?;
    for index in range {
        values.push(decode(index)?);
    }
    Ok(values)
}

fn decode(layout: &Layout, batch: &Batch, index: usize) -> Result<Value> {
    if let Some(column) = layout.column() {
        if column.dimensions.is_empty() {
            return cell(layout, column, batch, index);
        }
        let len = column.row_len();
        return Ok(array(
            column.dimensions.clone(),
            each(index * len..(index + 1) * len, |at| cell(layout, column, batch, at))?,
        ));
    }
    match (layout.kind(), layout.members(), layout.note(constant::VALUE_NOTE)) {
        (kind::CONSTANT, _, Some(value)) => return Ok(Value::Name(value.to_owned())),
        (kind::BLOB, ..) => {
            return Ok(Value::Bytes(batch.member(0).values(batch.run(index)?)?.to_vec()));
        }
        (kind::OPTIONAL, [item], _) if item.per_item => {
            return optional::item(batch, index)?
                .map_or(Ok(Value::None), |at| decode(&item.layout, batch.member(0), at));
        }
        _ => {}
    }
    let fields = layout.members().iter().zip(&batch.members).map(|(member, values)| {
        let value = match member.per_item {
            true => each(batch.run(index)?, |item| decode(&member.layout, values, item))
                .map(Value::List),
            false => decode(&member.layout, values, index),
        };
        Ok((member.name.clone(), value.map_err(|error| in_field(&member.name, error))?))
    });
    let mut fields = fields.collect::<Result<Vec<_>>>()?;
    match (layout.kind(), fields.as_mut_slice()) {
        (kind::RAGGED, [(_, Value::List(items))]) => Ok(Value::List(std::mem::take(items))),
        (kind::SHAPED, [(_, Value::List(values)), (_, shape)]) => {
            let shape = sizes(shape, "shape")?;
            shaped::check_shape(&shape, values.len())?;
            Ok(array(shape, std::mem::take(values)))
        }
        (kind::SPARSE, [(_, Value::List(data)), (_, rows), (_, pointers), (_, shape)]) => entries(
            std::mem::take(data),
            &sizes(rows, "indices")?,
            &sizes(pointers, "indptr")?,
            &sizes(shape, "shape")?,
        ),
        _ => Ok(Value::Record(fields)),
    }
}

fn array(shape: Vec<usize>, values: Vec<Value>) -> Value {
    if shape.len() == 1 { Value::List(values) } else { Value::Array { shape, values } }
}

fn sizes(list: &Value, name: &str) -> Result<Vec<usize>> {
    let size = |value: &Value| {
        if let Value::Integer(size) = *value { usize::try_from(size).ok() } else { None }
    };
    let sizes =
        if let Value::List(values) = list { values.iter().map(size).collect() } else { None };
    sizes.ok_or_else(|| error!(Corrupt, "`{name}` holds {}, which are not sizes", list.abridged(8)))
}

fn entries(data: Vec<Value>, rows: &[usize], pointers: &[usize], shape: &[usize]) -> Result<Value> {
    let &[height, width] = shape else { return Err(error!(Corrupt, "`shape` is {shape:?}")) };
    sparse::check_pointers(pointers.iter().copied(), width, data.len())?;
    ensure!(
        rows.len() == data.len() && rows.iter().all(|&row| row < height),
        Corrupt,
        "`indices` does not fit the shape"
    );
    let columns = pointers
        .windows(2)
        .enumerate()
        .flat_map(|(col, ends)| std::iter::repeat_n(col, ends[1] - ends[0]));
    let entries =
        rows.iter().zip(columns).zip(data).map(|((&row, col), value)| (row, col, value)).collect();
    Ok(Value::Sparse { shape: [height, width], entries })
}

/// One of a column's values.
fn cell(layout: &Layout, column: &Column, batch: &Batch, index: usize) -> Result<Value> {
    if column.element == ElementType::Text {
        return Ok(Value::Text(batch.text(index)?.to_owned()));
    }
    // SAFETY: a batch holds only valid values of its column's type.
    let value = unsafe {
        element(&column.element, &batch.buffer.as_slice()[index * column.element.size()..])
    };
    match (value, layout.codec()) {
        (Value::Integer(code), codec::CHAR) => text::character(code).map(Value::Char),
        (Value::Integer(number), codec::ENUM) => {
            let name = layout.note(&enumeration::variant_note(number));
            Ok(name.map_or(Value::Integer(number), |name| Value::Name(name.to_owned())))
        }
        (value, _) => Ok(value),
    }
}

/// # Safety
///
/// `bytes` starts with a valid value of that type.
unsafe fn element(of: &ElementType, bytes: &[MaybeUninit<u8>]) -> Value {
    macro_rules! read {
        ($type:ty) => {
            // SAFETY: by the caller's word.
            unsafe { bytes[..size_of::<$type>()].as_ptr().cast::<$type>().read_unaligned() }
        };
    }
    // SAFETY: the parts of a valid value are valid.
    let part = |of, offset: usize| unsafe { element(of, &bytes[offset..]) };
    match of {
        ElementType::Bool => Value::Bool(read!(bool)),
        ElementType::I8 => Value::Integer(read!(i8).into()),
        ElementType::I16 => Value::Integer(read!(i16).into()),
        ElementType::I32 => Value::Integer(read!(i32).into()),
        ElementType::I64 => Value::Integer(read!(i64).into()),
        ElementType::U8 => Value::Integer(read!(u8).into()),
        ElementType::U16 => Value::Integer(read!(u16).into()),
        ElementType::U32 => Value::Integer(read!(u32).into()),
        ElementType::U64 => Value::Integer(read!(u64).into()),
        ElementType::F16 => Value::Float32(read!(f16).into()),
        ElementType::F32 => Value::Float32(read!(f32)),
        ElementType::F64 => Value::Float(read!(f64)),
        ElementType::ComplexF32 => {
            let [real, imaginary] = read!([f32; 2]);
            Value::Complex(real.into(), imaginary.into())
        }
        ElementType::ComplexF64 => {
            let [real, imaginary] = read!([f64; 2]);
            Value::Complex(real, imaginary)
        }
        ElementType::Array(item, len) => {
            Value::List((0..*len).map(|index| part(item, index * item.size())).collect())
        }
        ElementType::Compound(compound) => Value::Record(
            compound
                .fields
                .iter()
                .map(|field| (field.name.clone(), part(&field.element, field.offset)))
                .collect(),
        ),
        other => Value::Name(other.to_string()),
    }
}
