use candle_core::Tensor;

use crate::limits::{MAX_SAMPLE_FRAMES, MAX_TENSOR_BYTES, product_within};
use crate::sample::{Field, FieldType};
use crate::transform::prelude::*;

step! {
    /// Takes the rows of audio features that go with each sampled clip, as `[clips, fixed_length, frequency]`.
    AudioFeatureSelector() {
        /// Rows in each clip. More are cut, and fewer are padded with zeros.
        fixed_length: usize = 128,
    }
}

impl Step for AudioFeatureSelector {
    describe!(for Audio);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (1..=MAX_SAMPLE_FRAMES).contains(&self.fixed_length),
            config,
            "`fixed_length` must be from 1 to {MAX_SAMPLE_FRAMES}"
        );
        let field = outline.fields.target_mut()?;
        let FieldType::Audio(Some(clips)) = *field else {
            bail!(
                config,
                "needs audio features, with a sampler such as SampleFrames before it"
            )
        };
        *field = FieldType::Tensor(Some(vec![Some(clips), Some(self.fixed_length), None]));
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let field = sample.fields.target_mut()?;
        let Field::Audio(crate::sample::Audio {
            features,
            video_frames,
            picks: Some(picks),
        }) = field
        else {
            bail!(config, "needs sampled audio features")
        };
        let (rows, bins) = features.dims2()?;
        product_within(
            &[picks.clip_count(), self.fixed_length, bins, 4],
            MAX_TENSOR_BYTES,
            "bytes in one tensor",
        )?;
        let row = |frame: usize| {
            rows.min(
                ((frame + 1) as f64 / *video_frames as f64 * rows as f64).round_ties_even()
                    as usize,
            )
        };
        let clips = picks.indices.chunks(picks.clip_len).map(|clip| {
            match (row(clip[0]), row(clip[clip.len() - 1])) {
                (start, end) if start < end => {
                    let len = self.fixed_length.min(end - start);
                    features
                        .narrow(0, start, len)?
                        .pad_with_zeros(0, 0, self.fixed_length - len)
                }
                _ => Tensor::zeros(
                    (self.fixed_length, bins),
                    features.dtype(),
                    features.device(),
                ),
            }
        });
        *field = Field::Tensor {
            tensor: Tensor::stack(&clips.collect::<Result<Vec<_>, _>>()?, 0)?,
            has_views: true,
        };
        Ok(())
    }
}
