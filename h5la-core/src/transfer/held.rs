//! Chunks that blocks have filled only in part, held back so that each is encoded once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::filters::{Pipeline, Workspace};
use super::workers::for_each_in_order;
use super::{Array, Buffer};
use crate::raw::Rows;
use crate::{Dims, Result};

/// The bytes of each chunk by its origin, and whether the latest block touched it.
#[derive(Debug, Default)]
pub(super) struct HeldChunks(Mutex<HashMap<Dims, (Buffer, bool)>>);

impl HeldChunks {
    const BYTES: usize = 32 << 20;

    fn lock(&self) -> MutexGuard<'_, HashMap<Dims, (Buffer, bool)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self, origin: &Dims) -> Option<Buffer> {
        self.lock().remove(origin).map(|(chunk, _)| chunk)
    }

    /// Holds a chunk, or hands it back if too many are held.
    pub fn offer(&self, origin: &Dims, chunk: Buffer) -> Option<Buffer> {
        let mut chunks = self.lock();
        if chunks.len() * chunk.len() >= Self::BYTES {
            return Some(chunk);
        }
        chunks.insert(origin.clone(), (chunk, true));
        None
    }
}

impl Array {
    /// Holds partly written chunks in memory until the blocks move on, or until
    /// [`flush`](Self::flush). Reads do not see them.
    pub(crate) fn holding_chunks(self) -> Self {
        Self { held_chunks: Some(Arc::default()), ..self }
    }

    /// Writes the held chunks that the latest block did not touch, or all of them.
    pub(super) fn release_chunks(&self, all: bool) -> Result<()> {
        let Some(held) = &self.held_chunks else { return Ok(()) };
        let is_due =
            |_: &Dims, (_, is_recent): &mut (Buffer, bool)| !std::mem::take(is_recent) || all;
        let mut due: Vec<_> = held.lock().extract_if(is_due).collect();
        let Some(pipeline) = (!due.is_empty()).then(|| Pipeline::new(&self.properties)).flatten()
        else {
            return Ok(());
        };
        due.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let work = due.len() * due[0].1.0.len() * pipeline.encoding_cost();
        for_each_in_order(due.len(), work, &|workspace, number| {
            let (origin, (chunk, _)) = &due[number];
            // SAFETY: a buffer of bytes is initialised, and nothing changes this one any more.
            self.put_chunk(
                &pipeline,
                origin,
                unsafe { Rows::single(chunk.at(0), chunk.len()).as_slice() },
                workspace,
            )
        })
    }

    /// Encodes and stores a whole chunk.
    pub(super) fn put_chunk(
        &self,
        pipeline: &Pipeline,
        origin: &[usize],
        content: &[u8],
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (node, container) = self.dataset().expect("only datasets have chunks");
        let encoded = pipeline.encode(workspace, content)?;
        node.secure_room(encoded.len() as u64)?;
        container.write_chunk(origin, encoded)
    }
}
