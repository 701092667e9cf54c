//! Owned memory for elements of a run-time type.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr;

use super::{View, ViewMut};
use crate::error::error;
use crate::{Element, ElementType, Result, limits};

/// A `Vec` of a type that is known only at run time. Allocation fails with an error.
#[derive(Debug)]
pub(crate) struct Buffer {
    start: *mut u8,
    len: usize,
    capacity: usize,
    element: ElementType,
}

// SAFETY: a buffer owns plain data.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn new(element: &ElementType) -> Self {
        let start = ptr::without_provenance_mut(element.alignment());
        Self { start, len: 0, capacity: 0, element: element.clone() }
    }

    pub fn with_capacity(element: &ElementType, capacity: usize) -> Result<Self> {
        let mut buffer = Self::new(element);
        buffer.reallocate(capacity)?;
        Ok(buffer)
    }

    pub fn zeroed(element: &ElementType, len: usize) -> Result<Self> {
        let mut buffer = Self::with_capacity(element, len)?;
        // SAFETY: the room was just made, and zero bytes are a valid value of every element type.
        unsafe { buffer.start.write_bytes(0, len * element.size()) };
        buffer.len = len;
        Ok(buffer)
    }

    fn layout(&self, capacity: usize) -> Layout {
        Layout::from_size_align(capacity * self.element.size(), self.element.alignment())
            .expect("the size was checked against the machine's memory")
    }

    fn reallocate(&mut self, capacity: usize) -> Result<()> {
        let bytes = limits::bytes_in_memory(&[capacity], self.element.size())?;
        let old = self.layout(self.capacity);
        if bytes > 0 && bytes != old.size() {
            // SAFETY: the size is not zero, and `old` is the layout of the present allocation.
            let start = unsafe {
                match old.size() {
                    0 => alloc::alloc(self.layout(capacity)),
                    _ => alloc::realloc(self.start, old, bytes),
                }
            };
            if start.is_null() {
                return Err(error!(Limit, "out of memory: could not allocate {bytes} bytes"));
            }
            advise_huge_pages(start, bytes);
            self.start = start;
        }
        if bytes > 0 || old.size() == 0 {
            self.capacity = capacity;
        }
        Ok(())
    }

    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        match self.len.saturating_add(additional) {
            needed if needed <= self.capacity => Ok(()),
            needed => self.reallocate(needed.max(self.capacity + self.capacity / 2)),
        }
    }

    /// Appends the elements that `fill` writes into room of this shape.
    ///
    /// Within this crate, a function that takes a [`ViewMut`] fills all of it or fails.
    pub fn extend_with(
        &mut self,
        shape: &[usize],
        fill: impl FnOnce(ViewMut) -> Result<()>,
    ) -> Result<()> {
        let size = self.element.size();
        let count = limits::bytes_in_memory(shape, size.max(1))? / size.max(1);
        self.reserve(count)?;
        // SAFETY: the room past `len` was just reserved, and `self` is borrowed exclusively.
        fill(unsafe {
            ViewMut::new(View::packed(self.at(self.len), self.element.clone(), shape))
        })?;
        self.len += count;
        Ok(())
    }

    /// # Safety
    ///
    /// The first `len` elements are within the capacity, and initialised.
    pub unsafe fn set_len(&mut self, len: usize) {
        debug_assert!(len <= self.capacity);
        self.len = len;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn element_type(&self) -> &ElementType {
        &self.element
    }

    /// The address of an element, or of the room for one.
    pub fn at(&self, index: usize) -> *mut u8 {
        self.start.wrapping_add(index * self.element.size())
    }

    pub fn view(&self) -> View<'_> {
        // SAFETY: the first `len` elements are initialised.
        unsafe { View::packed(self.start, self.element.clone(), &[self.len]) }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        // SAFETY: the elements are distinct, and `self` is borrowed exclusively.
        unsafe { ViewMut::new(self.view()) }
    }

    pub fn into_vec<T: Element>(mut self) -> Vec<T> {
        assert_eq!(
            (size_of::<T>(), align_of::<T>()),
            (self.element.size(), self.element.alignment())
        );
        assert_eq!(T::element_type(), self.element);
        // Spare room is only a waste, so a failure to give it back is no error.
        let _ = self.reallocate(self.len);
        self.element = ElementType::U8;
        let this = ManuallyDrop::new(self);
        // SAFETY: the global allocator made this with the layout of `capacity` values of `T`.
        unsafe { Vec::from_raw_parts(this.start.cast(), this.len, this.capacity) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let layout = self.layout(self.capacity);
        if layout.size() > 0 {
            // SAFETY: this is the allocation's layout.
            unsafe { alloc::dealloc(self.start, layout) };
        }
    }
}

/// Asks for huge pages behind fresh memory. Otherwise page faults take most of a plain read's time.
pub(crate) fn advise_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    const PAGE: usize = 4096;
    if cfg!(target_os = "linux") && bytes > HUGE_PAGE {
        // Rounding outwards keeps a mapping in one piece, so that `realloc` can still remap it.
        let _lead = start.addr() % PAGE;
        // SAFETY: this advice changes no content, and the kernel is free to refuse it.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start.wrapping_sub(_lead).cast(), _lead + bytes, libc::MADV_HUGEPAGE)
        };
    }
}

/// Bytes that a worker reuses from tile to tile.
#[derive(Default)]
pub(super) struct Scratch(Vec<u8>);

impl Scratch {
    /// At least `len` bytes with unspecified values, starting on a cache line.
    pub fn take(&mut self, len: usize) -> Result<&mut [u8]> {
        const LINE: usize = 64;
        let needed = limits::bytes_in_memory(&[len], 1)? + LINE;
        if self.0.len() < needed {
            self.0 = bytemuck::try_zeroed_vec(needed)
                .map_err(|()| error!(Limit, "out of memory: could not allocate {len} bytes"))?;
        }
        let lead = self.0.as_ptr().addr().wrapping_neg() % LINE;
        Ok(&mut self.0[lead..lead + len])
    }
}
