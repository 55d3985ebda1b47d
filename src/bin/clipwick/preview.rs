use std::io::Write;
use std::path::PathBuf;

use clipwick::{Error, Mode, Result, write_atomically};

use crate::arguments::{ConfigArguments, InputArguments};

/// Draw what the model would see
#[derive(clap::Args)]
pub struct Preview {
    #[command(flatten)]
    config: ConfigArguments,
    #[command(flatten)]
    input: InputArguments,
    /// The PNG file to write
    #[arg(short, long)]
    output: PathBuf,
    /// The seed of the first draw, as for `run`
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many random draws [default: 4 in training, and else 1]
    #[arg(long)]
    draws: Option<usize>,
}

impl Preview {
    pub fn run(self) -> Result<()> {
        if !self
            .output
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
        {
            return Err(
                Error::config("the output's name must end in .png").at(self.output.display())
            );
        }
        let pipeline = self.config.pipeline(&self.output)?;
        let draws = self.draws.unwrap_or(if pipeline.mode() == Mode::Training {
            4
        } else {
            1
        });
        let record = self.input.record(&pipeline, &self.output)?;
        let png = clipwick::inspect::preview(&pipeline, &record, self.seed, draws)?;
        write_atomically(&self.output, |file| {
            file.write_all(&png).map_err(Error::system)
        })
    }
}
