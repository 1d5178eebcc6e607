//! Writes the warnings that a report lists under "What to distrust".

use std::collections::BTreeSet;

use croupier_core::{
    measure::Host,
    spec::{Pin, duration::rounded},
    text::{counted, listed},
    workload::{Axis, Case, Words},
};

use super::{
    Cell, Report,
    crossings::Crossings,
    label::Label,
    load::{BackgroundLoad, busy_cells},
    regions::describe,
};
use crate::stats::FEWEST_FOR_INTERVAL;

/// Below this fairness, the moves could all have come from half of the players.
const UNFAIR: f64 = 0.5;

pub fn all(report: &Report) -> Vec<String> {
    let cases = cases_of(report, &report.cells);
    let Words { a_move, taker, .. } = report.plan.game.words;
    let cores = |cell: &Cell| report.hosts.get(cell.host).map_or(usize::MAX, Host::usable_cores);
    let cells_that = |test: &dyn Fn(&Cell) -> bool| -> Vec<&Cell> {
        report.cells.iter().filter(|cell| cell.has_started() && test(cell)).collect()
    };
    let place = |cells: &[&Cell]| describe(&cases_of(report, cells.iter().copied()), &cases);
    let busy = busy_cells(&report.cells);
    let mut cautions = Vec::from_iter(BackgroundLoad::of(&busy).map(|taken| {
        format!(
            "The machine was busy {}: {taken}. That changes ratios as well as speeds, so sweep again when it is quiet.",
            place(&busy)
        )
    }));
    let mut caution = |test: &dyn Fn(&Cell) -> bool, sentence: &dyn Fn(&[&Cell]) -> String| {
        let cells = cells_that(test);
        cautions.extend((!cells.is_empty()).then(|| sentence(&cells)));
    };
    caution(&|cell| report.hosts.get(cell.host).is_some_and(|host| host.profile != "release"), &|_| {
        "This is a debug build, so the speeds mean little: build with --release.".into()
    });
    caution(
        &|cell| (1..FEWEST_FOR_INTERVAL).contains(&cell.sound_trials().len()) && !report.plan.searches(),
        &|cells| {
            format!(
                "With fewer than {FEWEST_FOR_INTERVAL} trials, a difference cannot be told from noise. That holds for {}; raise --trials.",
                counted(cells.len(), "result")
            )
        },
    );
    let kind_differs = |cell: &Cell| {
        report
            .hosts
            .first()
            .zip(report.hosts.get(cell.host))
            .is_some_and(|(first, host)| !first.differences(host).is_empty())
    };
    caution(&kind_differs, &|_| {
        "The cases ran on different kinds of host: compare strategies within a case, not speeds across cases."
            .into()
    });
    caution(&|cell| cell.case.threads() > cores(cell), &|cells| {
        let is_by_quota = cores(cells[0]) < report.hosts[cells[0].host].cores;
        format!(
            "Threads outnumber the {}{} {}. The scheduler then decides much of a result, so a larger machine may rank the strategies differently.",
            counted(cores(cells[0]), "core"),
            if is_by_quota { " that a CPU quota allows" } else { "" },
            place(cells)
        )
    });
    let clock_step = |cell: &Cell| report.hosts.get(cell.host)?.coarse_clock_step_ns();
    caution(&|cell| clock_step(cell).is_some(), &|cells| {
        let step = rounded(clock_step(cells[0]).unwrap_or(0) as f64);
        format!("The clock moves in steps of {step}, so a latency of only a few steps says little.")
    });
    let has_cut_bursts = |cell: &Cell| {
        let is_short = |games: u64| games as f64 * (cell.case.t as f64) < cell.case.items_per_slot();
        cell.case.burst > Some(1) && cell.trials.iter().any(|trial| is_short(trial.games))
    };
    caution(&has_cut_bursts, &|cells| {
        format!(
            "A trial had too few items for one whole burst from each sender {}: raise -t or --games.",
            place(cells)
        )
    });
    caution(&|cell| cell.has_label(Label::TooShort), &|cells| {
        format!(
            "Trials were too short to show the speed or the backlog of a lasting load {}: raise --games or --timeout.",
            place(cells)
        )
    });
    caution(&|cell| cell.case.pin == Pin::Dealer && cores(cell) <= cell.case.tables, &|cells| {
        format!("There are too few cores for --pin dealer to keep the threads apart {}.", place(cells))
    });
    caution(&|cell| cell.fairness.is_some_and(|fairness| fairness < UNFAIR), &|cells| {
        format!(
            "A few {taker}s had most of the {a_move}s in {} of {}. Fewer threads competed there than N suggests.",
            counted(cells.len(), "result"),
            names(cells)
        )
    });
    let of_workload = |cell: &Cell| (cell.case.game.caution)(&cell.case);
    caution(&|cell| of_workload(cell).is_some(), &|cells| of_workload(cells[0]).unwrap_or_default().into());
    caution(&|cell| cell.trials.iter().any(|trial| trial.cpu_ns.is_none()), &|_| {
        "CPU time and context switches are missing: counting them for each thread needs Linux.".into()
    });
    caution(&|cell| cell.trials.iter().any(|trial| trial.replayed), &|cells| {
        let replayed = cells.iter().flat_map(|cell| &cell.trials).filter(|trial| trial.replayed).count();
        format!(
            "The process was suspended, so it played {} again {}.",
            counted(replayed, "trial"),
            place(cells)
        )
    });
    let counter = match Axis::Capacity.is_of(report.plan.game) {
        true => "was held to the capacity by the harness. Its figures include the cost of that counting",
        false => "has no cheap len(), so the harness counted its items. Its figures include the cost of that",
    };
    for (label, meaning) in [
        (Label::Reorders, "was not held to FIFO order, so its speed is that of an easier job"),
        (
            Label::OrderBySender,
            "keeps order only for each sender. That is enough for a stream, but an easier job than one order over all senders",
        ),
        (Label::Counted, counter),
        (Label::Looped, "had no batch call to use, so it took a call for each item"),
        (Label::RoundedUp, "rounds its capacity up, so it had a little more room than the others"),
        (Label::ShortAudit, "was so slow that the check for bugs before timing was cut short"),
    ] {
        caution(&|cell| cell.labels.contains(&label), &|cells| {
            format!("The queue of {} {meaning}.", names(cells))
        });
    }
    cautions.extend(widest_swing(report).map(|(low, high)| {
        format!(
            "The time to pass data between two cores varied from {low}ns to {high}ns, as when a cloud host moves virtual CPUs. That slows some strategies more than others, so sweep again to confirm the ranking."
        )
    }));
    cautions
}

/// The plan's cases in which any of `cells` has begun.
fn cases_of<'a>(report: &Report, cells: impl IntoIterator<Item = &'a Cell>) -> Vec<Case> {
    let begun = cells.into_iter().filter(|cell| cell.has_started());
    Vec::from_iter(BTreeSet::from_iter(begun.map(|cell| report.plan.case_of(cell.case))))
}

/// Finds the widest range of crossing times within one host. Hosts may differ without any core having moved.
fn widest_swing(report: &Report) -> Option<(u64, u64)> {
    let mut cells: Vec<_> = report.cells.iter().collect();
    cells.sort_by_key(|cell| cell.host);
    let hosts = cells.chunk_by(|a, b| a.host == b.host);
    hosts
        .filter_map(|cells| Crossings::of(cells.iter().copied()).swing())
        .max_by_key(|(low, high)| high - low)
}

fn names(cells: &[&Cell]) -> String {
    let names: BTreeSet<_> = cells.iter().map(|cell| &cell.strategy).collect();
    listed(names, 4)
}

#[cfg(test)]
mod tests {
    use crate::report::made_up::{case, cell, paced, report};

    #[test]
    fn a_sound_report_has_no_warning() {
        assert_eq!(report(vec![cell(case(4), "array/spin", &[1.0; 6])]).warnings, [""; 0]);
    }

    #[test]
    fn cores_that_moved_are_named_but_not_one_stray_reading() {
        let warnings = |far_trials| {
            let mut cell = cell(case(4), "array/spin", &[1.0; 30]);
            for (index, trial) in cell.trials.iter_mut().enumerate() {
                trial.crossing_ns = Some(if index < far_trials { 230 } else { 50 });
            }
            report(vec![cell]).warnings.concat()
        };
        assert!(warnings(5).contains("from 50ns to 230ns"));
        assert_eq!([0, 1, 30].map(warnings), [""; 3]);
    }

    #[test]
    fn a_queue_that_was_not_held_to_the_capacity_by_itself_is_named() {
        let labelled = |name, label| super::Cell { labels: vec![label], ..paced(name, 50, 0.1) };
        let said = report(vec![
            labelled("seg/spin", super::Label::Counted),
            labelled("mine/spin", super::Label::RoundedUp),
        ])
        .warnings;
        assert!(
            said[0].contains("seg/spin was held to the capacity") && said[1].contains("mine/spin rounds")
        );
    }

    #[test]
    fn a_quota_counts_as_fewer_cores_and_a_coarse_clock_is_named() {
        let said = |change: fn(&mut super::Host)| {
            let mut report = report(vec![cell(case(4), "array/spin", &[1.0; 6])]);
            change(&mut report.hosts[0]);
            report.summarise();
            report.warnings.concat()
        };
        assert!(
            said(|host| host.cpu_quota = Some(2.5)).contains("outnumber the 2 cores that a CPU quota allows")
        );
        assert!(said(|host| host.clock_resolution_ns = Some(100)).contains("steps of 100ns"));
    }

    #[test]
    fn replayed_trials_are_counted() {
        let mut cell = cell(case(4), "array/spin", &[1.0; 6]);
        cell.trials[1..3].iter_mut().for_each(|trial| trial.replayed = true);
        assert!(report(vec![cell]).warnings.concat().contains("suspended, so it played 2 trials again"));
    }

    #[test]
    fn each_doubt_is_named() {
        let mut hogged = cell(case(64), "array/spin", &[1.0; 5]);
        hogged.trials.iter_mut().for_each(|trial| trial.moves_by_player[1..].fill(0));
        let mut report = report(vec![hogged]);
        report.hosts[0].profile = "debug".into();
        report.summarise();
        let doubts =
            ["debug build", "fewer than 6 trials", "outnumber the 64 cores", "few players", "N = 40"];
        assert_eq!(report.warnings.len(), doubts.len());
        assert!(
            report.warnings.iter().zip(doubts).all(|(warning, doubt)| warning.contains(doubt)),
            "{:?}",
            report.warnings
        );
    }
}
