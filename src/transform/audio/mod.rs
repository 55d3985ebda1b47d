//! Steps on audio features.

super::prelude::steps! {
    load_audio_feature::{LoadAudioFeature};
    audio_feature_selector::{AudioFeatureSelector};
    format_audio_shape::{FormatAudioShape, AudioLayout};
}
