//! Sparse matrices large enough to be cut into many tasks, against a map of their entries.

use std::collections::BTreeMap;

use faer::sparse::{SparseRowMat, SymbolicSparseRowMat};
use h5la::{File, Indices, ReadOptions};
use nalgebra_sparse::CsrMatrix;
use sprs::{CsMatI, TriMat};

use crate::common::Scratch;

const SIDE: usize = 30_000;

/// By lane and index.
type Model = BTreeMap<(usize, usize), i32>;

/// Unsorted lanes with repeats: runs of empty ones, short ones, and a few that fill many blocks.
fn lanes(rng: &mut fastrand::Rng) -> Vec<Vec<(usize, i32)>> {
    let lane = |number: usize| {
        let (len, span) = match number {
            7 | 20_000 => (40_000, SIDE),
            _ if number % 9000 < 3000 => (0, 1),
            _ if number.is_multiple_of(50) => (rng.usize(..30), 40),
            _ => (rng.usize(..6), [4, SIDE][number % 2]),
        };
        (0..len).map(|_| (rng.usize(..span), rng.i32(1..100))).collect()
    };
    (0..SIDE).map(lane).collect()
}

fn model(lanes: &[Vec<(usize, i32)>]) -> Model {
    let mut model = Model::new();
    for (lane, entries) in lanes.iter().enumerate() {
        entries
            .iter()
            .for_each(|&(index, value)| *model.entry((lane, index)).or_default() += value);
    }
    model
}

/// The entries by column and row, in the order of the arrays.
fn read_csc(file: &File, name: &str, options: ReadOptions) -> Vec<((usize, usize), i32)> {
    let matrix: CsMatI<i32, u16, u32> = options.read(file, name).unwrap();
    assert!(matrix.is_csc());
    matrix.iter().map(|(&value, (row, col))| ((col.into(), row.into()), value)).collect()
}

#[test]
fn untidy_lanes_are_read_selected_and_turned() {
    let ((_scratch, file), mut rng) = (Scratch::file(), fastrand::Rng::with_seed(0));
    let lanes = lanes(&mut rng);
    let (model, (indices, values)): (_, (Vec<usize>, Vec<i32>)) =
        (model(&lanes), lanes.iter().flatten().copied().unzip());
    let mut pointers = vec![0];
    lanes.iter().for_each(|lane| pointers.push(pointers[pointers.len() - 1] + lane.len()));
    h5la::write(&file, "m/data", &values).unwrap();
    h5la::write(&file, "m/indices", &indices).unwrap();
    h5la::write(&file, "m/indptr", &pointers).unwrap();
    h5la::write(&file, "m/shape", &[SIDE; 2]).unwrap();
    h5la::write_attribute(&file.group("m").unwrap(), "format", "csc").unwrap();

    assert!(read_csc(&file, "m", ReadOptions::new()).into_iter().eq(model.clone()));
    let turned: CsrMatrix<i32> = h5la::read(&file, "m").unwrap();
    let by_row: Model = model.iter().map(|(&(col, row), &value)| ((row, col), value)).collect();
    assert!(turned.triplet_iter().map(|(row, col, &value)| ((row, col), value)).eq(by_row));

    let listed: Vec<usize> = (0..5000).map(|_| rng.usize(..SIDE)).chain([1, 1]).collect();
    let stepped: Vec<usize> = (2..SIDE).step_by(3).collect();
    for (indices, list) in [
        (Indices::from(&listed), listed),
        (Indices::step(2.., 3), stepped),
        (Indices::from(1..9000), (1..9000).collect()),
    ] {
        let mut positions = vec![Vec::new(); SIDE];
        list.iter().enumerate().for_each(|(position, &index)| positions[index].push(position));
        let (mut of_rows, mut of_cols) = (Model::new(), Model::new());
        for (&(col, row), &value) in &model {
            of_rows.extend(positions[row].iter().map(|&row| ((col, row), value)));
            of_cols.extend(positions[col].iter().map(|&col| ((col, row), value)));
        }
        let read = |axis| read_csc(&file, "m", ReadOptions::new().axis(axis, indices.clone()));
        assert!(read(0).into_iter().eq(of_rows) && read(1).into_iter().eq(of_cols));
    }
}

#[test]
fn triplets_and_rows_with_unused_slots_are_written_as_columns() {
    let ((_scratch, file), mut rng) = (Scratch::file(), fastrand::Rng::with_seed(1));
    let (lanes, mut triplets) = (lanes(&mut rng), TriMat::new((SIDE, SIDE)));
    for (row, entries) in lanes.iter().enumerate() {
        entries.iter().for_each(|&(col, value)| triplets.add_triplet(row, col, value));
    }
    let model = model(&lanes);
    let (mut pointers, mut counts, mut slots) = (vec![0], Vec::new(), Vec::new());
    for row in 0..SIDE {
        let entries = model.range((row, 0)..(row + 1, 0));
        counts.push(entries.clone().count());
        slots.extend(entries.map(|(&(_, col), &value)| (col, value)));
        slots.extend(vec![(usize::MAX, -1); rng.usize(..3)]);
        pointers.push(slots.len());
    }
    let (indices, values) = slots.into_iter().unzip();
    let pattern = SymbolicSparseRowMat::new_checked(SIDE, SIDE, pointers, Some(counts), indices);
    h5la::write(&file, "rows", &SparseRowMat::<usize, i32>::new(pattern, values)).unwrap();
    h5la::write(&file, "triplets", &triplets).unwrap();

    let by_col: Model = model.iter().map(|(&(row, col), &value)| ((col, row), value)).collect();
    for name in ["rows", "triplets"] {
        // What is stored must be tidy already, so it is read by hand.
        let stored = |part| file.dataset(&format!("{name}/{part}")).unwrap().read_raw().unwrap();
        let [pointers, rows, values]: [Vec<usize>; 3] = ["indptr", "indices", "data"].map(stored);
        let entries =
            (0..SIDE).flat_map(|col| (pointers[col]..pointers[col + 1]).map(move |k| (col, k)));
        assert!(entries.map(|(col, k)| ((col, rows[k]), values[k] as i32)).eq(by_col.clone()));
    }
}
