//! Joins the reports of a sweep's shards into one.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, anyhow, bail};
use croupier_core::{spec::Shard, text::listed, workload::Case};

use super::{Cell, Report};
use crate::report::Plan;

const MOST_CASES_NAMED: usize = 20;

/// Joins `parts`, each given with its file name. Also returns a sentence on each shard or case that is
/// missing or unfinished. A part may itself be an incomplete merge.
pub fn merge(parts: Vec<(String, Report)>) -> Result<(Report, Vec<String>)> {
    let whole = |part: &Report| Plan { shard: None, ..part.plan.clone() };
    let (first_name, first) = parts.first().context("name at least one report")?;
    let first_name = first_name.clone();
    let mut joined = Report {
        hosts: Vec::new(),
        strategies: first.strategies.clone(),
        unplayable: first.unplayable.clone(),
        ..Report::new(whole(first), first.hosts[0].clone())
    };
    let count = parts.iter().find_map(|(_, part)| part.plan.shard).map(|shard| shard.count);
    let mut owners = HashMap::new();
    let mut shards = HashMap::new();
    let mut gaps = Vec::new();
    for (place, (name, mut part)) in parts.into_iter().enumerate() {
        let differences = joined.plan.differences(&whole(&part));
        if !differences.is_empty() {
            bail!(
                "{first_name} and {name} are from different sweeps: they differ in {}",
                differences.join(", ")
            );
        }
        if let Some((shard, count)) = part.plan.shard.zip(count) {
            if shard.count != count {
                bail!(
                    "{name} is shard {shard}, from a different split than the others, which are of {count}"
                );
            }
            if let Some(other) = shards.insert(shard.index, name.clone()) {
                bail!("{other} and {name} overlap: both are shard {shard}; give each shard once");
            }
        }
        part.lay_out().map_err(|cause| anyhow!("{name}: {cause}"))?;
        gaps.extend(unfinished(&name, &part));
        if part.lead() > joined.reach.first().map(|reach| reach.ratio.estimate) {
            joined.reach = std::mem::take(&mut part.reach);
        }
        for mut cell in part.cells.into_iter().filter(|cell| cell.has_started()) {
            let (owner, other) =
                owners.entry(joined.plan.case_of(cell.case)).or_insert_with(|| (place, name.clone()));
            if *owner != place {
                bail!("{other} and {name} overlap: both hold {}; give each case once", cell.case);
            }
            cell.shift_hosts(joined.hosts.len());
            joined.cells.push(cell);
        }
        joined.hosts.extend(part.hosts);
    }
    joined.lay_out()?;
    let playable: HashSet<_> = joined.cells.iter().map(|cell| cell.case).collect();
    let cases = joined.plan.cases().into_iter();
    let absent = cases.enumerate().filter(|(_, case)| playable.contains(case) && !owners.contains_key(case));
    if let Some(count) = count {
        let missing: BTreeSet<_> =
            absent.map(|(at, _)| at % count).filter(|index| !shards.contains_key(index)).collect();
        let names = listed(missing.iter().map(|&index| Shard { index, count }), usize::MAX);
        gaps.extend((!missing.is_empty()).then(|| format!("missing shards: {names}")));
    } else {
        // A merge does not record how its sweep was split.
        gaps.extend(named(absent.map(|(_, case)| case)).map(|names| format!("missing cases: {names}")));
    }
    joined.wrap_up();
    Ok((joined, gaps))
}

/// Describes what a part has left undone, after `lay_out`. A case that never began counts only if the part is
/// a shard, since a merge may have left it to another part.
fn unfinished(name: &str, part: &Report) -> Option<String> {
    let begun = part.cells.iter().filter(|cell| cell.has_started());
    let begun: HashSet<_> = begun.map(|cell| part.plan.case_of(cell.case)).collect();
    let names = named(
        part.unfinished_cases().into_iter().filter(|case| part.plan.shard.is_some() || begun.contains(case)),
    )?;
    Some(match part.plan.shard {
        Some(shard) => format!("shard {shard} ({name}) is unfinished; go on with sweep --resume"),
        None => format!("{name} is unfinished at {names}; go on with sweep --resume"),
    })
}

/// Names two parts whose plugged-in queues are from different builds, and so may be different code.
pub fn of_different_builds(parts: &[(String, Report)]) -> Option<[&str; 2]> {
    let builds = |part: &Report| -> BTreeSet<String> {
        let is_plugged_in =
            |cell: &&Cell| part.strategies.get(&cell.strategy).is_some_and(|about| about.plugged_in);
        part.cells
            .iter()
            .filter(is_plugged_in)
            .filter_map(|cell| part.hosts[cell.host].build.clone())
            .collect()
    };
    let mut known =
        parts.iter().map(|(name, part)| (name, builds(part))).filter(|(_, builds)| !builds.is_empty());
    let (first, ours) = known.next()?;
    known.find(|(_, theirs)| *theirs != ours).map(|(name, _)| [first.as_str(), name])
}

fn named(cases: impl Iterator<Item = Case>) -> Option<String> {
    Some(listed(cases, MOST_CASES_NAMED)).filter(|names| !names.is_empty())
}
