//! Decoded chunks that a read used only in part, kept so that the next need not decode them again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Buffer;
use crate::{Dims, Result};

/// The number of the present read, and each chunk by its origin, with the last read that used it.
#[derive(Debug, Default)]
pub(super) struct KeptChunks(Mutex<(u64, ChunkMap)>);

type ChunkMap = HashMap<Dims, (u64, Arc<Buffer>)>;

impl KeptChunks {
    const BYTES: usize = 64 << 20;

    fn lock(&self) -> MutexGuard<'_, (u64, ChunkMap)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clear(&self) {
        self.lock().1.clear();
    }

    /// Drops the chunks that the previous read did not use.
    pub fn begin_read(&self) {
        let (read, chunks) = &mut *self.lock();
        chunks.retain(|_, (last_use, _)| last_use == read);
        *read += 1;
    }

    pub fn get(
        &self,
        origin: &Dims,
        fetch: impl FnOnce() -> Result<Buffer>,
    ) -> Result<Arc<Buffer>> {
        {
            let (read, chunks) = &mut *self.lock();
            if let Some((last_use, chunk)) = chunks.get_mut(origin) {
                *last_use = *read;
                return Ok(chunk.clone());
            }
        }
        let chunk = Arc::new(fetch()?);
        let (read, chunks) = &mut *self.lock();
        if chunks.len() * chunk.len() < Self::BYTES {
            chunks.insert(origin.clone(), (*read, chunk.clone()));
        }
        Ok(chunk)
    }
}
