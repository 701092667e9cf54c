//! HDF5's shuffle: byte `k` of every element, for each `k` in turn, then any odd bytes as they are.

use std::mem::MaybeUninit;

use multiversion::multiversion;

use crate::raw::Rows;

pub(super) fn shuffle(input: &[u8], size: usize, output: &mut [u8]) {
    let whole = input.len() / size * size;
    output[whole..].copy_from_slice(&input[whole..]);
    let (input, output) = (&input[..whole], &mut output[..whole]);
    match size {
        _ if whole == 0 => {}
        2 => split::<2>(input, output),
        4 => split::<4>(input, output),
        8 => split::<8>(input, output),
        16 => split::<16>(input, output),
        _ => {
            for (byte, plane) in output.chunks_exact_mut(whole / size).enumerate() {
                plane
                    .iter_mut()
                    .zip(input.chunks_exact(size))
                    .for_each(|(slot, element)| *slot = element[byte]);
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
        match size {
            1 => join::<1>(planes, plane_len, row),
            2 => join::<2>(planes, plane_len, row),
            4 => join::<4>(planes, plane_len, row),
            8 => join::<8>(planes, plane_len, row),
            16 => join::<16>(planes, plane_len, row),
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

#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn split<const N: usize>(input: &[u8], output: &mut [u8]) {
    const BLOCK: usize = 64;
    let elements = input.as_chunks::<N>().0;
    let (blocks, rest) = elements.as_chunks::<BLOCK>();
    for (number, block) in blocks.iter().enumerate() {
        let mut planes = [[0; BLOCK]; N];
        for (index, element) in block.iter().enumerate() {
            (0..N).for_each(|byte| planes[byte][index] = element[byte]);
        }
        for (byte, plane) in planes.iter().enumerate() {
            output[byte * elements.len() + number * BLOCK..][..BLOCK].copy_from_slice(plane);
        }
    }
    for (index, element) in (blocks.len() * BLOCK..).zip(rest) {
        (0..N).for_each(|byte| output[byte * elements.len() + index] = element[byte]);
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn join<const N: usize>(planes: &[u8], plane_len: usize, output: &mut [MaybeUninit<u8>]) {
    let elements = output.as_chunks_mut::<N>().0;
    let len = elements.len();
    let planes: [&[u8]; N] = std::array::from_fn(|byte| &planes[byte * plane_len..][..len]);
    for (index, element) in elements.iter_mut().enumerate() {
        for (slot, plane) in element.iter_mut().zip(planes) {
            // SAFETY: every plane was cut to `len` above. A check here stops vectorisation.
            slot.write(unsafe { *plane.get_unchecked(index) });
        }
    }
}
