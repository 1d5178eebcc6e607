//! Writes files atomically, so that a crash or a full disk leaves the previous version whole.

use std::{
    fmt, fs,
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;

use super::lock::WriteLock;

/// The error for a file that exists or is being written. Another name would succeed.
#[derive(Debug)]
pub struct NameInUse(String);

impl fmt::Display for NameInUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NameInUse {}

/// A path that has been checked and locked for writing. The file is only ever replaced
/// whole.
pub struct OutputFile {
    /// The path as the user wrote it.
    pub path: PathBuf,
    /// The path with symbolic links followed, so that replacing the file leaves a link in place.
    target: PathBuf,
    state_when_claimed: Option<(SystemTime, u64)>,
    _lock: Option<WriteLock>,
}

impl OutputFile {
    /// Fails now if writing would fail later, or would overwrite a file without `force`.
    /// Until it is dropped, no other process can claim the file, even with `force`.
    pub fn claim(path: &Path, force: bool) -> Result<OutputFile> {
        let shown = path.display();
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("{shown} is a folder; name a file inside it"),
            Ok(found) if !found.is_file() => {
                bail!("{shown} is not an ordinary file; name one, or use - for standard output")
            }
            _ if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) => {
                bail!("{shown} names a folder; name a file")
            }
            _ => {}
        }
        let target = followed(path).with_context(|| format!("cannot write {shown}"))?;
        let tried = AtomicWriteFile::open(&target).and_then(AtomicWriteFile::discard);
        // Whether the file exists is checked under the lock, or another writer could create it in between.
        match tried.and_then(|()| WriteLock::beside(&target)) {
            Ok(None) => bail!(NameInUse(format!(
                "another croupier is writing {shown}; wait for it to end, or choose another name"
            ))),
            Ok(_) if !force && target.exists() => bail!(NameInUse(format!(
                "{shown} already exists; add --force to overwrite it, or choose another name"
            ))),
            Ok(lock) => {
                Ok(OutputFile { path: path.into(), state_when_claimed: state(&target), target, _lock: lock })
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("cannot write {shown}: {error}; create its folder first, or choose another path")
            }
            Err(error) => bail!("cannot write {shown}: {error}; choose another path"),
        }
    }

    /// Whether the file has been written since it was claimed. The lock holds off only other croupiers.
    pub fn was_changed(&self) -> bool {
        state(&self.target).is_some_and(|state| Some(state) != self.state_when_claimed)
    }

    /// Whether `path` means this file, however it is spelled. The file need not exist yet.
    pub fn is_at(&self, path: &Path) -> bool {
        let place = |path: &Path| {
            let path = std::path::absolute(path).ok()?;
            Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
        };
        followed(path).is_ok_and(|path| place(&path) == place(&self.target))
    }

    pub fn unlocked(self) -> OutputFile {
        OutputFile { _lock: None, ..self }
    }

    pub fn replace(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let replace = || {
            let mut file = BufWriter::with_capacity(1 << 16, AtomicWriteFile::open(&self.target)?);
            write(&mut file)?;
            file.into_inner()?.commit()
        };
        replace().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// When the file was last changed, and its length. `None` while there is no such file.
fn state(path: &Path) -> Option<(SystemTime, u64)> {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

/// Follows symbolic links to the file that `path` means, though that may not exist yet.
fn followed(path: &Path) -> Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.parent().unwrap_or(&path).join(target),
            Err(_) => return Ok(fs::canonicalize(&path).unwrap_or(path)),
        }
    }
    bail!("its symbolic links go round in a circle")
}

/// Refuses an output that is one of the files that the command reads, since `--force` would destroy it.
pub fn spare_inputs(output: &Path, inputs: &[&Path]) -> Result<()> {
    let is_output = |input: &&Path| {
        let input = if *input == Path::new("-") { Path::new("/dev/stdin") } else { input };
        fs::canonicalize(input)
            .is_ok_and(|input| fs::canonicalize(output).is_ok_and(|output| output == input))
    };
    if inputs.iter().any(is_output) {
        bail!(
            "{} is what this command reads, and writing to it would destroy it; choose another name",
            output.display()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_previous_file_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let output = OutputFile::claim(&folder.path().join("r.json"), false).unwrap();
        output.replace(|out| out.write_all(b"whole")).unwrap();
        let full = output.replace(|out| {
            out.write_all(&[0; 1 << 17])?;
            Err(ErrorKind::StorageFull.into())
        });
        assert!(full.is_err());
        assert_eq!(fs::read(&output.path).unwrap(), b"whole");
        drop(output);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_file_has_one_claimant_at_a_time_even_before_it_exists() {
        let folder = tempfile::tempdir().unwrap();
        let claim = || OutputFile::claim(&folder.path().join("r.json"), true);
        let first = claim().unwrap();
        assert!(claim().is_err_and(|error| error.is::<NameInUse>()));
        drop(first);
        assert!(claim().is_ok());
    }
}
