//! Saves a sweep's or a duel's report: as a JSON file with its exports beside it, or on standard output.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use croupier_core::{measure::checksum, text::counted};

use super::{
    exports::{Export, Resumed, is_trace_of, tell_of, write_unless},
    spare_inputs,
};
use crate::{
    console::Console,
    files::output::{NameInUse, OutputFile},
    render::{self, Format},
    report::{Cell, Report, duel::Duel, write_json},
    sweep::Trace,
};

/// The least time between two saves. Each wakes the disk and its kernel threads, which disturbs a trial.
const LEAST_GAP: Duration = Duration::from_millis(200);
/// The gap after a save is this many times as long as the save, which holds saving to 5% of the time.
const GAP_OVER_COST: u32 = 19;

/// The files that one command will write, claimed before it begins.
pub struct Destination {
    /// `None` for standard output.
    files: Option<ReportFiles>,
    trace: Option<OutputFile>,
    next_save: Instant,
}

/// The files that one sweep writes: its JSON, and the exports made from it.
struct ReportFiles {
    json: OutputFile,
    /// The page and any other export.
    exports: Vec<Export>,
}

impl ReportFiles {
    /// The JSON, and the export that the ending of `path` asks for.
    fn claim(path: &Path, force: bool, resumed: Option<Resumed>) -> Result<ReportFiles> {
        let export =
            Format::of_file(path).map(|format| Export::claim(path, format, force, resumed)).transpose()?;
        let json = OutputFile::claim(&json_for(path), force || resumed.is_some())?;
        Ok(ReportFiles { json, exports: Vec::from_iter(export) })
    }

    fn claim_with_a_page(path: &Path, force: bool, resumed: Option<Resumed>) -> Result<ReportFiles> {
        let mut files = ReportFiles::claim(path, force, resumed)?;
        if Format::of_file(path) != Some(Format::Html) {
            // The page is left unlocked, so that `report` can draw it while the sweep is still running.
            files.exports.push(
                Export::claim(&page_beside(&files.json.path), Format::Html, force, resumed)?.unlocked(),
            );
        }
        Ok(files)
    }

    fn fresh() -> Result<ReportFiles> {
        std::fs::create_dir_all("reports")
            .context("cannot create the folder `reports` here; choose a path with -o")?;
        let time = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        let time = time.replace(['-', ':'], "");
        let suffixes = std::iter::once(String::new()).chain((2..).map(|copy| format!("-{copy}")));
        suffixes
            .map(|suffix| {
                ReportFiles::claim_with_a_page(
                    format!("reports/sweep-{time}{suffix}.json").as_ref(),
                    false,
                    None,
                )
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
    fn of(files: Option<ReportFiles>) -> Destination {
        Destination { files, trace: None, next_save: Instant::now() }
    }

    /// With no `path`, the report goes to a new file in `reports/`.
    pub fn for_a_sweep(path: Option<&Path>, force: bool, resumed: Option<Resumed>) -> Result<Destination> {
        Ok(Destination::of(match path {
            Some(path) if path == Path::new("-") => None,
            Some(path) => Some(ReportFiles::claim_with_a_page(path, force, resumed)?),
            None => Some(ReportFiles::fresh()?),
        }))
    }

    /// It is never one of the `programs` that play.
    pub fn for_a_duel(path: &Path, force: bool, programs: &[&Path]) -> Result<Destination> {
        if path == Path::new("-") {
            return Ok(Destination::of(None));
        }
        ensure!(
            Format::of_file(path) != Some(Format::Hlog),
            "a duel keeps no histograms; end -o in .json, .md, .csv or .html"
        );
        [&json_for(path), path].iter().try_for_each(|path| spare_inputs(path, programs))?;
        Ok(Destination::of(Some(ReportFiles::claim(path, force, None)?)))
    }

    /// Also claims the file for `--trace`. A sweep that is `resumed` may replace its own trace, but no other file.
    pub fn with_trace(
        self,
        path: Option<&Path>,
        force: bool,
        resumed: Option<&Report>,
    ) -> Result<Destination> {
        let Some(path) = path else { return Ok(self) };
        ensure!(
            path != Path::new("-"),
            "--trace needs a file, since standard output has the table; name one"
        );
        let mut ours = self
            .files
            .iter()
            .flat_map(|files| files.exports.iter().map(|export| &export.file).chain([&files.json]));
        ensure!(
            !ours.any(|file| file.is_at(path)),
            "--trace names {}, where the report or its page goes; choose another name",
            path.display()
        );
        drop(ours);
        let trace = OutputFile::claim(path, force || resumed.is_some_and(|saved| is_trace_of(path, saved)))?;
        Ok(Destination { trace: Some(trace), ..self })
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

    /// Saves the final report with its exports and any trace, and prints its table.
    pub fn deliver_sweep(
        &self,
        report: &mut Report,
        trace: Option<&Trace>,
        console: &dyn Console,
    ) -> Result<()> {
        let mut trace_bytes = Vec::new();
        if let Some(trace) = trace {
            render::sweep::trace::write(trace.iter(), &mut trace_bytes)?;
            report.trace_checksums.push(checksum(&trace_bytes));
        }
        let texts = self.exports().iter().map(|export| export.prepare(report)).collect();
        let table = render::sweep::terminal::render(report);
        self.deliver(&|out| write_json(report, out), &table, texts, Some(report), console)?;
        if let Some((file, trace)) = self.trace.as_ref().zip(trace) {
            write_unless(file.was_changed(), file, "trace", &trace_bytes, console)?;
            warn_of_untraced(trace, report, console);
        }
        Ok(())
    }

    /// Saves a duel with its export, and prints its `result`.
    pub fn deliver_duel(&self, duel: &Duel, result: &str, console: &dyn Console) -> Result<()> {
        let texts = self.exports().iter().map(|export| render::duel::export(duel, export.format)).collect();
        self.deliver(&|out| write_json(duel, out), result, texts, None, console)
    }

    fn exports(&self) -> &[Export] {
        self.files.as_ref().map_or(&[], |files| &files.exports)
    }

    /// Saving and printing are each still done if the other fails. `texts` are those of the exports.
    fn deliver(
        &self,
        json: &dyn Fn(&mut dyn Write) -> io::Result<()>,
        result: &str,
        texts: Vec<Result<String>>,
        sweep: Option<&Report>,
        console: &dyn Console,
    ) -> Result<()> {
        let Some(files) = &self.files else {
            console.aside(result);
            return console.write(json);
        };
        // A sweep has been saving its report all along, so that file has changed anyway.
        let was_changed = sweep.is_none() && files.json.was_changed();
        let saved = if was_changed { Ok(()) } else { files.json.replace(json) };
        let printed = console.print(result);
        saved.context("the last report that was saved is unchanged")?;
        tell_of(was_changed, &files.json, "report", console);
        files
            .exports
            .iter()
            .zip(texts)
            .try_for_each(|(export, text)| export.write(&text?, sweep, console))?;
        printed
    }
}

fn warn_of_untraced(trace: &Trace, report: &Report, console: &dyn Console) {
    let is_traced = |cell: &&Cell| {
        trace.get(&(cell.case, cell.strategy.clone())).is_some_and(|tracks| !tracks.is_empty())
    };
    let left_out = report.cells.iter().filter(|cell| !is_traced(cell)).count();
    if left_out > 0 {
        console.warn(format_args!(
            "the trace leaves out {}: it has only finished cells that ran on Linux threads, and at most 500 of them",
            counted(left_out, "cell")
        ));
    }
}
