//! Writes Loom's matrices and attributes, and whole files of version 3.

use std::borrow::Cow;

use super::graph::Graph;
use super::{
    ATTRIBUTES, GENOMES, GLOBALS, GRAPHS, IDS, LAYERS, MAIN, NAMES, Slot, TYPES, VERSION, escape,
    main_shape,
};
use crate::dense::{BandWriter, DenseLayout};
use crate::error::{ensure, error};
use crate::formats::site::Site;
use crate::formats::target::Room;
use crate::formats::{
    Contents, Convention, Format, Settings, Target, WholeFile, native, write_text,
};
use crate::raw::Node;
use crate::sparse::{SparseLayout, SparseView};
use crate::transfer::{Compression, Monitor, Storage};
use crate::{ElementType, Error, Order, Orientation, Result, TextStyle};

/// A dense array or strings.
#[derive(Debug)]
pub(in crate::formats) struct Loom {
    /// loompy refuses a file whose strings are not those of its version.
    text: TextStyle,
}

/// The convention of version 3.
pub(in crate::formats) static LAYER: Loom = Loom { text: TextStyle::Variable };
static BEFORE_3: Loom = Loom { text: TextStyle::Fixed { utf8: false, terminated: false } };

pub(in crate::formats) fn refuse_stray() -> Error {
    error!(
        Convention,
        "loompy would not find this; `write` to a key under `layers/`, `row_attrs/`, `col_attrs/`, \
         `row_graphs/`, `col_graphs/` or `attrs/`"
    )
}

/// The target of a site that has a meaning in a Loom file.
pub(in crate::formats) fn target(site: &Site) -> Result<Option<Target>> {
    let Some(slot) = Slot::of(site) else { return Ok(None) };
    let is_version_3 = site.probe(&[GLOBALS, VERSION]).is_some();
    ensure!(
        is_version_3 || slot != Slot::Global,
        Convention,
        "before Loom 3, global attributes are HDF5's own; `write_attribute` adds one"
    );
    let convention: &dyn Convention = match slot {
        Slot::Graph(_) => &Graph,
        _ if is_version_3 => &LAYER,
        _ => &BEFORE_3,
    };
    let shape = main_shape(site)?;
    let [rows, columns] = slot.axes().map(|axis| axis.map(|axis| shape[axis]));
    let room = rows.map(|rows| Room { extents: (rows, columns), takes_text: columns.is_none() });
    Ok(Some(Target { room, ..Target::new(convention) }))
}

pub(super) fn real_numbers_only(element: &ElementType) -> Result<()> {
    let is_real = element.is_number() && element.complex_part().is_none();
    ensure!(is_real, Convention, "a Loom file holds real numbers, not {element}");
    Ok(())
}

impl Convention for Loom {
    fn format(&self) -> Format {
        Format::Loom
    }

    /// Loom stores the zeros of sparse counts too, so it is compressed as loompy's files are.
    fn settings<'a>(&self, chosen: &'a Settings) -> Result<Cow<'a, Settings>> {
        let mut settings = chosen.clone();
        settings.storage.compression.get_or_insert(Compression::Gzip(2));
        Ok(Cow::Owned(settings))
    }

    fn dense_layout(&self, element: &ElementType, _: Order) -> Result<DenseLayout> {
        real_numbers_only(element)?;
        let element = if *element == ElementType::Bool { &ElementType::U8 } else { element };
        Ok(native::dense_layout(element, Order::RowMajor))
    }

    fn sparse_layout(&self, _: &ElementType, _: Orientation, _: usize) -> Result<SparseLayout> {
        Err(error!(Convention, "Loom's matrices are dense; `create` fills one block by block"))
    }

    fn mark_group(&self, _: &Node) -> Result<()> {
        Err(error!(Convention, "a Loom file holds arrays, not groups; `write` each member"))
    }

    fn write_sparse(&self, file: &Node, matrix: &SparseView, settings: &Settings) -> Result<Node> {
        let (layout, shape) =
            (self.dense_layout(matrix.element_type(), Order::RowMajor)?, matrix.shape());
        let mut writer = BandWriter::new(file, layout, &shape, 1, &settings.storage)?;
        writer
            .append_sparse(matrix, Monitor::new(settings.progress.as_ref(), shape[1]).as_ref())?;
        writer.finish()
    }

    fn write_text(
        &self,
        file: &Node,
        strings: &[&str],
        shape: &[usize],
        storage: &Storage,
    ) -> Result<Node> {
        let strings: Vec<_> = strings.iter().map(|string| escape::encode(string)).collect();
        write_text(file, &strings, shape, self.text, storage)
    }
}

impl WholeFile for Loom {
    fn main_name(&self) -> Option<&'static str> {
        Some(MAIN)
    }

    fn stores_sparse(&self, _: bool) -> bool {
        false
    }

    fn block_axis(&self, _: Order, _: usize) -> usize {
        1
    }

    fn complete(&self, root: &Node, contents: &Contents) -> Result<()> {
        for (axis, labels) in contents.labels.iter().enumerate() {
            let group = root.create_group(ATTRIBUTES[axis])?;
            for (keys, strings) in labels.keyed([NAMES[axis], IDS, TYPES, GENOMES]) {
                group.link(keys[0], &contents.write_strings(self, root, strings)?)?;
            }
            root.create_group(GRAPHS[axis])?;
        }
        root.create_group(LAYERS)?;
        let version = self.write_text(root, &["3.0.0"], &[], &Storage::default())?;
        root.create_group(GLOBALS)?.link(VERSION, &version)
    }
}
