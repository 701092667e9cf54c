//! Finds the values of a dense matrix that are not zero.

use std::sync::Mutex;

use multiversion::multiversion;

use super::bucket::bucket;
use super::part::Part;
use super::{
    Compressed, IndexSlice, IndexTypes, Orientation, SparseRequest, Summing, index, values,
};
use crate::transfer::{Array, Buffer, Context, Converter, Monitor, Patch, View};
use crate::{ElementType, Result};

impl Compressed {
    /// The values that are not zero of a dense matrix in memory.
    ///
    /// # Panics
    ///
    /// If `matrix` does not have two axes.
    pub(crate) fn from_dense(matrix: &View, orientation: Orientation) -> Result<Self> {
        /// How many values are scanned at a time, along each axis.
        const TILE: usize = 256;
        let shape: [usize; 2] = matrix.shape().try_into().expect("a matrix has two axes");
        if matrix.fastest_axis() == Some(0) && shape[1] > 1 {
            return Ok(
                Self::from_dense(&matrix.clone().reversed(), orientation.flipped())?.transposed()
            );
        }
        let element = matrix.element_type();
        let (converter, mut tile, mut pieces) =
            (Converter::from_memory(element, element, false)?, Buffer::new(element), Vec::new());
        let width = shape[1].clamp(1, TILE * TILE);
        let height = TILE * TILE / width;
        for (row, column) in (0..shape[0])
            .step_by(height)
            .flat_map(|row| (0..shape[1]).step_by(width).map(move |column| (row, column)))
        {
            let ranges = [row..shape[0].min(row + height), column..shape[1].min(column + width)];
            let part = matrix.clone().narrowed(0, ranges[0].clone()).narrowed(1, ranges[1].clone());
            tile.truncate(0);
            tile.extend_with(part.shape(), |mut room| converter.convert_view(&part, &mut room))?;
            pieces.push(Piece::find(&tile.view(), &ranges.map(Vec::from_iter), shape)?);
        }
        assemble(
            &pieces,
            shape,
            orientation,
            &IndexTypes::working(orientation.lanes_first(shape)[1]),
            element,
        )
    }
}

/// Reads the values that are not zero of a row-major array. A vector counts as one column.
pub(crate) fn sparsify(array: &Array, request: &SparseRequest) -> Result<Compressed> {
    let (shape, orientation) = (
        request.picks.each_ref().map(|pick| pick.len()),
        request.orientation.unwrap_or(Orientation::Rows),
    );
    request.types.check(orientation, shape, 0)?;
    let monitor = Monitor::new(request.progress, View::len_of(&shape));
    let context = Context { lossy: request.lossy, monitor: monitor.as_ref(), check: None };
    let pieces = Mutex::new(Vec::new());
    let visit = |Patch { number, values, mut targets }: Patch| {
        targets.resize(2, (0..shape[1]).take(1).collect());
        let piece = Piece::find(&values, &targets, shape)?;
        if piece.values.len() > 0 {
            pieces.lock().expect("pushing does not panic").push((number, piece));
        }
        Ok(())
    };
    if !shape.contains(&0) {
        array.visit(&request.picks[..array.shape().len()], &request.element, context, &visit)?;
    }
    let mut pieces = pieces.into_inner().expect("pushing does not panic");
    pieces.sort_unstable_by_key(|&(number, _)| number);
    let pieces: Vec<Piece> = pieces.into_iter().map(|(_, piece)| piece).collect();
    assemble(&pieces, shape, orientation, &request.types, &request.element)
}

fn assemble(
    pieces: &[Piece],
    shape: [usize; 2],
    orientation: Orientation,
    types: &IndexTypes,
    element: &ElementType,
) -> Result<Compressed> {
    types.check(orientation, shape, pieces.iter().map(|piece| piece.values.len()).sum())?;
    let parts: Vec<Part> = pieces
        .iter()
        .map(|piece| {
            Part::Triplets(piece.indices.each_ref().map(IndexSlice::of), piece.values.view())
        })
        .collect();
    bucket(&parts, shape, shape, orientation, types, element)?.tidied(Summing::Own)
}

/// The triplets of one tile.
struct Piece {
    indices: [Buffer; 2],
    values: Buffer,
}

impl Piece {
    /// `values` is packed, with any padding zeroed, and `targets` gives its rows and columns.
    fn find(values: &View, targets: &[Vec<usize>], shape: [usize; 2]) -> Result<Self> {
        let (element, size) = (values.element_type(), values.element_type().size());
        // SAFETY: all the bytes of such values are initialised.
        let bytes = unsafe { std::slice::from_raw_parts(values.start, values.len() * size) };
        let found = nonzero_positions(bytes, element);

        let [mut rows, mut columns] =
            shape.map(|extent| Buffer::new(&IndexTypes::working(extent).index));
        let width = targets[1].len();
        // The positions ascend, so the row follows without a division.
        let places = || {
            let (mut row, mut row_start) = (0, 0);
            found.iter().map(move |&position| {
                while position >= row_start + width {
                    (row, row_start) = (row + 1, row_start + width);
                }
                (row, position - row_start)
            })
        };
        index::extend(&mut rows, places().map(|(row, _)| targets[0][row]))?;
        index::extend(&mut columns, places().map(|(_, column)| targets[1][column]))?;
        let mut kept = Buffer::with_capacity(element, found.len())?;
        // SAFETY: each position is one of the values, and each slot is filled before it is counted.
        unsafe {
            values::gather(values.start, found.iter().copied(), kept.at(0), size);
            kept.set_len(found.len());
        }
        Ok(Self { indices: [rows, columns], values: kept })
    }
}

/// Negative zero is zero, as in scipy.
fn nonzero_positions(bytes: &[u8], element: &ElementType) -> Vec<usize> {
    let sign_bits = u32::from(element.is_float());
    match (element, element.size()) {
        (ElementType::ComplexF32, _) => positions(bytes, |parts: [u8; 8]| {
            u64::from_ne_bytes(parts) & 0x7fff_ffff_7fff_ffff != 0
        }),
        (ElementType::ComplexF64, _) => positions(bytes, |parts: [u8; 16]| {
            u128::from_ne_bytes(parts) & !(1 << 127 | 1 << 63) != 0
        }),
        (_, 1) => positions(bytes, |[byte]| byte != 0),
        (_, 2) => positions(bytes, |value| u16::from_ne_bytes(value) << sign_bits != 0),
        (_, 4) => positions(bytes, |value| u32::from_ne_bytes(value) << sign_bits != 0),
        (_, 8) => positions(bytes, |value| u64::from_ne_bytes(value) << sign_bits != 0),
        (_, size) => (0..)
            .zip(bytes.chunks_exact(size))
            .filter(|(_, value)| value.iter().any(|&byte| byte != 0))
            .map(|(k, _)| k)
            .collect(),
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl+bmi1", "x86_64+avx2+bmi1"))]
fn positions<const N: usize, F: Fn([u8; N]) -> bool>(bytes: &[u8], is_nonzero: F) -> Vec<usize> {
    let mut found = Vec::new();
    for (block, values) in bytes.as_chunks::<N>().0.chunks(64).enumerate() {
        // A mask first, as a branch per value would be mispredicted at every entry.
        let mut mask = values
            .iter()
            .enumerate()
            .fold(0u64, |mask, (bit, &value)| mask | u64::from(is_nonzero(value)) << bit);
        while mask != 0 {
            found.push(block * 64 + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
    found
}
