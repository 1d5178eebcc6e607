//! Writes the page and any other export beside a sweep's report, without destroying what a user has put there.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::Result;

use super::terminal;
use crate::{
    render::{self, Format, html},
    report::{Report, store::OutputFile},
    spec::Seed,
};

/// A release that saved no checksum wrote its export within this time of its report.
const WRITTEN_TOGETHER: Duration = Duration::from_secs(1);

/// A file that is written once, at the end of a sweep.
pub struct Export {
    file: OutputFile,
    format: Format,
    state_when_claimed: Option<(SystemTime, u64)>,
}

/// The saved report of a sweep that is being resumed, and its file.
pub type Resumed<'a> = (&'a Report, &'a Path);

impl Export {
    /// Without `force`, it takes a file that exists only if the sweep that is `resumed` wrote it.
    pub fn claim(path: &Path, format: Format, force: bool, resumed: Option<Resumed>) -> Result<Export> {
        let file = OutputFile::claim(
            path,
            force || resumed.is_some_and(|saved| is_as_written(path, format, saved)),
        )?;
        Ok(Export { state_when_claimed: file.state(), file, format })
    }

    pub fn file(&self) -> &OutputFile {
        &self.file
    }

    pub fn unlocked(self) -> Export {
        Export { file: self.file.unlocked(), ..self }
    }

    /// The checksum of what `write` will write. A page needs none, since it can be told by its own marks.
    pub fn checksum(&self, report: &Report) -> Option<String> {
        let text = (self.format != Format::Html).then(|| render::export(report, self.format, None))?;
        Some(checksum(&text.ok()?))
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        let path = &self.file.path;
        let was_changed = self.file.state().is_some_and(|state| Some(state) != self.state_when_claimed);
        if was_changed && !fs::read_to_string(path).is_ok_and(|text| html::is_page(&text)) {
            terminal::warn(format_args!(
                "{} was changed during the sweep, so it is left as it is; `croupier report` exports the saved report",
                path.display()
            ));
            return Ok(());
        }
        let text = render::export(report, self.format, None)?;
        self.file.replace(|out| out.write_all(text.as_bytes()))?;
        let kind = if self.format == Format::Html { "page" } else { "export" };
        terminal::note(format_args!("{kind}: {}", path.display()));
        Ok(())
    }
}

fn checksum(text: &str) -> String {
    format!("{:016x}", text.bytes().fold(Seed(0), |sum, byte| sum.child(byte.into())).0)
}

/// Whether the file at `path` is the saved sweep's export, with nothing of a user's in it.
fn is_as_written(path: &Path, format: Format, (saved, json): Resumed) -> bool {
    let Some(Ok(text)) = path.is_file().then(|| fs::read_to_string(path)) else { return false };
    // The first release saved the report itself under the export's name.
    if path == json {
        return true;
    } else if format == Format::Html {
        return html::is_page(&text);
    }
    let afresh = render::export(saved, format, None).unwrap_or_default();
    let changed_at = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    text == afresh
        || match &saved.export_checksum {
            Some(written) => *written == checksum(&text),
            None => {
                let begins_alike = text.bytes().take(8).eq(afresh.bytes().take(8));
                begins_alike
                    && changed_at(path) <= changed_at(json).map(|saved_at| saved_at + WRITTEN_TOGETHER)
            }
        }
}
