//! The file that is being read, and finding things in it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use h5la::storage::Node;
use h5la::vectors::UntypedVec;
use h5la::{ErrorKind, File, Info, Listing, Order, Orientation, ReadOptions, VecOptions};

use crate::open::open_hdf5;
use crate::text;

/// How to read a file that does not say everything itself.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Hints {
    /// The order of datasets that have no marker: column-major for HDF5.jl, rhdf5 and Armadillo
    #[arg(long, value_parser = ["row-major", "column-major"])]
    order: Option<String>,
    /// The layout of a square sparse matrix that does not name its own
    #[arg(long, value_parser = ["csr", "csc"])]
    orientation: Option<String>,
    /// Follow the file's references to other files on this machine
    #[arg(long)]
    allow_external: bool,
}

/// A file that is open for reading.
pub struct Input {
    pub path: PathBuf,
    pub file: File,
    pub options: ReadOptions,
    contents: OnceCell<Contents>,
    allow_external: bool,
}

/// What a file holds, with its vectors open.
pub struct Contents {
    pub listing: Listing,
    pub vectors: Vec<(String, UntypedVec)>,
}

/// What a path leads to.
#[allow(clippy::large_enum_variant, reason = "a command has one")]
pub enum Item {
    Matrix(Info),
    Vector(UntypedVec),
}

impl Input {
    pub fn open(path: &Path, hints: &Hints) -> Result<Self> {
        let file = open_hdf5(path).with_context(|| format!("cannot open {path:?}"))?;
        let mut options = ReadOptions::new();
        if let Some(order) = &hints.order {
            options = options.order(if order == "row-major" {
                Order::RowMajor
            } else {
                Order::ColumnMajor
            });
        }
        if let Some(layout) = &hints.orientation {
            options = options.orientation(if layout == "csr" {
                Orientation::Rows
            } else {
                Orientation::Columns
            });
        }
        if hints.allow_external {
            options = options.allow_external();
        }
        Ok(Self {
            path: path.to_owned(),
            file,
            options,
            contents: OnceCell::new(),
            allow_external: hints.allow_external,
        })
    }

    pub fn contents(&self) -> Result<&Contents> {
        if let Some(contents) = self.contents.get() {
            return Ok(contents);
        }
        let (mut listing, mut vectors) = (self.options.list(&self.file)?, Vec::new());
        for path in std::mem::take(&mut listing.vectors) {
            match self.vector(&path) {
                Ok(vector) => vectors.extend(vector.map(|vector| (path, vector))),
                Err(error) => listing.problems.push((path, error)),
            }
        }
        Ok(self.contents.get_or_init(|| Contents { listing, vectors }))
    }

    fn vector(&self, path: &str) -> h5la::Result<Option<UntypedVec>> {
        let node = Node::new(&self.file).allow_external(self.allow_external).open(path);
        if !node.and_then(|node| node.to_group()).is_ok_and(|group| UntypedVec::is_vector(&group)) {
            return Ok(None);
        }
        let options = if self.allow_external {
            VecOptions::new().allow_external()
        } else {
            VecOptions::new()
        };
        options.open_untyped(&self.file, path).map(Some)
    }

    /// The item at a path, or else the file's main matrix, with its absolute path. `option` is how
    /// the user gives a path.
    pub fn find(&self, path: Option<&str>, option: &str) -> Result<(String, Item)> {
        let path = match path {
            Some(path) => format!("/{}", path.trim_matches('/')),
            None => self.main_path(option)?,
        };
        if let Some(vector) = self.vector(&path)? {
            return Ok((path, Item::Vector(vector)));
        }
        match self.options.inspect(&self.file, &path) {
            Ok(info) => Ok((path, Item::Matrix(info))),
            Err(error) => Err(self.suggest(&path, error)),
        }
    }

    fn main_path(&self, option: &str) -> Result<String> {
        if let Ok(main) = self.options.main_matrix(&self.file) {
            return Ok(main);
        }
        let (contents, file) = (self.contents()?, &self.path);
        match (&contents.paths()[..], contents.listing.problems.first()) {
            ([only], None) => Ok((*only).to_owned()),
            ([], None) => bail!("{file:?} holds no matrix"),
            ([], Some((_, problem))) => Err(problem.clone().into()),
            (paths, _) => {
                bail!("{file:?} has no main matrix; give {option}, one of {}", text::some_of(paths))
            }
        }
    }

    /// Adds the paths that the user may have meant to the error for one that leads to no matrix.
    fn suggest(&self, path: &str, error: h5la::Error) -> anyhow::Error {
        let Ok(contents) = self.contents() else { return error.into() };
        let (paths, file) = (contents.paths(), &self.path);
        let group = format!("{}/", path.trim_end_matches('/'));
        let within: Vec<&str> =
            paths.iter().copied().filter(|own| own.starts_with(&group)).collect();
        match (error.kind(), &nearest(path, &paths)[..]) {
            (ErrorKind::Type, _) if !within.is_empty() => {
                anyhow!("{path:?} in {file:?} is a group; it holds {}", text::some_of(&within))
            }
            (ErrorKind::NotFound, []) if !paths.is_empty() => {
                anyhow!("{error}; the file holds {}", text::some_of(&paths))
            }
            (ErrorKind::NotFound, near @ [_, ..]) => {
                anyhow!("{error}; did you mean {}?", near.join(" or "))
            }
            _ => error.into(),
        }
    }
}

impl Contents {
    fn paths(&self) -> Vec<&str> {
        let matrices = self.listing.matrices.iter().map(|entry| &*entry.path);
        matrices.chain(self.vectors.iter().map(|(path, _)| &**path)).collect()
    }
}

/// The few paths that are most like `wanted`, as a whole or in their last name.
fn nearest<'a>(wanted: &str, paths: &[&'a str]) -> Vec<&'a str> {
    const LEAST_LIKENESS: f64 = 0.6;
    let spellings =
        |path: &str| [path, path.rsplit('/').next().unwrap_or(path)].map(str::to_lowercase);
    let wanted = spellings(wanted);
    let likeness = |path: &'a str| {
        let own = spellings(path);
        let [whole, last] =
            [0, 1].map(|part| strsim::normalized_damerau_levenshtein(&wanted[part], &own[part]));
        (whole.max(last) >= LEAST_LIKENESS).then_some((whole + last, path))
    };
    let mut near: Vec<(f64, &str)> = paths.iter().filter_map(|path| likeness(path)).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.into_iter().take(3).map(|(_, path)| path).collect()
}
