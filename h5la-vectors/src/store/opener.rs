//! Opens the datasets of a layout, and checks that they hold at least a given number of elements.

use std::collections::HashSet;

use h5la_core::Result;
use h5la_core::storage::{Array, Node, NodeKind, ObjectId, ensure};

use super::columns::{Columns, Part, items_before};
use super::dataset::Dataset;
use super::entries::required;
use crate::layout::{Column, Layout, STOPS, VALUES, in_field};
use crate::limits;

pub(super) struct Opener<'a> {
    /// Whether records may have more fields than the layout.
    pub some_fields: bool,
    pub file_bytes: u64,
    /// What the pages of each dataset may take.
    pub page_bytes: usize,
    /// Gives the array of a dataset as it is now, even if another process is changing it.
    pub current: &'a dyn Fn(Node) -> Result<Array>,
    /// Runs on each dataset before anything is read from it.
    pub prepare: &'a dyn Fn(&mut Dataset) -> Result<()>,
    pub seen: HashSet<ObjectId>,
}

impl Opener<'_> {
    /// `path` is that of `group` below `data`: empty, or ending in a slash.
    pub fn open(
        &mut self,
        group: &Node,
        path: &str,
        layout: &Layout,
        len: usize,
    ) -> Result<Columns> {
        let own = if layout.column().is_some() {
            Some(VALUES)
        } else {
            layout.has_stops().then_some(STOPS)
        };
        let expected: HashSet<&str> =
            layout.members().iter().map(|member| &*member.name).chain(own).collect();
        if !self.some_fields {
            let extra = group.member_names()?.into_iter().find(|name| !expected.contains(&**name));
            ensure!(
                extra.is_none(),
                Corrupt,
                "the schema has no place for {:?}",
                extra.unwrap_or_default()
            );
        }
        if let Some(column) = layout.column() {
            return self.dataset(group, path, VALUES, column, len).map(Columns::Column);
        }
        let stops = own
            .map(|name| self.dataset(group, path, name, &Column::of_stops(), len))
            .transpose()?;
        let items = stops.as_ref().map_or(Ok(0), |stops| items_before(stops, len))?;
        let has_constant_items =
            layout.members().iter().any(|member| member.per_item && member.layout.datasets() == 0);
        if has_constant_items {
            limits::check_constant_items(items)?;
        }
        let members = layout.members().iter().map(|member| {
            let (name, len) = (&member.name, if member.per_item { items } else { len });
            let columns = match layout.direct_column(member) {
                Some(column) => self.dataset(group, path, name, column, len).map(Columns::Column),
                None => required(group, name, NodeKind::Group).and_then(|group| {
                    self.open(&group, &format!("{path}{name}/"), &member.layout, len)
                }),
            };
            let columns = columns.map_err(|error| in_field(name, error))?;
            Ok(Part { name: name.clone(), per_item: member.per_item, columns })
        });
        Ok(Columns::Group { members: members.collect::<Result<_>>()?, stops, items, ends: None })
    }

    fn dataset(
        &mut self,
        group: &Node,
        path: &str,
        name: &str,
        column: &Column,
        rows: usize,
    ) -> Result<Dataset> {
        let node = group.open_uncached(name).or_else(|failure| {
            ensure!(group.contains(name)?, Corrupt, "the dataset {name:?} is missing");
            Err(failure)
        })?;
        ensure!(
            self.seen.insert(node.object_id()?),
            Corrupt,
            "the dataset {name:?} is linked twice"
        );
        let mut dataset =
            Dataset::new((self.current)(node)?, format!("{path}{name}"), column, rows)?;
        dataset.check_backing(self.file_bytes)?;
        dataset.page_bytes = self.page_bytes;
        (self.prepare)(&mut dataset)?;
        Ok(dataset)
    }
}
