//! Cuts a report down to some of its cases and strategies, and takes its ratios against another baseline.

use anyhow::{Context, Result, bail, ensure};
use croupier_core::{
    catalog::select,
    text::listed,
    workload::{Axis, Case},
};

use super::{Report, axis_values::AxisValues};

/// The part of a report to show, as it was typed.
pub struct Selection {
    /// Each is `AXIS=VALUE`, or one more value for the axis before it.
    pub conditions: Vec<String>,
    pub strategy: Vec<String>,
    pub baseline: Option<String>,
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
            strategies.extend(select(asked, &known)?);
        }
        let baseline = match self
            .baseline
            .as_ref()
            .map(|asked| select(asked, &known).map(|names| (asked, names)))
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
            let values = AxisValues::parse(axis, text)
                .with_context(|| format!("--where {}={text}", axis.name().to_lowercase()))?
                .values;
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
    let name = name.trim().trim_start_matches('-').to_lowercase().replace('_', "-");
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

impl Report {
    /// Keeps the cells of `strategies` in the cases that `keeps` accepts, and works out their summaries afresh.
    fn cut(&mut self, keeps: impl Fn(&Case) -> bool, strategies: &[String], baseline: String) {
        let damage =
            self.warnings.iter().find(|warning| warning.starts_with(super::validation::DAMAGED)).cloned();
        self.cells.retain(|cell| keeps(&cell.case) && strategies.contains(&cell.strategy));
        self.reach.retain(|reach| {
            keeps(&reach.case) && strategies.contains(&reach.strategy) && strategies.contains(&reach.against)
        });
        self.unplayable.iter_mut().for_each(|known| known.cases.retain(&keeps));
        self.unplayable.retain(|known| !known.cases.is_empty() && strategies.contains(&known.strategy));
        self.plan.strategies.retain(|name| strategies.contains(name));
        self.plan.baseline = baseline;
        self.summarise();
        self.warnings.extend(damage);
    }
}
