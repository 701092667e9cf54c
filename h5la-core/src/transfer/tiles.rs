//! Cuts a selection into tiles.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::pick::{Pick, Run};
use super::region::Direction;
use crate::Dims;
use crate::raw::Window;

/// Small enough to stay in a core's own cache, together with what is made of it.
pub(super) const TILE_BYTES: usize = 256 << 10;

/// Reading through a gap of up to this size is cheaper than another system call.
const GAP_BYTES: usize = 4096;

/// A large selection has larger tiles, for fewer and longer system calls, but at least this many.
const FEWEST_TILES: usize = 8;
const LARGE_TILE_BYTES: usize = 1 << 20;

/// A transposed tile must be deep enough to use whole cache lines of the memory side, and wide
/// enough for long runs in the file. It is twice the usual size, or up to this to hold whole rows.
const TRANSPOSED_TILE_BYTES: usize = 4 << 20;
const TRANSPOSED_DEPTH_BYTES: usize = 256;
const CACHE_LINE: usize = 64;

/// How one axis is divided.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    /// Tiles do not cross multiples of this.
    pub extent: usize,
    /// A tile covers its whole cell, however little of it is selected.
    pub whole: bool,
    /// A tile ends at a gap of more unselected indices than this.
    pub widest_gap: usize,
}

impl Cell {
    /// Cells for chunks, of which a tile covers all (`whole`) or only what is selected.
    pub fn chunks(chunk: &[usize], whole: bool) -> SmallVec<[Self; 4]> {
        chunk.iter().map(|&extent| Self { extent, whole, widest_gap: usize::MAX }).collect()
    }

    /// Cells for values that lie in row-major order. `fast_axis` is that of the memory side.
    /// Tiles for reading may cover indices that are not selected.
    pub fn slabs(
        shape: &[usize],
        picks: &[Pick],
        size: usize,
        fast_axis: Option<usize>,
        direction: Direction,
    ) -> SmallVec<[Self; 4]> {
        let mut cells: SmallVec<[Self; 4]> =
            smallvec![Self { extent: 1, whole: false, widest_gap: 0 }; shape.len()];
        let across = fast_axis.filter(|&axis| axis + 1 < shape.len());
        let bytes = picks.iter().fold(size, |bytes, pick| bytes.saturating_mul(pick.len()));
        let usual = (bytes / FEWEST_TILES).clamp(TILE_BYTES, LARGE_TILE_BYTES);
        let (depth, tile_bytes) = across.map_or((1, usual), |axis| {
            let row = shape[axis + 1..].iter().fold(size, |bytes, &len| bytes.saturating_mul(len));
            let (depth, most) = transposed_depth(row, size, direction);
            let depth = depth.clamp(1, picks[axis].len());
            (depth, row.saturating_mul(depth).clamp(2 * usual, most))
        });
        let (mut room, mut stride) = ((tile_bytes / size / depth).max(1), size);
        for axis in (0..shape.len()).rev() {
            if across == Some(axis) {
                room *= depth;
            }
            let line = stride.saturating_mul(shape[axis]);
            let is_cheap = line <= GAP_BYTES
                || (shape[axis] <= room
                    && is_spread(&picks[axis], shape[axis], GAP_BYTES / stride));
            let whole = direction == Direction::Read && axis > 0 && is_cheap;
            let span = if whole { shape[axis] } else { picks[axis].bounds().len() };
            // An axis that fits is never cut, wherever its selection starts.
            let extent = if span <= room || whole {
                shape[axis]
            } else {
                // Equal parts, of whole cache lines where there is room for that.
                let grain = Some(CACHE_LINE / size).filter(|grain| (1..=room).contains(grain));
                span.div_ceil(span.div_ceil(room)).next_multiple_of(grain.unwrap_or(1))
            };
            cells[axis] = Self {
                extent,
                whole,
                widest_gap: if whole { usize::MAX } else { GAP_BYTES / stride },
            };
            (room, stride) = ((room / span.min(extent)).max(1), line);
        }
        cells
    }
}

/// How many of the file's rows, of `row` bytes each, a transposed tile spans, and its most bytes.
///
/// Linux caches one long write in far fewer pieces than many short ones. So for writing, a tile is
/// as shallow as a cache line and twice as large, if it then holds whole rows.
fn transposed_depth(row: usize, size: usize, direction: Direction) -> (usize, usize) {
    let (deepest, line) = (TRANSPOSED_DEPTH_BYTES / size, (CACHE_LINE / size).max(1));
    let whole_rows = |bytes: usize| bytes / row.max(1) / line * line;
    match direction {
        Direction::Write if whole_rows(2 * TRANSPOSED_TILE_BYTES) > 0 => {
            (whole_rows(TRANSPOSED_TILE_BYTES).max(line).min(deepest), 2 * TRANSPOSED_TILE_BYTES)
        }
        _ => (deepest, TRANSPOSED_TILE_BYTES),
    }
}

/// Whether a pick is scattered over all of an axis, with about `gap` or less between its indices.
fn is_spread(pick: &Pick, extent: usize, gap: usize) -> bool {
    let span = pick.bounds().len();
    pick.len() < span && extent - span <= gap && span / pick.len() <= gap / 4
}

/// The part of one axis that a tile covers.
struct Segment {
    span: Range<usize>,
    runs: Range<usize>,
}

enum Cuts {
    /// Worked out on demand, as a file may declare far more chunks than memory could list.
    Stepped {
        start: usize,
        step: usize,
        len: usize,
        one_each: bool,
    },
    Listed {
        runs: Vec<Run>,
        segments: Vec<Segment>,
    },
}

struct Axis {
    cell: Cell,
    cuts: Cuts,
    count: usize,
}

impl Axis {
    fn new(pick: &Pick, cell: Cell) -> Self {
        match *pick {
            Pick::Stepped { start, step, len } => {
                let one_each = step >= cell.extent || step - 1 > cell.widest_gap;
                let cells = (pick.bounds().end - 1) / cell.extent - start / cell.extent + 1;
                let count = if one_each { len } else { cells };
                Self { cell, cuts: Cuts::Stepped { start, step, len, one_each }, count }
            }
            Pick::Runs(ref runs) => {
                let (runs, segments) = cut_runs(runs, cell);
                Self { cell, count: segments.len(), cuts: Cuts::Listed { runs, segments } }
            }
        }
    }

    fn segment(&self, number: usize) -> (Range<usize>, Selected<'_>) {
        let extent = self.cell.extent;
        let (span, selected) = match self.cuts {
            Cuts::Stepped { start, step, len, one_each } => {
                let position = |index: usize| index.saturating_sub(start).div_ceil(step).min(len);
                let (to, end) = match one_each {
                    true => (number, number + 1),
                    false => {
                        let cell_start = (start / extent + number) * extent;
                        (position(cell_start), position(cell_start + extent))
                    }
                };
                let run = Run { from: start + to * step, to, len: end - to };
                (run.from..run.from + (run.len - 1) * step + 1, Selected::Stepped(run, step))
            }
            Cuts::Listed { ref runs, ref segments } => {
                let Segment { span, runs: range } = &segments[number];
                match &runs[range.clone()] {
                    [run] => (span.clone(), Selected::Stepped(*run, 1)),
                    runs => (span.clone(), Selected::Listed(runs)),
                }
            }
        };
        let cell_start = span.start / extent * extent;
        (if self.cell.whole { cell_start..cell_start + extent } else { span }, selected)
    }
}

fn cut_runs(runs: &[Run], cell: Cell) -> (Vec<Run>, Vec<Segment>) {
    let mut pieces = Vec::with_capacity(runs.len());
    for &Run { mut from, mut to, mut len } in runs {
        while len > 0 {
            let piece = len.min(cell.extent - from % cell.extent);
            pieces.push(Run { from, to, len: piece });
            (from, to, len) = (from + piece, to + piece, len - piece);
        }
    }
    let bits = usize::BITS - pieces.iter().fold(0, |all, piece| all | piece.from).leading_zeros();
    super::radix_sort(&mut pieces, |piece| piece.from as u64, 0..bits, &mut Vec::new());
    let mut segments = Vec::<Segment>::new();
    for (number, piece) in pieces.iter().enumerate() {
        let end = piece.from + piece.len;
        match segments.last_mut() {
            Some(Segment { span, runs })
                if span.start / cell.extent == piece.from / cell.extent
                    && piece.from.saturating_sub(span.end) <= cell.widest_gap =>
            {
                (span.end, runs.end) = (span.end.max(end), number + 1);
            }
            _ => segments.push(Segment { span: piece.from..end, runs: number..number + 1 }),
        }
    }
    (pieces, segments)
}

/// The selected indices of one axis within a tile.
#[derive(Clone, Copy)]
pub(super) enum Selected<'a> {
    /// A run whose indices in the dataset are this far apart.
    Stepped(Run, usize),
    Listed(&'a [Run]),
}

impl Selected<'_> {
    pub fn runs(&self) -> &[Run] {
        match self {
            Self::Stepped(run, _) => std::slice::from_ref(run),
            Self::Listed(runs) => runs,
        }
    }

    pub fn len(&self) -> usize {
        self.runs().iter().map(|run| run.len).sum()
    }

    /// The indices in the dataset.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        let step = if let Self::Stepped(_, step) = *self { step } else { 1 };
        self.runs().iter().flat_map(move |run| (0..run.len).map(move |k| run.from + k * step))
    }

    /// The indices in the result, in the same order.
    pub fn targets(&self) -> impl Iterator<Item = usize> {
        self.runs().iter().flat_map(|run| run.to..run.to + run.len)
    }
}

/// A box of the dataset, which may overhang its edge, and what is selected in it.
pub(super) struct Tile<'a> {
    pub origin: Dims,
    pub extent: Dims,
    pub selected: SmallVec<[Selected<'a>; 4]>,
}

impl Tile<'_> {
    pub fn window(&self) -> Window<'_> {
        Window { origin: &self.origin, extent: &self.extent }
    }

    pub fn selected_shape(&self) -> Dims {
        self.selected.iter().map(Selected::len).collect()
    }

    pub fn selected_len(&self) -> usize {
        self.selected.iter().map(Selected::len).product()
    }

    /// Whether the selection is an evenly spaced box.
    pub fn is_regular(&self) -> bool {
        self.selected.iter().all(|axis| matches!(axis, Selected::Stepped(..)))
    }

    /// Whether all of the box is selected, in order.
    pub fn is_full(&self) -> bool {
        self.is_regular()
            && self.selected.iter().zip(&self.extent).all(|(axis, &extent)| axis.len() == extent)
    }
}

/// The tiles of a selection that is not empty, numbered in row-major order.
pub(super) struct Tiles(SmallVec<[Axis; 2]>);

impl Tiles {
    pub fn new(picks: &[Pick], cells: &[Cell]) -> Self {
        Self(picks.iter().zip(cells).map(|(pick, &cell)| Axis::new(pick, cell)).collect())
    }

    pub fn count(&self) -> usize {
        self.0.iter().fold(1, |count, axis| count.saturating_mul(axis.count))
    }

    pub fn get(&self, mut number: usize) -> Tile<'_> {
        let mut tile = Tile { origin: Dims::new(), extent: Dims::new(), selected: SmallVec::new() };
        for axis in self.0.iter().rev() {
            let (span, selected) = axis.segment(number % axis.count);
            number /= axis.count;
            tile.origin.insert(0, span.start);
            tile.extent.insert(0, span.len());
            tile.selected.insert(0, selected);
        }
        tile
    }
}
