//! Answers the questions that a load's options ask: what is lost, what a clone or a channel costs, and whether the
//! runtime's threads matter.

use std::collections::BTreeSet;

use croupier_core::{
    spec::{
        EndUse,
        duration::rounded,
        number::{factor, short},
    },
    strategy::name::Callers,
    text::{counted, listed},
    workload::{Axis, Case, Game},
};

use super::{
    Choice, Versus,
    answer::most_advised,
    choice::{can_be_had, keeps_up},
    times,
};
use crate::{
    report::{
        Cell, Report,
        paired::Figure,
        regions::{label, swept},
    },
    stats::median,
};

pub fn sentences(report: &Report, choices: &[Choice]) -> Vec<String> {
    let answers = [losses(report, choices), clones(choices), runtimes(choices), oneshots(choices)];
    answers.into_iter().filter(|_| report.complete).flatten().collect()
}

/// A share of the items, which is never rounded to none.
pub fn lost(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".into(),
        percent @ 9.95.. => format!("{percent:.0}%"),
        percent @ 0.995.. => format!("{percent:.1}%"),
        percent => factor(percent) + "%",
    }
}

fn measured<'a>(choices: &[Choice<'a>]) -> impl Iterator<Item = &'a Cell> {
    choices.iter().flat_map(|choice| choice.cells.iter().copied()).filter(|cell| cell.speed().is_some())
}

/// Speaks of the cases that differ only in capacity from the one in which most is lost.
fn losses(report: &Report, choices: &[Choice]) -> Vec<String> {
    let by_loss =
        |a: &&Cell, b: &&Cell| a.lost_share().unwrap_or(0.0).total_cmp(&b.lost_share().unwrap_or(0.0));
    let dropping: Vec<_> = measured(choices).filter(|cell| cell.case.drops()).collect();
    let Some(worst) = dropping.iter().copied().max_by(by_loss) else { return Vec::new() };
    let alike =
        || dropping.iter().copied().filter(|cell| Axis::Capacity.copy(cell.case, &worst.case) == worst.case);
    let mut axes = swept(&dropping.iter().map(|cell| cell.case).collect::<Vec<_>>());
    axes.retain(|&axis| axis != Axis::Capacity);
    let place = if axes.is_empty() { String::new() } else { format!(" and {}", label(&worst.case, &axes)) };
    let capacity = |case: &Case| {
        case.capacity
            .flatten()
            .map_or("no bound".into(), |room| format!("a capacity of {}", short(room as u64)))
    };
    let least = alike().filter(|cell| cell.case == worst.case).min_by(by_loss).unwrap_or(worst);
    let [fewest, most] = [least, worst].map(|cell| lost(cell.lost_share().unwrap_or(0.0)));
    let shares = match fewest == most {
        _ if worst.lost_share() == Some(0.0) => "No item was lost.".into(),
        true => format!("With {}{place}, {most} of the items are lost.", capacity(&worst.case)),
        false => format!(
            "With {}{place}, {} loses {fewest} of the items and {} {most}.",
            capacity(&worst.case),
            least.strategy,
            worst.strategy
        ),
    };
    // A queue that only fills, and then a trial that ends, would lose in a longer one.
    let lossless: Vec<_> = alike().filter(|cell| cell.lost_share() == Some(0.0) && keeps_up(cell)).collect();
    let smallest =
        lossless.iter().min_by_key(|cell| (Axis::Capacity.position(&cell.case), !can_be_had(report, cell)));
    let remedy = match smallest {
        Some(first) => {
            let names: Vec<_> =
                lossless.iter().filter(|cell| cell.case == first.case).map(|cell| &cell.strategy).collect();
            let is_all = names.len() == alike().filter(|cell| cell.case == first.case).count();
            let whose = if is_all { String::new() } else { format!(", with {}", listed(names, 3)) };
            format!(
                "The smallest capacity tried that lost nothing is {}{whose}.",
                Axis::Capacity.value(&first.case)
            )
        }
        None if worst.case.exceeds_its_work() => {
            "No capacity would lose nothing, since the receivers cannot take this rate.".into()
        }
        None => "No capacity that was tried both lost nothing and kept up.".into(),
    };
    vec![shares, remedy]
}

fn clones(choices: &[Choice]) -> Vec<String> {
    let extra_ns = |cell: &Cell| {
        let own = choices
            .iter()
            .find(|choice| choice.case == Case { ends: EndUse::Own, ..cell.case })?
            .cell(&cell.strategy)?;
        // At a fixed rate both have one speed, and the cost shows as CPU time.
        let ns = |cell: &Cell| {
            if cell.case.rate.is_some() { cell.cpu_ns_per_move() } else { Some(1e9 / cell.speed()?) }
        };
        Some(ns(cell)? - ns(own)?)
    };
    let cloning: Vec<_> = measured(choices).filter(|cell| cell.case.clones()).collect();
    let cost = |name: &str| {
        median(
            cloning.iter().filter(|cell| cell.strategy == name).filter_map(|cell| extra_ns(cell)).collect(),
        )
    };
    let names = BTreeSet::from_iter(cloning.iter().map(|cell| &*cell.strategy));
    match range(names.into_iter().filter_map(|name| Some((cost(name)?, name)))) {
        _ if cloning.is_empty() => Vec::new(),
        Some(range) => vec![format!("To clone a sender for each item adds {range}.")],
        None => vec!["These speeds include a clone of the sender for each item; --ends own,cloned tells what that costs.".into()],
    }
}

fn oneshots(choices: &[Choice]) -> Vec<String> {
    let cells = measured(&choices[..1]).filter(|cell| cell.case.game == Game::ONESHOT);
    let axes = swept(&choices.iter().map(|choice| choice.case).collect::<Vec<_>>());
    let place =
        if axes.is_empty() { String::new() } else { format!(" at {}", label(&choices[0].case, &axes)) };
    let range = range(cells.filter_map(|cell| Some((1e9 / cell.speed()?, &*cell.strategy))));
    Vec::from_iter(range.map(|range| format!("A channel for each reply{place} costs {range}.")))
}

/// The least and the greatest of some times, each with its strategy.
fn range<'a>(times_ns: impl Iterator<Item = (f64, &'a str)>) -> Option<String> {
    let mut times_ns: Vec<_> = times_ns.collect();
    times_ns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let words = |&(ns, name): &(f64, &str)| {
        format!("{} with {name}", if ns < 1.0 { "nothing".into() } else { rounded(ns) })
    };
    Some(match &times_ns[..] {
        [only] => words(only),
        all => format!("from {} to {}", words(all.first()?), words(all.last()?)),
    })
}

fn runtimes(choices: &[Choice]) -> Vec<String> {
    let stops = Axis::RuntimeThreads.stops(&choices.iter().map(|choice| choice.case).collect::<Vec<_>>());
    let [fewest, .., most] = &stops[..] else { return Vec::new() };
    let with = |stop: &Case| {
        Vec::from_iter(choices.iter().filter(|choice| choice.case.runtime_threads == stop.runtime_threads))
    };
    let threads = |stop: &Case| {
        stop.runtime_threads.map_or("a thread for each core".into(), |count| counted(count, "thread"))
    };
    let Some((few, many)) = most_advised(with(fewest))
        .zip(most_advised(with(most)))
        .filter(|(name, _)| Callers::of(name) != Callers::Threads)
    else {
        return Vec::new();
    };
    let pairs = with(fewest)
        .into_iter()
        .zip(with(most))
        .filter_map(|(one, other)| one.cell(few).zip(other.cell(few)));
    let (figure, noun) =
        if fewest.rate.is_some() { (Figure::Cpu, "CPU time") } else { (Figure::Speed, "speed") };
    let effect = Versus::of(figure, pairs).map(|versus| {
        format!(
            "With {}, {few} has {} the {noun} that it has with {}.",
            threads(fewest),
            times(versus.times),
            threads(most)
        )
    });
    let answer = match few == many {
        true => "The runtime's threads do not change the advice.".into(),
        false => format!(
            "The runtime's threads change the advice: {few} with {}, and {many} with {}.",
            threads(fewest),
            threads(most)
        ),
    };
    std::iter::once(answer).chain(effect).collect()
}
