//! An owned compressed matrix, and how any view becomes one.

use super::bucket::bucket;
use super::check::{Checker, stray_index};
use super::part::Part;
use super::{IndexSlice, Lanes, Orientation, SparseLimits, SparseView, Structure, Summing, index};
use crate::transfer::{Buffer, Converter, View};
use crate::{ElementType, Result};

/// A CSR or CSC matrix whose pointers start at zero and whose lanes strictly ascend.
#[derive(Debug)]
pub struct Compressed {
    pub(crate) shape: [usize; 2],
    pub(crate) orientation: Orientation,
    pub(crate) pointers: Buffer,
    pub(crate) indices: Buffer,
    pub(crate) values: Buffer,
}

/// The integer types of a compressed matrix, and what they can describe.
#[derive(Clone, Debug)]
pub(crate) struct IndexTypes {
    pub index: ElementType,
    pub pointer: ElementType,
    pub limits: SparseLimits,
}

impl IndexTypes {
    /// Types for working copies, as narrow as lanes of this length allow.
    pub fn working(lane_len: usize) -> Self {
        let index =
            if u32::try_from(lane_len).is_ok() { ElementType::U32 } else { ElementType::U64 };
        Self { index, pointer: ElementType::U64, limits: SparseLimits::all(u64::MAX) }
    }

    /// The same, with pointers as narrow as this many entries allow.
    pub fn for_entries(self, entries: usize) -> Self {
        Self { pointer: Self::working(entries).index, ..self }
    }

    pub fn check(&self, orientation: Orientation, shape: [usize; 2], entries: usize) -> Result<()> {
        let max = |element: &ElementType| element.integer_max().unwrap_or(0);
        // Whatever a mapper claims, its types set a ceiling.
        let limits = SparseLimits {
            lane_len: self.limits.lane_len.min(max(&self.index).saturating_add(1)),
            entries: self.limits.entries.min(max(&self.pointer)),
            ..self.limits
        };
        limits.check(orientation, shape, entries, "").or_else(|_| {
            limits.check(
                orientation,
                shape,
                entries,
                &format!("{} indices with {} pointers", self.index, self.pointer),
            )
        })
    }
}

impl Compressed {
    pub(super) fn empty(
        shape: [usize; 2],
        orientation: Orientation,
        types: &IndexTypes,
        element: &ElementType,
    ) -> Result<Self> {
        let (pointers, indices) = (Buffer::zeroed(&types.pointer, 1)?, Buffer::new(&types.index));
        Ok(Self { shape, orientation, pointers, indices, values: Buffer::new(element) })
    }

    /// Drops the lanes but keeps their memory, for a matrix of this shape to be built in.
    pub(super) fn reset(&mut self, shape: [usize; 2]) {
        self.shape = shape;
        self.pointers.truncate(1);
        self.indices.truncate(0);
        self.values.truncate(0);
    }

    /// Makes room for the rest of some work, of which `done` gave `entries`, up to eight times that.
    /// Growing in small steps would break up huge pages.
    pub(super) fn expect_more(&mut self, entries: usize, done: usize, total: usize) {
        let expected = entries.saturating_mul(total - done) / done.max(1);
        if self.values.capacity() - self.values.len() < expected.min(entries) {
            let room = expected.saturating_add(expected / 16).min(entries.saturating_mul(7));
            // This is only a guess, so no room for it is no error.
            let _ = (self.indices.reserve(room), self.values.reserve(room));
        }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Where each lane starts, and where the last one ends.
    pub fn pointers(&self) -> View<'_> {
        self.pointers.view()
    }

    /// The position of each entry within its lane.
    pub fn indices(&self) -> View<'_> {
        self.indices.view()
    }

    /// The value of each entry.
    pub fn values(&self) -> View<'_> {
        self.values.view()
    }

    /// Borrows the matrix.
    pub fn view(&self) -> SparseView<'_> {
        let structure = Structure::Compressed(self.orientation, self.lanes());
        let mut view = SparseView::new(self.shape, structure, self.values(), u64::MAX);
        view.is_tidy = true;
        view
    }

    pub(super) fn lanes(&self) -> Lanes<'_> {
        Lanes::new(IndexSlice::of(&self.pointers), IndexSlice::of(&self.indices))
    }

    /// The row and column of an entry.
    pub(crate) fn position_of(&self, entry: usize) -> Vec<usize> {
        let lanes = self.lanes();
        self.orientation.lanes_first([lanes.lane_of(entry), lanes.indices.get(entry)]).to_vec()
    }

    /// The row of each entry of a CSR matrix, or the column of each of a CSC one.
    pub(crate) fn lane_of_each_entry(&self) -> Vec<usize> {
        let lanes = self.lanes();
        (0..lanes.count()).flat_map(|lane| lanes.entries(lane).map(move |_| lane)).collect()
    }

    /// The transpose, which keeps the same arrays.
    pub(crate) fn transposed(self) -> Self {
        Self {
            shape: [self.shape[1], self.shape[0]],
            orientation: self.orientation.flipped(),
            ..self
        }
    }

    /// Appends values of another type, whose indices are already in place.
    pub(super) fn extend_values(&mut self, values: &View, lossy: bool) -> Result<()> {
        let converter =
            Converter::from_memory(values.element_type(), self.values.element_type(), lossy)?;
        let first = self.values.len();
        let converted = self
            .values
            .extend_with(values.shape(), |mut room| converter.convert_view(values, &mut room));
        converted.map_err(|error| error.map_position(|within| self.position_of(first + within[0])))
    }
}

impl SparseView<'_> {
    /// A copy in the given orientation, sorted, with repeats summed.
    pub fn to_compressed(&self, orientation: Orientation) -> Result<Compressed> {
        self.counted_copy(orientation, self.count_entries()?)
    }

    /// The same, given what [`count_entries`](Self::count_entries) returned.
    pub(super) fn counted_copy(
        &self,
        orientation: Orientation,
        entries: usize,
    ) -> Result<Compressed> {
        let types = IndexTypes::working(orientation.lanes_first(self.shape)[1]);
        self.copy(orientation, &types.for_entries(entries), entries)
    }

    /// The same, unless the view has that orientation, sorted lanes and no unused slots already.
    /// Its entries must have been counted.
    pub(crate) fn copy_unless_sorted(
        &self,
        orientation: Orientation,
    ) -> Result<Option<Compressed>> {
        let is_sorted = self.orientation() == Some(orientation) && self.is_sorted();
        (!is_sorted).then(|| self.to_compressed(orientation)).transpose()
    }

    /// Whether there are lanes with no unused slots, each of which strictly ascends within bounds.
    /// The entries must have been counted.
    pub(super) fn is_sorted(&self) -> bool {
        let Structure::Compressed(own, lanes) = self.structure else { return false };
        let checker = Checker::new(lanes, self.bound(own.lanes_first(self.shape)[1]));
        self.is_tidy || (lanes.counts.is_none() && checker.check_all() == Ok(true))
    }

    pub(crate) fn compress(
        &self,
        orientation: Orientation,
        types: &IndexTypes,
    ) -> Result<Compressed> {
        self.copy(orientation, types, self.count_entries()?)
    }

    fn copy(
        &self,
        orientation: Orientation,
        types: &IndexTypes,
        entries: usize,
    ) -> Result<Compressed> {
        types.check(orientation, self.shape, entries)?;
        if let Structure::Compressed(own, lanes) = self.structure
            && own == orientation
        {
            return self.copy_lanes(orientation, lanes, entries, types)?.tidied(Summing::Own);
        }
        let parts = Part::all(self);
        let bounds = self.shape.map(|extent| self.bound(extent));
        let copy = bucket(&parts, self.shape, bounds, orientation, types, self.element_type())?;
        // Only repeats can disturb the order, and the side with fewer lanes is quicker to check.
        let [lanes, lane_len] = orientation.lanes_first(self.shape);
        let is_tidy = self.is_tidy || (lane_len < lanes && self.is_sorted());
        if is_tidy { Ok(copy) } else { copy.tidied(Summing::Own) }
    }

    fn copy_lanes(
        &self,
        orientation: Orientation,
        lanes: Lanes,
        entries: usize,
        types: &IndexTypes,
    ) -> Result<Compressed> {
        let mut copy = Compressed::empty(self.shape, orientation, types, self.element_type())?;
        let (extent, size) = (orientation.lanes_first(self.shape)[1], self.element_type().size());
        copy.indices.reserve(entries)?;
        copy.values.reserve(entries)?;
        for lane in 0..lanes.count() {
            let range = lanes.entries(lane);
            let indices = || range.clone().map(|entry| lanes.indices.get(entry));
            if let Some(index) = indices().find(|&index| index >= self.bound(extent)) {
                return Err(stray_index(index, extent));
            }
            index::extend(&mut copy.indices, indices())?;
            // SAFETY: the lanes were checked to lie within the values, and to hold `entries` in all.
            unsafe {
                let to = copy.values.at(copy.values.len());
                to.copy_from_nonoverlapping(
                    self.values.start.add(range.start * size),
                    range.len() * size,
                );
                copy.values.set_len(copy.indices.len());
            }
            index::extend(&mut copy.pointers, std::iter::once(copy.indices.len()))?;
        }
        Ok(copy)
    }
}
