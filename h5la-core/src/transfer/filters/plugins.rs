//! Gives libhdf5 the codecs that it lacks, for strings and for pipelines that only it can run.

use std::ffi::CStr;
use std::sync::LazyLock;

use super::codecs::{Codec, Contexts};
use crate::Result;
use crate::error::{ensure, error};
use crate::raw::{Filter, FilterFunction, filter_is_available, locked, register_filter};
use crate::transfer::buffer::Scratch;

struct Plugin<const ID: i32>;

impl<const ID: i32> FilterFunction for Plugin<ID> {
    const ID: i32 = ID;
    const NAME: &'static CStr = match ID {
        Filter::LZF => c"lzf",
        Filter::LZ4 => c"lz4",
        Filter::BLOSC => c"blosc",
        _ => c"zstd",
    };
    const CAN_ENCODE: bool = ID == Filter::ZSTD;

    fn run(decode: bool, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>> {
        let codec = Codec::new(ID).ok_or_else(|| error!(Unsupported, "no such codec"))?;
        let (mut contexts, mut output) = (Contexts::default(), Scratch::default());
        let len = if decode {
            let bound = codec.decoded_bound(input).ok_or_else(|| error!(Corrupt, "no size"))?;
            codec.decompress(&mut contexts, input, output.take(bound)?)?
        } else {
            let level = parameters.first().map_or(0, |&level| level as i32);
            codec.compress(&mut contexts, level, input, 1, &mut output)?
        };
        Ok(output.take(len)?.to_vec())
    }
}

pub(in crate::transfer) fn register_plugins() -> Result<()> {
    static REGISTERED: LazyLock<Result<()>> = LazyLock::new(|| {
        #[cfg(feature = "zstd")]
        register_filter::<Plugin<{ Filter::ZSTD }>>()?;
        #[cfg(feature = "blosc")]
        register_filter::<Plugin<{ Filter::BLOSC }>>()?;
        register_filter::<Plugin<{ Filter::LZF }>>()?;
        register_filter::<Plugin<{ Filter::LZ4 }>>()
    });
    locked(|| REGISTERED.clone())
}

/// Explains a failure of libhdf5 by the first filter that it does not have, if there is one.
pub(in crate::transfer) fn require_filters(filters: &[Filter]) -> Result<()> {
    for filter in filters {
        let way_out = match filter.id {
            Filter::ZSTD | Filter::BLOSC => format!("turn on h5la's `{filter}` feature"),
            _ => "install its HDF5 plugin and set HDF5_PLUGIN_PATH".to_owned(),
        };
        let id = filter.id;
        ensure!(
            filter_is_available(id),
            Unsupported,
            "the {filter} filter (number {id}) is not available; {way_out}"
        );
    }
    Ok(())
}
