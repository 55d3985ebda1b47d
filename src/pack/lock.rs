//! One pack at a time for each shard of a folder.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::error::{Result, bail};
use crate::storage::{Unfinished, if_present, unwritable};

/// Held until it is dropped, or the process ends in any way.
pub(super) struct ShardLock {
    // The file is removed before it is unlocked.
    _name: Unfinished,
    _file: File,
}

impl ShardLock {
    pub fn take(path: &Path) -> Result<Self> {
        let file = File::options()
            .create(true)
            .append(true)
            .open(path)
            .map_err(unwritable)?;
        let is_taken = match file.try_lock() {
            Err(TryLockError::WouldBlock) => true,
            // Some cluster file systems have no locks. Files still appear whole there.
            Err(TryLockError::Error(_)) => false,
            // A run that has just ended has removed the file that was locked here.
            Ok(()) => if_present(path)?.is_none(),
        };
        if is_taken {
            bail!(
                config,
                "another pack is writing to this folder; wait for it, or give each run its own `--shard`"
            );
        }
        let (_file, _name) = Unfinished::create(|| Ok((file, path.to_owned())))?;
        Ok(Self { _name, _file })
    }
}
