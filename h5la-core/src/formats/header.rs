//! The text with which MATLAB and Julia begin their files.

use std::cell::Cell;

use super::{Format, julia, matlab};
use crate::Result;
use crate::raw::{Identity, Node};

/// How many files' answers each thread keeps.
const REMEMBERED: usize = 8;

/// The format that the file's user block names.
pub(super) fn declared_format(node: &Node, identity: Identity) -> Result<Option<Format>> {
    type Answer = Option<(u64, Option<Format>)>;
    // Asking libhdf5 costs more than reading a small matrix, and the answer never changes.
    thread_local!(static ANSWERS: [Cell<Answer>; REMEMBERED] = Default::default());
    ANSWERS.with(|answers| {
        let answer = &answers[identity.file as usize % REMEMBERED];
        if let Some((_, format)) = answer.get().filter(|&(file, _)| file == identity.file) {
            return Ok(format);
        }
        let format = node.user_block()?.and_then(|text| {
            let mut signatures = julia::SIGNATURES.into_iter().chain([matlab::SIGNATURE]);
            signatures.find(|(start, _)| text.starts_with(start.as_bytes()))
        });
        let format = format.map(|(_, format)| format);
        answer.set(Some((identity.file, format)));
        Ok(format)
    })
}
