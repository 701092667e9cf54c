//! Lists where a dataset's chunks lie in the file.

use super::Container;
use crate::Result;

/// A stored chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkPlace {
    /// Counted from the file's first byte.
    pub offset: u64,
    pub bytes: u64,
    /// A set bit marks a filter that the writer skipped.
    pub mask: u32,
}

/// Is given a chunk's origin and place.
type Visit<'a> = &'a mut dyn FnMut(&[u64], ChunkPlace);

impl Container {
    /// Shows `visit` each stored chunk of this shape that lies within the file. It shows none if
    /// that could take more than `most_steps`, or if libhdf5 would name them wrongly.
    #[cfg(hdf5_2)]
    pub fn visit_chunks(&self, chunk: &[usize], most_steps: usize, visit: Visit) -> Result<()> {
        use std::ffi::{c_int, c_uint, c_void};

        use hdf5_metno_sys::h5d::{H5Dchunk_iter, H5Dget_chunk_index_type};
        use hdf5_metno_sys::h5p::H5P_DEFAULT;
        use hdf5_metno_sys::h5s::{H5S_UNLIMITED, H5Sget_simple_extent_dims};

        use super::call;

        const EXTENSIBLE_ARRAY: c_uint = 4;

        struct Walk<'a> {
            rank: usize,
            end: u64,
            visit: Visit<'a>,
        }

        unsafe extern "C" fn step(
            origin: *const u64,
            mask: c_uint,
            offset: u64,
            bytes: u64,
            walk: *mut c_void,
        ) -> c_int {
            // SAFETY: libhdf5 passes the pointer that it was given, and an index for each axis.
            let (walk, origin) = unsafe {
                let walk = &mut *walk.cast::<Walk>();
                let origin = std::slice::from_raw_parts(origin, walk.rank);
                (walk, origin)
            };
            if offset.saturating_add(bytes) <= walk.end {
                (walk.visit)(origin, ChunkPlace { offset, bytes, mask });
            }
            0
        }

        let (space, mut index) = (self.space()?, 0);
        let [mut extents, mut maxima] = [[0; crate::limits::RANK]; 2];
        call!(H5Sget_simple_extent_dims(space.0, extents.as_mut_ptr(), maxima.as_mut_ptr()))?;
        call!(H5Dget_chunk_index_type(self.id.0, &mut index))?;
        // An array has a slot for each chunk that the dataset may ever have.
        let steps = chunk.iter().enumerate().fold(1u64, |steps, (axis, &len)| {
            let span = if maxima[axis] == H5S_UNLIMITED { extents[axis] } else { maxima[axis] };
            steps.saturating_mul(span.div_ceil(len as u64))
        });
        // This index puts the unlimited axis first, which its walk in `H5Dearray.c` does not undo.
        let is_reordered = index == EXTENSIBLE_ARRAY && maxima[0] != H5S_UNLIMITED;
        if is_reordered || steps > most_steps as u64 {
            return Ok(());
        }
        let mut walk = Walk { rank: chunk.len(), end: self.id.file()?.allocated_end()?, visit };
        call!(H5Dchunk_iter(self.id.0, H5P_DEFAULT, Some(step), (&raw mut walk).cast())).map(drop)
    }

    /// Earlier releases lack the walk, and some leave the user block out of its addresses.
    #[cfg(not(hdf5_2))]
    pub fn visit_chunks(&self, _: &[usize], _: usize, _: Visit) -> Result<()> {
        Ok(())
    }
}
