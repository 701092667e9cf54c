//! `h5la check`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use h5la::Error;
use h5la::vectors::UntypedVec;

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
    let (bar, paths) = (Bar::new("checking"), listing.matrices.iter().map(|entry| &entry.path));
    let options = bar.following(&input.options);
    let matrices = paths.clone().zip(options.faults(&input.file, paths));
    let vectors = vectors
        .iter()
        .map(|(path, vector)| (path, check_vector(vector, &bar).err().into_iter().collect()));
    let problems = listing.problems.iter().map(|(path, error)| (path, vec![error.clone()]));

    let (mut checked, mut failed) = (0, 0);
    for (path, faults) in matrices.chain(vectors).chain(problems) {
        (checked, failed) = (checked + 1, failed + usize::from(!faults.is_empty()));
        bar.hiding(|| report(path, &faults, output))?;
    }
    drop(bar);
    let checked = text::counted(checked, "object", "objects");
    ensure!(failed == 0, "{failed} of {checked} in {:?} failed the check", input.path);
    output.line(format_args!("{checked} checked, no faults"))
}

fn report(path: &str, faults: &[Error], output: &mut Output) -> Result<()> {
    if faults.is_empty() {
        output.line(format_args!("ok    {}", text::printable(path)))?;
    }
    let mut lines = faults.iter().map(|fault| text::message(describe(path, fault)));
    lines.try_for_each(|line| output.line(format_args!("FAIL  {line}")))
}

fn check_vector(vector: &UntypedVec, bar: &Bar) -> h5la::Result<()> {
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
