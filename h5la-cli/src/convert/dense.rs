//! Streams a dense array in the blocks that the new file takes.

use std::ops::Range;

use anyhow::Result;
use h5la::{Element, Layout, Order, ReadOptions, WriteOptions};
use ndarray::{ArrayD, Axis, IxDyn, ShapeBuilder, Slice};

use super::stream::{BLOCK_VALUES, Sink, Source};

/// Shorter reads from a contiguous dataset cost more than their bytes.
const SHORTEST_READ_BYTES: usize = 4096;

/// A block may be this many times the usual size, if it then is whole chunks.
const LARGEST_BLOCK: usize = 4;

pub fn copy<T: Element + Default>(source: &Source, order: Order, sink: &mut Sink) -> Result<()> {
    let (shape, axis) = (&source.shape, sink.axis());
    // Asking for the tiles refuses a vast array that is declared but not stored.
    source.options.tiles::<ArrayD<T>, _>(source.file, source.path, BLOCK_VALUES)?;
    let across = (0..shape.len())
        .filter(|&other| other != axis)
        .fold(1usize, |len, other| len.saturating_mul(shape[other]));
    let (unit, depth) = (
        least_depth::<T>(source, order, axis).clamp(1, shape[axis].max(1)),
        BLOCK_VALUES / across.max(1),
    );
    let depth = if across == 0 { shape[axis] } else { depth };
    if unit > 1 && unit.saturating_mul(across) > LARGEST_BLOCK * BLOCK_VALUES {
        return copy_through_scratch::<T>(source, depth, sink);
    }
    for range in bands(shape[axis], (depth / unit).max(1) * unit) {
        let options = source.options.clone().axis(shape.len() - 1, ..).axis(axis, range.clone());
        sink.append(range.end, &options.read::<ArrayD<T>, _>(source.file, source.path)?)?;
    }
    Ok(())
}

fn bands(len: usize, depth: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(depth).map(move |start| start..len.min(start + depth))
}

/// How many indices of the axis a block needs, to be read at no extra cost.
fn least_depth<T>(source: &Source, order: Order, axis: usize) -> usize {
    let shape = &source.info.shape;
    let (stored_axis, faster) = match order {
        _ if shape.len() == 1 => return 1,
        Order::RowMajor => (axis, &shape[axis + 1..]),
        Order::ColumnMajor => (shape.len() - 1 - axis, &shape[..axis]),
    };
    match &source.info.layout {
        Layout::Chunked(chunk) => chunk.get(stored_axis).copied().unwrap_or(1),
        _ if stored_axis == 0 => 1,
        _ => faster
            .iter()
            .fold(SHORTEST_READ_BYTES / size_of::<T>(), |depth, &len| depth / len.max(1)),
    }
}

fn copy_through_scratch<T: Element + Default>(
    source: &Source,
    depth: usize,
    sink: &mut Sink,
) -> Result<()> {
    let (scratch, axis, mut parts) = (sink.scratch()?, sink.axis(), Vec::new());
    // The axis is the first or the last, and the slowest in each part and block.
    let order = if axis == 0 { Order::RowMajor } else { Order::ColumnMajor };
    for tile in sink.following(&source.options).tiles(source.file, source.path, BLOCK_VALUES)? {
        let (ranges, tile): (_, ArrayD<T>) = tile?;
        let written =
            WriteOptions::new().order(order).write(&scratch, &parts.len().to_string(), &tile);
        written.map_err(|error| sink.failure(error))?;
        parts.push(ranges);
    }
    for band in bands(source.shape[axis], depth.max(1)) {
        let mut shape = source.shape.clone();
        shape[axis] = band.len();
        let mut block = ArrayD::<T>::default(IxDyn(&shape).set_f(axis > 0));
        for (number, ranges) in parts.iter().enumerate() {
            let own = &ranges[axis];
            let shared = own.start.max(band.start)..own.end.min(band.end);
            if shared.is_empty() {
                continue;
            }
            let counted_from = |start| shared.start - start..shared.end - start;
            let mut room = block.slice_each_axis_mut(|each| match each.axis {
                Axis(each) if each == axis => Slice::from(counted_from(band.start)),
                Axis(each) => Slice::from(ranges[each].clone()),
            });
            let options = ReadOptions::new().axis(axis, counted_from(own.start));
            options
                .read_into(&scratch, &number.to_string(), &mut room)
                .map_err(|error| sink.failure(error))?;
        }
        sink.append(band.end, &block)?;
    }
    Ok(())
}
