//! A vector read by its stored layout alone.

use std::ops::RangeBounds;

use h5la_core::hdf5::Group;
use h5la_core::storage::{Node, is_vector};
use h5la_core::{Filter, Result};

use crate::dynamic::Dynamic;
use crate::{H5Vec, Iter, Layout, Value, VecOptions};

/// A read-only vector whose Rust type is not known. Opening it reads no elements.
#[derive(Debug)]
pub struct UntypedVec(H5Vec<Value>);

impl UntypedVec {
    /// Whether this group says that it is a vector. It may still be corrupt.
    pub fn is_vector(group: &Group) -> bool {
        is_vector(&Node::new(group))
    }

    /// Opens any vector. The name `.` is `parent` itself.
    pub fn open(parent: &Group, name: &str) -> Result<Self> {
        VecOptions::new().open_untyped(parent, name)
    }

    /// Opens one field of a vector of records. A nested field is `outer/inner`.
    pub fn open_field(parent: &Group, name: &str, field: &str) -> Result<Self> {
        VecOptions::new()
            .open_inferred(&Node::new(parent), name, Some(field), Dynamic::schema)
            .map(Self)
    }

    /// The stored schema.
    pub fn layout(&self) -> &Layout {
        self.0.layout()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The distinct filters of the datasets.
    pub fn filters(&self) -> Vec<Filter> {
        let mut filters = Vec::<Filter>::new();
        for filter in self.0.store.arrays().flat_map(|array| array.filters()) {
            if !filters.iter().any(|seen| seen.id == filter.id) {
                filters.push(filter.clone());
            }
        }
        filters.sort_by_key(|filter| filter.to_string() != "shuffle");
        filters
    }

    /// The bytes that the datasets take in the file, not counting the characters of strings.
    pub fn stored_bytes(&self) -> u64 {
        self.0.store.arrays().fold(0, |bytes, array| bytes.saturating_add(array.stored_bytes()))
    }

    /// Whether a writer stopped, or is now, in the middle of an append. The elements are sound.
    pub fn was_interrupted(&self) -> bool {
        self.0.store.was_interrupted()
    }

    /// As [`H5Vec::get`].
    pub fn get(&self, index: usize) -> Result<Option<Value>> {
        self.0.get(index)
    }

    /// As [`H5Vec::range`].
    pub fn range(&self, range: impl RangeBounds<usize>) -> Result<Vec<Value>> {
        self.0.range(range)
    }

    /// As [`H5Vec::iter`].
    pub fn iter(&self) -> Iter<'_, Value> {
        self.0.iter()
    }

    /// As [`H5Vec::refresh`].
    pub fn refresh(&mut self) -> Result<usize> {
        self.0.refresh()
    }
}

impl VecOptions {
    /// As [`UntypedVec::open`].
    pub fn open_untyped(&self, parent: &Group, name: &str) -> Result<UntypedVec> {
        self.open_inferred(&Node::new(parent), name, None, Dynamic::schema).map(UntypedVec)
    }
}
