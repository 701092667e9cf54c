//! What h5la does with awkward input, limits, selections, threads and blocks.

mod attributes;
mod awkward;
mod blocks;
mod cancelling;
#[path = "../common/mod.rs"]
mod common;
mod fast_paths;
mod filters;
mod index_limits;
mod lanes;
mod large_sparse;
mod mapped;
mod model;
mod names;
mod reinterpreted;
mod selections;
mod space;
mod stored;
mod strings;
mod threads;
mod tiles;
mod unstored;
mod values;
