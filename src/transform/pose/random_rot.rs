use crate::skeleton::{Channels, Matrix};
use crate::transform::prelude::*;

step! {
    /// Turns keypoints about the origin: about x, y and z in turn if they have depth, and else in their plane.
    RandomRot() {
        /// The largest angle either way, in radians.
        theta: f64 = 0.3,
    }
}

impl Step for RandomRot {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (2.0 * self.theta).is_finite(),
            config,
            "`theta` must be finite"
        );
        outline.draws_if(self.theta != 0.0);
        outline.require_keypoints()
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        let mut angle = || uniform(context.generator(), [-self.theta, self.theta]);
        if skeletons.keypoints()?.channels.or(Channels::Xyz) == Channels::Xyz {
            let turn = Matrix::IDENTITY
                .0
                .into_iter()
                .fold(Matrix::IDENTITY, |turn, axis| {
                    turn.then(Matrix::rotation(axis, angle()))
                });
            skeletons.keypoints_mut()?.transform([0.0; 3], turn);
        } else {
            let (sin, cos) = (angle() as f32).sin_cos();
            for joint in skeletons.flat_mut()?.joints_mut() {
                (joint[0], joint[1]) = (
                    cos * joint[0] - sin * joint[1],
                    sin * joint[0] + cos * joint[1],
                );
            }
        }
        Ok(())
    }
}
