//! The entry points and their options.

mod anndata_element;
mod annotations;
mod attributes;
mod blocks;
mod check;
mod dense_writer;
mod export;
mod export_writer;
mod inspect;
mod list;
mod mapped;
mod new_file;
mod object;
mod read;
mod routes;
mod sparse_writer;
mod tiles;
mod write;

pub use self::anndata_element::write_anndata_element;
pub use self::annotations::{Annotations, col_annotations, col_names, row_annotations, row_names};
pub use self::attributes::{read_attribute, write_attribute};
pub use self::blocks::Blocks;
pub use self::check::check;
pub use self::dense_writer::{DenseWriter, create};
pub use self::export::Export;
pub use self::export_writer::ExportWriter;
pub use self::inspect::{Info, Kind, inspect};
pub use self::list::{Entry, Listing, list, main_matrix};
pub use self::mapped::{Mapped, map};
pub use self::object::Object;
pub use self::read::{ReadOptions, read, read_into};
pub use self::routes::{Members, Read, Source, Write, via};
pub use self::sparse_writer::{SparseWriter, create_sparse};
pub use self::tiles::Tiles;
pub use self::write::{WriteOptions, write};
