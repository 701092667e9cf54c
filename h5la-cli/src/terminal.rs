//! Standard output, standard error and the progress bar.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use h5la::ReadOptions;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text;

/// Standard output. Once its reader has gone the rest is dropped, and the command still finishes,
/// so that its status and the files that it writes mean the same in any pipeline.
pub struct Output(io::Stdout);

impl Output {
    pub fn new() -> Self {
        Self(io::stdout())
    }

    /// Prints a line, in which any text from a file has been made printable.
    pub fn line(&mut self, line: impl Display) -> Result<()> {
        match writeln!(self.0, "{line}") {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.context("cannot write to standard output"),
        }
    }
}

/// Prints one line on standard error.
pub fn note(message: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr(), "h5la: {}", text::message(message));
}

/// How many characters fit in a line of standard output.
pub fn width() -> usize {
    console::Term::stdout().size_checked().map_or(100, |(_, columns)| columns.into())
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
pub struct Bar(Option<ProgressBar>);

impl Bar {
    const STEPS: u64 = 1000;

    pub fn new(task: &'static str) -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let style =
                ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4} left");
            let bar =
                ProgressBar::new(Self::STEPS).with_style(style.expect("the template is valid"));
            bar.with_message(task).with_finish(ProgressFinish::AndClear)
        }))
    }

    pub fn set(&self, fraction: f64) {
        self.0.iter().for_each(|bar| bar.set_position((fraction * Self::STEPS as f64) as u64));
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn hiding<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Options with which a read moves the bar.
    pub fn following(&self, options: &ReadOptions) -> ReadOptions {
        let Some(bar) = self.0.as_ref().map(ProgressBar::downgrade) else { return options.clone() };
        options.clone().progress(move |progress| {
            Self(bar.upgrade()).set(progress.fraction());
            ControlFlow::Continue(())
        })
    }
}
