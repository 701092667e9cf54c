//! Random sparse matrices that are sorted in bands, in pieces or through a temporary file, against
//! a list of their entries.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use h5la::ErrorKind::{Cancelled, Inexact, Io, Overflow, Type};
use h5la::{Export, File, Format, Orientation, ReadOptions};
use nalgebra_sparse::CsrMatrix;
use sprs::{CsMat, CsMatI, TriMat};

use crate::common::{Scratch, fails};
use crate::fast_paths::{random_indices, seeds};

/// A lane, an index and a value.
type Entry = (usize, usize, i32);

/// A hash of the matrix, which is the same in any order and whether or not repeats are summed.
/// Sorting millions of entries would take most of these tests' time.
fn digest(entries: impl IntoIterator<Item = Entry>) -> u64 {
    let mut sum = 0u64;
    for (lane, index, value) in entries {
        let place = ((lane as u64) << 32 | index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let weight = (place ^ place >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        sum = sum.wrapping_add((weight ^ weight >> 32).wrapping_mul(value as u64));
    }
    sum
}

/// The digest of entries that must be in order, with no repeat and no zero.
fn tidy_digest(entries: impl IntoIterator<Item = Entry>) -> u64 {
    let mut least = (0, 0);
    digest(entries.into_iter().inspect(|&(lane, index, value)| {
        assert!((lane, index) >= least && value != 0, "{value} at {:?}", (lane, index));
        least = (lane, index + 1);
    }))
}

fn turned(entries: &[Entry]) -> impl Iterator<Item = Entry> {
    entries.iter().map(|&(lane, index, value)| (index, lane, value))
}

/// In the order of the arrays, with the lanes counted from `first`.
fn entries_of(matrix: &CsMatI<i32, u32>, first: usize) -> impl Iterator<Item = Entry> {
    matrix.iter().map(move |(&value, (row, col))| {
        let (lane, index) = if matrix.is_csr() { (row, col) } else { (col, row) };
        (first + lane as usize, index as usize, value)
    })
}

/// Entries by column. A share of them crowds into a few rows, and as many into one column.
fn random_entries(rng: &mut Rng, [rows, cols]: [usize; 2], count: usize, share: f64) -> Vec<Entry> {
    let (crowded_row, crowded_col) = (rng.usize(..rows - 50), rng.usize(..cols));
    let entry = |_| {
        let (col, row) = (rng.usize(..cols), rng.usize(..rows));
        match rng.f64() / share {
            ..1.0 => (col, crowded_row + row % 50, rng.i32(1..100)),
            ..2.0 => (crowded_col, row, rng.i32(1..100)),
            _ => (col, row, rng.i32(1..100)),
        }
    };
    (0..count).map(entry).collect()
}

/// Saves CSC by hand, with each column in the entries' order.
fn save_raw(file: &File, shape: [usize; 2], entries: &[Entry]) {
    let mut pointers = vec![0; shape[1] + 2];
    entries.iter().for_each(|entry| pointers[entry.0 + 2] += 1);
    (1..pointers.len()).for_each(|col| pointers[col] += pointers[col - 1]);
    let (mut indices, mut values) = (vec![0; entries.len()], vec![0; entries.len()]);
    for &(col, row, value) in entries {
        (indices[pointers[col + 1]], values[pointers[col + 1]]) = (row, value);
        pointers[col + 1] += 1;
    }
    pointers.pop();
    h5la::write(file, "m/indptr", &pointers).unwrap();
    h5la::write(file, "m/indices", &indices).unwrap();
    h5la::write(file, "m/data", &values).unwrap();
    h5la::write(file, "m/shape", &shape).unwrap();
    h5la::write_attribute(&file.group("m").unwrap(), "format", "csc").unwrap();
}

/// A Loom file with the entries as the graph `col_graphs/m`.
fn with_graph(scratch: &Scratch, side: usize, entries: &[Entry]) -> File {
    Export::new(Format::Loom).write(&scratch.path, &CsMat::<f32>::zero((1, side))).unwrap();
    let file = File::open_rw(&scratch.path).unwrap();
    let put = |name, part: fn(&Entry) -> i32| {
        let values = Vec::from_iter(entries.iter().map(part));
        file.new_dataset_builder().with_data(&values).create(name).unwrap();
    };
    put("col_graphs/m/a", |entry| entry.1 as i32);
    put("col_graphs/m/b", |entry| entry.0 as i32);
    put("col_graphs/m/w", |entry| entry.2);
    file
}

/// Selects along both axes of entries by column, and gives the digest of the result.
fn select(rng: &mut Rng, shape: [usize; 2], entries: &[Entry]) -> (ReadOptions, u64) {
    let mut options = ReadOptions::new();
    let [rows, cols] = [0, 1].map(|axis| {
        let (mut request, mut list) = random_indices(rng, shape[axis]);
        if rng.bool() {
            list = (0..shape[axis] / 2).map(|_| rng.usize(..shape[axis])).collect();
            request = (&list).into();
        }
        options = options.clone().axis(axis, request);
        let mut positions = vec![Vec::new(); shape[axis]];
        list.iter().enumerate().for_each(|(position, &index)| positions[index].push(position));
        positions
    });
    let places = |&(col, row, value): &Entry| {
        let rows = &rows[row];
        cols[col].iter().flat_map(move |&col| rows.iter().map(move |&row| (col, row, value)))
    };
    (options, digest(entries.iter().flat_map(places)))
}

#[test]
fn large_matrices_are_sorted_turned_and_selected() {
    for (seed, mut rng) in seeds(3) {
        let (_scratch, file) = Scratch::file();
        let shape = [rng.usize(200_000..400_000), rng.usize(3000..300_000)];
        let share = [0.0, 0.08, 0.5][seed as usize % 3];
        let entries = random_entries(&mut rng, shape, 1_200_000, share);
        let (by_col, by_row) = (digest(entries.clone()), digest(turned(&entries)));
        save_raw(&file, shape, &entries);
        let read = |options: &ReadOptions, name| {
            tidy_digest(entries_of(&options.read(&file, name).unwrap(), 0))
        };
        assert!(read(&ReadOptions::new(), "m") == by_col, "seed {seed}");
        let csr: CsrMatrix<i32> = h5la::read(&file, "m").unwrap();
        let found = csr.triplet_iter().map(|(row, col, &value)| (row, col, value));
        assert!(tidy_digest(found) == by_row, "seed {seed}");

        let mut triplets = TriMat::new(shape.into());
        entries.iter().for_each(|&(col, row, value)| triplets.add_triplet(row, col, value));
        h5la::write(&file, "triplets", &triplets).unwrap();
        h5la::write(&file, "rows", &csr).unwrap();
        for name in ["triplets", "rows"] {
            // A read would mend any disorder.
            let rows: Vec<usize> = h5la::read(&file, &format!("{name}/indices")).unwrap();
            let matrix: CsMatI<i32, u32> = h5la::read(&file, name).unwrap();
            assert!(
                rows.iter().map(|&row| row as u32).eq(matrix.indices().iter().copied()),
                "seed {seed}"
            );
            assert!(tidy_digest(entries_of(&matrix, 0)) == by_col, "seed {seed}");
        }
        let (options, expected) = select(&mut rng, shape, &entries);
        assert!(
            read(&options, "m") == expected && read(&options, "rows") == expected,
            "seed {seed}"
        );
    }
}

#[test]
fn a_long_lane_is_in_order_across_its_parts() {
    let ((_scratch, file), len) = (Scratch::file(), (1 << 19) + 10);
    // Each part of the lane ascends, but the second starts again.
    let entries = Vec::from_iter((0..len).map(|entry| (1, entry % (1 << 19), 1)));
    save_raw(&file, [len, 3], &entries);
    let found = ReadOptions::new().rows(..20).read(&file, "m").unwrap();
    assert!(entries_of(&found, 0).eq((0..20).map(|row| (1, row, 1 + i32::from(row < 10)))));

    file.dataset("m/data").unwrap().write_slice(&[i32::MAX], 7..8).unwrap();
    fails(h5la::read::<CsMat<i32>, _>(&file, "m"), Overflow, &["at (7, 1)"]);
}

/// The digest of the tiles, which must follow one another and keep to their size.
fn tiles(options: &ReadOptions, file: &File, name: &str, axis: usize, size: usize) -> u64 {
    let (orientation, mut found) = ([Orientation::Rows, Orientation::Columns][axis], Vec::new());
    let mut end = 0;
    for tile in options.sparse_tiles(file, name, orientation, size).unwrap() {
        let (ranges, tile): (_, CsMatI<i32, u32>) = tile.unwrap();
        assert!(ranges[axis].start == end && (tile.nnz() <= size || ranges[axis].len() == 1));
        found.extend(entries_of(&tile, end));
        end = ranges[axis].end;
    }
    assert_eq!(end, h5la::inspect(file, name).unwrap().shape[axis]);
    tidy_digest(found)
}

#[test]
fn tiles_keep_to_their_size_where_the_pointers_are_read_in_parts() {
    let ((_scratch, file), col) = (Scratch::file(), 1 << 16);
    let entries = Vec::from_iter((0..100_000).map(|row| (col - 1 + row % 2, row, 1)));
    save_raw(&file, [100_000, col + 1], &entries);
    assert_eq!(tiles(&ReadOptions::new(), &file, "m", 1, 70_000), digest(entries));
}

#[test]
fn tiles_and_blocks_come_through_a_temporary_file() {
    for (seed, mut rng) in seeds(2) {
        let (scratch, side, is_graph) =
            (Scratch::new(), rng.usize(200_000..400_000), seed % 2 == 1);
        // The crowded rows make a band that needs a file of its own.
        let entries = random_entries(&mut rng, [side; 2], 5_500_000, 0.45);
        let (file, name) = match is_graph {
            true => (with_graph(&scratch, side, &entries), "col_graphs/m"),
            false => (File::create(&scratch.path).unwrap(), "m"),
        };
        if !is_graph {
            save_raw(&file, [side; 2], &entries);
        }
        let fractions = Arc::new(Mutex::new(Vec::new()));
        let seen = fractions.clone();
        let options = ReadOptions::new().progress(move |progress| {
            seen.lock().unwrap().push(progress.fraction());
            ControlFlow::Continue(())
        });
        let (by_row, size) = (digest(turned(&entries)), rng.usize(10_000..3_000_000));
        assert!(tiles(&options, &file, name, 0, size) == by_row, "seed {seed}");
        let fractions = fractions.lock().unwrap();
        assert!(fractions[0] < 0.1 && fractions.iter().filter(|&&done| done == 1.0).count() == 1);
        let nowhere = ReadOptions::new().scratch_folder(scratch.path.join("absent"));
        let tiles = nowhere.sparse_tiles::<CsMat<i32>, _>(&file, name, Orientation::Rows, size);
        fails(tiles.map(drop), Io, &["scratch folder", "absent"]);

        let (len, mut found) = (rng.usize(1..30), Vec::new());
        let cols = side / 20..side;
        let options = ReadOptions::new().cols(cols.clone());
        for block in
            options.row_blocks(&file, name, if is_graph { 1000 * len } else { len }).unwrap()
        {
            let (rows, block): (_, CsMatI<i32, u32>) = block.unwrap();
            found.extend(
                entries_of(&block, rows.start)
                    .map(|(row, col, value)| (row, cols.start + col, value)),
            );
        }
        assert!(
            tidy_digest(found) == digest(turned(&entries).filter(|entry| cols.contains(&entry.1))),
            "seed {seed}"
        );

        let cancelling = ReadOptions::new().progress(|_| ControlFlow::Break(()));
        let tiles = cancelling.sparse_tiles::<CsMat<i32>, _>(&file, name, Orientation::Rows, size);
        fails(tiles.unwrap().next().unwrap(), Cancelled, &[name]);
    }
}

#[test]
fn stored_triplets_are_selected_and_cut_into_tiles() {
    for (seed, mut rng) in seeds(12) {
        let (scratch, side) = (Scratch::new(), rng.usize(51..3000));
        let count = if seed % 6 == 0 { 600_000 } else { rng.usize(..5000) };
        let entries = random_entries(&mut rng, [side; 2], count, 0.1);
        let (file, name) = (with_graph(&scratch, side, &entries), "col_graphs/m");
        let (options, expected) = select(&mut rng, [side; 2], &entries);
        let found = tidy_digest(entries_of(&options.read(&file, name).unwrap(), 0));
        assert!(found == expected, "seed {seed}");
        let found = tiles(&ReadOptions::new(), &file, name, 1, 1 + count / rng.usize(1..20));
        assert!(found == digest(entries), "seed {seed}");
        h5la::check(&file, name).unwrap();
        let dense =
            ReadOptions::new().sparse_tiles::<CsMat<i32>, _>(&file, "matrix", Orientation::Rows, 9);
        fails(dense.map(drop), Type, &["dense"]);
    }
}

#[test]
fn a_fault_in_a_later_window_is_placed_in_the_matrix() {
    let (scratch, side) = (Scratch::new(), 5_000_000);
    let file = with_graph(&scratch, side, &[(3, 4_999_000, 200), (3, 4_999_000, 100)]);
    let options = ReadOptions::new().rows(10..).scratch_folder(scratch.path.parent().unwrap());
    let mut blocks = options.row_blocks::<CsMat<u8>, _>(&file, "col_graphs/m", 1 << 20).unwrap();
    fails(blocks.try_for_each(|block| block.map(drop)), Inexact, &["at (4999000, 3)", "300"]);
}
