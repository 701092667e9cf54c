//! Arrays that are rewritten in place while the file must stay readable.

use super::array::Home;
use super::{Array, ArraySpec, View};
use crate::error::{ensure, error};
use crate::raw::{Container, Creation, Datatype, Layout, Node, Properties, StoredType};
use crate::{ElementType, Result, Spelling, limits};

impl Array {
    /// As [`create`](Self::create), for a dataset that is to be resized. A kill can cut a write
    /// short between two pages, so its checksummed header is kept within one.
    pub fn create_resizable(file: &Node, spec: &ArraySpec) -> Result<Self> {
        /// More than the header of any dataset but a compound of many fields.
        const HEADER_BYTES: u64 = 640;
        const ATTEMPTS: usize = 8;
        // Rejects are held, so that their places are not offered again.
        let mut rejects = Vec::new();
        loop {
            let array = Self::create(file, spec)?;
            let node = array.node().expect("a new array is a dataset");
            if rejects.len() == ATTEMPTS || node.header_is_in_one_page(HEADER_BYTES)? {
                return Ok(array);
            }
            rejects.push(array);
        }
    }

    /// Makes an unnamed scalar `i64` that lies outside its header, so that changing it is one
    /// write of eight bytes.
    pub fn create_counter(file: &Node) -> Result<Self> {
        let datatype = StoredType::plain(
            ElementType::I64,
            Datatype::new(&ElementType::I64, Spelling::default())?,
        );
        let properties = Properties::new(Layout::Contiguous, Vec::new());
        let node = Creation {
            datatype: &datatype.stored,
            shape: &[],
            unlimited: None,
            properties: &properties,
        }
        .create(file)?;
        let container = Container::dataset(&node);
        let counter =
            Self::new(Home::Dataset(node, container), [][..].into(), datatype, properties);
        counter.write(&[], &View::from_slice(&[0i64]).with_shape(&[]))?;
        Ok(counter)
    }

    /// Whether chunks of the two arrays have the same shape and encoding.
    pub fn has_chunks_like(&self, other: &Self) -> bool {
        let filters = |array: &Self| {
            array.filters().iter().map(|f| (f.id, f.parameters.clone())).collect::<Vec<_>>()
        };
        self.layout() == other.layout()
            && self.element_type() == other.element_type()
            && filters(self) == filters(other)
    }

    /// Copies the filtered chunk at `origin`, still encoded, to the first chunk of `target`.
    pub fn copy_chunk(&self, origin: &[usize], target: &Self) -> Result<()> {
        let is_possible = !self.filters().is_empty()
            && self.has_chunks_like(target)
            && origin.len() == self.shape.len();
        let (Some((_, from)), Some((_, to)), true) =
            (self.dataset(), target.dataset(), is_possible)
        else {
            return Err(error!(InvalidInput, "the datasets' chunks differ"));
        };
        let mut bytes = Vec::new();
        let space_for = |len| {
            bytes.resize(limits::bytes_in_memory(&[len], 1)?, 0);
            Ok(bytes.as_mut_ptr())
        };
        // SAFETY: the vector is made as long as is asked, and the dataset is filtered.
        let skipped_filters = unsafe { from.read_chunk(origin, space_for) }?;
        ensure!(skipped_filters.is_some(), Corrupt, "the chunk at {origin:?} is missing");
        if skipped_filters == Some(0) {
            return to.write_chunk(&vec![0; origin.len()], &bytes);
        }
        // libhdf5 leaves out a filter that fails, and `write_chunk` cannot say so.
        let ranges: Vec<_> = (0..origin.len())
            .map(|axis| origin[axis]..self.shape[axis].min(origin[axis] + target.shape[axis]))
            .collect();
        let shape: Vec<usize> = ranges.iter().map(|range| range.len()).collect();
        let values =
            self.read_buffer(&self.resolve(&ranges)?, self.element_type(), Default::default())?;
        target.write(
            &vec![0; origin.len()],
            &values.view().reshaped(&shape).expect("the buffer is packed"),
        )
    }
}
