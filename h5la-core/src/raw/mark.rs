//! Attributes that go on so many small objects that any work besides libhdf5's shows in the time.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;

use hdf5_metno_sys::h5a::{H5Acreate2, H5Awrite};
use hdf5_metno_sys::h5p::H5P_DEFAULT;

use super::dataset::space;
use super::{Datatype, Id, Node, StoredType, c_name, call, locked};
use crate::{ElementType, Error, Result, Spelling, TextStyle};

/// A scalar attribute, ready to be put on any number of objects.
pub(crate) struct Mark {
    name: CString,
    datatype: Datatype,
    space: Id,
    /// One value of the datatype.
    value: Vec<u8>,
}

impl Mark {
    fn new(name: &str, datatype: Datatype, value: &[u8]) -> Result<Self> {
        Ok(Self { name: c_name(name)?, datatype, space: space(&[], None)?, value: value.to_vec() })
    }

    pub fn integer(name: &str, value: i32) -> Result<Self> {
        Self::new(
            name,
            Datatype::new(&ElementType::I32, Spelling::default())?,
            &value.to_ne_bytes(),
        )
    }

    /// A string that is declared as terminated, but has no room for the terminator.
    pub fn ascii(name: &str, text: &str) -> Result<Self> {
        let style = TextStyle::Fixed { utf8: false, terminated: true };
        Self::new(name, Datatype::text(style, text.len())?, text.as_bytes())
    }

    pub fn put_on(&self, node: &Node) -> Result<()> {
        let (name, datatype, default) = (self.name.as_ptr(), self.datatype.id(), H5P_DEFAULT);
        let attribute =
            Id(call!(H5Acreate2(node.id.0, name, datatype, self.space.0, default, default))?);
        call!(H5Awrite(attribute.0, datatype, self.value.as_ptr().cast())).map(drop)
    }
}

/// A [`Mark`] that holds a variable-length UTF-8 string, and is made on its first use.
pub(crate) struct TextMark {
    name: &'static str,
    text: &'static CStr,
    mark: OnceLock<Result<Mark>>,
}

impl TextMark {
    pub const fn new(name: &'static str, text: &'static CStr) -> Self {
        Self { name, text, mark: OnceLock::new() }
    }

    pub fn put_on(&self, node: &Node) -> Result<()> {
        let make = || {
            let pointer = self.text.as_ptr().expose_provenance().to_ne_bytes();
            Mark::new(self.name, StoredType::variable_text()?.stored, &pointer)
        };
        // Taking the lock first keeps one order between it and the cell's own.
        locked(|| self.mark.get_or_init(make).as_ref().map_err(Error::clone)?.put_on(node))
    }
}
