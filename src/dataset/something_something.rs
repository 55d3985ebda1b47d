use std::path::Path;

use serde::Deserialize;

use super::listed::{Entry, Listed};
use super::{Dataset, ListOptions};
use crate::error::{Error, Result, bail};

/// Whether JSON that starts like this lists Something-Something's videos.
pub(super) fn is_likely(head: &str) -> bool {
    head.trim_start_matches(['\u{FEFF}', ' ', '\n', '\r', '\t'])
        .starts_with('[')
        && head.contains("\"id\"")
        && !head.contains("image_id")
}

pub(super) fn read(path: &Path, text: &str, options: &ListOptions) -> Result<Dataset> {
    #[derive(Deserialize)]
    struct Video {
        id: String,
        template: Option<String>,
    }
    let videos: Vec<Video> =
        serde_json::from_str(text).map_err(|error| Error::config(error).at(path.display()))?;
    let classes = options.label_map(
        path,
        &[
            "labels.json",
            "something-something-v2-labels.json",
            "ssv2_labels.json",
        ],
    )?;
    let root = options.root_for(path)?;
    let extension = root.default_extension.as_deref().unwrap_or("webm");
    let entry = |(index, video): (usize, Video)| {
        let class = match (video.template, &classes) {
            (None, _) => None,
            (Some(template), Some(classes)) => Some(
                classes
                    .class(&template.replace(['[', ']'], ""))
                    .map_err(|error| error.at(format_args!("{} entry {index}", path.display())))?,
            ),
            (Some(_), None) => {
                bail!(
                    config,
                    "{}: put labels.json beside it, or name that with `--classes`",
                    path.display()
                )
            }
        };
        Ok(Entry {
            path: format!("{}.{extension}", video.id).into(),
            class,
            file: 0,
            line: None,
        })
    };
    let entries = videos
        .into_iter()
        .enumerate()
        .map(entry)
        .collect::<Result<_>>()?;
    // Many convert the videos to MP4, or to folders of frames.
    let other_places = |usual: &str| {
        [".mp4", ""]
            .map(|ending| usual.replace(".webm", ending))
            .into()
    };
    Listed {
        other_places,
        ..Listed::new(path, entries, root)
    }
    .into_dataset(classes, options)
}
