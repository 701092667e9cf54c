//! Makes datasets and attributes.

use std::sync::{Arc, Mutex};

use super::array::Home;
use super::region::Region;
use super::spec::COMPACT_BYTES;
use super::{Array, ArraySpec, Buffer, Context, View};
use crate::raw::{Container, Creation, Layout, Node, Properties};
use crate::{ElementType, Result};

/// From this size on, reserving the disk space first makes a write faster.
const RESERVED_BYTES: usize = 1 << 20;

/// From this size on, values are aligned for mapping, and may be written without libhdf5.
pub(super) const LARGE_BYTES: usize = 64 << 10;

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
            if let Some(region) = Region::of(&array)? {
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
