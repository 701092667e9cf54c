//! Strings of any stored style.

mod read;
mod write;

use super::Array;
use super::array::Home;
use crate::ElementType;
use crate::raw::Container;

impl Array {
    fn is_variable_text(&self) -> bool {
        *self.element_type() == ElementType::Text && self.datatype.fixed_text.is_none()
    }

    fn text_container(&self) -> &Container {
        let (Home::Dataset(_, container) | Home::Whole(_, container)) = &self.home else {
            unreachable!("arrays in memory hold no variable-length strings");
        };
        container
    }
}
