//! An array's values as memory, without reading them.

use memmap2::{Mmap, MmapOptions};

use super::create::LARGE_BYTES;
use super::region::Region;
use super::{Array, Buffer, Context};
use crate::error::{ensure, error};
use crate::raw::{Bytes, Layout};
use crate::{ElementType, Result};

/// The values of an array, packed in row-major order.
#[derive(Debug)]
pub(crate) enum Mapping {
    File(Mmap),
    /// A small array, which may have no place of its own in the file.
    Copy(Buffer),
}

impl Mapping {
    /// # Safety
    ///
    /// Nothing changes the array's bytes or shortens its file while the mapping lives.
    pub unsafe fn new(array: &Array, element: &ElementType) -> Result<Self> {
        let way_out = "use `read` instead";
        let (found, converter) = (array.element_type(), array.converter_to(element, false)?);
        ensure!(
            converter.is_identity() && array.datatype.bytes == Bytes::Same,
            Type,
            "a mapped view needs {element} stored as in memory, with no bool, padding or other byte order, but found {found}; {way_out}"
        );
        if array.len().saturating_mul(element.size()) < LARGE_BYTES {
            return array
                .read_buffer(&array.pick_all(), element, Context::default())
                .map(Self::Copy);
        }
        ensure!(
            *array.layout() == Layout::Contiguous,
            Unsupported,
            "a chunked or compressed dataset cannot be mapped; {way_out}"
        );
        let region = Region::readable(array)?.ok_or_else(|| {
            error!(
                Unsupported,
                "the values are not in a plain file, or were never written; {way_out}"
            )
        })?;
        let is_aligned = region.offset.is_multiple_of(element.alignment() as u64);
        ensure!(
            is_aligned,
            Unsupported,
            "the values start at byte {}, which is misaligned for {element}; {way_out}",
            region.offset
        );
        // SAFETY: by the caller's word.
        Ok(Self::File(unsafe {
            MmapOptions::new().offset(region.offset).len(region.bytes).map(&region.file)
        }?))
    }

    pub fn start(&self) -> *const u8 {
        match self {
            Self::File(map) => map.as_ptr(),
            Self::Copy(values) => values.at(0),
        }
    }
}
