//! A display has one pointer, so tests that share it hold an exclusive lock, across all runs of this user.

use std::fs::{File, TryLockError};
use std::time::Duration;

use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::files::slugify;
use crate::process::get_user_id;

/// Released when dropped.
pub(super) struct DisplayLock {
    _lock: File,
}

impl DisplayLock {
    pub fn acquire(display_name: &str, deadline: &Deadline) -> Result<Self> {
        loop {
            match Self::try_acquire(display_name)? {
                Some(lock) => return Ok(lock),
                None => deadline.sleep(Duration::from_millis(20))?,
            }
        }
    }

    /// Returns `None` if another test holds the lock.
    pub fn try_acquire(display_name: &str) -> Result<Option<Self>> {
        let user = get_user_id().unwrap_or_default();
        let path =
            std::env::temp_dir().join(format!("tdscript-{user}-{}.lock", slugify(display_name)));
        let file = File::options().create(true).append(true).open(&path).map_err(|cause| {
            Error::infrastructure(format!("Cannot write {}: {cause}.", path.display()))
        })?;
        let is_locked = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        Ok((!is_locked).then_some(Self { _lock: file }))
    }
}
