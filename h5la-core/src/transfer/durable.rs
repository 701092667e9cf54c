//! Arrays that are rewritten in place while the file must stay readable.

use super::array::Home;
use super::{Array, ArraySpec, View};
use crate::raw::{Container, Creation, Datatype, Layout, Node, Properties, StoredType};
use crate::{ElementType, Result, Spelling};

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
}
