//! Values that can be set aside as bytes, so that many are encoded or decoded in one call.

use std::marker::PhantomData;
use std::ops::Range;

/// How many bytes of values are converted at a time. They stay in a core's first cache.
const RUN_BYTES: usize = 16 << 10;

/// Proof that a copy of a `T`'s bytes is as good as the `T`, that its schema encodes any `T` and
/// decodes it to the same, and that neither step has any other effect.
#[derive(Debug)]
pub struct Inert<T>(PhantomData<fn(T) -> T>);

impl<T> Inert<T> {
    /// The proof, unless dropping a `T` does something.
    ///
    /// # Safety
    ///
    /// A `T` is made only of numbers, and of enums, arrays and structs of them.
    pub(crate) unsafe fn new() -> Option<Self> {
        let fits = align_of::<T>() <= crate::buffer::ALIGNMENT;
        (fits && !std::mem::needs_drop::<T>()).then_some(Self(PhantomData))
    }

    /// A copy of a value.
    #[inline(always)]
    pub(crate) fn copy(&self, value: &T) -> T {
        // SAFETY: this is what the proof says.
        unsafe { std::ptr::read(value) }
    }
}

/// Cuts a range of values into those that are converted at a time.
pub(crate) fn runs<T>(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range
        .step_by(run_len::<T>())
        .map(move |start| start..end.min(start.saturating_add(run_len::<T>())))
}

/// How many values of `T` to convert at a time.
pub(crate) const fn run_len<T>() -> usize {
    match RUN_BYTES.checked_div(size_of::<T>()) {
        None => RUN_BYTES,
        Some(0) => 1,
        Some(len) => len,
    }
}
