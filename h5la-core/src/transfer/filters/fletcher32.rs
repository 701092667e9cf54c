//! HDF5's Fletcher checksum: sums of big-endian 16-bit words, stored little-endian after the data.

use multiversion::multiversion;

use crate::Result;
use crate::error::{ensure, error};

pub(super) const LEN: usize = 4;

/// Copies `data` to `output` with its checksum after it, and returns the whole length.
pub(super) fn append(data: &[u8], output: &mut [u8]) -> usize {
    output[..data.len()].copy_from_slice(data);
    output[data.len()..].copy_from_slice(&checksum(data).to_le_bytes());
    output.len()
}

/// Checks the checksum that ends `input`, and returns the length of the data before it.
pub(super) fn verify(input: &[u8]) -> Result<usize> {
    let (data, stored) =
        input.split_last_chunk::<LEN>().ok_or_else(|| error!(Corrupt, "it has no checksum"))?;
    let [a, b, c, d] = checksum(data).to_le_bytes();
    // libhdf5 before 1.6.3 swapped the bytes of each half.
    ensure!(
        *stored == [a, b, c, d] || *stored == [b, a, d, c],
        Corrupt,
        "its fletcher32 checksum does not match"
    );
    Ok(data.len())
}

#[multiversion(targets("x86_64+avx2"))]
fn checksum(data: &[u8]) -> u32 {
    // Ones' complement arithmetic: a sum that is not zero stays within 1..=65535.
    let reduce = |sum: u64| if sum == 0 { 0 } else { (sum - 1) % 65535 + 1 };
    let (words, odd) = data.as_chunks::<2>();
    let last = odd.first().map(|&byte| [byte, 0]);
    let (mut sum, mut sum_of_sums) = (0u64, 0u64);
    // The weighted sum of 256 words fits in 32 bits.
    for block in words.chunks(256).chain(last.as_slice().chunks(1)) {
        let (mut plain, mut weighted, len) = (0u32, 0u32, block.len() as u32);
        for (index, &word) in block.iter().enumerate() {
            let word = u32::from(u16::from_be_bytes(word));
            plain = plain.wrapping_add(word);
            weighted = weighted.wrapping_add(word.wrapping_mul(len.wrapping_sub(index as u32)));
        }
        sum_of_sums = reduce(sum_of_sums + sum * u64::from(len) + u64::from(weighted));
        sum = reduce(sum + u64::from(plain));
    }
    (sum_of_sums << 16 | sum) as u32
}
