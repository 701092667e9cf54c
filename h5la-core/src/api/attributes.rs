//! Scalars, strings and small matrices attached to an object.

use super::{Object, Read, ReadOptions, Source, Write, WriteOptions};
use crate::dense::StoredDense;
use crate::error::{ensure, error};
use crate::formats::{self, Stored};
use crate::hdf5::Location;
use crate::raw::{Node, exclusively};
use crate::replace::replace_attribute;
use crate::transfer::{Array, ArraySpec};
use crate::{Error, Order, Result, TextStyle};

/// Attaches a scalar, strings or a small dense matrix to a file, group or dataset.
///
/// An attribute cannot carry a marker, so a matrix is always stored row-major.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// h5la::write(&file, "depth", &[1.5, 2.5])?;
/// let dataset = file.dataset("depth")?;
/// h5la::write_attribute(&dataset, "unit", "metre")?;
/// let unit: String = h5la::read_attribute(&dataset, "unit")?;
/// assert_eq!(unit, "metre");
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn write_attribute<M: Write<L> + ?Sized, L>(
    owner: &Location,
    name: &str,
    value: &M,
) -> Result<()> {
    WriteOptions::new().write_attribute(owner, name, value)
}

/// Loads an attribute of a file, group or dataset. An array of one value also reads as a scalar.
pub fn read_attribute<M: Read<L>, L>(owner: &Location, name: &str) -> Result<M> {
    ReadOptions::new().read_attribute(owner, name)
}

fn locate(owner: &Node, name: &str, error: Error) -> Error {
    owner.locate("", error.context(format_args!("attribute {name:?}")))
}

impl WriteOptions {
    /// As [`write_attribute`]. Of these options, only `replace` applies.
    pub fn write_attribute<M: Write<L> + ?Sized, L>(
        &self,
        owner: &Location,
        name: &str,
        value: &M,
    ) -> Result<()> {
        let owner = Node::new(owner);
        let source = value.source();
        // An attribute has a name while it is written, which other threads must not see.
        exclusively(|| self.attach(&owner, name, &source))
            .map_err(|error| locate(&owner, name, error))
    }

    fn attach(&self, owner: &Node, name: &str, source: &Source) -> Result<()> {
        owner.secure_room(0)?;
        if !owner.has_attribute(name)? {
            return create(owner, name, source);
        }
        ensure!(
            self.replace,
            AlreadyExists,
            "the name is taken; `WriteOptions::replace()` replaces it"
        );
        replace_attribute(owner, name, |aside| create(owner, aside, source))
    }
}

fn create(owner: &Node, name: &str, source: &Source) -> Result<()> {
    let text = |strings: &[&str], shape: &[usize]| {
        let array = Array::create_attribute(
            owner,
            name,
            &ArraySpec::for_strings(strings, shape, TextStyle::Variable),
        )?;
        array.write_strings(&[0][..shape.len()], shape, strings)
    };
    let created = match source {
        Source::Dense(values, _) => formats::write_attribute(owner, name, values),
        Source::String(string) => text(&[string], &[]),
        Source::Strings(strings) => text(strings, &[strings.len()]),
        Source::Sparse(_) | Source::Group(_) => {
            Err(error!(Type, "an attribute holds only a dense value or strings"))
        }
    };
    if created.is_err() && owner.has_attribute(name)? {
        owner.delete_attribute(name)?;
    }
    created
}

impl ReadOptions {
    /// As [`read_attribute`], with these options.
    pub fn read_attribute<M: Read<L>, L>(&self, owner: &Location, name: &str) -> Result<M> {
        let owner = Node::new(owner);
        self.open_attribute(&owner, name)
            .and_then(|stored| M::read(&Object::recognised(&stored, self)))
            .map_err(|error| locate(&owner, name, error))
    }

    fn open_attribute(&self, owner: &Node, name: &str) -> Result<Stored> {
        let array = Array::expected_attribute(owner, name)?;
        let dense = StoredDense {
            may_be_scalar: true,
            ..StoredDense::new(array, self.hints.order.unwrap_or(Order::RowMajor))
        };
        Ok(Stored::Dense(if self.transposed { dense.transposed() } else { dense }))
    }
}
