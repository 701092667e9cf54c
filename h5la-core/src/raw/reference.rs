//! Object references, by which MATLAB and Julia tie the parts of a value together.

use hdf5_metno::globals::H5T_STD_REF_OBJ;
use hdf5_metno_sys::h5p::H5P_DEFAULT;
use hdf5_metno_sys::h5r::{H5R_type_t, H5Rcreate, H5Rdereference2, hobj_ref_t};

use super::{Container, Creation, Datatype, Node, Properties, Rows, call, locked};
use crate::error::{ensure, error};
use crate::{Layout, Result, limits};

#[cfg(hdf5_1_12)]
const OBJECT: H5R_type_t = H5R_type_t::H5R_OBJECT1;
#[cfg(not(hdf5_1_12))]
const OBJECT: H5R_type_t = H5R_type_t::H5R_OBJECT;

/// The address of an object in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Reference(pub(super) hobj_ref_t);

impl Reference {
    pub fn address(self) -> u64 {
        self.0
    }
}

fn reference_type() -> Datatype {
    Datatype::predefined(locked(|| *H5T_STD_REF_OBJ))
}

impl Node {
    /// The references that a dataset holds, as its elements or as one field of them.
    pub(crate) fn references(&self, field: Option<&str>) -> Result<Vec<Reference>> {
        let (container, mut datatype) = (Container::dataset(self), reference_type());
        if let Some(field) = field {
            let compound = Datatype::compound(size_of::<Reference>())?;
            compound.insert(field, 0, &datatype)?;
            datatype = compound;
        }
        // One hold of the lock, so that no writer changes the shape in between.
        locked(|| {
            let Some(shape) = container.shape()? else { return Ok(Vec::new()) };
            let bytes = limits::bytes_in_memory(&shape, size_of::<Reference>())?;
            let is_backed =
                bytes as u64 <= container.stored_bytes().saturating_mul(limits::EXPANSION);
            ensure!(is_backed, Corrupt, "the references were never written");
            let mut references = vec![Reference(0); bytes / size_of::<Reference>()];
            let rows = Rows::single(references.as_mut_ptr().cast(), bytes);
            // SAFETY: there is room for one reference for each element.
            unsafe { container.read(&datatype, None, rows) }?;
            Ok(references)
        })
    }

    /// A reference to this object, which must have a name to outlive its handle.
    pub(crate) fn reference(&self) -> Result<Reference> {
        let mut reference = Reference(0);
        call!(H5Rcreate((&raw mut reference).cast(), self.id.0, c".".as_ptr(), OBJECT, -1))?;
        Ok(reference)
    }

    /// Makes an unnamed dataset of one column of references in this node's file.
    pub(crate) fn write_references(&self, references: &[Reference]) -> Result<Self> {
        let (datatype, shape) = (&reference_type(), &[references.len(), 1]);
        let properties = &Properties::new(Layout::Contiguous, Vec::new());
        let dataset = Creation { datatype, shape, unlimited: None, properties }.create(self)?;
        let rows = Rows::single(references.as_ptr().cast_mut().cast(), size_of_val(references));
        // SAFETY: there is a reference for each element.
        unsafe { Container::dataset(&dataset).write(datatype, None, rows) }?;
        Ok(dataset)
    }

    /// Opens an object of this node's file.
    pub(crate) fn dereference(&self, reference: Reference) -> Result<Self> {
        let address = (&raw const reference).cast();
        let id = call!(H5Rdereference2(self.id.0, H5P_DEFAULT, OBJECT, address));
        id.map(|id| self.adopt(id)).map_err(|_| error!(Corrupt, "a reference leads to no object"))
    }
}
