//! Decides whether the machine was busy with other work, from the load that trials recorded.

use croupier_core::{os::TICK_NS, text::listed};

use super::Cell;

/// Other programs may take this share of the CPUs before the machine counts as busy.
const QUIET_SHARE: f64 = 0.1;
/// They may also take no more than this many CPUs, so that one busy program counts when every CPU is in use.
const QUIET_CPUS: f64 = 0.75;
/// Beyond that they may have this share of the CPUs that the cases leave idle. The rest may be SMT siblings of ours.
const SHARE_OF_SPARE: f64 = 0.5;
/// A cgroup quota stops every thread at once, so even this many CPUs of throttling count as busy.
const QUIET_THROTTLING: f64 = 0.05;
/// The kernel counts CPU time in ticks. This is over three standard deviations of the error for one CPU in
/// one trial.
const ROUNDING_NS: f64 = 2.0 * TICK_NS as f64;
/// Two busy runs are alike if the lighter bore this much of the other's load.
const ALIKE: f64 = 0.75;

/// How many CPUs went to other programs, a hypervisor and a quota during some trials.
#[derive(Clone, Copy)]
pub struct BackgroundLoad {
    others: f64,
    stolen: f64,
    throttled: f64,
    cpus: f64,
    /// The CPUs for which even the largest of the cases has no thread.
    spare: f64,
    /// How far off `others + stolen` could be.
    rounding: f64,
}

impl BackgroundLoad {
    /// `None` if no trial recorded its load.
    pub fn of(cells: &[&Cell]) -> Option<BackgroundLoad> {
        let loads = || cells.iter().flat_map(|cell| cell.sound_trials()).filter_map(|trial| trial.load);
        let span_ns: f64 = loads().map(|load| load.span_ns as f64).sum();
        let cpus = loads().map(|load| load.cpus as f64 * load.span_ns as f64).sum::<f64>() / span_ns;
        let threads = cells.iter().map(|cell| cell.case.threads().saturating_add(cell.case.busy)).max()?;
        (cpus > 0.0).then(|| BackgroundLoad {
            others: (loads().map(|load| load.others_ns as f64).sum::<f64>() / span_ns).max(0.0),
            stolen: loads().map(|load| load.stolen_ns as f64).sum::<f64>() / span_ns,
            throttled: loads().map(|load| load.throttled_ns as f64).sum::<f64>() / span_ns,
            cpus,
            spare: (cpus - threads as f64).max(0.0),
            rounding: ROUNDING_NS * loads().map(|load| load.cpus as f64).sum::<f64>().sqrt() / span_ns,
        })
    }

    /// Returns the load from programs and hypervisor, less `doubt`, and the load from a quota. Each is a
    /// multiple of what a quiet machine may have.
    fn levels(&self, doubt: f64) -> [f64; 2] {
        let quiet = (QUIET_SHARE * self.cpus).min(QUIET_CPUS);
        let in_our_way = (self.others - SHARE_OF_SPARE * self.spare).max(0.0);
        [(in_our_way + self.stolen - doubt) / quiet, self.throttled / QUIET_THROTTLING]
    }

    /// Whether the load is over the quiet limit by more than rounding could explain.
    pub fn is_busy(&self) -> bool {
        self.levels(self.rounding).iter().any(|&level| level > 1.0)
    }

    pub fn is_unlike(&self, other: &BackgroundLoad) -> bool {
        let exceeds = |heavy: &BackgroundLoad, light: &BackgroundLoad| {
            let sure = heavy.levels(heavy.rounding);
            let heavy = heavy.levels(0.0);
            let light = light.levels(0.0);
            (0..2).any(|at| sure[at] > 1.0 && light[at] < (heavy[at] - 1.0).min(heavy[at] * ALIKE))
        };
        exceeds(self, other) || exceeds(other, self)
    }
}

impl std::fmt::Display for BackgroundLoad {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let takers = [
            ("other programs", self.others),
            ("the hypervisor", self.stolen),
            ("a cgroup quota", self.throttled),
        ];
        let named = takers.iter().filter(|(_, cpus)| *cpus >= 0.01);
        match listed(named.map(|(taker, cpus)| format!("{taker} took {cpus:.2} CPUs")), takers.len()) {
            takers if takers.is_empty() => f.write_str("nothing else took any CPU"),
            takers => f.write_str(&takers),
        }
    }
}

/// Returns the cells that ran on a busy machine. It tests each host, each case and each cell: a light load
/// shows only over many trials, and a brief one only over few.
pub fn busy_cells(cells: &[Cell]) -> Vec<&Cell> {
    let mut cells: Vec<_> = cells.iter().filter(|cell| BackgroundLoad::of(&[cell]).is_some()).collect();
    cells.sort_by_key(|cell| (cell.host, cell.case));
    let is_busy = |cells: &[&Cell]| BackgroundLoad::of(cells).is_some_and(|taken| taken.is_busy());
    let mut busy = Vec::new();
    for host in cells.chunk_by(|a, b| a.host == b.host) {
        let whole_host = is_busy(host);
        for case in host.chunk_by(|a, b| a.case == b.case) {
            let whole_case = whole_host || is_busy(case);
            busy.extend(case.iter().filter(|cell| whole_case || is_busy(&[cell])));
        }
    }
    busy
}

#[cfg(test)]
mod tests {
    use crate::report::made_up::{case, cell, load, loaded, report};
    use croupier_core::measure::Load;

    fn warning(trials: usize, load: Load) -> String {
        let warnings = report(vec![loaded(cell(case(4), "array/spin", &vec![1.0; trials]), load)]).warnings;
        warnings.into_iter().filter(|warning| warning.contains("busy")).collect()
    }

    #[test]
    fn each_taker_is_named() {
        assert!(warning(30, load(0.9)).contains("other programs took 0.90 CPUs."));
        assert!(warning(30, Load { stolen_ns: 10_000_000, ..load(0.0) }).contains("hypervisor took 0.50"));
        assert!(warning(1, Load { throttled_ns: 4_000_000, ..load(0.0) }).contains("quota took 0.20"));
    }

    #[test]
    fn other_work_on_cpus_that_the_sweep_leaves_idle_is_no_load() {
        assert_eq!(warning(3_000, Load { cpus: 128, ..load(3.0) }), "");
        assert!(warning(3_000, Load { cpus: 128, ..load(100.0) }).contains("took 100.00"));
        assert!(warning(300, Load { cpus: 5, ..load(1.0) }).contains("took 1.00"));
    }

    #[test]
    fn neither_rounding_nor_a_trickle_is_a_busy_machine() {
        let a_tick_on_each_cpu = Load { span_ns: 100_000, ..load(1.0) };
        assert_eq!(warning(1, a_tick_on_each_cpu), "");
        assert_eq!(warning(3_000, load(0.15)), "");
        assert_eq!(warning(6, Load { others_ns: i64::MAX, ..Load::default() }), "");
        let mut jittery = loaded(cell(case(4), "array/spin", &[1.0; 300]), load(0.9));
        jittery.trials.iter_mut().step_by(2).for_each(|trial| trial.load = Some(load(-0.9)));
        assert_eq!(report(vec![jittery]).warnings, [""; 0]);
    }

    #[test]
    fn load_is_seen_in_one_cell_among_many_and_across_short_cells() {
        let said = |trials, others: fn(usize) -> f64| {
            let cell = |n| loaded(cell(case(n), "array/spin", &vec![1.0; trials]), load(others(n)));
            report((2..22).map(cell).collect()).warnings.concat()
        };
        assert!(said(30, |n| if n == 5 { 0.9 } else { 0.0 }).contains("busy at N = 5"));
        assert!(said(1, |_| 0.9).contains("busy in every case"));
    }
}
