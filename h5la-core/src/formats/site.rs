//! Where an object is, or will be. Many formats give it a meaning by that alone.

use crate::Result;
use crate::raw::{Identity, Node};

/// An absolute path in a file.
#[derive(Clone, Debug)]
pub(super) struct Site<'a> {
    /// Any node of the file.
    pub file: &'a Node,
    path: String,
}

impl<'a> Site<'a> {
    pub fn of(node: &'a Node) -> Result<Self> {
        Ok(Self { file: node, path: node.path()? })
    }

    /// The site of `name` below `parent`. A group that is still being built has none.
    pub fn below(parent: &'a Node, identity: Identity, name: &str) -> Result<Option<Self>> {
        let path = match name.starts_with('/') {
            true => name.to_owned(),
            // An unnamed group that has left libhdf5's cache counts as linked, but has no path.
            false if identity.links > 0 => match parent.path()? {
                path if path.is_empty() => return Ok(None),
                path => path + "/" + name,
            },
            false => return Ok(None),
        };
        Ok(Some(Self { file: parent, path }))
    }

    pub fn root(file: &'a Node) -> Self {
        Self { file, path: String::new() }
    }

    /// The paths of the groups between the root and the site, each with whether it exists.
    pub fn parents(&self) -> Vec<(String, bool)> {
        let parts = self.parts();
        let parents = (1..parts.len()).map(|len| &parts[..len]);
        parents.map(|parent| (absolute(parent), self.probe(parent).is_some())).collect()
    }

    /// The names that lead from the root to the object.
    pub fn parts(&self) -> Vec<&str> {
        self.path.split('/').filter(|part| !matches!(*part, "" | ".")).collect()
    }

    /// The object at these names from the root. Recognition only asks whether the marks of a
    /// format are there, so one that cannot be opened counts as absent.
    pub fn probe(&self, parts: &[&str]) -> Option<Node> {
        self.file.find(&absolute(parts)).ok().flatten()
    }

    /// Opens the object at these names from the root.
    pub fn open(&self, parts: &[&str]) -> Result<Node> {
        self.file.open(&absolute(parts))
    }

    /// Whether the last name is only an alias, so that replacing it leaves its object alive.
    pub fn is_soft_link(&self) -> bool {
        let mut parts = self.parts();
        let name = parts.pop().unwrap_or_default();
        let links = self.open(&parts).and_then(|group| group.links()).unwrap_or_default();
        links.iter().any(|(own, is_hard)| own == name && !is_hard)
    }

    /// Another object of the same group.
    pub fn sibling(&self, name: &str) -> Option<Node> {
        let mut parts = self.parts();
        parts.pop();
        parts.push(name);
        self.probe(&parts)
    }
}

fn absolute(parts: &[&str]) -> String {
    format!("/{}", parts.join("/"))
}
