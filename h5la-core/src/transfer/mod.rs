//! Moves elements between strided memory and a dataset.
//!
//! A transfer is cut into tiles that fit in a core's cache. Each tile is fetched, decoded,
//! converted and transposed by one thread in one go, and a tile that needs none of that moves
//! straight between the file and the caller's memory.

mod append;
mod array;
mod buffer;
mod chunk_map;
mod chunk_reader;
mod convert;
mod copy;
mod create;
mod durable;
mod fetch;
mod filters;
mod held;
mod interleave;
mod kept;
mod mapping;
mod memory;
mod pick;
mod progress;
mod radix;
mod read;
mod recast;
mod region;
mod runs;
mod shared;
mod slabs;
mod small;
mod spec;
mod tail;
mod text;
mod tiles;
mod transpose;
mod view;
mod workers;
mod write;

pub(crate) use self::append::Appender;
pub use self::array::Array;
pub(crate) use self::buffer::{Buffer, advise_huge_pages};
pub(crate) use self::convert::Converter;
pub(crate) use self::copy::copy_element;
pub(crate) use self::mapping::Mapping;
pub use self::memory::reserve;
pub use self::pick::Indices;
pub(crate) use self::pick::{Pick, Run};
pub use self::progress::Progress;
pub(crate) use self::progress::{Callback, Monitor};
pub(crate) use self::radix::radix_sort;
pub(crate) use self::read::Patch;
pub(crate) use self::small::write_small;
pub use self::spec::{ArraySpec, Compression, Storage};
pub(crate) use self::view::packed_strides;
pub use self::view::{Order, View, ViewMut};
pub(crate) use self::workers::{Shared, for_each, threads_for};

/// A test of a block of a one-dimensional transfer, run while the block is in cache. It gets the
/// block's positions in the caller's memory.
pub(crate) type BlockCheck<'a> = &'a (dyn Fn(std::ops::Range<usize>) -> crate::Result<()> + Sync);

/// What a transfer needs to know beyond the memory and the dataset.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context<'a> {
    /// Permits rounding to a float type.
    pub lossy: bool,
    pub monitor: Option<&'a Monitor>,
    pub check: Option<BlockCheck<'a>>,
}

impl Context<'_> {
    pub fn advance(&self, work: usize) -> crate::Result<()> {
        self.monitor.map_or(Ok(()), |monitor| monitor.advance(work))
    }
}
