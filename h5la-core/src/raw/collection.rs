//! The bytes of a global heap collection, in which a file keeps its variable-length strings.
//!
//! This is section III.E of the file format, for addresses and lengths of eight bytes. A collection
//! is a header and then objects, each with a header of its own and padded to eight bytes. Object 0
//! is the free space at the end, and has no header if there is no room for one.

use std::ops::Range;

/// The signature, the version and three reserved bytes.
const START: &[u8; 8] = b"GCOL\x01\0\0\0";

/// The size of a collection's header, and of an object's.
pub(super) const HEADER_BYTES: usize = 16;

/// No collection is smaller.
pub(super) const LEAST_BYTES: usize = 4096;

/// What libhdf5 lets a collection grow to, unless it is for one larger object.
pub(super) const USUAL_BYTES: usize = 64 << 10;

/// A string as a dataset holds it: its length, its collection's address, and its index there.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Reference([u8; 16]);

impl Reference {
    pub fn new(len: u32, address: u64, index: u32) -> Self {
        Self((u128::from(len) | u128::from(address) << 32 | u128::from(index) << 96).to_le_bytes())
    }

    pub fn len(self) -> usize {
        u128::from_le_bytes(self.0) as u32 as usize
    }

    /// Zero if there is no string.
    pub fn address(self) -> u64 {
        (u128::from_le_bytes(self.0) >> 32) as u64
    }

    pub fn index(self) -> usize {
        (u128::from_le_bytes(self.0) >> 96) as usize
    }
}

/// The first half of a header, and the size in its second.
fn header(bytes: &[u8]) -> Option<([u8; 8], usize)> {
    let (start, rest) = bytes.split_first_chunk()?;
    Some((*start, u64::from_le_bytes(*rest.first_chunk()?).try_into().ok()?))
}

/// The size of the collection that starts with these bytes.
pub(super) fn size(bytes: &[u8]) -> Option<usize> {
    header(bytes)
        .filter(|(start, size)| start == START && *size >= LEAST_BYTES)
        .map(|found| found.1)
}

/// Finds where each object of a collection is, by its index. `None` if the collection is not sound.
pub(super) fn find_objects(collection: &[u8], objects: &mut Vec<Option<Range<u32>>>) -> Option<()> {
    let mut at = HEADER_BYTES;
    objects.clear();
    objects.push(None);
    while let Some(([low, high, ..], size)) = header(collection.get(at..)?) {
        let index = usize::from(u16::from_le_bytes([low, high]));
        if index == 0 {
            return (size == collection.len() - at && size % 8 == 0).then_some(());
        }
        at += HEADER_BYTES;
        let place =
            (size <= collection.len() - at).then_some(at as u32..at.wrapping_add(size) as u32)?;
        if index == objects.len() {
            objects.push(Some(place));
        } else {
            objects.resize(objects.len().max(index + 1), None);
            objects[index] = Some(place);
        }
        at += size.next_multiple_of(8);
    }
    (collection.len() - at).is_multiple_of(8).then_some(())
}

/// What an object of this length takes in a collection.
pub(super) fn object_bytes(len: usize) -> usize {
    HEADER_BYTES + len.next_multiple_of(8)
}

/// Collections that are being made, back to back.
#[derive(Default)]
pub(super) struct Builder {
    pub bytes: Vec<u8>,
    /// Where the last one starts, and how many objects it has, until it is closed.
    open: Option<(usize, u16)>,
}

impl Builder {
    /// Whether an object of this length should go into a new collection.
    pub fn is_full_for(&self, len: usize) -> bool {
        self.open.is_some_and(|(start, _)| {
            let used = self.bytes.len() - start;
            used >= LEAST_BYTES && used + object_bytes(len) > USUAL_BYTES
        })
    }

    /// Adds an object, and gives the offset of its collection and its index there.
    #[inline]
    pub fn add(&mut self, object: &[u8]) -> (usize, u16) {
        let (start, count) = self.open.unwrap_or_else(|| {
            self.bytes.extend([*START, [0; 8]].as_flattened());
            (self.bytes.len() - HEADER_BYTES, 0)
        });
        let end = self.bytes.len() + object_bytes(object.len());
        self.add_header(count + 1, object.len());
        self.bytes.extend_from_slice(object);
        self.bytes.extend_from_slice(&[0; 8]);
        self.bytes.truncate(end);
        *self.open.insert((start, count + 1))
    }

    fn add_header(&mut self, index: u16, size: usize) {
        self.bytes.extend_from_slice(&(u128::from(index) | (size as u128) << 64).to_le_bytes());
    }

    /// Completes the last collection.
    pub fn close(&mut self) {
        let Some((start, _)) = self.open.take() else { return };
        let used = self.bytes.len() - start;
        let size = used.max(LEAST_BYTES);
        if size - used >= HEADER_BYTES {
            self.add_header(0, size - used);
        }
        self.bytes.resize(start + size, 0);
        self.bytes[start + START.len()..][..8].copy_from_slice(&(size as u64).to_le_bytes());
    }
}
