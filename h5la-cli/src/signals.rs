//! Removes the work in progress when a signal ends the program.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static DOOMED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// The folder to remove. While this is held, a signal has to wait.
pub fn doomed_folder() -> MutexGuard<'static, Option<PathBuf>> {
    DOOMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to watch for the signals that ask a program to stop.
#[cfg(unix)]
pub fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // SAFETY: ignoring a signal installs no code. A write past the limit on a file's size then
    // fails like any other, and `nohup` keeps its effect.
    let is_under_nohup = unsafe {
        libc::signal(SIGXFSZ, libc::SIG_IGN);
        libc::signal(SIGHUP, libc::SIG_IGN) == libc::SIG_IGN
    };
    let watched = [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup).then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(watched)?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            let folder = doomed_folder();
            // The other threads run on, and may make a file in it meanwhile.
            for _ in 0..3 {
                let _ = folder.as_ref().map(std::fs::remove_dir_all);
            }
            // Dying of the signal, rather than exiting, also stops a shell's loop.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn watch() -> std::io::Result<()> {
    Ok(())
}
