//! Makes each page of the manual a module of the API docs, with its links pointed at the other modules.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=docs");
    let mut modules = String::new();
    for entry in fs::read_dir("docs")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if let Some(page) = name.strip_suffix(".md") {
            let text = with_module_links(&fs::read_to_string(format!("docs/{name}"))?);
            writeln!(
                modules,
                "#[doc = {text:?}]\npub mod {} {{}}",
                module_name(page)
            )?;
        }
    }
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("manual.rs"),
        modules,
    )?;
    Ok(())
}

fn module_name(page: &str) -> String {
    page.replace('-', "_")
}

/// A link to another page goes to its module. One to any other file of the repository becomes plain text.
fn with_module_links(page: &str) -> String {
    let mut text = String::new();
    let mut rest = page;
    while let Some((before, after)) = rest.split_once("](")
        && let Some((before, label)) = before.rsplit_once('[')
        && let Some((target, after)) = after.split_once(')')
    {
        text += before;
        text += &match target.split_once(".md") {
            _ if target.starts_with('#') || target.contains("://") => {
                format!("[{label}]({target})")
            }
            Some((page, anchor)) if !page.contains('/') => {
                format!("[{label}](crate::manual::{}{anchor})", module_name(page))
            }
            _ => label.to_owned(),
        };
        rest = after;
    }
    text + rest
}
