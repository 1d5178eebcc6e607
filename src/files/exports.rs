//! Writes the page, the trace and any other export beside a sweep's report, without destroying what a user has put there.

use std::{fs, path::Path};

use anyhow::Result;
use croupier_core::{measure::checksum, spec::Seed};

use crate::{
    console::Console,
    files::output::OutputFile,
    render::{self, Format, html},
    report::Report,
};

/// A file that is written once, at the end.
pub struct Export {
    pub file: OutputFile,
    pub format: Format,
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
        Ok(Export { file, format })
    }

    pub fn unlocked(self) -> Export {
        Export { file: self.file.unlocked(), ..self }
    }

    /// Gives the text to write, and notes its checksum in the report, by which `--resume` knows the file again.
    pub fn prepare(&self, report: &mut Report) -> Result<String> {
        let text = render::export(report, self.format, None)?;
        match self.format {
            Format::Html => report.page_checksum = Some(checksum(text.as_bytes())),
            _ => report.export_checksum = Some(export_checksum(&text)),
        }
        Ok(text)
    }

    pub fn write(&self, text: &str, sweep: Option<&Report>, console: &dyn Console) -> Result<()> {
        let is_page = self.format == Format::Html;
        // `report` may have drawn the page while the sweep ran.
        let is_a_preview = || {
            is_page
                && fs::read_to_string(&self.file.path)
                    .is_ok_and(|text| sweep.is_some_and(|report| is_page_of(&text, report)))
        };
        let kind = if is_page { "page" } else { "export" };
        write_unless(self.file.was_changed() && !is_a_preview(), &self.file, kind, text.as_bytes(), console)
    }
}

/// Writes a file at the end of a run, unless someone else has written it meanwhile.
pub fn write_unless(
    was_changed: bool,
    file: &OutputFile,
    kind: &str,
    bytes: &[u8],
    console: &dyn Console,
) -> Result<()> {
    if !was_changed {
        file.replace(|out| out.write_all(bytes))?;
    }
    tell_of(was_changed, file, kind, console);
    Ok(())
}

/// Says where a file was written, or why it was not.
pub fn tell_of(was_changed: bool, file: &OutputFile, kind: &str, console: &dyn Console) {
    let path = file.path.display();
    match was_changed {
        true => console.warn(format_args!(
            "{path} was changed during the run, so it is left as it is, and the {kind} is not written"
        )),
        false => console.note(format_args!("{kind}: {path}")),
    }
}

/// Whether the file at `path` is a trace that the saved sweep wrote, and is unchanged.
pub fn is_trace_of(path: &Path, saved: &Report) -> bool {
    path.is_file() && fs::read(path).is_ok_and(|bytes| saved.trace_checksums.contains(&checksum(&bytes)))
}

/// Saved reports hold this function's values.
fn export_checksum(text: &str) -> String {
    format!("{:016x}", text.bytes().fold(Seed(0), |sum, byte| sum.child(byte.into())).0)
}

/// A page ends with the command of its sweep, which has the seed.
fn is_page_of(text: &str, report: &Report) -> bool {
    html::is_page(text) && text.contains(&maud::html! { pre { (report.plan.command()) } }.into_string())
}

/// Whether the file at `path` is the saved sweep's export, with nothing of a user's in it.
fn is_as_written(path: &Path, format: Format, (saved, json): Resumed) -> bool {
    let Some(Ok(text)) = path.is_file().then(|| fs::read_to_string(path)) else { return false };
    let afresh = render::export(saved, format, None).unwrap_or_default();
    // The first release saved the report itself under the export's name.
    if path == json || text == afresh {
        return true;
    }
    match (format, &saved.page_checksum, &saved.export_checksum) {
        (Format::Html, Some(written), _) => *written == checksum(text.as_bytes()),
        (Format::Html, None, _) => is_page_of(&text, saved),
        (_, _, written) => *written == Some(export_checksum(&text)),
    }
}
