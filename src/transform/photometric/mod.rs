//! Steps that are not linear. Each renders what is pending as u8, and makes one draw for the whole clip.

mod operation;
mod pba_policy;

pub use operation::PbaOperation;
pub use pba_policy::PbaPolicy;

super::prelude::steps! {
    color_jitter::{ColorJitter};
    rand_augment::{RandAugment, RandAugmentOperation};
    random_erasing::{RandomErasing, Erasure};
    pba::{Pba} or "PbaAugment";
}
