//! Moves all of a small array of numbers in one call into libhdf5, where nothing has to change.
//!
//! The general way makes the same calls, but at this size its planning takes a fifth of the time.

use super::array::Home;
use super::spec::COMPACT_BYTES;
use super::{Array, View, ViewMut};
use crate::raw::{Bytes, Container, Creation, Datatype, Layout, Node, Properties, Rows};
use crate::{ElementType, Result, Spelling};

/// The memory of a small view that is not empty, if it is packed numbers of this type.
fn small_rows(view: &View, element: &ElementType) -> Option<Rows> {
    let is_plain = element.is_number() && view.element == *element && !view.is_empty();
    view.rows().filter(|rows| is_plain && rows.count == 1 && rows.bytes <= COMPACT_BYTES)
}

/// Makes an unnamed dataset in the file of `file`, with the values in its header, if they are such.
pub(crate) fn write_small(
    file: &Node,
    values: &View,
    element: &ElementType,
    spelling: Spelling,
) -> Result<Option<Node>> {
    let Some(rows) = small_rows(values, element).filter(|_| !file.is_shared()) else {
        return Ok(None);
    };
    let (datatype, shape) = (&Datatype::new(element, spelling)?, values.shape());
    let properties = &Properties::new(Layout::Compact, Vec::new());
    let dataset = Creation { datatype, shape, unlimited: None, properties }.create(file)?;
    // SAFETY: the rows hold a value of that type for each element.
    unsafe { Container::dataset(&dataset).write(datatype, None, rows) }?;
    Ok(Some(dataset))
}

impl Array {
    /// Whether the stored bytes are valid elements of this type as they are. A bool's may not be.
    pub(crate) fn is_verbatim(&self, element: &ElementType) -> bool {
        self.datatype.bytes == Bytes::Same
            && element.is_number()
            && *element != ElementType::Bool
            && self.element_type() == element
    }

    /// Reads all values in order, if they are such and lie in a header. False if it does not.
    pub(crate) fn read_small(&self, target: &mut ViewMut) -> Result<bool> {
        let (Home::Dataset(_, container), Layout::Compact) = (&self.home, self.layout()) else {
            return Ok(false);
        };
        let fits = self.is_verbatim(&target.0.element) && target.0.shape == self.shape;
        let Some(rows) = small_rows(&target.0, self.element_type()).filter(|_| fits) else {
            return Ok(false);
        };
        // SAFETY: the target is exclusive, and has room for just these elements.
        unsafe {
            // With a fill time of "never", libhdf5 may leave memory as it is.
            rows.zero();
            container.read(self.read_type(), None, rows).map(|()| true)
        }
    }
}
