//! Edits by a user's closure. Only the closure knows its result, so these execute the plan at once.

use candle_core::Tensor;

use super::Frames;
use super::layout::Layout;
use crate::error::{Error, Result, bail, ensure};

impl Frames {
    /// Renders what is pending as `[N, C, H, W]`, and goes on with what `edit` makes of it.
    ///
    /// This is how a step does what is not linear. `N` counts the frames of all clips and crops, and
    /// must stay as it is. The other dimensions and the type may change. Declare the edit with
    /// [`Outline::renders`](crate::Outline::renders).
    pub fn edit(&mut self, edit: impl FnOnce(Tensor) -> candle_core::Result<Tensor>) -> Result<()> {
        let edited = edit(self.render(&Layout::tchw())?).map_err(failed_edit)?;
        let count = self.count();
        let dims = edited.dims();
        ensure!(
            dims.len() == 4 && dims[0] == count,
            config,
            "an edit must give [{count}, C, H, W], but gave {dims:?}"
        );
        self.continue_from(edited, self.clip_len())
    }

    /// Like [`edit`](Self::edit), with the clips apart: `[views, T, C, H, W]`, where a view is one crop
    /// of one clip. Every dimension but the first may change.
    pub fn edit_clips(
        &mut self,
        edit: impl FnOnce(Tensor) -> candle_core::Result<Tensor>,
    ) -> Result<()> {
        let views = self.count() / self.clip_len();
        let size = self.size();
        let shape = (
            views,
            self.clip_len(),
            self.channels(),
            size.height,
            size.width,
        );
        let edited = edit(self.render(&Layout::tchw())?.reshape(shape)?).map_err(failed_edit)?;
        let clip_len = match *edited.dims() {
            [first, clip_len, _, _, _] if first == views => clip_len,
            ref dims => bail!(
                config,
                "an edit must give [{views}, T, C, H, W], but gave {dims:?}"
            ),
        };
        self.check_clip_len(clip_len)?;
        self.continue_from(edited.flatten_to(1)?, clip_len)
    }

    /// Starts a new plan on rendered frames, in as many clips as these have.
    fn continue_from(&mut self, tchw: Tensor, clip_len: usize) -> Result<()> {
        let picks = &self.plan.last.picks;
        let mut next = Self::from_tchw(tchw, self.layout.clone())?;
        next.regroup(picks.proposals, picks.clip_count(), clip_len)?;
        next.is_flow = self.is_flow;
        next.passes_run = self.earlier_passes() + 1;
        *self = next;
        Ok(())
    }
}

/// An edit that fails on a sample's shape or values makes a bad sample. A failing device or disk does not.
fn failed_edit(error: candle_core::Error) -> Error {
    use candle_core::Error::*;
    match error {
        WithBacktrace { inner, .. } => failed_edit(*inner),
        Context { inner, context } => failed_edit(*inner).at(context.to_string()),
        WithPath { inner, path } => failed_edit(*inner).at(path.display()),
        // One of our own errors travels through candle inside an I/O error, and keeps its kind.
        Io(error) => error.downcast().unwrap_or_else(crate::storage::unreadable),
        // What is wrapped cannot be told apart any more, and candle wraps a device's errors too.
        Cuda(_) | Metal(_) | Wrapped(_) | WrappedContext { .. } => {
            Error::system(&error).caused_by(error)
        }
        _ => Error::bad_sample(&error).caused_by(error),
    }
}
