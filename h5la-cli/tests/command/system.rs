//! Terminals, pipes, signals and limits.

use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::ptr;
use std::time::Duration;

use ndarray::Array2;
use sprs::CsMat;

use crate::support::{Folder, Run, skipped, with_counts};

/// What a command shows on a terminal of 60 columns.
fn on_terminal(mut command: Command) -> String {
    let mut size = libc::winsize { ws_row: 24, ws_col: 60, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the call fills in two new descriptors, which nothing else owns. Their duplicates are
    // closed on exec, so that other tests' child processes do not keep the terminal open.
    let [screen, line] = unsafe {
        let (mut screen, mut line) = (0, 0);
        assert_eq!(
            libc::openpty(&mut screen, &mut line, ptr::null_mut(), ptr::null_mut(), &raw mut size),
            0
        );
        [screen, line].map(|end| OwnedFd::from_raw_fd(end).try_clone().unwrap())
    };
    let mut child = command.stdout(line.try_clone().unwrap()).stderr(line).spawn().unwrap();
    drop(command);
    // Linux ends a terminal's output with an error.
    let mut shown = Vec::new();
    let _ = std::fs::File::from(screen).read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap()
}

#[test]
fn colours_and_bars_are_only_for_a_terminal() {
    let (folder, colour) = (with_counts(), "\x1b[38;5;");
    let show = || folder.command(&["show", "in.h5"]);
    assert!(on_terminal(show()).contains(colour));
    let mut plain = show();
    plain.env("NO_COLOR", "1");
    let plain = on_terminal(plain);
    assert!(!plain.contains(colour) && plain.contains('█'));
    let mut table_and_picture =
        plain.lines().filter(|line| line.contains("gene") || line.contains('│'));
    assert!(table_and_picture.all(|line| console::measure_text_width(line) <= 60), "{plain}");
    assert!(on_terminal(folder.command(&["convert", "in.h5", "a.h5ad"])).contains("converting"));

    for piped in [&["show", "in.h5"][..], &["convert", "in.h5", "b.h5ad"]] {
        let run = folder.run(piped).succeeds();
        assert!(!run.stdout.contains('\x1b') && run.stderr.is_empty(), "{run:?}");
    }
}

#[test]
fn a_closed_pipe_changes_only_the_output() {
    let folder = with_counts();
    for command in [
        &["ls", "in.h5"][..],
        &["show", "in.h5", "--png", "a.png"],
        &["check", "in.h5"],
        &["convert", "in.h5", "a.mat"],
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let run = Run::from(folder.command(command).stdout(writer).output().unwrap());
        assert_eq!(run.succeeds().stderr, "");
    }
    assert_eq!(folder.names(), ["a.mat", "a.png", "in.h5"]);
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        Run::from(folder.command(&["ls", "in.h5"]).stdout(full).output().unwrap())
            .fails("standard output");
    }
}

#[test]
fn a_signal_leaves_nothing_behind() {
    let folder = Folder::new();
    // As Loom this is 40 GB of zeros.
    h5la::write(&folder.create("a.h5"), "m", &CsMat::<f32>::eye(100_000)).unwrap();
    std::fs::write(folder.path("old.loom"), "old").unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let mut child = folder
            .command(&["convert", "a.h5", "old.loom", "--force"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let has_begun = |name: &String| {
            std::fs::read_dir(folder.path(name)).is_ok_and(|mut files| files.next().is_some())
        };
        while !folder.names().iter().any(has_begun) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(5));
        }
        // SAFETY: the call takes no pointer, and the child has not been waited for.
        unsafe { libc::kill(child.id() as _, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(folder.names(), ["a.h5", "old.loom"]);
        assert_eq!(std::fs::read(folder.path("old.loom")).unwrap(), b"old");
    }
}

/// A folder whose `a.h5` is 2.4 MB that do not compress.
fn with_noise() -> Folder {
    let noise =
        Array2::from_shape_fn([600, 500], |(row, column)| ((row * 500 + column) as f64).sin());
    let folder = Folder::new();
    h5la::write(&folder.create("a.h5"), "m", &noise).unwrap();
    folder
}

#[test]
fn a_limit_on_file_size_is_an_error_that_loses_nothing() {
    let folder = with_noise();
    std::fs::write(folder.path("old"), "old").unwrap();
    for limit in [0, 2000, 100_000, 1_500_000] {
        for (format, level) in
            [("10x", "1"), ("h5ad", "0"), ("loom", "1"), ("mat", "1"), ("h5la", "0")]
        {
            let mut command = folder
                .command(&["convert", "a.h5", "old", "--force", "--to", format, "--gzip", level]);
            let limit = libc::rlimit { rlim_cur: limit, rlim_max: limit };
            // SAFETY: `setrlimit` may be called between fork and exec, and reads only its argument.
            unsafe {
                command.pre_exec(move || {
                    libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
                    Ok(())
                })
            };
            let run = Run::from(command.output().unwrap()).fails("cannot write \"old\": ");
            assert!(
                run.stderr.contains("size limit") || run.stderr.contains("File too large"),
                "{run:?}"
            );
            assert_eq!(folder.names(), ["a.h5", "old"]);
        }
    }
    assert_eq!(std::fs::read(folder.path("old")).unwrap(), b"old");
}

#[test]
fn a_full_disk_is_an_error_that_leaves_nothing() {
    let Some(disk) = std::env::var_os("H5LA_FULL_DISK") else {
        return skipped("the full disk: H5LA_FULL_DISK names no small file system");
    };
    let (folder, small) = (with_noise(), tempfile::tempdir_in(disk).unwrap());
    for format in ["10x", "h5ad", "loom", "mat", "h5la"] {
        let output = small.path().join("out");
        folder
            .run(&["convert", "a.h5", output.to_str().unwrap(), "--to", format])
            .fails("the disk is full");
        assert_eq!(std::fs::read_dir(small.path()).unwrap().count(), 0);
    }
}
