//! `h5la convert`

mod dense;
mod leftovers;
mod stream;
mod target;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use h5la::{Export, Format, Kind, Labels, WriteOptions};

use self::stream::{Sink, Source};
use self::target::Target;
use crate::destination::Destination;
use crate::input::{Hints, Input, Item};
use crate::terminal::{self, Output};
use crate::text;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to read, in any format that h5la knows
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// OUT's format [default: by its extension: .h5ad, .loom, .mat or .h5la]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,
    /// The matrix to take [default: the file's main matrix]
    #[arg(long)]
    path: Option<String>,
    /// The matrix's name in a .mat or h5la file [default: matrix]
    #[arg(long)]
    name: Option<String>,
    /// The level of compression; 0 is none
    #[arg(long, value_name = "LEVEL", default_value_t = 4, value_parser = clap::value_parser!(u8).range(0..=9))]
    gzip: u8,
    /// Store a dense matrix, such as Loom's, as a sparse one
    #[arg(long)]
    sparse: bool,
    /// Swap rows and columns, besides any swap that the two formats call for
    #[arg(long)]
    transpose: bool,
    /// Overwrite OUT if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    hints: Hints,
}

pub fn run(arguments: &Arguments, output: &mut Output) -> Result<()> {
    let input = Input::open(&arguments.input, &arguments.hints)?;
    let target = Target::choose(arguments.to, &arguments.output)?;
    let format = target.format();
    ensure!(
        arguments.name.is_none() || target.names_its_matrix(),
        "--name is for .mat and h5la files; {format} fixes the matrix's name"
    );
    ensure!(
        !arguments.sparse || format != Format::Loom,
        "--sparse is not for Loom, which is always dense"
    );
    let (path, Item::Matrix(info)) = input.find(arguments.path.as_deref(), "--path")? else {
        bail!("that is an H5Vec in {:?}, and only matrices convert", input.path);
    };
    let is_transposed = target.transposes(info.format, &path) != arguments.transpose;
    let source = Source::new(&input, &path, is_transposed)?;
    let destination = Destination::new(&arguments.output, &input.path, arguments.force)?;

    let annotations = source.annotations()?;
    let (rows, mut columns) = (annotations[0].labels()?, annotations[1].labels()?);
    let mut dropped = Labels::default();
    if format == Format::Tenx {
        let names = columns.names.take();
        dropped = std::mem::replace(&mut columns, Labels { names, ..Labels::default() });
    }
    let mut axes = [(&annotations[0], Labels::default()), (&annotations[1], dropped)];
    if is_transposed {
        axes.reverse();
    }
    let leftovers = leftovers::list(&input, &path, axes)?;

    let mut export = Export::new(format)
        .row_labels(rows)
        .col_labels(columns)
        .options(write_options(arguments, &source));
    if let Some(name) = &arguments.name {
        export = export.name(name);
    }
    let is_sparse = arguments.sparse || matches!(info.kind, Kind::Sparse { .. });
    source.copy_to(Sink::create(export, &source, is_sparse, &destination)?)?;
    destination.commit()?;

    let how = if is_transposed { ", transposed" } else { "" };
    let (file, shape) = (&arguments.output, text::shape(&source.shape));
    output.line(text::printable(format_args!(
        "wrote {file:?}: {format}, {shape}, from {} {path}{how}",
        info.format
    )))?;
    if !leftovers.is_empty() {
        terminal::note(format_args!("not carried: {}", leftovers.join("; ")));
    }
    Ok(())
}

fn write_options(arguments: &Arguments, source: &Source) -> WriteOptions {
    let options = match source.info.kind {
        Kind::Dense(order) => WriteOptions::new().order(order),
        Kind::Sparse { .. } => WriteOptions::new(),
    };
    if arguments.gzip > 0 { options.gzip(arguments.gzip) } else { options }
}
