//! What schema inference has to go on, besides the type.

use std::any::type_name;

use h5la_core::Result;
use h5la_core::storage::ensure;

use crate::{Layout, limits};

/// The options that a type's [`Storable::schema`](crate::Storable::schema) must honour or refuse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    declared: Option<&'a [usize]>,
    stored: Option<&'a Layout>,
    is_item: bool,
    depth: usize,
}

impl<'a> Hints<'a> {
    /// No hints: the type's own choice.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares the dimensions of every value, rows first.
    #[must_use]
    pub fn with_dimensions(self, dimensions: Option<&'a [usize]>) -> Self {
        Self { declared: dimensions, ..self }
    }

    pub(crate) fn with_stored(self, stored: Option<&'a Layout>) -> Self {
        Self { stored, ..self }
    }

    /// The dimensions that the user declared or, failing that, those of the column being opened.
    pub fn dimensions(&self) -> Option<&'a [usize]> {
        let stored = self.stored.and_then(Layout::column).map(|column| &column.dimensions[..]);
        self.declared.or(stored.filter(|dimensions| !dimensions.is_empty()))
    }

    pub(crate) fn declared_dimensions(&self) -> Option<&'a [usize]> {
        self.declared
    }

    /// An error if the user declared dimensions, for a type `T` that has none.
    pub fn refuse_dimensions<T>(&self) -> Result<()> {
        ensure!(self.declared.is_none(), InvalidInput, "{} takes no dimensions", type_name::<T>());
        Ok(())
    }

    /// What the file has here, when a vector is being opened.
    pub fn stored(&self) -> Option<&'a Layout> {
        self.stored
    }

    /// The hints for a member of this name. Dimensions are not passed down.
    pub fn member(&self, name: &str) -> Result<Self> {
        // This ends the inference of a type that contains itself.
        limits::check_depth(self.depth + 1)?;
        let stored = self.stored.and_then(|layout| layout.member(name));
        Ok(Self { declared: None, stored, is_item: false, depth: self.depth + 1 })
    }

    /// Marks the hints as those for the items of an array.
    pub(crate) fn for_items(self) -> Self {
        Self { is_item: true, ..self }
    }

    /// The hints for the items of an array that shares their column.
    pub(crate) fn for_dense_items<'b>(
        &self,
        declared: Option<&'b [usize]>,
        stored: Option<&'b Layout>,
    ) -> Result<Hints<'b>> {
        limits::check_depth(self.depth + 1)?;
        Ok(Hints { declared, stored, is_item: true, depth: self.depth + 1 })
    }

    pub(crate) fn is_item(&self) -> bool {
        self.is_item
    }
}
