//! The limits past which a schema or a file is refused. `docs/vectors.md` states them for users.

use h5la_core::Result;
use h5la_core::storage::ensure;
pub(crate) use h5la_core::storage::reserve;

/// How deeply a layout may nest.
const DEPTH: usize = 32;

/// How many columns and groups a layout may have.
pub(crate) const NODES: usize = 20_000;

/// libhdf5's 32 axes, less the one that counts elements.
pub(crate) const RANK: usize = 31;

/// The size of one row of a dense column.
pub(crate) const ROW_BYTES: usize = isize::MAX as usize >> 16;

/// How many times larger than its whole file a compressed column may claim to be.
const EXPANSION: u64 = 1 << 16;

/// The size that a column may claim whatever its file's, as unwritten chunks take no space.
const UNBACKED_BYTES: u64 = 1 << 26;

pub(crate) fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= DEPTH, Limit, "the schema nests over {DEPTH} deep");
    Ok(())
}

pub(crate) fn count_node(depth: usize, nodes: &mut usize) -> Result<()> {
    *nodes += 1;
    ensure!(*nodes <= NODES, Limit, "the schema has over {NODES} columns and groups");
    check_depth(depth)
}

/// Constants take no space, so only this bounds the time that a sequence of them takes to decode.
pub(crate) fn check_constant_items(items: usize) -> Result<()> {
    ensure!(
        items as u64 <= UNBACKED_BYTES,
        Limit,
        "the sequences hold {items} constants, over {UNBACKED_BYTES}"
    );
    Ok(())
}

pub(crate) fn check_backing(bytes: usize, is_compressed: bool, file_bytes: u64) -> Result<()> {
    let most = file_bytes.saturating_mul(if is_compressed { EXPANSION } else { 1 });
    let is_backed = bytes as u64 <= most.max(UNBACKED_BYTES);
    ensure!(is_backed, Limit, "a column claims {bytes} bytes in a file of {file_bytes}");
    Ok(())
}
