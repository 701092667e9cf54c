//! What a new array is to be, and the layout that follows from that.

use super::View;
use super::filters::register_plugins;
use crate::error::{Tuple, ensure};
use crate::raw::{Datatype, Filter, Layout, Node, Properties, StoredType};
use crate::{ElementType, Result, Spelling, TextStyle};

/// Up to this size, values cost least inside the object's header.
pub(super) const COMPACT_BYTES: usize = 4096;

/// A chunk of this size, its shuffled form and its compressed form share a core's cache.
const CHUNK_BYTES: usize = 512 << 10;

/// The chunks across a dataset that grows or is filled piecemeal can all wait in memory.
const BAND_BYTES: usize = 8 << 20;

/// A compressor and its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Deflate, at level 0 to 9.
    Gzip(u8),
    /// Zstandard, at a level of up to 22.
    Zstd(i32),
}

/// The user's choices of how values are stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Storage {
    /// The compressor, which shuffling precedes.
    pub compression: Option<Compression>,
    /// Whether each chunk carries a Fletcher checksum.
    pub checksum: bool,
    /// The chunk shape, in the dataset's own order of axes.
    pub chunk: Option<Vec<usize>>,
}

impl Storage {
    /// Checks the compression level, and that this build has the compressor.
    pub fn check(&self) -> Result<()> {
        self.filters(1).map(drop)
    }

    fn filters(&self, element_size: usize) -> Result<Vec<Filter>> {
        let mut filters = Vec::new();
        if self.compression.is_some() && element_size > 1 {
            filters.push(Filter::new(Filter::SHUFFLE, &[element_size as u32]));
        }
        match self.compression {
            Some(Compression::Gzip(level)) => {
                ensure!(level <= 9, InvalidInput, "gzip's level is 0 to 9, not {level}");
                filters.push(Filter::new(Filter::GZIP, &[level.into()]));
            }
            Some(Compression::Zstd(level)) => {
                ensure!(
                    cfg!(feature = "zstd"),
                    Unsupported,
                    "writing zstd needs h5la's `zstd` feature"
                );
                ensure!(level <= 22, InvalidInput, "zstd's level is at most 22, not {level}");
                register_plugins()?;
                filters.push(Filter::new(Filter::ZSTD, &[level as u32]));
            }
            None => {}
        }
        if self.checksum {
            filters.push(Filter::new(Filter::FLETCHER32, &[]));
        }
        Ok(filters)
    }
}

/// What a new [`Array`](super::Array) is to be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ArraySpec {
    /// The stored type. Any padding that it has is stored as zeros.
    pub element: ElementType,
    /// The extents, in the file's own order of axes.
    pub shape: Vec<usize>,
    /// How bool and complex are stored.
    pub spelling: Spelling,
    /// How strings are stored, and for a fixed style their width in bytes.
    pub text: (TextStyle, usize),
    /// Compression and chunks.
    pub storage: Storage,
    /// Which axes may grow; empty if none may.
    pub growable: Vec<bool>,
    /// The axis along which blocks will arrive, if the values do not come at once.
    pub block_axis: Option<usize>,
}

impl ArraySpec {
    /// An uncompressed array of fixed shape, spelled as h5py would.
    pub fn new(element: ElementType, shape: &[usize]) -> Self {
        let (spelling, text, storage) =
            (Spelling::default(), (TextStyle::Variable, 0), Storage::default());
        Self {
            element,
            shape: shape.to_vec(),
            spelling,
            text,
            storage,
            growable: Vec::new(),
            block_axis: None,
        }
    }

    /// Lets the first axis grow, and only that.
    #[must_use]
    pub fn appendable(self) -> Self {
        Self {
            growable: (0..self.shape.len()).map(|axis| axis == 0).collect(),
            block_axis: Some(0),
            ..self
        }
    }

    pub(super) fn stored_type(&self) -> Result<StoredType> {
        let (style, width) = (self.text.0, self.text.1.max(1));
        match self.element {
            ElementType::Text if style == TextStyle::Variable => StoredType::variable_text(),
            ElementType::Text => StoredType::interpret(Datatype::text(style, width)?),
            _ => Ok(StoredType::plain(
                self.element.clone(),
                Datatype::new(&self.element, self.spelling)?,
            )),
        }
    }

    pub(super) fn is_variable_text(&self) -> bool {
        self.element == ElementType::Text && self.text.0 == TextStyle::Variable
    }

    pub(super) fn element_size(&self) -> usize {
        /// A length and the address of a heap object.
        const STRING_REFERENCE: usize = 16;
        match self.element {
            _ if self.is_variable_text() => STRING_REFERENCE,
            ElementType::Text => self.text.1.max(1),
            _ => self.element.size().max(1),
        }
    }

    fn can_grow(&self, axis: usize) -> bool {
        self.growable.get(axis) == Some(&true)
    }

    /// The user's chunk shape, or else a compact one, so that rows and columns both read well.
    pub(super) fn chunk_shape(&self) -> Result<Vec<usize>> {
        let (size, axes) = (self.element_size(), 0..self.shape.len());
        if let Some(chunk) = &self.storage.chunk {
            let (asked, rank) = (Tuple(chunk), axes.len());
            ensure!(
                chunk.len() == rank,
                InvalidInput,
                "the chunk shape {asked} does not have {rank} axes"
            );
            ensure!(!chunk.contains(&0), InvalidInput, "the chunk shape {asked} has an empty axis");
            let fit = |axis: usize| {
                if self.can_grow(axis) {
                    chunk[axis]
                } else {
                    chunk[axis].min(self.shape[axis].max(1))
                }
            };
            let chunk: Vec<usize> = axes.map(fit).collect();
            let bytes = View::len_of(&chunk).saturating_mul(size);
            ensure!(bytes < 1 << 31, Limit, "chunks of shape {asked} pass the limit of 2 GiB");
            return Ok(chunk);
        }
        let mut whole: Vec<usize> = self.shape.iter().map(|&len| len.max(1)).collect();
        let open_ended = (CHUNK_BYTES / size).max(1);
        axes.clone()
            .filter(|&axis| self.can_grow(axis) && self.shape[axis] == 0)
            .for_each(|axis| whole[axis] = open_ended);
        if let Some(axis) = self.block_axis {
            let across = axes
                .clone()
                .filter(|&other| other != axis)
                .fold(size, |bytes, other| bytes.saturating_mul(whole[other]));
            let depth = (BAND_BYTES / across).max(1);
            whole[axis] = if self.can_grow(axis) { depth } else { depth.min(whole[axis]) };
        }
        let mut chunk = whole;
        while View::len_of(&chunk) > open_ended {
            // The first of the longest axes, so that rows stay long.
            let longest = axes
                .clone()
                .rev()
                .max_by_key(|&axis| chunk[axis])
                .expect("a scalar is one element");
            chunk[longest] = chunk[longest].div_ceil(2);
        }
        Ok(chunk)
    }

    pub(super) fn properties(&self, file: &Node) -> Result<Properties> {
        let mut filters = self.storage.filters(self.element_size())?;
        if self.is_variable_text() {
            // The chunks hold only references, and libhdf5 refuses a checksum on those.
            filters
                .retain(|filter| filter.id != Filter::FLETCHER32 && filter.id != Filter::SHUFFLE);
        }
        let bytes = View::len_of(&self.shape).saturating_mul(self.element_size());
        ensure!(
            isize::try_from(bytes).is_ok(),
            Limit,
            "shape {} is too large for a file",
            Tuple(&self.shape)
        );
        let wants_chunks = !filters.is_empty() || self.storage.chunk.is_some();
        Ok(
            match self.growable.contains(&true)
                || (wants_chunks && bytes > 0 && !self.shape.is_empty())
            {
                true => Properties::new(Layout::Chunked(self.chunk_shape()?), filters),
                // Each MPI rank would hold a header of its own.
                false if bytes <= COMPACT_BYTES && !file.is_shared() => {
                    Properties::new(Layout::Compact, Vec::new())
                }
                false => Properties::new(Layout::Contiguous, Vec::new()),
            },
        )
    }
}
