//! Growable memory for values whose type is known only at run time.

use std::mem::MaybeUninit;

/// The strictest alignment that a buffer serves.
pub(crate) const ALIGNMENT: usize = 128;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Block([MaybeUninit<u8>; ALIGNMENT]);

/// Aligned bytes, which may include a struct's uninitialised padding.
#[derive(Clone, Default)]
pub(crate) struct Buffer {
    blocks: Vec<Block>,
    /// How many of the blocks' bytes are skipped: a multiple of the alignment.
    lead: usize,
    len: usize,
}

impl Buffer {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.blocks.as_ptr().cast::<u8>().wrapping_add(self.lead)
    }

    #[inline]
    pub fn as_slice(&self) -> &[MaybeUninit<u8>] {
        // SAFETY: the blocks cover `len` bytes.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.len) }
    }

    /// Makes room for `bytes` more, and returns where they go.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> *mut u8 {
        if bytes > self.blocks.len() * ALIGNMENT - self.lead - self.len {
            self.grow(bytes);
        }
        self.end()
    }

    /// As [`reserve`](Self::reserve), for room that is likely to be filled. Where it suits a huge
    /// page, it starts on one, which saves hundreds of page faults.
    pub fn reserve_to_fill(&mut self, bytes: usize) {
        const HUGE_PAGE: usize = 2 << 20;
        let (needed, mut blocks) = (self.len.saturating_add(bytes), Vec::<Block>::new());
        if (HUGE_PAGE / 2..=HUGE_PAGE).contains(&needed)
            && self.blocks.len() * ALIGNMENT - self.lead < needed
            && crate::limits::reserve(&mut blocks, 2 * HUGE_PAGE / ALIGNMENT).is_ok()
        {
            // SAFETY: the memory is allocated, and a block is valid uninitialised.
            unsafe { blocks.set_len(blocks.capacity()) };
            let lead = blocks.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
            let old = std::mem::replace(self, Self { blocks, lead, len: 0 });
            self.extend(old.as_slice());
        }
        self.reserve(bytes);
    }

    /// As [`reserve`](Self::reserve), for a size that comes from a file.
    pub fn try_reserve(&mut self, bytes: usize) -> h5la_core::Result<*mut u8> {
        let blocks = (self.lead + self.len).saturating_add(bytes).div_ceil(ALIGNMENT);
        let missing = blocks.saturating_sub(self.blocks.len());
        crate::limits::reserve(&mut self.blocks, missing)?;
        Ok(self.reserve(bytes))
    }

    #[inline]
    pub fn end(&mut self) -> *mut u8 {
        self.blocks.as_mut_ptr().cast::<u8>().wrapping_add(self.lead + self.len)
    }

    /// Asks for the memory a little past the end. Another core has just read it, and small stores
    /// would otherwise wait for each cache line in turn.
    #[inline]
    pub fn prefetch(&mut self) {
        // SAFETY: a prefetch changes nothing, and never faults.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::asm!("prefetchw [{} + 4096]", in(reg) self.end(), options(nostack, preserves_flags, readonly));
        }
    }

    #[cold]
    fn grow(&mut self, bytes: usize) {
        let blocks = (self.lead + self.len).saturating_add(bytes).div_ceil(ALIGNMENT);
        // Aligned memory moves each time that it grows, so it starts with long steps.
        let step = (15 * self.blocks.len()).min((2 << 20) / ALIGNMENT);
        self.blocks.reserve((blocks - self.blocks.len()).max(step));
        // SAFETY: the memory is allocated, and a block is valid uninitialised.
        unsafe { self.blocks.set_len(self.blocks.capacity()) };
    }

    /// # Safety
    ///
    /// That many bytes have been reserved and written.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    #[inline]
    pub fn extend<T>(&mut self, values: &[T]) {
        let end = self.reserve(size_of_val(values));
        // SAFETY: there is room at `end`, and `values` cannot borrow from a buffer lent mutably.
        unsafe {
            end.copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values));
            self.set_len(self.len + size_of_val(values));
        }
    }

    /// Adds values, of which the iterator must know the most that there can be.
    #[inline]
    pub fn extend_each<T>(&mut self, values: impl Iterator<Item = T>) {
        let (most, mut written) = (values.size_hint().1.expect("the values are bounded"), 0);
        let end = self.reserve(most.saturating_mul(size_of::<T>())).cast::<T>();
        for (index, value) in (0..most).zip(values) {
            // SAFETY: there is room for `most` values.
            unsafe { end.add(index).write_unaligned(value) };
            written += size_of::<T>();
        }
        self.len += written;
    }

    /// # Safety
    ///
    /// The buffer holds valid values of `T`, which has a size and is aligned within [`ALIGNMENT`].
    #[inline]
    pub unsafe fn values<T>(&self) -> &[T] {
        // SAFETY: by the caller's word.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.len / size_of::<T>()) }
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}
