//! Runs whole searches on a model of a stream, whose limit is known exactly.

use croupier_core::{
    measure::Backlog,
    spec::{Flush, Seed, Work},
    trial::Trial,
};

use super::*;
use crate::report::made_up::{report, stream};

/// One sender, and one receiver whose work and flushes take `slowdown` times as long as the case says.
struct Model {
    case: Case,
    slowdown: f64,
}

impl Model {
    fn fullest_batch(&self) -> u64 {
        self.case.batch.min(self.case.capacity.flatten().unwrap_or(usize::MAX)) as u64
    }

    fn batch_ns(&self, items: u64) -> f64 {
        self.slowdown * (items * self.case.work.hold_ns(0) + self.case.flush.ns) as f64
    }

    fn limit(&self) -> f64 {
        1e9 * self.fullest_batch() as f64 / self.batch_ns(self.fullest_batch())
    }

    fn trial(&self, probe: &Case, games: u64, seed: Seed) -> Trial {
        let (items, burst, slot_ns) = (games * probe.t, probe.burst.unwrap(), probe.slot_ns().unwrap());
        let burst_due_ns = |slot: u64| (slot as f64 + Dice::new(seed.child(slot)).fraction()) * slot_ns;
        let mut backlog = Backlog::over(probe.schedule_ns(games).unwrap() as u64);
        let (mut received, mut now_ns, mut gathered_ns, mut worst_ns) = (0, 0.0_f64, 0.0, 0.0_f64);
        while received < items {
            let due_ns = burst_due_ns(received / burst);
            now_ns = now_ns.max(due_ns);
            let slot = (now_ns / slot_ns) as u64;
            let due = (burst * (slot + u64::from(burst_due_ns(slot) <= now_ns))).min(items);
            let batch = (due - received).min(self.fullest_batch());
            backlog.observe(due_ns as u64, (gathered_ns - due_ns) as u64);
            worst_ns = worst_ns.max(now_ns - due_ns);
            (received, gathered_ns) = (received + batch, now_ns);
            now_ns += self.batch_ns(batch);
        }
        Trial {
            games,
            moves: items,
            wall_ns: now_ns as u64,
            backlog_growth_ns: backlog.growth_ns(),
            p99_ns: [("end_to_end".into(), Some(worst_ns as u64))].into(),
            ..Trial::default()
        }
    }

    /// The rate that a search finds from this first one, as a share of the limit.
    fn searched(&self, first_share: f64) -> f64 {
        let mut report = report(vec![Cell::new(self.case, "std/recv".into())]);
        let longest_cycle_ns =
            self.batch_ns(self.fullest_batch()).max(1e9 * self.case.items_per_slot() / self.limit());
        (report.plan.p99_ns, report.plan.trials) = (Some((4.0 * longest_cycle_ns) as u64), 30);
        for trials in 0.. {
            let rate = match report.searches()[0].next_step() {
                NextStep::Begin => rung_at_most(first_share * self.limit()),
                NextStep::Play(rate) => rate,
                NextStep::Done => break,
            };
            let probe = self.case.at_rate(Some(rate));
            let trial = self.trial(&probe, probe_games(&report.plan, &probe, self.limit()), Seed(trials));
            match report.cells.iter_mut().find(|cell| cell.case == probe) {
                Some(cell) => cell.trials.push(trial),
                None => {
                    report.cells.push(Cell { trials: vec![trial], ..Cell::new(probe, "std/recv".into()) })
                }
            }
        }
        report.searches()[0].held().map_or(0.0, |probe| probe.rate as f64 / self.limit())
    }
}

#[test]
fn a_search_ends_near_the_limit_and_never_beyond_it() {
    const MS: u64 = 1_000_000;
    let mut dice = Dice::new(Seed(1));
    let mut any = |values: &[u64]| values[dice.below(values.len())];
    let mut wrong = Vec::new();
    for _ in 0..300 {
        let batch = any(&[1, 8, 100, 500, 1_000]);
        let flush = Flush { sleeps: true, ns: any(&[0, MS, 20 * MS, 50 * MS, 500 * MS]) };
        let work_ns = if flush.is_none() { any(&[MS / 5, MS]) } else { any(&[0, 1_000, MS / 10]) };
        let case = Case {
            senders: Some(1),
            batch: batch as usize,
            flush,
            work: if work_ns == 0 { Work::None } else { Work::Busy { ns: work_ns } },
            burst: Some(any(&[1, 1, batch.div_ceil(3), batch, 2 * batch])),
            capacity: Some(Some(any(&[batch.div_ceil(2), batch, 100_000]) as usize)),
            t: any(&[1, 10]),
            ..stream(None)
        };
        // A rate can be held only in whole items a second, so a slow load has no answer that is near.
        let model = Model { case, slowdown: [1.0, 1.25][any(&[0, 1]) as usize] };
        if model.limit() >= 20.0 {
            let share = model.searched([0.9, 1.3][any(&[0, 1]) as usize]);
            // The slightest overload can hide in a limit that the case does not state, or in bursts so slow that the
            // timeout leaves room for only a few.
            let is_plain = model.slowdown == 1.0 && case.items_per_slot() < model.limit();
            if !(0.8..=if is_plain || model.limit() == case.highest_rate() { 1.02 } else { 1.08 })
                .contains(&share)
            {
                wrong.push(format!("{case}, {} times as slow: {share:.3}", model.slowdown));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
