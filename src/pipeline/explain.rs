use std::fmt::Write;

use serde_json::Value;

use super::Pipeline;
use crate::sample::{FieldType, Mode, Outline};

impl Pipeline {
    /// Each step with all of its parameters, the shape and type after it, and what is fused. A
    /// letter stands for a length that depends on the input. No file is opened.
    pub fn explain(&self) -> String {
        let purpose = if self.mode == Mode::Training { "training" } else { "evaluation" };
        let mut text = format!(
            "Reads {} for {purpose}",
            flow_style(&serde_json::json!(self.reading.kind)).replace('_', " ")
        );
        _ = writeln!(text, ": {}", fields(&self.first_outline));
        let mut passes = vec![1];
        for (number, checked) in (1..).zip(self.steps.iter()) {
            let random = if checked.outline.step_draws { " (random)" } else { "" };
            _ = writeln!(
                text,
                "{number:2}. {:26} {}",
                format!("{}{random}", checked.step.name()),
                fields(&checked.outline)
            );
            let parameters = checked.step.parameters();
            let is_set = |value: &Value| {
                !value.is_null()
                    && value.as_array().is_none_or(|list| !list.is_empty())
                    && value.as_object().is_none_or(|map| !map.is_empty())
            };
            let set: Vec<_> = parameters
                .as_object()
                .into_iter()
                .flatten()
                .filter(|entry| is_set(entry.1))
                .map(|(key, value)| format!("{key}: {}", flow_style(value)))
                .collect();
            if !set.is_empty() {
                _ = writeln!(text, "      {}", set.join(", "));
            }
            passes.extend(checked.outline.step_renders.then_some(number));
        }
        let has_pixels = self.steps.last().is_some_and(|last| {
            last.outline.fields.iter().any(|(_, field)| matches!(field, FieldType::Frames(_)))
        });
        _ = match &passes[1..] {
            _ if !has_pixels => Ok(()),
            [] => writeln!(text, "Fused: all steps run as one pass over the pixels."),
            stops => {
                let stops: Vec<_> = stops.iter().map(usize::to_string).collect();
                writeln!(
                    text,
                    "Fused: the pixels are rendered before step {} and at the end; the steps between run as one pass.",
                    stops.join(" and step ")
                )
            }
        };
        text
    }
}

fn fields(outline: &Outline) -> String {
    let described =
        outline.fields.iter().filter_map(|(name, field)| Some(format!("{name} {}", field.describe()?)));
    described.collect::<Vec<_>>().join("; ")
}

/// A value on one line, as it would be written in YAML.
pub(crate) fn flow_style(value: &Value) -> String {
    let is_word = |text: &str| {
        let is_keyword =
            ["null", "true", "false", "yes", "no", "on", "off", "y", "n"].contains(&&*text.to_lowercase());
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-+./".contains(c))
            && !is_keyword
    };
    match value {
        Value::String(text) if is_word(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow_style).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => {
            let entries = map
                .iter()
                .map(|(key, item)| format!("{}: {}", flow_style(&key.as_str().into()), flow_style(item)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        // An f32 parameter would otherwise show the digits of its widening to f64.
        Value::Number(number)
            if number.is_f64()
                && let Some(wide) = number.as_f64()
                && f64::from(wide as f32) == wide
                && format!("{:?}", wide as f32).len() < 9 =>
        {
            format!("{:?}", wide as f32)
        }
        other => other.to_string(),
    }
}
