//! The `clipwick` command. Each subcommand's file holds its arguments and its printing.

mod arguments;
mod bench;
#[cfg(feature = "video")]
mod frames;
mod probe;
mod run;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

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
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Probe(command) => command.run(),
        #[cfg(feature = "video")]
        Command::Frames(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Bench(command) => command.run(),
    };
    outcome.map_or_else(
        |error| {
            terminal::report("error", error);
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
