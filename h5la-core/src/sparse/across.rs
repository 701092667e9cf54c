//! Reads a sparse matrix from start to end across its lanes, in bounded memory.
//!
//! Any such window needs a pass over all of the matrix, as does any window of triplets. So where
//! there are several, one pass sorts the entries into a temporary file.

use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::part::Part;
use super::spill::Spill;
use super::{Compressed, IndexTypes, Orientation, SparseRequest, SparseView, StoredSparse};
use crate::error::error;
use crate::transfer::{Monitor, Pick};
use crate::{ElementType, Error, Result};

/// A window that takes a pass of its own holds about this many entries and lanes.
const DIRECT_ENTRIES: usize = 4 << 20;

/// Consecutive windows of a selection, each of whole blocks of rows or of columns.
pub(crate) struct Windows {
    stored: StoredSparse,
    orientation: Orientation,
    /// Of the blocks' element type, in which repeats are summed.
    request: SparseRequest<'static>,
    block_len: usize,
    /// How many lanes a window spans if it takes a pass of its own.
    direct_len: usize,
    /// Where the temporary file goes, until the first window is read.
    folder: Option<PathBuf>,
    spill: Option<Spill>,
}

impl Windows {
    pub fn new(
        stored: &StoredSparse,
        picks: [Pick; 2],
        (orientation, block_len): (Orientation, usize),
        (element, lossy): (ElementType, bool),
        folder: Option<&Path>,
    ) -> Result<Self> {
        let extent = orientation.lanes_first(stored.shape)[0];
        let per_block = (stored.count_entries()? / extent.max(1) + 1).saturating_mul(block_len);
        let direct_len = block_len.saturating_mul((DIRECT_ENTRIES / per_block).max(1));
        let [lanes, lane_len] = orientation.lanes_first(picks.each_ref().map(Pick::len));
        // The bytes of a compound's padding may not be written out.
        let should_spill = lanes > direct_len && element.is_number();
        folder.filter(|_| should_spill).map_or(Ok(()), check_folder)?;
        let folder = should_spill.then(|| folder.map_or_else(std::env::temp_dir, Path::to_owned));
        let request = SparseRequest {
            types: IndexTypes::working(lane_len),
            picks,
            orientation: Some(orientation),
            element,
            lossy,
            progress: None,
        };
        let stored = stored.clone();
        Ok(Self { stored, orientation, request, block_len, direct_len, folder, spill: None })
    }

    /// The window that starts at `first`, which is zero or the end of the one before. In all, the
    /// monitor advances by up to twice the number of entries.
    pub fn read(
        &mut self,
        first: usize,
        monitor: Option<&Monitor>,
    ) -> Result<(Range<usize>, Compressed)> {
        let advance = |entries| monitor.map_or(Ok(()), |monitor| monitor.advance(entries));
        if let Some(folder) = self.folder.take() {
            self.spill = self.fill(folder, &advance).map_err(|error| self.in_matrix(error, 0))?;
        }
        let (orientation, request) = (self.orientation, &self.request);
        // Crowded lanes need another file, for which there may be no room either.
        let (range, window, passes) = match self.spill.as_mut().map(|spill| spill.read(first)) {
            Some(Ok((range, window))) => {
                let is_tidy = self.stored.orientation().is_some();
                (range, if is_tidy { Ok(window) } else { window.settled(request) }, 1)
            }
            Some(Err(_)) | None => {
                self.spill = None;
                let [lanes, within] = orientation.lanes_first(request.picks.each_ref());
                let range = first..lanes.len().min(first.saturating_add(self.direct_len));
                let picks = orientation.lanes_first([lanes.part(range.clone()), within.clone()]);
                (range, self.stored.read(&SparseRequest { picks, ..request.clone() }), 2)
            }
        };
        let window = window.map_err(|error| self.in_matrix(error, first))?;
        advance(passes * window.values.len()).map(|()| (range, window))
    }

    /// `None` if there is no room for the file. A pass for each window still does the work.
    fn fill(
        &self,
        folder: PathBuf,
        advance: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Option<Spill>> {
        let Self { stored, request, .. } = self;
        let (shape, entries) = (request.picks.each_ref().map(Pick::len), stored.count_entries()?);
        let is_compressed = stored.orientation().is_some();
        let element = if is_compressed { &request.element } else { stored.values.element_type() };
        let spill =
            Spill::new(&folder, (self.orientation, shape), self.block_len, element, entries);
        let (Ok(mut spill), mut has_room) = (spill, true) else { return Ok(None) };
        let mut append = |first, batch: &SparseView| {
            spill.append(&Part::all(batch), first).inspect_err(|_| has_room = false)?;
            advance(batch.values.len())
        };
        let filled = match is_compressed {
            true => stored.for_each_batch(request, |first, batch| append(first, &batch.view())),
            false => stored.for_each_triplets(request, &mut |batch| append(0, batch)),
        };
        if has_room { filled.map(|()| Some(spill)) } else { Ok(None) }
    }

    /// Turns a position in the window that starts at `first` into one in the matrix.
    fn in_matrix(&self, error: Error, first: usize) -> Error {
        let origin = self.orientation.lanes_first([first, 0]);
        let index = |axis: usize, at: usize| self.request.picks[axis].get(origin[axis] + at);
        error.map_position(|at| vec![index(0, at[0]), index(1, at[1])])
    }
}

/// A mistaken folder would otherwise show only as a pass for each window.
fn check_folder(folder: &Path) -> Result<()> {
    match tempfile::tempfile_in(folder) {
        Err(cause) if !matches!(cause.kind(), StorageFull | QuotaExceeded) => {
            Err(error!(Io, "cannot make a file in the scratch folder {folder:?}: {}", cause.kind()))
        }
        _ => Ok(()),
    }
}
