//! How a schema's encoded values are arranged in datasets.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, HashSet};
use std::fmt;

use h5la_core::storage::ensure;
use h5la_core::{Element, ElementType, Error, Result};

use crate::limits;

/// The dataset that holds a column standing alone or as a record's field.
pub(crate) const VALUES: &str = "values";

/// The dataset that says where each element's items end.
pub(crate) const STOPS: &str = "stops";

/// The kinds that have a meaning to this crate.
pub(crate) mod kind {
    pub const SCALAR: &str = "scalar";
    pub const DENSE: &str = "dense";
    pub const RECORD: &str = "record";
    pub const BLOB: &str = "blob";
    pub const CONSTANT: &str = "constant";
    pub const RAGGED: &str = "ragged";
    pub const SHAPED: &str = "shaped";
    pub const OPTIONAL: &str = "optional";
    pub const SPARSE: &str = "sparse";
}

/// The names of the codecs that change how a column is shown.
pub(crate) mod codec {
    pub const CHAR: &str = "HDF5Vectors.CharCodec";
    pub const ENUM: &str = "HDF5Vectors.EnumCodec";
    pub const JSON: &str = "HDF5Vectors.JSONCodec";
}

/// The arrangement of a vector's elements in the file: a tree whose leaves are columns.
///
/// A *column* is one dataset with a row for each element. A *group* has named members, each a
/// layout of its own, which hold either one value for each element or a run of *items* for each
/// element. The items of one group share a `stops` dataset, which says where each run ends.
///
/// A layout is stored with the vector, so any vector can be read without its Rust type. It prints
/// in a short form, such as `{t: f64, position: f64[3], tags: [string]}`.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) kind: String,
    pub(crate) logical_type: String,
    pub(crate) codec: String,
    pub(crate) notes: BTreeMap<String, String>,
    pub(crate) column: Option<Column>,
    pub(crate) members: Vec<Member>,
}

/// The dataset at a leaf of a [`Layout`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Column {
    /// The type of the dataset's values.
    pub element: ElementType,
    /// The shape of one row, rows first; empty for a scalar. A row is stored in column-major
    /// order, so the dataset has these axes reversed.
    pub dimensions: Vec<usize>,
    /// Lets a batch confirm a caller's type without building its description.
    pub(crate) rust_type: Option<TypeId>,
}

/// One part of a group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// The name of its dataset or group in the file.
    pub name: String,
    /// How it is arranged.
    pub layout: Layout,
    /// Whether it holds a run of items for each element, rather than one value.
    pub per_item: bool,
}

impl Column {
    pub(crate) fn of_stops() -> Self {
        let rust_type = Some(TypeId::of::<i64>());
        Self { element: ElementType::I64, dimensions: Vec::new(), rust_type }
    }

    /// The shape of a dataset with this many rows.
    pub(crate) fn dataset_shape(&self, rows: usize) -> Vec<usize> {
        [rows].into_iter().chain(self.dimensions.iter().rev().copied()).collect()
    }

    /// How many values make one row.
    pub(crate) fn row_len(&self) -> usize {
        self.dimensions.iter().fold(1, |len, &extent| len.saturating_mul(extent))
    }

    /// The bytes in one row. A string counts as the reference that the dataset holds.
    pub(crate) fn row_bytes(&self) -> usize {
        let size = if self.element == ElementType::Text { 16 } else { self.element.size() };
        self.row_len().saturating_mul(size)
    }
}

impl Layout {
    /// A column of one `T` for each element.
    pub fn scalar<T: Element>() -> Self {
        Self::of_column(T::element_type(), Some(TypeId::of::<T>())).labelled::<T>()
    }

    /// A column of one string for each element.
    pub fn text() -> Self {
        Self::of_column(ElementType::Text, None).labelled::<String>()
    }

    pub(crate) fn of_column(element: ElementType, rust_type: Option<TypeId>) -> Self {
        let column = Some(Column { element, dimensions: Vec::new(), rust_type });
        Self { column, ..Self::group(kind::SCALAR) }
    }

    /// A group with no members yet. `kind` names the representation, for people and other readers.
    pub fn group(kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            logical_type: kind.to_owned(),
            codec: "HDF5Vectors.IdentityCodec".to_owned(),
            notes: BTreeMap::new(),
            column: None,
            members: Vec::new(),
        }
    }

    /// Makes a column's rows arrays of what they were, by adding these axes before any it has.
    ///
    /// # Panics
    ///
    /// If the layout is a group.
    #[must_use]
    pub fn dense(mut self, dimensions: &[usize]) -> Self {
        let column = self.column.as_mut().expect("only a column can be dense");
        column.dimensions.splice(..0, dimensions.iter().copied());
        if !column.dimensions.is_empty() {
            kind::DENSE.clone_into(&mut self.kind);
        }
        self
    }

    /// Adds a member that holds one value for each element.
    #[must_use]
    pub fn with_member(mut self, name: &str, layout: Self) -> Self {
        self.members.push(Member { name: name.to_owned(), layout, per_item: false });
        self
    }

    /// Adds a member that holds a run of items for each element. See [`Batch::end_run`].
    ///
    /// [`Batch::end_run`]: crate::Batch::end_run
    #[must_use]
    pub fn with_items(mut self, name: &str, layout: Self) -> Self {
        self.members.push(Member { name: name.to_owned(), layout, per_item: true });
        self
    }

    /// Records the name of `T` as a label for people. It is never compared.
    #[must_use]
    pub fn labelled<T: ?Sized>(mut self) -> Self {
        type_name::<T>().clone_into(&mut self.logical_type);
        self
    }

    /// Records the name of the codec. Opening by type is refused if the stored name differs.
    #[must_use]
    pub fn with_codec(mut self, name: &str) -> Self {
        name.clone_into(&mut self.codec);
        self
    }

    /// Records a fact about the meaning of the values, such as their unit. Opening by type is
    /// refused if the file has another value under the same key.
    #[must_use]
    pub fn with_note(mut self, key: &str, value: &str) -> Self {
        self.notes.insert(key.to_owned(), value.to_owned());
        self
    }

    /// The name of the representation, such as `scalar`, `dense` or `record`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The writer's name for the element type.
    pub fn logical_type(&self) -> &str {
        &self.logical_type
    }

    /// The name of the codec.
    pub fn codec(&self) -> &str {
        &self.codec
    }

    /// The note under this key.
    pub fn note(&self, key: &str) -> Option<&str> {
        self.notes.get(key).map(String::as_str)
    }

    /// The dataset, if this is a column.
    pub fn column(&self) -> Option<&Column> {
        self.column.as_ref()
    }

    /// The members, if this is a group.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The layout of the member of this name.
    pub fn member(&self, name: &str) -> Option<&Self> {
        self.members.iter().find(|member| member.name == name).map(|member| &member.layout)
    }

    pub(crate) fn has_stops(&self) -> bool {
        self.members.iter().any(|member| member.per_item)
    }

    /// A member's dataset, if it stands directly in this group. A record wraps each in a group.
    pub(crate) fn direct_column<'a>(&self, member: &'a Member) -> Option<&'a Column> {
        member.layout.column().filter(|_| self.kind != kind::RECORD)
    }

    /// The bytes that every element takes, if they all take the same.
    pub(crate) fn fixed_bytes(&self) -> Option<usize> {
        match &self.column {
            Some(column) => (column.element != ElementType::Text).then(|| column.row_bytes()),
            None if self.has_stops() => None,
            None => self.members.iter().map(|member| member.layout.fixed_bytes()).sum(),
        }
    }

    /// The most bytes that an element takes, if there is a bound.
    pub(crate) fn most_bytes(&self) -> Option<usize> {
        let members = self.members.iter().map(|member| member.layout.most_bytes());
        match (&self.column, self.has_stops()) {
            (Some(_), _) => self.fixed_bytes(),
            (None, false) => members.sum(),
            (None, true) if self.kind != kind::OPTIONAL => None,
            (None, true) => members.chain([Some(size_of::<usize>())]).sum(),
        }
    }

    pub(crate) fn datasets(&self) -> usize {
        let own = usize::from(self.column.is_some() || self.has_stops());
        self.members.iter().fold(own, |datasets, member| datasets + member.layout.datasets())
    }

    /// Refuses a layout that could not be stored and read back.
    pub(crate) fn validate(&self) -> Result<()> {
        self.validate_at(0, &mut 0)
    }

    fn validate_at(&self, depth: usize, nodes: &mut usize) -> Result<()> {
        limits::count_node(depth, nodes)?;
        if let Some(column) = &self.column {
            let (dimensions, bytes) = (&column.dimensions, column.row_bytes());
            ensure!(self.members.is_empty(), InvalidInput, "a column cannot have members");
            ensure!(!dimensions.contains(&0), Shape, "dimensions {dimensions:?} hold a zero");
            ensure!(bytes > 0, Unsupported, "cannot store a column of {}", column.element);
            ensure!(dimensions.len() <= limits::RANK, Limit, "over {} dimensions", limits::RANK);
            ensure!(bytes <= limits::ROW_BYTES, Limit, "dimensions {dimensions:?} are too large");
            return Ok(());
        }
        let (kind, is_record) = (self.kind.as_str(), self.kind == kind::RECORD);
        ensure!(!matches!(kind, kind::SCALAR | kind::DENSE), InvalidInput, "{kind} is a column");
        ensure!(!(is_record && self.has_stops()), InvalidInput, "a record cannot hold items");
        let is_as_specified = match kind {
            kind::CONSTANT => self.members.is_empty(),
            kind::BLOB => {
                self.members.len() == 1
                    && self.has_stops()
                    && self.member("bytes").is_some_and(|bytes| bytes.to_string() == "u8")
            }
            _ => true,
        };
        ensure!(is_as_specified, InvalidInput, "the kind {kind} stands for another layout");
        let mut names: HashSet<&str> = self.has_stops().then_some(STOPS).into_iter().collect();
        for Member { name, layout, .. } in &self.members {
            check_name(name)?;
            ensure!(names.insert(name), InvalidInput, "the name {name:?} is used twice");
            layout.validate_at(depth + 1, nodes).map_err(|e| in_field(name, e))?;
        }
        Ok(())
    }
}

#[cold]
pub(crate) fn in_field(name: &str, error: Error) -> Error {
    error.context(format_args!("field `{name}`"))
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_valid = !matches!(name, "" | ".") && !name.contains(['/', '\0']);
    ensure!(is_valid, InvalidInput, "{name:?} cannot be the name of a field");
    Ok(())
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Column { element, dimensions, .. }) = &self.column {
            match self.codec.as_str() {
                codec::CHAR => f.write_str("char"),
                codec::JSON => f.write_str("json"),
                codec::ENUM => write!(f, "enum {element}"),
                _ => write!(f, "{element}"),
            }?;
            return if dimensions.is_empty() { Ok(()) } else { write!(f, "{dimensions:?}") };
        }
        match (self.kind.as_str(), self.members.as_slice()) {
            (kind::CONSTANT | kind::BLOB, _) => return f.write_str(&self.kind),
            (kind::RAGGED, [items]) => return write!(f, "[{}]", items.layout),
            (kind::OPTIONAL, [items]) => return write!(f, "optional {}", items.layout),
            (kind::SPARSE, [data, ..]) => return write!(f, "sparse {}", data.layout),
            (kind::SHAPED, [values, _]) => return write!(f, "{}[..]", values.layout),
            (kind::RECORD, _) => {}
            (kind, _) => write!(f, "{} ", kind.escape_debug())?,
        }
        f.write_str("{")?;
        for (index, Member { name, layout, per_item }) in self.members.iter().enumerate() {
            write!(f, "{}{}: ", if index == 0 { "" } else { ", " }, name.escape_debug())?;
            if *per_item { write!(f, "[{layout}]") } else { write!(f, "{layout}") }?;
        }
        f.write_str("}")
    }
}
