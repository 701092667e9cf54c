//! Dense arrays: stored order, and how a stored shape fits a type.

mod bands;
mod form;
mod read;
mod write;

pub(crate) use self::bands::BandWriter;
pub use self::form::Form;
pub(crate) use self::form::Selection;
pub(crate) use self::read::StoredDense;
pub(crate) use self::write::{DenseLayout, write};
