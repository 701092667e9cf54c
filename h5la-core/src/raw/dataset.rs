//! Moving bytes to and from datasets and attributes.

use std::sync::Arc;
use std::{ptr, slice};

use hdf5_metno_sys::h5::{HADDR_UNDEF, herr_t, hsize_t};
use hdf5_metno_sys::h5a::{H5Aget_space, H5Aget_storage_size, H5Aget_type, H5Aread, H5Awrite};
use hdf5_metno_sys::h5d::*;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5s::*;
use smallvec::SmallVec;

use super::{Datatype, Id, Node, StoredType, call, query};
use crate::error::{ensure, error};
use crate::{Dims, Result, limits};

/// Memory for a block of elements in row-major order, as equal runs of bytes at an even pitch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    pub start: *mut u8,
    pub count: usize,
    pub bytes: usize,
    pub pitch: usize,
}

impl Rows {
    pub fn single(start: *mut u8, bytes: usize) -> Self {
        Self { start, count: 1, bytes, pitch: bytes }
    }

    pub fn starts(self) -> impl Iterator<Item = *mut u8> {
        (0..self.count).map(move |row| self.start.wrapping_add(row * self.pitch))
    }

    /// # Safety
    ///
    /// The rows are writable.
    pub unsafe fn zero(self) {
        // SAFETY: by the caller's word.
        self.starts().for_each(|row| unsafe { row.write_bytes(0, self.bytes) });
    }

    /// # Safety
    ///
    /// There is one row, which is initialised and which nothing changes during `'a`.
    pub unsafe fn as_slice<'a>(self) -> &'a [u8] {
        debug_assert_eq!(self.count, 1);
        // SAFETY: by the caller's word.
        unsafe { slice::from_raw_parts(self.start, self.bytes) }
    }
}

/// A box of a dataset's elements.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub origin: &'a [usize],
    pub extent: &'a [usize],
}

/// An open dataset or attribute.
#[derive(Clone, Debug)]
pub(crate) struct Container {
    pub(super) id: Arc<Id>,
    pub(super) is_attribute: bool,
}

pub(super) fn sizes(values: &[usize]) -> SmallVec<[hsize_t; 4]> {
    values.iter().map(|&value| value as hsize_t).collect()
}

pub(super) fn space(shape: &[usize], unlimited: Option<&[bool]>) -> Result<Id> {
    ensure!(
        shape.len() <= limits::RANK,
        Limit,
        "HDF5 allows {} axes, not {}",
        limits::RANK,
        shape.len()
    );
    let (extents, mut maxima) = (sizes(shape), sizes(shape));
    for (maximum, _) in maxima.iter_mut().zip(unlimited.unwrap_or_default()).filter(|axis| *axis.1)
    {
        *maximum = H5S_UNLIMITED;
    }
    call!(H5Screate_simple(shape.len() as _, extents.as_ptr(), maxima.as_ptr())).map(Id)
}

fn select(space: &Id, window: Window) -> Result<()> {
    let rank = call!(H5Sget_simple_extent_ndims(space.0))? as usize;
    assert!(window.origin.len() == window.extent.len() && window.extent.len() <= rank);
    let (mut start, mut count, none) = (sizes(window.origin), sizes(window.extent), ptr::null());
    // A column that is seen as a vector has an axis more in the file.
    start.resize(rank, 0);
    count.resize(rank, 1);
    let set = H5S_seloper_t::H5S_SELECT_SET;
    call!(H5Sselect_hyperslab(space.0, set, start.as_ptr(), none, count.as_ptr(), none)).map(drop)
}

impl Container {
    pub fn dataset(node: &Node) -> Self {
        Self { id: node.id.clone(), is_attribute: false }
    }

    pub(super) fn attribute(id: Id) -> Self {
        Self { id: id.into(), is_attribute: true }
    }

    pub(super) fn space(&self) -> Result<Id> {
        let get = if self.is_attribute { H5Aget_space } else { H5Dget_space };
        call!(get(self.id.0)).map(Id)
    }

    /// The extents, or `None` for a null dataspace, which holds no value at all.
    pub fn shape(&self) -> Result<Option<Dims>> {
        let (space, mut extents) = (self.space()?, [0; limits::RANK]);
        // libhdf5 refuses a dataspace of more axes on decoding it.
        let rank = call!(H5Sget_simple_extent_dims(space.0, extents.as_mut_ptr(), ptr::null_mut()))?
            as usize;
        if rank == 0 && query!(H5Sget_simple_extent_type(space.0)) == H5S_class_t::H5S_NULL {
            return Ok(None);
        }
        let fit = |&len: &hsize_t| match isize::try_from(len) {
            Ok(len) => Ok(len as usize),
            Err(_) => Err(error!(Limit, "an axis of length {len} is too long to address")),
        };
        extents[..rank].iter().map(fit).collect::<Result<_>>().map(Some)
    }

    pub(super) fn datatype(&self) -> Result<Datatype> {
        let get = if self.is_attribute { H5Aget_type } else { H5Dget_type };
        call!(get(self.id.0)).map(Datatype::adopt)
    }

    pub fn stored_type(&self) -> Result<StoredType> {
        StoredType::interpret(self.datatype()?)
    }

    /// The bytes that the values take in the file. For chunks, this walks the whole index.
    pub fn stored_bytes(&self) -> u64 {
        let get = if self.is_attribute { H5Aget_storage_size } else { H5Dget_storage_size };
        query!(get(self.id.0))
    }

    /// Where the values of a contiguous dataset start, counted from the file's first byte.
    pub fn offset(&self) -> Option<u64> {
        // Unallocated storage is reported as the undefined address plus the user block's size.
        let offset = (self.stored_bytes() > 0).then(|| query!(H5Dget_offset(self.id.0)))?;
        (offset != HADDR_UNDEF).then_some(offset)
    }

    pub fn resize(&self, shape: &[usize]) -> Result<()> {
        call!(H5Dset_extent(self.id.0, sizes(shape).as_ptr())).map(drop)
    }

    /// Hands what libhdf5 has cached of the dataset to the operating system.
    pub fn flush(&self) -> Result<()> {
        call!(H5Dflush(self.id.0)).map(drop)
    }

    /// Runs `transfer` with the memory and file dataspaces for a window; `None` is everything.
    pub(super) fn with_spaces(
        &self,
        window: Option<Window>,
        rows: Rows,
        transfer: impl FnOnce(hid_t, hid_t) -> Result<herr_t>,
    ) -> Result<()> {
        let Some(window) = window.filter(|window| !window.extent.is_empty()) else {
            assert_eq!(rows.count, 1);
            return transfer(H5S_ALL, H5S_ALL).map(drop);
        };
        assert!(!self.is_attribute);
        let file = self.space()?;
        select(&file, window)?;
        if rows.count == 1 {
            // Equal shapes let libhdf5 map chunks without visiting each element.
            return transfer(space(window.extent, None)?.0, file.0).map(drop);
        }
        let row_len = window.extent.iter().product::<usize>() / rows.count;
        let memory = space(&[rows.count, rows.pitch / (rows.bytes / row_len)], None)?;
        select(&memory, Window { origin: &[0, 0], extent: &[rows.count, row_len] })?;
        transfer(memory.0, file.0).map(drop)
    }

    /// Reads elements as `datatype`. Unwritten ones may be left untouched.
    ///
    /// # Safety
    ///
    /// `rows` is writable, and holds exactly the window's elements at the size of `datatype`.
    pub unsafe fn read(
        &self,
        datatype: &Datatype,
        window: Option<Window>,
        rows: Rows,
    ) -> Result<()> {
        let (id, datatype, buffer) = (self.id.0, datatype.id(), rows.start.cast());
        self.with_spaces(window, rows, |memory, file| match self.is_attribute {
            true => call!(H5Aread(id, datatype, buffer)),
            false => self
                .begin_transfer()
                .and_then(|list| call!(H5Dread(id, datatype, memory, file, list, buffer))),
        })
    }

    /// # Safety
    ///
    /// `rows` is readable, and holds exactly the window's elements as valid values of `datatype`.
    pub unsafe fn write(
        &self,
        datatype: &Datatype,
        window: Option<Window>,
        rows: Rows,
    ) -> Result<()> {
        let (id, datatype, buffer) = (self.id.0, datatype.id(), rows.start.cast_const().cast());
        self.with_spaces(window, rows, |memory, file| match self.is_attribute {
            true => call!(H5Awrite(id, datatype, buffer)),
            false => self
                .begin_transfer()
                .and_then(|list| call!(H5Dwrite(id, datatype, memory, file, list, buffer))),
        })
    }
}
