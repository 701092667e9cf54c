//! The references by which a file's variable-length strings point into its heaps.
//!
//! Each is a length of four bytes, an address, and an index of four bytes. libhdf5 shows them only
//! to a conversion function, so one is registered that leaves them as they are.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::LazyLock;

use hdf5_metno_sys::h5::herr_t;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5p::H5Pget_sizes;
use hdf5_metno_sys::h5t::*;

use super::{
    Container, Creation, Datatype, Id, Layout, Node, Properties, Rows, StoredType, call, locked,
    query, take_string,
};
use crate::{Error, Result, limits};

const TAG: &CStr = c"h5la heap reference";

#[allow(clippy::too_many_arguments, reason = "the signature is libhdf5's")]
extern "C" fn leave_as_is(
    source: hid_t,
    target: hid_t,
    data: *mut H5T_cdata_t,
    _count: usize,
    _stride: usize,
    _background_stride: usize,
    _values: *mut c_void,
    _background: *mut c_void,
    _transfer: hid_t,
) -> herr_t {
    // SAFETY: libhdf5 passes its record of the conversion.
    if unsafe { (*data).command } != H5T_cmd_t::H5T_CONV_INIT {
        return 0;
    }
    let is_opaque = query!(H5Tget_class(source)) == H5T_class_t::H5T_OPAQUE;
    let (opaque, text) = if is_opaque { (source, target) } else { (target, source) };
    let tag = query!(H5Tget_tag(opaque));
    // SAFETY: the tag is a new C string, or null.
    let tag = unsafe { take_string(tag) };
    // A file can hold a type with this tag too, whose bytes must not become pointers. A string in
    // memory is one pointer, which is smaller than any reference.
    let size = query!(H5Tget_size(text));
    let is_in_file = query!(H5Tis_variable_str(text)) > 0 && size > size_of::<*const u8>();
    if tag == TAG.to_bytes() && is_in_file && query!(H5Tget_size(opaque)) == size { 0 } else { -1 }
}

static REGISTERED: LazyLock<Result<()>> = LazyLock::new(|| {
    let (text, opaque) = (StoredType::variable_text()?.stored, reference_type(1)?);
    for (source, target) in [(text.id(), opaque.id()), (opaque.id(), text.id())] {
        let soft = H5T_pers_t::H5T_PERS_SOFT;
        call!(H5Tregister(soft, TAG.as_ptr(), source, target, Some(leave_as_is)))?;
    }
    Ok(())
});

fn reference_type(width: usize) -> Result<Datatype> {
    let opaque = Datatype::adopt(call!(H5Tcreate(H5T_class_t::H5T_OPAQUE, width))?);
    call!(H5Tset_tag(opaque.id(), TAG.as_ptr())).map(|_| opaque)
}

/// The type in which to move the references of a file with addresses of eight bytes.
pub(super) fn wide_reference_type() -> Result<Datatype> {
    static WIDE: LazyLock<Result<Datatype>> =
        LazyLock::new(|| REGISTERED.clone().and_then(|()| reference_type(4 + 8 + 4)));
    locked(|| WIDE.as_ref().map(|wide| Datatype::predefined(wide.id())).map_err(Error::clone))
}

/// Where a string is stored, and its length as the file declares it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HeapString {
    address: u64,
    index: u32,
    pub len: u32,
}

/// The bytes of a reference in the file of an object.
fn reference_width(object: &Id) -> Result<usize> {
    let (list, mut address_bytes) = (object.file_creation_list()?, 0);
    call!(H5Pget_sizes(list.0, &mut address_bytes, ptr::null_mut()))?;
    Ok(4 + address_bytes + 4)
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl Container {
    /// Whether each element is one variable-length string.
    pub fn holds_strings(&self) -> Result<bool> {
        let datatype = self.datatype()?;
        Ok(call!(H5Tis_variable_str(datatype.id()))? > 0)
    }

    /// The strings of a container that [holds them](Self::holds_strings), without reading any.
    pub fn heap_strings(&self) -> Result<Vec<HeapString>> {
        // One hold of the lock, so that no writer changes the shape in between.
        locked(|| {
            REGISTERED.as_ref().map_err(Error::clone)?;
            let (width, Some(shape)) = (reference_width(&self.id)?, self.shape()?) else {
                return Ok(Vec::new());
            };
            let mut bytes = vec![0; limits::bytes_in_memory(&shape, width)?];
            let rows = Rows::single(bytes.as_mut_ptr(), bytes.len());
            // SAFETY: there is room for a reference for each element.
            unsafe { self.read(&reference_type(width)?, None, rows) }?;
            let strings = bytes.chunks_exact(width).map(|reference| HeapString {
                len: little_endian(&reference[..4]) as u32,
                address: little_endian(&reference[4..width - 4]),
                index: little_endian(&reference[width - 4..]) as u32,
            });
            Ok(strings.filter(|string| string.address != 0).collect())
        })
    }
}

impl Node {
    /// Frees strings of this node's file, which nothing may refer to any more. libhdf5 does that
    /// only for a string that is overwritten, so they pass through a dataset of no name.
    pub(crate) fn free_strings(&self, mut strings: Vec<HeapString>) -> Result<()> {
        /// So many fit in a dataset's header, which need never reach the disk.
        const BATCH: usize = 1024;
        if strings.is_empty() {
            return Ok(());
        }
        // A heap closes the gap that a string leaves, which costs least from its end.
        strings.sort_unstable_by(|a, b| b.cmp(a));
        strings.dedup();
        let (width, count) = (reference_width(&self.id)?, strings.len().min(BATCH));
        let (opaque, datatype) = (reference_type(width)?, &StoredType::variable_text()?.stored);
        let properties = &Properties::new(Layout::Compact, Vec::new());
        let creation = Creation { datatype, shape: &[count], unlimited: None, properties };
        let dataset = Container::dataset(&creation.create(self)?);
        strings.chunks(count).try_for_each(|batch| {
            let (mut bytes, mut nulls) = (vec![0; count * width], vec![0usize; count]);
            for (string, reference) in batch.iter().zip(bytes.chunks_exact_mut(width)) {
                // libhdf5 stores an empty string like any other, but frees only one with a length.
                reference[0] = 1;
                let address = reference[4..width - 4].iter_mut().zip(string.address.to_le_bytes());
                address.for_each(|(slot, byte)| *slot = byte);
                reference[width - 4..].copy_from_slice(&string.index.to_le_bytes());
            }
            // SAFETY: there is a reference, and then a null pointer, for each element.
            unsafe {
                dataset.write(&opaque, None, Rows::single(bytes.as_mut_ptr(), bytes.len()))?;
                let nulls = Rows::single(nulls.as_mut_ptr().cast(), size_of_val(&*nulls));
                dataset.write(datatype, None, nulls)
            }
        })
    }
}
