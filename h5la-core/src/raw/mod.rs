//! Every call into libhdf5.
//!
//! Each wrapper holds hdf5-metno's lock for its own call only, so no thread ever waits for
//! another while it has the lock.

mod attribute;
mod chunk_index;
mod chunks;
mod collection;
#[cfg(feature = "mpi")]
mod collective;
mod dataset;
mod datatype;
mod durability;
mod file;
mod file_end;
mod filter;
mod heap;
mod heap_access;
mod identity;
mod interpret;
mod mark;
mod node;
mod placeholder;
mod positional;
mod properties;
mod reference;
mod shared;
mod strings;
mod swmr;

use std::ffi::{CStr, CString, c_char};

use hdf5_metno as hdf5;
use hdf5_metno_sys::h5::H5free_memory;
use hdf5_metno_sys::h5i::{H5Idec_ref, H5Iinc_ref, hid_t};

pub(crate) use self::chunk_index::ChunkPlace;
#[cfg(feature = "mpi")]
pub(crate) use self::collective::Access;
pub(crate) use self::dataset::{Container, Rows, Window};
pub(crate) use self::datatype::Datatype;
pub use self::datatype::{BoolStyle, Spelling, TextStyle};
pub use self::durability::{ObjectId, exclusively};
pub use self::file_end::FileEnd;
pub(crate) use self::file_end::{check_room_in, reserve};
pub(crate) use self::filter::{FilterFunction, filter_is_available, register_filter};
pub(crate) use self::heap::HeapString;
pub(crate) use self::identity::{Identity, Messages};
pub(crate) use self::interpret::{Bytes, StoredType};
pub(crate) use self::mark::{Mark, TextMark};
pub use self::node::{Node, NodeKind};
pub(crate) use self::placeholder::{Anchor, Pool};
pub(crate) use self::positional::read_at;
pub(crate) use self::properties::{CHUNK_CACHE_BYTES, Creation, Properties};
pub use self::properties::{Filter, Layout};
pub(crate) use self::reference::Reference;
pub(crate) use self::strings::{Elements, TextBudget};
pub use self::swmr::{Refresher, SwmrRole, clear_writer_flags};
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// Runs `calls` under the lock, with the library initialised and its error printing off.
#[inline]
pub(crate) fn locked<T>(calls: impl FnOnce() -> T) -> T {
    let _guard = lock();
    calls()
}

/// One copy for all calls. A small matrix takes dozens, and its time goes on fetching code.
#[inline(never)]
fn lock() -> impl Drop {
    hdf5::sync::sync(|| hdf5_metno_sys::LOCK.lock())
}

/// Whether the caller came from inside libhdf5, as from a callback of `Group::iter_visit`.
pub(crate) fn lock_is_held() -> bool {
    hdf5_metno_sys::LOCK.is_owned_by_current_thread()
}

/// Makes a call that reports failure by a negative result, and turns that into an [`Error`].
macro_rules! call {
    ($call:expr) => {
        // SAFETY: as in `query`.
        $crate::raw::locked(|| $crate::raw::checked(unsafe { $call }))
    };
}

/// Makes a call whose result the caller judges.
macro_rules! query {
    ($call:expr) => {
        // SAFETY: the lock is held, libhdf5 validates identifiers, and pointer arguments are to
        // locals of the size that the function documents. Wrappers of other buffers are `unsafe`.
        $crate::raw::locked(|| unsafe { $call })
    };
}

use {call, query};

/// Must run under the same hold of the lock as the call, whose error stack it takes.
#[inline]
fn checked<T: PartialOrd + Default>(status: T) -> Result<T> {
    if status >= T::default() { Ok(status) } else { Err(last_error()) }
}

#[cold]
fn last_error() -> Error {
    hdf5::Error::query().unwrap_or_else(|error| error).into()
}

impl From<hdf5::Error> for Error {
    fn from(error: hdf5::Error) -> Self {
        let frames = error.stack();
        // The outermost frame says what was tried, and the innermost why it failed.
        match frames.as_deref() {
            Some([outer, .., inner]) => error!(Io, "{}: {}", outer.desc(), inner.desc()),
            _ => Self::new(ErrorKind::Io, error),
        }
    }
}

/// One reference to a libhdf5 identifier.
#[derive(Debug)]
struct Id(hid_t);

impl Id {
    /// Takes another reference to an identifier that someone else holds.
    fn shared(id: hid_t) -> Self {
        // A closed identifier fails here and in every later call, where it is reported.
        query!(H5Iinc_ref(id));
        Self(id)
    }
}

impl Drop for Id {
    fn drop(&mut self) {
        query!(H5Idec_ref(self.0));
    }
}

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| error!(InvalidInput, "the name {name:?} holds a NUL character"))
}

/// Copies and frees a string that libhdf5 allocated. A null pointer is the empty string.
///
/// # Safety
///
/// `string` is null, or NUL-terminated and not used again.
unsafe fn take_string(string: *mut c_char) -> Vec<u8> {
    if string.is_null() {
        return Vec::new();
    }
    // SAFETY: by the caller's word.
    let bytes = unsafe { CStr::from_ptr(string) }.to_bytes().to_vec();
    query!(H5free_memory(string.cast()));
    bytes
}
