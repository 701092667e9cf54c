//! The limits past which a file is refused. `docs/limits.md` states them for users.

use std::sync::LazyLock;

use crate::Result;
use crate::error::{Tuple, error};

/// libhdf5's own limit on the number of axes.
pub(crate) const RANK: usize = 32;

/// How deeply compound and array types may nest.
pub(crate) const TYPE_DEPTH: usize = 32;

/// How deeply a listing follows groups.
pub(crate) const GROUP_DEPTH: usize = 128;

/// How many values one of Octave's ranges may have. Even a listing spells them out.
pub(crate) const RANGE: usize = 1 << 24;

/// A read of up to this many bytes is served however little of it the file really stores.
pub(crate) const UNBACKED_BYTES: u64 = 1 << 32;

/// The same for the number of chunks, each of which costs a look-up.
pub(crate) const UNBACKED_CHUNKS: u64 = 1 << 18;

/// Past [`UNBACKED_BYTES`], how many bytes a read may yield for each one stored. Deflate reaches
/// about 1,000 and zstd about 30,000, so only unwritten data comes near it.
pub(crate) const EXPANSION: u64 = 1 << 16;

/// How far the text of one read of strings may exceed the size of its file, as it does where they
/// are a fill value.
pub(crate) const REPEATED_TEXT_BYTES: u64 = 256 << 20;

static MEMORY: LazyLock<usize> = LazyLock::new(physical_memory);

/// The size in bytes of an array of this shape, provided that the machine could hold it. The
/// allocator is no judge of that: it may promise memory that is not there.
pub(crate) fn bytes_in_memory(shape: &[usize], element_size: usize) -> Result<usize> {
    // Empty axes count as one at first, as libraries multiply the other extents unchecked.
    let span = shape.iter().try_fold(element_size, |bytes, &len| bytes.checked_mul(len.max(1)));
    match span.filter(|&span| isize::try_from(span).is_ok()) {
        Some(_) if shape.contains(&0) => Ok(0),
        Some(bytes) if bytes <= *MEMORY => Ok(bytes),
        _ => Err(error!(
            Limit,
            "shape {} of {element_size}-byte elements does not fit in this machine's memory; \
             read a part with `rows`, `cols` or `row_blocks`",
            Tuple(shape)
        )),
    }
}

#[cfg(unix)]
fn physical_memory() -> usize {
    // SAFETY: `sysconf` only reports a number.
    let ask = |name| usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(usize::MAX);
    ask(libc::_SC_PHYS_PAGES).saturating_mul(ask(libc::_SC_PAGESIZE))
}

#[cfg(not(unix))]
fn physical_memory() -> usize {
    usize::MAX
}
