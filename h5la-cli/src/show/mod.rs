//! `h5la show`

mod cells;
mod corners;
mod figures;
mod grid;
mod picture;
mod survey;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use h5la::Info;
use h5la::vectors::UntypedVec;

use self::picture::Picture;
use self::survey::Survey;
use crate::destination::Destination;
use crate::facts::Facts;
use crate::input::{Hints, Input, Item};
use crate::terminal::{self, Output};
use crate::text;

#[derive(clap::Args)]
pub struct Arguments {
    /// Any HDF5 file
    file: PathBuf,
    /// A path from `h5la ls` [default: the file's main matrix]
    path: Option<String>,
    /// Save the picture as a PNG file too
    #[arg(long, value_name = "OUT")]
    png: Option<PathBuf>,
    #[command(flatten)]
    hints: Hints,
}

pub fn run(arguments: &Arguments, output: &mut Output) -> Result<()> {
    let input = Input::open(&arguments.file, &arguments.hints)?;
    match (input.find(arguments.path.as_deref(), "a path")?, &arguments.png) {
        ((path, Item::Matrix(info)), png) => {
            show_matrix(&input, &path, &info, png.as_deref(), output)
        }
        ((path, Item::Vector(vector)), None) => show_vector(&path, &vector, output),
        ((path, Item::Vector(_)), Some(_)) => bail!("{path:?} is an H5Vec, which has no picture"),
    }
}

fn show_matrix(
    input: &Input,
    path: &str,
    info: &Info,
    png: Option<&Path>,
    output: &mut Output,
) -> Result<()> {
    let (is_empty, is_numeric) = (info.shape.contains(&0), info.element.is_number());
    ensure!(png.is_none() || (is_numeric && !is_empty), "{path:?} holds no numbers to picture");
    let png = png.map(|png| Destination::new(png, &input.path, true)).transpose()?;
    output.line(Facts::of_matrix(path, info).headline())?;
    if is_empty {
        return Ok(());
    }
    section(output, corners::lines(input, path, info, terminal::width())?)?;
    if !is_numeric {
        return Ok(());
    }
    let survey = Survey::of(input, path, info, Picture::bins(png.is_some()))?;
    section(output, survey.lines())?;
    let picture = Picture::of(&survey);
    section(output, picture.lines(terminal::width(), console::colors_enabled()))?;
    png.map_or(Ok(()), |png| picture.save(&png.draft()).and_then(|()| png.commit()))
}

fn show_vector(path: &str, vector: &UntypedVec, output: &mut Output) -> Result<()> {
    const AT_EACH_END: usize = 5;
    const ITEMS_OF_A_LIST: usize = 6;
    const LONGEST_LINE: usize = 400;
    output.line(Facts::of_vector(path, vector).headline())?;
    output.line(text::printable(format_args!("schema: {}", vector.layout())))?;
    if vector.was_interrupted() {
        output.line("A writer is appending, or stopped while it was. The elements are sound.")?;
    }
    let row = |index: Option<usize>| {
        let Some(index) = index else { return Ok(vec![corners::GAP.to_owned(), String::new()]) };
        let element = vector.get(index)?;
        let element =
            element.map(|element| text::shortened(element.abridged(ITEMS_OF_A_LIST), LONGEST_LINE));
        Ok(vec![index.to_string(), element.unwrap_or_default()])
    };
    let rows = corners::ends(vector.len(), AT_EACH_END)
        .into_iter()
        .map(row)
        .collect::<Result<Vec<_>>>()?;
    section(output, text::table(&rows, |column| column == 0))
}

fn section(output: &mut Output, lines: Vec<String>) -> Result<()> {
    if !lines.is_empty() {
        output.line("")?;
    }
    lines.iter().try_for_each(|line| output.line(line))
}
