//! Lending h5la's codecs to libhdf5, for the transfers that it carries out itself.

use std::ffi::{CStr, c_uint, c_void};
use std::{ptr, slice};

use hdf5_metno_sys::h5::{H5allocate_memory, H5free_memory};
use hdf5_metno_sys::h5z::{
    H5Z_CLASS_T_VERS, H5Z_FLAG_REVERSE, H5Z_class2_t, H5Zfilter_avail, H5Zregister,
};

use super::{call, query};
use crate::Result;

/// A filter as libhdf5 runs it.
pub(crate) trait FilterFunction {
    const ID: i32;
    const NAME: &'static CStr;
    const CAN_ENCODE: bool;

    fn run(decode: bool, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>>;
}

/// Whether libhdf5 has this filter, built in, registered or as a plugin.
pub(crate) fn filter_is_available(id: i32) -> bool {
    query!(H5Zfilter_avail(id)) > 0
}

/// Registers the filter, unless libhdf5 has one of that number.
pub(crate) fn register_filter<F: FilterFunction>() -> Result<()> {
    if filter_is_available(F::ID) {
        return Ok(());
    }
    let class = H5Z_class2_t {
        version: H5Z_CLASS_T_VERS as _,
        id: F::ID,
        encoder_present: F::CAN_ENCODE.into(),
        decoder_present: 1,
        name: F::NAME.as_ptr(),
        can_apply: None,
        set_local: None,
        filter: Some(run::<F>),
    };
    call!(H5Zregister((&raw const class).cast())).map(drop)
}

/// Replaces libhdf5's buffer with the filtered bytes, and returns their number; zero is failure.
unsafe extern "C" fn run<F: FilterFunction>(
    flags: c_uint,
    parameter_count: usize,
    parameters: *const c_uint,
    len: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    // SAFETY: libhdf5 passes that many parameters and bytes, in a buffer from its own allocator,
    // and takes over the one put in its place. It holds the lock while it calls this.
    unsafe {
        let parameters = match parameter_count {
            0 => &[],
            count => slice::from_raw_parts(parameters, count),
        };
        let input = slice::from_raw_parts((*buffer).cast::<u8>(), len);
        let Ok(output) = F::run(flags & H5Z_FLAG_REVERSE != 0, parameters, input) else { return 0 };
        let replacement = H5allocate_memory(output.len(), 0);
        if replacement.is_null() {
            return 0;
        }
        ptr::copy_nonoverlapping(output.as_ptr(), replacement.cast(), output.len());
        H5free_memory(*buffer);
        (*buffer, *capacity) = (replacement, output.len());
        output.len()
    }
}
