//! What the two temporal networks share.

use candle_nn::{Linear, VarBuilder, linear};
use clipwick::candle::{D, Module, Result, Tensor};

/// A convolution over two neighbouring frames, from `[B, T, places, C]` to `[B, T - 1, places, C']`.
/// It weighs a frame and the change to the next, which learns motion sooner than weighing two frames.
pub struct TemporalConv(Linear);

impl TemporalConv {
    pub fn new(inputs: usize, outputs: usize, weights: VarBuilder) -> Result<Self> {
        Ok(Self(linear(2 * inputs, outputs, weights)?))
    }
}

impl Module for TemporalConv {
    fn forward(&self, frames: &Tensor) -> Result<Tensor> {
        let pairs = frames.dim(1)? - 1;
        let earlier = frames.narrow(1, 0, pairs)?;
        let later = frames.narrow(1, 1, pairs)?;
        let change = ((later - &earlier)? * 4.0)?;
        self.0
            .forward(&Tensor::cat(&[earlier, change], D::Minus1)?.contiguous()?)?
            .relu()
    }
}
