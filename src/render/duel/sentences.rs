//! This module words a duel's verdict, and the notes that go with its table.

use std::collections::BTreeSet;

use croupier_core::{
    spec::duration::rounded,
    text::{counted, listed},
};

use crate::report::{
    Interval, Verdict,
    duel::{CellVerdict, Duel, DuelVerdict, percent},
    regions::{label, swept},
};

/// The result in a sentence or two. A benchmark here is one strategy in one case.
pub fn headline(duel: &Duel) -> String {
    let time = rounded(duel.elapsed_ns as f64);
    let speeds: Vec<_> = duel.cells.iter().filter_map(|cell| cell.speed).collect();
    let judged = counted(speeds.len(), "benchmark");
    if duel.error.is_some() && duel.verdict != DuelVerdict::Failed {
        return format!("Not finished: an error ended the duel after {time}.");
    }
    let percent = percent(duel.tolerance.unwrap_or(0.0));
    let broke = cells_with(duel, CellVerdict::Broke)
        .map(|names| format!("{names} worked in the old build, and fails in the new."));
    let regressed = cells_with(duel, CellVerdict::Regressed)
        .map(|names| format!("{names} slowed by more than {percent}."));
    match (duel.verdict, cells_with(duel, CellVerdict::Open)) {
        (DuelVerdict::Failed, _) => {
            format!("Failed: {}", Vec::from_iter(broke.into_iter().chain(regressed)).join(" "))
        }
        _ if duel.tolerance.is_none() => {
            let count = |test: fn(&Interval) -> bool| speeds.iter().filter(|speed| test(speed)).count();
            let kinds = [
                (count(|speed| speed.verdict() == Verdict::Slower), "slower"),
                (count(|speed| speed.verdict() == Verdict::Faster), "faster"),
                (count(Interval::is_a_tie), "tied with the old"),
            ];
            let tally = |(count, words)| (count > 0).then(|| format!("{words} in {count}"));
            let tallies = match listed(kinds.into_iter().filter_map(tally), kinds.len()) {
                tallies if tallies.is_empty() => tallies,
                tallies => format!(": the new build is {tallies}"),
            };
            let open = match count(Interval::is_unsettled) {
                0 => String::new(),
                open => format!(
                    " The change is unsettled in {open}. To settle it, play more pairs with -- --trials, and allow the time with --for."
                ),
            };
            format!("Compared {judged} in {time}{tallies}.{open}")
        }
        (DuelVerdict::Passed, _) => {
            let passed = duel.cells.iter().filter(|cell| cell.outcome == CellVerdict::Passed).count();
            let passed = counted(passed, "benchmark");
            format!("Passed: a slowdown of more than {percent} is ruled out in {passed}, after {time}.")
        }
        (DuelVerdict::Unsettled, None) if cells_with(duel, CellVerdict::Passed).is_some() => format!(
            "Not settled: the old build has no speed for {}. Choose others with -- --strategy.",
            listed(duel.never_worked(), 4)
        ),
        (DuelVerdict::Unsettled, None) => {
            "Not settled: every benchmark fails in the old build, so there is nothing to judge.".into()
        }
        (DuelVerdict::Unsettled, Some(open)) => format!(
            "Not settled after {time}: {open} may or may not have slowed by more than {percent}. Give it longer with --for, or run fewer benchmarks."
        ),
    }
}

/// Names the slowest of the cells that have this verdict, if any has, and counts the others.
fn cells_with(duel: &Duel, verdict: CellVerdict) -> Option<String> {
    let cells: Vec<_> = duel.cells.iter().filter(|cell| cell.outcome == verdict).collect();
    let slowest = &cells.iter().min_by_key(|cell| cell.speed.map(|speed| speed.estimate.to_bits()))?.old;
    let name = match swept(&duel.cells.iter().map(|cell| cell.old.case).collect::<Vec<_>>()) {
        axes if axes.is_empty() => slowest.strategy.clone(),
        axes => format!("{} at {}", slowest.strategy, label(&slowest.case, &axes)),
    };
    Some(if cells.len() > 1 { format!("{name} (and {} more)", cells.len() - 1) } else { name })
}

/// What went wrong or deserves doubt, and then how the figures were taken.
pub fn notes(duel: &Duel) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(error) = &duel.error {
        notes.push(format!("The duel was ended by an error: {error}."));
    } else if !duel.complete {
        notes.push("The duel was interrupted.".into());
    }
    for cell in &duel.cells {
        for (build, side) in [("old", &cell.old), ("new", &cell.new)] {
            if let Some(reason) = &side.reason {
                notes.push(format!("In the {build} build, {} at {}: {reason}.", side.strategy, side.case));
            }
        }
    }
    for absent in &duel.unplayable {
        let cases = counted(absent.cases.len(), "case");
        notes.push(format!("{} cannot play in {cases}: {}.", absent.strategy, absent.why));
    }
    notes.extend_from_slice(&duel.warnings);
    notes.push(method(duel));
    notes.push(format!("{}.", duel.hosts[1]));
    notes
}

fn method(duel: &Duel) -> String {
    let words = &duel.plan.game.words;
    let tails: BTreeSet<_> =
        duel.cells.iter().map(|cell| cell.old.case.tail_metric().meaning(words.taker)).collect();
    let tails: String = tails
        .iter()
        .map(|meaning| format!(" Latency is the time {meaning}; 99% were under the p99."))
        .collect();
    format!(
        "Speeds are {0}s a second, and CPU is per {0}.{tails} The builds took turns, and each change is the median over those pairs of trials. With 95% confidence, all the ranges of a column hold the true change. Seed {1}.",
        words.a_move, duel.plan.seed
    )
}
