//! The filter pipeline, run outside libhdf5 and its lock.

mod codecs;
mod deflate;
mod fletcher32;
mod planes;
mod plugins;
mod shuffle;

use self::codecs::{Codec, Contexts};
pub(super) use self::plugins::{register_plugins, require_filters};
use super::buffer::Scratch;
use crate::Result;
use crate::error::ensure;
use crate::raw::{Filter, Properties, Rows};

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// Groups the bytes of elements of this size by significance.
    Shuffle(usize),
    Checksum,
    /// A codec and its level.
    Compress(Codec, i32),
}

/// A dataset's filters, if h5la has all of them.
#[derive(Clone, Debug)]
pub(super) struct Pipeline(Vec<Stage>);

/// What one thread reuses from chunk to chunk.
#[derive(Default)]
pub(super) struct Workspace {
    /// The chunk starts in the first, and each stage moves it to the other.
    buffers: [Scratch; 2],
    contexts: Contexts,
}

impl Workspace {
    /// Room for the chunk that is to be decoded or encoded next.
    pub fn input(&mut self, len: usize) -> Result<&mut [u8]> {
        self.buffers[0].take(len)
    }
}

impl Pipeline {
    pub fn new(properties: &Properties) -> Option<Self> {
        let stage = |filter: &Filter| match (filter.id, &filter.parameters[..]) {
            (Filter::SHUFFLE, &[size @ 1..=u32::MAX]) => Some(Stage::Shuffle(size as usize)),
            (Filter::FLETCHER32, _) => Some(Stage::Checksum),
            (id, parameters) => Some(Stage::Compress(
                Codec::new(id)?,
                parameters.first().map_or(0, |&level| level as i32),
            )),
        };
        let stages: Vec<Stage> = properties.filters.iter().map(stage).collect::<Option<_>>()?;
        // Between two codecs, a chunk's size is not known.
        let codecs = stages.iter().filter(|stage| matches!(stage, Stage::Compress(..))).count();
        (codecs <= 1 && properties.filters_edge_chunks).then_some(Self(stages))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn can_encode(&self) -> bool {
        self.0
            .iter()
            .all(|stage| !matches!(stage, Stage::Compress(codec, _) if !codec.can_encode()))
    }

    /// Roughly how many times longer than a copy a chunk takes.
    pub fn cost(&self) -> usize {
        if self.0.iter().any(|stage| matches!(stage, Stage::Compress(..))) { 8 } else { 1 }
    }

    /// The same for encoding.
    pub fn encoding_cost(&self) -> usize {
        self.cost().pow(2)
    }

    /// Decodes the `len` bytes of the workspace's input into `target`. A set bit in `mask` marks
    /// a stage that the writer skipped.
    ///
    /// # Safety
    ///
    /// `target` is writable, and used by nothing else.
    pub unsafe fn decode(
        &self,
        workspace: &mut Workspace,
        mut len: usize,
        mask: u32,
        target: Rows,
    ) -> Result<()> {
        let Workspace { buffers: [current, spare], contexts } = workspace;
        let (mut current, mut spare) = (current, spare);
        let chunk_bytes = target.count * target.bytes;
        let applied = || {
            self.0
                .iter()
                .enumerate()
                .filter(|(index, _)| mask >> index & 1 == 0)
                .map(|(_, stage)| *stage)
        };
        let mut left = applied().count();
        for stage in applied().rev() {
            left -= 1;
            let input = &current.take(len)?[..];
            match stage {
                Stage::Checksum => {
                    len = fletcher32::verify(input)?;
                    continue;
                }
                Stage::Shuffle(size)
                    if left == 0 && len == chunk_bytes && target.bytes.is_multiple_of(size) =>
                {
                    // SAFETY: by the caller's word; the sizes were just compared.
                    unsafe { shuffle::unshuffle_rows(input, size, target) };
                    return Ok(());
                }
                Stage::Shuffle(size) => shuffle::unshuffle(input, size, spare.take(len)?),
                Stage::Compress(codec, _) if left == 0 && target.count == 1 => {
                    // SAFETY: by the caller's word; once zeroed, the row is a valid slice.
                    let output = unsafe {
                        target.zero();
                        std::slice::from_raw_parts_mut(target.start, chunk_bytes)
                    };
                    return check_size(codec.decompress(contexts, input, output)?, chunk_bytes);
                }
                Stage::Compress(codec, _) => {
                    len = codec.decompress(
                        contexts,
                        input,
                        spare.take(chunk_bytes + left * fletcher32::LEN)?,
                    )?;
                }
            }
            std::mem::swap(&mut current, &mut spare);
        }
        check_size(len, chunk_bytes)?;
        for (row, start) in current.take(len)?.chunks_exact(target.bytes).zip(target.starts()) {
            // SAFETY: by the caller's word.
            unsafe { start.copy_from_nonoverlapping(row.as_ptr(), row.len()) };
        }
        Ok(())
    }

    /// Encodes a chunk.
    pub fn encode<'a>(&self, workspace: &'a mut Workspace, chunk: &'a [u8]) -> Result<&'a [u8]> {
        let Workspace { buffers: [current, spare], contexts } = workspace;
        let (mut current, mut spare) = (current, spare);
        let (mut staged, mut planes) = (None, 1);
        for stage in &self.0 {
            let input = match staged {
                Some(len) => &current.take(len)?[..],
                None => chunk,
            };
            staged = Some(match *stage {
                Stage::Shuffle(size) => {
                    shuffle::shuffle(input, size, spare.take(input.len())?);
                    planes = size;
                    input.len()
                }
                Stage::Checksum => {
                    fletcher32::append(input, spare.take(input.len() + fletcher32::LEN)?)
                }
                Stage::Compress(codec, level) => {
                    codec.compress(contexts, level, input, planes, spare)?
                }
            });
            std::mem::swap(&mut current, &mut spare);
        }
        Ok(match staged {
            Some(len) => current.take(len)?,
            None => chunk,
        })
    }
}

fn check_size(found: usize, expected: usize) -> Result<()> {
    ensure!(found == expected, Corrupt, "it decodes to {found} bytes, not {expected}");
    Ok(())
}
