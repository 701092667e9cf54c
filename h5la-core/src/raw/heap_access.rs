//! Moves many variable-length strings to and from a file's heaps, a whole collection at a time.
//!
//! libhdf5 looks each string's collection up in its cache several times, which is most of what a
//! string costs. Here it moves only the references. Anything unusual is left to it.

use std::cell::Cell;
use std::fs;
use std::ops::Range;

use hdf5_metno_sys::h5f::{H5F_fspace_strategy_t, H5Fget_freespace};
use hdf5_metno_sys::h5p::{H5P_DEFAULT, H5Pget_sizes, H5Pget_userblock};

use super::collection::{self, Builder, Reference};
use super::file::H5Fincrement_filesize;
use super::heap::wide_reference_type;
use super::positional::{read_at, write_at};
use super::{
    Container, Creation, Datatype, Elements, Id, Layout, Node, Properties, Rows, Spelling, Window,
    call, locked, reserve,
};
use crate::error::error;
use crate::{ElementType, Result};

/// Fewer strings are read faster from libhdf5's cache.
const LEAST_STRINGS: usize = 64;

/// Less is better put in the room that libhdf5's collections have left.
const LEAST_WRITTEN_BYTES: usize = 16 << 10;

/// libhdf5 loses nothing on a longer string.
const LONGEST_STRING: usize = 256 << 10;
const LARGEST_COLLECTION: usize = 2 * LONGEST_STRING;

/// Strings that lie back to back.
pub(super) struct PackedStrings {
    pub text: Vec<u8>,
    pub places: Vec<Range<usize>>,
}

/// A file whose heaps can be reached without libhdf5.
struct Heaps {
    file: Id,
    descriptor: fs::File,
    /// The offset in the file that addresses count from.
    base: u64,
    is_paged: bool,
}

impl Heaps {
    fn of(node: &Node) -> Result<Option<Self>> {
        // Asking costs as much as fifty strings, and identifiers are never used twice.
        thread_local!(static LAST: Cell<(i64, u64, bool)> = const { Cell::new((0, 0, false)) });
        let (file, Some(descriptor)) = (node.file()?, node.descriptor()?) else { return Ok(None) };
        if LAST.get().0 != file.0 {
            let (list, mut sizes, mut base) = (file.file_creation_list()?, [0; 2], 0);
            call!(H5Pget_sizes(list.0, &raw mut sizes[0], &raw mut sizes[1]))?;
            if sizes != [8, 8] {
                return Ok(None);
            }
            call!(H5Pget_userblock(list.0, &mut base))?;
            let strategy = file.space_strategy()?.0;
            LAST.set((file.0, base, strategy == H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_PAGE));
        }
        let (_, base, is_paged) = LAST.get();
        Ok(Some(Self { file, descriptor, base, is_paged }))
    }

    /// Reads the collection at an address, which must lie before the offset `end`.
    fn read<'a>(&self, address: u64, end: u64, room: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let offset = self.base.checked_add(address)?;
        let most = end.checked_sub(offset)?.min(LARGEST_COLLECTION as u64) as usize;
        let read = |room: &mut Vec<u8>, part: Range<usize>| {
            room.resize(room.len().max(part.end), 0);
            read_at(&self.descriptor, &mut room[part.clone()], offset + part.start as u64).ok()
        };
        let first = collection::LEAST_BYTES.min(most);
        read(room, 0..first)?;
        let size = collection::size(&room[..first]).filter(|&size| size <= most)?;
        read(room, first..size.max(first))?;
        Some(&room[..size])
    }

    /// The strings that references lead to, if all is as it should be.
    fn resolve(&self, references: &[Reference], most_bytes: u64) -> Option<PackedStrings> {
        let mut order: Vec<usize> = (0..references.len()).collect();
        order.retain(|&number| references[number].address() != 0);
        order.sort_by_key(|&number| references[number].address());
        let lens = || order.iter().map(|&number| references[number].len());
        let bytes = lens().map(|len| len as u64).sum::<u64>();
        if lens().max() > Some(LONGEST_STRING) || bytes + order.len() as u64 > most_bytes {
            return None;
        }
        let (mut text, mut places) = (Vec::new(), vec![0..0; references.len()]);
        text.try_reserve_exact(bytes.try_into().ok()?).ok()?;
        let (mut room, mut objects, mut read_to) = (Vec::new(), Vec::new(), 0);
        let end = self.file.allocated_end().ok()?;
        for group in order.chunk_by(|&a, &b| references[a].address() == references[b].address()) {
            // Collections that overlapped could make the work grow faster than the file.
            let address = Some(references[group[0]].address()).filter(|&at| at >= read_to)?;
            let collection = self.read(address, end, &mut room)?;
            collection::find_objects(collection, &mut objects)?;
            read_to = address + collection.len() as u64;
            for &number in group {
                let object = objects.get(references[number].index())?.clone();
                let object = object.filter(|object| object.len() == references[number].len())?;
                places[number] = text.len()..text.len() + object.len();
                text.extend_from_slice(&collection[object.start as usize..object.end as usize]);
            }
        }
        // libhdf5 ends a string at its first NUL.
        (!text.contains(&0)).then_some(PackedStrings { text, places })
    }

    /// Has libhdf5 move the end of the file and move it back, and tells whether it did. Only then
    /// does its next flush record the end: `H5Fincrement_filesize` leaves the superblock clean.
    fn move_end(&self, node: &Node, free_bytes: usize) -> Result<bool> {
        let (before, shape) = (self.file.allocated_end()?, &[free_bytes + 1]);
        let datatype = &Datatype::new(&ElementType::U8, Spelling::default())?;
        let properties = &Properties::new(Layout::Contiguous, Vec::new());
        let _unnamed = Creation { datatype, shape, unlimited: None, properties }.create(node)?;
        Ok(self.file.allocated_end()? != before)
    }

    /// Adds collections of these strings, which take about `bytes`, to the end of the file.
    fn append(&self, strings: &[&[u8]], bytes: usize) -> Result<Vec<Reference>> {
        const PIECE_BYTES: usize = 512 << 10;
        let start = self.file.file_size()?;
        let (mut references, mut end) = (Vec::with_capacity(strings.len()), start);
        let mut builder = Builder::default();
        builder.bytes.reserve(bytes.min(PIECE_BYTES) + collection::USUAL_BYTES);
        let write = |builder: &mut Builder, at: u64| {
            let written = write_at(&self.descriptor, &builder.bytes, at);
            written.map_err(|cause| {
                // libhdf5 knows nothing of these bytes.
                let _ = self.descriptor.set_len(start);
                error!(Io, "cannot write the file: {cause}")
            })?;
            Result::<_>::Ok(at + builder.bytes.len() as u64).inspect(|_| builder.bytes.clear())
        };
        if bytes > PIECE_BYTES {
            reserve(&self.descriptor, start, bytes as u64)?;
        }
        for string in strings {
            if builder.is_full_for(string.len()) {
                builder.close();
                if builder.bytes.len() >= PIECE_BYTES {
                    end = write(&mut builder, end)?;
                }
            }
            let (offset, index) = builder.add(string);
            let address = end + offset as u64 - self.base;
            references.push(Reference::new(string.len() as u32, address, index.into()));
        }
        builder.close();
        end = write(&mut builder, end)?;
        call!(H5Fincrement_filesize(self.file.0, end - start)).map(|_| references)
    }
}

impl Container {
    fn read_references(&self, elements: Elements) -> Result<Vec<Reference>> {
        let mut references = vec![Reference::default(); elements.count()];
        let rows = Rows::single(references.as_mut_ptr().cast(), size_of_val(&*references));
        // SAFETY: there is room for a reference for each element.
        unsafe { self.read_elements(&wide_reference_type()?, elements, H5P_DEFAULT, rows) }?;
        Ok(references)
    }

    /// The strings of a dataset whose values are in its own file, if they suit this way and take
    /// at most `most_bytes` with a terminator each.
    pub(super) fn read_from_heaps(
        &self,
        node: &Node,
        elements: Elements,
        most_bytes: u64,
    ) -> Option<PackedStrings> {
        // One hold of the lock, so that no writer changes a collection in between.
        locked(|| {
            let heaps = (elements.count() >= LEAST_STRINGS).then(|| Heaps::of(node).ok())???;
            let references = self.read_references(elements).ok()?;
            if node.is_writable().ok()? {
                // With any object, libhdf5 flushes all collections (`H5C_flush_tagged_entries`).
                self.flush().ok()?;
            }
            heaps.resolve(&references, most_bytes)
        })
    }

    /// Writes strings to a window of such a dataset, if they suit this way. False if it does not.
    pub fn write_to_heaps(&self, node: &Node, window: Window, strings: &[&[u8]]) -> Result<bool> {
        assert_eq!(Elements::Box(window).count(), strings.len());
        let lens = || strings.iter().map(|string| string.len());
        let bytes: usize = lens().map(collection::object_bytes).sum();
        if bytes < LEAST_WRITTEN_BYTES || lens().max() > Some(LONGEST_STRING) {
            return Ok(false);
        }
        // One hold of the lock, so that the end of the file stays where it is.
        locked(|| {
            let Some(heaps) = Heaps::of(node)?.filter(|heaps| !heaps.is_paged) else {
                return Ok(false);
            };
            // Only libhdf5 can use free space, even that past its end, and free the strings that
            // are replaced.
            let free = call!(H5Fget_freespace(heaps.file.0))? as usize;
            let is_vacant = |old: Vec<Reference>| old.iter().all(|old| old.address() == 0);
            if free > bytes / 2
                || !node.is_writable()?
                || !self.read_references(Elements::Box(window)).is_ok_and(is_vacant)
                || !heaps.move_end(node, free)?
                || heaps.file.file_size()? != heaps.file.allocated_end()?
            {
                return Ok(false);
            }
            let mut references = heaps.append(strings, bytes)?;
            let rows = Rows::single(references.as_mut_ptr().cast(), size_of_val(&*references));
            // SAFETY: there is a reference for each element.
            unsafe { self.write(&wide_reference_type()?, Some(window), rows) }.map(|()| true)
        })
    }
}
