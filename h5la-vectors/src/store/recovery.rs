//! Surviving a kill in the middle of an append.
//!
//! libhdf5 has no journal, and writes its cached structures in the order of their addresses, with
//! the superblock last. An append therefore goes in these steps, each complete before the next:
//!
//! 1. `state` records that an append from the present count has begun.
//! 2. Each compressed chunk that will be rewritten is copied into `tails`, and `state` says so.
//! 3. The datasets grow, and the file is flushed.
//! 4. `count` changes, which also makes `state` stale.
//!
//! The chunk indexes only gain entries in step 3, so the counted rows can be read at any moment.
//! The new entries may name space that the superblock does not yet cover, though, and that a later
//! writer will use. So the datasets of an interrupted vector are copied before it grows again.

use h5la_core::Result;
use h5la_core::storage::{Array, Node, NodeKind, SwmrRole, ensure};

use super::dataset::Dataset;
use super::entries::{Counter, link, node_of, required};
use super::space::Space;

const RECOVERY: &str = "h5la_recovery";
const STATE: &str = "state";
const TAILS: &str = "tails";

/// How far an append had come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Settled = 0,
    Begun = 1,
    TailsCopied = 2,
}

/// The `h5la_recovery` group. Vectors from other writers have none, and no such protection.
pub(super) struct Recovery {
    group: Node,
    state: Counter,
}

impl Recovery {
    pub fn create(metadata: &Node, datasets: &[&Dataset]) -> Result<Self> {
        let group = metadata.create_group(RECOVERY)?;
        let state = Counter::create(&group, STATE)?;
        group.link(TAILS, &new_tails(&group, datasets)?)?;
        Ok(Self { group, state })
    }

    pub fn open(metadata: &Node) -> Result<Option<Self>> {
        let Some(group) = metadata.find(RECOVERY)? else { return Ok(None) };
        let state = required(&group, STATE, NodeKind::Dataset)?;
        ensure!(has_one_name(&state)?, Corrupt, "the dataset {STATE:?} is linked twice");
        Ok(Some(Self { state: Counter::new(Array::open(state)?, STATE)?, group }))
    }

    /// How far an append from this count had come.
    pub fn phase(&self, count: usize) -> Result<Phase> {
        let state = self.state.get()?;
        let phases = [Phase::Begun, Phase::TailsCopied];
        Ok(phases
            .into_iter()
            .find(|&phase| encode(count, phase) == state)
            .unwrap_or(Phase::Settled))
    }

    pub fn set_phase(&self, count: usize, phase: Phase) -> Result<()> {
        self.state.set(encode(count, phase))
    }

    /// The dataset that takes a copy of this one's last chunk.
    pub fn tail(&self, dataset: &Dataset) -> Result<Array> {
        let tail = Array::open(
            required(&self.group, TAILS, NodeKind::Group)?.open_uncached(&dataset.path)?,
        )?;
        let is_sound = tail.has_chunks_like(&dataset.array)
            && dataset.is_chunked_by_rows()
            && has_one_name(node_of(&tail))?;
        ensure!(is_sound, Corrupt, "the spare chunk of {:?} does not match it", dataset.path);
        Ok(tail)
    }

    /// Whether every dataset that needs a spare chunk has one. A tool that repacks the file may
    /// have changed either.
    pub fn covers(&self, datasets: &[&Dataset]) -> bool {
        datasets.iter().all(|dataset| !needs_tail(dataset) || self.tail(dataset).is_ok())
    }

    /// Takes steps 1 and 2.
    pub fn begin(&self, count: usize, datasets: &[&Dataset]) -> Result<()> {
        self.set_phase(count, Phase::Begun)?;
        let vulnerable: Vec<_> = datasets
            .iter()
            .filter_map(|dataset| Some((dataset, dataset.vulnerable_rows()?)))
            .collect();
        // For the sake of followers, a rewritten chunk goes elsewhere and the old one stays.
        if vulnerable.is_empty() || self.group.swmr_role()? == SwmrRole::Writer {
            return Ok(());
        }
        for (dataset, rows) in vulnerable {
            dataset.array.copy_chunk(rows.start, &self.tail(dataset)?)?;
        }
        self.group.flush_file()?;
        self.set_phase(count, Phase::TailsCopied)
    }

    /// Replaces the spare chunks, once the datasets are whole again, and marks the vector settled.
    pub fn settle(&self, count: usize, datasets: &[&Dataset]) -> Result<()> {
        self.set_phase(count, Phase::Begun)?;
        let tails = self.group.with_append_only_indexes(|| new_tails(&self.group, datasets))?;
        self.group.flush_file()?;
        self.group.supersede(TAILS, &tails)?;
        self.group.flush_file()?;
        self.set_phase(count, Phase::Settled)
    }
}

/// Writing to an object that has a second name could change another part of the vector.
fn has_one_name(object: &Node) -> Result<bool> {
    Ok(object.to_location()?.loc_info()?.num_links == 1)
}

fn encode(count: usize, phase: Phase) -> i64 {
    (count as i64) << 2 | phase as i64
}

fn needs_tail(dataset: &Dataset) -> bool {
    dataset.is_filtered() && dataset.chunk_rows() > Some(1)
}

fn new_tails(file: &Node, datasets: &[&Dataset]) -> Result<Node> {
    let tails = file.unnamed_group()?;
    for dataset in datasets.iter().filter(|dataset| needs_tail(dataset)) {
        let mut tail = Dataset::new(dataset.create_alike()?, String::new(), &dataset.column, 0)?;
        tail.resize(tail.chunk_rows().unwrap_or(1))?;
        link(&tails, &dataset.path, &tail.array)?;
    }
    Ok(tails)
}

/// Replaces each dataset below `data` with a copy of the rows that count.
pub(super) fn rebuild(data: &Node, datasets: &[&Dataset], space: &Space) -> Result<()> {
    const BLOCK_BYTES: usize = 4 << 20;
    const BLOCK_STRINGS: usize = 4096;
    let create =
        || datasets.iter().map(|dataset| dataset.create_alike()).collect::<Result<Vec<_>>>();
    let mut copies = Vec::new();
    space.check_room(0, datasets)?;
    for (dataset, array) in datasets.iter().zip(data.with_append_only_indexes(create)?) {
        let mut copy = Dataset::new(array, String::new(), &dataset.column, 0)?;
        let is_text = dataset.column.element == h5la_core::ElementType::Text;
        let block = if is_text {
            BLOCK_STRINGS / dataset.column.row_len()
        } else {
            BLOCK_BYTES / dataset.column.row_bytes()
        };
        while copy.rows < dataset.rows {
            let rows = block.clamp(1, dataset.rows - copy.rows);
            let batch = dataset.read_batch(copy.rows..copy.rows + rows)?;
            space.check_room(batch.stored_bytes(), &[&copy])?;
            copy.append(&batch, rows, space)?;
            copy.array.flush()?;
        }
        copies.push(copy);
    }
    // A link may change only once what it will lead to is in the file.
    data.flush_file()?;
    for (dataset, copy) in datasets.iter().zip(&copies) {
        data.supersede(&dataset.path, node_of(&copy.array))?;
    }
    data.flush_file()
}
