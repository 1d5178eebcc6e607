//! Opening a saved report.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{FORMAT, Report, VERSION};
use crate::spec::limits::REPORT_BYTES;

pub fn read(path: &Path) -> Result<Report> {
    let parse = || {
        ensure!(path.metadata()?.len() <= REPORT_BYTES, "it is over the limit of 1 GiB");
        let report: Report = serde_json::from_slice(&std::fs::read(path)?)?;
        ensure!(report.format == FORMAT && report.version == VERSION, "it is not a version {VERSION} report");
        Ok(report)
    };
    parse().with_context(|| format!("cannot read the report {}", path.display()))
}
