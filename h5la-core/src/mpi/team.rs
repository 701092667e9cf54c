//! How the ranks come to agree, so that all of them take the same path through libhdf5.

use std::fmt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence, Root};

use crate::error::{KINDS, ensure, error};
use crate::raw::{Access, Node};
use crate::{Error, ErrorKind, Result};

/// The ranks that share a file, on a communicator of their own, which no message of the program's
/// can cross. Every method but `rank` and `size` is collective.
#[derive(Clone)]
pub(super) struct Team {
    ranks: Rc<SimpleCommunicator>,
    /// How long a rank whose collective call has failed waits for the others to come out of theirs.
    pub patience: Duration,
}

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
        Self { ranks: Rc::new(communicator.duplicate()), patience: Duration::from_secs(60) }
    }

    pub fn communicator(&self) -> &SimpleCommunicator {
        &self.ranks
    }

    pub fn rank(&self) -> usize {
        self.ranks.rank() as usize
    }

    pub fn size(&self) -> usize {
        self.ranks.size() as usize
    }

    /// The lowest rank on which `condition` holds, and the lowest on which it does not.
    ///
    /// `failure` is that of a collective call just made. libhdf5 and MPI-IO return from one as soon
    /// as it fails, and the other ranks may then wait inside it for ever. Nothing can fetch them
    /// out, so if they do not come, the job is aborted.
    fn lowest(&self, condition: bool, failure: Option<&Error>) -> [Option<usize>; 2] {
        let own =
            [condition, !condition].map(|holds| if holds { self.ranks.rank() } else { i32::MAX });
        let (mut lowest, started) = ([0; 2], Instant::now());
        mpi::request::scope(|scope| {
            let least = SystemOperation::min();
            let mut request =
                self.ranks.immediate_all_reduce_into(scope, &own[..], &mut lowest[..], least);
            let Some(failure) = failure.filter(|failure| failure.kind() == ErrorKind::Io) else {
                return request.wait_without_status();
            };
            while let Err(pending) = request.test() {
                if started.elapsed() > self.patience {
                    self.abort(failure);
                }
                request = pending;
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        lowest.map(|rank| (rank != i32::MAX).then_some(rank as usize))
    }

    /// The values that rank `root` passes.
    pub fn broadcast<T: Equivalence + Clone + Default>(&self, root: usize, values: &[T]) -> Vec<T> {
        let (root, mut len, mut values) =
            (self.ranks.process_at_rank(root as i32), values.len(), values.to_vec());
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
        match self.lowest(false, None)[0] {
            Some(rank) => Err(error!(InvalidInput, "rank {rank} has closed the file")),
            None => Ok(()),
        }
    }

    /// Fails every operation that other ranks begin, until they too leave.
    pub fn leave(&self) {
        while self.lowest(true, None)[1].is_some() {}
    }

    /// This rank's outcome if all succeeded, and otherwise the error of the lowest that failed.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let verdict = self.lowest(outcome.is_err(), None);
        self.share_error(outcome, verdict)
    }

    /// As [`agree`](Self::agree), on the outcome of a call that all ranks make into libhdf5.
    pub fn agree_after_io<T>(&self, outcome: Result<T>) -> Result<T> {
        let verdict = self.lowest(outcome.is_err(), outcome.as_ref().err());
        self.share_error(outcome, verdict)
    }

    fn share_error<T>(&self, outcome: Result<T>, verdict: [Option<usize>; 2]) -> Result<T> {
        let [Some(culprit), survivor] = verdict else { return outcome };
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
        let kind = KINDS[self.broadcast(root, &[own.kind() as usize])[0]];
        let [message, file, object] =
            [own.message(), file, object].map(|text| self.broadcast_text(root, text));
        let position = self.broadcast(root, own.position().unwrap_or_default());
        let mut error = Error::new(kind, message);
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
        self.ranks.all_gather_into(&len, &mut lens[..]);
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
    /// All ranks run `before_each` ahead of each call, and it must give them one result.
    pub fn transfer<T>(
        &self,
        dataset: &Node,
        access: Access,
        before_each: impl Fn() -> Result<()> + 'static,
        transfer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let team = self.clone();
        let poll = move |has_work, failure: Option<&Error>| match team.lowest(has_work, failure) {
            [Some(_), _] => before_each().map(|()| true),
            _ => Ok(false),
        };
        let outcome = dataset.collectively(access, Rc::new(poll), transfer);
        if let Access::WriteChunks = access {
            // A rank that fails there skips the update of the chunk index, so its libhdf5 no longer
            // agrees with the others' on the file, and closing it would hang or damage it.
            let failure = outcome.as_ref().err().filter(|error| error.kind() == ErrorKind::Io);
            if let (Some(failure), [_, Some(_)]) = (failure, self.lowest(failure.is_some(), None)) {
                self.abort(failure);
            }
        }
        self.agree(outcome)
    }

    /// No caller will get the error, so printing is the only way to give it.
    fn abort(&self, failure: &Error) -> ! {
        eprintln!(
            "h5la: MPI-IO failed on rank {} alone, so the job cannot go on: {failure}",
            self.rank()
        );
        self.ranks.abort(1)
    }
}
