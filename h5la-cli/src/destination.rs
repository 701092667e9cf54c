//! An output file that appears only once it is whole.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use tempfile::{TempDir, TempPath};

use crate::signals;

/// The file is built in a hidden folder beside its place, which goes on any error or signal.
pub struct Destination {
    name: PathBuf,
    /// With any symbolic links followed.
    path: PathBuf,
    folder: TempDir,
    may_overwrite: bool,
}

impl Destination {
    /// Checks that `path` may be written. `input` never may.
    pub fn new(path: &Path, input: &Path, may_overwrite: bool) -> Result<Self> {
        Self::prepare(path, input, may_overwrite).with_context(|| format!("cannot write {path:?}"))
    }

    fn prepare(name: &Path, input: &Path, may_overwrite: bool) -> Result<Self> {
        let path = match name.canonicalize() {
            Ok(existing) => {
                ensure!(existing != input.canonicalize()?, "it is the file that is being read");
                ensure!(existing.is_file(), "it is not a regular file");
                existing
            }
            Err(_) => std::path::absolute(name)?,
        };
        ensure!(may_overwrite || path.symlink_metadata().is_err(), EXISTS);
        let Some(parent) = path.parent().filter(|parent| parent.is_dir()) else {
            bail!("its folder does not exist");
        };
        let mut doomed = signals::doomed_folder();
        signals::watch()?;
        let folder = tempfile::Builder::new()
            .prefix(".h5la-")
            .tempdir_in(parent)
            .map_err(|error| io::Error::from(error.kind()))?;
        *doomed = Some(folder.path().to_owned());
        Ok(Self { name: name.to_owned(), path, folder, may_overwrite })
    }

    /// The path as the user gave it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Where to build the file.
    pub fn draft(&self) -> PathBuf {
        self.folder.path().join("draft")
    }

    /// Where to keep data that is needed only meanwhile.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Moves the finished file into its place.
    pub fn commit(self) -> Result<()> {
        self.rename().with_context(|| format!("cannot write {:?}", self.name))
    }

    fn rename(&self) -> Result<()> {
        let draft = TempPath::try_from_path(self.draft())?;
        if !self.may_overwrite {
            return draft.persist_noclobber(&self.path).map_err(|failure| {
                match failure.error.kind() {
                    io::ErrorKind::AlreadyExists => anyhow::anyhow!(EXISTS),
                    _ => failure.error.into(),
                }
            });
        }
        if let Ok(old) = self.path.metadata() {
            // The old content goes only once the new is on the disk.
            fs::File::options().write(true).open(&draft)?.sync_all()?;
            fs::set_permissions(&draft, old.permissions())?;
        }
        Ok(draft.persist(&self.path).map_err(|failure| failure.error)?)
    }
}

const EXISTS: &str = "it exists; --force overwrites it";
