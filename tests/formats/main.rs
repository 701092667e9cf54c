//! Exchange with other tools' formats.

#[path = "../common/mod.rs"]
mod common;

mod armadillo;
mod corpus;
mod export;
mod files;
mod from_python;
mod hosts;
mod listing;
mod samples;
mod to_python;
