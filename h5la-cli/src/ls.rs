//! `h5la ls`

use std::path::PathBuf;

use anyhow::Result;
use h5la::Order;
use serde_json::json;

use crate::facts::Facts;
use crate::input::{Contents, Hints, Input};
use crate::terminal::{self, Output};
use crate::text;

#[derive(clap::Args)]
pub struct Arguments {
    /// Any HDF5 file
    file: PathBuf,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hints: Hints,
}

pub fn run(arguments: &Arguments, output: &mut Output) -> Result<()> {
    let input = Input::open(&arguments.file, &arguments.hints)?;
    let Contents { listing, vectors } = input.contents()?;
    let matrices = listing.matrices.iter().map(|entry| Facts::of_matrix(&entry.path, &entry.info));
    let mut items: Vec<Facts> = matrices
        .chain(vectors.iter().map(|(path, vector)| Facts::of_vector(path, vector)))
        .collect();
    items.sort_by(|a, b| a.path.cmp(&b.path));

    if arguments.json {
        let problems = listing
            .problems
            .iter()
            .map(|(path, error)| json!({"path": path, "error": text::message(error.message())}));
        let document = json!({
            "main": listing.main,
            "items": items.iter().map(object).collect::<Vec<_>>(),
            "problems": problems.collect::<Vec<_>>(),
        });
        return output.line(without_controls(&format!("{document:#}")));
    }
    let heading =
        ["PATH", "FORMAT", "KIND", "SHAPE", "TYPE", "NNZ", "DENSITY", "COMPRESSION", "SIZE"];
    let rows: Vec<Vec<String>> =
        [heading.map(String::from).to_vec()].into_iter().chain(items.iter().map(row)).collect();
    match items.len() {
        0 => terminal::note(format_args!("found no matrix or vector in {:?}", input.path)),
        _ => output.line(text::table(&rows, |column| matches!(column, 5 | 6 | 8)).join("\n"))?,
    }
    listing.problems.iter().for_each(|(_, error)| terminal::note(format_args!("skipped {error}")));
    Ok(())
}

fn row(facts: &Facts) -> Vec<String> {
    const LONGEST_TYPE: usize = 40;
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
    vec![
        text::printable(&facts.path),
        facts.format.clone(),
        facts.kind.to_owned(),
        text::shape(&facts.shape),
        text::shortened(&facts.element, LONGEST_TYPE),
        or_dash(facts.nnz.map(text::count)),
        or_dash(facts.density().map(text::percent)),
        text::printable(facts.compression()),
        facts.size(),
    ]
}

fn object(facts: &Facts) -> serde_json::Value {
    json!({
        "path": facts.path,
        "format": facts.format,
        "kind": facts.kind,
        "order": facts.order.map(|order| if order == Order::RowMajor { "row-major" } else { "column-major" }),
        "shape": facts.shape,
        "type": facts.element,
        "nnz": facts.nnz,
        "density": facts.density(),
        "filters": facts.filters,
        "stored_bytes": facts.stored_bytes,
    })
}

/// JSON itself escapes only the control characters below the space.
fn without_controls(json: &str) -> String {
    let spell = |c: char| match c != '\n' && text::is_control(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    json.chars().map(spell).collect()
}
