//! Where a report goes: a JSON file with its page beside it, or standard output.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::terminal;
use crate::{
    render::{html, table},
    report::{
        Report,
        store::{Output, write_json},
    },
};

/// Each save wakes the disk and its kernel threads, which a trial would feel.
const LEAST_GAP: Duration = Duration::from_millis(200);
/// Holds saving to 5% of the time.
const GAP_OVER_COST: u32 = 19;

#[derive(clap::Args)]
pub struct DestinationOptions {
    /// Where the JSON report goes, with its page beside it; - is standard output
    /// [default: reports/sweep-TIME.json]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Overwrite an existing report and its page
    #[arg(long)]
    force: bool,
}

pub struct Destination {
    /// The JSON and the page, or `None` for standard output.
    files: Option<[Output; 2]>,
    next_save: Instant,
}

impl DestinationOptions {
    pub fn claim(&self, resuming: bool) -> Result<Destination> {
        let path = self.output.clone().map_or_else(fresh_path, Ok)?;
        let claim = |path: &Path| Output::claim(path, self.force || resuming);
        let files =
            if path == Path::new("-") { None } else { Some([claim(&path)?, claim(&page_beside(&path))?]) };
        Ok(Destination { files, next_save: Instant::now() })
    }
}

fn page_beside(json: &Path) -> PathBuf {
    if json.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        json.with_extension("html")
    } else {
        let mut name = json.as_os_str().to_owned();
        name.push(".html");
        name.into()
    }
}

fn fresh_path() -> Result<PathBuf> {
    std::fs::create_dir_all("reports")
        .context("cannot create the folder `reports` here; choose a path with -o")?;
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
    let path = |suffix: String| PathBuf::from(format!("reports/sweep-{time}{suffix}.json"));
    let mut paths = std::iter::once(path(String::new())).chain((2..).map(|copy| path(format!("-{copy}"))));
    paths.find(|path| !path.exists() && !page_beside(path).exists()).context("no free name")
}

impl Destination {
    pub fn save(&self, report: &mut Report) -> Result<()> {
        let Some([json, _]) = &self.files else { return Ok(()) };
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

    /// Saves a wrapped-up report and prints its table. Either is still done if the other fails.
    pub fn deliver(&self, report: &Report) -> Result<()> {
        let Some([json, page]) = &self.files else {
            terminal::aside(&table::render(report));
            return terminal::write(|out| write_json(report, out));
        };
        let saved = json.replace(|out| write_json(report, out));
        let printed = terminal::print(&table::render(report));
        saved.context("the last report that was saved is unchanged")?;
        terminal::note(format_args!("report: {}", json.path.display()));
        page.replace(|out| out.write_all(html::render(report).as_bytes()))?;
        terminal::note(format_args!("page: {}", page.path.display()));
        printed
    }
}
