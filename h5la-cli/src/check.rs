//! `h5la check`

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use h5la::storage::Node;
use h5la::vectors::UntypedVec;
use h5la::{Annotations, Entry, Error, ErrorKind};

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
    let mut sound = HashSet::new();
    let matrices =
        listing.matrices.iter().map(|entry| (&entry.path, check_matrix(&input, entry, &mut sound)));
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

/// The paths of some annotations, and the length that they were found to have.
type Table = (Vec<String>, Option<usize>);

/// The faults of a matrix's values, and of its rows' and columns' annotations. Many matrices may
/// share those, so the ones that are `sound` are not read again.
fn check_matrix(input: &Input, entry: &Entry, sound: &mut HashSet<Table>) -> Vec<Error> {
    let (Input { file, options, .. }, Entry { path, info, .. }) = (input, entry);
    let bar = Bar::new("checking");
    // Each call below opens the object, which costs little while it is open already.
    let _open = Node::new(file).open(path);
    let mut faults = Vec::from_iter(bar.following(options).check(file, path).err());
    let axes = [options.row_annotations(file, path), options.col_annotations(file, path)];
    for (axis, annotations) in axes.into_iter().enumerate() {
        let Ok(annotations) = annotations.map_err(|error| faults.push(error)) else { continue };
        let table = (annotations.paths().to_vec(), info.shape.get(axis).copied());
        if !sound.contains(&table) {
            match check_annotations(&annotations) {
                found if found.is_empty() => _ = sound.insert(table),
                found => faults.extend(found),
            }
        }
    }
    faults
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
