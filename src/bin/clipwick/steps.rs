use clipwick::{Config, Registry, Result};

use crate::terminal::print;

/// List the steps and presets, or print a step as a YAML template
#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Steps {
    /// The step to print
    name: Option<String>,
    /// Print a JSON Schema of native configs, for editors
    #[arg(long)]
    schema: bool,
    /// Print the reference of all steps, as Markdown
    #[arg(long)]
    reference: bool,
}

impl Steps {
    pub fn run(self) -> Result<()> {
        let text = match &self.name {
            Some(name) => Registry::default().template(name)?,
            None if self.schema => format!("{:#}", Registry::json_schema()),
            None if self.reference => Registry::reference(),
            None => format!(
                "{}Presets, for -c\n  {}",
                Registry::overview(),
                Config::preset_names().collect::<Vec<_>>().join(", ")
            ),
        };
        print(text.trim_end())
    }
}
