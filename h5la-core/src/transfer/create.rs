//! Makes datasets and attributes, and chooses their layout.

use std::sync::{Arc, Mutex};

use super::array::Home;
use super::filters::register_plugins;
use super::region::Region;
use super::tiles::TILE_BYTES;
use super::{Array, Buffer, Context, View};
use crate::error::{Tuple, ensure};
use crate::raw::{Container, Creation, Datatype, Filter, Layout, Node, Properties, StoredType};
use crate::{ElementType, Result, Spelling, TextStyle};

/// Up to this size, values cost least inside the object's header.
const COMPACT_BYTES: usize = 4096;

/// From this size on, reserving the disk space first makes a write faster.
const RESERVED_BYTES: usize = 1 << 20;

/// From this size on, values are aligned for mapping.
pub(super) const LARGE_BYTES: usize = 64 << 10;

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

/// What a new [`Array`] is to be.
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

    fn stored_type(&self) -> Result<StoredType> {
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

    fn is_variable_text(&self) -> bool {
        self.element == ElementType::Text && self.text.0 == TextStyle::Variable
    }

    fn element_size(&self) -> usize {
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

    fn properties(&self, file: &Node) -> Result<Properties> {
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

impl Array {
    /// Makes a dataset in the file of `file`. It has no name, and vanishes unless its
    /// [`node`](Self::node) is linked.
    pub fn create(file: &Node, spec: &ArraySpec) -> Result<Self> {
        let spec = &*spec.suited_to(file)?;
        let mut array = Self::allocate(file, spec)?;
        if *array.layout() != Layout::Contiguous {
            return Ok(array);
        }
        file.secure_room(0)?;
        let mut may_be_dirty = true;
        if array.len() * array.element_size() >= LARGE_BYTES {
            array = array.aligned(file, spec)?;
            let may_bypass = array.len() * array.element_size() > TILE_BYTES;
            if (may_bypass || spec.block_axis.is_some())
                && let Some(region) = Region::of(&array)?
            {
                may_be_dirty = region.offset < region.file.metadata()?.len();
                if region.bytes >= RESERVED_BYTES {
                    crate::raw::reserve(&region.file, region.offset, region.bytes as u64)?;
                }
                array.fresh_region =
                    spec.block_axis.is_none().then(|| Arc::new(Mutex::new(Some(region))));
            }
        }
        // libhdf5 reuses the space of deleted objects as it is, and blocks may leave gaps.
        if may_be_dirty && spec.block_axis.is_some() && !spec.is_variable_text() {
            let zero = Buffer::zeroed(&array.fetched_type(), 1)?;
            array.write_view(
                &vec![0; spec.shape.len()],
                &zero.view().repeated(&spec.shape),
                Context::default(),
            )?;
        }
        Ok(array)
    }

    fn allocate(file: &Node, spec: &ArraySpec) -> Result<Self> {
        let (datatype, properties) = (spec.stored_type()?, spec.properties(file)?);
        let unlimited = Some(&spec.growable[..]);
        let node = Creation {
            datatype: &datatype.stored,
            shape: &spec.shape,
            unlimited,
            properties: &properties,
        }
        .create(file)?;
        let container = Container::dataset(&node);
        Ok(Self::new(Home::Dataset(node, container), spec.shape[..].into(), datatype, properties))
    }

    /// libhdf5 packs datasets byte to byte, but a memory-mapped view needs aligned values. So a
    /// misplaced dataset is made again, behind a spacer that is dropped at once.
    fn aligned(mut self, file: &Node, spec: &ArraySpec) -> Result<Self> {
        const ALIGNMENT: u64 = 8;
        let mut spacers = Vec::new();
        // A spacer may fall into a hole elsewhere, so each is larger than the last.
        for spacer_bytes in (1..8).map(|doublings| COMPACT_BYTES << doublings) {
            let offset = self.dataset().and_then(|(_, container)| container.offset()).unwrap_or(0);
            let shortfall = (offset.wrapping_neg() % ALIGNMENT) as usize;
            if shortfall == 0 {
                break;
            }
            drop(self);
            let spacer = ArraySpec::new(ElementType::U8, &[spacer_bytes + shortfall]);
            spacers.push(Self::allocate(file, &spacer)?);
            self = Self::allocate(file, spec)?;
        }
        Ok(self)
    }

    /// Makes an attribute. Its storage options play no part.
    pub fn create_attribute(owner: &Node, name: &str, spec: &ArraySpec) -> Result<Self> {
        let datatype = spec.stored_type()?;
        owner
            .secure_room_for_part(View::len_of(&spec.shape).saturating_mul(spec.element_size()))?;
        let container = owner.create_attribute(name, &datatype.stored, &spec.shape)?;
        let properties = Properties::new(Layout::Compact, Vec::new());
        Ok(Self::new(
            Home::Whole(owner.clone(), container),
            spec.shape[..].into(),
            datatype,
            properties,
        ))
    }
}
