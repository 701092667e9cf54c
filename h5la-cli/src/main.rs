//! The `h5la` command: look inside HDF5 matrix files, and convert between their formats.

mod check;
mod convert;
mod destination;
mod facts;
mod input;
mod ls;
mod open;
mod show;
mod signals;
mod terminal;
mod text;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::terminal::Output;

/// Look inside HDF5 matrix files, and convert between their formats.
#[derive(Parser)]
#[command(name = "h5la", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the matrices and vectors in a file, without reading their values
    Ls(ls::Arguments),
    /// Show a matrix's corners, summary figures and picture, or a vector's ends
    Show(show::Arguments),
    /// Read everything in a file, and say what is wrong
    Check(check::Arguments),
    /// Convert a matrix and its names to 10x, .h5ad, .loom, .mat or h5la's own layout
    Convert(convert::Arguments),
}

fn main() -> ExitCode {
    let (command, mut output) = (Arguments::parse().command, Output::new());
    let outcome = match command {
        Command::Ls(arguments) => ls::run(&arguments, &mut output),
        Command::Show(arguments) => show::run(&arguments, &mut output),
        Command::Convert(arguments) => convert::run(&arguments, &mut output),
        Command::Check(arguments) => check::run(&arguments, &mut output),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
