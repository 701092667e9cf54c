//! Writes a string as a char array, and a list of them as cells.

use super::write::{mark, marks, write_empty};
use super::{CLASS, EMPTY, REFS};
use crate::error::ensure;
use crate::formats::metadata::text_attribute;
use crate::formats::native;
use crate::raw::{Mark, Node, NodeKind, Reference};
use crate::transfer::{Storage, View};
use crate::{ElementType, Order, Result, dense, limits};

/// Roughly what a cell's header and name take in the file.
const CELL_BYTES: usize = 400;

pub(super) fn write_char(file: &Node, text: &str) -> Result<Node> {
    write_marked_char(file, text, &marks("char")?)
}

fn write_marked_char(file: &Node, text: &str, marks: &[Mark]) -> Result<Node> {
    if text.is_empty() {
        return write_empty(file, &[0, 0], "char");
    }
    ensure!(!text.contains('\0'), InvalidInput, "h5la's strings cannot hold NUL, as {text:?} does");
    let units: Vec<u16> = text.encode_utf16().collect();
    let layout = native::dense_layout(&ElementType::U16, Order::ColumnMajor);
    let row = View::from_slice(&units).with_unit_axis(0);
    let dataset = dense::write(file, &row, &layout, &Storage::default(), None)?;
    marks.iter().try_for_each(|mark| mark.put_on(&dataset)).map(|()| dataset)
}

/// A cell is named for its address, so that a reference to it leads to its name with no search.
fn cell_name(cell: Reference) -> String {
    format!("h5la_{:x}", cell.address())
}

/// A row of cells refers to one dataset for each, and those need names to stay in the file.
pub(super) fn write_cells(file: &Node, strings: &[&str]) -> Result<Node> {
    if strings.is_empty() {
        return write_empty(file, &[1, 0], "cell");
    }
    file.secure_room(strings.iter().map(|text| (CELL_BYTES + 2 * text.len()) as u64).sum())?;
    let path = format!("/{REFS}");
    let old = file.find(&path)?;
    let contents = old.clone().map_or_else(|| file.unnamed_group(), Ok)?;
    let (marks, mut names) = (marks("char")?, Vec::new());
    let mut write = || {
        let mut references = Vec::with_capacity(strings.len());
        for string in strings {
            let cell = write_marked_char(file, string, &marks)?;
            let reference = cell.reference()?;
            let mut name = cell_name(reference);
            // A tool that repacks the file moves the cells, and keeps their names.
            while let Err(failure) = contents.link(&name, &cell) {
                if !contents.contains(&name)? {
                    return Err(failure);
                }
                name.push('_');
            }
            names.push(name);
            references.push(reference);
        }
        let dataset = file.write_references(&references)?;
        mark(&dataset, "cell")?;
        if old.is_none() {
            file.link(&path, &contents)?;
        }
        Ok(dataset)
    };
    write().or_else(|failure| {
        names.iter().try_for_each(|name| contents.unlink(name)).and(Err(failure))
    })
}

/// The paths of the cells that h5la wrote for a variable. MATLAB's own may be shared.
pub(super) fn own_cells(variable: &Node) -> Result<Vec<String>> {
    let mut cells = Vec::new();
    collect_cells(variable, 0, &mut cells)?;
    cells.sort();
    cells.dedup();
    Ok(cells)
}

fn collect_cells(variable: &Node, depth: usize, cells: &mut Vec<String>) -> Result<()> {
    if variable.identity()?.links > 1 || depth > limits::GROUP_DEPTH {
        return Ok(());
    }
    match text_attribute(variable, CLASS)?.as_deref() {
        Some("cell") if !variable.has_attribute(EMPTY)? => {
            for reference in variable.references(None)? {
                let path = format!("/{REFS}/{}", cell_name(reference));
                if variable.find(&path)?.map(|cell| cell.reference()).transpose()?
                    == Some(reference)
                {
                    cells.push(path);
                }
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
