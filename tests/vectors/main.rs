//! `H5Vec` and `#[derive(Record)]`, through the public interface.

mod codecs;
#[path = "../common/mod.rs"]
mod common;
mod corrupt;
#[cfg(target_os = "linux")]
mod durability;
mod fixture;
mod model;
mod operations;
mod python;
mod records;
mod representations;
#[cfg(target_os = "linux")]
mod resources;
mod space;
mod support;
mod swmr;
#[cfg(target_os = "linux")]
mod system_calls;
mod untyped;
