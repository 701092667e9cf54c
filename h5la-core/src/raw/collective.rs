//! Transfers that all ranks make together.
//!
//! Every rank must call `H5Dread` or `H5Dwrite` equally often, however large its block and
//! wherever it fails. So before each call the ranks ask one another whether any has work left, and
//! those that have none join in with an empty selection.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use hdf5_metno::globals;
use hdf5_metno_sys::h5d::{H5Dget_space, H5Dget_type, H5Dread, H5Dwrite};
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5p::*;
use hdf5_metno_sys::h5s::H5Sselect_none;

use super::{Container, Id, Node, call, locked};
use crate::{Error, Result};

/// Tells the other ranks whether this one has a transfer to make, and returns whether any has. It is
/// given the error of the transfer just made, and its own error stops the next one on all ranks.
pub(crate) type Poll = Rc<dyn Fn(bool, Option<&Error>) -> Result<bool>>;

/// Which way the values of a collective transfer go.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
    /// A write of filtered chunks. The ranks place them together, but each hands its own to MPI-IO
    /// alone, as Open MPI's collective write hides a failure.
    WriteChunks,
}

// Only the calling thread touches a shared file, and a communicator may not leave that thread.
thread_local!(static COLLECTIVE: RefCell<Option<(hid_t, Access, Poll)>> = const { RefCell::new(None) });

static LISTS: LazyLock<Result<[Id; 2]>> = LazyLock::new(|| {
    use H5FD_mpio_collective_opt_t::*;
    let new = |mode| -> Result<Id> {
        let list = Id(call!(H5Pcreate(*globals::H5P_DATASET_XFER))?);
        call!(H5Pset_dxpl_mpio(list.0, H5FD_mpio_xfer_t::H5FD_MPIO_COLLECTIVE))?;
        call!(H5Pset_dxpl_mpio_collective_opt(list.0, mode)).map(|_| list)
    };
    Ok([new(H5FD_MPIO_COLLECTIVE_IO)?, new(H5FD_MPIO_INDIVIDUAL_IO)?])
});

fn collective_list(access: Access) -> Result<hid_t> {
    let index = usize::from(matches!(access, Access::WriteChunks));
    // Taking the lock first keeps one order between it and the cell's own.
    locked(|| LISTS.as_ref().map(|lists| lists[index].0).map_err(Error::clone))
}

/// Ends a collective transfer, also when it unwinds.
struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        COLLECTIVE.set(None);
    }
}

impl Node {
    /// Runs `transfer`, whose reads or writes of this dataset are collective, and then keeps the
    /// other ranks company until they have made theirs.
    pub(crate) fn collectively<T>(
        &self,
        access: Access,
        poll: Poll,
        transfer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        COLLECTIVE.set(Some((self.id.0, access, poll.clone())));
        let ending = Ending;
        let mut outcome = transfer();
        drop(ending);
        let mut failure = outcome.as_ref().err().cloned();
        loop {
            let joined = match poll(false, failure.as_ref()) {
                Ok(false) => return outcome,
                Ok(true) => self.transfer_nothing(access),
                Err(refusal) => Err(refusal),
            };
            failure = joined.clone().err();
            outcome = outcome.and_then(|value| joined.map(|()| value));
        }
    }

    fn transfer_nothing(&self, access: Access) -> Result<()> {
        let (id, list) = (self.id.0, collective_list(access)?);
        let (datatype, space) = (Id(call!(H5Dget_type(id))?), Id(call!(H5Dget_space(id))?));
        call!(H5Sselect_none(space.0))?;
        let mut unused = 0u8;
        let buffer = (&raw mut unused).cast();
        match access {
            Access::Read => call!(H5Dread(id, datatype.0, space.0, space.0, list, buffer)),
            Access::Write | Access::WriteChunks => {
                call!(H5Dwrite(id, datatype.0, space.0, space.0, list, buffer))
            }
        }
        .map(drop)
    }
}

impl Container {
    fn poll(&self) -> Option<(Access, Poll)> {
        COLLECTIVE
            .with_borrow(|current| current.clone().filter(|(id, ..)| *id == self.id.0))
            .map(|(_, access, poll)| (access, poll))
    }

    /// Whether each read or write of this dataset now waits for the other ranks.
    pub fn is_collective(&self) -> bool {
        self.poll().is_some()
    }

    /// Gives the property list for a read or write, which must follow at once.
    pub(super) fn begin_transfer(&self) -> Result<hid_t> {
        let Some((access, poll)) = self.poll() else { return Ok(H5P_DEFAULT) };
        let list = collective_list(access)?;
        poll(true, None).map(|_| list)
    }
}
