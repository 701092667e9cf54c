//! Stands between libhdf5 and the kernel, to record its writes or make one fail.
//!
//! The linker prefers these definitions to the C library's.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;

pub enum Change {
    Write(usize, Vec<u8>),
    Resize(usize),
}

impl Change {
    pub fn apply(&self, image: &mut Vec<u8>) {
        match self {
            Self::Write(offset, bytes) => {
                let end = offset + bytes.len();
                image.resize(image.len().max(end), 0);
                image[*offset..end].copy_from_slice(bytes);
            }
            Self::Resize(len) => image.resize(*len, 0),
        }
    }
}

static RECORDED: Mutex<Option<Vec<Change>>> = Mutex::new(None);
static WRITES_UNTIL_FAILURE: Mutex<Option<usize>> = Mutex::new(None);

/// The changes that `work` made to the one file that it has open.
pub fn record(work: impl FnOnce()) -> Vec<Change> {
    *RECORDED.lock().unwrap() = Some(Vec::new());
    work();
    RECORDED.lock().unwrap().take().unwrap()
}

/// How many changes have been recorded so far.
pub fn recorded() -> usize {
    RECORDED.lock().unwrap().as_ref().unwrap().len()
}

/// Runs `work` with one write failing after `writes` have succeeded.
pub fn with_failing_write<T>(writes: usize, work: impl FnOnce() -> T) -> T {
    *WRITES_UNTIL_FAILURE.lock().unwrap() = Some(writes);
    let result = work();
    *WRITES_UNTIL_FAILURE.lock().unwrap() = None;
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(file: c_int, bytes: *const c_void, len: usize, offset: i64) -> isize {
    let mut countdown = WRITES_UNTIL_FAILURE.lock().unwrap();
    let fails = *countdown == Some(0);
    *countdown = countdown.and_then(|writes| writes.checked_sub(1));
    // SAFETY: the arguments are those of the C function, whose caller vouches for them.
    unsafe {
        if fails {
            *libc::__errno_location() = libc::EIO;
            return -1;
        }
        if let Some(changes) = RECORDED.lock().unwrap().as_mut() {
            let bytes = std::slice::from_raw_parts(bytes.cast(), len);
            changes.push(Change::Write(offset as usize, bytes.to_vec()));
        }
        libc::syscall(libc::SYS_pwrite64, file, bytes, len, offset) as isize
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite(file: c_int, bytes: *const c_void, len: usize, offset: i64) -> isize {
    // SAFETY: by the caller's word.
    unsafe { pwrite64(file, bytes, len, offset) }
}

#[unsafe(no_mangle)]
extern "C" fn ftruncate64(file: c_int, len: i64) -> c_int {
    if let Some(changes) = RECORDED.lock().unwrap().as_mut() {
        changes.push(Change::Resize(len as usize));
    }
    // SAFETY: the call takes no pointer.
    unsafe { libc::syscall(libc::SYS_ftruncate, file, len) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn ftruncate(file: c_int, len: i64) -> c_int {
    ftruncate64(file, len)
}
