//! A stored sparse matrix, whatever format described it, and the ways to read it.

use std::ops::Range;

use super::read::Reader;
use super::{Compressed, IndexTypes, Orientation};
use crate::error::error;
use crate::transfer::{Array, Buffer, Callback, Pick};
use crate::{ElementType, Result};

/// Where a sparse matrix's parts are. Every format reduces to this.
#[derive(Clone, Debug)]
pub(crate) struct StoredSparse {
    pub shape: [usize; 2],
    pub structure: StoredStructure,
    pub values: Array,
    /// The value of the first index and of the first pointer: 0, or 1 for Julia.
    pub base: usize,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "both variants hold two arrays")]
pub(crate) enum StoredStructure {
    Compressed {
        orientation: Orientation,
        pointers: Array,
        indices: Array,
    },
    /// The row and the column of each entry.
    Triplets([Array; 2]),
}

/// What to read of a sparse matrix, and as what.
#[derive(Clone)]
pub(crate) struct SparseRequest<'a> {
    /// Rows and columns.
    pub picks: [Pick; 2],
    /// `None` keeps the stored one.
    pub orientation: Option<Orientation>,
    pub types: IndexTypes,
    pub element: ElementType,
    pub lossy: bool,
    pub progress: Option<&'a Callback>,
}

impl StoredSparse {
    /// The transpose, which is stored in the same arrays.
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        match &mut self.structure {
            StoredStructure::Compressed { orientation, .. } => *orientation = orientation.flipped(),
            StoredStructure::Triplets(indices) => indices.reverse(),
        }
        self
    }

    pub fn orientation(&self) -> Option<Orientation> {
        match self.structure {
            StoredStructure::Compressed { orientation, .. } => Some(orientation),
            StoredStructure::Triplets(_) => None,
        }
    }

    /// Applies `change` to each of the arrays.
    pub fn map_arrays(self, change: impl Fn(Array) -> Array) -> Self {
        let structure = match self.structure {
            StoredStructure::Compressed { orientation, pointers, indices } => {
                StoredStructure::Compressed {
                    orientation,
                    pointers: change(pointers),
                    indices: change(indices),
                }
            }
            StoredStructure::Triplets(indices) => StoredStructure::Triplets(indices.map(&change)),
        };
        Self { structure, values: change(self.values), ..self }
    }

    /// A matrix in memory, to be read like one in a file.
    pub fn in_memory(matrix: Compressed) -> Result<Self> {
        let Compressed { shape, orientation, pointers, indices, values } = matrix;
        let array = |buffer: Buffer| Array::in_memory_vector(buffer);
        let structure = StoredStructure::Compressed {
            orientation,
            pointers: array(pointers)?,
            indices: array(indices)?,
        };
        Ok(Self { shape, structure, values: array(values)?, base: 0 })
    }

    /// The number of stored entries, by the last pointer. Spare room past it does not count.
    pub fn count_entries(&self) -> Result<usize> {
        let Some(reader) = self.reader()? else { return Ok(self.values.len()) };
        let last = reader.pointers.len() - 1;
        Ok(reader.read_pointers(&Pick::range(last..last + 1))?[0])
    }

    pub(super) fn reader(&self) -> Result<Option<Reader<'_>>> {
        let is_vector = |array: &Array| {
            let rank = array.shape().len();
            if rank == 1 {
                Ok(())
            } else {
                Err(array.locate(error!(Corrupt, "expected a vector, found {rank} axes")))
            }
        };
        is_vector(&self.values)?;
        match &self.structure {
            StoredStructure::Triplets(indices) => {
                indices.iter().try_for_each(is_vector).map(|()| None)
            }
            &StoredStructure::Compressed { orientation, ref pointers, ref indices } => {
                is_vector(pointers).and(is_vector(indices))?;
                let (lanes, name, found) = (
                    orientation.lanes_first(self.shape)[0],
                    orientation.lane_name(),
                    pointers.len(),
                );
                if found.checked_sub(1) != Some(lanes) {
                    return Err(pointers.locate(error!(
                        Corrupt,
                        "expected one pointer more than the {lanes} {name}s, found {found}"
                    )));
                }
                Ok(Some(Reader { stored: self, orientation, pointers, indices }))
            }
        }
    }

    /// An error's position is one in the result.
    pub fn read(&self, request: &SparseRequest) -> Result<Compressed> {
        self.values.converter_to(&request.element, request.lossy)?;
        let Some(reader) = self.reader()? else {
            let orientation = request.orientation.unwrap_or(Orientation::Columns);
            return self.read_triplets(request, orientation);
        };
        let (shape, orientation) = (
            request.picks.each_ref().map(Pick::len),
            request.orientation.unwrap_or(reader.orientation),
        );
        request.types.check(orientation, shape, 0)?;
        if orientation == reader.orientation {
            return reader.read(request, &request.types);
        }
        let working = IndexTypes::working(reader.orientation.lanes_first(shape)[1]);
        reader.read(request, &working)?.view().compress(orientation, &request.types)
    }

    /// The rows and columns of consecutive groups of lanes, with about `entries` entries each.
    pub fn tiles(&self, entries: usize) -> Result<Vec<[Range<usize>; 2]>> {
        let reader = self.reader()?.expect("triplets are read in windows");
        let [count, lane_len] = reader.orientation.lanes_first(self.shape);
        let (mut tiles, mut first) = (Vec::new(), 0);
        reader.for_each_extents(&Pick::all(count), &ElementType::U64, entries, &mut |extents| {
            let lanes = first..first + extents.count();
            first = lanes.end;
            tiles.push(reader.orientation.lanes_first([lanes, 0..lane_len]));
            Ok(())
        })?;
        Ok(tiles)
    }

    /// Reads the selection in batches of a bounded number of entries, and visits each with the
    /// number of lanes before it. What is selected of triplets is one batch.
    pub fn for_each_batch(
        &self,
        request: &SparseRequest,
        mut visit: impl FnMut(usize, &Compressed) -> Result<()>,
    ) -> Result<()> {
        self.values.converter_to(&request.element, request.lossy)?;
        // A chunk may span many batches.
        match self.clone().map_arrays(Array::keeping_chunks).reader()? {
            Some(reader) => reader.for_each_batch(request, &mut visit),
            None => visit(0, &self.read(request)?),
        }
    }
}
