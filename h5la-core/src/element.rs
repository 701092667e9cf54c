//! The types that a matrix may hold, and their description at run time.

use std::fmt;
use std::sync::Arc;

use half::f16;
use num_complex::Complex;

/// A type that matrices may hold: an integer, float, complex number or bool, or a struct of these
/// with `#[derive(h5la::Element)]`.
///
/// # Safety
///
/// [`element_type`](Self::element_type) must give the type's true size, alignment and fields, and
/// any valid values of those fields must make a valid `Self`.
#[diagnostic::on_unimplemented(
    message = "h5la cannot store `{Self}` as an element",
    note = "elements are integers, floats, bool, `Complex<f32>`, `Complex<f64>`, and structs with `#[derive(h5la::Element)]`"
)]
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// Describes the type's bytes.
    fn element_type() -> ElementType;
}

/// A type that a field of an [`Element`] struct may have: an element, or an array of them.
///
/// # Safety
///
/// As for [`Element`].
#[diagnostic::on_unimplemented(
    message = "a struct that derives `Element` cannot have a field of type `{Self}`",
    note = "its fields are elements and arrays of elements; for other fields, derive `h5la::Record`"
)]
pub unsafe trait FieldElement {
    /// Describes the field's bytes.
    fn field_type() -> ElementType;
}

// SAFETY: `Element` promises the same.
unsafe impl<T: Element> FieldElement for T {
    fn field_type() -> ElementType {
        T::element_type()
    }
}

// SAFETY: an array is its items, back to back.
unsafe impl<T: FieldElement, const N: usize> FieldElement for [T; N] {
    fn field_type() -> ElementType {
        ElementType::Array(Arc::new(T::field_type()), N)
    }
}

/// The type of the elements in memory or in a file, whatever their byte order there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the numbers are named for their Rust types")]
pub enum ElementType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    ComplexF32,
    ComplexF64,
    /// A fixed number of items, as a field of a compound.
    Array(Arc<ElementType>, usize),
    /// A struct.
    Compound(Arc<Compound>),
    /// A string of any length, padding or character set.
    Text,
    /// A stored type that h5la does not read, with its name.
    Other(Arc<str>),
}

/// The layout of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compound {
    /// The size in bytes, padding included.
    pub size: usize,
    /// The alignment in memory.
    pub alignment: usize,
    /// The fields, in the order of their declaration.
    pub fields: Vec<Field>,
}

/// One field of a [`Compound`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name, by which fields are matched on reading.
    pub name: String,
    /// The distance in bytes from the start of the struct.
    pub offset: usize,
    /// The field's type.
    pub element: ElementType,
}

impl ElementType {
    /// The size of one element in bytes; zero for text and for types that h5la does not read.
    pub fn size(&self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::ComplexF32 => 8,
            Self::ComplexF64 => 16,
            Self::Array(item, len) => item.size().saturating_mul(*len),
            Self::Compound(compound) => compound.size,
            Self::Text | Self::Other(_) => 0,
        }
    }

    /// Whether this is a signed or unsigned integer.
    pub fn is_integer(&self) -> bool {
        self.integer_max().is_some()
    }

    /// Whether this is a real floating-point number.
    pub fn is_float(&self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a bool, an integer, a float or a complex number.
    pub fn is_number(&self) -> bool {
        !matches!(self, Self::Array(..) | Self::Compound(_) | Self::Text | Self::Other(_))
    }

    /// The type of each part of a complex number.
    pub fn complex_part(&self) -> Option<Self> {
        match self {
            Self::ComplexF32 => Some(Self::F32),
            Self::ComplexF64 => Some(Self::F64),
            _ => None,
        }
    }

    pub(crate) fn integer_max(&self) -> Option<u64> {
        let unsigned_max = || u64::MAX >> (64 - 8 * self.size());
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some(unsigned_max()),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some(unsigned_max() / 2),
            _ => None,
        }
    }

    /// The narrowest integer of at least `size` bytes.
    pub(crate) fn integer(size: usize, signed: bool) -> Self {
        let [if_signed, if_unsigned] = match size {
            1 => [Self::I8, Self::U8],
            2 => [Self::I16, Self::U16],
            3 | 4 => [Self::I32, Self::U32],
            _ => [Self::I64, Self::U64],
        };
        if signed { if_signed } else { if_unsigned }
    }

    pub(crate) fn alignment(&self) -> usize {
        match self {
            Self::I64 | Self::U64 => align_of::<u64>(),
            Self::F64 | Self::ComplexF64 => align_of::<f64>(),
            Self::ComplexF32 => align_of::<f32>(),
            Self::Array(item, _) => item.alignment(),
            Self::Compound(compound) => compound.alignment,
            _ => self.size().max(1),
        }
    }

    /// The same type without padding. A type that has none keeps its layout.
    pub fn packed(&self) -> Self {
        match self {
            Self::Array(item, len) => Self::Array(Arc::new(item.packed()), *len),
            Self::Compound(compound) => {
                let fields = compound.fields.iter();
                let packed = Self::compound(fields.map(|f| (f.name.clone(), f.element.packed())));
                if packed.size() == compound.size { self.clone() } else { packed }
            }
            _ => self.clone(),
        }
    }

    /// A compound of these fields, back to back.
    pub(crate) fn compound(fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        let mut size = 0usize;
        let place = |(name, element): (String, Self)| {
            let offset = size;
            size = size.saturating_add(element.size());
            Field { name, offset, element }
        };
        let fields = fields.into_iter().map(place).collect();
        Self::Compound(Arc::new(Compound { size, alignment: 1, fields }))
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ComplexF32 => f.write_str("Complex<f32>"),
            Self::ComplexF64 => f.write_str("Complex<f64>"),
            Self::Array(item, len) => write!(f, "[{item}; {len}]"),
            Self::Compound(compound) => {
                let show =
                    |field: &Field| format!("{}: {}", field.name.escape_debug(), field.element);
                write!(f, "{{{}}}", compound.fields.iter().map(show).collect::<Vec<_>>().join(", "))
            }
            Self::Text => f.write_str("string"),
            Self::Other(name) => f.write_str(name),
            number => f.write_str(&format!("{number:?}").to_lowercase()),
        }
    }
}

macro_rules! elements {
    ($($type:ty => $description:expr),* $(,)?) => {$(
        // SAFETY: each description is of that very type; `Complex` is `repr(C)`, real part first.
        unsafe impl Element for $type {
            #[inline]
            fn element_type() -> ElementType {
                $description
            }
        }
    )*};
}

elements! {
    bool => ElementType::Bool,
    i8 => ElementType::I8,
    i16 => ElementType::I16,
    i32 => ElementType::I32,
    i64 => ElementType::I64,
    isize => ElementType::integer(size_of::<isize>(), true),
    u8 => ElementType::U8,
    u16 => ElementType::U16,
    u32 => ElementType::U32,
    u64 => ElementType::U64,
    usize => ElementType::integer(size_of::<usize>(), false),
    f16 => ElementType::F16,
    f32 => ElementType::F32,
    f64 => ElementType::F64,
    Complex<f32> => ElementType::ComplexF32,
    Complex<f64> => ElementType::ComplexF64,
}
