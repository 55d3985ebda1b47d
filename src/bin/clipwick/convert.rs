use std::io::Write;
use std::path::PathBuf;

use clipwick::{Error, Result, write_atomically};

use crate::arguments::ConfigArguments;
use crate::terminal::print;

/// Write a config of any family as a native one that gives the same tensors
#[derive(clap::Args)]
#[command(mut_arg("split", |split| split.hide(true)))]
pub struct Convert {
    #[command(flatten)]
    config: ConfigArguments,
    /// The YAML file to write [default: standard output]
    #[arg(short, long)]
    output: Option<PathBuf>,
}

impl Convert {
    pub fn run(self) -> Result<()> {
        let (config, _) = self.config.load()?;
        let yaml = config.to_yaml();
        match &self.output {
            Some(path) => {
                config.check_output(path)?;
                write_atomically(path, |file| {
                    file.write_all(yaml.as_bytes()).map_err(Error::system)
                })
            }
            None => print(yaml.trim_end()),
        }
    }
}
