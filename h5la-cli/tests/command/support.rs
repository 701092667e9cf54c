//! A folder in which to run the command, and the files that several tests start from.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use h5la::hdf5::OpenMode;
use h5la::{Export, File, Format, Labels};
use sprs::{CsMat, TriMat};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn create(&self, name: &str) -> File {
        self.open_as(name, OpenMode::Create)
    }

    pub fn open(&self, name: &str) -> File {
        self.open_as(name, OpenMode::Read)
    }

    pub fn open_rw(&self, name: &str) -> File {
        self.open_as(name, OpenMode::ReadWrite)
    }

    /// Takes no lock, which other tests' child processes would briefly inherit.
    fn open_as(&self, name: &str, mode: OpenMode) -> File {
        File::with_options()
            .with_fapl(|list| list.file_locking(false))
            .open_as(self.path(name), mode)
            .unwrap()
    }

    /// The names of all that is in the folder, hidden or not.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_h5la"));
        command.args(arguments).current_dir(self.0.path()).env("TERM", "xterm");
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "COLORTERM"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a task of `peer.py` in the folder, and fails the test if that fails.
    pub fn python(&self, arguments: &[&str]) {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let python = std::env::var_os("H5LA_PYTHON")
            .map_or(package.join("../.venv/bin/python"), PathBuf::from);
        let mut command = Command::new(&python);
        command
            .arg(package.join("tests/command/peer.py"))
            .args(arguments)
            .current_dir(self.0.path());
        let output = command.output().unwrap_or_else(|error| {
            panic!("cannot run {python:?} ({error}); `./dev test` installs it")
        });
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: status.code(), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    /// Asserts that the command failed, with one line on standard error that has the phrase.
    #[track_caller]
    pub fn fails(self, phrase: &str) -> Self {
        let is_one_line =
            self.stderr.starts_with("h5la: error: ") && self.stderr.lines().count() == 1;
        assert!(self.status == Some(1) && is_one_line && self.stderr.contains(phrase), "{self:#?}");
        self
    }

    /// The lines of standard output, with each run of spaces as one.
    pub fn lines(&self) -> Vec<String> {
        self.stdout
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    }

    #[track_caller]
    pub fn prints(self, lines: &[&str]) -> Self {
        for line in lines {
            assert!(
                self.lines().iter().any(|own| own == line),
                "{line:?} is not in:\n{}",
                self.stdout
            );
        }
        self
    }
}

/// Says so past the harness, which would hide `eprintln!` in a test that passes.
pub fn skipped(what: &str) {
    std::io::stderr().write_all(format!("skipped {what}\n").as_bytes()).unwrap();
}

pub fn strings(prefix: &str, count: usize) -> Option<Vec<String>> {
    Some((0..count).map(|index| format!("{prefix}{index}")).collect())
}

/// 12 genes by 30 cells, with `10 * gene + cell + 1` where that is a multiple of 7.
pub fn counts() -> CsMat<i32> {
    let mut counts = TriMat::new((12, 30));
    for (gene, cell) in (0..12).flat_map(|gene| (0..30).map(move |cell| (gene, cell))) {
        if (10 * gene + cell + 1) % 7 == 0 {
            counts.add_triplet(gene, cell, (10 * gene + cell + 1) as i32);
        }
    }
    counts.to_csc()
}

/// A folder with those counts as the 10x file `in.h5`.
pub fn with_counts() -> Folder {
    let (folder, types) = (Folder::new(), ["Gene Expression", "Antibody Capture"].repeat(6));
    let genes = Labels {
        names: strings("gene", 12),
        ids: strings("ENS", 12),
        types: Some(types.into_iter().map(String::from).collect()),
        genomes: strings("genome", 12),
    };
    let export =
        Export::new(Format::Tenx).row_labels(genes).col_names(strings("cell", 30).unwrap());
    export.write(folder.path("in.h5"), &counts()).unwrap();
    folder
}
