//! Casts between number types that notice when a value changes.

use std::fmt;
use std::mem::MaybeUninit;

use half::f16;
use multiversion::multiversion;

use crate::ElementType;

/// Any real number, exactly.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Value {
    /// Whether the two are the same number. Any NaN is the same as any other.
    pub fn is(self, other: Self) -> bool {
        let whole = |value| match value {
            Self::Signed(value) => Some(i128::from(value)),
            Self::Unsigned(value) => Some(i128::from(value)),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        };
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            _ => whole(self) == whole(other),
        }
    }

    pub fn is_finite(self) -> bool {
        !matches!(self, Self::Float(value) if !value.is_finite())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Signed(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// Once inlined, the matches on [`Value`] vanish and the loops vectorise.
trait Number: Copy {
    fn value(self) -> Value;

    /// Whether these bytes are a value of the type at all.
    #[inline(always)]
    fn is_valid(self) -> bool {
        true
    }

    /// A valid value near `value`, and whether it is surely acceptable. A "no" is checked again.
    fn cast(value: Value, lossy: bool) -> (Self, bool);
}

macro_rules! integers {
    ($($type:ty: $variant:ident),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn value(self) -> Value {
                Value::$variant(self.into())
            }

            #[inline(always)]
            fn cast(value: Value, _lossy: bool) -> (Self, bool) {
                match value {
                    Value::Signed(value) => (value as Self, Self::try_from(value).is_ok()),
                    Value::Unsigned(value) => (value as Self, Self::try_from(value).is_ok()),
                    Value::Float(value) => {
                        // Both bounds are powers of two or zero, and so exact.
                        let fits = (value >= Self::MIN as f64) & (value < Self::MAX as f64 + 1.0);
                        // SAFETY: the argument is finite and in range. `as` would not vectorise.
                        let whole: Self = unsafe { (if fits { value } else { 0.0 }).to_int_unchecked() };
                        (whole, whole as f64 == value)
                    }
                }
            }
        }
    )*};
}

integers!(i8: Signed, i16: Signed, i32: Signed, i64: Signed, u8: Unsigned, u16: Unsigned, u32: Unsigned, u64: Unsigned);

macro_rules! floats {
    ($($type:ty: $widen:expr, $number:ident => $narrow:expr);*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn value(self) -> Value {
                Value::Float($widen(self))
            }

            #[inline(always)]
            #[allow(clippy::unnecessary_cast, reason = "one text serves each float type")]
            fn cast(value: Value, lossy: bool) -> (Self, bool) {
                let gapless = 1u64 << Self::MANTISSA_DIGITS;
                let (float, is_exact) = match value {
                    Value::Signed($number) => ($narrow, $number.unsigned_abs() <= gapless),
                    Value::Unsigned($number) => ($narrow, $number <= gapless),
                    Value::Float($number) => ($narrow, ($widen($narrow) == $number) | $number.is_nan()),
                };
                (float, is_exact | (lossy & float.is_finite()))
            }
        }
    )*};
}

floats! {
    f16: f16::to_f64_const, number => f16::from_f64_const(number as f64);
    f32: f64::from, number => number as f32;
    f64: f64::from, number => number as f64
}

/// The byte of a bool, which a file may have set to anything.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Flag(u8);

impl Number for Flag {
    #[inline(always)]
    fn value(self) -> Value {
        Value::Unsigned(self.0.into())
    }

    #[inline(always)]
    fn is_valid(self) -> bool {
        self.0 <= 1
    }

    #[inline(always)]
    fn cast(value: Value, lossy: bool) -> (Self, bool) {
        let (byte, is_exact) = u8::cast(value, lossy);
        (Self((byte != 0).into()), is_exact & (byte <= 1))
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

#[multiversion(targets("x86_64+avx2"))]
fn cast_all<S: Number, T: Number>(
    source: &[Unaligned<S>],
    target: &mut [MaybeUninit<Unaligned<T>>],
    lossy: bool,
) -> bool {
    let mut is_sure = true;
    for (&Unaligned(number), slot) in source.iter().zip(target) {
        let (cast, is_acceptable) = T::cast(number.value(), lossy);
        slot.write(Unaligned(cast));
        is_sure &= is_acceptable & number.is_valid();
    }
    is_sure
}

/// Casts `count` packed numbers, and says whether all of them surely survived. It always writes
/// valid values. The memory need not be aligned, and the two sides must not overlap.
pub(super) type Kernel = unsafe fn(from: *const u8, to: *mut u8, count: usize, lossy: bool) -> bool;

unsafe fn kernel<S: Number, T: Number>(
    from: *const u8,
    to: *mut u8,
    count: usize,
    lossy: bool,
) -> bool {
    use std::slice::{from_raw_parts, from_raw_parts_mut};
    // SAFETY: by the contract of `Kernel`; any bytes are a value of a `Number`.
    unsafe {
        cast_all::<S, T>(
            from_raw_parts(from.cast(), count),
            from_raw_parts_mut(to.cast(), count),
            lossy,
        )
    }
}

/// Evaluates `$body` with `$alias` as the Rust type of a real element type.
macro_rules! with_number {
    ($element:expr, $alias:ident => $body:expr) => {
        with_number!($element, $alias => $body;
            Bool Flag, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F16 f16, F32 f32, F64 f64)
    };
    ($element:expr, $alias:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $element {
            $(ElementType::$variant => {
                type $alias = $type;
                Some($body)
            })*
            _ => None,
        }
    };
}

/// The kernel between two types, if both are real numbers or bool.
pub(super) fn kernel_for(from: &ElementType, to: &ElementType) -> Option<Kernel> {
    with_number!(from, S => with_number!(to, T => kernel::<S, T> as Kernel)).flatten()
}

/// # Safety
///
/// `element` is a real number or bool, and `address` holds one.
pub(super) unsafe fn value_at(element: &ElementType, address: *const u8) -> Value {
    // SAFETY: by the caller's word.
    with_number!(element, T => unsafe { address.cast::<T>().read_unaligned() }.value())
        .expect("a real number")
}

/// Reverses the bytes of each `width`-byte number.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn swap_bytes(bytes: &mut [u8], width: usize) {
    macro_rules! swap {
        ($type:ty) => {
            for number in bytes.as_chunks_mut().0 {
                *number = <$type>::from_be_bytes(*number).to_le_bytes();
            }
        };
    }
    match width {
        2 => swap!(u16),
        4 => swap!(u32),
        _ => swap!(u64),
    }
}
