//! Dataset creation properties: layout, chunk shape and filters.

use std::ffi::{CStr, c_uint};
use std::sync::LazyLock;
use std::{fmt, ptr};

use hdf5_metno::globals;
use hdf5_metno_sys::h5::{HADDR_UNDEF, hsize_t};
use hdf5_metno_sys::h5d::*;
use hdf5_metno_sys::h5p::*;
use hdf5_metno_sys::h5z::{H5Z_FLAG_MANDATORY, H5Z_FLAG_OPTIONAL};

use super::dataset::space;
use super::node::external;
use super::{Datatype, Id, Messages, Node, call, locked, query};
use crate::error::ensure;
use crate::{Error, Result, limits};

/// How a dataset's values lie in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Inside the object's header.
    Compact,
    /// In one run of bytes.
    Contiguous,
    /// In chunks of this shape, which is given in the dataset's own order of axes.
    Chunked(Vec<usize>),
    /// In raw files beside the HDF5 file.
    External,
    /// In other datasets.
    Virtual,
}

/// One stage of a chunked dataset's filter pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// The number under which The HDF Group registered it.
    pub id: i32,
    /// The name that the file gives it, which may be empty.
    pub name: String,
    /// Its settings, such as the compression level.
    pub parameters: Vec<u32>,
}

impl Filter {
    pub(crate) const GZIP: i32 = 1;
    pub(crate) const SHUFFLE: i32 = 2;
    pub(crate) const FLETCHER32: i32 = 3;
    pub(crate) const LZF: i32 = 32000;
    pub(crate) const BLOSC: i32 = 32001;
    pub(crate) const LZ4: i32 = 32004;
    pub(crate) const ZSTD: i32 = 32015;

    pub(crate) fn new(id: i32, parameters: &[u32]) -> Self {
        Self { id, name: String::new(), parameters: parameters.to_vec() }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.id {
            Self::GZIP => "gzip",
            Self::SHUFFLE => "shuffle",
            Self::FLETCHER32 => "fletcher32",
            4 => "szip",
            5 => "nbit",
            6 => "scaleoffset",
            307 => "bzip2",
            Self::LZF => "lzf",
            Self::BLOSC => "blosc",
            Self::LZ4 => "lz4",
            32008 => "bitshuffle",
            32013 => "zfp",
            Self::ZSTD => "zstd",
            32020 => "vbz",
            32026 => "blosc2",
            id if self.name.is_empty() => return write!(f, "filter {id}"),
            _ => return write!(f, "{}", self.name.escape_debug()),
        })
    }
}

/// What a dataset was created with.
#[derive(Clone, Debug)]
pub(crate) struct Properties {
    pub layout: Layout,
    pub filters: Vec<Filter>,
    /// False if chunks that overhang the dataset's edge skip the filters.
    pub filters_edge_chunks: bool,
}

impl Properties {
    pub fn new(layout: Layout, filters: Vec<Filter>) -> Self {
        Self { layout, filters, filters_edge_chunks: true }
    }

    /// Reads a dataset's properties, and refuses one whose values are in other files.
    pub fn of(dataset: &Node, messages: Messages) -> Result<Self> {
        // With that message, libhdf5 reads other files whatever the layout says.
        let (layout, cause) = if messages.list_external_files() {
            (Layout::External, "the values are in external storage")
        } else if let Some(layout) = plain_layout(dataset) {
            return Ok(Self::new(layout, Vec::new()));
        } else {
            let list = Id(call!(H5Dget_create_plist(dataset.id.0))?);
            match query!(H5Pget_layout(list.0)) {
                H5D_layout_t::H5D_COMPACT => return Ok(Self::new(Layout::Compact, Vec::new())),
                H5D_layout_t::H5D_CONTIGUOUS => {
                    return Ok(Self::new(Layout::Contiguous, Vec::new()));
                }
                H5D_layout_t::H5D_CHUNKED => return Self::chunked(&list),
                _ => (Layout::Virtual, "this is a virtual dataset"),
            }
        };
        if !dataset.allows_external() {
            return Err(external(cause));
        }
        Ok(Self::new(layout, Vec::new()))
    }

    fn chunked(list: &Id) -> Result<Self> {
        let (mut extents, mut options) = ([0; limits::RANK], 0);
        let rank = call!(H5Pget_chunk(list.0, limits::RANK as _, extents.as_mut_ptr()))? as usize;
        let chunk: Vec<usize> = extents.iter().take(rank).map(|&len| len as usize).collect();
        ensure!(!chunk.contains(&0), Corrupt, "the chunks have an extent of 0");
        call!(H5Pget_chunk_opts(list.0, &mut options))?;
        let filters =
            (0..call!(H5Pget_nfilters(list.0))?).map(|index| filter(list, index as c_uint));
        let filters = filters.collect::<Result<_>>()?;
        Ok(Self { layout: Layout::Chunked(chunk), filters, filters_edge_chunks: options == 0 })
    }
}

impl Node {
    /// Whether this dataset has a value of its own for elements that were never written.
    pub(crate) fn has_fill_value(&self) -> Result<bool> {
        let own = H5D_fill_value_t::H5D_FILL_VALUE_USER_DEFINED;
        let (list, mut kind) = (Id(call!(H5Dget_create_plist(self.id.0))?), own);
        call!(H5Pfill_value_defined(list.0, &mut kind)).map(|_| kind == own)
    }
}

/// The layout of a contiguous or compact dataset that holds values. Getting the creation list
/// instead takes a fifth of the time of reading a small matrix.
fn plain_layout(dataset: &Node) -> Option<Layout> {
    let (id, mut index) = (dataset.id.0, 0);
    if query!(H5Dget_offset(id)) != HADDR_UNDEF {
        return Some(Layout::Contiguous);
    }
    // Chunks are ruled out first, as their size takes a walk of the index. A virtual dataset has none.
    let is_chunked = query!(H5Dget_chunk_index_type(id, &mut index)) >= 0;
    (!is_chunked && query!(H5Dget_storage_size(id)) > 0).then_some(Layout::Compact)
}

fn filter(list: &Id, index: c_uint) -> Result<Filter> {
    let (mut flags, mut parameters, mut name) = (0, [0; 32], [0u8; 128]);
    let mut count = parameters.len();
    let id = call!(H5Pget_filter2(
        list.0,
        index,
        &mut flags,
        &mut count,
        parameters.as_mut_ptr(),
        name.len(),
        name.as_mut_ptr().cast(),
        ptr::null_mut()
    ))?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    Ok(Filter { id, name, parameters: parameters.into_iter().take(count).collect() })
}

/// What a new dataset is to be.
pub(crate) struct Creation<'a> {
    pub datatype: &'a Datatype,
    pub shape: &'a [usize],
    /// Which axes may grow, if any may.
    pub unlimited: Option<&'a [bool]>,
    pub properties: &'a Properties,
}

fn new_list(layout: H5D_layout_t) -> Result<Id> {
    let list = Id(call!(H5Pcreate(*globals::H5P_DATASET_CREATE))?);
    call!(H5Pset_obj_track_times(list.0, 0))?;
    call!(H5Pset_layout(list.0, layout))?;
    if layout == H5D_layout_t::H5D_CONTIGUOUS {
        // The offset is then known before the first write, so that space can be reserved.
        call!(H5Pset_alloc_time(list.0, H5D_alloc_time_t::H5D_ALLOC_TIME_EARLY))?;
    }
    Ok(list)
}

static COMPACT: LazyLock<Result<Id>> = LazyLock::new(|| new_list(H5D_layout_t::H5D_COMPACT));
static CONTIGUOUS: LazyLock<Result<Id>> = LazyLock::new(|| new_list(H5D_layout_t::H5D_CONTIGUOUS));

/// Holds the chunks that one narrow block touches, so that the next block finds them.
pub(crate) const CHUNK_CACHE_BYTES: usize = 16 << 20;
const CHUNK_CACHE_SLOTS: usize = 4099;

impl Creation<'_> {
    /// Makes the dataset in `file`. It has no name, and vanishes unless it is linked.
    pub fn create(&self, file: &Node) -> Result<Node> {
        let space = space(self.shape, self.unlimited)?;
        let create = |creation, access| {
            let id =
                call!(H5Dcreate_anon(file.id.0, self.datatype.id(), space.0, creation, access))?;
            Ok(file.adopt_unnamed(id))
        };
        let Layout::Chunked(chunk) = &self.properties.layout else {
            let list =
                if self.properties.layout == Layout::Compact { &COMPACT } else { &CONTIGUOUS };
            return locked(|| create(list.as_ref().map_err(Error::clone)?.0, H5P_DEFAULT));
        };
        let list = new_list(H5D_layout_t::H5D_CHUNKED)?;
        let extents: Vec<hsize_t> = chunk.iter().map(|&len| len as hsize_t).collect();
        call!(H5Pset_chunk(list.0, extents.len() as _, extents.as_ptr()))?;
        for Filter { id, parameters, .. } in &self.properties.filters {
            let flags =
                if *id == Filter::FLETCHER32 { H5Z_FLAG_MANDATORY } else { H5Z_FLAG_OPTIONAL };
            call!(H5Pset_filter(list.0, *id, flags, parameters.len(), parameters.as_ptr()))?;
        }
        let access = Id(call!(H5Pcreate(*globals::H5P_DATASET_ACCESS))?);
        call!(H5Pset_chunk_cache(access.0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1.0))?;
        create(list.0, access.0)
    }
}
