//! Finds each case's baseline, and explains why a strategy has no cell in some cases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use croupier_core::workload::Case;

use super::{
    Cell, Report,
    regions::{describe, placed},
};

impl Report {
    /// The plan's baseline or, where that cannot play, the first of the plan's strategies that can.
    pub fn baseline_in(&self, case: &Case) -> &str {
        let plays = |name: &&String| {
            !self
                .unplayable
                .iter()
                .any(|known| known.strategy == **name && known.cases.contains(&self.plan.case_of(*case)))
        };
        let baseline = &self.plan.baseline;
        std::iter::once(baseline).chain(&self.plan.strategies).find(plays).unwrap_or(baseline)
    }

    pub fn is_baseline(&self, cell: &Cell) -> bool {
        cell.strategy == self.baseline_in(&cell.case)
    }

    pub(super) fn baseline_cells(&self) -> HashMap<Case, &Cell> {
        self.cells.iter().filter(|cell| self.is_baseline(cell)).map(|cell| (cell.case, cell)).collect()
    }

    /// Returns a sentence for each strategy that cannot play some cases, and for each that replaces the
    /// baseline.
    pub fn absences(&self) -> Vec<String> {
        let mut all = BTreeSet::from_iter(self.cases().into_iter().map(|case| self.plan.case_of(case)));
        if self.plan.shard.is_some() && self.plan.check_limits().is_ok() {
            all.extend(self.plan.every_case());
        }
        all.extend(self.unplayable.iter().flat_map(|known| &known.cases));
        let all = Vec::from_iter(all);
        let absent = self.unplayable.iter().filter(|known| !known.cases.is_empty()).map(|known| {
            let cases = Vec::from_iter(BTreeSet::from_iter(known.cases.clone()));
            let place = describe(&cases, &all).replace("every case", "any case");
            format!("{} cannot play {place}: {}.", known.strategy, known.why)
        });
        let mut stand_ins: BTreeMap<&str, Vec<Case>> = BTreeMap::new();
        all.iter().for_each(|case| stand_ins.entry(self.baseline_in(case)).or_default().push(*case));
        stand_ins.retain(|name, _| *name != self.plan.baseline && !self.plan.searches());
        let standing_in = stand_ins.iter().map(|(name, cases)| {
            placed(cases, &all, &format!("{name} stands in for {} as the baseline", self.plan.baseline))
        });
        absent.chain(standing_in).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::report::{made_up::with_stand_in, validation::validate};

    #[test]
    fn the_first_strategy_that_can_play_stands_in() {
        let mut report = with_stand_in(6.0);
        let ratios = report.cells.iter().map(|cell| Some(cell.vs_baseline?.times.estimate.round()));
        assert_eq!(ratios.collect::<Vec<_>>(), [Some(2.0), Some(8.0), None, None, Some(3.0)]);
        assert_eq!(
            report.absences(),
            [
                "mutex/condvar cannot play at N = 4: it is shy.",
                "At N = 4, std/recv stands in for mutex/condvar as the baseline."
            ]
        );
        validate(&mut report).unwrap();
        assert_eq!(report.warnings, [""; 0]);
    }
}
