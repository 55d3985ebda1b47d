use clipwick::Result;

use crate::arguments::ConfigArguments;
use crate::terminal::{plain, print};

/// Show each step with its parameters, shapes and types, and what is fused. Opens no data
#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    config: ConfigArguments,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let (config, _) = self.config.load()?;
        for split in self
            .config
            .split
            .map_or_else(|| config.splits(), |split| vec![split])
        {
            let lines: Vec<String> = config
                .pipeline(split)?
                .explain()
                .lines()
                .map(plain)
                .collect();
            print(format_args!("[{}] {}\n", split.name(), lines.join("\n")))?;
        }
        Ok(())
    }
}
