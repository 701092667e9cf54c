//! Gives an object its name only once it is whole, so that a failed write changes nothing.

use crate::Result;
use crate::error::ensure;
use crate::raw::Node;

/// A name that an object is about to get.
#[derive(Clone, Debug)]
pub struct Place {
    parent: Node,
    name: String,
    replace: bool,
}

impl Place {
    /// Checks that the name, or path, is free or may be replaced. Nothing changes yet.
    pub fn new(parent: Node, name: &str, replace: bool) -> Result<Self> {
        let place = Self { parent, name: name.trim_end_matches('/').to_owned(), replace };
        place.check().map_err(|error| place.locate(error))?;
        Ok(place)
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

    /// Links `object` under the name, making missing parents. An old object stays until then.
    pub fn commit(&self, object: &Node) -> Result<()> {
        self.link(object).map_err(|error| self.locate(error))
    }

    fn link(&self, object: &Node) -> Result<()> {
        let Self { parent, name, .. } = self;
        if !self.replace {
            // The name may have been taken since, which has the clearer message.
            return parent.link(name, object).or_else(|failure| self.check().and(Err(failure)));
        }
        if !self.check()? {
            return parent.link(name, object);
        }
        let mut aside = format!("{name}~");
        while parent.contains(&aside)? {
            aside.push('~');
        }
        parent.rename(name, &aside)?;
        match parent.link(name, object) {
            Ok(()) => parent.unlink(&aside),
            Err(failure) => parent.rename(&aside, name).and(Err(failure)),
        }
    }
}
