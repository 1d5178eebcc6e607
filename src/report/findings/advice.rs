//! Recommends what to use, and names the crate, the constructor and the calls.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    CellsByCase, TAKING_TURNS,
    lead::{contenders, front, is_among, is_unfair, sound},
};
use crate::{
    catalog::Description,
    report::{Cell, Report, paired::Figure, regions::placed},
    spec::duration::factor,
    stats::{geometric_mean, median},
    strategy::name::{queue_of, wait_of},
    text::{counted, listed},
    workload::Case,
};

const MOST_CHOICES: usize = 3;

/// A `Criterion` is what a recommendation is made for. Recommendations are printed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Criterion {
    /// This applies under a rate, when one strategy leads on both tail latency and CPU time.
    TailAndCpu,
    Tail,
    Cpu,
    /// This applies under a rate, when only one strategy keeps up.
    KeepingUp,
    Speed,
}

/// A `Ranking` holds the best cells of one case by one criterion.
struct Ranking<'a> {
    criterion: Criterion,
    /// The best cell and those that tie with it, best first.
    leaders: Vec<&'a Cell>,
    /// The best cells that a reader can use outside this harness, best first. They tie with each other.
    options: Vec<&'a Cell>,
    /// The best cell from the standard library or from a crate that is not ours.
    best_by_others: Option<&'a Cell>,
}

fn leaders<'a>(criterion: Criterion, cells: &[&'a Cell]) -> Vec<&'a Cell> {
    let Some(tail) = cells.first().map(|cell| cell.tail()) else { return Vec::new() };
    match criterion {
        Criterion::Speed | Criterion::KeepingUp => front(cells, Figure::Speed),
        Criterion::Tail => front(cells, tail),
        Criterion::Cpu => front(cells, Figure::Cpu),
        Criterion::TailAndCpu => {
            let cheapest = front(cells, Figure::Cpu);
            front(cells, tail).into_iter().filter(|cell| is_among(cell, &cheapest)).collect()
        }
    }
}

fn rankings<'a>(report: &Report, case: &Case, cells: &[&'a Cell]) -> Vec<Ranking<'a>> {
    let keeping_up = contenders(cells);
    if keeping_up.is_empty() || sound(cells).len() < 2 || !Figure::Speed.can_rank(&keeping_up) {
        return Vec::new();
    }
    let about = |cell: &Cell| report.strategies.get(&cell.strategy);
    let has_recipe = |cell: &&Cell| about(cell).is_some_and(|about| about.recipe.is_some());
    let is_usable = |cell: &&Cell| has_recipe(cell) || about(cell).is_some_and(|about| about.plugged_in);
    let published: Vec<_> = keeping_up.iter().copied().filter(has_recipe).collect();
    let ranking = |criterion| {
        let best = leaders(criterion, &keeping_up);
        let mut options: Vec<_> = best.iter().copied().filter(is_usable).collect();
        if options.is_empty() {
            options = leaders(criterion, &published);
        }
        if !options.iter().all(|cell| is_unfair(cell)) {
            options.retain(|cell| !is_unfair(cell));
        }
        let by_others: Vec<_> = published
            .iter()
            .copied()
            .filter(|cell| !about(cell).is_some_and(Description::is_our_crate))
            .collect();
        // Nothing need lead on both costs at once, and then the tail decides.
        let best_by_others =
            [criterion, Criterion::Tail].into_iter().find_map(|by| leaders(by, &by_others).first().copied());
        Ranking { criterion, leaders: best, options, best_by_others }
    };
    if case.rate.is_none() {
        return vec![ranking(Criterion::Speed)];
    }
    let costs = [(Criterion::Tail, keeping_up[0].tail()), (Criterion::Cpu, Figure::Cpu)];
    let measured: Vec<_> = costs.into_iter().filter(|(_, figure)| figure.can_rank(&keeping_up)).collect();
    if keeping_up.len() > 1 && measured.len() < costs.len() {
        return measured.into_iter().map(|(criterion, _)| ranking(criterion)).collect();
    }
    let both = ranking(if keeping_up.len() == 1 { Criterion::KeepingUp } else { Criterion::TailAndCpu });
    match both.leaders.is_empty() || both.options.is_empty() && !published.is_empty() {
        true => vec![ranking(Criterion::Tail), ranking(Criterion::Cpu)],
        false => vec![both],
    }
}

/// Writes the recommendations. Where strategies tie, it picks those that cover the cases with the fewest
/// choices.
pub fn all(report: &Report, groups: &CellsByCase) -> Vec<String> {
    if report.strategies.is_empty() {
        return Vec::new();
    } else if !report.complete {
        return vec!["No strategy is advised, since the sweep is not finished.".into()];
    }
    let all: Vec<_> = groups.iter().map(|(case, _)| *case).collect();
    let (mut open, without_options): (Vec<_>, Vec<_>) = groups
        .iter()
        .flat_map(|(case, cells)| rankings(report, case, cells))
        .partition(|ranking| !ranking.options.is_empty());
    let mut choices = Vec::new();
    while let Some((criterion, name)) = most_useful(&open).filter(|_| choices.len() < MOST_CHOICES) {
        let mut served = Vec::new();
        for ranking in std::mem::take(&mut open) {
            match ranking.options.iter().find(|cell| ranking.criterion == criterion && cell.strategy == name)
            {
                Some(&cell) => served.push((cell, ranking)),
                None => open.push(ranking),
            }
        }
        let cases = cases_of(served.iter().map(|(_, ranking)| ranking));
        choices.push((criterion, placed(&cases, &all, &choice(&report.strategies[name], &served, &cases))));
    }
    choices.sort_by_key(|(criterion, _)| *criterion);
    let mut sentences: Vec<_> = choices.into_iter().map(|(_, sentence)| sentence).collect();
    if !open.is_empty() {
        let rest = counted(cases_of(&open).len(), "case");
        sentences.push(format!("In {rest} another choice is better: sweep just the case that you have."));
    }
    if !without_options.is_empty() {
        let winners: Vec<_> = without_options.iter().map(|ranking| ranking.leaders[0]).collect();
        let turns = winners.iter().any(|cell| cell.takes_turns()).then(|| format!(", by {TAKING_TURNS}"));
        let outcome = format!(
            "what leads ({}{}) exists only in this harness, and nothing else that qualified can be had with cargo add or from std; add such a --strategy, like channel/recv",
            names(winners),
            turns.unwrap_or_default()
        );
        sentences.push(placed(&cases_of(&without_options), &all, &outcome));
    }
    sentences
}

/// Picks the strategy that is an option in the most rankings, and among those the best placed.
fn most_useful<'a>(rankings: &[Ranking<'a>]) -> Option<(Criterion, &'a str)> {
    let mut tallies: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for ranking in rankings {
        for (place, cell) in ranking.options.iter().enumerate() {
            let (count, places) = tallies.entry((ranking.criterion, cell.strategy.as_str())).or_default();
            *count += 1;
            *places += place;
        }
    }
    tallies.into_iter().min_by_key(|&(_, (count, places))| (Reverse(count), places)).map(|(option, _)| option)
}

fn cases_of<'a>(rankings: impl IntoIterator<Item = &'a Ranking<'a>>) -> Vec<Case> {
    let mut cases: Vec<_> = rankings.into_iter().map(|ranking| ranking.leaders[0].case).collect();
    cases.dedup();
    cases
}

fn names<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> String {
    crate::report::cautions::names(&Vec::from_iter(cells))
}

/// Words one recommendation. `served` has each ranking that it covers, with the chosen strategy's cell.
fn choice(about: &Description, served: &[(&Cell, Ranking)], cases: &[Case]) -> String {
    let name = &served[0].0.strategy;
    let criterion = served[0].1.criterion;
    let (purpose, merit) = match criterion {
        Criterion::TailAndCpu => ("", "the best on tail and CPU"),
        Criterion::Tail => ("for the lowest tail, ", "the best on p99"),
        Criterion::Cpu => ("for the least CPU, ", "the cheapest"),
        Criterion::KeepingUp => ("", "the only one that keeps up"),
        Criterion::Speed => ("", "the fastest"),
    };
    let (leading, behind): (Vec<_>, Vec<_>) =
        served.iter().partition(|(cell, ranking)| is_among(cell, &ranking.leaders));
    let tied: Vec<_> = leading.iter().filter(|(_, ranking)| ranking.leaders.len() > 1).collect();
    let often = |count: usize| {
        if count < served.len() { format!(" in {count} of these cases") } else { String::new() }
    };
    let mut text = format!("{purpose}use {}. That is {name}", recipe(name, about, cases));
    if leading.len() > tied.len() {
        text += &format!(", {merit}{}", often(leading.len() - tied.len()));
    }
    if !tied.is_empty() {
        let rivals =
            tied.iter().flat_map(|(_, ranking)| &ranking.leaders).filter(|cell| cell.strategy != *name);
        text += &format!(
            ". It shares the lead, not resolved from {}{}",
            names(rivals.copied()),
            often(tied.len())
        );
    }
    if !behind.is_empty() {
        let pairs: Vec<_> = behind.iter().map(|(cell, ranking)| (*cell, ranking.leaders[0])).collect();
        let turns =
            pairs.iter().any(|(_, winner)| winner.takes_turns()).then(|| format!(", by {TAKING_TURNS}"));
        text += &format!(
            ". What leads{} ({}{}) exists only in this harness; this is the best, or tied for best, that a program can use{}",
            often(behind.len()),
            names(pairs.iter().map(|pair| pair.1)),
            turns.unwrap_or_default(),
            gap(criterion, &pairs)
        );
    }
    if about.is_our_crate() {
        let pairs: Vec<_> =
            served.iter().filter_map(|(ours, ranking)| Some((ranking.best_by_others?, *ours))).collect();
        text += ". That crate is our own, and new";
        text += &match pairs.is_empty() {
            true => ", and this sweep has no crate by others to set beside it".into(),
            false => format!(
                ". The best by others is {}{}",
                names(pairs.iter().map(|pair| pair.0)),
                gap(criterion, &pairs)
            ),
        };
    }
    let chosen = || served.iter().map(|(cell, _)| *cell);
    let unfair: Vec<_> = chosen().filter(|cell| is_unfair(cell)).filter_map(|cell| cell.fairness).collect();
    if let Some(fairness) = median(unfair.clone()) {
        text += &format!(". It is unfair{} (fairness {fairness:.2})", often(unfair.len()));
    }
    if let count @ 1.. = chosen().filter(|cell| cell.takes_turns()).count() {
        text += &format!(". Its speed{} came from {TAKING_TURNS}", often(count));
    }
    text
}

/// Says how far the first cell of each pair is behind the second, as a geometric mean.
fn gap(criterion: Criterion, pairs: &[(&Cell, &Cell)]) -> String {
    let tail = (pairs[0].0.tail(), "p99");
    let cpu = (Figure::Cpu, "CPU time");
    let figures = match criterion {
        Criterion::Speed | Criterion::KeepingUp => vec![(Figure::Speed, "speed")],
        Criterion::TailAndCpu | Criterion::Tail | Criterion::Cpu => vec![tail, cpu],
    };
    let phrase = |(figure, noun): (Figure, &str)| {
        let times = pairs.iter().filter_map(|(cell, winner)| Some(figure.times(cell, winner)?.estimate));
        Some(format!("{}x the {noun}", factor(geometric_mean(&times.collect::<Vec<_>>())?)))
    };
    match listed(figures.into_iter().filter_map(phrase), 2) {
        gaps if gaps.is_empty() => gaps,
        gaps => format!(", at {gaps}"),
    }
}

/// Says how to use a strategy: its crate, its constructor and its calls.
fn recipe(name: &str, about: &Description, cases: &[Case]) -> String {
    let Some(recipe) = &about.recipe else {
        return format!(
            "your own plug-in {}, with the wait {} ({})",
            queue_of(name),
            wait_of(name),
            about.wait
        );
    };
    let source = about.package.as_ref().map_or("the standard library".into(), |package| {
        if about.is_our_crate() {
            let path = "it is on no registry: cargo add croupier-mpmc --path CHECKOUT/mpmc, or --git with croupier's URL";
            return format!("{} {} ({path})", package.name, package.version);
        }
        let doubt =
            if package.is_exact { "" } else { "the version required, and a later one may have run; " };
        format!("{} {} ({doubt}cargo add {0})", package.name, package.version)
    });
    let (unbounded, bounded): (Vec<&Case>, Vec<_>) =
        cases.iter().partition(|case| case.capacity == Some(None));
    let bounded = bounded.first().map(|first| match first.capacity.flatten() {
        Some(room) if bounded.iter().all(|case| case.capacity == first.capacity) => {
            recipe.bounded.replace("CAPACITY", &room.to_string())
        }
        _ => format!("{}, where CAPACITY is your bound", recipe.bounded),
    });
    let unbounded = recipe.unbounded.clone().filter(|_| !unbounded.is_empty());
    let constructors: Vec<_> = bounded.into_iter().chain(unbounded).collect();
    format!("{source}: {}, with {}", constructors.join(" or "), recipe.calls)
}
