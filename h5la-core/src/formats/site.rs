//! Where an object is, or will be. Many formats give it a meaning by that alone.

use crate::Result;
use crate::raw::Node;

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
