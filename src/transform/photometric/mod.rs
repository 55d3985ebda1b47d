//! Steps that are not linear. Each makes one draw for the whole clip, and queues a stage on its u8 frames.

mod color_jitter;
mod operation;
mod pba;
mod pba_policy;
mod rand_augment;
mod random_erasing;

pub use color_jitter::ColorJitter;
pub use operation::PbaOperation;
pub use pba::Pba;
pub use pba_policy::PbaPolicy;
pub use rand_augment::{RandAugment, RandAugmentOperation};
pub use random_erasing::{Erasure, RandomErasing};

super::prelude::steps! {
    ColorJitter;
    RandAugment;
    RandomErasing;
    Pba or "PbaAugment";
}
