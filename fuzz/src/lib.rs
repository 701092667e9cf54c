//! Makes valid HDF5 files with odd content from arbitrary bytes, and reads them through h5la.
//!
//! libhdf5 parses the container, so that is never damaged: the bytes choose links, types, shapes
//! and values. A target panics if a read gives anything but an error or a sound result. The bytes
//! come from libFuzzer in `main.rs`, and from a seeded generator in `tests/seeded.rs`.

mod choices;
mod content;
mod damage;
mod samples;
mod targets;

use std::path::Path;

use self::choices::Choices;

/// Tries one input, and returns whether the odd file could still be read.
pub type Target = Box<dyn Fn(&[u8]) -> bool>;

/// The target of this name, which keeps the files that it starts from in `folder`.
pub fn target(name: &str, folder: &Path) -> Target {
    let run = match name {
        "chunks" => targets::chunks::prepare(folder),
        "heaps" => Box::new(targets::heaps::run),
        "layouts" => targets::layouts::prepare(folder),
        "sparse" => Box::new(targets::sparse::run),
        "vectors" => targets::vectors::prepare(folder),
        _ => panic!("there is no target {name:?}"),
    };
    Box::new(move |bytes| run(&mut Choices::new(bytes)))
}
