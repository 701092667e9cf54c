//! Runs the command and its peers as child processes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// One run: its seconds, its peak resident megabytes, and what it printed.
#[cfg(unix)]
#[allow(clippy::zombie_processes, reason = "`wait4` reaps the child, and gives its peak memory")]
pub fn measure(command: &mut Command) -> (f64, f64, String) {
    let started = Instant::now();
    let mut child =
        command.stdout(Stdio::piped()).spawn().expect("`./dev bench` installs Python's tools");
    let printed = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    // SAFETY: the struct is plain integers, and the call fills it and the status.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (1, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as _, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{command:?} failed");
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    (started.elapsed().as_secs_f64(), usage.ru_maxrss as f64 * unit / 1e6, printed)
}

#[cfg(not(unix))]
pub fn measure(_: &mut Command) -> (f64, f64, String) {
    panic!("this benchmark needs Unix to measure memory")
}

pub fn h5la(task: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_h5la"));
    command.arg(task);
    command
}

pub fn python(script: &str, task: &str) -> Command {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(
        std::env::var_os("H5LA_PYTHON").map_or(package.join("../.venv/bin/python"), PathBuf::from),
    );
    command.arg(package.join("benches").join(script)).arg(task);
    command
}
