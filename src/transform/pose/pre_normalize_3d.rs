use crate::skeleton::{Alignment, Channels};
use crate::transform::prelude::*;

step! {
    /// Centres and turns 3-D skeletons by the main actor's first frame, and drops frames without that actor.
    ///
    /// The main actor is whichever of the first two people is in more frames. A blank sample is left as it is.
    PreNormalize3D() {
        /// The joints at the bottom and the top of the spine.
        zaxis: [usize; 2] = [0, 1],
        /// The right and the left shoulder.
        xaxis: [usize; 2] = [8, 4],
        /// Lay the spine along z.
        align_spine: bool = true,
        /// Then lay the shoulders along x.
        align_shoulder: bool = true,
        /// Put the origin at joint 1 of 25, or at the last joint of any other number.
        align_center: bool = true,
    }
}

impl Step for PreNormalize3D {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            outline.keypoints()?.clips.is_none(),
            config,
            "drops frames, so it must come before the sampler"
        );
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        skeletons.expect_third_channel(Channels::Xyz);
        let keypoints = skeletons.keypoints_mut()?;
        ensure!(
            keypoints.channels == Channels::Xyz,
            bad_sample,
            "needs 3-D keypoints, but these have no depth; use PreNormalize2D"
        );
        keypoints.keep_main_actors_frames()?;
        let z_axis = self.align_spine.then_some(self.zaxis);
        let x_axis = self
            .align_shoulder
            .then_some([self.xaxis[1], self.xaxis[0]]);
        keypoints.align(&Alignment {
            centres: self.align_center,
            z_axis,
            x_axis,
        })
    }
}
