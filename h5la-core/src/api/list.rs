//! Finding the matrices in a file.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use super::{Info, Object, ReadOptions};
use crate::error::{ensure, error};
use crate::formats::{self, Role};
use crate::raw::{Identity, Node};
use crate::{Error, ErrorKind, Group, Result, limits};

/// Finds every matrix in a file or group, and describes each without reading its values.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// h5la::write(&file, "results/rotation", &[[0.0, -1.0], [1.0, 0.0]])?;
/// h5la::write(&file, "results/note", "a quarter turn")?;
/// let listing = h5la::list(&file)?;
/// assert_eq!(listing.matrices[0].path, "/results/rotation");
/// assert_eq!(listing.others, ["/results/note"]);
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn list(parent: &Group) -> Result<Listing> {
    ReadOptions::new().list(parent)
}

/// The path of a file's main matrix: see [`Listing::main`]. Where there is none, the error lists
/// the candidates.
pub fn main_matrix(parent: &Group) -> Result<String> {
    ReadOptions::new().main_matrix(parent)
}

/// What [`list`] finds. Paths are absolute, and each list is sorted by them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// The dense arrays, of one axis or more, and the sparse matrices.
    pub matrices: Vec<Entry>,
    /// The path of the one that the format is built around, such as AnnData's `X`; or else of the
    /// only one; or else of the only one with two axes.
    pub main: Option<String>,
    /// The groups that were searched. One with several names is searched under only one.
    pub groups: Vec<String>,
    /// The groups that are each an `H5Vec`. They are not searched.
    pub vectors: Vec<String>,
    /// What is none of these: text, scalars, data frames and other annotations.
    pub others: Vec<String>,
    /// What could not be opened or described, such as a dangling link, with the reason.
    pub problems: Vec<(String, Error)>,
}

/// One matrix of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The path to give to [`read`](crate::read).
    pub path: String,
    /// As from [`inspect`](crate::inspect).
    pub info: Info,
}

impl ReadOptions {
    /// As [`list`], with these options. Selections play no part.
    pub fn list(&self, parent: &Group) -> Result<Listing> {
        self.list_except(parent, |_| false)
    }

    /// As [`main_matrix`], with these options.
    pub fn main_matrix(&self, parent: &Group) -> Result<String> {
        if let Some(main) =
            main_by_format(&Node::new(parent).allow_external(self.allow_external), self)
        {
            return Ok(main);
        }
        let Listing { main, matrices, problems, .. } = self.list(parent)?;
        main.ok_or_else(|| {
            const SHOWN: usize = 10;
            let paths: Vec<&str> = matrices.iter().take(SHOWN).map(|entry| &*entry.path).collect();
            let fault = match (matrices.len(), problems.into_iter().next()) {
                (0, Some((_, problem))) => problem,
                (0, None) => error!(NotFound, "there is no matrix"),
                (count, _) => error!(
                    Ambiguous,
                    "none of the {count} matrices is the main one; name one, such as {paths:?}"
                ),
            };
            Node::new(parent).locate("", fault)
        })
    }

    /// As [`list`](Self::list), but a group for which `is_opaque` holds is not searched, and counts
    /// among the [`others`](Listing::others).
    pub fn list_except(
        &self,
        parent: &Group,
        is_opaque: impl Fn(&Group) -> bool,
    ) -> Result<Listing> {
        let start = Node::new(parent).allow_external(self.allow_external);
        let path = start.path()?;
        let mut walk = Walk {
            options: self,
            parent,
            is_opaque: &is_opaque,
            listing: Listing::default(),
            searched: HashSet::new(),
            pending: VecDeque::new(),
        };
        walk.visit(start.clone(), &path, 0).map_err(|error| start.locate("", error))?;
        while let Some(Link { group, name, path, depth }) = walk.pending.pop_front() {
            let node = group.open(&name).map_err(|error| match error.kind() {
                ErrorKind::NotFound if name.contains(char::REPLACEMENT_CHARACTER) => {
                    error!(Unsupported, "the name is not UTF-8")
                }
                _ => error,
            });
            if let Err(error) = node.and_then(|node| walk.visit(node, &path, depth)) {
                walk.listing.problems.push((path.clone(), start.locate(&path, error)));
            }
        }
        let mut listing = walk.listing;
        listing.matrices.sort_by(|a, b| a.path.cmp(&b.path));
        listing.problems.sort_by(|a, b| a.0.cmp(&b.0));
        listing.groups.sort();
        listing.vectors.sort();
        listing.others.sort();
        listing.main = main_by_format(&start, self).or_else(|| only_matrix(&listing));
        Ok(listing)
    }
}

fn join(group: &str, name: &str) -> String {
    format!("{}/{name}", group.trim_end_matches('/'))
}

/// The matrix that a format is built around, which takes no search.
fn main_by_format(group: &Node, options: &ReadOptions) -> Option<String> {
    formats::main_paths(group).into_iter().find_map(|(format, name)| {
        let node = group.find(&name).ok()??;
        let is_values = formats::role(&node).ok()? == Role::Values;
        let info = is_values.then(|| describe(node, options).ok()).flatten()??;
        (info.format == format).then_some(join(&group.path().ok()?, &name))
    })
}

fn only_matrix(listing: &Listing) -> Option<String> {
    let only = |rank: Option<usize>| {
        let has_rank = |entry: &&Entry| rank.is_none_or(|rank| entry.info.shape.len() == rank);
        let mut candidates = listing.matrices.iter().filter(has_rank);
        // What could not be opened may be the one that was meant.
        candidates.next().filter(|_| candidates.next().is_none() && listing.problems.is_empty())
    };
    only(None).or_else(|| only(Some(2))).map(|entry| entry.path.clone())
}

/// `None` for text or a scalar.
fn describe(node: Node, options: &ReadOptions) -> Result<Option<Info>> {
    let (format, stored) = Object::new(node, options).describe()?;
    formats::is_matrix(&stored).then(|| Info::new(format, &stored)).transpose()
}

/// A member that is yet to be visited.
struct Link {
    group: Rc<Node>,
    name: String,
    path: String,
    depth: usize,
}

struct Walk<'a> {
    options: &'a ReadOptions,
    parent: &'a Group,
    is_opaque: &'a dyn Fn(&Group) -> bool,
    listing: Listing,
    searched: HashSet<Identity>,
    /// Soft links come last, so that a group is found by its own name.
    pending: VecDeque<Link>,
}

impl Walk<'_> {
    fn visit(&mut self, node: Node, path: &str, depth: usize) -> Result<()> {
        let Listing { matrices, vectors, others, problems, .. } = &mut self.listing;
        match formats::role(&node)? {
            Role::Values => match describe(node.clone(), self.options) {
                Ok(Some(info)) => matrices.push(Entry { path: path.to_owned(), info }),
                Ok(None) => others.push(path.to_owned()),
                Err(error) => problems.push((path.to_owned(), node.locate("", error))),
            },
            Role::Fields(names) => {
                for path in names.iter().map(|name| join(path, name)) {
                    match self.options.inspect(self.parent, &path) {
                        Ok(info) => matrices.push(Entry { path, info }),
                        Err(error) => problems.push((path, error)),
                    }
                }
            }
            Role::Group | Role::Vector if (self.is_opaque)(&node.to_group()?) => {
                others.push(path.to_owned())
            }
            Role::Group => return self.search(Rc::new(node), path, depth),
            Role::Vector => vectors.push(path.to_owned()),
            Role::Other => others.push(path.to_owned()),
            Role::Hidden => {}
        }
        Ok(())
    }

    fn search(&mut self, group: Rc<Node>, path: &str, depth: usize) -> Result<()> {
        ensure!(
            depth <= limits::GROUP_DEPTH,
            Limit,
            "the groups nest over {} deep",
            limits::GROUP_DEPTH
        );
        if !self.searched.insert(group.identity()?) {
            return Ok(());
        }
        for (name, is_hard) in group.links()?.into_iter().rev() {
            let member =
                Link { group: group.clone(), path: join(path, &name), name, depth: depth + 1 };
            if is_hard { self.pending.push_front(member) } else { self.pending.push_back(member) }
        }
        self.listing.groups.push(path.to_owned());
        Ok(())
    }
}
