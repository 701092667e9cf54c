//! Following a vector from another process while it grows, by libhdf5's single-writer,
//! multiple-reader mode.
//!
//! The writer gets its file from [`create`] or [`reopen`], makes every object that it will need,
//! and calls [`H5Vec::start_swmr`](crate::H5Vec::start_swmr). A follower gets its file from
//! [`follow`], and calls [`H5Vec::refresh`](crate::H5Vec::refresh) to see each flush. libhdf5 does
//! not allow strings to be followed.

use std::path::Path;

use h5la_core::hdf5::{File, FileBuilder, OpenMode};
use h5la_core::storage::{SwmrRole, clear_writer_flags, ensure};
use h5la_core::{ElementType, Error, Result};

use crate::Layout;
use crate::layout::in_field;
use crate::store::Store;

fn open(path: &Path, mode: OpenMode) -> Result<File> {
    let opened = FileBuilder::new().with_fapl(|access| access.libver_v110()).open_as(path, mode);
    opened.map_err(|error| in_file(path, error.into()))
}

fn in_file(path: &Path, error: Error) -> Error {
    error.located(&path.to_string_lossy(), "/")
}

/// Creates or truncates a file, in the format that followers need.
pub fn create(path: impl AsRef<Path>) -> Result<File> {
    open(path.as_ref(), OpenMode::Create)
}

/// Opens a file from [`create`] for writing again.
pub fn reopen(path: impl AsRef<Path>) -> Result<File> {
    open(path.as_ref(), OpenMode::ReadWrite)
}

/// Opens a file for reading while its writer goes on.
pub fn follow(path: impl AsRef<Path>) -> Result<File> {
    open(path.as_ref(), OpenMode::ReadSWMR)
}

/// Makes a file usable again after its writer died and left it marked as open.
///
/// Only files in the format of [`swmr::create`](create) carry that mark. A sound file is left as it
/// is, and one that a live writer from this library has open is refused.
pub fn recover(path: impl AsRef<Path>) -> Result<()> {
    clear_writer_flags(path.as_ref()).map_err(|error| in_file(path.as_ref(), error))
}

pub(crate) fn start(store: &Store) -> Result<()> {
    check_followable(store.layout())?;
    if store.root().swmr_role()? == SwmrRole::Writer {
        return Ok(());
    }
    let advice = "followers need a file from `swmr::create` or `swmr::reopen`";
    store.root().start_swmr().map_err(|error| error.context(advice))
}

/// Strings live in a heap that libhdf5 does not keep consistent for followers.
pub(crate) fn check_followable(layout: &Layout) -> Result<()> {
    let is_text = layout.column().is_some_and(|column| column.element == ElementType::Text);
    ensure!(
        !is_text,
        Unsupported,
        "libhdf5 cannot follow strings; a codec to `Blob` can store them"
    );
    layout.members().iter().try_for_each(|member| {
        check_followable(&member.layout).map_err(|error| in_field(&member.name, error))
    })
}
