//! This module words a duel's verdict, and the notes that go with its table.

use std::collections::BTreeSet;

use crate::{
    report::duel::{CellVerdict, Duel, DuelVerdict},
    spec::duration::rounded,
    text::{counted, listed},
};

/// The result in a sentence or two.
pub fn headline(duel: &Duel) -> String {
    let time = rounded(duel.elapsed_ns as f64);
    let judged = counted(duel.cells.iter().filter(|cell| cell.speed.is_some()).count(), "cell");
    let broke = cells_with(duel, CellVerdict::Broke).map(|names| format!("{names} stopped being ok"));
    if duel.error.is_some() && duel.verdict != DuelVerdict::Failed {
        return format!("Not finished: an error ended the duel after {time}.");
    }
    let Some(tolerance) = duel.tolerance else {
        return match broke {
            Some(broke) => format!("Failed: {broke}."),
            None => format!("Compared {judged} in {time}."),
        };
    };
    let percent = format!("{}%", (tolerance * 1e6).round() / 1e4);
    match (duel.verdict, cells_with(duel, CellVerdict::Open)) {
        (DuelVerdict::Failed, _) => {
            let regressed = cells_with(duel, CellVerdict::Regressed);
            let mut failures = Vec::from_iter(broke);
            failures.extend(regressed.map(|names| format!("{names} slowed by more than {percent}")));
            format!("Failed: {}.", failures.join("; "))
        }
        (DuelVerdict::Passed, _) => {
            format!("Passed: a slowdown of more than {percent} is ruled out in {judged}, after {time}.")
        }
        (DuelVerdict::Unsettled, None) => {
            "Not settled: no cell is ok in the old build, so there is nothing to judge.".into()
        }
        (DuelVerdict::Unsettled, Some(open)) => format!(
            "Not settled after {time}: a slowdown of more than {percent} is neither shown nor ruled out for {open}. Give it longer with --for, or judge fewer cells."
        ),
    }
}

/// The names of the cells that have this verdict, if any has.
fn cells_with(duel: &Duel, verdict: CellVerdict) -> Option<String> {
    let cells = duel.cells.iter().filter(|cell| cell.outcome == verdict);
    let names = listed(cells.map(|cell| format!("{} at {}", cell.old.strategy, cell.old.case)), 3);
    (!names.is_empty()).then_some(names)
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
        notes.push(format!("{} has no cell in {cases}: {}.", absent.strategy, absent.why));
    }
    notes.extend_from_slice(&duel.warnings);
    notes.push(method(duel));
    notes.push(format!("{}.", duel.hosts[1]));
    notes
}

fn method(duel: &Duel) -> String {
    let tails: BTreeSet<_> = duel.cells.iter().map(|cell| cell.old.case.tail_metric().name()).collect();
    format!(
        "Speeds are {0}s/s, p99 is of {1}, and CPU is per {0}. Each change is the median from old to new over pairs of trials. A column's intervals hold together at 95%, whenever the duel stops. Seed {2}.",
        duel.plan.game.words.a_move,
        listed(tails, 2),
        duel.plan.seed
    )
}
