//! Sorts entries into lanes by counting: the change between CSR, CSC and triplets.

use std::ops::Range;
use std::slice;

use super::bands::Bands;
use super::check::stray_index;
use super::index::{self, Index, with_slice, with_width};
use super::part::{Block, Part};
use super::{Compressed, IndexSlice, IndexTypes, Orientation, values};
use crate::transfer::{Buffer, Shared, for_each, threads_for};
use crate::{ElementType, Result};

/// A scattered entry costs about as much as copying a cache line.
const ENTRY_COST: usize = 64;

/// Gathers the parts into lanes. Within a lane, entries keep the order of the parts. Rows and
/// columns must lie below `bounds`, and `types` must fit the matrix.
pub(super) fn bucket(
    parts: &[Part],
    shape: [usize; 2],
    bounds: [usize; 2],
    orientation: Orientation,
    types: &IndexTypes,
    element: &ElementType,
) -> Result<Compressed> {
    let mut result = Compressed::empty(shape, orientation, types, element)?;
    let extents = orientation.lanes_first(shape);
    let bands = Bands::for_cache(parts, orientation, extents, types.index.size());
    let sort = Sort { parts, orientation, shape, bounds, bands };
    // Each thread copies one band at a time, which must be small beside the matrix.
    let fullest = (parts.iter().map(Part::len).sum::<usize>() / 32).max(1 << 18);
    match bands {
        Some(bands) if sort.fill(&mut result, fullest)? => {
            let starts = std::mem::replace(&mut result.pointers, Buffer::new(&types.pointer));
            let starts = IndexSlice::of(&starts);
            let own = [&result.indices, &result.values].map(|array| Shared::new(array.at(0)));
            // SAFETY: a band is copied from its own slots, which were filled.
            unsafe {
                result.spread(bands, starts, &types.index, &|band, rooms| {
                    for (own, (room, size)) in own.iter().zip(rooms) {
                        let bytes = starts.get(band) * size..starts.get(band + 1) * size;
                        room.copy_from_nonoverlapping(own.at(bytes.start), bytes.len());
                    }
                    Ok(())
                })?
            }
        }
        _ => _ = Sort { bands: None, ..sort }.fill(&mut result, usize::MAX)?,
    }
    Ok(result)
}

/// Entries, and the lanes or bands to gather them in.
pub(super) struct Sort<'a> {
    pub parts: &'a [Part<'a>],
    pub orientation: Orientation,
    pub shape: [usize; 2],
    /// Rows and columns that are not below these are an error.
    pub bounds: [usize; 2],
    pub bands: Option<Bands>,
}

impl Sort<'_> {
    /// Fills the arrays of an empty matrix, whose types must fit. Gives up if a band would have more
    /// than `fullest` entries.
    pub fn fill(&self, result: &mut Compressed, fullest: usize) -> Result<bool> {
        with_width!(result.pointers.element_type().size(), P => self.fill_as::<P>(result, fullest))
    }

    fn for_each_block(
        &self,
        parts: Range<usize>,
        is_counting: bool,
        visit: &mut dyn FnMut(Block),
    ) -> Result<()> {
        let mut room = [[0; Part::BLOCK]; 2];
        let [shape, bounds] = [self.shape, self.bounds].map(|of| self.orientation.lanes_first(of));
        self.parts[parts].iter().try_for_each(|part| {
            part.for_each_block(self.orientation, !is_counting, &mut |mut block| {
                if is_counting {
                    for (axis, found) in [block.lanes, block.indices].into_iter().enumerate() {
                        if let Some(index) = found.largest().filter(|&at| at >= bounds[axis]) {
                            return Err(stray_index(index, shape[axis]));
                        }
                    }
                    block.indices = IndexSlice::U16(&[]);
                }
                visit(match self.bands {
                    Some(bands) => bands.apply(block, &mut room),
                    None => block,
                });
                Ok(())
            })
        })
    }

    fn fill_as<P: Index>(&self, result: &mut Compressed, fullest: usize) -> Result<bool> {
        let lanes = self.orientation.lanes_first(self.shape)[0];
        let lanes = self.bands.map_or(lanes, |bands| lanes.div_ceil(bands.len));
        let sizes: Vec<usize> = self.parts.iter().map(Part::len).collect();
        let slots: usize = sizes.iter().sum();
        let work = slots.saturating_mul(ENTRY_COST);
        // Each group of parts has its own counters, which must stay small beside the entries. Those
        // of the last group end up as the pointers.
        let groups = split(&sizes, threads_for(work).min(1 + slots / 2 / lanes.max(1)));
        let pointer = result.pointers.element_type().clone();
        result.pointers = Buffer::zeroed(&pointer, lanes.saturating_add(1))?;
        // The gaps keep two threads from counting in one cache line.
        let pitch = lanes + 64;
        let spare = Buffer::zeroed(&pointer, pitch.saturating_mul(groups.len() - 1))?;
        let starts: Vec<Shared> = (0..groups.len() - 1)
            .map(|group| spare.at(group * pitch + 32))
            .chain([result.pointers.at(1)])
            .map(Shared::new)
            .collect();
        // SAFETY: each group has a run of `lanes` counters, which one task at a time uses.
        let counters_of = |group: usize| unsafe {
            slice::from_raw_parts_mut(starts[group].at(0).cast::<P>(), lanes)
        };

        for_each(groups.len(), work, &|(), group| {
            let counts = counters_of(group);
            self.for_each_block(groups[group].clone(), true, &mut |block| count(block, counts))
        })?;
        let mut counters: Vec<&mut [P]> = (0..groups.len()).map(counters_of).collect();
        let size_of = |band: usize| counters.iter().map(|counts| counts[band].get()).sum::<usize>();
        if fullest < slots && (0..lanes).any(|band| size_of(band) > fullest) {
            return Ok(false);
        }
        let entries = begin(&mut counters, 0);

        let room = Room::new(result, entries)?;
        for_each(groups.len(), work, &|(), group| {
            let cursors = counters_of(group);
            // SAFETY: the counts gave each entry a slot of its own, below `entries`.
            let mut place = |block: Block| unsafe { room.place(block, cursors) };
            self.for_each_block(groups[group].clone(), false, &mut place)
        })?;
        // SAFETY: every slot was filled.
        unsafe { result.set_entries(entries) };
        Ok(true)
    }
}

/// Puts a band's indices and values at two addresses, each given with the size of its elements.
type Load<'a> = &'a (dyn Fn(usize, [(*mut u8, usize); 2]) -> Result<()> + Sync);

impl Compressed {
    /// Makes the lanes from bands, whose indices are of type `key`, and which begin at `starts`.
    ///
    /// # Safety
    ///
    /// `load` gives all of a band's entries. It may read the band's own slots of this matrix.
    pub(super) unsafe fn spread(
        &mut self,
        bands: Bands,
        starts: IndexSlice,
        key: &ElementType,
        load: Load,
    ) -> Result<()> {
        let (orientation, entries) = (self.orientation, starts.get(starts.len() - 1));
        let lanes = orientation.lanes_first(self.shape)[0];
        self.reset(self.shape);
        self.pointers.truncate(0);
        self.pointers.reserve(lanes.saturating_add(1))?;
        index::extend(&mut self.pointers, std::iter::once(0))?;
        let (room, ends) = (Room::new(self, entries)?, Shared::new(self.pointers.at(1)));
        let (width, element) = (self.pointers.element_type().size(), self.values.element_type());
        let work = entries.saturating_mul(ENTRY_COST).saturating_add(2 * lanes * width);
        for_each(starts.len() - 1, work, &|copy: &mut Option<[Buffer; 2]>, band| {
            let copy = copy.get_or_insert_with(|| [key, element].map(Buffer::new));
            let (first, len) = (starts.get(band), starts.get(band + 1) - starts.get(band));
            copy.iter_mut().try_for_each(|array| {
                array.truncate(0);
                array.reserve(len)
            })?;
            load(band, copy.each_ref().map(|array| (array.at(0), array.element_type().size())))?;
            // SAFETY: by the caller's word.
            copy.iter_mut().for_each(|array| unsafe { array.set_len(len) });
            let part = Part::Keyed(IndexSlice::of(&copy[0]), bands.key(), copy[1].view());
            let own = band * bands.len..lanes.min((band + 1).saturating_mul(bands.len));
            with_width!(width, P => {
                let start = ends.at(own.start * width).cast::<P>();
                // SAFETY: the ends of the band's lanes are this task's alone.
                let counters = unsafe {
                    start.write_bytes(0, own.len());
                    slice::from_raw_parts_mut(start, own.len())
                };
                part.for_each_block(orientation, false, &mut |block| {
                    count(block, counters);
                    Ok(())
                })?;
                begin(&mut [counters], first);
                part.for_each_block(orientation, true, &mut |block| {
                    // SAFETY: the counts gave each entry a slot of its own, among the band's.
                    unsafe { room.place(block, counters) };
                    Ok(())
                })
            })
        })?;
        // SAFETY: the bands cover all lanes and entries.
        unsafe {
            self.pointers.set_len(lanes + 1);
            self.set_entries(entries);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// That many indices and values are in place.
    unsafe fn set_entries(&mut self, entries: usize) {
        // SAFETY: by the caller's word.
        unsafe {
            self.indices.set_len(entries);
            self.values.set_len(entries);
        }
    }
}

fn count<P: Index>(block: Block, counts: &mut [P]) {
    with_slice!(block.lanes, lanes => for lane in lanes {
        counts[lane.get()] = P::new(counts[lane.get()].get() + 1);
    })
}

/// Turns each group's counts into its first slot in each lane, and returns the end of all.
fn begin<P: Index>(counters: &mut [&mut [P]], mut slot: usize) -> usize {
    let mut begin = |count: &mut P| slot += std::mem::replace(count, P::new(slot)).get();
    match counters {
        [counts] => counts.iter_mut().for_each(begin),
        all => (0..all[0].len())
            .for_each(|lane| all.iter_mut().for_each(|counts| begin(&mut counts[lane]))),
    }
    slot
}

/// Where the indices and the values of a matrix go, each with the size of its elements.
struct Room([(Shared, usize); 2]);

impl Room {
    fn new(matrix: &mut Compressed, entries: usize) -> Result<Self> {
        matrix.indices.reserve(entries)?;
        matrix.values.reserve(entries)?;
        let room = |array: &Buffer| (Shared::new(array.at(0)), array.element_type().size());
        Ok(Self([&matrix.indices, &matrix.values].map(room)))
    }

    /// Puts each entry at its lane's cursor, and moves that on.
    ///
    /// # Safety
    ///
    /// Those slots lie within the room, and nothing else uses them.
    unsafe fn place<P: Index>(&self, block: Block, cursors: &mut [P]) {
        let ([(indices, width), (values, size)], mut slots) = (self.0, [0; Part::BLOCK]);
        let slots = &mut slots[..block.lanes.len()];
        with_slice!(block.lanes, lanes => for (slot, lane) in slots.iter_mut().zip(lanes) {
            *slot = cursors[lane.get()].get();
            cursors[lane.get()] = P::new(*slot + 1);
        });
        // SAFETY: by the caller's word.
        unsafe {
            index::scatter(block.indices, slots, indices.at(0), width);
            values::scatter(block.values, slots, values.at(0), size);
        }
    }
}

/// Cuts a list into `count` consecutive ranges of about equal total size.
fn split(sizes: &[usize], count: usize) -> Vec<Range<usize>> {
    let share = sizes.iter().sum::<usize>().div_ceil(count);
    let (mut first, mut taken) = (0, 0);
    let group = |number: usize| {
        let start = first;
        while first < sizes.len() && (taken < share * number || number == count) {
            taken += sizes[first];
            first += 1;
        }
        start..first
    };
    (1..=count).map(group).collect()
}
