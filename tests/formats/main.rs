//! Exchange with other tools' formats.

#[path = "../common/mod.rs"]
mod common;

mod corpus;
mod export;
mod samples;
mod to_python;
