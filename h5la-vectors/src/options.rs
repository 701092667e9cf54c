//! The choices for creating and opening a vector.

use std::borrow::Borrow;

use h5la_core::Result;
use h5la_core::hdf5::Group;
use h5la_core::storage::{
    Compression, Node, NodeKind, Place, Storage, check_own_layout, ensure, error,
};

use crate::compatibility::compare;
use crate::layout::{in_field, kind};
use crate::store::{self, Chunking, Scope, Store};
use crate::{BoxSchema, H5Vec, Hints, Layout, Schema, Storable};

/// Options for creating or opening an [`H5Vec`].
#[derive(Clone, Debug, Default)]
pub struct VecOptions {
    dims: Option<Vec<usize>>,
    chunk_len: Option<usize>,
    compression: Option<Compression>,
    replace: bool,
    some_fields: bool,
    allow_external: bool,
}

impl VecOptions {
    /// The defaults: no compression, and chunks of about 32 to 256 KiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares the shape of every element, rows first, so that a dynamic vector or matrix is
    /// stored as one dense dataset. For a record's field, use `#[h5la(dims = [..])]`.
    #[must_use]
    pub fn dims(self, dims: &[usize]) -> Self {
        Self { dims: Some(dims.to_vec()), ..self }
    }

    /// Sets how many elements make a chunk, as far as that keeps chunks within 1 MiB.
    #[must_use]
    pub fn chunk_len(self, elements: usize) -> Self {
        Self { chunk_len: Some(elements), ..self }
    }

    /// Compresses with shuffle and gzip, at a level from 0 to 9. Strings stay as they are.
    #[must_use]
    pub fn gzip(self, level: u8) -> Self {
        Self { compression: Some(Compression::Gzip(level)), ..self }
    }

    /// Compresses with shuffle and Zstandard, for which other readers need a plugin.
    #[must_use]
    pub fn zstd(self, level: i32) -> Self {
        Self { compression: Some(Compression::Zstd(level)), ..self }
    }

    /// Lets a new vector take the name of an existing object, which stays until it is whole.
    #[must_use]
    pub fn replace(self) -> Self {
        Self { replace: true, ..self }
    }

    /// Opens for reading with a type whose records have only some of the stored fields. The
    /// others are not read.
    #[must_use]
    pub fn some_fields(self) -> Self {
        Self { some_fields: true, ..self }
    }

    /// Follows links to other files, which is refused by default.
    #[must_use]
    pub fn allow_external(self) -> Self {
        Self { allow_external: true, ..self }
    }

    fn hints(&self) -> Hints<'_> {
        Hints::new().with_dimensions(self.dims.as_deref())
    }

    /// As [`H5Vec::create`].
    pub fn create<T: Storable<L>, L>(&self, parent: &Group, name: &str) -> Result<H5Vec<T>> {
        self.copy(parent, name, std::iter::empty::<T>())
    }

    /// As [`H5Vec::copy`].
    pub fn copy<T: Storable<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        values: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<H5Vec<T>> {
        let parent = Node::new(parent);
        let schema = T::schema(&self.hints()).map_err(|error| parent.locate(name, error))?;
        self.build(&parent, name, schema, values)
    }

    /// Makes an empty vector with an explicit schema.
    pub fn create_with<S: Schema<Value: 'static>>(
        &self,
        parent: &Group,
        name: &str,
        schema: S,
    ) -> Result<H5Vec<S::Value>> {
        self.copy_with(parent, name, schema, std::iter::empty::<S::Value>())
    }

    /// Makes a vector of these values with an explicit schema.
    pub fn copy_with<S: Schema<Value: 'static>>(
        &self,
        parent: &Group,
        name: &str,
        schema: S,
        values: impl IntoIterator<Item: Borrow<S::Value>>,
    ) -> Result<H5Vec<S::Value>> {
        let parent = Node::new(parent);
        self.refuse_dims().map_err(|error| parent.locate(name, error))?;
        self.build(&parent, name, Box::new(schema), values)
    }

    fn refuse_dims(&self) -> Result<()> {
        ensure!(
            self.dims.is_none(),
            InvalidInput,
            "an explicit schema has its own dimensions, so `dims` cannot apply"
        );
        Ok(())
    }

    /// Makes and fills the vector in a group that gets its name only when it is whole.
    fn build<T>(
        &self,
        parent: &Node,
        name: &str,
        schema: BoxSchema<T>,
        values: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<H5Vec<T>> {
        let build = || {
            let layout = schema.layout();
            layout.validate()?;
            ensure!(self.chunk_len != Some(0), InvalidInput, "the chunk length is 0");
            Storage { compression: self.compression, ..Storage::default() }.check()?;
            check_own_layout(parent, name)?;
            let (mut place, mut values) =
                (Place::new(parent.clone(), name, self.replace)?, values.into_iter().peekable());
            // The old object's space is kept for the next copy, but left to an empty vector's pushes.
            if values.peek().is_some() {
                place = place.reusing_space();
            }
            let (rows, may_align) = (self.chunk_len, !self.replace);
            let chunking = Chunking { rows, may_align, ..Chunking::new(&layout, self.compression) };
            let mut vector = H5Vec::new(schema, Store::draft(parent, layout, &chunking)?);
            vector.extend(values)?;
            vector.settle()?;
            // What the link leads to must be in the file before the link is.
            parent.flush_file()?;
            place.commit(vector.store.root())?;
            drop(place);
            parent.flush_file()?;
            Ok(vector)
        };
        build().map_err(|error| parent.locate(name, error))
    }

    /// As [`H5Vec::open`].
    pub fn open<T: Storable<L>, L>(&self, parent: &Group, name: &str) -> Result<H5Vec<T>> {
        self.open_inferred(&Node::new(parent), name, None, T::schema)
    }

    /// Opens a vector with an explicit schema, which is the way to migrate its type. Only the
    /// datasets must fit the schema: the stored names of types, codecs and variants play no part.
    pub fn open_with<S: Schema<Value: 'static>>(
        &self,
        parent: &Group,
        name: &str,
        schema: S,
    ) -> Result<H5Vec<S::Value>> {
        self.open_root(&Node::new(parent), name, |root| {
            self.refuse_dims()?;
            let layout = schema.layout();
            layout.validate()?;
            let scope = Scope { field: None, some_fields: self.some_fields };
            Ok(H5Vec::new(Box::new(schema), Store::open(root, layout, scope)?))
        })
    }

    pub(crate) fn open_inferred<T>(
        &self,
        parent: &Node,
        name: &str,
        field: Option<&str>,
        infer: fn(&Hints<'_>) -> Result<BoxSchema<T>>,
    ) -> Result<H5Vec<T>> {
        self.open_root(parent, name, |root| {
            let whole = store::read_layout(&root)?;
            let stored = field.map_or(Ok(&whole), |path| field_at(&whole, path))?;
            let open = || {
                let schema = infer(&self.hints().with_stored(Some(stored)))?;
                let layout = schema.layout();
                compare(&layout, stored, self.some_fields)?;
                layout.validate()?;
                let scope =
                    Scope { field: field.map(str::to_owned), some_fields: self.some_fields };
                Ok(H5Vec::new(schema, Store::open(root, layout, scope)?))
            };
            open()
                .map_err(|error| field.into_iter().fold(error, |error, path| in_field(path, error)))
        })
    }

    fn open_root<T>(
        &self,
        parent: &Node,
        name: &str,
        open: impl FnOnce(Node) -> Result<H5Vec<T>>,
    ) -> Result<H5Vec<T>> {
        let root = if self.allow_external {
            parent.clone().allow_external(true).open(name)
        } else {
            parent.open(name)
        }?;
        let is_group = root.kind() == NodeKind::Group;
        let opened = if is_group {
            open(root)
        } else {
            Err(error!(Type, "this is not an H5Vec, which is a group"))
        };
        opened.map_err(|error| parent.locate(name, error))
    }
}

fn field_at<'a>(layout: &'a Layout, path: &str) -> Result<&'a Layout> {
    path.split('/').try_fold(layout, |record, name| {
        let field = record.member(name).filter(|_| record.kind() == kind::RECORD);
        field.ok_or_else(|| error!(NotFound, "there is no field `{name}` in {record}"))
    })
}
