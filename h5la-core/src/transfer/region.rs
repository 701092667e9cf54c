//! A contiguous dataset as a range of bytes in its file, reached without libhdf5 or its lock.

use std::{fs, io};

use super::convert::unravel;
use super::view::packed_strides;
use super::{Array, Order};
use crate::Result;
use crate::error::error;
use crate::raw::{Bytes, Layout, Rows, Window};

/// The bytes of a dataset that lie in row-major order in an ordinary file.
#[derive(Debug)]
pub(super) struct Region {
    pub file: fs::File,
    pub offset: u64,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

impl Region {
    /// The region of a dataset, if its bytes are just what libhdf5 would read or write.
    pub fn of(array: &Array) -> Result<Option<Self>> {
        let Some((node, container)) = array.dataset() else { return Ok(None) };
        if array.properties.layout != Layout::Contiguous || array.datatype.bytes == Bytes::Foreign {
            return Ok(None);
        }
        let bytes =
            array.shape.iter().try_fold(array.element_size(), |bytes, &len| bytes.checked_mul(len));
        let (Some(bytes), Some(offset)) = (bytes, container.offset()) else { return Ok(None) };
        if container.stored_bytes() != bytes as u64 {
            return Ok(None);
        }
        Ok(node.descriptor()?.map(|file| Self { file, offset, bytes }))
    }

    /// The same for reading: everything written has reached the file, which is long enough.
    pub fn readable(array: &Array) -> Result<Option<Self>> {
        let (Some(region), Some((node, container))) = (Self::of(array)?, array.dataset()) else {
            return Ok(None);
        };
        if node.is_writable()? {
            container.flush()?;
        }
        let end = region.offset.saturating_add(region.bytes as u64);
        Ok((end <= region.file.metadata()?.len()).then_some(region))
    }

    /// Moves a window of a dataset of this shape to or from `rows`.
    ///
    /// # Safety
    ///
    /// `rows` holds exactly the window's bytes, and is writable if the direction is to read.
    pub unsafe fn transfer(
        &self,
        direction: Direction,
        shape: &[usize],
        window: Window,
        rows: Rows,
    ) -> Result<()> {
        let size = rows.count * rows.bytes / window.extent.iter().product::<usize>();
        let strides = packed_strides(shape, size, Order::RowMajor);
        // The axes after the last one that the window cuts short are consecutive in the file.
        let split =
            (0..shape.len()).rev().find(|&axis| window.extent[axis] != shape[axis]).unwrap_or(0);
        let runs: usize = window.extent[..split].iter().product();
        let run_bytes = rows.count * rows.bytes / runs;
        let offset_of = |position: &[usize]| -> u64 {
            position
                .iter()
                .zip(&strides)
                .map(|(&index, &stride)| index as u64 * stride as u64)
                .sum()
        };
        let first = self.offset + offset_of(window.origin);
        for run in 0..runs {
            let offset = first + offset_of(&unravel(run, &window.extent[..split]));
            // SAFETY: by the caller's word.
            unsafe {
                transfer_run(
                    &self.file,
                    direction,
                    offset,
                    rows,
                    run * run_bytes..(run + 1) * run_bytes,
                )
            }?;
        }
        Ok(())
    }
}

/// Moves the bytes `range` of `rows`, counted without the gaps, to or from `offset` in the file.
///
/// # Safety
///
/// `rows` has those bytes, and is writable if the direction is to read.
pub(super) unsafe fn transfer_run(
    file: &fs::File,
    direction: Direction,
    offset: u64,
    rows: Rows,
    range: std::ops::Range<usize>,
) -> Result<()> {
    // SAFETY: by the caller's word.
    unsafe { call_until_moved(file, direction, offset, rows, range) }.map_err(|cause| {
        match direction {
            Direction::Read => error!(Io, "cannot read the file: {cause}"),
            Direction::Write => error!(Io, "cannot write the file: {cause}"),
        }
    })
}

#[cfg(unix)]
unsafe fn call_until_moved(
    file: &fs::File,
    direction: Direction,
    mut offset: u64,
    rows: Rows,
    mut range: std::ops::Range<usize>,
) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    /// Within every system's `IOV_MAX`.
    const PIECES: usize = 256;
    while !range.is_empty() {
        let mut pieces = smallvec::SmallVec::<[libc::iovec; PIECES]>::new();
        let mut at = range.start;
        while at < range.end && pieces.len() < PIECES {
            let (row, within) = (at / rows.bytes, at % rows.bytes);
            let iov_len = (rows.bytes - within).min(range.end - at);
            pieces.push(libc::iovec {
                iov_base: rows.start.wrapping_add(row * rows.pitch + within).cast(),
                iov_len,
            });
            at += iov_len;
        }
        let call = match direction {
            Direction::Read => libc::preadv,
            Direction::Write => libc::pwritev,
        };
        // SAFETY: each piece lies within a row.
        match unsafe {
            call(file.as_raw_fd(), pieces.as_ptr(), pieces.len() as _, offset as libc::off_t)
        } {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            moved @ 1.. => {
                (range.start, offset) = (range.start + moved as usize, offset + moved as u64)
            }
            _ => match io::Error::last_os_error() {
                cause if cause.kind() == io::ErrorKind::Interrupted => {}
                cause => return Err(cause),
            },
        }
    }
    Ok(())
}

/// Never called: libhdf5 lends its descriptor only on Unix.
#[cfg(not(unix))]
unsafe fn call_until_moved(
    _: &fs::File,
    _: Direction,
    _: u64,
    _: Rows,
    _: std::ops::Range<usize>,
) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
