//! The values of the suite. `conformance.py` has the same formulas.

use std::fmt::Debug;

use h5la::{Complex, Element, f16};

/// A struct with padding, an array and a nested number.
#[derive(Element, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Particle {
    kind: u8,
    position: [f64; 2],
    alive: bool,
    phase: Complex<f32>,
}

pub trait Sample: Element + Default + PartialEq + Debug {
    const NAME: &'static str;

    /// The value for a code from 1 to 100.
    fn from_code(code: u8) -> Self;

    fn at(position: &[usize]) -> Self {
        let sum: usize = position
            .iter()
            .zip([7, 3, 11, 17, 23, 29, 31])
            .map(|(index, weight)| index * weight)
            .sum();
        Self::from_code((sum % 100 + 1) as u8)
    }
}

macro_rules! samples {
    ($($type:ty, $name:expr, $code:ident => $value:expr;)*) => {$(
        impl Sample for $type {
            const NAME: &'static str = $name;

            fn from_code($code: u8) -> Self {
                $value
            }
        }
    )*};
}

/// Integers lie at the far end of their range, so that every byte counts.
macro_rules! integers {
    ($($signed:ty, $unsigned:ty);*) => {$(samples! {
        $signed, stringify!($signed), code => <$signed>::MIN + code as $signed;
        $unsigned, stringify!($unsigned), code => <$unsigned>::MAX - code as $unsigned;
    })*};
}

integers!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize);

samples! {
    f16, "f16", code => f16::from_f32(f32::from_code(code));
    f32, "f32", code => f32::from(code) / 4.0 - 10.125;
    f64, "f64", code => f64::from(code) / 3.0;
    bool, "bool", code => !code.is_multiple_of(3);
    Complex<f32>, "c64", code => Complex::new(f32::from_code(code), f32::from(code));
    Complex<f64>, "c128", code => Complex::new(f64::from_code(code), -f64::from(code));
    Particle, "particle", code => Particle {
        kind: code,
        position: [f64::from_code(code), -1.0],
        alive: bool::from_code(code),
        phase: Sample::from_code(code),
    };
}

pub const ROWS: usize = 5;
pub const COLS: usize = 4;

/// Whether the sparse matrices have an entry here. Row 3 and column 2 are empty.
pub fn is_stored(row: usize, col: usize) -> bool {
    row != 3 && col != 2 && (row + 2 * col) % 3 != 1
}

pub fn sparse_at<T: Sample>(row: usize, col: usize) -> T {
    if is_stored(row, col) { T::at(&[row, col]) } else { T::default() }
}
