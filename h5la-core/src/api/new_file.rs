//! A file that gets its name only once it is whole.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{ensure, error};
use crate::raw::{Node, check_room_in};
use crate::{Error, File, Result};

/// An HDF5 file under a temporary name, beside the one that it is to have. Dropping it removes it.
#[derive(Debug)]
pub(super) struct NewFile {
    // Closed before it is removed.
    file: File,
    temporary: TempPath,
    path: PathBuf,
    replace: bool,
    user_block: Option<[u8; 512]>,
}

fn taken() -> Error {
    error!(AlreadyExists, "the file exists; `WriteOptions::replace()` replaces it")
}

impl NewFile {
    pub fn create(path: &Path, replace: bool, user_block: Option<[u8; 512]>) -> Result<Self> {
        if !replace && path.symlink_metadata().is_ok() {
            return Err(taken());
        }
        // The file that a symbolic link names is replaced, and the link stays.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old = path.metadata().ok();
        ensure!(
            old.as_ref().is_none_or(fs::Metadata::is_file),
            InvalidInput,
            "that is not an ordinary file"
        );
        let mut builder = tempfile::Builder::new();
        builder.prefix(".h5la-").suffix(".part");
        // The umask then decides, as for any new file. A replacement starts out private.
        #[cfg(unix)]
        if old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let folder = path.parent().unwrap_or(&path);
        let temporary = builder
            .tempfile_in(folder)
            .map_err(|cause| error!(Io, "cannot make a file in {folder:?}: {}", cause.kind()))?;
        // libhdf5 cannot even close a file whose first bytes it could not write.
        check_room_in(temporary.as_file(), 0)?;
        let temporary = temporary.into_temp_path();
        let reserved = user_block.map_or(0, |block| block.len() as u64);
        // No one else knows the name, and a child process would inherit a lock and keep it.
        let file = File::with_options()
            .with_fapl(|list| list.file_locking(false))
            .with_fcpl(|list| list.userblock(reserved))
            .create(&temporary)?;
        Ok(Self { file, temporary, path, replace, user_block })
    }

    pub fn root(&self) -> Node {
        Node::new(&self.file)
    }

    /// Closes the file, all of whose objects are closed, and gives it its name.
    pub fn persist(self) -> Result<()> {
        let Self { file, temporary, path, replace, user_block } = self;
        file.flush()?;
        file.close()?;
        if let Some(block) = user_block {
            fs::OpenOptions::new().write(true).open(&temporary)?.write_all(&block)?;
        }
        if let Ok(old) = path.metadata() {
            fs::set_permissions(&temporary, old.permissions())?;
        }
        let moved =
            if replace { temporary.persist(&path) } else { temporary.persist_noclobber(&path) };
        moved.map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => taken(),
            _ => failure.error.into(),
        })
    }
}
