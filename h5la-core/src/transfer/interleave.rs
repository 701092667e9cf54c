//! The one vector operation from which transposing, shuffling and unshuffling are made.

/// The bytes of a vector register.
pub(super) type Line = [u8; 16];

/// Riffles the first half of the lines' elements, of `SIZE` bytes each, with the second half,
/// `rounds` times. A round rotates the bits of each element's position left by one, so log2(R)
/// rounds transpose a matrix of R rows.
#[inline(always)]
pub(super) fn interleave<const SIZE: usize, const N: usize>(
    mut lines: [Line; N],
    rounds: u32,
) -> [Line; N] {
    for _ in 0..rounds {
        lines = std::array::from_fn(|line| {
            zip::<SIZE>(lines[line / 2], lines[line / 2 + N / 2], line % 2)
        });
    }
    lines
}

/// The elements of one half of `a` and of `b`, in turn. Left to itself, the compiler merges the
/// rounds into slower code.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn zip<const SIZE: usize>(a: Line, b: Line, half: usize) -> Line {
    use std::arch::x86_64::*;
    let (a, b) = (bytemuck::cast(a), bytemuck::cast(b));
    // SAFETY: x86-64 always has SSE2.
    bytemuck::cast(unsafe {
        match (SIZE, half) {
            (1, 0) => _mm_unpacklo_epi8(a, b),
            (1, _) => _mm_unpackhi_epi8(a, b),
            (2, 0) => _mm_unpacklo_epi16(a, b),
            (2, _) => _mm_unpackhi_epi16(a, b),
            (4, 0) => _mm_unpacklo_epi32(a, b),
            (4, _) => _mm_unpackhi_epi32(a, b),
            (_, 0) => _mm_unpacklo_epi64(a, b),
            (_, _) => _mm_unpackhi_epi64(a, b),
        }
    })
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn zip<const SIZE: usize>(a: Line, b: Line, half: usize) -> Line {
    std::array::from_fn(|byte| {
        let element = byte / SIZE;
        [a, b][element % 2][half * 8 + element / 2 * SIZE + byte % SIZE]
    })
}
