//! The tree of datasets below a vector's `data` group.

use std::collections::HashSet;
use std::ops::Range;

use h5la_core::Result;
use h5la_core::storage::{Array, FileEnd, Node, NodeKind, ObjectId};

use super::dataset::{self, Chunking, Dataset};
use super::entries::{link, required};
use crate::error::{ensure, error, in_field};
use crate::layout::{Column, Layout, STOPS, VALUES};
use crate::{Batch, limits};

/// The open datasets of one node of a layout.
pub(super) enum Columns {
    Column(Dataset),
    /// `items` is the last of the stops.
    Group {
        stops: Option<Dataset>,
        items: usize,
        members: Vec<Part>,
    },
}

pub(super) struct Part {
    name: String,
    per_item: bool,
    columns: Columns,
}

fn stops_column() -> Column {
    Layout::scalar::<i64>().column.expect("a scalar is a column")
}

/// Makes the empty datasets of a layout in `group`.
pub(super) fn create(group: &Node, layout: &Layout, chunking: &Chunking) -> Result<()> {
    let add =
        |name, column, chunking| link(group, name, &dataset::create(group, column, chunking)?);
    if let Some(column) = layout.column() {
        return add(VALUES, column, chunking);
    }
    let (stops, of_items) = (stops_column(), Chunking { rows: None, ..*chunking });
    if layout.has_stops() {
        add(STOPS, &stops, chunking)?;
    }
    layout.members().iter().try_for_each(|member| {
        // A chunk length counts elements, and says nothing about their items.
        let chunking = if member.per_item { &of_items } else { chunking };
        match member.layout.column().filter(|_| layout.holds_directly(member)) {
            Some(column) => add(&member.name, column, chunking),
            None => create(&group.create_group(&member.name)?, &member.layout, chunking),
        }
    })
}

/// Opens the datasets of a layout, and checks that they hold at least a given number of elements.
pub(super) struct Opener<'a> {
    /// Whether records may have more fields than the layout.
    pub some_fields: bool,
    pub file_bytes: u64,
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
        let stops =
            own.map(|name| self.dataset(group, path, name, &stops_column(), len)).transpose()?;
        let items = stops.as_ref().map_or(Ok(0), |stops| items_before(stops, len))?;
        let has_constant_items =
            layout.members().iter().any(|member| member.per_item && member.layout.datasets() == 0);
        if has_constant_items {
            limits::check_constant_items(items)?;
        }
        let members = layout.members().iter().map(|member| {
            let (name, len) = (&member.name, if member.per_item { items } else { len });
            let columns = match member.layout.column().filter(|_| layout.holds_directly(member)) {
                Some(column) => self.dataset(group, path, name, column, len).map(Columns::Column),
                None => required(group, name, NodeKind::Group).and_then(|group| {
                    self.open(&group, &format!("{path}{name}/"), &member.layout, len)
                }),
            };
            let columns = columns.map_err(|error| in_field(name, error))?;
            Ok(Part { name: name.clone(), per_item: member.per_item, columns })
        });
        Ok(Columns::Group { members: members.collect::<Result<_>>()?, stops, items })
    }

    fn dataset(
        &mut self,
        group: &Node,
        path: &str,
        name: &str,
        column: &Column,
        rows: usize,
    ) -> Result<Dataset> {
        ensure!(group.contains(name)?, Corrupt, "the dataset {name:?} is missing");
        let node = group.open_uncached(name)?;
        ensure!(
            self.seen.insert(node.object_id()?),
            Corrupt,
            "the dataset {name:?} is linked twice"
        );
        let mut dataset =
            Dataset::new((self.current)(node)?, format!("{path}{name}"), column, rows)?;
        dataset.check_backing(self.file_bytes)?;
        (self.prepare)(&mut dataset)?;
        Ok(dataset)
    }
}

fn read_stops(stops: &Dataset, rows: Range<usize>) -> Result<Vec<usize>> {
    let mut batch = stops.new_batch();
    stops.read(rows.clone(), &mut batch)?;
    let convert =
        |&stop: &i64| usize::try_from(stop).map_err(|_| error!(Corrupt, "`stops` holds {stop}"));
    batch.values::<i64>(0..rows.len())?.iter().map(convert).collect()
}

/// How many items the first `len` elements have.
fn items_before(stops: &Dataset, len: usize) -> Result<usize> {
    if len == 0 { Ok(0) } else { Ok(read_stops(stops, len - 1..len)?[0]) }
}

impl Columns {
    pub fn datasets(&self) -> Vec<&Dataset> {
        match self {
            Self::Column(dataset) => vec![dataset],
            Self::Group { stops, members, .. } => stops
                .iter()
                .chain(members.iter().flat_map(|part| part.columns.datasets()))
                .collect(),
        }
    }

    /// Appends a valid batch of `len` elements.
    pub fn append(&mut self, batch: &Batch, len: usize, file_end: &FileEnd) -> Result<()> {
        let (stops, items, members) = match self {
            Self::Column(dataset) => return dataset.append(batch, len, file_end),
            Self::Group { stops, items, members } => (stops, items, members),
        };
        if let Some(stops) = stops {
            if members.iter().any(|part| part.per_item && part.columns.datasets().is_empty()) {
                limits::check_constant_items(items.saturating_add(batch.items()))?;
            }
            let mut ends = stops.new_batch();
            for &stop in &batch.stops {
                let end = items.checked_add(stop).and_then(|end| i64::try_from(end).ok());
                ends.push_values(&[
                    end.ok_or_else(|| error!(Overflow, "there are too many items"))?
                ])?;
            }
            stops.append(&ends, len, file_end)?;
            *items += batch.items();
        }
        members.iter_mut().zip(&batch.members).try_for_each(|(part, member)| {
            part.columns.append(member, if part.per_item { batch.items() } else { len }, file_end)
        })
    }

    /// Removes all but the first `len` elements from the file.
    pub fn truncate(&mut self, len: usize) -> Result<()> {
        let (stops, items, members) = match self {
            Self::Column(dataset) => return dataset.resize(len),
            Self::Group { stops, items, members } => (stops, items, members),
        };
        if let Some(stops) = stops {
            *items = items_before(stops, len)?;
            stops.resize(len)?;
        }
        members
            .iter_mut()
            .try_for_each(|part| part.columns.truncate(if part.per_item { *items } else { len }))
    }

    /// Reads elements from the start of `range` into an empty batch, and returns how many. It stops
    /// short, but not before the first, where they would take over `budget` bytes.
    pub fn read(&self, range: Range<usize>, batch: &mut Batch, budget: usize) -> Result<usize> {
        let mut len = range.len();
        while len > 1 {
            match self.bytes(range.start..range.start + len)? {
                bytes if bytes <= budget => break,
                bytes => len = (len / bytes.div_ceil(budget / 2)).max(1),
            }
        }
        self.read_all(range.start..range.start + len, batch)?;
        Ok(len)
    }

    fn read_all(&self, range: Range<usize>, batch: &mut Batch) -> Result<()> {
        let (stops, items, members) = match self {
            Self::Column(dataset) => return dataset.read(range, batch),
            Self::Group { stops, items, members } => (stops, *items, members),
        };
        let mut run = 0..0;
        if let Some(stops) = stops.as_ref().filter(|_| !range.is_empty()) {
            let mut ends = read_stops(stops, range.start.saturating_sub(1)..range.end)?;
            ensure!(
                ends.is_sorted() && ends[ends.len() - 1] <= items,
                Corrupt,
                "`stops` is not in rising order"
            );
            let first = if range.start == 0 { 0 } else { ends.remove(0) };
            batch.stops.extend(ends.iter().map(|end| end - first));
            run = first..first + batch.items();
        }
        members.iter().zip(&mut batch.members).try_for_each(|(part, member)| {
            let range = if part.per_item { run.clone() } else { range.clone() };
            part.columns.read_all(range, member).map_err(|error| in_field(&part.name, error))
        })
    }

    /// The bytes that a range of elements has in its columns.
    fn bytes(&self, range: Range<usize>) -> Result<usize> {
        let (stops, items, members) = match self {
            Self::Column(dataset) => {
                return Ok(range.len().saturating_mul(dataset.column.row_bytes()));
            }
            Self::Group { stops, items, members } => (stops, *items, members),
        };
        let (mut run, mut bytes) = (0..0, 0);
        if let Some(stops) = stops {
            run = items_before(stops, range.start)?.min(items)
                ..items_before(stops, range.end)?.min(items);
            bytes = range.len().saturating_mul(size_of::<usize>());
        }
        members.iter().try_fold(bytes, |bytes, part| {
            let range =
                if part.per_item { run.start..run.end.max(run.start) } else { range.clone() };
            Ok(bytes.saturating_add(part.columns.bytes(range)?))
        })
    }
}
