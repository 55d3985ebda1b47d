use std::fmt::Write;

use serde_json::Value;

use super::Pipeline;
use super::builder::check;
use super::dry_run::Observation;
use crate::sample::{FieldType, Mode, Outline, Slotted};
use crate::transform::parameters_by_name;

impl Pipeline {
    /// Each step with all of its parameters, the shape and type after it, and what is fused. A
    /// letter stands for a length that depends on the input.
    ///
    /// No file is opened. The steps run on a few blank stand-ins, which shows the stages that they queue.
    pub fn explain(&self) -> String {
        let purpose = if self.mode == Mode::Training {
            "training"
        } else {
            "evaluation"
        };
        let kind = flow_style(&serde_json::json!(self.input_options.kind)).replace('_', " ");
        let mut text = format!(
            "Reads {kind} for {purpose}: {}\n",
            fields(&self.first_outline)
        );

        let dry_runs = self.dry_runs();
        let mut outline = Outline::clone(&self.first_outline);
        for (number, checked) in self.steps.iter().enumerate() {
            let step = checked.step.as_ref();
            // Checking again carries each correction on to the later steps.
            if check(step, &mut outline).is_err() {
                outline = checked.outline.clone();
            }
            correct(&mut outline, &dry_runs[number]);
            let random = if checked.outline.step.draws {
                " (random)"
            } else {
                ""
            };
            let title = format!("{}{random}", step.name());
            _ = writeln!(text, "{:2}. {title:26} {}", number + 1, fields(&outline));

            let mut parameters = Vec::new();
            for (key, value) in parameters_by_name(step)
                .iter()
                .filter(|(_, value)| is_set(value))
            {
                parameters.push(format!("{key}: {}", flow_style(value)));
            }
            if !parameters.is_empty() {
                _ = writeln!(text, "      {}", parameters.join(", "));
            }
        }
        if outline.fields.iter().any(|(_, field)| field.is_frames()) {
            _ = writeln!(text, "Fused: {}", self.describe_passes(&dry_runs));
        }
        text
    }

    fn describe_passes(&self, dry_runs: &[Vec<Observation>]) -> String {
        let mut stops = Vec::new();
        for (number, seen) in dry_runs.iter().enumerate() {
            let renders = seen
                .iter()
                .filter(|observation| observation.renders)
                .count();
            if renders > 0 && renders == seen.len() {
                stops.push(format!("step {}", number + 1));
            } else if renders > 0 || self.steps[number].outline.step.renders {
                stops.push(format!("step {} (for some samples)", number + 1));
            }
        }
        let passes = if stops.is_empty() {
            "all steps run as one pass over the pixels.".to_owned()
        } else {
            let stops = stops.join(" and ");
            format!(
                "the pixels are rendered before {stops} and at the end; the steps between run as one pass."
            )
        };
        match dry_runs.iter().position(Vec::is_empty) {
            Some(number) => {
                format!(
                    "as far as can be told without data, which step {} needs, {passes}",
                    number + 1
                )
            }
            None => passes,
        }
    }
}

/// A user's step may change frames without declaring it.
fn correct(outline: &mut Outline, seen: &[Observation]) {
    for slot in outline.fields.clone().slots() {
        let all = seen.iter().flat_map(|observation| &observation.frames);
        let types: Vec<_> = all
            .filter(|(name, _)| *name == slot.name)
            .map(|(_, frames)| frames)
            .collect();
        if let Ok(FieldType::Frames(frames)) = outline.fields.value_mut(slot.id) {
            frames.correct(&types);
        }
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
        _ => true,
    }
}

fn fields(outline: &Outline) -> String {
    let described = outline
        .fields
        .iter()
        .filter_map(|(name, field)| Some(format!("{name} {}", field.describe()?)));
    described.collect::<Vec<_>>().join("; ")
}

/// A value on one line, as it would be written in YAML.
pub(crate) fn flow_style(value: &Value) -> String {
    let is_word = |text: &str| {
        let is_keyword = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
            .contains(&&*text.to_lowercase());
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-+./".contains(c))
            && !is_keyword
    };
    match value {
        Value::String(text) if is_word(text) => text.clone(),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(flow_style).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(map) => {
            let entries = map.iter().map(|(key, item)| {
                format!("{}: {}", flow_style(&key.as_str().into()), flow_style(item))
            });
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
