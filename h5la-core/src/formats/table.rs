//! What a file says about the rows or the columns of a matrix.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::Column;
use super::field::{field, field_names};
use super::metadata::member;
use crate::Result;
use crate::raw::Node;
use crate::transfer::Array;

type Loader = Arc<dyn Fn() -> Result<Column> + Send + Sync>;

/// The annotations of one axis. Each is read on demand, so that a broken one spoils no other.
#[derive(Clone, Default)]
pub(crate) struct Table {
    keys: Vec<String>,
    loaders: HashMap<String, Loader>,
    /// The keys of the names, ids, types and genomes.
    pub roles: [Option<String>; 4],
    /// The paths of the objects that hold the annotations.
    pub paths: Vec<String>,
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.keys()).finish()
    }
}

impl Table {
    pub(super) fn add(
        &mut self,
        key: &str,
        load: impl Fn() -> Result<Column> + Send + Sync + 'static,
    ) {
        self.keys.push(key.to_owned());
        self.loaders.insert(key.to_owned(), Arc::new(load));
    }

    /// Adds members of a group, each read by `decode`.
    pub(super) fn add_members(
        &mut self,
        group: &Node,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        decode: fn(&Node, &str) -> Result<Column>,
    ) {
        let path = group.path().unwrap_or_default();
        for key in keys {
            let (group, name) = (group.clone(), key.as_ref().to_owned());
            self.paths.push(format!("{}/{name}", path.trim_end_matches('/')));
            self.add(key.as_ref(), move || decode(&group, &name));
        }
    }

    /// Adds the fields of a compound dataset, each read by `decode`, which is given its name too.
    pub(super) fn add_fields(
        &mut self,
        rows: &Array,
        decode: impl Fn(Array, &str) -> Result<Column> + Clone + Send + Sync + 'static,
    ) {
        let rows = Arc::new(rows.clone());
        for key in field_names(&rows) {
            let (rows, name, decode) = (rows.clone(), key.clone(), decode.clone());
            self.add(&key, move || decode(field(&rows, &name)?, &name));
        }
    }

    /// Adds those of these plain vectors that a group has.
    pub(super) fn add_vectors(&mut self, group: &Node, keys: &[&str]) {
        let present = keys.iter().filter(|key| group.contains(key).unwrap_or(false));
        self.add_members(group, present, plain_column);
    }

    /// Gives each of the names, ids, types and genomes the first of its keys that is present.
    pub(super) fn with_roles(mut self, candidates: [&[&str]; 4]) -> Self {
        let is_present = |key: &&&str| self.loaders.contains_key(**key);
        self.roles = candidates.map(|keys| keys.iter().find(is_present).map(|&key| key.to_owned()));
        self
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(String::as_str)
    }

    pub fn load(&self, key: &str) -> Option<Result<Column>> {
        self.loaders.get(key).map(|load| load())
    }
}

pub(super) fn plain_column(group: &Node, key: &str) -> Result<Column> {
    Column::read(&member(group, key)?)
}
