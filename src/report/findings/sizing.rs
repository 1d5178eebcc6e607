//! Works out what a search for the highest rate has found: which channel, what capacity, and how much load.
//!
//! The rule is that of `choice`, with the rate held for speed. A tie goes to a strategy with no known fault, to one
//! that is not ours, to a fair one, then to the smallest capacity, and then to the least CPU time.

use std::{cmp::Reverse, collections::BTreeSet};

use croupier_core::{
    spec::{
        duration::{rounded, spell},
        number::amount,
    },
    strategy::name::Callers,
    text::{counted, listed},
    workload::{Axis, Case},
};

use super::{
    choice::{NEAR, can_be_had, is_faulty, is_ours, is_unfair},
    faults, recipe,
};
use crate::report::{
    Report,
    search::{Probe, Search},
};

/// A search tells rates apart only by this factor, so one within it of the best does as well.
const AS_WELL: f64 = 1.05;

/// Covers the searches that differ only in strategy and capacity, and have one kind of caller.
pub struct Sizing<'a> {
    pub case: Case,
    /// For each strategy, the search at the smallest capacity that does as well as its best. Best first, or by
    /// name if no rate was surely held.
    pub ranked: Vec<&'a Search<'a>>,
    pub advised: Option<&'a Search<'a>>,
    /// How many other strategies that can be had do as well as the advised one.
    equals: usize,
    /// Those that can be had and held less. Noise may have done that to the unsettled ones.
    beaten: Vec<&'a str>,
    unsettled: Vec<&'a str>,
    has_several_capacities: bool,
}

fn held(search: &Search) -> f64 {
    search.held().map_or(0.0, |probe| probe.rate as f64)
}

/// Those of `searches` that do as well as the best, in the order of the rule.
fn level<'a>(report: &Report, mut searches: Vec<&'a Search<'a>>) -> Vec<&'a Search<'a>> {
    let best = searches.iter().map(|search| held(search)).fold(0.0, f64::max);
    searches.retain(|search| AS_WELL * held(search) >= best);
    searches.sort_by_key(|search| match search.held() {
        Some(Probe { cell, .. }) => (
            [is_faulty(report, cell), is_ours(report, cell), is_unfair(cell)],
            Axis::Capacity.position(&search.case),
            cell.cpu_ns_per_move().map(f64::to_bits),
        ),
        None => (
            [search.failure.is_some(); 3],
            (0, 0),
            search.promptest().and_then(|probe| probe.p99_ns).map(f64::to_bits),
        ),
    });
    searches
}

/// Whether `winner` surely held a rate at which `loser` surely failed.
fn surely_beats(winner: &Search, loser: &Search) -> bool {
    winner.sure_bounds().0.zip(loser.sure_bounds().1).is_some_and(|(held, failed)| held >= failed)
}

pub fn all<'a>(report: &Report, searches: &'a [Search<'a>]) -> Vec<Sizing<'a>> {
    let mut groups: Vec<Vec<&Search>> = Vec::new();
    for search in searches {
        match groups.iter_mut().find(|group| {
            Axis::Capacity.copy(search.case, &group[0].case) == group[0].case
                && Callers::of(search.strategy) == Callers::of(group[0].strategy)
        }) {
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
        let options = level(report, group.iter().copied().filter(is_an_option).collect());
        let has_evidence = group.iter().any(|search| search.sure_bounds().0.is_some());
        let advised = options
            .first()
            .copied()
            .filter(|search| report.complete && has_evidence && held(search) >= NEAR * best);
        let names: BTreeSet<_> = group.iter().map(|search| search.strategy).collect();
        let best_of = |name: &&str| {
            let own = || {
                level(report, group.iter().copied().filter(|search| search.strategy == *name).collect())[0]
            };
            advised.filter(|search| search.strategy == *name).unwrap_or_else(own)
        };
        let mut ranked: Vec<_> = names.iter().map(best_of).collect();
        let is_advised = |search: &Search| advised.is_some_and(|advised| std::ptr::eq(advised, search));
        ranked.sort_by_key(|search| {
            (
                Reverse(has_evidence.then(|| held(search) as u64)),
                !is_advised(search),
                search.failure.is_some(),
            )
        });
        let is_level = |search: &&Search| options.iter().any(|option| option.strategy == search.strategy);
        let can_lose =
            |search: &&Search| search.probes.first().is_some_and(|probe| can_be_had(report, probe.cell));
        let (equals, behind): (Vec<_>, Vec<_>) = ranked
            .iter()
            .copied()
            .filter(|search| search.failure.is_none())
            .filter(can_lose)
            .partition(is_level);
        let (beaten, unsettled) =
            behind.into_iter().partition(|loser| options.iter().any(|winner| surely_beats(winner, loser)));
        let [beaten, unsettled] = [beaten, unsettled]
            .map(|searches: Vec<&Search>| searches.iter().map(|search| search.strategy).collect());
        Sizing {
            case: group[0].case,
            ranked,
            advised,
            equals: equals.len().saturating_sub(1),
            beaten,
            unsettled,
            has_several_capacities: group.iter().any(|search| search.case != group[0].case),
        }
    }

    pub fn callers(&self) -> Callers {
        Callers::of(self.ranked[0].strategy)
    }

    /// A few sentences.
    pub fn answer(&self, report: &Report) -> Vec<String> {
        let target = spell(report.plan.p99_ns.unwrap_or(0));
        let unit = self.case.game.words.unit;
        let leader = self.ranked[0];
        let Some(advised) = self.advised else {
            return match leader.held() {
                _ if !report.complete => {
                    vec!["No strategy is advised, since the search is not finished.".into()]
                }
                _ if self.lacks_evidence() => vec![
                    "No strategy is advised, and none is ranked: no rate was held in enough trials to rule out luck."
                        .into(),
                    "A search with --trials 7 or more would settle it.".into(),
                ],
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
        let holds = format!("{} {unit}s a second with a p99 latency within {target}", amount(held(advised)));
        let mut sentences = match self.equals {
            1.. if self.beaten.is_empty() && self.unsettled.is_empty() => vec![
                format!("Keep what you have: to within 5%, every choice holds {holds}."),
                format!("If you have none yet, use {}{capacity}.", advised.strategy),
            ],
            equals => {
                let tie = format!(
                    "It ties with {} to within 5%, so keep one that you have.",
                    counted(equals, "other")
                );
                let opening = format!("Use {}{capacity}: it holds {holds}.", advised.strategy);
                std::iter::once(opening).chain((equals > 0).then_some(tie)).collect()
            }
        };
        sentences.extend(faults::warning(report, advised.held().map(|probe| probe.cell)));
        if self.has_several_capacities {
            sentences.push("No larger capacity does over 5% better.".into());
        }
        if !self.unsettled.is_empty() {
            sentences.push(format!(
                "Its lead over {} is unsettled, as the trials disagreed; a search on a quieter machine would settle it.",
                listed(&self.unsettled, 3)
            ));
        }
        sentences
    }

    /// Whether some rate was held, but none surely.
    pub fn lacks_evidence(&self) -> bool {
        self.ranked.iter().any(|search| search.held().is_some())
            && self.ranked.iter().all(|search| search.sure_bounds().0.is_none())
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

/// Tells the bugs that are known in the crates of the strategies that were searched.
pub fn known_faults(report: &Report, sizings: &[Sizing]) -> Vec<String> {
    let advised = sizings.iter().filter_map(|sizing| Some(sizing.advised?.strategy));
    faults::sentences(
        report,
        advised,
        sizings.iter().flat_map(|sizing| &sizing.ranked).map(|search| search.strategy),
    )
}

/// Says how to write each strategy that `sizings` advise.
pub fn recipes(report: &Report, sizings: &[Sizing]) -> Vec<String> {
    recipe::all(report, sizings.iter().filter_map(|sizing| Some(sizing.advised?.held()?.cell)))
}
