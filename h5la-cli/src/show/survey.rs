//! One pass over a matrix, for its summary figures and its picture.

use anyhow::Result;
use h5la::{Complex, Element, Info, Kind, ReadOptions};
use ndarray::{ArrayD, Axis};
use sprs::CsMat;

use super::grid::Grid;
use crate::input::Input;
use crate::terminal::Bar;
use crate::text;

const TILE_VALUES: usize = 2 << 20;

pub struct Survey {
    /// Of a sparse matrix it has the entries that are not zero, and of a dense one the finite
    /// values. A vector lies across it, and axes past the second fall into the same bins.
    pub grid: Grid,
    pub is_sparse: bool,
    is_complex: bool,
    places: f64,
    figures: Figures,
}

#[derive(Clone, Copy)]
struct Figures {
    least: f64,
    greatest: f64,
    sum: f64,
    finite: usize,
    nonzero: usize,
    not_a_number: usize,
    infinite: usize,
}

impl Figures {
    const NONE: Self = Self {
        least: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
        sum: 0.0,
        finite: 0,
        nonzero: 0,
        not_a_number: 0,
        infinite: 0,
    };

    #[inline]
    fn add(&mut self, value: f64) {
        self.nonzero += usize::from(value != 0.0);
        if value.is_finite() {
            (self.least, self.greatest) = (self.least.min(value), self.greatest.max(value));
            (self.sum, self.finite) = (self.sum + value, self.finite + 1);
        } else if value.is_nan() {
            self.not_a_number += 1;
        } else {
            self.infinite += 1;
        }
    }
}

impl Survey {
    /// Reads a matrix of numbers that is not empty. A complex number counts as its magnitude.
    pub fn of(input: &Input, path: &str, info: &Info) -> Result<Self> {
        let plane = match info.shape[..] {
            [] => [1, 1],
            [len] => [1, len],
            [rows, columns, ..] => [rows, columns],
        };
        let mut survey = Self {
            grid: Grid::new(plane),
            is_sparse: matches!(info.kind, Kind::Sparse { .. }),
            is_complex: info.element.complex_part().is_some(),
            places: info.shape.iter().map(|&len| len as f64).product(),
            figures: Figures::NONE,
        };
        let bar = Bar::new("reading");
        let options = bar.following(&input.options).lossy();
        let magnitude = |value: Complex<f64>| value.norm();
        match (survey.is_sparse, survey.is_complex) {
            (true, true) => survey.read_sparse(input, &options, path, magnitude)?,
            (true, false) => survey.read_sparse(input, &options, path, |value: f64| value)?,
            (false, true) => survey.read_dense(input, &options, path, magnitude)?,
            (false, false) => survey.read_dense(input, &options, path, |value: f64| value)?,
        }
        Ok(survey)
    }

    fn read_sparse<T: Element>(
        &mut self,
        input: &Input,
        options: &ReadOptions,
        path: &str,
        real: impl Fn(T) -> f64,
    ) -> Result<()> {
        for tile in options.tiles(&input.file, path, TILE_VALUES)? {
            let (ranges, tile): (_, CsMat<T>) = tile?;
            let (mut figures, is_csr) = (self.figures, tile.is_csr());
            for (lane, entries) in tile.outer_iterator().enumerate() {
                for (&index, &value) in entries.indices().iter().zip(entries.data()) {
                    let (value, [row, column]) =
                        (real(value), if is_csr { [lane, index] } else { [index, lane] });
                    figures.add(value);
                    if value != 0.0 {
                        self.grid.bin(ranges[0].start + row, ranges[1].start + column).add(0.0);
                    }
                }
            }
            self.figures = figures;
        }
        Ok(())
    }

    fn read_dense<T: Element>(
        &mut self,
        input: &Input,
        options: &ReadOptions,
        path: &str,
        real: impl Fn(T) -> f64,
    ) -> Result<()> {
        for tile in options.tiles(&input.file, path, TILE_VALUES)? {
            let (mut ranges, mut tile): (_, ArrayD<T>) = tile?;
            while tile.ndim() < 2 {
                tile.insert_axis_inplace(Axis(0));
                ranges.insert(0, 0..1);
            }
            let (mut figures, depth) = (self.figures, tile.shape()[2..].iter().product());
            let tile = tile.as_standard_layout();
            let mut places = tile.as_slice().expect("the layout is standard").chunks_exact(depth);
            for row in ranges[0].clone() {
                for (column, values) in ranges[1].clone().zip(&mut places) {
                    for value in values.iter().map(|&value| real(value)) {
                        figures.add(value);
                        if value.is_finite() {
                            self.grid.bin(row, column).add(value);
                        }
                    }
                }
            }
            self.figures = figures;
        }
        Ok(())
    }

    /// The figures are of all finite values, with the zeros that a sparse matrix does not store.
    pub fn lines(&self) -> Vec<String> {
        let Figures { mut least, mut greatest, sum, finite, nonzero, not_a_number, infinite } =
            self.figures;
        let all_finite = self.places - (not_a_number + infinite) as f64;
        if all_finite > finite as f64 {
            (least, greatest) = (least.min(0.0), greatest.max(0.0));
        }
        let mut counts = format!(
            "non-zero {} ({})",
            text::count(nonzero),
            text::percent(nonzero as f64 / self.places)
        );
        for (name, count) in [("NaN", not_a_number), ("infinite", infinite)]
            .into_iter()
            .filter(|&(_, count)| count > 0)
        {
            counts += &format!("   {name} {}", text::count(count));
        }
        let subject = if self.is_complex { "magnitudes: " } else { "" };
        let [least, greatest, mean, sum] =
            [least, greatest, sum / all_finite, sum].map(text::float);
        let values = format!("{subject}min {least}   max {greatest}   mean {mean}   sum {sum}");
        (all_finite > 0.0).then_some(values).into_iter().chain([counts]).collect()
    }
}
