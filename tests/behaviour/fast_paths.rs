//! Each fast path equals plain `H5Dread` and `H5Dwrite`, which hdf5-metno calls.

use fastrand::Rng;
use h5la::hdf5::{self, H5Type, globals};
use h5la::{Element, File, Indices, Order, ReadOptions, WriteOptions};
use ndarray::{ArrayD, ArrayViewMutD, Axis, IxDyn, Slice};

use crate::common::Scratch;

/// More with `H5LA_SEEDS=10000 cargo test --release`.
pub fn seeds(default: u64) -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("H5LA_SEEDS").map_or(default, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

/// Some indices of an axis, as a request and as a list.
pub fn random_indices(rng: &mut Rng, extent: usize) -> (Indices, Vec<usize>) {
    let start = rng.usize(..=extent / 2);
    let (end, step) =
        (rng.usize(start..=extent), [1, 1, 2, rng.usize(1..extent + 2)][rng.usize(..4)]);
    let list: Vec<usize> = match rng.u8(..5) {
        0 | 1 => return (Indices::step(start..end, step), (start..end).step_by(step).collect()),
        2 if extent > 0 => (0..rng.usize(..20)).map(|_| rng.usize(..extent)).collect(),
        3 => (0..extent).filter(|index| index / 5 % 3 == 0 || rng.bool()).collect(),
        _ => return ((..).into(), (0..extent).collect()),
    };
    (list.clone().into(), list)
}

/// Half of the shapes are large enough for threads and positional I/O.
fn random_shape(rng: &mut Rng) -> Vec<usize> {
    let (rank, mut left) = (rng.usize(1..=4), if rng.bool() { 150_000.0f64 } else { 300.0 });
    let mut shape: Vec<usize> = (1..=rank)
        .map(|axis| {
            let extent = if axis == rank { left } else { left.powf(rng.f64() * 0.8) };
            left /= extent.ceil();
            extent.ceil() as usize + rng.usize(..2)
        })
        .collect();
    rng.shuffle(&mut shape);
    shape
}

fn random_chunk(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    shape.iter().map(|&extent| rng.usize(extent.div_ceil(6)..=extent)).collect()
}

/// Some axes may grow, without limit or up to one.
fn random_extents(rng: &mut Rng, shape: &[usize]) -> Vec<hdf5::Extent> {
    let extent = |&len: &usize| match rng.u8(..4) {
        0 => hdf5::Extent::resizable(len),
        1 => hdf5::Extent::new(len, Some(len + rng.usize(..len))),
        _ => hdf5::Extent::fixed(len),
    };
    shape.iter().map(extent).collect()
}

fn random_file(rng: &mut Rng, scratch: &Scratch) -> (File, bool) {
    let (mut builder, in_memory) = (File::with_options(), rng.u8(..5) == 0);
    if in_memory {
        builder.fapl().core_filebacked(false);
    }
    // The newer format has other chunk indexes, which depend on the axes that may grow.
    if rng.bool() {
        builder.fapl().libver_v110();
    }
    builder.fcpl().userblock([0, 0, 512, 4096][rng.usize(..4)]);
    (builder.create(&scratch.path).unwrap(), in_memory)
}

/// A view of this shape with permuted, reversed and stepped axes, and the array behind it.
fn with_random_strides<T: Clone>(
    rng: &mut Rng,
    shape: &[usize],
    filler: T,
    run: impl FnOnce(ArrayViewMutD<T>),
) {
    let mut order: Vec<usize> = (0..shape.len()).collect();
    match rng.u8(..3) {
        0 => rng.shuffle(&mut order),
        1 => order.reverse(),
        _ => {}
    }
    let is_plain = rng.bool();
    let steps: Vec<isize> =
        order.iter().map(|_| if is_plain { 1 } else { [1, 1, -1, 2][rng.usize(..4)] }).collect();
    let margin = rng.usize(..2);
    let whole: Vec<usize> = order
        .iter()
        .zip(&steps)
        .map(|(&axis, step)| shape[axis] * step.unsigned_abs() + margin)
        .collect();
    let mut backing = ArrayD::from_elem(IxDyn(&whole), filler);
    let view =
        backing.slice_each_axis_mut(|axis| Slice::new(margin as isize, None, steps[axis.axis.0]));
    let inverse: Vec<usize> = (0..shape.len())
        .map(|axis| order.iter().position(|&other| other == axis).unwrap())
        .collect();
    run(view.permuted_axes(inverse));
}

trait Value: Element + H5Type + PartialEq + std::fmt::Debug + Into<f64> + From<u8> {
    fn random(rng: &mut Rng) -> Self;
    fn datatype(big_endian: bool) -> hdf5::Datatype;
}

macro_rules! values {
    ($($type:ty, $rng:ident => $random:expr, $little:ident, $big:ident;)*) => {$(
        impl Value for $type {
            fn random($rng: &mut Rng) -> Self {
                $random
            }

            fn datatype(big_endian: bool) -> hdf5::Datatype {
                // SAFETY: the copy is a new identifier, made under the lock.
                hdf5::sync::sync(|| unsafe {
                    let id = if big_endian { *globals::$big } else { *globals::$little };
                    hdf5::from_id(hdf5_metno_sys::h5t::H5Tcopy(id)).unwrap()
                })
            }
        }
    )*};
}

values! {
    u8, rng => rng.u8(..), H5T_STD_U8LE, H5T_STD_U8BE;
    i16, rng => rng.i16(..), H5T_STD_I16LE, H5T_STD_I16BE;
    f32, rng => rng.f32(), H5T_IEEE_F32LE, H5T_IEEE_F32BE;
    f64, rng => rng.f64(), H5T_IEEE_F64LE, H5T_IEEE_F64BE;
}

fn check_read<T: Value>(seed: u64, rng: &mut Rng) {
    let (scratch, shape) = (Scratch::new(), random_shape(rng));
    let (mut file, in_memory) = random_file(rng, &scratch);
    let mut builder = file.new_dataset_builder().fill_value(T::from(9));
    let mut extents = hdf5::Extents::from(&shape);
    if rng.u8(..3) > 0 {
        builder = builder.chunk(random_chunk(rng, &shape));
        extents = random_extents(rng, &shape).into();
        let mut stages = [0, 1, 2];
        rng.shuffle(&mut stages);
        for stage in stages.into_iter().filter(|_| rng.bool()) {
            builder = match stage {
                0 => builder.shuffle(),
                1 => builder.deflate(1),
                _ => builder.fletcher32(),
            };
        }
    } else if shape.iter().product::<usize>() < 1000 && rng.bool() {
        builder = builder.layout(hdf5::dataset::Layout::Compact);
    }
    let builder = builder.empty_as(T::datatype(rng.u8(..3) == 0)).shape(extents);
    // hdf5-metno refuses some orders of filters.
    let Ok(dataset) = builder.create("values") else { return check_read::<T>(seed, rng) };
    // A second, small write stays in libhdf5's caches; a partial first one leaves chunks unwritten.
    for is_small in [false, true] {
        let is_whole = !is_small && rng.bool();
        let slice = |&extent: &usize| {
            let start = if is_whole { 0 } else { rng.usize(..extent) };
            hdf5::SliceOrIndex::from(start..if is_small { start + 1 } else { extent })
        };
        let selection = hdf5::Hyperslab::from(shape.iter().map(slice).collect::<Vec<_>>());
        let block_shape = hdf5::Selection::from(selection.clone()).out_shape(&shape).unwrap();
        dataset
            .write_slice(&ArrayD::from_shape_simple_fn(block_shape, || T::random(rng)), selection)
            .unwrap();
    }
    let _still_open = if in_memory || rng.bool() {
        Some(dataset)
    } else {
        drop((dataset, file));
        file = File::open(&scratch.path).unwrap();
        None
    };

    let whole: ArrayD<T> = h5la::read(&file, "values").unwrap();
    let mut expected = file.dataset("values").unwrap().read_dyn::<T>().unwrap();
    assert!(whole == expected, "seed {seed}");
    let mut options = ReadOptions::new();
    if rng.bool() {
        (options, expected) = (options.transposed(), expected.reversed_axes());
    }
    if rng.u8(..3) > 0 {
        for axis in 0..shape.len() {
            let (request, list) = random_indices(rng, expected.shape()[axis]);
            (options, expected) = (options.axis(axis, request), expected.select(Axis(axis), &list));
        }
    }
    assert!(
        options.read::<ArrayD<f64>, _>(&file, "values").unwrap() == expected.mapv(Into::into),
        "seed {seed}"
    );
    with_random_strides(rng, expected.shape(), T::from(1), |mut view| {
        options.read_into(&file, "values", &mut view).unwrap();
        assert!(view == expected, "seed {seed}");
    });
}

fn check_write<T: Value>(seed: u64, rng: &mut Rng) {
    let (scratch, shape) = (Scratch::new(), random_shape(rng));
    let (file, _) = random_file(rng, &scratch);
    let order = if rng.bool() { Order::RowMajor } else { Order::ColumnMajor };
    let mut options = WriteOptions::new().order(order);
    if rng.bool() {
        options = if rng.bool() { options.chunk(random_chunk(rng, &shape)) } else { options };
        options = if rng.bool() { options.gzip(1) } else { options };
        options = if rng.bool() { options.checksum() } else { options };
    }
    // What a deleted object leaves behind must not show through, nor must an odd size misalign.
    h5la::write(&file, "deleted", &vec![0xffu8; 700_001]).unwrap();
    h5la::write(&file, "odd", &vec![1u8; 5001]).unwrap();
    file.unlink("deleted").unwrap();

    let mut values = ArrayD::from_shape_simple_fn(IxDyn(&shape), || T::random(rng));
    let stored = |name: &str| {
        let stored = file.dataset(name).unwrap().read_dyn::<T>().unwrap();
        if order == Order::RowMajor { stored } else { stored.reversed_axes() }
    };
    let is_growable = rng.bool();
    let initial: Vec<usize> = shape
        .iter()
        .map(|&extent| if is_growable { rng.usize(..=extent) } else { extent })
        .collect();
    let mut writer = if is_growable { options.clone().growable() } else { options.clone() }
        .create::<T>(&file, "blocks", initial)
        .unwrap();
    let (axis, gap_end) = (rng.usize(..shape.len()), rng.usize(..3));
    let mut cuts: Vec<usize> = (0..rng.usize(..5))
        .map(|_| rng.usize(..=shape[axis]))
        .chain([gap_end, shape[axis]])
        .collect();
    cuts.retain(|&cut| cut >= gap_end.min(shape[axis] - 1) && cut <= shape[axis]);
    cuts.push(gap_end.min(shape[axis] - 1));
    cuts.sort_unstable();
    with_random_strides(rng, &shape, T::from(1), |mut view| {
        view.assign(&values);
        options.write(&file, "whole", &view).unwrap();
        for pair in cuts.windows(2) {
            let origin: Vec<usize> =
                (0..shape.len()).map(|other| if other == axis { pair[0] } else { 0 }).collect();
            writer
                .write_at(origin, &view.slice_axis(Axis(axis), (pair[0]..pair[1]).into()))
                .unwrap();
        }
    });
    writer.finish().unwrap();
    assert!(stored("whole") == values, "seed {seed}");
    values.slice_axis_mut(Axis(axis), (..cuts[0]).into()).fill(T::from(0));
    assert!(stored("blocks") == values, "seed {seed}");
}

#[test]
fn reads_equal_h5dread() {
    for (seed, mut rng) in seeds(120) {
        [check_read::<u8>, check_read::<i16>, check_read::<f32>, check_read::<f64>]
            [seed as usize % 4](seed, &mut rng);
    }
}

/// libhdf5's own walk of some of these indexes gives the chunks wrong positions.
#[test]
fn large_reads_find_their_chunks_in_every_kind_of_index() {
    let values = ndarray::Array2::from_shape_fn([500, 700], |(row, col)| (700 * row + col) as f64);
    let maxima = [None, Some(700), Some(1000)];
    for (rows, cols) in maxima.into_iter().flat_map(|rows| maxima.map(|cols| (rows, cols))) {
        let scratch = Scratch::new();
        let mut builder = File::with_options();
        builder.fapl().libver_v110();
        builder.fcpl().userblock(512);
        let file = builder.create(&scratch.path).unwrap();
        let extents = [hdf5::Extent::new(500, rows), hdf5::Extent::new(700, cols)];
        for (name, level) in [("plain", None), ("gzip", Some(1))] {
            let builder = file.new_dataset::<f64>().chunk([64, 96]).shape(&extents[..]);
            let builder = level.into_iter().fold(builder, |builder, level| builder.deflate(level));
            builder.create(name).unwrap().write(&values).unwrap();
        }
        drop(file);
        let file = File::open(&scratch.path).unwrap();
        for name in ["plain", "gzip"] {
            let read: ndarray::Array2<f64> = h5la::read(&file, name).unwrap();
            assert!(read == values, "{name} with at most {rows:?} by {cols:?}");
        }
    }
}

/// `H5Dwrite_chunk` goes on reporting the old chunk's filter mask.
#[test]
fn a_chunk_that_skipped_its_filters_can_be_rewritten() {
    use h5la::storage::{Array, Node, View};
    let scratch = Scratch::new();
    let file = File::create(&scratch.path).unwrap();
    let builder = file.new_dataset::<u32>().chunk(100).shuffle().deflate(1).shape(100);
    let (dataset, old) = (builder.create("values").unwrap(), [7u32; 100]);
    // SAFETY: the origin has the dataset's rank, and the bytes are as many as stated.
    let status = hdf5::sync::sync(|| unsafe {
        let (id, bytes) = (dataset.id(), old.as_ptr().cast());
        hdf5_metno_sys::h5d::H5Dwrite_chunk(id, 0, 0b11, &0, size_of_val(&old), bytes)
    });
    assert_eq!(status, 0);
    drop(dataset);
    let dataset = file.dataset("values").unwrap();

    let (array, new) = (Array::open(Node::new(&dataset)).unwrap(), Vec::from_iter(0..100u32));
    array.write(&[0], &View::from_slice(&new)).unwrap();
    assert_eq!(array.to_vec::<u32>().unwrap(), new);
    assert_eq!(dataset.read_raw::<u32>().unwrap(), new);
}

#[test]
fn writes_equal_h5dwrite() {
    for (seed, mut rng) in seeds(120) {
        [check_write::<u8>, check_write::<i16>, check_write::<f32>, check_write::<f64>]
            [seed as usize % 4](seed, &mut rng);
    }
}
