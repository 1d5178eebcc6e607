//! Makes sure that each output file has only one writer.
//!
//! A save replaces the file, so the lock is on a hidden one beside it. The system releases it when
//! its process dies, and what `kill -9` leaves is then an empty file that the next writer removes.

use std::{
    ffi::OsStr,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

/// The right to write one file. It is released when it is dropped.
pub struct WriteLock {
    path: PathBuf,
    _file: File,
}

impl WriteLock {
    /// Locks `target`. Returns `None` if another process holds the lock.
    pub fn beside(target: &Path) -> io::Result<Option<WriteLock>> {
        let name = [".".as_ref(), target.file_name().unwrap_or_default(), ".croupier-lock".as_ref()];
        let path = target.with_file_name(name.join(OsStr::new("")));
        loop {
            // A lock file that another user left behind may be read-only.
            let writable = File::options().append(true).create(true).open(&path);
            let file = writable.or_else(|error| File::open(&path).map_err(|_| error))?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                // The previous holder removed the lock file after we opened it, so try again.
                Ok(()) if !is_at(&file, &path)? => {}
                // Some cluster file systems have no locks, and a sweep must still run there.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(Some(WriteLock { path, _file: file })),
            }
        }
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        // The file is removed while it is still locked. Any later, it could be the next writer's lock file.
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let held = file.metadata()?.ino();
    Ok(fs::metadata(path).is_ok_and(|named| named.ino() == held))
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> io::Result<bool> {
    Ok(path.exists())
}
