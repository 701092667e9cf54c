//! Variable-length strings, which libhdf5 passes as pointers.

use std::alloc::Layout;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use bumpalo::Bump;
use hdf5_metno::globals;
use hdf5_metno_sys::h5::H5free_memory;
use hdf5_metno_sys::h5d::H5Dread;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5p::{H5Pcreate, H5Pset_vlen_mem_manager};
use hdf5_metno_sys::h5s::{H5S_seloper_t, H5Sget_simple_extent_ndims, H5Sselect_elements};

use super::heap_access::PackedStrings;
use super::{Container, Datatype, Id, Node, Rows, Window, call, dataset, query};
use crate::error::{ensure, error};
use crate::{Result, limits};

/// Which strings to read.
#[derive(Clone, Copy)]
pub(crate) enum Elements<'a> {
    /// Every one of an attribute's, which number this many.
    All(usize),
    Box(Window<'a>),
    /// The indices of each, for a dataset of this many axes.
    Points(&'a [u64], usize),
}

impl Elements<'_> {
    pub(super) fn count(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::Box(window) => window.extent.iter().product(),
            Self::Points(indices, rank) => indices.len() / rank,
        }
    }
}

/// How much text the parts of one read have yielded. Many elements can refer to one stored string.
#[derive(Default)]
pub(crate) struct TextBudget {
    spent: u64,
}

/// Strings that have been read.
pub(crate) struct Strings(Text);

enum Text {
    Packed(PackedStrings),
    /// Pointers into memory that is held with them.
    InArena(Vec<*mut c_char>, #[allow(dead_code, reason = "it is only held")] Bump),
    /// Pointers to libhdf5's memory, as an attribute takes no allocator of ours.
    Allocated(Vec<*mut c_char>),
}

impl Strings {
    #[inline]
    pub fn get(&self, number: usize) -> &[u8] {
        let string = match &self.0 {
            Text::Packed(packed) => return &packed.text[packed.places[number].clone()],
            Text::InArena(pointers, _) | Text::Allocated(pointers) => pointers[number],
        };
        // SAFETY: libhdf5 set the pointer to a C string, which lives as long as `self`.
        if string.is_null() { &[] } else { unsafe { CStr::from_ptr(string) }.to_bytes() }
    }
}

impl Drop for Strings {
    fn drop(&mut self) {
        if let Text::Allocated(pointers) = &self.0 {
            pointers.iter().for_each(|string| _ = query!(H5free_memory(string.cast())));
        }
    }
}

/// Memory for strings, and how many more bytes they may take: `None` once that is overdrawn.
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
    /// `own_node` is the dataset, if its elements are nothing but strings of its own file.
    ///
    /// # Safety
    ///
    /// `datatype` is one variable-length string, and `elements` is what it says of itself.
    pub unsafe fn read_strings(
        &self,
        datatype: &Datatype,
        elements: Elements,
        own_node: Option<&Node>,
        budget: &mut TextBudget,
    ) -> Result<Strings> {
        let room = || {
            let mut pointers = vec![ptr::null_mut::<c_char>(); elements.count()];
            let rows = Rows::single(pointers.as_mut_ptr().cast(), size_of_val(&*pointers));
            (pointers, rows)
        };
        if self.is_attribute {
            self.check_attribute_text(elements.count())?;
            let (pointers, rows) = room();
            // SAFETY: there is a pointer for each element.
            unsafe { self.read(datatype, None, rows) }?;
            return Ok(Strings(Text::Allocated(pointers)));
        }

        let file_bytes = self.file_bytes()?;
        let limit = file_bytes.saturating_add(limits::REPEATED_TEXT_BYTES);
        let left = limit.saturating_sub(budget.spent);
        if let Some(packed) = own_node.and_then(|node| self.read_from_heaps(node, elements, left)) {
            budget.spent += packed.text.len() as u64;
            return Ok(Strings(Text::Packed(packed)));
        }
        let arena = Arena { memory: Bump::new(), budget: limit.checked_sub(budget.spent).into() };
        let list = Id(call!(H5Pcreate(*globals::H5P_DATASET_XFER))?);
        let data = (&raw const arena).cast_mut().cast();
        call!(H5Pset_vlen_mem_manager(list.0, Some(allocate), data, Some(release), data))?;
        let (pointers, rows) = room();
        // SAFETY: there is a pointer for each element.
        let read = unsafe { self.read_elements(datatype, elements, list.0, rows) };
        let Some(left) = arena.budget.get() else {
            return Err(error!(
                Limit,
                "the strings hold over {limit} bytes, in a file of {file_bytes}; read a part with `rows`"
            ));
        };
        budget.spent = limit - left;
        read.map(|()| Strings(Text::InArena(pointers, arena.memory)))
    }

    /// Reads from a dataset, with a list of transfer properties.
    ///
    /// # Safety
    ///
    /// `rows` is writable, and holds exactly the elements at the size of `datatype`.
    pub(super) unsafe fn read_elements(
        &self,
        datatype: &Datatype,
        elements: Elements,
        list: hid_t,
        rows: Rows,
    ) -> Result<()> {
        let transfer = |memory, file| {
            call!(H5Dread(self.id.0, datatype.id(), memory, file, list, rows.start.cast()))
        };
        match elements {
            Elements::All(_) => self.with_spaces(None, rows, transfer),
            Elements::Box(window) => self.with_spaces(Some(window), rows, transfer),
            Elements::Points(indices, rank) => {
                let count = elements.count();
                let (memory, file) = (dataset::space(&[count], None)?, self.space()?);
                assert_eq!(call!(H5Sget_simple_extent_ndims(file.0))? as usize, rank);
                let set = H5S_seloper_t::H5S_SELECT_SET;
                call!(H5Sselect_elements(file.0, set, count, indices.as_ptr()))?;
                transfer(memory.0, file.0).map(drop)
            }
        }
    }

    fn check_attribute_text(&self, count: usize) -> Result<()> {
        // No string is larger than its file, so a few need no closer look.
        let file_bytes = if count > 1 { self.file_bytes()? } else { 0 };
        let limit = file_bytes.saturating_add(limits::REPEATED_TEXT_BYTES);
        ensure!(
            file_bytes.saturating_mul(count as u64) <= limit
                || self.heap_strings()?.iter().map(|string| u64::from(string.len)).sum::<u64>()
                    <= limit,
            Limit,
            "the strings hold over {limit} bytes, in a file of {file_bytes}"
        );
        Ok(())
    }

    fn file_bytes(&self) -> Result<u64> {
        // The MPI driver does not tell a file's size.
        Ok(self.id.file()?.file_size().unwrap_or(u64::MAX))
    }

    /// # Safety
    ///
    /// The window has an element for each string, and `datatype` is a variable-length string.
    pub unsafe fn write_strings(
        &self,
        datatype: &Datatype,
        window: Option<Window>,
        strings: &[&[u8]],
    ) -> Result<()> {
        // One buffer for all, each with its terminator.
        let mut terminated =
            Vec::with_capacity(strings.iter().map(|string| string.len() + 1).sum());
        for string in strings {
            terminated.extend_from_slice(string);
            terminated.push(0);
        }
        let mut next = terminated.as_ptr();
        let pointer = |string: &&[u8]| {
            let after = next.wrapping_add(string.len() + 1);
            std::mem::replace(&mut next, after)
        };
        let mut pointers: Vec<_> = strings.iter().map(pointer).collect();
        let rows = Rows::single(pointers.as_mut_ptr().cast(), size_of_val(&*pointers));
        // SAFETY: by the caller's word; the strings outlive the call.
        unsafe { self.write(datatype, window, rows) }
    }
}
