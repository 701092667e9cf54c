//! The transposition kernel.

use super::copy::{Axis, copy_plane};

/// Copies a plane whose `outer` axis is packed in the source and whose `inner` axis is packed in
/// the target.
///
/// # Safety
///
/// As for [`copy_plane`].
pub(super) unsafe fn transpose(from: *const u8, to: *mut u8, plane: [Axis; 2], size: usize) {
    // SAFETY: by the caller's word.
    unsafe { copy_plane(from, to, plane, size) }
}
