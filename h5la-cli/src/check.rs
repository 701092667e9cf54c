//! `h5la check`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use h5la::vectors::UntypedVec;
use h5la::{Annotations, Error, ErrorKind};

use crate::input::{Contents, Hints, Input};
use crate::terminal::{Bar, Output};
use crate::text;

#[derive(clap::Args)]
pub struct Arguments {
    /// Any HDF5 file
    file: PathBuf,
    #[command(flatten)]
    hints: Hints,
}

pub fn run(arguments: &Arguments, output: &mut Output) -> Result<()> {
    let input = Input::open(&arguments.file, &arguments.hints)?;
    let Contents { listing, vectors } = input.contents()?;
    let matrices =
        listing.matrices.iter().map(|entry| (&entry.path, check_matrix(&input, &entry.path)));
    let vectors = vectors
        .iter()
        .map(|(path, vector)| (path, check_vector(vector).err().into_iter().collect()));
    let problems = listing.problems.iter().map(|(path, error)| (path, vec![error.clone()]));

    let (mut checked, mut failed) = (0, 0);
    for (path, faults) in matrices.chain(vectors).chain(problems) {
        (checked, failed) = (checked + 1, failed + usize::from(!faults.is_empty()));
        if faults.is_empty() {
            output.line(format_args!("ok    {}", text::printable(path)))?;
        }
        for fault in faults {
            output.line(format_args!("FAIL  {}", text::message(describe(path, &fault))))?;
        }
    }
    let checked = text::counted(checked, "object", "objects");
    ensure!(failed == 0, "{failed} of {checked} in {:?} failed the check", input.path);
    output.line(format_args!("{checked} checked, no faults"))
}

/// The faults of a matrix's values, and of its rows' and columns' annotations.
fn check_matrix(input: &Input, path: &str) -> Vec<Error> {
    let Input { file, options, .. } = input;
    let bar = Bar::new("checking");
    let values = bar.following(options).check(file, path);
    let annotations = [options.row_annotations(file, path), options.col_annotations(file, path)];
    let annotations = annotations
        .into_iter()
        .flat_map(|axis| axis.map_or_else(|error| vec![error], |axis| check_annotations(&axis)));
    values.err().into_iter().chain(annotations).collect()
}

fn check_annotations(annotations: &Annotations) -> Vec<Error> {
    let others = annotations.other_keys();
    // An annotation of a type that h5la does not read, such as a nested table, is no fault.
    let is_fault = |error: &Error| {
        !matches!(error.kind(), ErrorKind::Type | ErrorKind::Shape | ErrorKind::Unsupported)
    };
    let others = others.iter().filter_map(|key| annotations.column(key).err().filter(is_fault));
    annotations.labels().err().into_iter().chain(others).collect()
}

fn check_vector(vector: &UntypedVec) -> h5la::Result<()> {
    let bar = Bar::new("checking");
    vector.iter().enumerate().try_for_each(|(index, element)| {
        if index % 4096 == 0 {
            bar.set(index as f64 / vector.len() as f64);
        }
        element.map(drop)
    })
}

/// A fault without the name of the file, which is the same for all.
fn describe(path: &str, fault: &Error) -> String {
    let part = fault.location().map(|(_, object)| object).filter(|&object| object != path);
    let part = part.map(|object| format!("in {object}: ")).unwrap_or_default();
    format!("{path}: {part}{}", text::cause(fault))
}
