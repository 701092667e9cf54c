//! Objects and the links between them.

use std::cell::Cell;
use std::ffi::{c_char, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::{mem, ptr};

use hdf5_metno::{self as hdf5, globals};
use hdf5_metno_sys::h5::herr_t;
use hdf5_metno_sys::h5g::H5Gcreate_anon;
use hdf5_metno_sys::h5i::{H5I_type_t, H5Iget_type, hid_t};
use hdf5_metno_sys::h5l::{H5Ldelete, H5Lexists, H5Lmove};
use hdf5_metno_sys::h5o::{H5Odecr_refcount, H5Oincr_refcount, H5Olink, H5Oopen};
use hdf5_metno_sys::h5p::*;
use hdf5_metno_sys::h5t::H5T_cset_t;

use super::{Id, c_name, call, locked, query};
use crate::error::{ensure, error};
use crate::{Error, Result};

/// An open group, dataset or named type.
#[derive(Clone, Debug)]
pub struct Node {
    /// Counted here, as a call into libhdf5 for each clone would show on small matrices.
    pub(super) id: Arc<Id>,
    allow_external: bool,
    /// For an object that was made without a name: whether it still has none.
    is_unnamed: Option<Arc<AtomicBool>>,
}

/// What a [`Node`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// A group, or a file as its root group.
    Group,
    /// A dataset.
    Dataset,
    /// A named type, or an object that has been closed.
    Other,
}

thread_local!(static MET_EXTERNAL_LINK: Cell<bool> = const { Cell::new(false) });

extern "C" fn refuse_external_link(
    _parent_file: *const c_char,
    _parent_group: *const c_char,
    _child_file: *const c_char,
    _child_object: *const c_char,
    _flags: *mut c_uint,
    _access: hid_t,
    _data: *mut c_void,
) -> herr_t {
    MET_EXTERNAL_LINK.set(true);
    -1
}

/// Property lists are made once: making one costs as much as writing a small matrix.
struct Lists {
    internal_links: hid_t,
    ascii_link: hid_t,
    utf8_link: hid_t,
    new_group: hid_t,
}

static LISTS: LazyLock<Result<Lists>> = LazyLock::new(|| {
    let internal_links = call!(H5Pcreate(*globals::H5P_LINK_ACCESS))?;
    call!(H5Pset_elink_cb(internal_links, Some(refuse_external_link), ptr::null_mut()))?;
    let link = |encoding| {
        let list = call!(H5Pcreate(*globals::H5P_LINK_CREATE))?;
        call!(H5Pset_create_intermediate_group(list, 1))?;
        call!(H5Pset_char_encoding(list, encoding)).map(|_| list)
    };
    let (ascii_link, utf8_link) =
        (link(H5T_cset_t::H5T_CSET_ASCII)?, link(H5T_cset_t::H5T_CSET_UTF8)?);
    let new_group = call!(H5Pcreate(*globals::H5P_GROUP_CREATE))?;
    call!(H5Pset_obj_track_times(new_group, 0))?;
    Ok(Lists { internal_links, ascii_link, utf8_link, new_group })
});

fn lists() -> Result<&'static Lists> {
    // Taking the lock first keeps one order between it and the cell's own.
    locked(|| LISTS.as_ref().map_err(Error::clone))
}

/// A name marked as UTF-8 makes libhdf5 convert a group of the oldest format, and never free its
/// symbol table. So only the names that need the mark get it.
fn new_link(name: &str) -> Result<hid_t> {
    lists().map(|lists| if name.is_ascii() { lists.ascii_link } else { lists.utf8_link })
}

impl Node {
    /// The node for a file, group or dataset of hdf5-metno.
    pub fn new(location: &hdf5::Location) -> Self {
        Self { id: Id::shared(location.id()).into(), allow_external: false, is_unnamed: None }
    }

    /// Sets whether this node, and all opened through it, may lead to other files.
    #[must_use]
    pub fn allow_external(self, allow_external: bool) -> Self {
        Self { allow_external, ..self }
    }

    pub(crate) fn allows_external(&self) -> bool {
        self.allow_external
    }

    pub(super) fn adopt(&self, id: hid_t) -> Self {
        Self { id: Id(id).into(), allow_external: self.allow_external, is_unnamed: None }
    }

    /// A node for an identifier that someone else holds.
    pub(super) fn share(&self, id: hid_t) -> Self {
        Self { id: Id::shared(id).into(), allow_external: self.allow_external, is_unnamed: None }
    }

    pub(super) fn adopt_unnamed(&self, id: hid_t) -> Self {
        Self { is_unnamed: Some(Arc::new(true.into())), ..self.adopt(id) }
    }

    /// What the node is.
    pub fn kind(&self) -> NodeKind {
        match query!(H5Iget_type(self.id.0)) {
            H5I_type_t::H5I_FILE | H5I_type_t::H5I_GROUP => NodeKind::Group,
            H5I_type_t::H5I_DATASET => NodeKind::Dataset,
            _ => NodeKind::Other,
        }
    }

    /// The node as hdf5-metno's group.
    pub fn to_group(&self) -> Result<hdf5::Group> {
        ensure!(self.kind() == NodeKind::Group, Type, "expected a group, found a dataset");
        Ok(self.to_location()?.as_group()?)
    }

    /// The node as hdf5-metno's location.
    pub fn to_location(&self) -> Result<hdf5::Location> {
        let id = mem::ManuallyDrop::new(Id::shared(self.id.0));
        // SAFETY: the new handle takes over the reference just made.
        Ok(unsafe { hdf5::from_id(id.0) }?)
    }

    /// Adds the file's name, and the path of `name` below this node, to an error.
    pub fn locate(&self, name: &str, error: Error) -> Error {
        let Ok(location) = self.to_location() else { return error };
        let here = location.name();
        // A group that is still being built has no path; whoever links it will add one.
        if here.is_empty() && self.kind() == NodeKind::Group {
            return if name.is_empty() { error } else { error.context(format_args!("{name:?}")) };
        }
        let path = match name {
            _ if here.is_empty() => return error,
            "" | "." => here,
            _ if name.starts_with('/') => name.to_owned(),
            _ => format!("{}/{name}", here.trim_end_matches('/')),
        };
        error.located(&location.filename(), &path)
    }

    /// Runs a call that follows a path, with the link access list that this node allows.
    pub(super) fn follow<T>(&self, traverse: impl FnOnce(hid_t) -> Result<T>) -> Result<T> {
        let access = if self.allow_external { H5P_DEFAULT } else { lists()?.internal_links };
        MET_EXTERNAL_LINK.set(false);
        traverse(access).map_err(|failure| match MET_EXTERNAL_LINK.get() {
            true => external("the path leads through a link to another file"),
            false => failure,
        })
    }

    /// Whether a link of this name, or path, exists. It may dangle.
    pub fn contains(&self, name: &str) -> Result<bool> {
        // libhdf5 fails on a missing parent, so each prefix of a path is asked for in turn.
        let ends = name.match_indices('/').map(|(slash, _)| slash).chain([name.len()]);
        let mut parent = None;
        for prefix in ends.map(|end| &name[..end]) {
            if matches!(prefix.rsplit('/').next(), Some("" | ".")) {
                continue;
            }
            let path = c_name(prefix)?;
            match self.follow(|access| call!(H5Lexists(self.id.0, path.as_ptr(), access))) {
                Ok(0) => return Ok(false),
                Ok(_) => parent = Some(prefix),
                Err(failure) => {
                    if let Some(parent) = parent {
                        let is_group = self.open(parent)?.kind() == NodeKind::Group;
                        ensure!(is_group, Type, "{parent:?} is not a group");
                    }
                    return Err(failure);
                }
            }
        }
        Ok(!name.is_empty())
    }

    /// Opens the object at a name or path.
    pub fn open(&self, name: &str) -> Result<Self> {
        ensure!(!name.is_empty(), InvalidInput, "the name is empty");
        let path = c_name(name)?;
        match self.follow(|access| call!(H5Oopen(self.id.0, path.as_ptr(), access))) {
            Ok(id) => Ok(self.adopt(id)),
            Err(_) if matches!(self.contains(name), Ok(false)) => {
                Err(self.locate(name, error!(NotFound, "no such object")))
            }
            Err(failure) => Err(self.locate(name, failure)),
        }
    }

    /// Opens the object at a name or path, if there is one.
    pub fn find(&self, name: &str) -> Result<Option<Self>> {
        self.contains(name)?.then(|| self.open(name)).transpose()
    }

    /// The names of a group's links.
    pub fn member_names(&self) -> Result<Vec<String>> {
        Ok(self.to_group()?.member_names()?)
    }

    /// Makes a group in this node's file. It has no name, and vanishes unless it is linked.
    pub fn unnamed_group(&self) -> Result<Self> {
        let creation = lists()?.new_group;
        Ok(self.adopt_unnamed(call!(H5Gcreate_anon(self.id.0, creation, H5P_DEFAULT))?))
    }

    /// Makes a group, and any missing parents.
    pub fn create_group(&self, name: &str) -> Result<Self> {
        let group = self.unnamed_group()?;
        self.link(name, &group)?;
        Ok(group)
    }

    /// Gives `object` a name below this node, making any missing parents.
    pub fn link(&self, name: &str, object: &Self) -> Result<()> {
        let (name, creation) = (c_name(name)?, new_link(name)?);
        locked(|| {
            self.follow(|access| {
                call!(H5Olink(object.id.0, self.id.0, name.as_ptr(), creation, access))
            })?;
            let is_first =
                object.is_unnamed.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed));
            if is_first { object.settle_first_link() } else { Ok(()) }
        })
    }

    /// A header cannot store a link count of zero, so an unnamed object that left libhdf5's cache
    /// comes back with a count of one. Linking then makes that two and, as it did not rise from
    /// zero, leaves the object marked to be deleted on closing (`H5O__link_oh`).
    fn settle_first_link(&self) -> Result<()> {
        if self.identity()?.links > 1 {
            call!(H5Odecr_refcount(self.id.0))?;
            call!(H5Odecr_refcount(self.id.0))?;
            call!(H5Oincr_refcount(self.id.0))?;
        }
        Ok(())
    }

    /// Removes a link. The object goes with its last link and handle.
    pub fn unlink(&self, name: &str) -> Result<()> {
        let name = c_name(name)?;
        self.follow(|access| call!(H5Ldelete(self.id.0, name.as_ptr(), access))).map(drop)
    }

    /// Converts a group of the oldest format, which would lose the space of each name that it drops.
    pub(crate) fn rename(&self, from: &str, to: &str) -> Result<()> {
        let (from, to, creation) = (c_name(from)?, c_name(to)?, lists()?.utf8_link);
        let id = self.id.0;
        self.follow(|access| call!(H5Lmove(id, from.as_ptr(), id, to.as_ptr(), creation, access)))
            .map(drop)
    }
}

pub(super) fn external(cause: &str) -> Error {
    error!(External, "{cause}; `ReadOptions::allow_external()` permits reading other files")
}
