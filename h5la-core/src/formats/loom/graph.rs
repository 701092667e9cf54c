//! Loom's graphs: square matrices as the edges `a` and `b`, with their weights `w`.

use super::write::real_numbers_only;
use super::{GLOBALS, Slot, VERSION, main_shape};
use crate::dense::{self, DenseLayout};
use crate::error::error;
use crate::formats::metadata::member;
use crate::formats::site::Site;
use crate::formats::{Convention, Format, Settings, native};
use crate::raw::Node;
use crate::sparse::{SparseLayout, SparseView, StoredSparse, StoredStructure};
use crate::transfer::{Array, Storage, View};
use crate::{ElementType, Order, Orientation, Result};

pub(in crate::formats) fn graph(group: &Node, site: &Site) -> Result<StoredSparse> {
    let axis = Slot::named(&site.parts()).and_then(|slot| slot.axes()[0]).unwrap_or(0);
    let (side, ends) = (main_shape(site)?[axis], [member(group, "a")?, member(group, "b")?]);
    let is_versioned =
        site.probe(&[GLOBALS, VERSION]).is_some() || site.open(&[])?.has_attribute(VERSION)?;
    // R wrote graphs from 1 before the format had versions. Only an index past the end shows it.
    let reaches_side = |end: &Array| {
        const PART: usize = 1 << 20;
        let (len, end) = (end.len(), end.clone().keeping_chunks());
        let parts = (0..len).step_by(PART).map(|first| first..len.min(first + PART));
        let mut nodes = parts.map_while(|part| end.read_vec::<usize>(&[part]).ok());
        end.check_backing(len.saturating_mul(size_of::<usize>()), 0).is_ok()
            && nodes.any(|nodes| nodes.contains(&side))
    };
    let base = usize::from(!is_versioned && ends.iter().any(reaches_side));
    let structure = StoredStructure::Triplets(ends);
    Ok(StoredSparse { shape: [side; 2], structure, values: member(group, "w")?, base })
}

#[derive(Debug)]
pub(super) struct Graph;

fn refuse_blocks<T>() -> Result<T> {
    Err(error!(Convention, "a Loom graph is not made block by block; `write` takes it whole"))
}

impl Convention for Graph {
    fn format(&self) -> Format {
        Format::Loom
    }

    fn dense_layout(&self, _: &ElementType, _: Order) -> Result<DenseLayout> {
        refuse_blocks()
    }

    fn sparse_layout(&self, _: &ElementType, _: Orientation, _: usize) -> Result<SparseLayout> {
        refuse_blocks()
    }

    fn sparsifies_by(&self) -> Option<Orientation> {
        Some(Orientation::Rows)
    }

    fn write_sparse(&self, file: &Node, matrix: &SparseView, settings: &Settings) -> Result<Node> {
        let element = matrix.element_type();
        real_numbers_only(element)?;
        let edges = matrix.to_compressed(Orientation::Rows)?;
        let (group, storage) =
            (file.unnamed_group()?, Storage { chunk: None, ..settings.storage.clone() });
        let write = |name: &str, values: &View, element: &ElementType, progress| {
            let layout = native::dense_layout(element, Order::RowMajor);
            group.link(name, &dense::write(file, values, &layout, &storage, progress)?)
        };
        let weight = if *element == ElementType::F32 { element } else { &ElementType::F64 };
        write("w", &edges.values(), weight, settings.progress.as_ref())
            .map_err(|error| error.map_position(|entry| edges.position_of(entry[0])))?;
        let index = if i32::try_from(matrix.shape()[0]).is_ok() {
            ElementType::I32
        } else {
            ElementType::I64
        };
        write("a", &View::from_slice(&edges.lane_of_each_entry()), &index, None)?;
        write("b", &edges.indices(), &index, None)?;
        Ok(group)
    }
}
