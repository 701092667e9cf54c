//! One module for each part of h5la that interprets a file.

pub mod chunks;
pub mod heaps;
pub mod layouts;
pub mod sparse;
pub mod vectors;

use crate::Choices;

/// Returns whether the odd file could still be read.
pub type Run = Box<dyn Fn(&mut Choices) -> bool>;
