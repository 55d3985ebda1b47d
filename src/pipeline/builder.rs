use std::sync::Arc;

use candle_core::Device;
use serde_json::Value;

use super::{Checked, InputOptions, Pipeline, step_name};
use crate::device::Uploader;
use crate::error::{Error, Result, bail, ensure, suggest};
use crate::media::{ImageOptions, PoseOptions, VideoOptions};
use crate::sample::{FieldType, InputKind, Mode, Outline, StepTraits};
use crate::transform::Step;

/// Gathers the steps and options of a [`Pipeline`].
#[derive(Clone, Default)]
#[must_use]
pub struct PipelineBuilder {
    steps: Vec<Unchecked>,
    mode: Mode,
    allow_random: bool,
    input: Option<InputKind>,
    main_key: Option<String>,
    model_input: Option<String>,
    video: VideoOptions,
    pose: PoseOptions,
    image: ImageOptions,
    uploader: Uploader,
}

#[derive(Clone)]
struct Unchecked {
    step: Arc<dyn Step>,
    /// Where a config has it, and what it says there.
    place: Option<crate::Place>,
    written: Value,
}

impl PipelineBuilder {
    /// Adds a step.
    pub fn then(mut self, step: impl Step) -> Self {
        self.steps.push(Unchecked {
            step: Arc::new(step),
            place: None,
            written: Value::Null,
        });
        self
    }

    pub(crate) fn then_from_config(
        mut self,
        step: Arc<dyn Step>,
        place: crate::Place,
        written: Value,
    ) -> Self {
        self.steps.push(Unchecked {
            step,
            place: Some(place),
            written,
        });
        self
    }

    /// Says what the pipeline is for. The default is training.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Lets an evaluation pipeline have steps that draw at random.
    pub fn allow_random(self, allow_random: bool) -> Self {
        Self {
            allow_random,
            ..self
        }
    }

    /// Says what kind of input to expect, where the steps do not show it.
    pub fn input(self, kind: InputKind) -> Self {
        Self {
            input: Some(kind),
            ..self
        }
    }

    /// Names the field that frames are read into. The default is `frames`.
    pub fn main_key(self, name: &str) -> Self {
        Self {
            main_key: Some(name.to_owned()),
            ..self
        }
    }

    /// Names the field that a model takes. The default is the first that the steps leave, other than
    /// the label and boxes.
    pub fn model_input(self, name: &str) -> Self {
        Self {
            model_input: Some(name.to_owned()),
            ..self
        }
    }

    /// Says how videos are read.
    pub fn video(self, video: VideoOptions) -> Self {
        Self { video, ..self }
    }

    /// Says how images and folders of frames are read.
    pub fn image(self, image: ImageOptions) -> Self {
        Self { image, ..self }
    }

    /// Keeps no image and no video's index between samples, whatever the options so far allow. The
    /// results stay the same.
    pub fn without_cache(mut self) -> Self {
        self.image.cache_bytes = 0;
        self.video.index_bytes = 0;
        self
    }

    /// Says how pose files are read.
    pub fn pose(self, pose: PoseOptions) -> Self {
        Self { pose, ..self }
    }

    /// See [`Pipeline::device`].
    pub fn device(self, device: impl std::borrow::Borrow<Device>) -> Self {
        Self {
            uploader: Uploader::to(device.borrow()),
            ..self
        }
    }

    /// Checks every step against the ones before it. No file is opened.
    pub fn build(self) -> Result<Pipeline> {
        let kind = self
            .input
            .or(self
                .steps
                .iter()
                .filter_map(|entry| entry.step.input_kind())
                .max())
            .unwrap_or(InputKind::Image);
        let input_options = InputOptions {
            kind,
            main_key: self.main_key.unwrap_or_else(|| "frames".to_owned()),
            video: self.video,
            pose: self.pose,
            image: self.image,
            cache: Default::default(),
            indexes: Default::default(),
        };
        let first_outline = input_options.outline(self.mode)?;
        let mut outline = first_outline.clone();
        let may_draw = self.mode == Mode::Training || self.allow_random;

        let mut steps = Vec::new();
        for (
            number,
            Unchecked {
                step,
                place,
                written,
            },
        ) in self.steps.into_iter().enumerate()
        {
            let mut checked = check(step.as_ref(), &mut outline);
            if checked.is_ok() && outline.step.draws && !may_draw {
                checked = Err(Error::config(
                    "draws at random, so evaluation would not be repeatable; fix its range, or set `allow_random`",
                ));
            }
            if let Err(error) = checked {
                let error = error.into_config().at(step_name(number, step.as_ref()));
                return Err(match place {
                    Some(place) => error.at(place),
                    None => error,
                });
            }
            steps.push(Checked {
                step,
                written,
                outline: outline.clone(),
            });
        }
        let model_input = find_model_input(&outline, self.model_input.as_deref())?;
        Ok(Pipeline {
            steps: steps.into(),
            first_outline: Arc::new(first_outline),
            mode: self.mode,
            model_input: model_input.into(),
            input_options: Arc::new(input_options),
            uploader: self.uploader,
        })
    }
}

impl Pipeline {
    pub(crate) fn has_default_model_input(&self) -> bool {
        find_model_input(self.final_outline(), None)
            .is_ok_and(|default| default == self.model_input())
    }
}

fn find_model_input<'a>(outline: &'a Outline, named: Option<&str>) -> Result<&'a str> {
    let inputs = outline
        .fields
        .iter()
        .filter(|(_, field)| !matches!(field, FieldType::Label));
    let names: Vec<&str> = inputs.map(|(name, _)| name).collect();
    ensure!(
        !names.is_empty(),
        config,
        "the pipeline keeps no field that could be a model's input"
    );
    let Some(named) = named else {
        return Ok(names[0]);
    };
    match names.iter().find(|&&name| name == named) {
        Some(name) => Ok(name),
        None => bail!(
            config,
            "`{named}` cannot be the model's input; {}",
            suggest(named, names)
        ),
    }
}

pub(super) fn check(step: &(impl Step + ?Sized), outline: &mut Outline) -> Result<()> {
    outline.step = StepTraits::default();
    step.check(outline)
}

impl std::fmt::Debug for PipelineBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list()
            .entries(self.steps.iter().map(|entry| entry.step.name()))
            .finish()
    }
}
