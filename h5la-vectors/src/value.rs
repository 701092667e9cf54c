//! An element whose Rust type is not known.

use std::fmt;

/// An element as its stored layout describes it. It prints on one line, with control characters
/// escaped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A bool.
    Bool(bool),
    /// Any integer.
    Integer(i128),
    /// A 64-bit float.
    Float(f64),
    /// A float of 16 or 32 bits, which prints with no more digits than it has.
    Float32(f32),
    /// A complex number's real and imaginary parts.
    Complex(f64, f64),
    /// A character.
    Char(char),
    /// A string, or a JSON document.
    Text(String),
    /// An enum's variant, or a constant, as the writer spelled it.
    Name(String),
    /// A blob.
    Bytes(Vec<u8>),
    /// An absent optional value.
    None,
    /// A sequence, or an array with one axis.
    List(Vec<Value>),
    /// An array with any other number of axes.
    Array {
        /// The length of each axis, rows first.
        shape: Vec<usize>,
        /// The values, in column-major order.
        values: Vec<Value>,
    },
    /// A sparse matrix.
    Sparse {
        /// The numbers of rows and columns.
        shape: [usize; 2],
        /// The row, column and value of each stored entry.
        entries: Vec<(usize, usize, Value)>,
    },
    /// The fields of a record or a compound, or the members of a custom layout.
    Record(Vec<(String, Value)>),
}

impl Value {
    /// A record's field.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    /// Prints no more than `items` along each axis of each list and array, and `..` for the rest.
    pub fn abridged(&self, items: usize) -> impl fmt::Display {
        Abridged(self, items)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Abridged(self, usize::MAX).fmt(f)
    }
}

struct Abridged<'a>(&'a Value, usize);

impl Abridged<'_> {
    fn list(
        &self,
        f: &mut fmt::Formatter<'_>,
        len: usize,
        mut item: impl FnMut(&mut fmt::Formatter<'_>, usize) -> fmt::Result,
    ) -> fmt::Result {
        f.write_str("[")?;
        for index in 0..len {
            f.write_str(if index == 0 { "" } else { ", " })?;
            if index == self.1 {
                f.write_str("..")?;
                break;
            }
            item(f, index)?;
        }
        f.write_str("]")
    }

    /// Prints, first axis outermost, the part of an array whose first value is `values[0]`.
    fn array(
        &self,
        f: &mut fmt::Formatter<'_>,
        shape: &[usize],
        values: &[Value],
        stride: usize,
    ) -> fmt::Result {
        let Some((&len, inner)) = shape.split_first() else {
            return values.first().map_or(Ok(()), |value| write!(f, "{}", Abridged(value, self.1)));
        };
        self.list(f, len, |f, index| {
            let rest = values.get(index.saturating_mul(stride)..).unwrap_or_default();
            self.array(f, inner, rest, stride.saturating_mul(len))
        })
    }
}

impl fmt::Display for Abridged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |value| Abridged(value, self.1);
        match self.0 {
            Value::Bool(value) => write!(f, "{value}"),
            Value::Integer(value) => write!(f, "{value}"),
            Value::Float(value) => write!(f, "{value:?}"),
            Value::Float32(value) => write!(f, "{value:?}"),
            Value::Complex(real, imaginary) => write!(f, "{real:?}{imaginary:+?}i"),
            Value::Char(value) => write!(f, "{value:?}"),
            Value::Text(text) => write!(f, "{text:?}"),
            Value::Name(name) => name.chars().try_for_each(|c| match c.is_control() {
                true => write!(f, "{}", c.escape_debug()),
                false => write!(f, "{c}"),
            }),
            Value::Bytes(bytes) => {
                self.list(f, bytes.len(), |f, at| write!(f, "{:#04x}", bytes[at]))
            }
            Value::None => f.write_str("none"),
            Value::List(values) => self.array(f, &[values.len()], values, 1),
            Value::Array { shape, values } if values.is_empty() => write!(f, "empty {shape:?}"),
            Value::Array { shape, values } => self.array(f, shape, values, 1),
            Value::Sparse { shape: [rows, cols], entries } => {
                write!(f, "sparse {rows} x {cols} ")?;
                self.list(f, entries.len(), |f, index| {
                    let (row, col, value) = &entries[index];
                    write!(f, "({row}, {col}): {}", part(value))
                })
            }
            Value::Record(fields) => {
                f.write_str("{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    let separator = if index == 0 { "" } else { ", " };
                    write!(f, "{separator}{}: {}", name.escape_debug(), part(value))?;
                }
                f.write_str("}")
            }
        }
    }
}
