use std::path::PathBuf;

use clipwick::{Result, Video};
use serde_json::Value;

use crate::arguments::VideoArguments;
use crate::terminal::{plain, print};

/// Say what a file holds
#[derive(clap::Args)]
pub struct Probe {
    /// A video
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    video: VideoArguments,
}

impl Probe {
    pub fn run(self) -> Result<()> {
        let facts = serde_json::json!(Video::open_with(&self.file, self.video.options())?.info()?);
        if self.json { print(facts) } else { print_facts(&facts) }
    }
}

fn print_facts(facts: &Value) -> Result<()> {
    facts.as_object().into_iter().flatten().try_for_each(|(key, value)| match value {
        Value::Object(_) => print_facts(value),
        _ => print(format_args!(
            "{:18}{}",
            key.replace('_', " "),
            value.as_str().map_or_else(|| value.to_string(), plain)
        )),
    })
}
