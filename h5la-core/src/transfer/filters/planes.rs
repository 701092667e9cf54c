//! Finds the quickest way to deflate one byte plane that is about as small as a search would make it.

use super::deflate::Deflater;
use crate::Result;
use crate::error::error;

/// On a shorter plane, choosing costs more than it saves.
pub(super) const SHORTEST: usize = 8 << 10;

const SAMPLE_LEN: usize = 4096;
const TRIAL_LEN: usize = 2048;
/// How far back deflate can refer.
const WINDOW_LEN: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// For noise.
    Store,
    /// For independent bytes, some more common than others.
    Huffman,
    /// For independent bytes that are mostly the same one.
    Runs,
    /// For a plane that is nearly all repeats, over which zlib-rs skips faster than libdeflate.
    LongMatches,
    /// For a plane with short repeats only, where a deep search finds little more.
    ShallowSearch,
    Search,
}

impl Method {
    pub const COUNT: usize = Self::Search as usize + 1;

    /// About how many nanoseconds a byte take less as a piece of their own than in libdeflate.
    pub fn saving(self) -> i32 {
        match self {
            Self::Store => 8,
            Self::Huffman => 4,
            Self::Runs | Self::LongMatches => 2,
            Self::ShallowSearch | Self::Search => -6,
        }
    }
}

/// `room` is longer than the plane by an eighth.
pub(super) fn choose(plane: &[u8], deflater: &mut Deflater, room: &mut [u8]) -> Result<Method> {
    if plane[1..] == plane[..plane.len() - 1] {
        return Ok(Method::Runs);
    }
    let sample = scattered_sample(plane);
    let method = for_independent_bytes(&sample);

    // Repeats at a distance: LZ4 shrinks the plane more than it does the same bytes out of order.
    // It races through noise, in which any repeat is more than chance. The emptier a plane is, the
    // more its sample varies.
    let (span, share_by_chance) = match method {
        Method::Store => (plane, 0.994),
        Method::Runs => (middle(plane, WINDOW_LEN), 0.8),
        _ => (middle(plane, WINDOW_LEN), 0.88),
    };
    let (in_order, out_of_order) = (lz4_ratio(span, room)?, lz4_ratio(&sample, room)?);
    let has_repeats = in_order < out_of_order * share_by_chance;
    if in_order < 0.05 {
        return Ok(if has_repeats { Method::LongMatches } else { method });
    }
    let search = if in_order > 0.25 { Method::ShallowSearch } else { Method::Search };
    if has_repeats {
        return Ok(search);
    }

    // Repeats too short for LZ4 to see. One Huffman code has to serve far more than the trial, and
    // the bytes may drift. The slack covers the marks at the end of a piece.
    let trial = middle(plane, TRIAL_LEN);
    let typical = if method == Method::Huffman { &sample[..TRIAL_LEN] } else { trial };
    let (searched, quick) =
        (deflater.write_end(search, trial, room)?, deflater.write_piece(method, typical, room)?);
    Ok(if quick <= searched + searched / 32 + 24 { method } else { search })
}

/// Bytes from all over the plane, in no order, and the same ones each time.
fn scattered_sample(plane: &[u8]) -> [u8; SAMPLE_LEN] {
    let mut positions = fastrand::Rng::with_seed(0);
    std::array::from_fn(|_| plane[positions.usize(..plane.len())])
}

fn for_independent_bytes(sample: &[u8]) -> Method {
    let mut counts = [0u32; 256];
    sample.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts.map(|count| count as f32 / sample.len() as f32);
    let bits: f32 = shares.iter().filter(|&&p| p > 0.0).map(|p| -p * p.log2()).sum();
    match shares.into_iter().fold(0.0, f32::max) {
        // A Huffman code takes a whole bit for even the commonest byte.
        0.7.. => Method::Runs,
        _ if bits < 7.8 => Method::Huffman,
        _ => Method::Store,
    }
}

fn middle(plane: &[u8], len: usize) -> &[u8] {
    let len = len.min(plane.len());
    &plane[(plane.len() - len) / 2..][..len]
}

fn lz4_ratio(input: &[u8], room: &mut [u8]) -> Result<f32> {
    let len = lz4_flex::block::compress_into(input, room);
    Ok(len.map_err(|cause| error!(Io, "gzip failed: {cause}"))? as f32 / input.len() as f32)
}
