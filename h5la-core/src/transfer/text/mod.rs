//! Strings of any stored style.

mod read;
mod write;

use super::Array;
use super::array::Home;
use crate::ElementType;
use crate::raw::{Container, Layout, Node};

impl Array {
    fn is_variable_text(&self) -> bool {
        *self.element_type() == ElementType::Text && self.datatype.fixed_text.is_none()
    }

    /// The dataset, if each of its elements is just a string in its own file.
    fn own_text_node(&self) -> Option<&Node> {
        let is_own =
            matches!(self.layout(), Layout::Contiguous | Layout::Chunked(_) | Layout::Compact);
        self.dataset().filter(|_| is_own && self.field_path.is_empty()).map(|(node, _)| node)
    }

    fn text_container(&self) -> &Container {
        let (Home::Dataset(_, container) | Home::Whole(_, container)) = &self.home else {
            unreachable!("arrays in memory hold no variable-length strings");
        };
        container
    }
}
