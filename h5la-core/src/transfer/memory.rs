//! Views of, and room in, memory that another crate manages.

use super::{Converter, View, ViewMut};
use crate::error::{ensure, error};
use crate::{ElementType, Result, limits};

impl View<'_> {
    /// Views elements that lie back to back in row-major order.
    ///
    /// # Safety
    ///
    /// `start` points to that many valid elements, which nothing changes while the view lives.
    pub unsafe fn from_raw_parts(start: *const u8, element: ElementType, shape: &[usize]) -> Self {
        // SAFETY: by the caller's word.
        unsafe { Self::packed(start, element, shape) }
    }

    /// The address of the first element, if all lie back to back in row-major order.
    pub fn packed_start(&self) -> Option<*const u8> {
        self.is_packed().then_some(self.start)
    }

    /// Fills room of the same shape. Values convert to its type if they survive exactly.
    pub fn copy_to(&self, mut room: ViewMut) -> Result<()> {
        ensure!(self.shape() == room.shape(), Shape, "the room has another shape");
        Converter::from_memory(&self.element, &room.0.element, false)?.convert_view(self, &mut room)
    }
}

impl ViewMut<'_> {
    /// Views room for elements that lie back to back in row-major order. A read that succeeds
    /// fills all of it.
    ///
    /// # Safety
    ///
    /// `start` is writable for that many elements, and nothing else uses it while the view lives.
    pub unsafe fn from_raw_parts(start: *mut u8, element: ElementType, shape: &[usize]) -> Self {
        // SAFETY: by the caller's word.
        unsafe { Self::new(View::packed(start, element, shape)) }
    }
}

/// Makes room in a vector for `additional` values that are about to be read, or refuses a number
/// that the machine's memory could not hold.
pub fn reserve<T>(values: &mut Vec<T>, additional: usize) -> Result<()> {
    if values.capacity() - values.len() >= additional && size_of::<T>() > 0 {
        return Ok(());
    }
    let len = values.len().saturating_add(additional);
    let refusal = || error!(Limit, "{len} values do not fit in this machine's memory");
    limits::bytes_in_memory(&[len], size_of::<T>().max(1)).map_err(|_| refusal())?;
    values.try_reserve(additional).map_err(|_| refusal())?;
    super::advise_huge_pages(
        values.as_mut_ptr().cast(),
        values.capacity().saturating_mul(size_of::<T>()),
    );
    Ok(())
}
