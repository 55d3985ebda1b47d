//! Steps on audio features.

mod audio_feature_selector;
mod format_audio_shape;
mod load_audio_feature;

pub use audio_feature_selector::AudioFeatureSelector;
pub use format_audio_shape::{AudioLayout, FormatAudioShape};
pub use load_audio_feature::LoadAudioFeature;

super::prelude::steps! {
    LoadAudioFeature;
    AudioFeatureSelector;
    FormatAudioShape;
}
