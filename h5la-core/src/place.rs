//! Gives an object its name only once it is whole, so that a failed write changes nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Result;
use crate::error::ensure;
use crate::raw::{Node, exclusively};
use crate::replace::{FreeSpace, abandon_interrupted, free_strings, spare_name, stored_bytes};

/// A name that an object is about to get.
#[derive(Debug)]
pub struct Place {
    parent: Node,
    name: String,
    replace: bool,
    is_committed: AtomicBool,
    has_replaced: AtomicBool,
    free_space: Option<Arc<FreeSpace>>,
}

impl Drop for Place {
    fn drop(&mut self) {
        if !*self.is_committed.get_mut() {
            // Only disk space is at stake, and the failure that led here has been reported.
            let _ = self.parent.trim_file();
        }
        self.free_space = None;
        if *self.has_replaced.get_mut() {
            // On the disk the name leads to the old object, whose space later writes reuse, until
            // a flush. If this one fails, so will the one that closes the file.
            let _ = self.parent.flush_without_fence();
        }
    }
}

impl Place {
    /// Checks that the name, or path, is free or may be replaced. Nothing changes yet.
    pub fn new(parent: Node, name: &str, replace: bool) -> Result<Self> {
        let place = Self {
            parent,
            name: name.trim_end_matches('/').to_owned(),
            replace,
            is_committed: false.into(),
            has_replaced: false.into(),
            free_space: None,
        };
        place.check().map_err(|error| place.locate(error))?;
        Ok(place)
    }

    /// Lets an object that replaces another use the space that earlier ones left, and keeps the
    /// old one's space for later ones. The object must not grow once it has its name.
    #[must_use]
    pub fn reusing_space(mut self) -> Self {
        let reopen = |old| FreeSpace::reopen(&self.parent, stored_bytes(&old).unwrap_or(0));
        self.free_space = self.old_object().and_then(|old| reopen(old).ok().flatten());
        self
    }

    fn check(&self) -> Result<bool> {
        let last = self.name.rsplit('/').next().unwrap_or_default();
        ensure!(!matches!(last, "" | "."), InvalidInput, "an object needs a name of its own");
        let is_taken = self.parent.contains(&self.name)?;
        ensure!(
            self.replace || !is_taken,
            AlreadyExists,
            "the name is taken; `WriteOptions::replace()` replaces the object"
        );
        Ok(is_taken)
    }

    /// The group that the name is relative to.
    pub fn parent(&self) -> &Node {
        &self.parent
    }

    /// Adds the file's name and this path to an error.
    pub fn locate(&self, error: crate::Error) -> crate::Error {
        self.parent.locate(&self.name, error)
    }

    /// The object that is to be replaced, if there is one in a file that this process alone writes.
    fn old_object(&self) -> Option<Node> {
        let may_exist = self.replace && !self.parent.is_shared();
        may_exist.then(|| self.parent.find(&self.name).ok()).flatten().flatten()
    }

    /// Links `object` under the name, making missing parents. An old object stays until then.
    pub fn commit(&self, object: &Node) -> Result<()> {
        self.parent
            .secure_room(0)
            .and_then(|()| self.link(object))
            .map_err(|error| self.locate(error))?;
        self.is_committed.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn link(&self, object: &Node) -> Result<()> {
        let Self { parent, name, .. } = self;
        if !self.replace {
            // The name may have been taken since, which has the clearer message.
            return parent.link(name, object).or_else(|failure| self.check().and(Err(failure)));
        }
        // No other thread may take the name between the steps.
        exclusively(
            || if self.check()? { self.supplant(object) } else { parent.link(name, object) },
        )
    }

    fn supplant(&self, object: &Node) -> Result<()> {
        let Self { parent, name, .. } = self;
        // The path may lead through the very link that is about to move, so it is followed first.
        let (parent, name) = match name.rsplit_once('/') {
            Some((path, last)) => (parent.open(&name[..=path.len()])?, last),
            None => (parent.clone(), name.as_str()),
        };
        let aside = spare_name(name, |name| parent.contains(name))?;
        let old = parent.find(name).ok().flatten();
        old.iter().try_for_each(abandon_interrupted)?;
        let old = old.filter(|_| !parent.is_shared());
        if let (Some(space), Some(old)) = (&self.free_space, &old) {
            let _ = space.note_replacement(|| Ok(stored_bytes(object)? > stored_bytes(old)?));
        }
        parent.rename(name, &aside)?;
        if let Err(failure) = parent.link(name, object) {
            return parent.rename(&aside, name).and(Err(failure));
        }
        parent.unlink(&aside)?;
        self.has_replaced.store(old.is_some(), Ordering::Relaxed);
        // Strings that cannot be freed cost only their space.
        let _ = old.as_ref().map(free_strings);
        Ok(())
    }
}
