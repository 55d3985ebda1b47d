//! Templates, the JSON Schema and the reference page, all from the steps' own declarations.

use std::fmt::Write;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::data::Batching;
use super::{Registry, TopLevel};
use crate::dataset::ListOptions;
use crate::error::{Error, Result};
use crate::pipeline::flow_style;
use crate::transform::{Declaration, SUBJECTS};

fn generator() -> schemars::SchemaGenerator {
    SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
}

struct Parameter {
    name: String,
    meaning: String,
    /// `None` if it is required.
    default: Option<String>,
}

/// A description, with each paragraph on one line.
fn paragraphs(schema: &Value) -> Vec<String> {
    schema["description"]
        .as_str()
        .unwrap_or_default()
        .split("\n\n")
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

fn choices(schema: &Value) -> Vec<String> {
    let nested = ["oneOf", "anyOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array())
        .flatten()
        .flat_map(choices);
    let own = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([&schema["const"]])
        .filter_map(Value::as_str)
        .map(|choice| format!("`{choice}`"));
    own.chain(nested).collect()
}

impl Declaration {
    fn schema(&self) -> Value {
        let mut schema = (self.schema)(&mut generator()).to_value();
        // An example in Rust is for the API docs alone.
        if let Some((prose, _)) = schema["description"]
            .as_str()
            .and_then(|text| text.split_once("\n\n```"))
        {
            schema["description"] = prose.into();
        }
        schema
    }

    fn parameters(&self) -> Vec<Parameter> {
        let schema = self.schema();
        let describe = |(name, own): (&String, &Value)| {
            let choices = Some(choices(own).join(", "))
                .filter(|choices| !choices.is_empty())
                .map(|choices| format!(" One of {choices}."));
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|required| required.contains(&name.as_str().into()));
            Parameter {
                name: name.clone(),
                meaning: paragraphs(own).join(" ") + &choices.unwrap_or_default(),
                default: (!is_required).then(|| flow_style(&own["default"])),
            }
        };
        schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(describe)
            .collect()
    }
}

fn comment(text: &mut String, indent: &str, paragraph: &str) {
    let mut line = format!("{indent}#");
    for word in paragraph.split(' ') {
        if line.len() + word.len() >= 100 {
            _ = writeln!(
                text,
                "{}",
                std::mem::replace(&mut line, format!("{indent}#"))
            );
        }
        line = format!("{line} {word}");
    }
    _ = writeln!(text, "{line}");
}

impl Registry {
    /// Each built-in step's name and first sentence, by subject.
    pub fn overview() -> String {
        let mut text = String::new();
        for (subject, steps) in SUBJECTS {
            _ = writeln!(text, "{subject}");
            for step in *steps {
                _ = writeln!(
                    text,
                    "  {:23}{}",
                    step.name,
                    paragraphs(&step.schema())[0]
                        .split(". ")
                        .next()
                        .unwrap_or_default()
                        .trim_end_matches('.')
                );
            }
        }
        text
    }

    /// A step as commented YAML, with its defaults. Required keys are left empty.
    pub fn template(&self, name: &str) -> Result<String> {
        let step = self.find(name).map_err(Error::config)?;
        let mut text = String::new();
        for paragraph in paragraphs(&step.schema()).iter() {
            comment(&mut text, "", paragraph);
        }
        _ = writeln!(text, "- type: {}", step.name);
        for Parameter {
            name,
            meaning,
            default,
        } in step.parameters()
        {
            comment(&mut text, "  ", &meaning);
            _ = writeln!(
                text,
                "  {name}: {}",
                default.as_deref().unwrap_or("# required")
            );
        }
        Ok(text)
    }

    /// The reference of all built-in steps, as Markdown.
    pub fn reference() -> String {
        let mut text = String::from(include_str!("reference_preface.md"));
        for (subject, steps) in SUBJECTS {
            _ = writeln!(text, "\n## {subject}");
            for step in *steps {
                _ = writeln!(
                    text,
                    "\n### {}\n\n{}",
                    step.name,
                    paragraphs(&step.schema()).join("\n\n")
                );
                if !step.aliases.is_empty() {
                    _ = writeln!(text, "\nAlso called {}.", step.aliases.join(" or "));
                }
                for (
                    row,
                    Parameter {
                        name,
                        meaning,
                        default,
                    },
                ) in step.parameters().into_iter().enumerate()
                {
                    let header = if row == 0 {
                        "\n| Key | Default | Meaning |\n|---|---|---|\n"
                    } else {
                        ""
                    };
                    _ = writeln!(
                        text,
                        "{header}| `{name}` | {} | {meaning} |",
                        default.map_or("required".to_owned(), |default| format!("`{default}`"))
                    );
                }
            }
        }
        text
    }

    /// A JSON Schema of native configs, for editors.
    pub fn json_schema() -> Value {
        let step = |step: &Declaration| {
            let own = step.schema();
            let mut properties = own["properties"].as_object().cloned().unwrap_or_default();
            // Other spellings of a key are accepted, but not offered.
            for key in (step.keys)().iter() {
                properties
                    .entry(*key)
                    .or_insert(json!({"deprecated": true}));
            }
            properties.insert(
                "type".into(),
                json!({"enum": ([&[step.name], step.aliases].concat())}),
            );
            properties.extend(
                ["input_key", "output_key"]
                    .map(|key| (key.to_owned(), json!({"type": ["string", "null"]}))),
            );
            json!({"description": own["description"], "type": "object", "properties": properties, "required": ["type"], "additionalProperties": false})
        };
        let mut schema = generator().into_root_schema_for::<TopLevel>().to_value();
        let mut source = generator().subschema_for::<ListOptions>().to_value();
        source["properties"]["list"] =
            json!({"description": "The annotation file, or the folder.", "type": "string"});
        source["properties"]["repeat"] = json!({"description": "How many times its records come up in an epoch.", "type": "integer"});
        schema["title"] = "clipwick config".into();
        schema["definitions"] = json!({"step": {"anyOf": SUBJECTS.iter().flat_map(|subject| subject.1).map(step).collect::<Vec<_>>()}, "source": source});
        for key in ["pipeline", "train", "val", "test"] {
            schema["properties"][key]["items"] = json!({"$ref": "#/definitions/step"});
        }
        let source = json!({"$ref": "#/definitions/source"});
        schema["properties"]["data"]["additionalProperties"] =
            json!({"anyOf": [source, {"type": "array", "items": source}]});
        schema["properties"]["loader"]["additionalProperties"] =
            generator().subschema_for::<Batching>().to_value();
        schema
    }
}
