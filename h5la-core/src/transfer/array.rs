//! An open dataset or attribute, as the transfer layer sees it.

use std::sync::{Arc, Mutex};

use super::filters::register_plugins;
use super::held::HeldChunks;
use super::kept::KeptChunks;
use super::recast::RecastText;
use super::region::Region;
use super::{Buffer, Converter, View};
use crate::error::{ensure, error};
use crate::raw::{
    Bytes, Container, Datatype, Filter, Layout, Messages, Node, NodeKind, Properties, StoredType,
};
use crate::{Dims, ElementType, Error, Result, Spelling};

/// An N-dimensional array in a file, in the file's own order of axes.
#[derive(Clone, Debug)]
pub struct Array {
    pub(super) home: Home,
    pub(super) shape: Dims,
    pub(super) datatype: StoredType,
    pub(super) properties: Properties,
    /// Where a new dataset lies, until its first transfer; after that, libhdf5 may cache parts.
    pub(super) fresh_region: Option<Arc<Mutex<Option<Region>>>>,
    pub(super) kept_chunks: Option<Arc<KeptChunks>>,
    pub(super) held_chunks: Option<Arc<HeldChunks>>,
    /// Whether the array has been resized, so that its last chunks may be filled further.
    pub(super) is_growing: bool,
    /// For a field: the names that lead to it from the dataset's own type.
    pub(super) field_path: Vec<String>,
    pub(super) recast_text: Option<RecastText>,
    /// How many of the last axes are those of a dataset's element type, and so are read whole.
    pub(super) item_axes: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Home {
    Dataset(Node, Container),
    /// Written only as a whole: an attribute of the node, or a dataset whose elements are arrays.
    Whole(Node, Container),
    Memory(Arc<Buffer>),
}

impl Array {
    pub(super) fn new(
        home: Home,
        shape: Dims,
        datatype: StoredType,
        properties: Properties,
    ) -> Self {
        Self {
            home,
            shape,
            datatype,
            properties,
            fresh_region: None,
            kept_chunks: None,
            held_chunks: None,
            is_growing: false,
            field_path: Vec::new(),
            recast_text: None,
            item_axes: 0,
        }
    }

    /// The array of a dataset. A null dataspace gives an empty vector.
    pub fn open(dataset: Node) -> Result<Self> {
        let messages = match dataset.kind() {
            NodeKind::Dataset => dataset.messages(),
            _ => Err(error!(Type, "expected a dataset, found a group or type")),
        };
        let messages = messages.map_err(|error| dataset.locate("", error))?;
        Self::with_messages(dataset, messages)
    }

    /// As [`open`](Self::open), for a caller that has a dataset and has looked at its header.
    pub(crate) fn with_messages(dataset: Node, messages: Messages) -> Result<Self> {
        let open = || {
            // First, because even asking for the shape of a virtual dataset opens other files.
            let properties = Properties::of(&dataset, messages)?;
            if !properties.filters.is_empty() {
                register_plugins()?;
            }
            let container = Container::dataset(&dataset);
            let (shape, datatype) = (container.shape()?, container.stored_type()?);
            if let Layout::Chunked(chunk) = &properties.layout {
                let rank = shape.as_ref().map_or(0, Dims::len);
                ensure!(
                    chunk.len() == rank,
                    Corrupt,
                    "the chunks have {} axes, not {rank}",
                    chunk.len()
                );
            }
            Ok((container, shape, datatype, properties))
        };
        let (container, shape, datatype, properties) =
            open().map_err(|error| dataset.locate("", error))?;
        let shape = shape.unwrap_or_else(|| [0][..].into());
        Ok(Self::new(Home::Dataset(dataset, container), shape, datatype, properties)
            .with_items_as_axes())
    }

    /// The array of an attribute, if the node has one of that name.
    pub fn attribute(owner: &Node, name: &str) -> Result<Option<Self>> {
        owner.has_attribute(name)?.then(|| Self::expected_attribute(owner, name)).transpose()
    }

    /// The array of an attribute that is likely to exist, which saves looking for it first.
    pub(crate) fn expected_attribute(owner: &Node, name: &str) -> Result<Self> {
        let container = owner.open_attribute(name).or_else(|failure| {
            ensure!(owner.has_attribute(name)?, NotFound, "no such attribute");
            Err(failure)
        })?;
        let (shape, datatype) =
            (container.shape()?.unwrap_or_else(|| [0][..].into()), container.stored_type()?);
        let properties = Properties::new(Layout::Compact, Vec::new());
        Ok(Self::new(Home::Whole(owner.clone(), container), shape, datatype, properties)
            .with_items_as_axes())
    }

    /// An array whose values, in row-major order, are already in memory.
    pub(crate) fn in_memory(values: Buffer, shape: &[usize]) -> Result<Self> {
        assert_eq!(values.len(), View::len_of(shape));
        let element = values.element_type().clone();
        let datatype =
            StoredType::plain(element.clone(), Datatype::new(&element, Spelling::default())?);
        let properties = Properties::new(Layout::Compact, Vec::new());
        Ok(Self::new(Home::Memory(Arc::new(values)), shape.into(), datatype, properties))
    }

    pub(crate) fn in_memory_vector(values: Buffer) -> Result<Self> {
        let len = values.len();
        Self::in_memory(values, &[len])
    }

    /// One field of each element, if they are compounds that have it.
    pub fn field(&self, name: &str) -> Result<Option<Self>> {
        let Some(datatype) = self.datatype.field(name, &self.field_path)? else { return Ok(None) };
        let field_path = [&self.field_path[..], &[name.to_owned()]].concat();
        let field =
            Self::new(self.home.clone(), self.shape.clone(), datatype, self.properties.clone());
        Ok(Some(Self { field_path, item_axes: self.item_axes, ..field }.with_items_as_axes()))
    }

    /// Elements that are arrays become further axes, as in h5py.
    fn with_items_as_axes(mut self) -> Self {
        while let ElementType::Array(item, len) = self.datatype.element.clone() {
            self.shape.push(len);
            self.datatype.element = (*item).clone();
            self.item_axes += usize::from(self.dataset().is_some() || self.item_axes > 0);
            if let Home::Dataset(node, container) = self.home {
                self.home = Home::Whole(node, container);
            }
        }
        self
    }

    /// The dataset, or the owner of the attribute.
    pub fn node(&self) -> Option<&Node> {
        match &self.home {
            Home::Dataset(node, _) | Home::Whole(node, _) => Some(node),
            Home::Memory(_) => None,
        }
    }

    /// The node of an array that [`Array::create`] made.
    pub(crate) fn into_node(self) -> Node {
        let (Home::Dataset(node, _) | Home::Whole(node, _)) = self.home else {
            unreachable!("a new array is in a file")
        };
        node
    }

    pub(super) fn dataset(&self) -> Option<(&Node, &Container)> {
        match &self.home {
            Home::Dataset(node, container) => Some((node, container)),
            _ => None,
        }
    }

    /// Adds the file's name and the dataset's path to an error.
    pub fn locate(&self, error: Error) -> Error {
        match self.node() {
            Some(node) => node.locate("", error),
            None => error,
        }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        View::len_of(&self.shape)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The type of the elements.
    pub fn element_type(&self) -> &ElementType {
        &self.datatype.element
    }

    /// How the values lie in the file.
    pub fn layout(&self) -> &Layout {
        &self.properties.layout
    }

    /// The filters that the values go through on writing, in order.
    pub fn filters(&self) -> &[Filter] {
        &self.properties.filters
    }

    /// The bytes that the values take in the file.
    pub fn stored_bytes(&self) -> u64 {
        match &self.home {
            Home::Dataset(_, container) | Home::Whole(_, container) => container.stored_bytes(),
            Home::Memory(_) => 0,
        }
    }

    /// Changes the extents of a dataset that was made growable.
    pub fn resize(&mut self, shape: &[usize]) -> Result<()> {
        ensure!(shape.len() == self.shape.len(), Shape, "resizing cannot change the rank");
        let dataset = self.dataset().filter(|_| matches!(self.layout(), Layout::Chunked(_)));
        let (_, container) = dataset.ok_or_else(|| error!(Shape, "the dataset is not growable"))?;
        container.resize(shape)?;
        (self.shape, self.is_growing) = (shape.into(), true);
        self.kept_chunks.iter().for_each(|kept| kept.clear());
        Ok(())
    }

    /// Hands what libhdf5 has cached of this dataset to the operating system.
    pub fn flush(&self) -> Result<()> {
        self.release_chunks(true)?;
        // The MPI driver caches no values, and refuses the call.
        let dataset = self.dataset().filter(|_| !self.is_shared());
        dataset.map_or(Ok(()), |(_, container)| container.flush())
    }

    /// Writes out any chunks in libhdf5's cache now, as a failure on closing would go unseen.
    pub(crate) fn flush_if_chunked(&self) -> Result<()> {
        if matches!(self.layout(), Layout::Chunked(_)) { self.flush() } else { Ok(()) }
    }

    /// Keeps chunks that one read uses only in part decoded for the next. Changes made through
    /// other handles in between are then not seen.
    #[must_use]
    pub fn keeping_chunks(mut self) -> Self {
        self.kept_chunks.get_or_insert_default();
        self
    }

    pub(super) fn take_fresh_region(&self) -> Option<Region> {
        self.fresh_region.as_ref()?.lock().ok()?.take()
    }

    /// The type that elements have once fetched. Fixed-length strings are their bytes.
    pub(super) fn fetched_type(&self) -> ElementType {
        match self.datatype.fixed_text {
            Some((width, _)) => ElementType::Array(Arc::new(ElementType::U8), width),
            None => self.datatype.element.clone(),
        }
    }

    pub(super) fn element_size(&self) -> usize {
        self.datatype.fixed_text.map_or_else(|| self.datatype.element.size(), |(width, _)| width)
    }

    /// The datatype to ask libhdf5 for. Where h5la can convert, libhdf5 is given nothing to do.
    pub(super) fn read_type(&self) -> &Datatype {
        if self.datatype.bytes == Bytes::Foreign {
            &self.datatype.native
        } else {
            &self.datatype.stored
        }
    }

    /// Whether the elements are bools, whatever they are read as. An 8-bit bitfield is a bool only
    /// for those who ask for one.
    pub(crate) fn holds_bools(&self) -> bool {
        *self.element_type() == ElementType::Bool && !self.datatype.is_bitfield()
    }

    /// The plan for reading elements as `target`, or the reason why there is none.
    pub(crate) fn converter_to(&self, target: &ElementType, lossy: bool) -> Result<Converter> {
        let source = self.element_type();
        let is_flags = *source == ElementType::Bool && source != target && !self.holds_bools();
        Converter::from_file(if is_flags { &ElementType::U8 } else { source }, target, lossy)
    }
}
