//! Writes a zlib stream in which each byte plane of a shuffled chunk gets only the work that pays.
//!
//! Most planes of real numbers are constant or are noise, where the search for matches takes nearly
//! all of a compressor's time and finds nothing. libdeflate is the fastest at that search, but can
//! only end a stream, so zlib-rs writes the pieces before it.

use libdeflater::{CompressionLvl, Compressor};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Strategy};

use super::planes::{self, Method};
use crate::Result;
use crate::error::{ensure, error};
use crate::transfer::buffer::Scratch;

/// Deflate with a window of 32 KiB, and no dictionary.
const HEADER: [u8; 2] = [0x78, 0x9c];
const CHECKSUM_LEN: usize = 4;

/// Above these levels the user asks for the smallest file, whatever it takes.
const QUICK_LEVELS: std::ops::RangeInclusive<i32> = 1..=6;

#[derive(Default)]
pub(super) struct Deflater {
    level: i32,
    /// By method, each made on first use.
    end_writers: [Option<Compressor>; Method::COUNT],
    piece_writers: [Option<Deflate>; Method::COUNT],
}

impl Deflater {
    pub fn new(level: i32) -> Self {
        Self { level, ..Self::default() }
    }

    /// Compresses `input`, which consists of this many planes, and returns the length.
    pub fn compress(&mut self, input: &[u8], planes: usize, output: &mut Scratch) -> Result<usize> {
        let plane_len = input.len() / planes;
        let is_planned = QUICK_LEVELS.contains(&self.level) && plane_len >= planes::SHORTEST;
        // No coding adds an eighth, and LZ4, whose trials use this room too, adds less.
        let output = output.take(input.len() + input.len() / 8 + 1024)?;
        let (methods, search) = if is_planned {
            self.plan(input, plane_len, output)?
        } else {
            (Vec::new(), Method::Search)
        };

        output[..HEADER.len()].copy_from_slice(&HEADER);
        let (mut len, mut rest) = (HEADER.len(), input);
        for alike in methods.chunk_by(PartialEq::eq) {
            let piece;
            (piece, rest) = rest.split_at(alike.len() * plane_len);
            len += self.write_piece(alike[0], piece, &mut output[len..])?;
        }
        len += self.write_end(search, rest, &mut output[len..])?;
        output[len..][..CHECKSUM_LEN].copy_from_slice(&libdeflater::adler32(input).to_be_bytes());
        Ok(len + CHECKSUM_LEN)
    }

    /// The methods for the leading planes. The others are left to libdeflate, for this search.
    fn plan(
        &mut self,
        input: &[u8],
        plane_len: usize,
        room: &mut [u8],
    ) -> Result<(Vec<Method>, Method)> {
        let (mut methods, mut saving, mut best) = (Vec::new(), 0, (0, 0));
        for plane in input.chunks_exact(plane_len) {
            let method = planes::choose(plane, self, room)?;
            methods.push(method);
            saving += method.saving();
            best = best.max((saving, methods.len()));
            // Later planes seldom make up for two searches.
            if saving - best.0 <= 2 * Method::Search.saving() {
                break;
            }
        }
        let rest = methods.split_off(best.1);
        let is_shallow = rest.contains(&Method::ShallowSearch) && !rest.contains(&Method::Search);
        Ok((methods, if is_shallow { Method::ShallowSearch } else { Method::Search }))
    }

    /// Writes blocks that end on a whole byte and do not end the stream.
    pub fn write_piece(&mut self, method: Method, input: &[u8], room: &mut [u8]) -> Result<usize> {
        let writer = self.piece_writers[method as usize].get_or_insert_with(|| {
            let (level, strategy) = match method {
                Method::Store => (0, Strategy::Default),
                Method::Huffman => (1, Strategy::HuffmanOnly),
                Method::Runs => (1, Strategy::Rle),
                // Below these levels, zlib-rs misses much that libdeflate finds.
                Method::LongMatches => (6, Strategy::Default),
                Method::ShallowSearch | Method::Search => (self.level.max(4), Strategy::Default),
            };
            // Negative bits ask for no header and no checksum.
            let config = DeflateConfig { level, strategy, window_bits: -15, ..Default::default() };
            Deflate::new_with_config(config)
        });
        writer.reset();
        writer
            .compress(input, room, DeflateFlush::SyncFlush)
            .map_err(|cause| error!(Io, "gzip failed: {}", cause.as_str()))?;
        // A flush is complete only if it leaves some room.
        let len = writer.total_out() as usize;
        ensure!(len < room.len(), Io, "gzip failed: the output is too long");
        Ok(len)
    }

    /// Searches `input` for matches, and ends the stream.
    pub fn write_end(&mut self, search: Method, input: &[u8], room: &mut [u8]) -> Result<usize> {
        // libdeflate's levels 2 to 4 differ only in how deep they search.
        let level = match (search, self.level) {
            (Method::ShallowSearch, 3 | 4) => 2,
            (_, level) => level,
        };
        let level = CompressionLvl::new(level)
            .map_err(|_| error!(Corrupt, "{level} is not a gzip level"))?;
        let writer =
            self.end_writers[search as usize].get_or_insert_with(|| Compressor::new(level));
        writer.deflate_compress(input, room).map_err(|cause| error!(Io, "gzip failed: {cause}"))
    }
}
