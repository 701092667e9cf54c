//! One pass over a matrix, for its summary figures and its picture.

use std::borrow::Cow;
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use h5la::{Complex, Element, Info, Kind, ReadOptions};
use ndarray::{ArrayD, Axis};
use sprs::CsMat;

use super::figures::Figures;
use super::grid::Grid;
use crate::input::Input;
use crate::terminal::Bar;

const TILE_VALUES: usize = 1 << 19;

pub struct Survey {
    /// Of a sparse matrix it has the entries that are not zero, and of a dense one the finite
    /// values. A vector lies across it, and axes past the second fall into the same bins.
    pub grid: Grid,
    pub is_sparse: bool,
    is_complex: bool,
    places: f64,
    figures: Figures,
}

fn magnitudes(values: &[Complex<f64>]) -> Cow<'_, [f64]> {
    values.iter().map(|value| value.norm()).collect()
}

/// Visits each tile while the next is being read.
fn read_ahead<T: Send>(
    mut tiles: impl Iterator<Item = h5la::Result<T>> + Send,
    mut visit: impl FnMut(T),
) -> Result<()> {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(1);
        scope.spawn(move || tiles.try_for_each(|tile| sender.send(tile).ok()));
        Ok(receiver.into_iter().try_for_each(|tile| tile.map(&mut visit))?)
    })
}

impl Survey {
    /// Reads a matrix of numbers that is not empty. A complex number counts as its magnitude.
    pub fn of(input: &Input, path: &str, info: &Info, bins: [usize; 2]) -> Result<Self> {
        let plane = match info.shape[..] {
            [] => [1, 1],
            [len] => [1, len],
            [rows, columns, ..] => [rows, columns],
        };
        let mut survey = Self {
            grid: Grid::new(plane, bins),
            is_sparse: matches!(info.kind, Kind::Sparse { .. }),
            is_complex: info.element.complex_part().is_some(),
            places: info.shape.iter().map(|&len| len as f64).product(),
            figures: Figures::NONE,
        };
        let bar = Bar::new("reading");
        let options = bar.following(&input.options).lossy();
        match (survey.is_sparse, survey.is_complex) {
            (true, true) => survey.read_sparse(input, &options, path, magnitudes)?,
            (true, false) => {
                survey.read_sparse(input, &options, path, |values| Cow::Borrowed(values))?
            }
            (false, true) => survey.read_dense(input, &options, path, magnitudes)?,
            (false, false) => {
                survey.read_dense(input, &options, path, |values| Cow::Borrowed(values))?
            }
        }
        Ok(survey)
    }

    fn read_sparse<T: Element>(
        &mut self,
        input: &Input,
        options: &ReadOptions,
        path: &str,
        real: fn(&[T]) -> Cow<[f64]>,
    ) -> Result<()> {
        let tiles = options.tiles::<CsMat<T>, _>(&input.file, path, TILE_VALUES)?;
        read_ahead(tiles, |(ranges, tile)| {
            let (values, is_csr) = (real(tile.data()), tile.is_csr());
            self.figures.add_all(&values);
            for (lane, entries) in tile.indptr().iter_outer_sz().enumerate() {
                for (&index, &value) in tile.indices()[entries.clone()].iter().zip(&values[entries])
                {
                    let [row, column] = if is_csr { [lane, index] } else { [index, lane] };
                    self.grid.count(ranges[0].start + row, ranges[1].start + column, value != 0.0);
                }
            }
        })
    }

    fn read_dense<T: Element>(
        &mut self,
        input: &Input,
        options: &ReadOptions,
        path: &str,
        real: fn(&[T]) -> Cow<[f64]>,
    ) -> Result<()> {
        let tiles = options.tiles::<ArrayD<T>, _>(&input.file, path, TILE_VALUES)?;
        read_ahead(tiles, |(mut ranges, mut tile)| {
            while tile.ndim() < 2 {
                tile.insert_axis_inplace(Axis(0));
                ranges.insert(0, 0..1);
            }
            let (depth, tile) = (tile.shape()[2..].iter().product(), tile.as_standard_layout());
            let values = real(tile.as_slice().expect("the layout is standard"));
            self.figures.add_all(&values);
            for (row, values) in ranges[0].clone().zip(values.chunks(ranges[1].len() * depth)) {
                self.grid.add_row(row, ranges[1].start, depth, values);
            }
        })
    }

    pub fn lines(&self) -> Vec<String> {
        self.figures.lines(self.places, if self.is_complex { "magnitudes: " } else { "" })
    }
}
