//! The `clipwick` command. Each subcommand's file holds its arguments and its printing.

mod arguments;
mod bench;
mod check;
mod convert;
mod explain;
#[cfg(feature = "video")]
mod frames;
#[cfg(all(feature = "video", feature = "image"))]
mod pack;
#[cfg(feature = "image")]
mod preview;
mod probe;
mod run;
#[cfg(unix)]
mod signals;
mod steps;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

#[global_allocator]
static ALLOCATOR: clipwick::Recycler = clipwick::Recycler(std::alloc::System);

/// Video, image and skeleton files to tensors for action recognition.
#[derive(Parser)]
#[command(version)]
enum Command {
    Probe(probe::Probe),
    #[cfg(feature = "video")]
    Frames(frames::Frames),
    Run(run::Run),
    Bench(bench::Bench),
    Check(check::Check),
    #[cfg(all(feature = "video", feature = "image"))]
    Pack(pack::Pack),
    Explain(explain::Explain),
    Convert(convert::Convert),
    Steps(steps::Steps),
    #[cfg(feature = "image")]
    Preview(preview::Preview),
    /// Print completions for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    // Without a handler the command still stops, but may leave a temporary file.
    #[cfg(unix)]
    let _ = signals::clean_up_when_stopped();
    // Nothing listens, so FFmpeg stays quiet.
    #[cfg(feature = "video")]
    clipwick::forward_ffmpeg_log();
    let outcome = match Command::parse() {
        Command::Probe(command) => command.run(),
        #[cfg(feature = "video")]
        Command::Frames(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Check(command) => command.run(),
        #[cfg(all(feature = "video", feature = "image"))]
        Command::Pack(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Steps(command) => command.run(),
        #[cfg(feature = "image")]
        Command::Preview(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "clipwick", &mut script);
            terminal::print(String::from_utf8_lossy(&script))
        }
    };
    outcome.map_or_else(
        |error| {
            terminal::report("error", error);
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
