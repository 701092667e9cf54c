//! HDF5's shuffle: byte `k` of every element, for each `k` in turn, then any odd bytes as they are.

use std::mem::MaybeUninit;

use crate::raw::Rows;
use crate::transfer::interleave::{Line, interleave};

/// The elements that one step of the kernels moves.
const STEP: usize = size_of::<Line>();

pub(super) fn shuffle(input: &[u8], size: usize, output: &mut [u8]) {
    let len = input.len() / size;
    output[len * size..].copy_from_slice(&input[len * size..]);
    match size {
        2 if len >= STEP => split::<2>(input, len, output),
        4 if len >= STEP => split::<4>(input, len, output),
        8 if len >= STEP => split::<8>(input, len, output),
        16 if len >= STEP => split::<16>(input, len, output),
        _ => {
            for (index, element) in input.chunks_exact(size).enumerate() {
                for (byte, &value) in element.iter().enumerate() {
                    output[byte * len + index] = value;
                }
            }
        }
    }
}

pub(super) fn unshuffle(input: &[u8], size: usize, output: &mut [u8]) {
    let whole = input.len() / size * size;
    output[whole..].copy_from_slice(&input[whole..]);
    // SAFETY: the row is the part of `output` that holds whole elements.
    unsafe { unshuffle_rows(&input[..whole], size, Rows::single(output.as_mut_ptr(), whole)) }
}

/// # Safety
///
/// `target` is writable and as long as `input`, and each row holds whole elements.
pub(super) unsafe fn unshuffle_rows(input: &[u8], size: usize, target: Rows) {
    let plane_len = input.len() / size;
    for (number, start) in target.starts().enumerate() {
        // SAFETY: by the caller's word.
        let row = unsafe {
            std::slice::from_raw_parts_mut(start.cast::<MaybeUninit<u8>>(), target.bytes)
        };
        let planes = &input[number * target.bytes / size..];
        let is_long = row.len() / size >= STEP;
        match size {
            1 if is_long => join::<1>(planes, plane_len, row),
            2 if is_long => join::<2>(planes, plane_len, row),
            4 if is_long => join::<4>(planes, plane_len, row),
            8 if is_long => join::<8>(planes, plane_len, row),
            16 if is_long => join::<16>(planes, plane_len, row),
            _ => {
                for (index, element) in row.chunks_exact_mut(size).enumerate() {
                    for (byte, slot) in element.iter_mut().enumerate() {
                        slot.write(planes[byte * plane_len + index]);
                    }
                }
            }
        }
    }
}

/// Where each step over `len` elements starts. The last goes over part of the one before again.
fn steps(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(STEP)).map(move |step| (step * STEP).min(len - STEP))
}

fn split<const N: usize>(input: &[u8], len: usize, planes: &mut [u8]) {
    assert!(len >= STEP && input.len() >= N * len && planes.len() >= N * len);
    for start in steps(len) {
        // SAFETY: a step ends within the `len` elements, for which both sides have room.
        unsafe {
            let elements = input.as_ptr().add(start * N).cast::<[Line; N]>().read();
            for (byte, line) in interleave::<1, N>(elements, STEP.ilog2()).into_iter().enumerate() {
                planes.as_mut_ptr().add(byte * len + start).cast::<Line>().write(line);
            }
        }
    }
}

fn join<const N: usize>(planes: &[u8], plane_len: usize, output: &mut [MaybeUninit<u8>]) {
    let len = output.len() / N;
    assert!(len >= STEP && planes.len() >= (N - 1) * plane_len + len);
    for start in steps(len) {
        // SAFETY: as in `split`.
        unsafe {
            let load = |byte| planes.as_ptr().add(byte * plane_len + start).cast::<Line>().read();
            let elements = interleave::<1, N>(std::array::from_fn(load), N.ilog2());
            output.as_mut_ptr().add(start * N).cast::<[Line; N]>().write(elements);
        }
    }
}
