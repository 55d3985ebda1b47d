//! How the frames in a folder are named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::error::{Error, Result};
use crate::storage::list_folder;

/// A name with a number in it. For optical flow, `{}` before the number stands for `x` or `y`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FrameNames {
    before: String,
    digits: usize,
    after: String,
}

impl FrameNames {
    /// Reads a Python template such as `img_{:05}.jpg`.
    pub fn parse(template: &str) -> Result<Self> {
        let parts = template.rsplit_once('{').and_then(|(before, rest)| {
            let (format, after) = rest.split_once('}')?;
            let digits = format.trim_start_matches(':').trim_end_matches('d');
            let digits = if digits.is_empty() {
                0
            } else {
                digits.parse().ok().filter(|&digits| digits <= 20)?
            };
            Some(Self {
                before: before.to_owned(),
                digits,
                after: after.to_owned(),
            })
        });
        parts.ok_or_else(|| {
            Error::config(format_args!(
                "`{template}` is not a template for frames, such as img_{{:05}}.jpg"
            ))
        })
    }

    pub fn name(&self, number: usize, axis: &str) -> String {
        format!(
            "{}{number:0digits$}{}",
            self.before.replace("{}", axis),
            self.after,
            digits = self.digits
        )
    }

    /// The ways in which a folder's images are named, each with its numbers in order.
    pub fn found_in(folder: &Path, is_flow: bool) -> Result<BTreeMap<Self, Vec<usize>>> {
        let mut series = BTreeMap::<(String, String), Vec<(usize, usize)>>::new();
        for file in list_folder(folder)? {
            let name = file?
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let Some(dot) = name
                .rfind('.')
                .filter(|_| !name.starts_with('.') && image::ImageFormat::from_path(&name).is_ok())
            else {
                continue;
            };
            let end = name[..dot]
                .trim_end_matches(|c: char| !c.is_ascii_digit())
                .len();
            let before = name[..end].trim_end_matches(|c: char| c.is_ascii_digit());
            if let Ok(number) = name[before.len()..end].parse() {
                series
                    .entry((before.to_owned(), name[end..].to_owned()))
                    .or_default()
                    .push((number, end - before.len()));
            }
        }
        let keys: BTreeSet<_> = series.keys().cloned().collect();
        let twin = |before: &str, after: &str, from: char, to: &str| {
            let (left, right) = before.rsplit_once(from)?;
            keys.contains(&(format!("{left}{to}{right}"), after.to_owned()))
                .then(|| format!("{left}{{}}{right}"))
        };
        let found = series
            .into_iter()
            .filter_map(|((before, after), mut numbers)| {
                let before = match twin(&before, &after, 'x', "y") {
                    flow if is_flow => flow?,
                    None if twin(&before, &after, 'y', "x").is_none() => before,
                    _ => return None,
                };
                numbers.sort_unstable();
                Some((
                    Self {
                        before,
                        digits: numbers[0].1,
                        after,
                    },
                    numbers.into_iter().map(|(number, _)| number).collect(),
                ))
            });
        Ok(found.collect())
    }

    /// Whether both give the same name to the frame of this number.
    pub fn agrees_with(&self, other: &Self, number: usize) -> bool {
        self.name(number, "x") == other.name(number, "x")
    }
}
