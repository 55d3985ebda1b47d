//! Ending on Ctrl-C, or on the signal that `kill` and job schedulers send, with no temporary file left.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub fn clean_up_when_stopped() -> std::io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            clipwick::remove_unfinished_files();
            // The status by which shells report a signal.
            std::process::exit(128 + signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}
