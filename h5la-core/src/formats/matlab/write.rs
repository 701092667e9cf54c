//! Writes MATLAB's variables and files as MATLAB itself does.

use std::borrow::Cow;

use super::place::{check_name, list_fields};
use super::write_text::{write_cells, write_char};
use super::{CLASS, CLASSES, EMPTY, SIGNATURE, SPARSE, SPARSE_NAMES, SPELLING};
use crate::dense::{DenseLayout, Form};
use crate::error::{ensure, error};
use crate::formats::convention::write_dataset;
use crate::formats::metadata::{set_scalar_attribute, write_extents};
use crate::formats::{Contents, Convention, Format, Settings, WholeFile, as_matrix, native};
use crate::raw::{Mark, Node};
use crate::sparse::{SparseLayout, SparseLimits};
use crate::transfer::{Compression, Storage, View};
use crate::{ElementType, Order, Orientation, Result};

#[derive(Debug)]
pub(in crate::formats) struct Matlab;

fn class_of(element: &ElementType) -> Result<&'static str> {
    let real = element.complex_part().unwrap_or_else(|| element.clone());
    let class = CLASSES.into_iter().find(|(_, own)| *own == real).map(|(class, _)| class);
    class.ok_or_else(|| error!(Convention, "MATLAB's arrays hold numbers, not {element}"))
}

/// The attributes that give a variable its class.
pub(super) fn marks(class: &str) -> Result<Vec<Mark>> {
    let decoding = match class {
        "logical" => Some(1),
        "char" => Some(2),
        _ => None,
    };
    let decoding = decoding.map(|code| Mark::integer("MATLAB_int_decode", code));
    [Mark::ascii(CLASS, class)].into_iter().chain(decoding).collect()
}

pub(super) fn mark(node: &Node, class: &str) -> Result<()> {
    marks(class)?.iter().try_for_each(|mark| mark.put_on(node))
}

/// An empty array is stored as its size.
pub(super) fn write_empty(file: &Node, size: &[usize], class: &str) -> Result<Node> {
    let dataset = write_extents(file, size, ElementType::U64)?;
    set_scalar_attribute(&dataset, EMPTY, 1u8)?;
    mark(&dataset, class).map(|()| dataset)
}

impl Convention for Matlab {
    fn format(&self) -> Format {
        Format::Matlab
    }

    fn settings<'a>(&self, chosen: &'a Settings) -> Result<Cow<'a, Settings>> {
        let is_readable = matches!(chosen.storage.compression, None | Some(Compression::Gzip(_)));
        ensure!(is_readable, Convention, "MATLAB's `load` has no compressor but `gzip`");
        Ok(Cow::Borrowed(chosen))
    }

    fn check_rank(&self, rank: usize) -> Result<()> {
        ensure!(rank >= 2, Convention, "MATLAB's arrays have two axes or more; a vector is n x 1");
        Ok(())
    }

    fn dense_layout(&self, element: &ElementType, _: Order) -> Result<DenseLayout> {
        let element = if *element == ElementType::F16 { ElementType::F32 } else { element.clone() };
        class_of(&element)?;
        Ok(DenseLayout { order: Order::ColumnMajor, element, spelling: SPELLING })
    }

    fn finish_dense(
        &self,
        dataset: Node,
        layout: &DenseLayout,
        shape: &[usize],
        _: bool,
    ) -> Result<Node> {
        let class = class_of(&layout.element)?;
        if shape.contains(&0) {
            return write_empty(&dataset, shape, class);
        }
        mark(&dataset, class).map(|()| dataset)
    }

    fn sparse_layout(
        &self,
        element: &ElementType,
        _: Orientation,
        _: usize,
    ) -> Result<SparseLayout> {
        let element = match element {
            ElementType::Bool => ElementType::Bool,
            ElementType::ComplexF32 | ElementType::ComplexF64 => ElementType::ComplexF64,
            real if real.is_number() => ElementType::F64,
            other => {
                return Err(error!(
                    Convention,
                    "MATLAB's sparse matrices hold numbers, not {other}"
                ));
            }
        };
        Ok(SparseLayout {
            orientation: Orientation::Columns,
            names: SPARSE_NAMES,
            element,
            index: ElementType::U64,
            pointer: ElementType::U64,
            spelling: SPELLING,
            limits: SparseLimits::all((1 << 48) - 1),
            holder: "MATLAB",
        })
    }

    fn finish_sparse(
        &self,
        group: &Node,
        layout: &SparseLayout,
        shape: [usize; 2],
        entries: usize,
    ) -> Result<()> {
        if entries == 0 {
            SPARSE_NAMES[..2].iter().try_for_each(|name| group.unlink(name))?;
        }
        mark(group, class_of(&layout.element)?)?;
        set_scalar_attribute(group, SPARSE, shape[0] as u64)
    }

    fn mark_group(&self, group: &Node) -> Result<()> {
        if !group.has_attribute(CLASS)? {
            mark(group, "struct")?;
        }
        list_fields(group)
    }

    fn write_dense(
        &self,
        file: &Node,
        values: &View,
        form: &Form,
        settings: &Settings,
    ) -> Result<Node> {
        let mut settings = settings.clone();
        let values = match values.shape() {
            [] => values.clone().with_shape(&[1, 1]),
            [_] => as_matrix(values, form)?,
            _ => return write_dataset(self, file, values, form, &settings),
        };
        // The chunk shape was meant for fewer axes.
        settings.storage.chunk = settings.storage.chunk.map(|chunk| vec![View::len_of(&chunk); 2]);
        write_dataset(self, file, &values, form, &settings)
    }

    fn write_text(
        &self,
        file: &Node,
        strings: &[&str],
        shape: &[usize],
        _: &Storage,
    ) -> Result<Node> {
        if shape.is_empty() { write_char(file, strings[0]) } else { write_cells(file, strings) }
    }
}

impl WholeFile for Matlab {
    fn check(&self, contents: &Contents) -> Result<()> {
        check_name(&contents.name)?;
        contents.labels.iter().enumerate().try_for_each(|(axis, labels)| {
            labels
                .keyed(native::label_names(&contents.name, axis))
                .try_for_each(|(name, _)| check_name(&name))
        })
    }

    fn complete(&self, root: &Node, contents: &Contents) -> Result<()> {
        native::write_labels(self, root, contents)
    }

    /// 116 bytes of text, an offset that is not in use, the version, and a mark of byte order.
    fn user_block(&self) -> Option<[u8; 512]> {
        let text = format!("{} MAT-file, Platform: h5la HDF5 schema 1.00 .", SIGNATURE.0);
        let mut block = [0; 512];
        block[..116].copy_from_slice(format!("{text:116}").as_bytes());
        block[124..128].copy_from_slice(b"\x00\x02IM");
        Some(block)
    }
}
