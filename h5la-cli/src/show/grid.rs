//! A matrix reduced to at most a million bins, from which pictures of any size are made.

use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Bin {
    /// The sum of the finite values, divided by [`Bin::SCALE`].
    sum: f64,
    /// How many values are in the sum.
    count: u64,
}

impl Bin {
    /// A power of two that keeps the sum of the largest floats finite.
    const SCALE: f64 = (1u64 << 40) as f64;

    #[inline]
    fn add(&mut self, values: &[f64]) {
        // A NaN or an infinity would show in the sum.
        let sum: f64 = values.iter().map(|value| value / Self::SCALE).sum();
        if sum.is_finite() {
            *self = Self { sum: self.sum + sum, count: self.count + values.len() as u64 };
            return;
        }
        let finite = values.iter().filter(|value| value.is_finite());
        *self = finite.fold(*self, |bin, value| Self {
            sum: bin.sum + value / Self::SCALE,
            count: bin.count + 1,
        });
    }
}

/// The bins under one pixel.
#[derive(Clone, Copy)]
pub struct Patch {
    bin: Bin,
    /// The number of the matrix's places in them.
    area: f64,
}

impl Patch {
    pub fn mean(self) -> Option<f64> {
        (self.bin.count > 0).then(|| self.bin.sum / self.bin.count as f64 * Bin::SCALE)
    }

    pub fn density(self) -> Option<f64> {
        (self.bin.count > 0).then(|| self.bin.count as f64 / self.area)
    }
}

pub struct Grid {
    pub shape: [usize; 2],
    /// The rows and the columns in a bin are these powers of two.
    shifts: [u32; 2],
    counts: [usize; 2],
    bins: Vec<Bin>,
}

impl Grid {
    /// A grid for a matrix that is not empty, with at most `bins` down and across.
    pub fn new(shape: [usize; 2], bins: [usize; 2]) -> Self {
        let shifts =
            [0, 1].map(|axis| shape[axis].div_ceil(bins[axis]).next_power_of_two().ilog2());
        let counts = [0, 1].map(|axis| shape[axis].div_ceil(1 << shifts[axis]));
        Self { shape, shifts, counts, bins: vec![Bin::default(); counts[0] * counts[1]] }
    }

    /// The numbers of bins down and across.
    pub fn counts(&self) -> [usize; 2] {
        self.counts
    }

    #[inline]
    fn index(&self, row: usize, column: usize) -> usize {
        (row >> self.shifts[0]) * self.counts[1] + (column >> self.shifts[1])
    }

    /// Counts a place of a sparse matrix, if it is not zero.
    #[inline]
    pub fn count(&mut self, row: usize, column: usize, is_nonzero: bool) {
        let index = self.index(row, column);
        self.bins[index].count += u64::from(is_nonzero);
    }

    /// Adds the finite values of a row from `column` on. Each place has `depth` values.
    pub fn add_row(&mut self, row: usize, column: usize, depth: usize, values: &[f64]) {
        let (first, width) = (self.index(row, column), 1usize << self.shifts[1]);
        let lead = (width - column % width).saturating_mul(depth).min(values.len());
        let (lead, rest) = values.split_at(lead);
        let mut bins = self.bins[first..].iter_mut();
        bins.next().expect("the place is in the matrix").add(lead);
        rest.chunks(width.saturating_mul(depth)).zip(bins).for_each(|(run, bin)| bin.add(run));
    }

    /// The patches of a picture of this height and width, row by row.
    pub fn patches(&self, size: [usize; 2]) -> Vec<Patch> {
        let under = |axis: usize, pixel: usize| {
            let edge = |pixel| pixel * self.counts[axis] / size[axis];
            edge(pixel)..edge(pixel + 1).max(edge(pixel) + 1)
        };
        let pixels = (0..size[0]).flat_map(|y| (0..size[1]).map(move |x| (y, x)));
        pixels.map(|(y, x)| self.patch(under(0, y), under(1, x))).collect()
    }

    fn patch(&self, rows: Range<usize>, columns: Range<usize>) -> Patch {
        let len = |axis: usize, bins: &Range<usize>| {
            (self.shape[axis].min(bins.end << self.shifts[axis])
                - (bins.start << self.shifts[axis])) as f64
        };
        let area = len(0, &rows) * len(1, &columns);
        let bins = rows.flat_map(|row| &self.bins[row * self.counts[1]..][columns.clone()]);
        let bin = bins.fold(Bin::default(), |all, bin| Bin {
            sum: all.sum + bin.sum,
            count: all.count + bin.count,
        });
        Patch { bin, area }
    }
}
