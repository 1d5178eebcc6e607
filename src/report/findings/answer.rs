//! Words the answer with which the findings open.

use std::collections::BTreeMap;

use super::{
    Advice, Choice, Versus,
    choice::{Ground, keeps_up},
    first_that_fits, times,
};
use crate::{
    report::{Cell, Report, paired::Figure},
    spec::limits::grouped,
    stats::FEWEST_FOR_INTERVAL,
};

pub fn sentences(report: &Report, choices: &[Choice], baseline: &str) -> Vec<String> {
    if !report.complete {
        return vec!["No strategy is advised, since the sweep is not finished.".into()];
    }
    let Some(name) = most_advised(choices) else { return no_advice(choices) };
    let served: Vec<_> =
        choices.iter().filter(|choice| choice.advised().is_some_and(|cell| cell.strategy == name)).collect();
    let merit = merit(&served, baseline);
    match served.len() {
        count if count < choices.len() => vec![
            first_that_fits([
                format!("Use {name} in {count} of the {} cases: there {merit}.", choices.len()),
                format!("Mostly, use {name}: {merit}."),
            ]),
            "The grid below gives the choice for each case.".into(),
        ],
        1 => std::iter::once(format!("Use {name}: {merit}.")).chain(tie_break(served[0])).collect(),
        count => vec![
            format!("Use {name}: on average {merit}."),
            format!("It is the best choice in all {count} cases."),
        ],
    }
}

/// The strategy that is advised in the most cases.
pub fn most_advised<'a>(choices: &[Choice<'a>]) -> Option<&'a str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    choices
        .iter()
        .filter_map(Choice::advised)
        .for_each(|cell| *counts.entry(&cell.strategy).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(name, _)| name)
}

/// Says how the advised strategy compares with the baseline, or with its nearest rival if it is the baseline.
fn merit(served: &[&Choice], baseline: &str) -> String {
    let advised = served[0].advised().map_or("", |cell| &cell.strategy);
    let has_played =
        |name: &&str| *name != advised && served.iter().any(|choice| choice.cell(name).is_some());
    let other = Some(baseline).filter(has_played).or_else(|| runner_up(served[0])).unwrap_or_default();
    let pairs: Vec<_> = served.iter().filter_map(|choice| choice.advised().zip(choice.cell(other))).collect();
    let versus = |figure| Versus::of(figure, pairs.iter().copied().filter(|(_, other)| keeps_up(other)));
    if served[0].case.rate.is_none() {
        return match versus(Figure::Speed) {
            Some(speed) if speed.is_a_tie => format!("it ties with {other} on speed"),
            Some(speed) => format!("it runs at {} the speed of {other}", times(speed.times)),
            None => "it is the fastest".into(),
        };
    }
    let tail = versus(Figure::Tail(served[0].case.tail_metric()));
    let cpu = versus(Figure::Cpu).map(|cpu| match cpu.times {
        _ if cpu.is_a_tie => "as much CPU as".into(),
        less @ ..1.0 => format!("{:.0}% less CPU than", 100.0 * (1.0 - less)),
        more => format!("{} the CPU of", times(more)),
    });
    match (tail, cpu) {
        _ if pairs.iter().all(|(_, other)| !keeps_up(other)) => {
            format!("it keeps up with the rate, and {other} does not")
        }
        (Some(tail), Some(cpu)) if tail.is_a_tie => {
            format!("it uses {cpu} {other}, and ties with it on p99 latency")
        }
        (Some(tail), Some(cpu)) => {
            format!("it uses {cpu} {other}, and has {} its p99 latency", times(tail.times))
        }
        (Some(tail), None) => format!("it has {} the p99 latency of {other}", times(tail.times)),
        (None, Some(cpu)) => format!("it uses {cpu} {other}"),
        (None, None) => "it keeps up with the rate".into(),
    }
}

fn runner_up<'a>(choice: &Choice<'a>) -> Option<&'a str> {
    let Advice::Use { cell: advised, rivals, .. } = &choice.advice else { return None };
    let others = choice.cells.iter().filter(|cell| cell.strategy != advised.strategy);
    let candidates: Vec<&&Cell> = if rivals.is_empty() { others.collect() } else { rivals.iter().collect() };
    let speeds = candidates.into_iter().filter_map(|cell| Some((cell.speed()?, cell.strategy.as_str())));
    speeds.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says which step of the rule settled one case, unless it was speed.
fn tie_break(choice: &Choice) -> Option<String> {
    let Advice::Use { cell, ground, rivals } = &choice.advice else { return None };
    let who = match &rivals[..] {
        [rival] => format!("It and {}", rival.strategy),
        _ => format!("It and {} others", rivals.len()),
    };
    let level = match (choice.case.rate, ground) {
        (None, _) => "tie on speed".into(),
        (Some(_), Ground::Cpu | Ground::Tie) if cell.tail().can_rank(&choice.contenders()) => {
            "have the lowest p99 latency, to within the noise".into()
        }
        (Some(rate), _) => {
            format!("keep up with {} {}s a second", grouped(rate), choice.case.game.words.unit)
        }
    };
    let outcome = match ground {
        Ground::Speed => return None,
        Ground::Fairness => "so fairness between threads decided",
        Ground::Tail => "so the p99 latency decided",
        Ground::Cpu => "so CPU time decided",
        Ground::Tie => "and nothing else tells them apart",
    };
    Some(format!("{who} {level}, {outcome}."))
}

/// Explains why no case has advice, by the first case that has the most telling reason.
fn no_advice(choices: &[Choice]) -> Vec<String> {
    let out_of_reach: Vec<_> =
        choices.iter().filter(|choice| matches!(choice.advice, Advice::NothingNear(_))).collect();
    if let Some(leader) = out_of_reach.first().and_then(|choice| choice.leader) {
        let behind = |choice: &&Choice<'_>| match choice.advice {
            Advice::NothingNear(best) => {
                Figure::Speed.times(best?, choice.leader?).map(|times| times.estimate)
            }
            _ => None,
        };
        let nearest = out_of_reach.iter().filter_map(behind).reduce(f64::max);
        return vec![
            format!("No strategy is advised: {} leads, but it exists only in this harness.", leader.strategy),
            match nearest {
                Some(nearest) => format!("Nothing that you can get is near it: the best reaches {} its speed.", times(nearest)),
                None => "Nothing that you can get kept up, or was measured; add a --strategy such as croupier/recv.".into(),
            },
        ];
    }
    let any = |test: fn(&Advice) -> bool| choices.iter().any(|choice| test(&choice.advice));
    let reason = if any(|advice| matches!(advice, Advice::NoneKeepsUp)) {
        "none keeps up with the rate".into()
    } else if any(|advice| matches!(advice, Advice::TooFewTrials)) {
        format!("it takes {FEWEST_FOR_INTERVAL} trials to tell a difference from noise")
    } else {
        "no case has two results to compare".into()
    };
    vec![format!("No strategy is advised: {reason}.")]
}
