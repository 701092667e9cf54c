//! Reads and decodes whole chunks, outside libhdf5's filters.

use super::chunk_map::ChunkMap;
use super::copy::copy;
use super::fetch::read_by_library;
use super::filters::{Pipeline, Workspace};
use super::{Array, View};
use crate::error::Tuple;
use crate::raw::{Container, Rows, Window};
use crate::{Dims, Result};

/// The way to the chunks of a dataset whose filters h5la has.
pub(super) struct ChunkReader<'a> {
    pub container: &'a Container,
    pub pipeline: Pipeline,
    pub chunk: &'a [usize],
    /// Lets threads read side by side, where libhdf5 would have them take turns.
    pub map: Option<ChunkMap>,
}

impl ChunkReader<'_> {
    /// Puts the chunk at `origin` into `rows`, in the file's byte order.
    ///
    /// # Safety
    ///
    /// `rows` is writable, exactly as large as a chunk, and used by nothing else. The dataset
    /// meets the condition of [`Container::read_chunk`].
    pub unsafe fn read(
        &self,
        array: &Array,
        origin: &[usize],
        rows: Rows,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let is_direct = |len| self.pipeline.is_empty() && rows.count == 1 && len == rows.bytes;
        let mapped = self.map.as_ref().and_then(|map| Some((map, map.find(origin)?)));
        // SAFETY: by the caller's word; the workspace's input gets room for the stored bytes.
        let mut read = || unsafe {
            let mut len = 0;
            let mut room_for = |stored| {
                len = stored;
                Ok(if is_direct(len) { rows.start } else { workspace.input(len)?.as_mut_ptr() })
            };
            let mask = match mapped {
                Some((map, place)) => {
                    map.read(place, room_for(place.bytes as usize)?)?;
                    Some(place.mask)
                }
                None => self.container.read_chunk(origin, room_for)?,
            };
            match mask {
                Some(_) if is_direct(len) => Ok(()),
                Some(mask) => self.pipeline.decode(workspace, len, mask, rows),
                None => self.read_absent(array, origin, rows, workspace),
            }
        };
        read().map_err(|error| error.context(format_args!("the chunk at {}", Tuple(origin))))
    }

    /// libhdf5 knows the fill value, and tells a chunk that was never written from a broken index.
    ///
    /// # Safety
    ///
    /// `value` is room for one element.
    pub unsafe fn read_fill_value(
        &self,
        array: &Array,
        origin: &[usize],
        value: Rows,
    ) -> Result<()> {
        let corner: Dims = origin.iter().map(|_| 1).collect();
        // SAFETY: by the caller's word.
        unsafe { read_by_library(array, self.container, Window { origin, extent: &corner }, value) }
    }

    unsafe fn read_absent(
        &self,
        array: &Array,
        origin: &[usize],
        rows: Rows,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let size = array.element_size();
        let value = workspace.input(size)?.as_mut_ptr();
        let shape: Dims = [rows.count, rows.bytes / size][..].into();
        // SAFETY: `value` has room for one element, and the caller gives room for the chunk.
        unsafe {
            self.read_fill_value(array, origin, Rows::single(value, size))?;
            let view = |start, strides: [isize; 2]| {
                View::new(start, array.fetched_type(), shape.clone(), strides[..].into())
            };
            copy(&view(value, [0, 0]), &view(rows.start, [rows.pitch as isize, size as isize]));
        }
        Ok(())
    }
}
