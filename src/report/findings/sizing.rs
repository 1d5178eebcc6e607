//! Works out what a search for the highest rate has found: which channel, what capacity, and how much load.
//!
//! The rule is that of `choice`, with the rate held for speed. A tie goes to a fair strategy, then to the smallest
//! capacity, then to the least CPU time.

use std::cmp::Reverse;

use super::{
    choice::{NEAR, can_be_had, is_unfair},
    recipe,
};
use crate::{
    report::{
        Report,
        search::{Probe, Search},
    },
    spec::{
        duration::{rounded, spell},
        list::amount,
    },
    workload::{Axis, Case},
};

/// A search tells rates apart only by this factor, so one within it of the best does as well.
const AS_WELL: f64 = 1.05;

/// A `Sizing` covers the searches that differ only in strategy and capacity.
pub struct Sizing<'a> {
    pub case: Case,
    /// For each strategy, the search at the smallest capacity that does as well as its best. Best first.
    pub ranked: Vec<&'a Search<'a>>,
    pub advised: Option<&'a Search<'a>>,
    /// How many other strategies that can be had do as well as the advised one.
    equals: usize,
    has_several_capacities: bool,
}

fn held(search: &Search) -> f64 {
    search.held().map_or(0.0, |probe| probe.rate as f64)
}

/// Those of `searches` that do as well as the best, in the order of the rule.
fn level<'a>(mut searches: Vec<&'a Search<'a>>) -> Vec<&'a Search<'a>> {
    let best = searches.iter().map(|search| held(search)).fold(0.0, f64::max);
    searches.retain(|search| AS_WELL * held(search) >= best);
    searches.sort_by_key(|search| match search.held() {
        Some(Probe { cell, .. }) => {
            (is_unfair(cell), Axis::Capacity.position(&search.case), cell.cpu_ns_per_move().map(f64::to_bits))
        }
        None => (
            search.failure.is_some(),
            (0, 0),
            search.promptest().and_then(|probe| probe.p99_ns).map(f64::to_bits),
        ),
    });
    searches
}

pub fn all<'a>(report: &Report, searches: &'a [Search<'a>]) -> Vec<Sizing<'a>> {
    let mut groups: Vec<Vec<&Search>> = Vec::new();
    for search in searches {
        match groups
            .iter_mut()
            .find(|group| Axis::Capacity.copy(search.case, &group[0].case) == group[0].case)
        {
            Some(group) => group.push(search),
            None => groups.push(vec![search]),
        }
    }
    groups.into_iter().map(|group| Sizing::of(report, group)).collect()
}

impl<'a> Sizing<'a> {
    fn of(report: &Report, group: Vec<&'a Search<'a>>) -> Sizing<'a> {
        let best = group.iter().map(|search| held(search)).fold(0.0, f64::max);
        let is_an_option =
            |search: &&Search| search.held().is_some_and(|probe| can_be_had(report, probe.cell));
        let options = level(group.iter().copied().filter(is_an_option).collect());
        let advised =
            options.first().copied().filter(|search| report.complete && held(search) >= NEAR * best);
        let mut names: Vec<_> = group.iter().map(|search| search.strategy).collect();
        names.sort_unstable();
        names.dedup();
        let best_of = |name: &&str| {
            let own = || level(group.iter().copied().filter(|search| search.strategy == *name).collect())[0];
            advised.filter(|search| search.strategy == *name).unwrap_or_else(own)
        };
        let mut ranked: Vec<_> = names.iter().map(best_of).collect();
        let is_advised = |search: &Search| advised.is_some_and(|advised| std::ptr::eq(advised, search));
        ranked.sort_by_key(|search| {
            (Reverse(held(search) as u64), !is_advised(search), search.failure.is_some())
        });
        Sizing {
            case: group[0].case,
            ranked,
            advised,
            equals: names
                .iter()
                .filter(|name| options.iter().any(|search| search.strategy == **name))
                .count()
                .saturating_sub(1),
            has_several_capacities: group.iter().any(|search| search.case != group[0].case),
        }
    }

    /// One or two sentences.
    pub fn answer(&self, report: &Report) -> Vec<String> {
        let target = spell(report.plan.p99_ns.unwrap_or(0));
        let unit = self.case.game.words.unit;
        let leader = self.ranked[0];
        let Some(advised) = self.advised else {
            return match leader.held() {
                _ if !report.complete => {
                    vec!["No strategy is advised, since the search is not finished.".into()]
                }
                Some(probe) => vec![
                    format!(
                        "No strategy is advised: {} holds {} {unit}s a second, but exists only in this harness.",
                        leader.strategy,
                        amount(probe.rate as f64)
                    ),
                    "Nothing that you can get holds half of that.".into(),
                ],
                None => self.nothing_held(&target),
            };
        };
        let capacity = match advised.case.capacity {
            Some(None) => " with no bound".into(),
            Some(Some(capacity)) => format!(" with a capacity of {capacity}"),
            None => String::new(),
        };
        let opening = format!(
            "Use {}{capacity}: it holds {} {unit}s a second with a p99 latency within {target}.",
            advised.strategy,
            amount(held(advised))
        );
        let tie_break =
            if self.has_several_capacities { "the smallest capacity and then CPU time" } else { "CPU time" };
        let tie = match self.equals {
            0 => self.has_several_capacities.then(|| "No larger capacity does over 5% better.".into()),
            equals => Some(format!(
                "It ties with {} to within 5%, so {tie_break} decided.",
                if equals == 1 { "one other strategy".into() } else { format!("{equals} other strategies") }
            )),
        };
        std::iter::once(opening).chain(tie).collect()
    }

    fn nothing_held(&self, target: &str) -> Vec<String> {
        let promptest = self
            .ranked
            .iter()
            .filter(|search| search.failure.is_none())
            .filter_map(|search| search.promptest());
        let Some(best) = promptest.min_by_key(|probe| probe.p99_ns.map(f64::to_bits)) else {
            return vec!["No strategy is advised: none has a result.".into()];
        };
        let seen = format!(
            "The best p99 seen was {}, from {}",
            rounded(best.p99_ns.unwrap_or(0.0)),
            best.cell.strategy
        );
        let rate = format!("{} {}s a second", amount(best.rate as f64), self.case.game.words.unit);
        vec![
            format!("No strategy keeps up with a p99 latency within {target}, at any rate that was tried."),
            format!("{seen} at {rate}."),
        ]
    }
}

/// Says how to write each strategy that `sizings` advise.
pub fn recipes(report: &Report, sizings: &[Sizing]) -> Vec<String> {
    recipe::all(report, sizings.iter().filter_map(|sizing| Some(sizing.advised?.held()?.cell)))
}
