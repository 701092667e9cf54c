//! What is read from the file on opening a vector, and again on refreshing it.

use std::collections::HashSet;

use h5la_core::Result;
use h5la_core::storage::{Array, Node, NodeKind, Refresher, SwmrRole, error, exclusively};

use super::columns::Columns;
use super::dataset::Dataset;
use super::entries::{Counter, required};
use super::opener::Opener;
use super::recovery::{Phase, Recovery};
use super::{COUNT, DATA, METADATA, Scope, pages};
use crate::Layout;

pub(super) struct Contents {
    pub columns: Columns,
    pub count: Counter,
    pub recovery: Option<Recovery>,
    pub len: usize,
    /// The count in the file.
    pub published: usize,
    pub was_interrupted: bool,
}

impl Contents {
    pub fn load(root: &Node, layout: &Layout, scope: &Scope) -> Result<Self> {
        // An appender on another thread must not move on between the count and the tails.
        exclusively(|| {
            let metadata = required(root, METADATA, NodeKind::Group)?;
            let is_follower = root.swmr_role()? == SwmrRole::Follower;
            let refresher = is_follower
                .then(|| crate::swmr::check_followable(layout).and_then(|()| Refresher::new(root)))
                .transpose()?;
            let current = |dataset| match &refresher {
                Some(refresher) => Array::open(refresher.refresh(dataset)?),
                None => Array::open(dataset),
            };
            // The count comes first, as the datasets are never behind it.
            let count =
                Counter::new(current(required(&metadata, COUNT, NodeKind::Dataset)?)?, COUNT)?;
            let recovery = Recovery::open(&metadata)?;
            let len = count.get()?;
            let len = usize::try_from(len).map_err(|_| error!(Corrupt, "the count is {len}"))?;
            let phase =
                recovery.as_ref().map_or(Ok(Phase::Settled), |recovery| recovery.phase(len))?;
            let prepare = |dataset: &mut Dataset| match &recovery {
                Some(recovery)
                    if phase == Phase::TailsCopied && dataset.vulnerable_rows().is_some() =>
                {
                    dataset.rescue(recovery.tail(dataset)?)
                }
                _ => Ok(()),
            };
            let mut opener = Opener {
                some_fields: scope.some_fields,
                file_bytes: root.file_bytes()?,
                page_bytes: pages::VECTOR_BYTES / layout.datasets().max(1),
                current: &current,
                prepare: &prepare,
                seen: HashSet::new(),
            };
            let data = required(root, DATA, NodeKind::Group)?;
            let (group, path) = match &scope.field {
                Some(field) => (required(&data, field, NodeKind::Group)?, format!("{field}/")),
                None => (data, String::new()),
            };
            let (columns, was_interrupted) =
                (opener.open(&group, &path, layout, len)?, phase != Phase::Settled);
            Ok(Self { columns, count, recovery, len, published: len, was_interrupted })
        })
    }
}
