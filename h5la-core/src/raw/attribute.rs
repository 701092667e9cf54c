//! Opening, making and removing attributes.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use hdf5_metno_sys::h5::{H5_index_t, H5_iter_order_t, herr_t};
use hdf5_metno_sys::h5a::*;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5p::H5P_DEFAULT;

use super::dataset::space;
use super::{Container, Datatype, Id, Node, StoredType, c_name, call, take_string};
use crate::Result;

unsafe extern "C" fn collect_name(
    _owner: hid_t,
    name: *const c_char,
    _info: *const H5A_info_t,
    names: *mut c_void,
) -> herr_t {
    // SAFETY: libhdf5 passes a C string, and the pointer that `attribute_names` gave it.
    let (name, names) = unsafe { (CStr::from_ptr(name), &mut *names.cast::<Vec<String>>()) };
    names.push(name.to_string_lossy().into_owned());
    0
}

impl Node {
    /// Whether the node has this attribute.
    pub fn has_attribute(&self, name: &str) -> Result<bool> {
        let name = c_name(name)?;
        Ok(call!(H5Aexists(self.id.0, name.as_ptr()))? > 0)
    }

    /// The names of the node's attributes.
    pub fn attribute_names(&self) -> Result<Vec<String>> {
        let mut names = Vec::<String>::new();
        let (index, order) = (H5_index_t::H5_INDEX_NAME, H5_iter_order_t::H5_ITER_INC);
        let data = (&raw mut names).cast();
        call!(H5Aiterate2(self.id.0, index, order, ptr::null_mut(), Some(collect_name), data))?;
        Ok(names)
    }

    pub(crate) fn open_attribute(&self, name: &str) -> Result<Container> {
        let name = c_name(name)?;
        Ok(Container::attribute(Id(call!(H5Aopen(self.id.0, name.as_ptr(), H5P_DEFAULT))?)))
    }

    /// The attribute of this name, if it is one variable-length UTF-8 string. This asks libhdf5 for
    /// neither its type nor its shape, and does not tell why there is no answer.
    pub(crate) fn lone_string(&self, name: &str) -> Option<Vec<u8>> {
        /// A length and a heap address.
        const REFERENCE_BYTES: usize = 16;
        let attribute = self.open_attribute(name).ok()?;
        (attribute.stored_bytes() == REFERENCE_BYTES as u64).then_some(())?;
        // A damaged type may claim that each of those bytes is an element.
        let mut strings = [ptr::null_mut::<c_char>(); REFERENCE_BYTES];
        let text = StoredType::variable_text().ok()?.native;
        call!(H5Aread(attribute.id.0, text.id(), strings.as_mut_ptr().cast())).ok()?;
        for &surplus in strings[1..].iter().filter(|string| !string.is_null()) {
            // SAFETY: the read has left new C strings there, or nulls.
            unsafe { take_string(surplus) };
        }
        // SAFETY: as above.
        Some(unsafe { take_string(strings[0]) })
    }

    pub(crate) fn create_attribute(
        &self,
        name: &str,
        datatype: &Datatype,
        shape: &[usize],
    ) -> Result<Container> {
        let (name, space, default) = (c_name(name)?, space(shape, None)?, H5P_DEFAULT);
        let id =
            call!(H5Acreate2(self.id.0, name.as_ptr(), datatype.id(), space.0, default, default))?;
        Ok(Container::attribute(Id(id)))
    }

    pub(crate) fn rename_attribute(&self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (c_name(from)?, c_name(to)?);
        call!(H5Arename(self.id.0, from.as_ptr(), to.as_ptr())).map(drop)
    }

    pub(crate) fn delete_attribute(&self, name: &str) -> Result<()> {
        let name = c_name(name)?;
        call!(H5Adelete(self.id.0, name.as_ptr())).map(drop)
    }
}
