//! Finds what the file around a new object asks of it.

use std::cell::Cell;

use super::header::declared_format;
use super::site::Site;
use super::{Convention, Format, anndata, julia, loom, matlab, native, seurat};
use crate::error::{Tuple, ensure};
use crate::place::Place;
use crate::raw::Node;
use crate::{ElementType, Result};

/// The convention of a place in a file, and what fits there.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub convention: &'static dyn Convention,
    pub(super) room: Option<Room>,
    /// The groups that the convention must mark once the object is linked below them.
    pub(super) parents: Vec<String>,
    /// What the object that has the name now keeps elsewhere in the file.
    pub(super) old_parts: Vec<String>,
}

/// A place for an array whose axes follow those of the file's main matrix.
#[derive(Clone, Debug)]
pub(super) struct Room {
    /// The extent of the first axis, and of the second if the array must have just two.
    pub extents: (usize, Option<usize>),
    pub takes_text: bool,
}

impl Target {
    pub fn new(convention: &'static dyn Convention) -> Self {
        Self { convention, room: None, parents: Vec::new(), old_parts: Vec::new() }
    }

    /// The target for `name` below `parent`, or the reason why the file's format has no such place.
    pub fn find(parent: &Node, name: &str) -> Result<Self> {
        let identity = parent.identity()?;
        let site = Site::below(parent, identity, name)?;
        match declared_format(parent, identity)? {
            Some(Format::Matlab) => return matlab::target(site.as_ref(), name),
            Some(format) => return julia::target(format),
            None => {}
        }
        if site.is_none() && anndata::is_element(parent)? {
            return Ok(Self::new(&anndata::AnnData));
        }
        // These look at the file only if the path has one of their format's own names.
        if let Some(site) = &site {
            if let Some(slot) = anndata::Slot::of(site) {
                return slot.target(site);
            }
            if let Some(target) = loom::target(site)? {
                return Ok(target);
            }
            ensure!(
                !seurat::holds(site),
                Convention,
                "h5la does not add to h5Seurat's own groups; `Export` writes a file that Seurat can import"
            );
        }
        // What is left is a name that neither AnnData nor Loom has a place for. A file that has
        // taken such a name once need not be searched again.
        thread_local!(static PLAIN_FILE: Cell<Option<u64>> = const { Cell::new(None) });
        if PLAIN_FILE.get() != Some(identity.file) {
            let root = Site::root(parent);
            match (anndata::is_file(&root), site) {
                (true, None) => return Ok(Self::new(&anndata::AnnData)),
                (true, Some(_)) => return Err(anndata::refuse_stray()),
                (false, _) if loom::is_file(&root) => return Err(loom::refuse_stray()),
                (false, _) => PLAIN_FILE.set(Some(identity.file)),
            }
        }
        Ok(Self::new(&native::Native))
    }

    /// The same place for an AnnData element, unless it is in a file of another format.
    pub fn for_anndata_element(self) -> Result<Self> {
        let format = self.convention.format();
        ensure!(
            matches!(format, Format::H5la | Format::AnnData),
            Convention,
            "{format} files have no place for an AnnData element; `write` follows their own conventions"
        );
        Ok(Self { convention: &anndata::AnnData, ..self })
    }

    /// Checks that an array fits the place.
    pub fn check(&self, shape: &[usize], element: &ElementType) -> Result<()> {
        let Some(Room { extents, takes_text }) = self.room else { return Ok(()) };
        ensure!(
            element.is_number() || (takes_text && *element == ElementType::Text),
            Convention,
            "the file's format keeps numbers here, not {element}"
        );
        let (fits, expected) = match extents {
            (rows, Some(columns)) => {
                (shape == [rows, columns], format!("shape ({rows}, {columns})"))
            }
            (rows, None) => (shape.first() == Some(&rows), format!("{rows} rows")),
        };
        ensure!(
            fits,
            Shape,
            "expected {expected} to match the rest of the file, found shape {}",
            Tuple(shape)
        );
        Ok(())
    }

    /// Makes an unnamed group, and has `fill` write its members.
    pub fn write_group(&self, file: &Node, fill: impl FnOnce(&Node) -> Result<()>) -> Result<Node> {
        ensure!(
            self.room.is_none(),
            Convention,
            "the file's format keeps an array here, not a group"
        );
        let group = file.unnamed_group()?;
        // The mark tells `find` the convention of the members, as the group has no place yet.
        self.convention.mark_group(&group)?;
        fill(&group)?;
        self.convention.mark_group(&group).map(|()| group)
    }

    /// Gives the object its name, and tidies up around it.
    pub fn commit(&self, place: &Place, object: &Node) -> Result<()> {
        place.commit(object)?;
        let file = place.parent();
        let mark = |path: &String| self.convention.mark_group(&file.open(path)?);
        let unlink = |path: &String| file.unlink(path);
        let marked = self.parents.iter().try_for_each(mark);
        marked
            .and_then(|()| self.old_parts.iter().try_for_each(unlink))
            .map_err(|error| place.locate(error))
    }
}

/// Refuses a name at which a layout of the caller's own would break a foreign file's conventions.
pub fn check_own_layout(parent: &Node, name: &str) -> Result<()> {
    let format = Target::find(parent, name)?.convention.format();
    ensure!(
        format == Format::H5la,
        Convention,
        "{format} files have no place for this layout; use a file of its own, or `write` a matrix"
    );
    Ok(())
}
