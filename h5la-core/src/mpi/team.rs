//! How the ranks come to agree, so that all of them take the same path through libhdf5.

use std::fmt;
use std::rc::Rc;

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence, Root};

use crate::error::{ensure, error};
use crate::raw::{Access, Node};
use crate::{Error, ErrorKind, Result};

/// The ranks that share a file, on a communicator of their own, which no message of the program's
/// can cross. Every method but `rank` and `size` is collective.
#[derive(Clone)]
pub(super) struct Team(Rc<SimpleCommunicator>);

/// The lengths of all ranks' blocks, laid end to end.
pub(super) struct Partition {
    /// Where this rank's block starts.
    pub start: usize,
    pub total: usize,
    /// The first rank whose block is not empty, or else rank 0.
    pub first_holder: usize,
}

impl Team {
    pub fn new(communicator: &impl Communicator) -> Self {
        Self(Rc::new(communicator.duplicate()))
    }

    pub fn communicator(&self) -> &SimpleCommunicator {
        &self.0
    }

    pub fn rank(&self) -> usize {
        self.0.rank() as usize
    }

    pub fn size(&self) -> usize {
        self.0.size() as usize
    }

    /// The lowest rank on which `condition` holds, and the lowest on which it does not.
    fn lowest(&self, condition: bool) -> [Option<usize>; 2] {
        let own = [condition, !condition].map(|holds| if holds { self.0.rank() } else { i32::MAX });
        let mut lowest = [0; 2];
        self.0.all_reduce_into(&own[..], &mut lowest[..], SystemOperation::min());
        lowest.map(|rank| (rank != i32::MAX).then_some(rank as usize))
    }

    /// The values that rank `root` passes.
    pub fn broadcast<T: Equivalence + Clone + Default>(&self, root: usize, values: &[T]) -> Vec<T> {
        let (root, mut len, mut values) =
            (self.0.process_at_rank(root as i32), values.len(), values.to_vec());
        root.broadcast_into(&mut len);
        values.resize(len, T::default());
        // An empty vector of bytes has the address 1, which Open MPI takes for `MPI_IN_PLACE`.
        if len > 0 {
            root.broadcast_into(&mut values[..]);
        }
        values
    }

    fn broadcast_text(&self, root: usize, text: &str) -> String {
        String::from_utf8_lossy(&self.broadcast(root, text.as_bytes())).into_owned()
    }

    /// Starts an operation, unless some rank has left.
    pub fn begin(&self) -> Result<()> {
        match self.lowest(false)[0] {
            Some(rank) => Err(error!(InvalidInput, "rank {rank} has closed the file")),
            None => Ok(()),
        }
    }

    /// Fails every operation that other ranks begin, until they too leave.
    pub fn leave(&self) {
        while self.lowest(true)[1].is_some() {}
    }

    /// This rank's outcome if all succeeded, and otherwise the error of the lowest that failed.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let [Some(culprit), survivor] = self.lowest(outcome.is_err()) else { return outcome };
        let error = self.broadcast_error(culprit, outcome.err());
        Err(if survivor.is_some() {
            error.context(format_args!("on rank {culprit}"))
        } else {
            error
        })
    }

    fn broadcast_error(&self, root: usize, own: Option<Error>) -> Error {
        let own = own.unwrap_or_else(|| Error::new(ErrorKind::Io, ""));
        let (file, object) = own.location().unwrap_or_default();
        let [kind, message, file, object] =
            [&format!("{:?}", own.kind()), own.message(), file, object]
                .map(|text| self.broadcast_text(root, text));
        let position = self.broadcast(root, own.position().unwrap_or_default());
        let mut error = Error::new(kind_named(&kind), message);
        if !position.is_empty() {
            error = error.at(&position);
        }
        if object.is_empty() { error } else { error.located(&file, &object) }
    }

    /// Fails unless every rank passes what rank 0 does.
    pub fn check_same(&self, kind: ErrorKind, what: &str, own: impl fmt::Display) -> Result<()> {
        let own = own.to_string();
        let first = self.broadcast_text(0, &own);
        self.agree(match own == first {
            true => Ok(()),
            false => Err(Error::new(
                kind,
                format_args!("expected {what} to be {first} as on rank 0, found {own}"),
            )),
        })
    }

    /// The prefix sum of each rank's `len`.
    pub fn partition(&self, len: usize) -> Result<Partition> {
        let mut lens = vec![0usize; self.size()];
        self.0.all_gather_into(&len, &mut lens[..]);
        let total = lens.iter().map(|&len| len as u128).sum::<u128>();
        ensure!(
            isize::try_from(total).is_ok(),
            Overflow,
            "the blocks add up to a length of {total}, which is too long to address"
        );
        Ok(Partition {
            start: lens[..self.rank()].iter().sum(),
            total: total as usize,
            first_holder: lens.iter().position(|&len| len > 0).unwrap_or(0),
        })
    }

    /// Runs each rank's `transfer` with collective I/O on `dataset`, and agrees on the outcome.
    pub fn transfer<T>(
        &self,
        dataset: &Node,
        access: Access,
        transfer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let team = self.clone();
        let poll = Rc::new(move |has_work| team.lowest(has_work)[0].is_some());
        self.agree(dataset.collectively(access, poll, transfer))
    }
}

fn kind_named(name: &str) -> ErrorKind {
    use ErrorKind::*;
    [
        NotFound,
        AlreadyExists,
        Shape,
        Type,
        Inexact,
        Overflow,
        Corrupt,
        Ambiguous,
        Unsupported,
        Limit,
        External,
        Convention,
        InvalidInput,
        Codec,
        Cancelled,
    ]
    .into_iter()
    .find(|kind| format!("{kind:?}") == name)
    .unwrap_or(Io)
}
