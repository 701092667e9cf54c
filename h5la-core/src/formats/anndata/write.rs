//! Writes AnnData's elements and files, in the encoding of anndata 0.8 and later.

use super::{ENCODING, FRAMES, MAIN, MAPPINGS, Slot, frame, is_element};
use crate::dense::DenseLayout;
use crate::error::{ensure, error};
use crate::formats::metadata::set_text_attribute;
use crate::formats::site::Site;
use crate::formats::target::Room;
use crate::formats::{
    Contents, Convention, Format, Target, WholeFile, native, write_attribute, write_text,
};
use crate::raw::{Node, NodeKind};
use crate::sparse::{SparseLayout, SparseLimits};
use crate::transfer::{Array, ArraySpec, Storage, View};
use crate::{ElementType, Error, Order, Orientation, Result, TextStyle};

#[derive(Debug)]
pub(in crate::formats) struct AnnData;

fn mark(node: &Node, encoding: &str) -> Result<()> {
    let is_first = matches!(encoding, "anndata" | "dict" | "csr_matrix" | "csc_matrix");
    set_text_attribute(node, ENCODING, encoding, TextStyle::Variable)?;
    set_text_attribute(
        node,
        "encoding-version",
        if is_first { "0.1.0" } else { "0.2.0" },
        TextStyle::Variable,
    )
}

pub(in crate::formats) fn refuse_stray() -> Error {
    error!(
        Convention,
        "anndata could not read the file with this in it; `write` to `X`, or to a key under \
         `layers/`, `obsm/`, `varm/`, `obsp/`, `varp/` or `uns/`"
    )
}

impl Slot<'_> {
    pub(in crate::formats) fn target(&self, site: &Site) -> Result<Target> {
        let is_free = match self.within[..] {
            ["uns", _, ..] => true,
            // MuData keeps its matrices in its modalities.
            [MAIN] | ["layers", _] if self.anndata.contains("mod")? => return Err(refuse_stray()),
            [MAIN] | ["raw", MAIN] | ["raw", "varm", _] => false,
            [mapping, _] if MAPPINGS.contains(&mapping) => {
                ensure!(
                    self.anndata.find(mapping)?.is_none_or(|node| node.kind() == NodeKind::Group),
                    Convention,
                    "before anndata 0.7, `{mapping}` was one dataset, which cannot be added to; \
                     save the file again with anndata, or `write` under `uns/`"
                );
                false
            }
            _ => return Err(refuse_stray()),
        };
        let [rows, columns] = self.frames().map(|name| {
            name.filter(|_| !is_free).map(|name| frame::len(&self.anndata, name)).transpose()
        });
        let columns = columns?;
        let room = rows?.map(|rows| Room { extents: (rows, columns), takes_text: false });
        let missing = site.parents().into_iter().filter(|(_, exists)| !exists);
        Ok(Target {
            room,
            parents: missing.map(|(path, _)| path).collect(),
            ..Target::new(&AnnData)
        })
    }
}

impl Convention for AnnData {
    fn format(&self) -> Format {
        Format::AnnData
    }

    fn dense_layout(&self, element: &ElementType, _: Order) -> Result<DenseLayout> {
        Ok(native::dense_layout(element, Order::RowMajor))
    }

    fn finish_dense(
        &self,
        dataset: Node,
        layout: &DenseLayout,
        shape: &[usize],
        _: bool,
    ) -> Result<Node> {
        let encoding = match shape {
            _ if !layout.element.is_number() => "rec-array",
            [] => "numeric-scalar",
            _ => "array",
        };
        mark(&dataset, encoding).map(|()| dataset)
    }

    fn sparse_layout(
        &self,
        element: &ElementType,
        orientation: Orientation,
        largest: usize,
    ) -> Result<SparseLayout> {
        ensure!(
            element.is_number(),
            Convention,
            "scipy's sparse matrices hold numbers, not {element}"
        );
        let element = if *element == ElementType::F16 { &ElementType::F32 } else { element };
        // anndata hands the arrays to scipy as they are, and scipy needs one signed type for both.
        let (index, limit, holder) = match i32::try_from(largest) {
            Ok(_) => (ElementType::I32, i32::MAX as u64, "AnnData with int32 indices"),
            Err(_) => (ElementType::I64, i64::MAX as u64, "AnnData"),
        };
        Ok(SparseLayout {
            orientation,
            pointer: index.clone(),
            index,
            limits: SparseLimits::all(limit),
            holder,
            ..native::sparse_layout(element)
        })
    }

    fn finish_sparse(
        &self,
        group: &Node,
        layout: &SparseLayout,
        shape: [usize; 2],
        _: usize,
    ) -> Result<()> {
        mark(group, layout.orientation.lanes_first(["csr_matrix", "csc_matrix"])[0])?;
        write_attribute(group, "shape", &View::from_slice(&shape.map(|extent| extent as i64)))
    }

    fn mark_group(&self, group: &Node) -> Result<()> {
        if is_element(group)? { Ok(()) } else { mark(group, "dict") }
    }

    fn write_text(
        &self,
        file: &Node,
        strings: &[&str],
        shape: &[usize],
        storage: &Storage,
    ) -> Result<Node> {
        let dataset = write_text(file, strings, shape, TextStyle::Variable, storage)?;
        mark(&dataset, if shape.is_empty() { "string" } else { "string-array" }).map(|()| dataset)
    }
}

impl WholeFile for AnnData {
    fn main_name(&self) -> Option<&'static str> {
        Some(MAIN)
    }

    fn complete(&self, root: &Node, contents: &Contents) -> Result<()> {
        for (axis, labels) in contents.labels.iter().enumerate() {
            let (group, [ids, types, genomes]) = (root.create_group(FRAMES[axis])?, frame::LABELS);
            let names = labels.names_or_default(contents.shape[axis]);
            group.link(frame::INDEX, &contents.write_strings(self, root, &names)?)?;
            let mut keys = Vec::new();
            for (key, strings) in labels.keyed([None, Some(ids), Some(types), Some(genomes)]) {
                let Some(key) = key else { continue };
                group.link(key, &contents.write_strings(self, root, strings)?)?;
                keys.push(key);
            }
            let spec = ArraySpec::for_strings(&keys, &[keys.len()], TextStyle::Variable);
            Array::create_attribute(&group, frame::COLUMN_ORDER, &spec)?.write_strings(
                &[0],
                &spec.shape,
                &keys,
            )?;
            set_text_attribute(&group, frame::INDEX, frame::INDEX, TextStyle::Variable)?;
            mark(&group, "dataframe")?;
        }
        MAPPINGS.iter().try_for_each(|name| self.mark_group(&root.create_group(name)?))?;
        mark(root, "anndata")
    }
}
