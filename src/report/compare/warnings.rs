//! Finds the reasons to distrust a comparison, such as different hosts or different background load.

use std::collections::{BTreeSet, HashSet};

use croupier_core::text::{counted, listed};

use super::{CellChange, IndexedReport, TrialSelection};
use crate::report::{
    Cell, Report, Status,
    load::{BackgroundLoad, busy_cells},
};

/// Describes how the runs' background loads differ, if they do, over all the judged cases or in any one. It
/// uses only cells that are ok in both runs, since the CPU time left for other programs depends on the
/// strategy.
pub(super) fn unlike_load(old: &Report, after: &IndexedReport, rows: &[CellChange]) -> Option<String> {
    let cases: HashSet<_> = rows.iter().filter(|row| row.speed.is_some()).map(|row| row.old.case).collect();
    let mut pairs: Vec<_> = old
        .cells
        .iter()
        .filter_map(|cell| Some([cell, after.matching_cell(cell)?]))
        .filter(|pair| cases.contains(&pair[0].case) && pair.iter().all(|cell| cell.status == Status::Ok))
        .collect();
    pairs.sort_by_key(|[cell, _]| cell.case);
    let unlike = |pairs: &[[&Cell; 2]]| {
        let taken = |run: usize| BackgroundLoad::of(&pairs.iter().map(|pair| pair[run]).collect::<Vec<_>>());
        let was = taken(0)?;
        let is = taken(1)?;
        was.is_unlike(&is).then(|| format!("in the old run {was}, and in the new {is}"))
    };
    let in_a_case = |pairs: &[[&Cell; 2]]| Some(format!("at {}, {}", pairs[0][0].case, unlike(pairs)?));
    let how = unlike(&pairs).or_else(|| pairs.chunk_by(|a, b| a[0].case == b[0].case).find_map(in_a_case))?;
    Some(format!(
        "other work loaded the machine differently in the two runs, so their speeds are not judged. That is, {how}; sweep again while the machine is quiet"
    ))
}

pub(super) fn about_runs(old: &Report, new: &Report, before: &IndexedReport) -> Vec<String> {
    let differences: BTreeSet<_> = old
        .hosts
        .iter()
        .flat_map(|host| new.hosts.iter().flat_map(|other| host.differences(other)))
        .collect();
    let added = new.cells.iter().filter(|cell| before.matching_cell(cell).is_none()).count();
    let warnings = [
        (
            !differences.is_empty(),
            format!("the hosts differ, so a change may be the machine's: {}", listed(differences, 6)),
        ),
        (old.plan.sample != new.plan.sample, "the runs differ in --sample, which costs time".into()),
        (!busy_cells(&old.cells).is_empty(), "the machine was busy during the old run".into()),
        (!busy_cells(&new.cells).is_empty(), "the machine was busy during the new run".into()),
        (
            old.cells.iter().any(|cell| cell.case.rate.is_some()),
            "at a fixed rate, every build that keeps up has the same speed, so read the p99 too".into(),
        ),
        (!old.complete, "the old report is incomplete".into()),
        (!new.complete, "the new report is incomplete".into()),
        (added > 0, format!("cells that are only in the new report are not judged: {added}")),
    ];
    warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
}

pub(super) fn matched_trials(rows: &[CellChange]) -> Option<String> {
    let matched = rows.iter().filter(|row| row.trials == TrialSelection::Matched).count();
    (matched > 0).then(|| {
        format!(
            "the time to pass data between cores varied during a run, so in {} only the trials where it was alike are compared",
            counted(matched, "row")
        )
    })
}
