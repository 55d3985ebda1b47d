use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use candle_core::Tensor;

use crate::error::Result;

/// Resized images by path. Once it is full it keeps what it has: with records in a new order in
/// every epoch, no other choice would hit more often.
#[derive(Default)]
pub(super) struct ImageCache(Mutex<Images>);

#[derive(Default)]
struct Images {
    by_path: HashMap<PathBuf, Tensor>,
    bytes: usize,
}

impl ImageCache {
    pub fn get_or_read(
        &self,
        path: Option<&Path>,
        budget: usize,
        read: impl FnOnce() -> Result<Tensor>,
    ) -> Result<Tensor> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(path) = path else { return read() };
        if let Some(image) = lock().by_path.get(path) {
            return Ok(image.clone());
        }
        let image = read()?;
        let Images {
            by_path: images,
            bytes,
        } = &mut *lock();
        if *bytes + image.elem_count() <= budget
            && images.insert(path.to_owned(), image.clone()).is_none()
        {
            *bytes += image.elem_count();
        }
        Ok(image)
    }
}
