//! How an index stores the fields that serde does not, or not compactly.

/// What the `Arc` points to.
pub(super) mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(
        value: &Arc<T>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        T::serialize(value, to)
    }

    pub fn deserialize<'a, T: Deserialize<'a>, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Arc<T>, D::Error> {
        T::deserialize(from).map(Arc::new)
    }
}

/// Always both sides. A config may give one, which only a format that describes itself can tell apart.
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(remote = "crate::geometry::Size")]
pub(super) struct BothSides {
    height: usize,
    width: usize,
}
