//! Planning, apart from any source.

use super::Pipeline;
use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::media::{DecodeHint, FrameSource, Pose, Visitor};
use crate::random::{Seed, Sharing};
use crate::sample::layout::Layout;
use crate::sample::{Encoded, Field, Frames, Input, InputKind, Record, Sample};
use crate::skeleton::{Channels, Keypoints};
use crate::{Config, Split};

/// A source that fails if a pixel is read.
struct Sealed(usize);

impl FrameSource for Sealed {
    fn frame_count(&self) -> usize {
        self.0
    }

    fn size(&self) -> Size {
        Size::new(256, 340)
    }

    fn visit(&mut self, _: &[usize], _: DecodeHint, _: &mut Visitor) -> Result<()> {
        Err(Error::system("a pixel was read"))
    }
}

fn open(pipeline: &Pipeline) -> Sample {
    match pipeline.input_kind() {
        InputKind::Image => {
            let frames = Frames::encoded(&Encoded::new(Box::new(Sealed(1))), Layout::hwc());
            Sample::new(
                &pipeline.input_options.main_key,
                Field::Frames(frames),
                None,
                Default::default(),
            )
        }
        InputKind::Pose => {
            let has_depth = pipeline.steps().any(|step| step.name() == "PreNormalize3D");
            let (joints, channels) = if has_depth {
                (25, Channels::Xyz)
            } else {
                (17, Channels::XyScore)
            };
            let values = (0..100 * joints * 3)
                .map(|at| (at * at % 199) as f32)
                .collect();
            let mut pose = Pose::from(Keypoints::new(values, [1, 100, joints], channels).unwrap());
            pose.frame_size = Some(Size::new(256, 340));
            pipeline
                .open(&Record::new(Input::Keypoints(pose.into())))
                .unwrap()
        }
        _ => pipeline
            .open_with(&Record::from(vec![0]), &|_| {
                Ok(Encoded::new(Box::new(Sealed(300))))
            })
            .unwrap(),
    }
}

#[test]
fn every_built_in_pipeline_is_planned_without_reading_a_pixel() {
    let mut configs: Vec<Config> = Config::preset_names()
        .map(|name| Config::preset(name).unwrap())
        .collect();
    let staged = [
        "{type: ColorJitter}",
        "{type: RandAugment, prob: 1}",
        "{type: RandomErasing, erase_prob: 1, mode: rand}",
        "{type: Pba, policy: {operators: [Rotate], hp_policy: [1, 0.7]}}",
        "{type: Resize, size: 99, interpolation: bicubic}, {type: Resize, size: 50, interpolation: bicubic}",
        "{type: Cast, dtype: f32}, {type: Cast, dtype: u8}, {type: Cast, dtype: f32}",
        "{type: RandomCrop, size: 300, padding: 40, fill: 9}, {type: RandomCrop, size: 310, padding: 9}",
        "{type: Flip, output_key: second}",
    ];
    for steps in staged {
        configs.push(
            Config::parse(&format!(
                "pipeline: [{{type: SampleFrames, clip_len: 4}}, {steps}]"
            ))
            .unwrap(),
        );
    }
    for config in configs {
        for split in config.splits() {
            let pipeline = config.pipeline(split).unwrap();
            for run in 0..8 {
                let (repeats, sharing) = if run < 4 {
                    (1, Sharing::Nothing)
                } else {
                    (2, Sharing::Decode)
                };
                let seed = Seed {
                    run,
                    sharing,
                    ..Seed::default()
                };
                let planned = pipeline
                    .plan(open(&pipeline), seed, repeats)
                    .unwrap()
                    .remove(0);
                if pipeline.input_kind() != InputKind::Pose {
                    let error = pipeline.finish(planned, false, |_| Ok(None)).err().unwrap();
                    assert_eq!(error.to_string(), "a pixel was read");
                }
            }
        }
    }
}

#[test]
fn a_stage_that_two_fields_share_runs_once() {
    struct Once(Option<Vec<u8>>);

    impl FrameSource for Once {
        fn frame_count(&self) -> usize {
            8
        }

        fn size(&self) -> Size {
            Size::new(4, 4)
        }

        fn visit(&mut self, indices: &[usize], _: DecodeHint, visit: &mut Visitor) -> Result<()> {
            let values = self
                .0
                .take()
                .ok_or_else(|| Error::system("decoded twice"))?;
            let grid = crate::pixels::Grid {
                values: &values,
                row_stride: 12,
                channels: 3,
                plane_stride: None,
                missing: 0,
            };
            let picture = crate::pixels::Picture::Bytes(grid);
            let frame = crate::pixels::StoredFrame {
                picture,
                size: self.size(),
                orientation: Default::default(),
            };
            indices.iter().try_for_each(|&index| visit(index, &frame))
        }
    }

    for stage in ["", "{type: ColorJitter},"] {
        let steps = format!(
            "pipeline: [{{type: SampleFrames, clip_len: 2}}, {stage} {{type: Flip, output_key: b}}]"
        );
        let pipeline = Config::parse(&steps)
            .unwrap()
            .pipeline(Split::Train)
            .unwrap();
        let opened = pipeline.open_with(&Record::from(vec![0]), &|_| {
            Ok(Encoded::new(Box::new(Once(Some(vec![9; 48])))))
        });
        assert_eq!(
            pipeline
                .run_opened(opened.unwrap(), 0.into())
                .unwrap()
                .tensors()
                .len(),
            2
        );
    }
}
