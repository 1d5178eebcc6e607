//! Writing files so that a crash or a full disk leaves the previous one whole.

use std::{
    fs,
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;

use super::Report;

/// An output file that has been checked, and is only ever replaced whole.
pub struct Output {
    /// As the user wrote it.
    pub path: PathBuf,
    /// With links followed, so that a link stays a link.
    target: PathBuf,
}

impl Output {
    /// Fails now if writing would fail later, or would overwrite a file without `force`.
    pub fn claim(path: &Path, force: bool) -> Result<Output> {
        let shown = path.display();
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("{shown} is a folder; name a file inside it"),
            Ok(found) if !found.is_file() => {
                bail!("{shown} is not an ordinary file; name one, or use - for standard output")
            }
            Ok(_) if !force => {
                bail!("{shown} already exists; add --force to overwrite it, or choose another name")
            }
            _ if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) => {
                bail!("{shown} names a folder; name a file")
            }
            _ => {}
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if let Err(error) = AtomicWriteFile::open(&target).and_then(AtomicWriteFile::discard) {
            let remedy = if error.kind() == ErrorKind::NotFound {
                "create its folder first, or choose"
            } else {
                "choose"
            };
            bail!("cannot write {shown}: {error}; {remedy} another path");
        }
        Ok(Output { path: path.into(), target })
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

pub fn write_json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Buffered here so that serde's many small writes are not each a virtual call.
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, report)?;
    out.write_all(b"\n")?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_previous_file_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let output = Output::claim(&folder.path().join("r.json"), false).unwrap();
        output.replace(|out| out.write_all(b"whole")).unwrap();
        let full = output.replace(|out| {
            out.write_all(&[0; 1 << 17])?;
            Err(ErrorKind::StorageFull.into())
        });
        assert!(full.is_err());
        assert_eq!(fs::read(&output.path).unwrap(), b"whole");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
