//! Variable-length strings, which libhdf5 passes as pointers.

use std::alloc::Layout;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use bumpalo::Bump;
use hdf5_metno::globals;
use hdf5_metno_sys::h5::H5free_memory;
use hdf5_metno_sys::h5d::H5Dread;
use hdf5_metno_sys::h5f::H5Fget_filesize;
use hdf5_metno_sys::h5i::H5Iget_file_id;
use hdf5_metno_sys::h5p::{H5Pcreate, H5Pset_vlen_mem_manager};

use super::{Container, Datatype, Id, Rows, Window, call, query};
use crate::error::ensure;
use crate::{Result, limits};

/// Memory for the strings of one read. Many elements can refer to one stored string, so the text
/// has a budget, which is `None` once it has been overdrawn.
struct Arena {
    memory: Bump,
    budget: Cell<Option<u64>>,
}

extern "C" fn allocate(bytes: usize, arena: *mut c_void) -> *mut c_void {
    // SAFETY: libhdf5 passes on the pointer that it was given, during the read that borrows it.
    let arena = unsafe { &*arena.cast::<Arena>() };
    arena.budget.set(arena.budget.get().and_then(|left| left.checked_sub(bytes as u64)));
    let layout = arena.budget.get().and_then(|_| Layout::array::<u8>(bytes).ok());
    let room = layout.and_then(|layout| arena.memory.try_alloc_layout(layout).ok());
    room.map_or(ptr::null_mut(), |room| room.as_ptr().cast())
}

extern "C" fn release(_string: *mut c_void, _arena: *mut c_void) {}

impl Container {
    /// Reads `count` variable-length strings.
    ///
    /// # Safety
    ///
    /// The window has `count` elements, and `datatype` is one string pointer wide.
    pub unsafe fn read_strings(
        &self,
        datatype: &Datatype,
        window: Option<Window>,
        count: usize,
    ) -> Result<Vec<Vec<u8>>> {
        let mut strings = Vec::with_capacity(count);
        let mut keep = |string: &[u8]| {
            strings.push(string.to_vec());
            Ok(())
        };
        // SAFETY: by the caller's word.
        unsafe { self.visit_strings(datatype, window, count, &mut keep) }.map(|()| strings)
    }

    /// Shows `count` variable-length strings to `visit`, until it fails.
    ///
    /// # Safety
    ///
    /// As for [`read_strings`](Self::read_strings).
    pub unsafe fn visit_strings(
        &self,
        datatype: &Datatype,
        window: Option<Window>,
        count: usize,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut pointers = vec![ptr::null_mut::<c_char>(); count];
        let rows = Rows::single(pointers.as_mut_ptr().cast(), size_of_val(&*pointers));
        let bytes = |string: *mut c_char| match string.is_null() {
            true => &[][..],
            // SAFETY: libhdf5 set the pointer to a C string, which is still there.
            false => unsafe { CStr::from_ptr(string) }.to_bytes(),
        };
        if self.is_attribute {
            // SAFETY: there is a pointer for each element. Attributes take no allocator of ours.
            unsafe { self.read(datatype, window, rows) }?;
            let visited = pointers.iter().try_for_each(|&string| visit(bytes(string)));
            pointers.into_iter().for_each(|string| _ = query!(H5free_memory(string.cast())));
            return visited;
        }

        let (file, mut file_bytes) = (Id(call!(H5Iget_file_id(self.id.0))?), 0);
        // The MPI driver does not tell a file's size.
        let is_known = query!(H5Fget_filesize(file.0, &mut file_bytes)) >= 0;
        let budget = if is_known {
            file_bytes.saturating_add(limits::REPEATED_TEXT_BYTES)
        } else {
            u64::MAX
        };
        let arena = Arena { memory: Bump::new(), budget: Cell::new(Some(budget)) };
        let (list, data) = (
            Id(call!(H5Pcreate(*globals::H5P_DATASET_XFER))?),
            (&raw const arena).cast_mut().cast(),
        );
        call!(H5Pset_vlen_mem_manager(list.0, Some(allocate), data, Some(release), data))?;
        let read = self.with_spaces(window, rows, |memory, file| {
            call!(H5Dread(self.id.0, datatype.id(), memory, file, list.0, rows.start.cast()))
        });
        ensure!(
            arena.budget.get().is_some(),
            Limit,
            "the strings hold over {budget} bytes, in a file of {file_bytes}; read a part with `rows`"
        );
        read.and_then(|()| pointers.iter().try_for_each(|&string| visit(bytes(string))))
    }

    /// # Safety
    ///
    /// The window has an element for each string, and `datatype` is a variable-length string.
    pub unsafe fn write_strings<'a>(
        &self,
        datatype: &Datatype,
        window: Option<Window>,
        strings: impl Iterator<Item = &'a CStr>,
    ) -> Result<()> {
        let mut pointers: Vec<*const c_char> = strings.map(CStr::as_ptr).collect();
        let rows = Rows::single(pointers.as_mut_ptr().cast(), size_of_val(&*pointers));
        // SAFETY: by the caller's word; the strings outlive the call.
        unsafe { self.write(datatype, window, rows) }
    }
}
