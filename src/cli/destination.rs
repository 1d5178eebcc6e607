//! Saves a sweep's report, either as a JSON file with an HTML page beside it or on standard output.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{
    exports::{Export, Resumed, is_trace_of},
    terminal,
};
use crate::{
    render::{self, Format},
    report::{
        Report,
        store::{NameInUse, OutputFile},
        write_json,
    },
};

/// The least time between two saves. Each wakes the disk and its kernel threads, which disturbs a trial.
const LEAST_GAP: Duration = Duration::from_millis(200);
/// The gap after a save is this many times as long as the save, which holds saving to 5% of the time.
const GAP_OVER_COST: u32 = 19;

/// `DestinationOptions` holds the options that say where a report is saved.
#[derive(clap::Args)]
pub struct DestinationOptions {
    /// Where the JSON report goes, with its page beside it; - is standard output. A FILE that ends
    /// in .csv, .md, .hlog or .html gets that format, and the report goes to FILE.json
    /// [default: reports/sweep-TIME.json]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Overwrite an existing report, page or trace
    #[arg(long)]
    force: bool,
}

/// A `Destination` saves a report from time to time while a sweep runs, and once more at its end.
pub struct Destination {
    /// `None` for standard output.
    files: Option<ReportFiles>,
    next_save: Instant,
    force: bool,
}

/// `ReportFiles` holds the files that one sweep writes: its JSON, and the exports made from it.
struct ReportFiles {
    json: OutputFile,
    /// The page and any other export.
    exports: Vec<Export>,
}

impl DestinationOptions {
    pub fn claim(&self, resumed: Option<Resumed>) -> Result<Destination> {
        let files = match &self.output {
            Some(path) if path == Path::new("-") => None,
            Some(path) => Some(ReportFiles::claim(path, self.force, resumed)?),
            None => Some(ReportFiles::fresh()?),
        };
        Ok(Destination { files, next_save: Instant::now(), force: self.force })
    }
}

impl ReportFiles {
    fn claim(path: &Path, force: bool, resumed: Option<Resumed>) -> Result<ReportFiles> {
        let format = Format::of_file(path);
        let mut exports =
            Vec::from_iter(format.map(|format| Export::claim(path, format, force, resumed)).transpose()?);
        let json = OutputFile::claim(&json_for(path), force || resumed.is_some())?;
        if format != Some(Format::Html) {
            // The page is left unlocked, so that `report` can draw it while the sweep is still running.
            exports.push(Export::claim(&page_beside(&json.path), Format::Html, force, resumed)?.unlocked());
        }
        Ok(ReportFiles { json, exports })
    }

    fn fresh() -> Result<ReportFiles> {
        std::fs::create_dir_all("reports")
            .context("cannot create the folder `reports` here; choose a path with -o")?;
        let time = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        let time = time.replace(['-', ':'], "");
        let suffixes = std::iter::once(String::new()).chain((2..).map(|copy| format!("-{copy}")));
        suffixes
            .map(|suffix| {
                ReportFiles::claim(format!("reports/sweep-{time}{suffix}.json").as_ref(), false, None)
            })
            .find(|claimed| !claimed.as_ref().is_err_and(|error| error.is::<NameInUse>()))
            .context("no free name")?
    }
}

/// Where `-o path` puts the JSON. The ending is added, not swapped, to spare another sweep's report.
pub fn json_for(path: &Path) -> PathBuf {
    if Format::of_file(path).is_some() { path.with_added_extension("json") } else { path.into() }
}

/// Finds the JSON that an earlier `-o path` saved. Older releases put it at `path`, whatever the ending.
pub fn saved_at(path: &Path) -> Option<PathBuf> {
    [json_for(path), path.into()].into_iter().find(|path| path.is_file())
}

fn page_beside(json: &Path) -> PathBuf {
    if json.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        json.with_extension("html")
    } else {
        json.with_added_extension("html")
    }
}

impl Destination {
    /// Claims the file for `--trace`. A sweep that is `resumed` may replace its own trace, but no other file.
    pub fn claim_trace(&self, path: &Path, resumed: Option<&Report>) -> Result<OutputFile> {
        ensure!(
            path != Path::new("-"),
            "--trace needs a file, since standard output has the table; name one"
        );
        let mut ours =
            self.files.iter().flat_map(|files| files.exports.iter().map(Export::file).chain([&files.json]));
        ensure!(
            !ours.any(|file| file.is_at(path)),
            "--trace names {}, where the report or its page goes; choose another name",
            path.display()
        );
        OutputFile::claim(path, self.force || resumed.is_some_and(|saved| is_trace_of(path, saved)))
    }

    pub fn save(&self, report: &mut Report) -> Result<()> {
        let Some(ReportFiles { json, .. }) = &self.files else { return Ok(()) };
        report.summarise();
        json.replace(|out| write_json(report, out))
    }

    pub fn save_if_due(&mut self, report: &mut Report) -> Result<()> {
        let began = Instant::now();
        if began < self.next_save {
            return Ok(());
        }
        let saved = self.save(report);
        self.next_save = Instant::now() + (GAP_OVER_COST * began.elapsed()).max(LEAST_GAP);
        saved
    }

    /// Saves the final report and prints its table. Either is still done if the other fails.
    pub fn deliver(&self, report: &mut Report) -> Result<()> {
        let Some(ReportFiles { json, exports }) = &self.files else {
            terminal::aside(&render::sweep::terminal::render(report));
            return terminal::write(|out| write_json(report, out));
        };
        let texts: Vec<_> = exports.iter().map(|export| export.prepare(report)).collect();
        let saved = json.replace(|out| write_json(report, out));
        let printed = terminal::print(&render::sweep::terminal::render(report));
        saved.context("the last report that was saved is unchanged")?;
        terminal::note(format_args!("report: {}", json.path.display()));
        exports.iter().zip(texts).try_for_each(|(export, text)| export.write(&text?, report))?;
        printed
    }
}
