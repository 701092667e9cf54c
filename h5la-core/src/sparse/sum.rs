//! Sums repeated entries, and refuses a sum that loses what the entries had.

use half::f16;

use crate::error::{ensure, error};
use crate::{ElementType, Result};

/// How repeated entries are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Summing {
    /// As the matrix's own type does it.
    Own,
    /// The values were bools, whose sum is true if either is.
    Logical,
    /// The values were converted, and a float sum may round but not overflow.
    Rounded,
    /// The values were converted, so rounding would be a loss that the original did not have.
    Exact,
}

/// Adds the element at `other` to the one at `sum`.
///
/// # Safety
///
/// Both point to valid, aligned elements, and nothing else uses `sum`.
pub(super) unsafe fn add(
    element: &ElementType,
    sum: *mut u8,
    other: *const u8,
    summing: Summing,
) -> Result<()> {
    macro_rules! operands {
        ($type:ty) => {
            // SAFETY: by the caller's word.
            unsafe { (&mut *sum.cast::<$type>(), *other.cast::<$type>()) }
        };
    }
    macro_rules! integer {
        ($type:ty) => {{
            let (sum, other) = operands!($type);
            let overflow = || {
                error!(
                    Overflow,
                    "the sum of the repeated entries {sum} and {other} does not fit in {element}"
                )
            };
            *sum = sum.checked_add(other).ok_or_else(overflow)?;
        }};
    }
    macro_rules! float {
        ($type:ty) => {{
            let (sum, other) = operands!($type);
            let total = *sum + other;
            let is_finite = sum.is_finite() && other.is_finite();
            ensure!(
                total.is_finite() || !is_finite || summing == Summing::Own,
                Inexact,
                "the sum of the repeated entries {sum:?} and {other:?} does not fit in {element}"
            );
            let is_exact = (total - *sum == other && total - other == *sum) || !is_finite;
            ensure!(
                is_exact || summing != Summing::Exact,
                Inexact,
                "the sum of the repeated entries {sum} and {other} has no exact {element}; `ReadOptions::lossy()` permits rounding"
            );
            *sum = total;
        }};
    }
    match element {
        _ if summing == Summing::Logical => {
            // Each value is zero, which has no bit set, or one.
            // SAFETY: by the caller's word; numbers have no padding.
            (0..element.size()).for_each(|byte| unsafe { *sum.add(byte) |= *other.add(byte) });
        }
        ElementType::Bool => {
            let (sum, other) = operands!(bool);
            ensure!(
                !(*sum && other) || summing == Summing::Own,
                Inexact,
                "the repeated entries sum to 2, which has no exact bool"
            );
            *sum |= other;
        }
        ElementType::I8 => integer!(i8),
        ElementType::I16 => integer!(i16),
        ElementType::I32 => integer!(i32),
        ElementType::I64 => integer!(i64),
        ElementType::U8 => integer!(u8),
        ElementType::U16 => integer!(u16),
        ElementType::U32 => integer!(u32),
        ElementType::U64 => integer!(u64),
        ElementType::F16 => float!(f16),
        ElementType::F32 => float!(f32),
        ElementType::F64 => float!(f64),
        _ => {
            let part = element
                .complex_part()
                .ok_or_else(|| error!(Type, "repeated entries of {element} cannot be summed"))?;
            // SAFETY: a complex number is two parts.
            return [0, part.size()]
                .into_iter()
                .try_for_each(|at| unsafe { add(&part, sum.add(at), other.add(at), summing) });
        }
    }
    Ok(())
}
