//! Reads a stored sparse matrix, whatever format described it.

use std::ops::Range;

use super::check::Checker;
use super::index::{Index, with_width};
use super::select::Lookup;
use super::{
    Compressed, IndexSlice, IndexTypes, Lanes, Orientation, SparseView, Structure, Summing, index,
};
use crate::error::{ensure, error};
use crate::transfer::{Array, Buffer, Callback, Context, Monitor, Pick, Shared};
use crate::{ElementType, Error, ErrorKind, Result};

/// Where a sparse matrix's parts are. Every format reduces to this.
#[derive(Clone, Debug)]
pub(crate) struct StoredSparse {
    pub shape: [usize; 2],
    pub structure: StoredStructure,
    pub values: Array,
    /// The value of the first index and of the first pointer: 0, or 1 for Julia.
    pub base: usize,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "both variants hold two arrays")]
pub(crate) enum StoredStructure {
    Compressed {
        orientation: Orientation,
        pointers: Array,
        indices: Array,
    },
    /// The row and the column of each entry.
    Triplets([Array; 2]),
}

/// What to read of a sparse matrix, and as what.
#[derive(Clone)]
pub(crate) struct SparseRequest<'a> {
    /// Rows and columns.
    pub picks: [Pick; 2],
    /// `None` keeps the stored one.
    pub orientation: Option<Orientation>,
    pub types: IndexTypes,
    pub element: ElementType,
    pub lossy: bool,
    pub progress: Option<&'a Callback>,
}

/// How many pointers are read at a time.
const WINDOW: usize = 1 << 16;

/// How many entries are held at a time when not all of them are kept.
const BATCH: usize = 1 << 19;

/// Some lanes of a stored matrix: their pointers, counted from zero, and where their entries are.
struct Extents {
    pointers: Buffer,
    entries: Vec<Range<usize>>,
    len: usize,
}

/// A compressed matrix that is being read.
struct Reader<'a> {
    stored: &'a StoredSparse,
    orientation: Orientation,
    pointers: &'a Array,
    indices: &'a Array,
}

impl StoredSparse {
    /// The transpose, which is stored in the same arrays.
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        match &mut self.structure {
            StoredStructure::Compressed { orientation, .. } => *orientation = orientation.flipped(),
            StoredStructure::Triplets(indices) => indices.reverse(),
        }
        self
    }

    pub fn orientation(&self) -> Option<Orientation> {
        match self.structure {
            StoredStructure::Compressed { orientation, .. } => Some(orientation),
            StoredStructure::Triplets(_) => None,
        }
    }

    /// Applies `change` to each of the arrays.
    pub fn map_arrays(self, change: impl Fn(Array) -> Array) -> Self {
        let structure = match self.structure {
            StoredStructure::Compressed { orientation, pointers, indices } => {
                StoredStructure::Compressed {
                    orientation,
                    pointers: change(pointers),
                    indices: change(indices),
                }
            }
            StoredStructure::Triplets(indices) => StoredStructure::Triplets(indices.map(&change)),
        };
        Self { structure, values: change(self.values), ..self }
    }

    /// A matrix in memory, to be read like one in a file.
    pub fn in_memory(matrix: Compressed) -> Result<Self> {
        let Compressed { shape, orientation, pointers, indices, values } = matrix;
        let array = |buffer: Buffer| Array::in_memory_vector(buffer);
        let structure = StoredStructure::Compressed {
            orientation,
            pointers: array(pointers)?,
            indices: array(indices)?,
        };
        Ok(Self { shape, structure, values: array(values)?, base: 0 })
    }

    /// The number of stored entries, by the last pointer. Spare room past it does not count.
    pub fn count_entries(&self) -> Result<usize> {
        let Some(reader) = self.reader()? else { return Ok(self.values.len()) };
        let last = reader.pointers.len() - 1;
        Ok(reader.read_pointers(&Pick::range(last..last + 1))?[0])
    }

    fn reader(&self) -> Result<Option<Reader<'_>>> {
        let is_vector = |array: &Array| {
            let rank = array.shape().len();
            if rank == 1 {
                Ok(())
            } else {
                Err(array.locate(error!(Corrupt, "expected a vector, found {rank} axes")))
            }
        };
        is_vector(&self.values)?;
        match &self.structure {
            StoredStructure::Triplets(indices) => {
                indices.iter().try_for_each(is_vector).map(|()| None)
            }
            &StoredStructure::Compressed { orientation, ref pointers, ref indices } => {
                is_vector(pointers).and(is_vector(indices))?;
                let (lanes, name, found) = (
                    orientation.lanes_first(self.shape)[0],
                    orientation.lane_name(),
                    pointers.len(),
                );
                if found.checked_sub(1) != Some(lanes) {
                    return Err(pointers.locate(error!(
                        Corrupt,
                        "expected one pointer more than the {lanes} {name}s, found {found}"
                    )));
                }
                Ok(Some(Reader { stored: self, orientation, pointers, indices }))
            }
        }
    }

    /// An error's position is one in the result.
    pub fn read(&self, request: &SparseRequest) -> Result<Compressed> {
        self.values.converter_to(&request.element, request.lossy)?;
        let Some(reader) = self.reader()? else {
            return self
                .load_triplets(request.orientation.unwrap_or(Orientation::Columns))?
                .read(request);
        };
        let (shape, orientation) = (
            request.picks.each_ref().map(Pick::len),
            request.orientation.unwrap_or(reader.orientation),
        );
        request.types.check(orientation, shape, 0)?;
        if orientation == reader.orientation {
            return reader.read(request, &request.types);
        }
        let working = IndexTypes::working(reader.orientation.lanes_first(shape)[1]);
        reader.read(request, &working)?.view().compress(orientation, &request.types)
    }

    /// The rows and columns of consecutive groups of lanes, with about `entries` entries each.
    pub fn tiles(&self, entries: usize) -> Result<Vec<[Range<usize>; 2]>> {
        let Some(reader) = self.reader()? else { return Ok(vec![self.shape.map(|len| 0..len)]) };
        let [count, lane_len] = reader.orientation.lanes_first(self.shape);
        let (mut tiles, mut first) = (Vec::new(), 0);
        reader.for_each_extents(
            &Pick::all(count),
            &ElementType::U64,
            entries,
            &|_| Ok(()),
            &mut |extents| {
                let lanes = first..first + extents.pointers.len() - 1;
                first = lanes.end;
                tiles.push(reader.orientation.lanes_first([lanes, 0..lane_len]));
                Ok(())
            },
        )?;
        Ok(tiles)
    }

    /// Splits the selected lanes into ranges of a bounded number of entries, and visits them in turn.
    pub fn for_each_batch(
        &self,
        request: &SparseRequest,
        mut visit: impl FnMut([Range<usize>; 2], &Compressed) -> Result<()>,
    ) -> Result<()> {
        self.values.converter_to(&request.element, request.lossy)?;
        // A chunk may span many batches.
        let keeping = self.clone().map_arrays(Array::keeping_chunks);
        let Some(reader) = keeping.reader()? else {
            return self.load_triplets(Orientation::Columns)?.for_each_batch(request, visit);
        };
        let orientation = reader.orientation;
        let [lanes, within] = orientation.lanes_first(request.picks.clone());
        let (monitor, mut first) = (Monitor::new(request.progress, lanes.len()), 0);
        reader.for_each_extents(&lanes, &ElementType::U64, BATCH, &|_| Ok(()), &mut |extents| {
            let range = first..first + extents.pointers.len() - 1;
            let picks = orientation.lanes_first([lanes.part(range.clone()), within.clone()]);
            let place = orientation.lanes_first([range.clone(), 0..within.len()]);
            let batch = reader
                .read(
                    &SparseRequest { picks, progress: None, ..request.clone() },
                    &IndexTypes::working(within.len()),
                )
                .map_err(|error| {
                    error.map_position(|at| vec![place[0].start + at[0], place[1].start + at[1]])
                })?;
            first = range.end;
            visit(place, &batch)?;
            monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(range.len()))
        })
    }

    fn load_triplets(&self, orientation: Orientation) -> Result<Self> {
        let StoredStructure::Triplets(arrays) = &self.structure else {
            unreachable!("the caller found no lanes")
        };
        let load = |axis: usize| {
            let (array, extent) = (&arrays[axis], self.shape[axis]);
            let indices =
                array.read_buffer(&array.pick_all(), &ElementType::U64, Context::default());
            let mut indices = indices
                .map_err(|error| invalid_index(array, error, |entry| entry))?
                .into_vec::<u64>();
            for (entry, index) in indices.iter_mut().enumerate() {
                let found = *index;
                *index = found.wrapping_sub(self.base as u64);
                if index.get() >= extent {
                    return Err(out_of_bounds(array, entry, self.base, extent));
                }
            }
            Ok(indices)
        };
        let (rows, columns) = (load(0)?, load(1)?);
        let values = self.values.read_buffer(
            &self.values.pick_all(),
            self.values.element_type(),
            Context::default(),
        );
        let values = values.map_err(|error| self.values.locate(error.without_position()))?;
        ensure!(
            rows.len() == values.len() && columns.len() == values.len(),
            Corrupt,
            "the rows, columns and values differ in length"
        );
        let structure = Structure::Triplets([IndexSlice::U64(&rows), IndexSlice::U64(&columns)]);
        let view =
            SparseView { shape: self.shape, structure, values: values.view(), index_max: u64::MAX };
        Self::in_memory(view.to_compressed(orientation)?)
    }
}

/// Rewords a failed conversion of an index or pointer, which no option can mend.
fn invalid_index(array: &Array, error: Error, entry_of: impl Fn(usize) -> usize) -> Error {
    match error.position() {
        Some(&[position]) if error.kind() == ErrorKind::Inexact => {
            let entry = entry_of(position);
            array.locate(error!(
                Corrupt,
                "entry {entry} is {}, which is not a valid index",
                stored_value(array, entry)
            ))
        }
        _ => array.locate(error.without_position()),
    }
}

fn out_of_bounds(array: &Array, entry: usize, base: usize, extent: usize) -> Error {
    let value = stored_value(array, entry);
    array.locate(error!(
        Corrupt,
        "entry {entry} is {value}, which is not within {base}..{}",
        extent.saturating_add(base)
    ))
}

fn stored_value(array: &Array, entry: usize) -> String {
    let range = [entry..entry + 1];
    let signed = array.read_vec::<i64>(&range).map(|value| value[0].to_string());
    let unsigned = |_| array.read_vec::<u64>(&range).map(|value| value[0].to_string());
    let float = |_| array.read_vec::<f64>(&range).map(|value| value[0].to_string());
    signed.or_else(unsigned).or_else(float).unwrap_or_else(|_| "unreadable".to_owned())
}

impl Reader<'_> {
    /// Pointers without their base, each within the entries that exist.
    fn read_pointers(&self, pick: &Pick) -> Result<Vec<usize>> {
        let (base, stored) = (self.stored.base, self.indices.len().min(self.stored.values.len()));
        let element = <usize as crate::Element>::element_type();
        let pointers =
            self.pointers.read_buffer(std::slice::from_ref(pick), &element, Context::default());
        let mut pointers = pointers
            .map_err(|error| invalid_index(self.pointers, error, |k| pick.get(k)))?
            .into_vec::<usize>();
        for (position, pointer) in pointers.iter_mut().enumerate() {
            *pointer = pointer.wrapping_sub(base);
            if *pointer > stored {
                return Err(out_of_bounds(self.pointers, pick.get(position), base, stored + 1));
            }
        }
        Ok(pointers)
    }

    /// Visits the extents of the picked lanes, in groups that end once they hold `batch` entries
    /// or lanes. `check` is told each group's running number of entries.
    fn for_each_extents(
        &self,
        lanes: &Pick,
        pointer: &ElementType,
        batch: usize,
        check: &dyn Fn(usize) -> Result<()>,
        visit: &mut dyn FnMut(Extents) -> Result<()>,
    ) -> Result<()> {
        self.pointers
            .check_backing(lanes.len().saturating_mul(self.pointers.element_type().size()), 0)?;
        let new = || -> Result<Extents> {
            let mut pointers =
                Buffer::with_capacity(pointer, lanes.len().min(batch).saturating_add(1))?;
            index::extend(&mut pointers, std::iter::once(0))?;
            Ok(Extents { pointers, entries: Vec::new(), len: 0 })
        };
        let (mut group, mut total) = (new()?, 0usize);
        for first in (0..lanes.len()).step_by(WINDOW) {
            let window = lanes.part(first..lanes.len().min(first + WINDOW));
            let pointers = self.read_pointers(&Pick::from_ranges(
                window.ranges().map(|range| range.start..range.end + 1),
            ))?;
            // Each batch alone is small enough to be served unbacked, so the total is checked.
            let mut next = 0;
            for range in window.ranges() {
                let entries = pointers[next + range.len()].saturating_sub(pointers[next]);
                (total, next) = (total.saturating_add(entries), next + range.len() + 1);
            }
            self.indices
                .check_backing(total.saturating_mul(self.indices.element_type().size()), 0)
                .map_err(|error| self.indices.locate(error))?;
            let mut pointers = &pointers[..];
            for range in window.ranges() {
                let mut own = pointers
                    .split_off(..=range.len())
                    .expect("one more pointer than lanes was read");
                self.check_order(own, range.start)?;
                while own.len() > 1 {
                    let has_room = |&end: &usize| group.len + (end - own[0]) <= batch;
                    let count = own[1..]
                        .partition_point(has_room)
                        .clamp(1, batch - (group.pointers.len() - 1));
                    check(group.len.saturating_add(own[count] - own[0]))?;
                    index::extend(
                        &mut group.pointers,
                        own[1..=count].iter().map(|end| group.len + (end - own[0])),
                    )?;
                    group.entries.push(own[0]..own[count]);
                    group.len += own[count] - own[0];
                    own = &own[count..];
                    if own.len() > 1 || group.len >= batch || group.pointers.len() > batch {
                        visit(std::mem::replace(&mut group, new()?))?;
                    }
                }
            }
        }
        if group.pointers.len() > 1 || lanes.len() == 0 { visit(group) } else { Ok(()) }
    }

    fn check_order(&self, pointers: &[usize], first_lane: usize) -> Result<()> {
        let base = self.stored.base;
        let fault = match pointers.windows(2).position(|pair| pair[0] > pair[1]) {
            _ if first_lane == 0 && pointers[0] != 0 => error!(
                Corrupt,
                "expected the first pointer to be {base}, found {}",
                pointers[0] + base
            ),
            Some(k) => error!(
                Corrupt,
                "the pointers fall from {} to {} at entry {}",
                pointers[k] + base,
                pointers[k + 1] + base,
                first_lane + k + 1
            ),
            None => return Ok(()),
        };
        Err(self.pointers.locate(fault))
    }

    /// Reads the selection in the stored orientation.
    fn read(&self, request: &SparseRequest, types: &IndexTypes) -> Result<Compressed> {
        let (orientation, shape) = (self.orientation, request.picks.each_ref().map(Pick::len));
        let [lanes, within] = orientation.lanes_first(request.picks.each_ref());
        let lane_len = orientation.lanes_first(self.stored.shape)[1];
        let stored_type = self.stored.values.element_type();
        let summing = match stored_type {
            _ if *stored_type == request.element => Summing::Own,
            _ if self.stored.values.holds_bools() => Summing::Logical,
            _ if request.lossy => Summing::Rounded,
            _ => Summing::Exact,
        };
        let check = |entries| types.check(orientation, shape, entries);
        let mut result = Compressed::empty(shape, orientation, types, &request.element)?;

        if within.is_all(lane_len) {
            self.for_each_extents(lanes, &types.pointer, usize::MAX, &check, &mut |extents| {
                let monitor = Monitor::new(request.progress, 2 * extents.len);
                let context =
                    Context { lossy: request.lossy, monitor: monitor.as_ref(), check: None };
                let is_sorted = self.read_entries(extents, &mut result, context)?;
                if is_sorted { Ok(()) } else { result.tidy(summing) }
            })?;
            return Ok(result);
        }

        // A chunk may span many batches.
        let keeping = self.stored.clone().map_arrays(Array::keeping_chunks);
        let reader = keeping.reader()?.expect("the matrix is compressed");
        let (lookup, working) = (Lookup::new(within), IndexTypes::working(lane_len));
        let monitor = Monitor::new(request.progress, lanes.len());
        reader.for_each_extents(lanes, &working.pointer, BATCH, &|_| Ok(()), &mut |extents| {
            let count = extents.pointers.len() - 1;
            let mut batch = Compressed::empty(
                orientation.lanes_first([count, lane_len]),
                orientation,
                &working,
                stored_type,
            )?;
            reader
                .read_entries(extents, &mut batch, Context::default())
                .map_err(Error::without_position)?;
            lookup.append(&batch, &mut result, request.lossy, check)?;
            monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(count))
        })?;
        result.tidied(summing)
    }

    /// Fills an empty matrix with whole lanes, and says whether they strictly ascend.
    fn read_entries(
        &self,
        extents: Extents,
        result: &mut Compressed,
        context: Context,
    ) -> Result<bool> {
        let (picks, len, base) =
            ([Pick::from_ranges(extents.entries)], extents.len, self.stored.base);
        let lane_len = self.orientation.lanes_first(self.stored.shape)[1];
        result.pointers = extents.pointers;
        result.indices.reserve(len)?;

        let (start, width) =
            (Shared::new(result.indices.at(0)), result.indices.element_type().size());
        let checker = Checker::new(
            Lanes::new(IndexSlice::of(&result.pointers), IndexSlice::U16(&[])),
            lane_len,
        );
        let check = |block: Range<usize>| {
            // SAFETY: the transfer has just filled this block, and no other task touches it.
            let indices = unsafe {
                if base > 0 {
                    with_width!(width, I => {
                        let indices = std::slice::from_raw_parts_mut(start.at(block.start * width).cast::<I>(), block.len());
                        indices.iter_mut().for_each(|index| *index = index.wrapping_sub(base as I));
                    });
                }
                IndexSlice::new(start.at(block.start * width), block.len(), width)
            };
            checker
                .check(indices, block.start)
                .map_err(|entry| out_of_bounds(self.indices, picks[0].get(entry), base, lane_len))
        };
        let checked = Context { check: Some(&check), lossy: false, ..context };
        let read = result
            .indices
            .extend_with(&[len], |mut room| self.indices.read_picks(&picks, &mut room, checked));
        read.map_err(|error| invalid_index(self.indices, error, |entry| picks[0].get(entry)))?;
        let is_sorted = checker.is_sorted(IndexSlice::of(&result.indices));

        let read = result.values.extend_with(&[len], |mut room| {
            self.stored.values.read_picks(&picks, &mut room, context)
        });
        read.map_err(|error| match error.position() {
            Some(_) => error.map_position(|entry| result.position_of(entry[0])),
            None => self.stored.values.locate(error),
        })?;
        Ok(is_sorted)
    }
}
