//! Objects so small and so many that any call besides libhdf5's own shows in the time.

use std::ffi::CString;

use hdf5_metno_sys::h5a::{H5Acreate2, H5Awrite};
use hdf5_metno_sys::h5p::H5P_DEFAULT;

use super::dataset::space;
use super::{Container, Creation, Datatype, Id, Node, Properties, Rows, c_name, call};
use crate::{ElementType, Layout, Result, Spelling, TextStyle};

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

impl Node {
    /// How many values a short column may have.
    pub(crate) const SHORT_COLUMN: usize = 2048;

    /// Makes an unnamed dataset of one column, which lies in its own header, in this node's file.
    pub(crate) fn write_short_column(&self, values: &[u16]) -> Result<Self> {
        let datatype = &Datatype::new(&ElementType::U16, Spelling::default())?;
        let (shape, properties) =
            (&[values.len(), 1], &Properties::new(Layout::Compact, Vec::new()));
        let dataset = Creation { datatype, shape, unlimited: None, properties }.create(self)?;
        let rows = Rows::single(values.as_ptr().cast_mut().cast(), size_of_val(values));
        // SAFETY: there is a value for each element.
        unsafe { Container::dataset(&dataset).write(datatype, None, rows) }?;
        Ok(dataset)
    }
}
