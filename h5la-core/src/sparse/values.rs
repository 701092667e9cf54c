//! Rearranges packed values of any size.

use crate::transfer::copy_element;

/// Runs `$body` with the usual sizes as constants.
macro_rules! with_usual_size {
    ($size:ident => $body:expr) => {
        with_usual_size!($size => $body; 4, 8, 16)
    };
    ($size:ident => $body:expr; $($usual:literal),*) => {
        match $size {
            $($usual => {
                let $size = $usual;
                $body
            })*
            _ => $body,
        }
    };
}

/// Copies the values at `slots` of `from`, one after the other, to `to`.
///
/// # Safety
///
/// Each slot holds a value of `size` bytes, and `to` is separate room for them all.
#[inline]
pub(super) unsafe fn gather(
    from: *const u8,
    slots: impl Iterator<Item = usize>,
    to: *mut u8,
    size: usize,
) {
    with_usual_size!(size => for (number, slot) in slots.enumerate() {
        // SAFETY: by the caller's word.
        unsafe { copy_element(from.add(slot * size), to.add(number * size), size) };
    })
}

/// Copies consecutive values of `from` to the `slots` of `to`.
///
/// # Safety
///
/// There is a value of `size` bytes for each slot, and each slot is writable.
pub(super) unsafe fn scatter(from: *const u8, slots: &[usize], to: *mut u8, size: usize) {
    with_usual_size!(size => for (number, slot) in slots.iter().enumerate() {
        // SAFETY: by the caller's word.
        unsafe { copy_element(from.add(number * size), to.add(slot * size), size) };
    })
}

/// # Safety
///
/// `values` holds `len` aligned numbers of `size` bytes; complex ones are pairs.
pub(super) unsafe fn reverse(values: *mut u8, len: usize, size: usize) {
    use std::slice::from_raw_parts_mut;
    // SAFETY: by the caller's word.
    unsafe {
        match size {
            1 => from_raw_parts_mut(values, len).reverse(),
            2 => from_raw_parts_mut(values.cast::<u16>(), len).reverse(),
            4 => from_raw_parts_mut(values.cast::<u32>(), len).reverse(),
            8 => from_raw_parts_mut(values.cast::<[u32; 2]>(), len).reverse(),
            _ => from_raw_parts_mut(values.cast::<[f64; 2]>(), len).reverse(),
        }
    }
}
