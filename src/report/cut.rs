//! Cuts a report down to some of its cases and strategies, and takes its ratios against another baseline.

use super::Report;
use crate::workload::Case;

impl Report {
    /// Keeps the cells of `strategies` in the cases that `keeps` accepts, and works out their summaries afresh.
    pub fn cut(&mut self, keeps: impl Fn(&Case) -> bool, strategies: &[String], baseline: String) {
        let damage =
            self.warnings.iter().find(|warning| warning.starts_with(super::validation::DAMAGED)).cloned();
        self.cells.retain(|cell| keeps(&cell.case) && strategies.contains(&cell.strategy));
        self.unplayable.iter_mut().for_each(|known| known.cases.retain(&keeps));
        self.unplayable.retain(|known| !known.cases.is_empty() && strategies.contains(&known.strategy));
        self.plan.strategies.retain(|name| strategies.contains(name));
        self.plan.baseline = baseline;
        self.summarise();
        self.warnings.extend(damage);
    }
}
