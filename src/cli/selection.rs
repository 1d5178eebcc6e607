//! Parses the options with which `report` shows only part of a sweep, or takes its ratios against another strategy.

use anyhow::{Context, Error, Result, bail, ensure};

use super::sweep_options::PlanOptions;
use crate::{
    catalog::select,
    report::Report,
    text::listed,
    workload::{Axis, Case},
};

/// `Selection` holds those options as they were typed.
#[derive(clap::Args)]
#[command(next_help_heading = "Cutting a sweep's report")]
pub struct Selection {
    /// Only the cases with these values, named as the sweep's options are: n=8,t=10k or n=2,4
    #[arg(long = "where", value_name = "AXIS=VALUE,...", value_delimiter = ',')]
    conditions: Vec<String>,
    /// Only these strategies; array/all and all/park expand
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    strategy: Vec<String>,
    /// Take the ratios against this strategy [default: the sweep's if it is shown, else the first]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.conditions.is_empty() && self.strategy.is_empty() && self.baseline.is_none()
    }

    pub fn apply(&self, report: &mut Report) -> Result<()> {
        if self.is_everything() {
            return Ok(());
        }
        let wanted = self.wanted_values(report)?;
        let keeps = |case: &Case| {
            wanted
                .iter()
                .all(|(axis, values)| values.iter().any(|value| axis.position(value) == axis.position(case)))
        };
        let mut known = report.plan.strategies.clone();
        known.extend(
            report
                .cells
                .iter()
                .map(|cell| cell.strategy.clone())
                .filter(|name| !report.plan.strategies.contains(name)),
        );
        let mut strategies = if self.strategy.is_empty() { known.clone() } else { Vec::new() };
        for asked in &self.strategy {
            strategies.extend(select(asked, &known).map_err(Error::msg)?);
        }
        let baseline = match self
            .baseline
            .as_ref()
            .map(|asked| Ok::<_, Error>((asked, select(asked, &known).map_err(Error::msg)?)))
            .transpose()?
        {
            Some((_, mut names)) if names.len() == 1 => names.remove(0),
            Some((asked, names)) => bail!("--baseline {asked} could be {}; name one", listed(names, 8)),
            None if strategies.contains(&report.plan.baseline) => report.plan.baseline.clone(),
            None => strategies.first().cloned().unwrap_or_default(),
        };
        strategies.push(baseline.clone());
        report.cut(keeps, &strategies, baseline);
        ensure!(
            !report.cells.is_empty(),
            "the report has no result that meets all of these options; leave one out"
        );
        Ok(())
    }

    /// Each axis that `--where` names, with the values that it may have.
    fn wanted_values(&self, report: &Report) -> Result<Vec<(Axis, Vec<Case>)>> {
        let cases = report.cases();
        let mut wanted: Vec<(Axis, Vec<Case>)> = Vec::new();
        let mut last = None;
        for condition in &self.conditions {
            let (axis, text) = match condition.split_once('=') {
                Some((name, text)) => (axis_named(name, report)?, text.trim()),
                None => (
                    last.with_context(|| {
                        format!("--where `{condition}` names no axis; write AXIS=VALUE, as in n=8")
                    })?,
                    condition.trim(),
                ),
            };
            last = Some(axis);
            ensure!(
                axis != Axis::Rate || !report.plan.searches(),
                "a search needs all of its probes, so it cannot be cut by rate"
            );
            let values = PlanOptions::values_of(report.plan.game, axis, text)
                .with_context(|| format!("--where {}={text}", axis.name().to_lowercase()))?;
            let stops = axis.stops(&cases);
            ensure!(
                values
                    .iter()
                    .any(|value| stops.iter().any(|stop| axis.position(stop) == axis.position(value))),
                "no case has {}={text}; this report has {}",
                axis.name(),
                listed(stops.iter().map(|stop| axis.value(stop)), 12)
            );
            match wanted.iter_mut().find(|(known, _)| *known == axis) {
                Some((_, earlier)) => earlier.extend(values),
                None => wanted.push((axis, values)),
            }
        }
        Ok(wanted)
    }
}

fn axis_named(name: &str, report: &Report) -> Result<Axis> {
    let name = name.trim().trim_start_matches('-').to_lowercase();
    let axes = || Axis::ALL.into_iter().filter(|axis| axis.is_of(report.plan.game) || *axis == Axis::N);
    let spelled = |axis: Axis| axis.name().to_lowercase();
    axes().find(|&axis| spelled(axis) == name || axis == Axis::N && name == "receivers").with_context(|| {
        let remedy = if name == "strategy" { "; use --strategy for those" } else { "" };
        format!(
            "--where knows no axis `{name}` in this report, only {}{remedy}",
            listed(axes().map(spelled), usize::MAX)
        )
    })
}
