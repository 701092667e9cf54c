//! A record as a plain group, for `h5la::write` and `h5la::read`.

use std::cell::Cell;
use std::marker::PhantomData;

use h5la_core::storage::{Node, NodeKind, Place, check_own_layout, ensure, error};
use h5la_core::{Error, Group, Members, Object, Read, Result, Write, WriteOptions};

use crate::store::{Chunking, Store};
use crate::{Batch, BoxSchema, H5Vec, Hints, Storable, VecOptions};

/// The member that holds a value which must be a group but has no fields.
const VALUE: &str = "value";

/// What stands around a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Setting {
    /// It is the whole record, whose group exists already.
    Whole,
    Field,
    /// It is the content of a `Some`, so it must leave an object behind.
    Present,
}

/// The place where one field of a record is to be written.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    parent: &'a Group,
    name: &'a str,
    options: &'a WriteOptions,
    setting: Setting,
}

type WriteField<'a> = &'a dyn Fn(&Target<'_>) -> Result<()>;

struct Closure<F>(Cell<Option<F>>);

impl<F: FnOnce(&Target<'_>) -> Result<()>> Members for Closure<F> {
    fn write_members(&self, parent: &Group, options: &WriteOptions) -> Result<()> {
        let write = self.0.take().expect("a group is written once");
        write(&Target { parent, name: VALUE, options, setting: Setting::Whole })
    }
}

impl<F: FnOnce(&Target<'_>) -> Result<()>> Write<Self> for Closure<F> {
    fn source(&self) -> h5la_core::Source<'_> {
        h5la_core::Source::Group(self)
    }
}

impl<'a> Target<'a> {
    /// Writes the field as `h5la::write` would.
    pub fn write<M: Write<L> + ?Sized, L>(&self, value: &M) -> Result<()> {
        self.options.write(self.parent, self.name, value)
    }

    /// Writes the field as a vector.
    pub fn write_vector<T>(&self, schema: BoxSchema<T>, values: &[T]) -> Result<()>
    where
        T: 'static,
    {
        let (parent, layout) = (Node::new(self.parent), schema.layout());
        let write = || {
            layout.validate()?;
            check_own_layout(&parent, self.name)?;
            let place = Place::new(parent.clone(), self.name, false)?;
            // The first values show whether there are too few to fill chunks of the usual size.
            let (mut first, mut len) = (Batch::new(&layout), 0);
            while len < values.len() && first.bytes() < Chunking::SHARED_BYTES {
                schema.encode(&values[len], &mut first)?;
                len += 1;
            }
            let chunking =
                Chunking::fitted(&layout, self.options.storage().compression, first.bytes());
            let mut store = Store::draft(&parent, layout, &chunking)?;
            store.append(&mut first, len)?;
            let mut vector = H5Vec::new(schema, store);
            vector.extend_from_slice(&values[len..])?;
            vector.flush()?;
            place.commit(vector.store.root())
        };
        write().map_err(|error| self.locate(error))
    }

    /// Writes the field as a group, which `write_members` fills by way of [`field`](Self::field).
    pub fn write_group(&self, write_members: impl FnOnce(&Target<'_>) -> Result<()>) -> Result<()> {
        match self.setting {
            Setting::Whole => write_members(self),
            _ => self.write(&Closure(Cell::new(Some(write_members)))),
        }
    }

    /// Writes one member of the group that [`write_group`](Self::write_group) gave.
    pub fn field(&self, name: &str, write: impl FnOnce(&Target<'_>) -> Result<()>) -> Result<()> {
        crate::layout::check_name(name)?;
        // `replace()` is for the record's own name, and must not let one field overwrite another.
        ensure!(
            !Node::new(self.parent).contains(name)?,
            InvalidInput,
            "the name {name:?} is used twice"
        );
        write(&Target { name, setting: Setting::Field, ..*self })
    }

    /// Writes nothing for `None`. An option within an option gets a group to be absent from.
    pub(crate) fn write_optional(&self, write: Option<WriteField<'_>>) -> Result<()> {
        match (self.setting, write) {
            (Setting::Present, _) => self.write_group(|group| group.write_optional(write)),
            (_, Some(write)) => write(&Target { setting: Setting::Present, ..*self }),
            (_, None) => Ok(()),
        }
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        Node::new(self.parent).locate(self.name, error)
    }
}

/// The place from which one field of a record is to be read.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    record: &'a Object<'a>,
    /// The path, below the record, of the group that has the field; it ends in a slash.
    parent: String,
    name: &'a str,
    setting: Setting,
}

impl<'a> Source<'a> {
    fn path(&self) -> String {
        format!("{}{}", self.parent, self.name)
    }

    /// Reads the field as `h5la::read` would.
    pub fn read<M: Read<L>, L>(&self) -> Result<M> {
        self.record.member(&self.path())
    }

    /// Reads what [`Target::write_vector`] wrote.
    pub fn read_vector<T: 'static>(
        &self,
        infer: fn(&Hints<'_>) -> Result<BoxSchema<T>>,
    ) -> Result<Vec<T>> {
        VecOptions::new().open_inferred(self.record.node()?, &self.path(), None, infer)?.to_vec()
    }

    /// Reads a vector that must have one element.
    pub fn read_single<T: 'static>(
        &self,
        infer: fn(&Hints<'_>) -> Result<BoxSchema<T>>,
    ) -> Result<T> {
        let single = <[T; 1]>::try_from(self.read_vector(infer)?);
        let wrong_len =
            |all: Vec<T>| self.locate(error!(Shape, "expected one element, found {}", all.len()));
        single.map(|[value]| value).map_err(wrong_len)
    }

    /// The field as a group, whose members are read by way of [`field`](Self::field).
    pub fn group(&self) -> Result<Self> {
        if self.setting == Setting::Whole {
            return Ok(self.clone());
        }
        crate::limits::check_depth(self.parent.matches('/').count())?;
        let (record, path) = (self.record.node()?, self.path());
        expect_group(&record.open(&path)?).map_err(|error| self.locate(error))?;
        Ok(Self { parent: path + "/", name: VALUE, setting: Setting::Whole, ..*self })
    }

    /// Reads one member of the group that [`group`](Self::group) gave.
    pub fn field<T>(&self, name: &str, read: impl FnOnce(&Source<'_>) -> Result<T>) -> Result<T> {
        let field = Source { name, setting: Setting::Field, ..self.clone() };
        read(&field).map_err(|error| field.locate(error))
    }

    pub(crate) fn read_optional<T>(&self, read: fn(&Source<'_>) -> Result<T>) -> Result<Option<T>> {
        if self.setting == Setting::Present {
            return self.group()?.read_optional(read);
        }
        let is_present = self.record.node()?.contains(&self.path())?;
        is_present.then(|| read(&Self { setting: Setting::Present, ..self.clone() })).transpose()
    }

    fn locate(&self, error: Error) -> Error {
        self.record.node().map_or(error.clone(), |record| record.locate(&self.path(), error))
    }
}

fn expect_group(node: &Node) -> Result<()> {
    ensure!(node.kind() == NodeKind::Group, Type, "expected a record's group, found a dataset");
    Ok(())
}

#[repr(transparent)]
struct Whole<T, L>(T, PhantomData<L>);

impl<T: Storable<L>, L> Members for Whole<T, L> {
    fn write_members(&self, parent: &Group, options: &WriteOptions) -> Result<()> {
        self.0.write_field(&Target { parent, name: VALUE, options, setting: Setting::Whole })
    }
}

/// The body of a record's `Write`.
pub fn as_group<'a, T: Storable<L>, L: 'a>(record: &'a T) -> h5la_core::Source<'a> {
    // SAFETY: `Whole` is a transparent wrapper of `T`.
    h5la_core::Source::Group(unsafe { &*std::ptr::from_ref(record).cast::<Whole<T, L>>() })
}

/// The body of a record's `Read`.
pub fn from_group<T: Storable<L>, L>(record: &Object<'_>) -> Result<T> {
    expect_group(record.node()?)?;
    T::read_field(&Source { record, parent: String::new(), name: VALUE, setting: Setting::Whole })
}
