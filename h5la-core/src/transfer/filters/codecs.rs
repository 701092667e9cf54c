//! The compressors, each framed as its HDF5 filter frames it.

use std::fmt;

use libdeflater::Decompressor;

use super::deflate::Deflater;
use crate::error::{ensure, error};
use crate::raw::Filter;
use crate::transfer::buffer::Scratch;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(super) enum Codec {
    Gzip,
    Lzf,
    Lz4,
    #[cfg(feature = "zstd")]
    Zstd,
    #[cfg(feature = "blosc")]
    Blosc,
}

/// The codecs' tables, made on first use. A thread keeps one set for one dataset.
#[derive(Default)]
pub(super) struct Contexts {
    inflate: Option<Decompressor>,
    deflate: Option<Deflater>,
    #[cfg(feature = "zstd")]
    zstd_decode: Option<zstd::bulk::Decompressor<'static>>,
    #[cfg(feature = "zstd")]
    zstd_encode: Option<zstd::bulk::Compressor<'static>>,
}

impl Codec {
    pub fn new(id: i32) -> Option<Self> {
        match id {
            Filter::GZIP => Some(Self::Gzip),
            Filter::LZF => Some(Self::Lzf),
            Filter::LZ4 => Some(Self::Lz4),
            #[cfg(feature = "zstd")]
            Filter::ZSTD => Some(Self::Zstd),
            #[cfg(feature = "blosc")]
            Filter::BLOSC => Some(Self::Blosc),
            _ => None,
        }
    }

    pub fn can_encode(self) -> bool {
        match self {
            Self::Gzip => true,
            #[cfg(feature = "zstd")]
            Self::Zstd => true,
            _ => false,
        }
    }

    fn broken(self, cause: impl fmt::Display) -> Error {
        error!(Corrupt, "its {} data is damaged ({cause})", format!("{self:?}").to_lowercase())
    }

    /// At least the size that `input` decodes to, for a caller who does not know it.
    pub fn decoded_bound(self, input: &[u8]) -> Option<usize> {
        match self {
            Self::Gzip => None,
            // The longest back-reference turns 3 bytes into 264.
            Self::Lzf => input.len().checked_mul(88),
            Self::Lz4 => u64::from_be_bytes(*input.first_chunk()?).try_into().ok(),
            #[cfg(feature = "zstd")]
            Self::Zstd => zstd::zstd_safe::get_frame_content_size(input).ok()??.try_into().ok(),
            #[cfg(feature = "blosc")]
            Self::Blosc => blosc_size(input),
        }
    }

    /// Decodes into the start of `output`, and returns the length.
    pub fn decompress(
        self,
        contexts: &mut Contexts,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize> {
        match self {
            Self::Gzip => {
                let inflate = contexts.inflate.get_or_insert_with(Decompressor::new);
                inflate.zlib_decompress(input, output).map_err(|cause| self.broken(cause))
            }
            Self::Lzf => {
                let decoded =
                    lzf::decompress(input, output.len()).map_err(|cause| self.broken(cause))?;
                output[..decoded.len()].copy_from_slice(&decoded);
                Ok(decoded.len())
            }
            Self::Lz4 => {
                lz4_blocks(input, output).ok_or_else(|| self.broken("a block does not decode"))
            }
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                let context = contexts.zstd_decode.get_or_insert_default();
                context.decompress_to_buffer(input, output).map_err(|cause| self.broken(cause))
            }
            #[cfg(feature = "blosc")]
            Self::Blosc => blosc(input, output),
        }
    }

    /// Encodes `input`, which shuffling made this many planes, and returns the length.
    pub fn compress(
        self,
        contexts: &mut Contexts,
        level: i32,
        input: &[u8],
        planes: usize,
        output: &mut Scratch,
    ) -> Result<usize> {
        ensure!(self.can_encode(), Unsupported, "h5la does not write the {self:?} filter");
        #[cfg(feature = "zstd")]
        if let Self::Zstd = self {
            let context = match &mut contexts.zstd_encode {
                Some(context) => context,
                empty => empty.insert(zstd::bulk::Compressor::new(level)?),
            };
            let output = output.take(zstd::zstd_safe::compress_bound(input.len()))?;
            return Ok(context.compress_to_buffer(input, output)?);
        }
        let deflater = contexts.deflate.get_or_insert_with(|| Deflater::new(level));
        deflater.compress(input, planes, output)
    }
}

/// The total size and the block size, then each block after its stored size, all big-endian.
/// A block that is as long as its content is not compressed.
fn lz4_blocks(input: &[u8], output: &mut [u8]) -> Option<usize> {
    let (total, input) = input.split_first_chunk()?;
    let (block_size, mut input) = input.split_first_chunk()?;
    let output = output.get_mut(..u64::from_be_bytes(*total).try_into().ok()?)?;
    for block in output.chunks_mut((u32::from_be_bytes(*block_size) as usize).max(1)) {
        let (len, rest) = input.split_first_chunk()?;
        let (stored, rest) = rest.split_at_checked(u32::from_be_bytes(*len) as usize)?;
        if stored.len() == block.len() {
            block.copy_from_slice(stored);
        } else if lz4_flex::block::decompress_into(stored, block).ok()? != block.len() {
            return None;
        }
        input = rest;
    }
    Some(output.len())
}

/// The decoded size of a Blosc frame whose header agrees with its length.
#[cfg(feature = "blosc")]
fn blosc_size(input: &[u8]) -> Option<usize> {
    let mut size = 0;
    // SAFETY: the function reads no more than the length that it is given.
    let status =
        unsafe { blosc_src::blosc_cbuffer_validate(input.as_ptr().cast(), input.len(), &mut size) };
    (status == 0).then_some(size)
}

#[cfg(feature = "blosc")]
fn blosc(input: &[u8], output: &mut [u8]) -> Result<usize> {
    const SNAPPY: u8 = 2;
    const MEMCPYED: u8 = 2;
    blosc_size(input).ok_or_else(|| Codec::Blosc.broken("the header is invalid"))?;
    let flags = input[2];
    let needs_snappy = flags >> 5 == SNAPPY && flags & MEMCPYED == 0;
    ensure!(!needs_snappy, Unsupported, "it uses Blosc's snappy codec, which h5la does not have");
    // SAFETY: the frame was validated, and the function respects the output's length.
    let len = unsafe {
        blosc_src::blosc_decompress_ctx(
            input.as_ptr().cast(),
            output.as_mut_ptr().cast(),
            output.len(),
            1,
        )
    };
    usize::try_from(len).map_err(|_| Codec::Blosc.broken(format_args!("error {len}")))
}
