//! AnnData and MuData: row-major matrices of observations by variables, between two data frames.

mod frame;
mod write;

pub(super) use self::write::{AnnData, refuse_stray};
use super::field::field_names;
use super::metadata::text_attribute;
use super::site::Site;
use super::{Role, Table, scipy};
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;
use crate::{ElementType, Orientation, Result};

pub(super) const MAIN: &str = "X";

const ENCODING: &str = "encoding-type";

/// The data frames of the observations and of the variables.
const FRAMES: [&str; 2] = ["obs", "var"];

/// The members of an AnnData that map keys to elements.
const MAPPINGS: [&str; 6] = ["layers", "obsm", "varm", "obsp", "varp", "uns"];

/// Its other members, with those of MuData and of versions before 0.7.
const MEMBERS: [&str; 10] =
    [MAIN, "obs", "var", "raw", "raw.X", "raw.var", "raw.varm", "mod", "obsmap", "varmap"];

fn is_member_name(name: &str) -> bool {
    MEMBERS.contains(&name) || MAPPINGS.contains(&name)
}

/// A place within an AnnData, which may be a file, a modality of a MuData, or any other group.
pub(super) struct Slot<'a> {
    anndata: Node,
    /// The names that lead from the AnnData to the place.
    within: Vec<&'a str>,
}

impl<'a> Slot<'a> {
    /// Looks at the file only where the path has one of AnnData's own names.
    pub fn of(site: &'a Site) -> Option<Self> {
        let parts = site.parts();
        let mut depths = (0..parts.len()).rev().filter(|&depth| is_member_name(parts[depth]));
        depths.find_map(|depth| Self::at(site, depth))
    }

    fn at(site: &'a Site, depth: usize) -> Option<Self> {
        let mut parts = site.parts();
        let within = parts.split_off(depth);
        let anndata = site.probe(&parts).filter(|group| is_anndata(group).unwrap_or(false))?;
        Some(Self { anndata, within })
    }

    /// The data frames that the first two axes follow. Before 0.7, a whole mapping was one dataset.
    fn frames(&self) -> [Option<&'static str>; 2] {
        let [obs, var] = FRAMES.map(Some);
        match self.within[..] {
            [MAIN] | ["layers", _] => [obs, var],
            ["raw", MAIN] => [obs, Some("raw/var")],
            ["raw.X"] => [obs, Some("raw.var")],
            ["obsm" | "obs" | "obsmap"] | ["obsm" | "obs" | "obsmap", _] => [obs, None],
            ["varm" | "var" | "varmap"] | ["varm" | "var" | "varmap", _] => [var, None],
            ["raw", "varm", _] => [Some("raw/var"), None],
            ["raw.varm"] | ["raw.varm", _] => [Some("raw.var"), None],
            ["obsp", _] => [obs, obs],
            ["varp", _] => [var, var],
            // Where scanpy kept its graphs before there was `obsp`.
            ["uns", "neighbors", "distances" | "connectivities"] => [obs, obs],
            _ => [None, None],
        }
    }

    pub fn frame_path(&self, axis: usize) -> Result<Option<String>> {
        let frame = self.frames().get(axis).copied().flatten();
        frame.map(|name| Ok(format!("{}/{name}", self.anndata.path()?))).transpose()
    }

    pub fn table(&self, axis: usize) -> Result<Table> {
        let frame = self.frames().get(axis).copied().flatten();
        frame.map_or_else(|| Ok(Table::default()), |name| frame::table(&self.anndata, name))
    }
}

/// Whether the root of the file is an AnnData.
pub(super) fn is_file(site: &Site) -> bool {
    Slot::at(site, 0).is_some()
}

fn is_anndata(group: &Node) -> Result<bool> {
    let is_frame = |name| {
        let Some(frame) = group.find(name)? else { return Ok(false) };
        if frame.kind() == NodeKind::Group {
            return frame.has_attribute(frame::INDEX);
        }
        let rows = Array::open(frame)?;
        let (ElementType::Compound(row), [_]) = (rows.element_type(), rows.shape()) else {
            return Ok(false);
        };
        Ok(row
            .fields
            .first()
            .is_some_and(|index| index.name == "index" || index.element == ElementType::Text))
    };
    Ok(is_frame(FRAMES[0])? && is_frame(FRAMES[1])?)
}

pub(super) fn is_element(node: &Node) -> Result<bool> {
    node.has_attribute(ENCODING)
}

pub(super) fn sparse(group: &Node) -> Result<Option<([usize; 2], Orientation)>> {
    let orientation = match text_attribute(group, ENCODING)?.as_deref() {
        Some("csr_matrix") => Orientation::Rows,
        Some("csc_matrix") => Orientation::Columns,
        _ => return Ok(None),
    };
    Ok(Some((scipy::shape(group)?, orientation)))
}

pub(super) fn marked_role(node: &Node) -> Result<Option<Role>> {
    Ok(match text_attribute(node, ENCODING)?.as_deref() {
        Some("csr_matrix" | "csc_matrix") => Some(Role::Values),
        // Python's `None` is a dataset of floats that has no shape.
        Some("dataframe" | "categorical" | "awkward-array" | "null") => Some(Role::Other),
        Some(encoding) if encoding.starts_with("nullable-") => Some(Role::Other),
        _ => None,
    })
}

/// The roles that follow from the place alone, in files from before anndata marked its elements.
pub(super) fn placed_role(node: &Node, site: &Site) -> Result<Option<Role>> {
    Ok(match Slot::of(site).as_ref().map(|slot| &slot.within[..]) {
        Some(["obs" | "var" | "raw.var" | "obsmap" | "varmap"] | ["raw", "var"]) => {
            Some(Role::Other)
        }
        Some(["obsm" | "varm" | "raw.varm"]) if node.kind() == NodeKind::Dataset => {
            Some(Role::Fields(field_names(&Array::open(node.clone())?)))
        }
        _ => None,
    })
}
