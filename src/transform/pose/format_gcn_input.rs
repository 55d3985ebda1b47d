use super::Filling;
use crate::sample::{Field, GraphFormat};
use crate::transform::prelude::*;

step! {
    /// Lays keypoints out for a graph network, with a fixed number of people. Scores are the last channel.
    ///
    /// ```
    /// use clipwick::candle::{DType, Device, Tensor};
    /// use clipwick::{Channels, Clip, transform::FormatGCNInput};
    ///
    /// let one_person = Clip::mtvc(&Tensor::ones((1, 10, 25, 3), DType::F32, &Device::Cpu)?, Channels::Xyz)?;
    /// assert_eq!(one_person.clone().apply(&FormatGCNInput::new())?.to_tensor()?.dims(), [1, 2, 10, 25, 3]);
    /// assert_eq!(one_person.apply(&FormatGCNInput::NCTVM)?.to_tensor()?.dims(), [3, 10, 25, 2]);
    /// # Ok::<(), clipwick::Error>(())
    /// ```
    FormatGCNInput() {
        /// The dimensions.
        input_format: GcnLayout = GcnLayout::Kmtvc,
        /// Places for people. Any beyond the first so many are dropped.
        num_person: usize = 2,
        /// What fills empty places. `loop` repeats a lone person.
        mode: Filling = Filling::Zero,
    }
}

/// The dimensions of a graph network's input, for one sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum GcnLayout {
    /// `[clips, M, T, V, C]`, as in MMAction2 1.x and PYSKL.
    Kmtvc,
    /// `[C, T, V, M]`, as in MMAction2 0.x and the original ST-GCN. A batch adds the N.
    Nctvm,
}

impl FormatGCNInput {
    /// `[C, T, V, 2]`.
    pub const NCTVM: Self = Self {
        input_format: GcnLayout::Nctvm,
        num_person: 2,
        mode: Filling::Zero,
    };

    fn format(&self) -> GraphFormat {
        GraphFormat {
            channels_first: self.input_format == GcnLayout::Nctvm,
            people: self.num_person,
            repeats_lone_person: self.mode == Filling::Loop,
        }
    }
}

impl Step for FormatGCNInput {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (1..=1000).contains(&self.num_person),
            config,
            "`num_person` must be from 1 to 1000"
        );
        outline.keypoints()?.format = Some(self.format());
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let field = sample.fields.target_mut()?;
        match field {
            Field::DeviceSkeletons(skeletons) => {
                *field = Field::Tensor {
                    tensor: skeletons.formatted(self.format())?,
                    has_views: !self.format().channels_first,
                }
            }
            _ => sample.skeletons_mut()?.format = Some(self.format()),
        }
        Ok(())
    }
}
