//! Making HDF5 datatypes from element types.

use std::sync::Arc;

use hdf5_metno::globals::*;
use hdf5_metno_sys::h5::hsize_t;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5t::{self, H5T_class_t, H5T_cset_t, H5T_str_t};

use super::{Id, c_name, call};
use crate::error::{ensure, error};
use crate::{ElementType, Result};

/// How the types that HDF5 lacks are stored. The default is h5py's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    /// How a bool is stored.
    pub bool: BoolStyle,
    /// The names of a complex number's real and imaginary members.
    pub complex: [&'static str; 2],
}

impl Default for Spelling {
    fn default() -> Self {
        Self { bool: BoolStyle::Enum, complex: ["r", "i"] }
    }
}

/// How a bool is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoolStyle {
    /// The one-byte enum `{FALSE, TRUE}`, as in h5py.
    Enum,
    /// An 8-bit bitfield, as in Julia.
    Bitfield,
    /// An unsigned byte, as in MATLAB.
    Byte,
}

/// How strings are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextStyle {
    /// Variable length, UTF-8, as h5py stores `str`.
    #[default]
    Variable,
    /// The width of the longest string, with no room for a terminator.
    Fixed {
        /// Declares the character set as UTF-8 rather than ASCII.
        utf8: bool,
        /// Declares NUL termination, as C, Julia and MATLAB do, rather than NUL padding.
        terminated: bool,
    },
}

/// An HDF5 datatype.
#[derive(Clone, Debug)]
pub(crate) struct Datatype(Source);

#[derive(Clone, Debug)]
enum Source {
    Predefined(hid_t),
    Made(Arc<Id>),
}

impl Datatype {
    pub(super) fn predefined(id: hid_t) -> Self {
        Self(Source::Predefined(id))
    }

    pub(super) fn adopt(id: hid_t) -> Self {
        Self(Source::Made(Id(id).into()))
    }

    pub(super) fn id(&self) -> hid_t {
        match &self.0 {
            Source::Predefined(id) => *id,
            Source::Made(id) => id.0,
        }
    }

    pub(super) fn copy(&self) -> Result<Self> {
        call!(h5t::H5Tcopy(self.id())).map(Self::adopt)
    }

    /// The datatype whose bytes are those of `element` in memory.
    pub fn new(element: &ElementType, spelling: Spelling) -> Result<Self> {
        let predefined = match element {
            ElementType::I8 => &H5T_NATIVE_INT8,
            ElementType::I16 => &H5T_NATIVE_INT16,
            ElementType::I32 => &H5T_NATIVE_INT32,
            ElementType::I64 => &H5T_NATIVE_INT64,
            ElementType::U8 => &H5T_NATIVE_UINT8,
            ElementType::U16 => &H5T_NATIVE_UINT16,
            ElementType::U32 => &H5T_NATIVE_UINT32,
            ElementType::U64 => &H5T_NATIVE_UINT64,
            ElementType::F32 => &H5T_NATIVE_FLOAT,
            ElementType::F64 => &H5T_NATIVE_DOUBLE,
            ElementType::F16 => return Self::half(),
            ElementType::Bool => match spelling.bool {
                BoolStyle::Enum => return Self::bool_enum(),
                BoolStyle::Bitfield => &H5T_NATIVE_B8,
                BoolStyle::Byte => &H5T_NATIVE_UINT8,
            },
            ElementType::ComplexF32 => return Self::complex(&ElementType::F32, spelling),
            ElementType::ComplexF64 => return Self::complex(&ElementType::F64, spelling),
            ElementType::Array(..) => {
                let (mut shape, mut item) = (Vec::new(), element);
                while let ElementType::Array(inner, len) = item {
                    shape.push(*len);
                    item = inner;
                }
                return Self::new(item, spelling)?.array(&shape);
            }
            ElementType::Compound(compound) => {
                let datatype = Self::compound(compound.size)?;
                for field in &compound.fields {
                    datatype.insert(
                        &field.name,
                        field.offset,
                        &Self::new(&field.element, spelling)?,
                    )?;
                }
                return Ok(datatype);
            }
            ElementType::Text => return Self::text(TextStyle::Variable, 0),
            ElementType::Other(name) => return Err(error!(Unsupported, "cannot write {name}")),
        };
        Ok(Self::predefined(super::locked(|| **predefined)))
    }

    /// A string type. `width` matters only for a fixed style.
    pub fn text(style: TextStyle, width: usize) -> Result<Self> {
        let text = Self::adopt(call!(h5t::H5Tcopy(*H5T_C_S1))?);
        let (size, utf8, terminated) = match style {
            TextStyle::Variable => (h5t::H5T_VARIABLE, true, true),
            TextStyle::Fixed { utf8, terminated } => (width, utf8, terminated),
        };
        call!(h5t::H5Tset_size(text.id(), size))?;
        if utf8 {
            call!(h5t::H5Tset_cset(text.id(), H5T_cset_t::H5T_CSET_UTF8))?;
        }
        if !terminated {
            call!(h5t::H5Tset_strpad(text.id(), H5T_str_t::H5T_STR_NULLPAD))?;
        }
        Ok(text)
    }

    /// IEEE binary16, made by hand because libhdf5 before 1.14.4 has none.
    fn half() -> Result<Self> {
        let half = Self::adopt(call!(h5t::H5Tcopy(*H5T_NATIVE_FLOAT))?);
        call!(h5t::H5Tset_fields(half.id(), 15, 10, 5, 0, 10))?;
        call!(h5t::H5Tset_size(half.id(), 2))?;
        call!(h5t::H5Tset_ebias(half.id(), 15))?;
        Ok(half)
    }

    fn bool_enum() -> Result<Self> {
        let bool = Self::adopt(call!(h5t::H5Tenum_create(*H5T_NATIVE_INT8))?);
        for (name, value) in [(c"FALSE", 0i8), (c"TRUE", 1)] {
            call!(h5t::H5Tenum_insert(bool.id(), name.as_ptr(), (&raw const value).cast()))?;
        }
        Ok(bool)
    }

    fn complex(part: &ElementType, spelling: Spelling) -> Result<Self> {
        let (complex, member) = (Self::compound(2 * part.size())?, Self::new(part, spelling)?);
        complex.insert(spelling.complex[0], 0, &member)?;
        complex.insert(spelling.complex[1], part.size(), &member)?;
        Ok(complex)
    }

    pub(super) fn array(&self, shape: &[usize]) -> Result<Self> {
        ensure!(
            !shape.contains(&0),
            Unsupported,
            "HDF5 has no type for an array field of length 0"
        );
        let extents: Vec<hsize_t> = shape.iter().map(|&len| len as hsize_t).collect();
        call!(h5t::H5Tarray_create2(self.id(), extents.len() as _, extents.as_ptr()))
            .map(Self::adopt)
    }

    pub(super) fn compound(size: usize) -> Result<Self> {
        call!(h5t::H5Tcreate(H5T_class_t::H5T_COMPOUND, size)).map(Self::adopt)
    }

    pub(super) fn insert(&self, name: &str, offset: usize, member: &Self) -> Result<()> {
        let name = c_name(name)?;
        call!(h5t::H5Tinsert(self.id(), name.as_ptr(), offset, member.id())).map(drop)
    }
}
