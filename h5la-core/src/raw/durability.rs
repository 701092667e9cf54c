//! The calls that keep a growing file readable after its writer is killed.

use hdf5_metno::globals;
use hdf5_metno_sys::h5::herr_t;
use hdf5_metno_sys::h5d::H5Dopen2;
use hdf5_metno_sys::h5f::*;
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5o::H5Oincr_refcount;
use hdf5_metno_sys::h5p::*;

use super::{Id, Node, NodeKind, SwmrRole, c_name, call, locked};
use crate::Result;
use crate::error::ensure;

// In libhdf5 since 1.10.2, but not in hdf5-metno-sys.
unsafe extern "C" {
    fn H5Fset_libver_bounds(file: hid_t, low: H5F_libver_t, high: H5F_libver_t) -> herr_t;
}

/// Tells objects apart, whichever link or handle leads to them, while their files stay open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    file: u64,
    address: u128,
}

/// Runs `work` while no other thread can call libhdf5. Transfers within it use one thread.
pub fn exclusively<T>(work: impl FnOnce() -> T) -> T {
    locked(work)
}

impl Node {
    /// Which object this is.
    pub fn object_id(&self) -> Result<ObjectId> {
        let identity = self.identity()?;
        Ok(ObjectId { file: identity.file, address: identity.address })
    }

    /// Whether the first `bytes` of the object's header lie in one page of the file.
    pub(crate) fn header_is_in_one_page(&self, bytes: u64) -> Result<bool> {
        const PAGE: u64 = 4096;
        // A native file's token starts with the header's address, in little-endian order.
        Ok(self.identity()?.address as u64 % PAGE + bytes <= PAGE)
    }

    /// Opens a dataset so that libhdf5 keeps none of its chunks in memory.
    pub fn open_uncached(&self, name: &str) -> Result<Self> {
        let (path, access) = (c_name(name)?, Id(call!(H5Pcreate(*globals::H5P_DATASET_ACCESS))?));
        call!(H5Pset_chunk_cache(access.0, 0, 0, 1.0))?;
        let opened = self.follow(|links| {
            if links != H5P_DEFAULT {
                let (mut guard, mut data) = (None, std::ptr::null_mut());
                call!(H5Pget_elink_cb(links, &mut guard, &mut data))?;
                call!(H5Pset_elink_cb(access.0, guard, data))?;
            }
            call!(H5Dopen2(self.id.0, path.as_ptr(), access.0))
        });
        opened.map(|id| self.adopt(id)).or_else(|failure| {
            let kind = self.open(name)?.kind();
            ensure!(kind == NodeKind::Dataset, Type, "{name:?} is not a dataset");
            Err(failure)
        })
    }

    /// Makes the object stay in the file, out of reach, when it loses its last link.
    pub(crate) fn abandon(&self) -> Result<()> {
        call!(H5Oincr_refcount(self.id.0)).map(drop)
    }

    /// Points a link at another object. The old one stays in the file, out of reach: deleting it
    /// would free whatever space its index names, rightly or not.
    pub fn supersede(&self, name: &str, object: &Self) -> Result<()> {
        locked(|| {
            if let Some(old) = self.find(name)? {
                old.abandon()?;
                self.unlink(name)?;
            }
            self.link(name, object)
        })
    }

    /// Runs `create` so that the growable datasets it makes are indexed by extensible arrays,
    /// unless the file is limited to libhdf5 1.8. Appending never moves an entry of such an index,
    /// whereas a B-tree that is half way through a split has lost old entries.
    pub fn with_append_only_indexes<T>(&self, create: impl FnOnce() -> Result<T>) -> Result<T> {
        const NEEDED: H5F_libver_t = H5F_libver_t::H5F_LIBVER_V110;
        locked(|| {
            let file = self.file()?;
            let access = Id(call!(H5Fget_access_plist(file.0))?);
            let (mut low, mut high) = (NEEDED, NEEDED);
            call!(H5Pget_libver_bounds(access.0, &mut low, &mut high))?;
            if low >= NEEDED || high < NEEDED {
                return create();
            }
            // Changing the bounds flushes the file.
            let set_low =
                |low| self.fence().and_then(|()| call!(H5Fset_libver_bounds(file.0, low, high)));
            set_low(NEEDED)?;
            let created = create();
            set_low(low).and(created)
        })
    }

    /// Puts an unused byte at the end of the file. The next flush then cannot shorten the file,
    /// which libhdf5 does before it updates the superblock; and no heap of strings that is in the
    /// file now can later grow past the end that the superblock gives.
    ///
    /// A flush records the byte only if libhdf5 has itself moved the end since the last flush.
    pub fn fence(&self) -> Result<()> {
        locked(|| {
            let Some(descriptor) = self.descriptor()? else { return Ok(()) };
            let file = self.file()?;
            file.skip(1)?;
            // Only in this mode does libhdf5 record the new length before the file has it.
            if self.swmr_role()? == SwmrRole::Writer {
                descriptor.set_len(file.allocated_end()?.max(descriptor.metadata()?.len()))?;
            }
            Ok(())
        })
    }

    /// Hands all that libhdf5 has cached of the file to the operating system.
    pub fn flush_file(&self) -> Result<()> {
        locked(|| self.fence().and_then(|()| self.flush_without_fence()))
    }

    /// The same, but space that is later freed at the end of the file can still be cut off.
    pub(crate) fn flush_without_fence(&self) -> Result<()> {
        call!(H5Fflush(self.id.0, H5F_scope_t::H5F_SCOPE_LOCAL)).map(drop)
    }

    /// The present length of the file, which another process may be extending.
    pub fn file_bytes(&self) -> Result<u64> {
        let bytes = self.file()?.file_size()?;
        let on_disk = self.descriptor()?.map(|file| file.metadata()).transpose()?;
        Ok(bytes.max(on_disk.map_or(0, |metadata| metadata.len())))
    }
}
