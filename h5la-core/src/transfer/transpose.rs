//! The transposition kernel.

use super::copy::{Axis, copy_plane};
use super::interleave::{Line, interleave};

/// Copies a plane whose `outer` axis is packed in the source and whose `inner` axis is packed in
/// the target.
///
/// # Safety
///
/// As for [`copy_plane`].
pub(super) unsafe fn transpose(from: *const u8, to: *mut u8, plane: [Axis; 2], size: usize) {
    // SAFETY: by the caller's word.
    unsafe {
        match size {
            1 => by_squares::<1, 16>(from, to, plane),
            2 => by_squares::<2, 8>(from, to, plane),
            4 => by_squares::<4, 4>(from, to, plane),
            8 => by_squares::<8, 2>(from, to, plane),
            16 => by_squares::<16, 1>(from, to, plane),
            _ => copy_plane(from, to, plane, size),
        }
    }
}

/// Works in blocks of a cache line by a cache line, each made of squares of `SIDE` elements that
/// are a vector register wide. Wider registers gain nothing, as memory sets the pace.
unsafe fn by_squares<const SIZE: usize, const SIDE: usize>(
    from: *const u8,
    to: *mut u8,
    [outer, inner]: [Axis; 2],
) {
    const SQUARES: usize = 4;
    const AHEAD: usize = 2;
    let block = SQUARES * SIDE;
    let at = |o: usize, i: usize| {
        let (from, to) = (from.wrapping_add(o * SIZE), to.wrapping_add(i * SIZE));
        (from.wrapping_offset(i as isize * inner.from), to.wrapping_offset(o as isize * outer.to))
    };
    let (outer_blocks, inner_blocks) = (outer.len / block, inner.len / block);
    // A tile is cut from the caller's matrix across its short side. Finishing that side first
    // uses each of the matrix's lines while it is in cache.
    let is_outer_long = outer.len >= inner.len;
    // SAFETY: every square and both remainders lie within the plane.
    unsafe {
        for long in 0..outer_blocks.max(inner_blocks) {
            for short in 0..outer_blocks.min(inner_blocks) {
                let (o, i) = if is_outer_long { (long, short) } else { (short, long) };
                // The lines of the matrix are too many for the processor to follow by itself.
                for line in AHEAD * block..(AHEAD + 1) * block {
                    prefetch(if is_outer_long {
                        at(o * block + line, i * block).1
                    } else {
                        at(o * block, i * block + line).0
                    });
                }
                for number in 0..SQUARES * SQUARES {
                    let (from, to) = at(
                        o * block + number / SQUARES * SIDE,
                        i * block + number % SQUARES * SIDE,
                    );
                    square::<SIZE, SIDE>(from, inner.from, to, outer.to);
                }
            }
        }
        let (outer_done, inner_done) = (outer_blocks * block, inner_blocks * block);
        for (o, i) in
            [(0..outer_done, inner_done..inner.len), (outer_done..outer.len, 0..inner.len)]
        {
            let (from, to) = at(o.start, i.start);
            let strip = [Axis { len: o.len(), ..outer }, Axis { len: i.len(), ..inner }];
            by_single_squares::<SIZE, SIDE>(from, to, strip);
        }
    }
}

/// For a strip that is narrower than a block. The last square goes over part of the one before again.
unsafe fn by_single_squares<const SIZE: usize, const SIDE: usize>(
    from: *const u8,
    to: *mut u8,
    [outer, inner]: [Axis; 2],
) {
    // Wide elements move as fast one by one.
    if SIDE < 8 || outer.len.min(inner.len) < SIDE {
        // SAFETY: by the caller's word.
        return unsafe { copy_plane(from, to, [outer, inner], SIZE) };
    }
    let starts = |len: usize| (0..len).step_by(SIDE).map(move |start| start.min(len - SIDE));
    for long in starts(outer.len.max(inner.len)) {
        for short in starts(outer.len.min(inner.len)) {
            let (o, i) = if outer.len >= inner.len { (long, short) } else { (short, long) };
            // SAFETY: the square lies within the strip.
            unsafe {
                let from = from.add(o * SIZE).offset(i as isize * inner.from);
                let to = to.add(i * SIZE).offset(o as isize * outer.to);
                square::<SIZE, SIDE>(from, inner.from, to, outer.to);
            }
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch(address: *const u8) {
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0)
    }
}

#[inline(always)]
unsafe fn square<const SIZE: usize, const SIDE: usize>(
    from: *const u8,
    from_pitch: isize,
    to: *mut u8,
    to_pitch: isize,
) {
    // SAFETY: the caller gives `SIDE` lines on each side.
    unsafe {
        let load = |line: usize| from.offset(line as isize * from_pitch).cast::<Line>().read();
        let lines = interleave::<SIZE, SIDE>(std::array::from_fn(load), SIDE.ilog2());
        for (line, bytes) in lines.into_iter().enumerate() {
            to.offset(line as isize * to_pitch).cast::<Line>().write(bytes);
        }
    }
}
