//! Writes MATLAB's variables and files as MATLAB itself does.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use hdf5_metno::types::{FixedAscii, VarLenArray};

use super::{CLASS, CLASSES, EMPTY, REFS, SIGNATURE, SPARSE, SPARSE_NAMES, SPELLING};
use crate::dense::{self, DenseLayout, Form};
use crate::error::{ensure, error};
use crate::formats::convention::write_dataset;
use crate::formats::metadata::{
    set_scalar_attribute, set_text_attribute, text_attribute, write_extents,
};
use crate::formats::site::Site;
use crate::formats::{
    Contents, Convention, Format, Settings, Target, WholeFile, as_matrix, native,
};
use crate::raw::{Identity, Node, NodeKind};
use crate::sparse::{SparseLayout, SparseLimits};
use crate::transfer::{Compression, Storage, View};
use crate::{ElementType, Order, Orientation, Result, TextStyle, limits};

/// `namelengthmax`, before R2025a.
const LONGEST_NAME: usize = 63;

/// How the names of h5la's cells begin.
const CELL_PREFIX: &str = "h5la";

#[derive(Debug)]
pub(in crate::formats) struct Matlab;

fn check_name(name: &str) -> Result<()> {
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
        && name.len() <= LONGEST_NAME;
    ensure!(
        is_valid,
        Convention,
        "a MATLAB name is a letter followed by letters, digits or `_`, {LONGEST_NAME} at most; {name:?} is not"
    );
    Ok(())
}

/// A path leads through structs. Below a group that is still being built, there is no site.
pub(in crate::formats) fn target(site: Option<&Site>, name: &str) -> Result<Target> {
    let Some(site) = site else { return check_name(name).map(|()| Target::new(&Matlab)) };
    let parts = site.parts();
    parts.iter().try_for_each(|name| check_name(name))?;
    for len in 1..parts.len() {
        let Some(parent) = site.probe(&parts[..len]) else { break };
        ensure!(
            is_single_struct(&parent)?,
            Convention,
            "h5la cannot add a field to {:?}; `write` a variable of its own",
            parts[len - 1]
        );
    }
    // Strings that cannot be found cost only their space.
    let old_parts = site.probe(&parts).and_then(|old| own_cells(&old).ok());
    let old_parts =
        old_parts.filter(|cells| !cells.is_empty() && !site.is_soft_link()).unwrap_or_default();
    Ok(Target {
        parents: site.parents().into_iter().map(|(path, _)| path).collect(),
        old_parts,
        ..Target::new(&Matlab)
    })
}

/// The fields of an array of structs are references, which have no class.
fn is_single_struct(node: &Node) -> Result<bool> {
    if node.kind() != NodeKind::Group || text_attribute(node, CLASS)?.as_deref() != Some("struct") {
        return Ok(false);
    }
    node.member_names()?.first().map_or(Ok(true), |field| node.open(field)?.has_attribute(CLASS))
}

/// The paths of the cells that h5la wrote for a variable. MATLAB's own may be shared.
fn own_cells(variable: &Node) -> Result<Vec<String>> {
    let mut cells = HashSet::new();
    collect_cells(variable, 0, &mut cells)?;
    if cells.is_empty() {
        return Ok(Vec::new());
    }
    let contents = variable.open(&format!("/{REFS}"))?;
    let is_own = |name: &String| {
        let identity = || contents.open(name).and_then(|cell| cell.identity());
        name.starts_with(CELL_PREFIX) && identity().is_ok_and(|cell| cells.contains(&cell))
    };
    Ok(contents
        .member_names()?
        .into_iter()
        .filter(is_own)
        .map(|name| format!("/{REFS}/{name}"))
        .collect())
}

fn collect_cells(variable: &Node, depth: usize, cells: &mut HashSet<Identity>) -> Result<()> {
    if variable.identity()?.links > 1 || depth > limits::GROUP_DEPTH {
        return Ok(());
    }
    match text_attribute(variable, CLASS)?.as_deref() {
        Some("cell") if !variable.has_attribute(EMPTY)? => {
            for reference in variable.references(None)? {
                cells.insert(variable.dereference(reference)?.identity()?);
            }
        }
        Some("struct") if variable.kind() == NodeKind::Group => {
            for (field, _) in variable.links()?.iter().filter(|(_, is_hard)| *is_hard) {
                collect_cells(&variable.open(field)?, depth + 1, cells)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn class_of(element: &ElementType) -> Result<&'static str> {
    let real = element.complex_part().unwrap_or_else(|| element.clone());
    let class = CLASSES.into_iter().find(|(_, own)| *own == real).map(|(class, _)| class);
    class.ok_or_else(|| error!(Convention, "MATLAB's arrays hold numbers, not {element}"))
}

fn mark(node: &Node, class: &str) -> Result<()> {
    set_text_attribute(node, CLASS, class, TextStyle::Fixed { utf8: false, terminated: true })?;
    match class {
        "logical" => set_scalar_attribute(node, "MATLAB_int_decode", 1i32),
        "char" => set_scalar_attribute(node, "MATLAB_int_decode", 2i32),
        _ => Ok(()),
    }
}

/// Brings a struct's list of its fields up to date. Readers see only the fields that it has.
fn list_fields(group: &Node) -> Result<()> {
    const FIELDS: &str = "MATLAB_fields";
    /// More do not fit in an attribute, and MATLAB then does without the list.
    const MOST: usize = 4000;
    type Name = VarLenArray<FixedAscii<1>>;
    let (location, mut fields) = (group.to_location()?, group.member_names()?);
    if group.has_attribute(FIELDS)? {
        let spell =
            |name: &Name| name.iter().map(FixedAscii::as_bytes).collect::<Vec<_>>().concat();
        let listed = location.attr(FIELDS)?.read_raw::<Name>()?;
        let order: HashMap<Vec<u8>, usize> = listed.iter().map(spell).zip(0..).collect();
        fields.sort_by_key(|field| order.get(field.as_bytes()).copied().unwrap_or(usize::MAX));
        group.delete_attribute(FIELDS)?;
    }
    let letters = |field: &String| {
        let letters = field.as_bytes().chunks(1).map(|byte| FixedAscii::from_ascii(byte).ok());
        letters.collect::<Option<Vec<_>>>().map(|letters| Name::from_slice(&letters))
    };
    let names: Vec<Name> = fields.iter().filter_map(letters).collect();
    if (1..=MOST).contains(&names.len()) {
        location.new_attr_builder().with_data(&names).create(FIELDS)?;
    }
    Ok(())
}

/// An empty array is stored as its size.
fn write_empty(file: &Node, size: &[usize], class: &str) -> Result<Node> {
    let dataset = write_extents(file, size, ElementType::U64)?;
    set_scalar_attribute(&dataset, EMPTY, 1u8)?;
    mark(&dataset, class).map(|()| dataset)
}

fn write_char(file: &Node, text: &str) -> Result<Node> {
    if text.is_empty() {
        return write_empty(file, &[0, 0], "char");
    }
    ensure!(!text.contains('\0'), InvalidInput, "h5la's strings cannot hold NUL, as {text:?} does");
    let units: Vec<u16> = text.encode_utf16().collect();
    let layout = native::dense_layout(&ElementType::U16, Order::ColumnMajor);
    let row = View::from_slice(&units).with_unit_axis(0);
    let dataset = dense::write(file, &row, &layout, &Storage::default(), None)?;
    mark(&dataset, "char").map(|()| dataset)
}

/// A row of cells refers to one dataset for each, and those need names to stay in the file.
fn write_cells(file: &Node, strings: &[&str]) -> Result<Node> {
    if strings.is_empty() {
        return write_empty(file, &[1, 0], "cell");
    }
    let path = format!("/{REFS}");
    let old = file.find(&path)?;
    let contents = old.clone().map_or_else(|| file.unnamed_group(), Ok)?;
    let (mut number, mut names) = (contents.to_group()?.len(), Vec::new());
    let mut write = || {
        let mut references = Vec::with_capacity(strings.len());
        for string in strings {
            let cell = write_char(file, string)?;
            while contents.contains(&format!("{CELL_PREFIX}{number}"))? {
                number += 1;
            }
            contents.link(&format!("{CELL_PREFIX}{number}"), &cell)?;
            names.push(number);
            number += 1;
            references.push(cell.reference()?);
        }
        let dataset = file.write_references(&references)?;
        mark(&dataset, "cell")?;
        if old.is_none() {
            file.link(&path, &contents)?;
        }
        Ok(dataset)
    };
    write().or_else(|failure| {
        names
            .iter()
            .try_for_each(|number| contents.unlink(&format!("{CELL_PREFIX}{number}")))
            .and(Err(failure))
    })
}

impl Convention for Matlab {
    fn format(&self) -> Format {
        Format::Matlab
    }

    fn keeps_text_aside(&self) -> bool {
        true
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
