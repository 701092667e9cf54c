//! One appender for each vector in this process. libhdf5's file lock keeps other processes out.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use h5la_core::Result;
use h5la_core::storage::{Node, ObjectId, ensure};

/// The right to append to a vector, until it is dropped.
pub(super) struct Claim(ObjectId);

fn claimed() -> MutexGuard<'static, BTreeSet<ObjectId>> {
    static CLAIMED: Mutex<BTreeSet<ObjectId>> = Mutex::new(BTreeSet::new());
    CLAIMED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Claim {
    pub fn new(root: &Node) -> Result<Self> {
        let identity = root.object_id()?;
        let is_free = claimed().insert(identity);
        ensure!(
            is_free,
            InvalidInput,
            "another handle is appending to this vector; close it first"
        );
        Ok(Self(identity))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        claimed().remove(&self.0);
    }
}
