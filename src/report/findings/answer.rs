//! Words the answer with which the findings open.

use std::collections::{BTreeMap, BTreeSet};

use croupier_core::text::{counted, listed};

use super::{
    Advice, Choice, Versus,
    choice::{Ground, Pick, keeps_up},
    faults, first_that_fits, times,
};
use crate::{
    report::{Cell, Report, paired::Figure},
    stats::FEWEST_FOR_INTERVAL,
};

pub fn sentences(report: &Report, choices: &[Choice], baseline: &str) -> Vec<String> {
    if !report.complete {
        return vec!["No strategy is advised, since the sweep is not finished.".into()];
    }
    let Some(name) = most_advised(choices) else { return no_advice(choices) };
    let served: Vec<_> =
        choices.iter().filter(|choice| choice.advised().is_some_and(|cell| cell.strategy == name)).collect();
    let picks: Vec<_> = choices.iter().filter_map(Choice::pick).collect();
    let mut sentences = if picks.len() == choices.len() && picks.iter().all(|pick| pick.hardly_matters()) {
        keep_what_you_have(&picks, name)
    } else if picks.iter().all(|pick| pick.is_a_guess()) {
        vec![format!(
            "No strategy is advised yet: {name} may be the best, but the trials were too noisy to tell."
        )]
    } else {
        advice(choices, &served, name, baseline)
    };
    sentences.extend(faults::warning(report, picks.iter().map(|pick| pick.cell)));
    sentences.extend(what_would_settle(&picks));
    sentences
}

fn advice(choices: &[Choice], served: &[&Choice], name: &str, baseline: &str) -> Vec<String> {
    let merit = merit(served, baseline);
    let picks: Vec<_> = served.iter().filter_map(|choice| choice.pick()).collect();
    match served.len() {
        count if count < choices.len() => vec![
            first_that_fits([
                format!("Use {name} in {count} of the {} cases: there {merit}.", choices.len()),
                format!("Mostly, use {name}: {merit}."),
            ]),
            record(&picks, "of those"),
            "The grid gives the choice for each case.".into(),
        ],
        1 => std::iter::once(format!("Use {name}: {merit}.")).chain(tie_break(picks[0])).collect(),
        count => {
            vec![format!("Use {name}: on average {merit}."), record(&picks, &format!("of the {count} cases"))]
        }
    }
}

/// Says how often the advised strategy wins outright, ties, or is unsettled. `of_all` follows the first count.
fn record(picks: &[&Pick], of_all: &str) -> String {
    let count = |test: fn(&Pick) -> bool| picks.iter().filter(|pick| test(pick)).count();
    let unsettled = count(|pick| !pick.unsettled.is_empty());
    let tied = count(|pick| pick.unsettled.is_empty() && !pick.equals.is_empty());
    let counts = [
        ("is the best choice", picks.len() - tied - unsettled),
        ("ties with another", tied),
        ("is unsettled against another", unsettled),
    ];
    let parts =
        counts.into_iter().filter(|&(_, count)| count > 0).enumerate().map(|(place, (what, count))| {
            match place {
                0 if count == picks.len() && count > 1 => format!("{what} in each {of_all}"),
                0 if count == picks.len() => format!("{what} there"),
                0 => format!("{what} in {count} {of_all}"),
                _ => format!("{what} in {count}"),
            }
        });
    format!("It {}.", listed(parts, counts.len()))
}

/// The answer where the choice makes no difference that a program would feel.
fn keep_what_you_have(picks: &[&Pick], name: &str) -> Vec<String> {
    let doubtful = picks.iter().flat_map(|pick| pick.unsettled.iter().map(|&(cell, _)| cell));
    let worse = picks.iter().flat_map(|pick| pick.beaten.iter().copied()).chain(doubtful);
    let worse: BTreeSet<_> = worse.map(|cell| &cell.strategy).collect();
    let figures = if picks[0].cell.case.rate.is_some() { "latency and CPU time" } else { "speed" };
    let opening = match worse.is_empty() {
        true => {
            format!("Keep what you have: the choices differ too little in {figures} to matter to a program.")
        }
        false => format!(
            "Keep what you have, unless it is {}: the others differ too little in {figures} to matter.",
            listed(worse, 3).replace(" and ", " or ")
        ),
    };
    let afresh = match picks {
        [pick] => format!("If you have none yet, use {name}{}.", reason(pick.ground)),
        _ => format!("If you have none yet, use {name}."),
    };
    vec![opening, afresh]
}

/// Says how many trials would settle the hardest of the comparisons that are open.
fn what_would_settle(picks: &[&Pick]) -> Option<String> {
    let open = picks
        .iter()
        .flat_map(|pick| pick.unsettled.iter().map(|&(other, figure)| (pick.cell, other, figure)));
    let needs = |(cell, other, figure): (&Cell, &Cell, Figure)| {
        let ratio = figure.times(cell, other)?;
        let (low, high) = ratio.ends()?;
        let noun = match figure {
            Figure::Speed => "speed",
            Figure::Cpu => "CPU time",
            _ => "p99",
        };
        let doubt = format!(
            "{} has {} to {} the {noun} of {}",
            cell.strategy,
            times(low),
            times(high),
            other.strategy
        );
        Some((ratio.trials_to_settle(cell.trials.len())?, doubt))
    };
    let (trials, doubt) = open.filter_map(needs).max()?;
    let place = if picks.len() > 1 { " in one case" } else { "" };
    Some(format!("Unsettled{place}: {doubt}; about --trials {trials} would settle it."))
}

/// The strategy that is advised in the most cases.
pub fn most_advised<'a: 'b, 'b>(choices: impl IntoIterator<Item = &'b Choice<'a>>) -> Option<&'a str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    choices
        .into_iter()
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
            Some(speed) if speed.is_unsettled => format!("its speed against {other} is unsettled"),
            Some(speed) => format!("it runs at {} the speed of {other}", times(speed.times)),
            None => "it is the fastest".into(),
        };
    }
    let tail = versus(Figure::Tail(served[0].case.tail_metric()));
    let cpu = versus(Figure::Cpu).map(|cpu| match cpu.times {
        _ if cpu.is_a_tie => "as much CPU as".into(),
        _ if cpu.is_unsettled => "no clearly different CPU from".into(),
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
        (Some(tail), Some(cpu)) if tail.is_unsettled => {
            format!("it uses {cpu} {other}, and their p99 latency is unsettled")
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
    let Pick { cell: advised, rivals, .. } = choice.pick()?;
    let others = choice.cells.iter().filter(|cell| cell.strategy != advised.strategy);
    let candidates: Vec<&&Cell> = if rivals.is_empty() { others.collect() } else { rivals.iter().collect() };
    let speeds = candidates.into_iter().filter_map(|cell| Some((cell.speed()?, cell.strategy.as_str())));
    speeds.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says which others are as good in one case, and why they lose the tie.
fn tie_break(pick: &Pick) -> Option<String> {
    let others = match &pick.equals[..] {
        [] => return None,
        [equal] => equal.strategy.clone(),
        equals => counted(equals.len(), "other"),
    };
    let level = if pick.cell.case.rate.is_some() { "differ too little to matter" } else { "tie on speed" };
    Some(format!(
        "It and {others} {level}, so keep one that you have. It wins the tie{}.",
        reason(pick.ground)
    ))
}

/// Why the advised strategy wins a tie, as the end of a sentence.
fn reason(ground: Ground) -> &'static str {
    match ground {
        Ground::KnownFaults => ", since no fault is known in its calls",
        Ground::NotOurs => ", since our own crate is new and must earn a move",
        Ground::Fairness => ", since it is fairer between threads",
        Ground::Tail => ", since its p99 latency is lower",
        Ground::Cpu => ", since it uses less CPU",
        Ground::Lead | Ground::Tie => ", though nothing tells them apart",
    }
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
        format!(
            "none keeps up with the rate{}",
            if choices.iter().all(|choice| choice.case.drops()) { " without dropping items" } else { "" }
        )
    } else if any(|advice| matches!(advice, Advice::TooFewTrials)) {
        format!("it takes {FEWEST_FOR_INTERVAL} trials to tell a difference from noise")
    } else {
        "no case has two results to compare".into()
    };
    vec![format!("No strategy is advised: {reason}.")]
}
