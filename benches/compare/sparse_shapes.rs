//! Sparse matrices of awkward shapes and types beside h5py with scipy, each at two sizes.

use h5la::hdf5::H5Type;
use h5la::mapper::SparseIndex;
use h5la::{Complex, Element, Export, File, Format, Indices, ReadOptions};
use nalgebra_sparse::CsrMatrix;
use serde_json::{Value, json};
use sprs::{CsMat, CsMatI, SpIndex, TriMat};

use crate::Bench;
use crate::common::{Peer, is_selected, print_row};
use crate::sparse::{counts, fingerprint};

fn report(label: &str, ours: f64, seconds: f64) {
    print_row(label, ours, &[Peer { name: "h5py + scipy", seconds, target: 1.0 }]);
}

/// Times a read of the input, which must give `expected` on both sides.
fn read(bench: &mut Bench, label: &str, options: ReadOptions, form: Value, expected: &CsMat<f64>) {
    let (ours, found) = bench.read(|file| options.read::<CsMat<f64>, _>(file, "m").unwrap());
    assert!(found == *expected);
    report(label, ours, bench.python("sparse_as", form, fingerprint(expected)));
}

/// The lanes of a CSC or CSR matrix that `list` names, as CSC.
fn lanes(matrix: &CsMat<f64>, list: &[usize]) -> CsMat<f64> {
    let start = CsMat::empty(matrix.storage(), matrix.inner_dims());
    let append = |all: CsMat<f64>, &lane| all.append_outer_csvec(matrix.outer_view(lane).unwrap());
    list.iter().fold(start, append).into_csc()
}

fn shape(bench: &mut Bench, name: &str, shape: [usize; 2], per_column: usize) {
    let label = |case: &str| format!("{name} {} x {}, {case}", shape[0], shape[1]);
    if !is_selected(&label("")) {
        return;
    }
    let (matrix, mut rng) = (counts(shape, per_column), fastrand::Rng::with_seed(3));
    let by_row = matrix.to_csr();
    let mut entries: Vec<_> = matrix.iter().collect();
    rng.shuffle(&mut entries);
    let mut triplets = TriMat::new(matrix.shape());
    entries.iter().for_each(|&(&value, (row, col))| triplets.add_triplet(row, col, value));
    bench.prepare(|file| h5la::write(file, "m", &matrix).unwrap());

    let mut write = |form: &str, write: &dyn Fn(&File) -> h5la::Result<()>| {
        let ours = bench.write(|file| write(file).unwrap());
        assert!(h5la::read::<CsMat<f64>, _>(&bench.written(), "m").unwrap() == matrix);
        let request = json!({"output": bench.output, "form": form});
        let label = label(&format!("write {}", form.to_uppercase()));
        report(&label, ours, bench.python("sparse_write", request, None));
    };
    write("csc", &|file| h5la::write(file, "m", &matrix));
    write("csr", &|file| h5la::write(file, "m", &by_row));
    write("coo", &|file| h5la::write(file, "m", &triplets));

    read(bench, &label("read"), ReadOptions::new(), json!({"form": "csc"}), &matrix);
    let (ours, found) = bench.read(|file| h5la::read::<CsrMatrix<f64>, _>(file, "m").unwrap());
    assert!(found.values() == by_row.data() && found.col_indices() == by_row.indices());
    let scipy = bench.python("sparse_as", json!({"form": "csr"}), fingerprint(&matrix));
    report(&label("read as CSR"), ours, scipy);

    let half = lanes(&by_row, &Vec::from_iter(0..shape[0] / 2));
    let options = ReadOptions::new().rows(..shape[0] / 2);
    read(bench, &label("read half the rows"), options, json!({"form": "half"}), &half);
    for (axis, lines, source) in [(0, "rows", &by_row), (1, "columns", &matrix)] {
        let list: Vec<usize> =
            (0..shape[axis].div_ceil(10)).map(|_| rng.usize(..shape[axis])).collect();
        read(
            bench,
            &label(&format!("read a list of 10% of the {lines}")),
            ReadOptions::new().axis(axis, Indices::from(&list)),
            json!({"form": "list", "axis": axis, "list": list}),
            &lanes(source, &list),
        );
    }

    // Each column is shuffled, and a tenth of its entries are split in two.
    let (mut pointers, mut stored) = (vec![0u32], Vec::new());
    for column in matrix.outer_iterator() {
        let start = stored.len();
        for (row, &value) in column.iter() {
            let parts = if rng.usize(..10) == 0 { 2 } else { 1 };
            stored.extend(std::iter::repeat_n((row as u32, value / parts as f64), parts));
        }
        rng.shuffle(&mut stored[start..]);
        pointers.push(stored.len() as u32);
    }
    let (indices, values): (Vec<u32>, Vec<f64>) = stored.into_iter().unzip();
    bench.prepare(|file| store(file, shape, &pointers, &indices, &values));
    read(bench, &label("read unsorted"), ReadOptions::new(), json!({"form": "summed"}), &matrix);
}

fn store<P: H5Type, I: H5Type, T: H5Type>(
    file: &File,
    shape: [usize; 2],
    pointers: &[P],
    indices: &[I],
    values: &[T],
) {
    crate::sparse::put(file, "m/data", values);
    crate::sparse::put(file, "m/indices", indices);
    crate::sparse::put(file, "m/indptr", pointers);
    crate::sparse::put(file, "m/shape", &shape);
    h5la::write_attribute(&file.group("m").unwrap(), "format", "csc").unwrap();
}

/// The file and the matrix have the same types.
fn types<T, I>(bench: &mut Bench, name: &str, columns: usize, value: fn(f64) -> T)
where
    T: Element + H5Type + PartialEq + Default,
    I: SpIndex + SparseIndex + H5Type,
{
    let shape = [30_000, columns];
    let label = |case: &str| format!("{name} {} x {columns}, {case}", shape[0]);
    if !is_selected(&label("")) {
        return;
    }
    let reference = counts(shape, 300);
    let (pointers, indices, values) = reference.clone().into_raw_storage();
    let matrix = CsMatI::<T, I, i32>::new_csc(
        shape.into(),
        pointers.into_iter().map(|pointer| pointer as i32).collect(),
        indices.into_iter().map(<I as SpIndex>::from_usize).collect(),
        values.into_iter().map(value).collect(),
    );
    bench.prepare(|file| {
        store(file, shape, &matrix.proper_indptr(), matrix.indices(), matrix.data())
    });
    let (ours, found) = bench.read(|file| h5la::read::<CsMatI<T, I, i32>, _>(file, "m").unwrap());
    assert!(found == matrix);
    report(&label("read"), ours, bench.python("sparse_read", json!({}), fingerprint(&reference)));
    let by_row = matrix.to_csr();
    for (form, source) in [("csc", &matrix), ("csr", &by_row)] {
        let ours = bench.write(|file| h5la::write(file, "m", source).unwrap());
        assert!(h5la::read::<CsMatI<T, I, i32>, _>(&bench.written(), "m").unwrap() == matrix);
        let scipy =
            bench.python("sparse_write", json!({"output": bench.output, "form": form}), None);
        report(&label(&format!("write {}", form.to_uppercase())), ours, scipy);
    }
}

/// scipy holds the whole matrix to do the same.
fn blocks_across(bench: &mut Bench, columns: usize) {
    let (shape, rows) = ([100_000, columns], 1000);
    let label = format!("blocks across lanes {} x {columns}", shape[0]);
    if !is_selected(&label) {
        return;
    }
    let matrix = counts(shape, 1000);
    bench.prepare(|file| h5la::write(file, "m", &matrix).unwrap());
    let (ours, last) = bench.read(|file| {
        let blocks = ReadOptions::new().row_blocks::<CsMat<f64>, _>(file, "m", rows).unwrap();
        blocks.map(Result::unwrap).last().unwrap().1
    });
    let request = json!({"form": "blocks", "rows": rows});
    report(&label, ours, bench.python("sparse_as", request, fingerprint(&last)));
}

/// A Loom graph, whose edges are stored row by row.
fn graph(bench: &mut Bench, side: usize) {
    let label = |case: &str| format!("Loom graph {side} x {side}, {case}");
    if !is_selected(&label("")) {
        return;
    }
    let (matrix, mut rng) = (counts([side; 2], 15), fastrand::Rng::with_seed(3));
    let _ = std::fs::remove_file(&bench.output);
    Export::new(Format::Loom).write(&bench.output, &CsMat::<f32>::zero((1, side))).unwrap();
    h5la::write(&File::open_rw(&bench.output).unwrap(), "col_graphs/m", &matrix).unwrap();
    std::fs::rename(&bench.output, &bench.input).unwrap();
    std::fs::File::open(&bench.input).unwrap().sync_all().unwrap();

    let list: Vec<usize> = (0..side / 10).map(|_| rng.usize(..side)).collect();
    let part = lanes(&matrix, &list);
    for (case, options, list, expected) in [
        ("read", ReadOptions::new(), None, &matrix),
        ("read a list of 10% of the columns", ReadOptions::new().cols(&list), Some(&list), &part),
    ] {
        let (ours, found) =
            bench.read(|file| options.read::<CsMat<f64>, _>(file, "col_graphs/m").unwrap());
        assert!(*expected == found);
        let request = json!({"side": side, "list": list});
        report(&label(case), ours, bench.python("graph_read", request, fingerprint(expected)));
    }
}

pub fn run(bench: &mut Bench) {
    for scale in [1, 10] {
        let side = [950, 3004][scale / 10];
        shape(bench, "a fifth full", [side; 2], side / 5);
        shape(bench, "short lanes", [100_000 * scale; 2], 3);
        shape(bench, "one lane", [2_000_000 * scale, 1], 300_000 * scale);
        types::<f32, u16>(bench, "f32 by u16", 1000 * scale, |value| value as f32);
        types::<f32, i32>(bench, "f32 by i32", 1000 * scale, |value| value as f32);
        types::<_, i64>(bench, "c64 by i64", 1000 * scale, |value| Complex::new(value, 1.0));
        blocks_across(bench, 4000 * scale);
        graph(bench, 20_000 * scale);
    }
}
