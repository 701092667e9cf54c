//! Copies elements between two strided layouts, without looking at their values.

use std::ptr;

use smallvec::SmallVec;

use super::transpose::transpose;
use super::{View, ViewMut, for_each};

/// One axis of a copy, with both strides in bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub len: usize,
    pub from: isize,
    pub to: isize,
}

const UNIT: Axis = Axis { len: 1, from: 0, to: 0 };

/// Evaluates `$body` with `$size` as a constant where it is a common one, so that a copy of that
/// many bytes becomes a plain move.
macro_rules! with_size {
    ($size:ident => $body:expr) => {
        with_size!($size => $body; 1 2 4 8 16)
    };
    ($size:ident => $body:expr; $($common:literal)*) => {
        match $size {
            $($common => {
                let $size = $common;
                $body
            })*
            _ => $body,
        }
    };
}

/// # Safety
///
/// As for [`ptr::copy`] of `size` bytes.
#[inline(always)]
pub(crate) unsafe fn copy_element(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: by the caller's word.
    with_size!(size => unsafe { ptr::copy(from, to, size) })
}

/// Copies all elements between views of one shape and type.
fn copy_view(source: &View, target: &mut ViewMut) {
    assert!(source.shape == target.0.shape && source.element == target.0.element);
    // SAFETY: one view is readable, and the other writable and exclusive.
    unsafe { copy(source, &target.0) }
}

impl ViewMut<'_> {
    /// Sets every element to the one value that `value` holds.
    pub(crate) fn fill(&mut self, value: &View) -> crate::Result<()> {
        assert!(value.element == self.0.element);
        let everywhere = value.clone().repeated(&self.0.shape);
        let slowest = (0..self.0.shape.len())
            .max_by_key(|&axis| (self.0.shape[axis] > 1, self.0.strides[axis].abs()));
        let bytes = self.0.len() * value.element.size();
        let Some(axis) = slowest.filter(|_| bytes > 0) else {
            copy_view(&everywhere, self);
            return Ok(());
        };
        let lines = self.0.shape[axis];
        let step = lines.div_ceil(bytes.div_ceil(super::tiles::TILE_BYTES));
        for_each(lines.div_ceil(step), bytes, &|(), part| {
            let range = part * step..lines.min((part + 1) * step);
            let source = everywhere.clone().narrowed(axis, range.clone());
            // SAFETY: `self` is exclusive, and each task has its own range of it.
            unsafe { copy(&source, &self.0.clone().narrowed(axis, range)) };
            Ok(())
        })
    }
}

/// # Safety
///
/// The views have one shape and element size, and `target` is writable and used by nothing else.
pub(super) unsafe fn copy(source: &View, target: &View) {
    let axes = (0..source.shape.len()).map(|axis| Axis {
        len: source.shape[axis],
        from: source.strides[axis],
        to: target.strides[axis],
    });
    // SAFETY: by the caller's word.
    unsafe {
        copy_axes(
            source.start,
            target.start.cast_mut(),
            axes.collect(),
            source.element.size(),
            source.element.is_number(),
        )
    }
}

/// # Safety
///
/// Every position along `axes` is readable from `from`, and writable and distinct from `to`. With
/// `is_number`, all bytes of the elements are initialised, so that vector registers may hold them.
pub(super) unsafe fn copy_axes(
    from: *const u8,
    to: *mut u8,
    mut axes: SmallVec<[Axis; 4]>,
    mut size: usize,
    is_number: bool,
) {
    if axes.iter().any(|axis| axis.len == 0) {
        return;
    }
    axes.retain(|axis| axis.len > 1);
    axes.sort_by_key(|axis| std::cmp::Reverse(axis.to.unsigned_abs()));
    for outer in (0..axes.len().saturating_sub(1)).rev() {
        let (Axis { len, from, to }, inner) = (axes[outer], axes[outer + 1]);
        if [from, to]
            == [inner.from, inner.to].map(|stride| stride.wrapping_mul(inner.len as isize))
        {
            axes[outer] = Axis { len: len * inner.len, ..inner };
            axes.remove(outer + 1);
        }
    }
    // A line that is packed on both sides moves as one large element.
    if let Some(line) =
        axes.last().filter(|line| line.from == size as isize && line.to == line.from)
    {
        size *= line.len;
        axes.pop();
    }
    let inner = axes.pop().unwrap_or(UNIT);
    let nearest = (0..axes.len()).rev().min_by_key(|&axis| axes[axis].from.unsigned_abs());
    let outer = nearest.map_or(UNIT, |axis| axes.remove(axis));
    let is_transposition = outer.from == size as isize && inner.to == size as isize;
    let kernel: Kernel = if is_number && is_transposition { transpose } else { copy_plane };
    // SAFETY: by the caller's word.
    unsafe { copy_planes(from, to, &axes, [outer, inner], size, kernel) }
}

type Kernel = unsafe fn(*const u8, *mut u8, [Axis; 2], usize);

unsafe fn copy_planes(
    from: *const u8,
    to: *mut u8,
    axes: &[Axis],
    plane: [Axis; 2],
    size: usize,
    kernel: Kernel,
) {
    // SAFETY: every address is that of a position along the axes.
    unsafe {
        let Some((axis, rest)) = axes.split_first() else {
            return kernel(from, to, plane, size);
        };
        for index in 0..axis.len as isize {
            copy_planes(
                from.offset(index * axis.from),
                to.offset(index * axis.to),
                rest,
                plane,
                size,
                kernel,
            );
        }
    }
}

/// # Safety
///
/// As for [`copy_axes`].
pub(super) unsafe fn copy_plane(
    from: *const u8,
    to: *mut u8,
    [mut outer, mut inner]: [Axis; 2],
    size: usize,
) {
    /// Lines of both sides stay in the first-level cache while this many elements are copied.
    const BLOCK: usize = 128;
    // A loop over a handful of elements costs more than its copies.
    if inner.len < 16 && outer.len > inner.len {
        std::mem::swap(&mut outer, &mut inner);
    }
    let crosses = outer.from.abs() < inner.from.abs() || outer.to.abs() < inner.to.abs();
    let block = if crosses && outer.len > 1 { BLOCK } else { inner.len.max(1) };
    macro_rules! for_each_element {
        ($copy:expr) => {
            for first in (0..inner.len).step_by(block) {
                let end = inner.len.min(first + block);
                for line in 0..outer.len as isize {
                    for index in first as isize..end as isize {
                        // SAFETY: by the caller's word.
                        unsafe {
                            let from = from.offset(line * outer.from + index * inner.from);
                            $copy(from, to.offset(line * outer.to + index * inner.to), size);
                        }
                    }
                }
            }
        };
    }
    match size {
        1 => for_each_element!(copy_exactly::<1>),
        2 => for_each_element!(copy_exactly::<2>),
        4 => for_each_element!(copy_exactly::<4>),
        8 => for_each_element!(copy_exactly::<8>),
        16 => for_each_element!(copy_exactly::<16>),
        3 => for_each_element!(copy_both_ends::<2>),
        5..8 => for_each_element!(copy_both_ends::<4>),
        9..16 => for_each_element!(copy_both_ends::<8>),
        17..=32 => for_each_element!(copy_both_ends::<16>),
        33..=64 => for_each_element!(copy_both_ends::<32>),
        _ => for_each_element!(ptr::copy_nonoverlapping),
    }
}

#[inline(always)]
unsafe fn copy_exactly<const N: usize>(from: *const u8, to: *mut u8, _size: usize) {
    // SAFETY: the caller gives an element of `N` bytes.
    unsafe { ptr::copy_nonoverlapping(from, to, N) }
}

/// Two moves that may overlap cost less than a call for a length that is not constant.
#[inline(always)]
unsafe fn copy_both_ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller gives an element of `N` to `2 * N` bytes.
    unsafe {
        ptr::copy_nonoverlapping(from, to, N);
        ptr::copy_nonoverlapping(from.add(size - N), to.add(size - N), N);
    }
}

/// Copies the elements at every combination of byte offsets, with one table per axis and side.
///
/// # Safety
///
/// The tables of both sides have the same lengths, and each combination is readable from `from`
/// and writable from `to`.
pub(super) unsafe fn copy_listed(
    (from, from_tables): (*const u8, &[Vec<isize>]),
    (to, to_tables): (*mut u8, &[Vec<isize>]),
    size: usize,
) {
    let offsets = from_tables[0].iter().zip(&to_tables[0]);
    // SAFETY: by the caller's word.
    unsafe {
        if from_tables.len() == 1 {
            return with_size!(size => offsets.for_each(|(&a, &b)| {
                ptr::copy_nonoverlapping(from.offset(a), to.offset(b), size)
            }));
        }
        for (&a, &b) in offsets {
            copy_listed((from.offset(a), &from_tables[1..]), (to.offset(b), &to_tables[1..]), size);
        }
    }
}
