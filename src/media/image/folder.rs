//! A folder with an image for each frame, or with two for optical flow.

use std::path::{Path, PathBuf};

use super::super::frame_source::{DecodeHint, FrameSource, Visitor};
use super::frame_names::FrameNames;
use super::{Decoded, Image, ImageOptions};
use crate::error::{Error, Result, bail, ensure};
use crate::geometry::{Rect, Size};
use crate::limits::MAX_FRAMES;
use crate::storage::is_file;

pub(crate) struct FrameFolder {
    path: PathBuf,
    names: FrameNames,
    /// The number in the name of frame 0.
    first: usize,
    count: usize,
    is_flow: bool,
    options: ImageOptions,
    size: Size,
    is_truncated: bool,
}

impl FrameFolder {
    /// The clip of `count` frames that starts `offset` frames in. Without a count, it runs to the end.
    pub fn open(
        path: &Path,
        offset: usize,
        count: Option<usize>,
        is_flow: bool,
        options: &ImageOptions,
    ) -> Result<Self> {
        let template = options
            .frame_names
            .as_deref()
            .map(FrameNames::parse)
            .transpose()?;
        let (names, first, last) = match (template, options.first_frame, count) {
            // Listing a long film's folder for every sample would cost more than decoding.
            (Some(names), Some(first), Some(_)) => (names, first, 0),
            (template, first, _) => {
                let (names, numbers) = find_series(path, template.as_ref(), is_flow)?;
                (
                    names,
                    first.unwrap_or(numbers[0]),
                    numbers[numbers.len() - 1],
                )
            }
        };
        let first = first.saturating_add(offset);
        let count = count.unwrap_or(last.saturating_add(1).saturating_sub(first));
        ensure!(
            (1..=MAX_FRAMES).contains(&count) && first < usize::MAX / 2,
            bad_sample,
            "the clip has {count} frames, and must have from 1 to {MAX_FRAMES}"
        );
        let mut folder = Self {
            path: path.to_owned(),
            names,
            first,
            count,
            is_flow,
            options: options.clone(),
            size: Size::new(1, 1),
            is_truncated: false,
        };
        folder.size = folder.image(0, "x")?.size();
        Ok(folder)
    }

    /// Every file that frames are read from.
    #[cfg(feature = "video")]
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        (self.first..self.first + self.count)
            .map(|number| self.path.join(self.names.name(number, "x")))
    }

    fn image(&mut self, index: usize, axis: &str) -> Result<Image> {
        let name = self.names.name(self.first + index, axis);
        let path = self.path.join(&name);
        let image = Image::open_unnamed(&(&path).into(), &self.options).map_err(|error| {
            if error.is_system() || !matches!(is_file(&path), Ok(false)) {
                return error.at(&name);
            }
            match find_series(&self.path, Some(&self.names), self.is_flow) {
                Ok((_, numbers)) => Error::bad_sample(format_args!(
                    "the frame {name} is missing: the folder has {} frames, and its numbering starts at {} and ends at {}",
                    numbers.len(), numbers[0], numbers[numbers.len() - 1]
                )),
                Err(error) => error,
            }
        })?;
        self.is_truncated |= image.is_truncated();
        Ok(image)
    }
}

/// The one series of frames in the folder, or the one that `template` names.
fn find_series(
    path: &Path,
    template: Option<&FrameNames>,
    is_flow: bool,
) -> Result<(FrameNames, Vec<usize>)> {
    let mut all = FrameNames::found_in(path, is_flow)?;
    let examples = all
        .iter()
        .take(3)
        .map(|(names, numbers)| names.name(numbers[0], "x"))
        .collect::<Vec<_>>()
        .join(", ");
    all.retain(|names, numbers| {
        template.is_none_or(|template| template.agrees_with(names, numbers[0]))
    });
    match (all.pop_first(), template) {
        (Some(series), _) if all.is_empty() => Ok(series),
        (Some(_), _) => bail!(
            bad_sample,
            "the folder holds several series of frames ({examples}); choose one with `frame_names` under `image:`"
        ),
        (None, Some(template)) if !examples.is_empty() => {
            bail!(
                bad_sample,
                "no frame is named like {}; the folder has {examples}",
                template.name(1, "x")
            )
        }
        (None, _) => bail!(
            bad_sample,
            "the folder holds no numbered {}",
            if is_flow {
                "pairs of x and y images"
            } else {
                "images"
            }
        ),
    }
}

impl FrameSource for FrameFolder {
    fn frame_count(&self) -> usize {
        self.count
    }

    fn size(&self) -> Size {
        self.size
    }

    fn channels(&self) -> usize {
        if self.is_flow { 2 } else { 3 }
    }

    fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    fn visit(&mut self, indices: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()> {
        for &index in indices {
            let mut image = self.image(index, "x")?;
            // A frame of another size is resized to the first's, so any part of it may be read.
            let hint = if image.size() == self.size && !self.is_flow {
                hint
            } else {
                DecodeHint::whole(image.size())
            };
            let name = self.names.name(self.first + index, "x");
            let mut decoded = image
                .decode(hint, if self.is_flow { 1 } else { 3 })
                .map_err(|error| error.at(&name))?;
            if self.is_flow {
                let mut other = self.image(index, "y")?;
                ensure!(
                    other.stored_size == image.stored_size,
                    bad_sample,
                    "{name} and its y image differ in size"
                );
                let down = other
                    .decode(hint, 1)
                    .map_err(|error| error.at(self.names.name(self.first + index, "y")))?;
                let pixels: Vec<[u8; 2]> = decoded
                    .pixels
                    .iter()
                    .zip(&down.pixels)
                    .map(|(&x, &y)| [x, y])
                    .collect();
                decoded = Decoded {
                    pixels: pixels.into_flattened(),
                    channels: 2,
                    region: Rect::new(0, 0, down.size),
                    ..down
                };
            }
            visit(index, &decoded.frame(image.orientation))?;
        }
        Ok(())
    }
}
