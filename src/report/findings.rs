//! The sentences under the table: who won where, and what earned it.

use std::collections::BTreeMap;

use super::{Cell, Report, Status, Verdict, cautions::names, label, ratio, regions::describe};
use crate::{
    plan::Plan,
    spec::{duration::factor, queue_of, wait_of},
    stats::{geometric_mean, median},
    text::{counted, listed},
    workload::Case,
};

const MOST_REGIMES: usize = 6;
/// Below this fairness, a speed was had by leaving some players out.
pub const FAIR: f64 = 0.8;

/// Who leads a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Lead<'a> {
    /// Resolved as faster than every other.
    Winner(&'a str),
    /// Not resolved from the fastest, while some other is.
    Shared(Vec<&'a str>),
    Unresolved,
    /// All held the offered rate, which then sets their speed.
    KeptUp,
}

/// `None` when fewer than two of the cells have a speed.
pub fn lead<'a>(cells: &[&'a Cell]) -> Option<Lead<'a>> {
    let sound: Vec<_> = cells.iter().filter_map(|&cell| Some((cell, cell.speed()?))).collect();
    let &(fastest, _) = sound.iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| sound.len() > 1)?;
    if sound.iter().all(|(cell, _)| cell.case.rate.is_some() && !cell.has_label(label::SATURATED)) {
        return Some(Lead::KeptUp);
    }
    let beaten = |cell| ratio(fastest, cell).is_some_and(|ratio| ratio.verdict == Verdict::Faster);
    let front: Vec<_> =
        sound.iter().filter(|(cell, _)| !beaten(cell)).map(|(cell, _)| cell.strategy.as_str()).collect();
    Some(match front[..] {
        [winner] => Lead::Winner(winner),
        _ if front.len() == sound.len() => Lead::Unresolved,
        _ => Lead::Shared(front),
    })
}

pub fn all(report: &Report) -> Vec<String> {
    let mut groups = report.by_case();
    let mut sentences = failures(report);
    sentences.extend(regimes(&groups));
    sentences.extend(saturation(report));
    groups.retain(|(case, _)| case.rate.is_none());
    sentences.extend(queue_or_wait(&groups, &report.plan));
    sentences
}

type Groups<'a> = [(Case, Vec<&'a Cell>)];

fn failures(report: &Report) -> Vec<String> {
    let sentence = |status: Status| {
        let failed: Vec<_> = report.cells.iter().filter(|cell| cell.status == status).collect();
        let cells = counted(failed.len(), "cell");
        (!failed.is_empty())
            .then(|| format!("{cells} ended as {}, with no speed: {}.", status.name(), names(&failed)))
    };
    [Status::FailedAudit, Status::Stalled, Status::TimedOut].into_iter().filter_map(sentence).collect()
}

fn placed(cases: &[Case], all: &[Case], outcome: &str) -> String {
    let place = describe(cases, all);
    format!("{}{}, {outcome}.", place[..1].to_uppercase(), &place[1..])
}

/// Strategies that fall behind in the same cases share a sentence.
fn saturation(report: &Report) -> Vec<String> {
    let mut cases_of: BTreeMap<&str, Vec<Case>> = BTreeMap::new();
    for cell in report.cells.iter().filter(|cell| cell.has_label(label::SATURATED)) {
        cases_of.entry(&cell.strategy).or_default().push(cell.case);
    }
    let mut alike: BTreeMap<Vec<Case>, Vec<&str>> = BTreeMap::new();
    cases_of.into_iter().for_each(|(name, cases)| alike.entry(cases).or_default().push(name));
    let mut rated = report.cases();
    rated.retain(|case| case.rate.is_some());
    let sentence = |(cases, names): (Vec<Case>, Vec<&str>)| {
        let all = if cases.len() == rated.len() { &report.cases() } else { &rated };
        placed(&cases, all, &format!("{} cannot keep up with the offered rate", listed(names, 5)))
    };
    alike.into_iter().take(MOST_REGIMES).map(sentence).collect()
}

pub fn is_unfair(cell: &Cell) -> bool {
    cell.fairness.is_some_and(|fairness| fairness < FAIR)
}

/// The median over the cases that `chosen` accepts.
fn fairness_of(groups: &Groups, names: &[&str], chosen: impl Fn(&Case) -> bool) -> f64 {
    let cells = groups.iter().filter(|(case, _)| chosen(case)).flat_map(|(_, cells)| cells);
    let named = cells.filter(|cell| names.contains(&cell.strategy.as_str()));
    median(named.filter_map(|cell| cell.fairness).collect()).unwrap_or(1.0)
}

/// The leaders of a case that left players out, and the fastest strategy that did not.
#[derive(PartialEq)]
struct Unfair<'a> {
    leaders: Vec<&'a str>,
    is_sole: bool,
    fastest_fair: Option<&'a str>,
}

impl<'a> Unfair<'a> {
    fn of(lead: &Lead<'a>, cells: &[&'a Cell]) -> Option<Unfair<'a>> {
        let mut leaders = match lead {
            Lead::Winner(name) => vec![*name],
            Lead::Shared(names) => names.clone(),
            Lead::Unresolved | Lead::KeptUp => return None,
        };
        let is_sole = leaders.len() == 1;
        leaders.retain(|name| cells.iter().any(|cell| cell.strategy == *name && is_unfair(cell)));
        let fair =
            cells.iter().filter(|cell| !is_unfair(cell)).filter_map(|cell| Some((cell, cell.speed()?)));
        let fastest_fair = fair.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(cell, _)| cell.strategy.as_str());
        (!leaders.is_empty()).then_some(Unfair { leaders, is_sole, fastest_fair })
    }

    fn clause(&self, groups: &Groups, cases: &[Case]) -> String {
        let who = match self.leaders[..] {
            _ if self.is_sole => String::new(),
            [one] => format!("{one} is "),
            _ => format!("{} are ", listed(&self.leaders, 5)),
        };
        let fairness = fairness_of(groups, &self.leaders, |case| cases.contains(case));
        let instead = self
            .fastest_fair
            .map_or("no strategy is fair".into(), |name| format!("the fastest fair strategy is {name}"));
        format!(", but {who}unfair (fairness {fairness:.2}); {instead}")
    }
}

fn regimes(groups: &Groups) -> Vec<String> {
    let mut regimes: Vec<(_, Vec<Case>)> = Vec::new();
    for (case, cells) in groups {
        let Some(lead) = lead(cells).map(|lead| (lead.clone(), Unfair::of(&lead, cells))) else { continue };
        match regimes.iter_mut().find(|(known, _)| *known == lead) {
            Some((_, cases)) => cases.push(*case),
            None => regimes.push((lead, vec![*case])),
        }
    }
    let mut left_out = 0;
    if regimes.len() > MOST_REGIMES {
        regimes.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
        left_out = regimes.drain(MOST_REGIMES..).map(|(_, cases)| cases.len()).sum();
    }
    let all: Vec<_> = groups.iter().map(|(case, _)| *case).collect();
    let sentence = |((lead, unfair), cases): ((Lead, Option<Unfair>), Vec<Case>)| {
        let outcome = match lead {
            Lead::Winner(name) => format!("{name} is the fastest"),
            Lead::Shared(names) => format!("{} lead, with no winner resolved among them", listed(names, 5)),
            Lead::Unresolved => "no difference is resolved".into(),
            Lead::KeptUp => "every strategy keeps up, so only latency and CPU time tell them apart".into(),
        };
        placed(
            &cases,
            &all,
            &(outcome + &unfair.map_or(String::new(), |unfair| unfair.clause(groups, &cases))),
        )
    };
    let rest = (left_out > 0).then(|| format!("Others lead in {}.", counted(left_out, "more case")));
    regimes.into_iter().map(sentence).chain(rest).collect()
}

/// Splits the best other queue's ratio to the baseline in two, through the baseline's queue under
/// the same wait, so that a queue is never credited with what its wait earned.
fn queue_or_wait(groups: &Groups, plan: &Plan) -> Option<String> {
    let baseline = plan.baseline.as_str();
    let mut rivals: Vec<_> =
        groups.iter().flat_map(|(_, cells)| cells).map(|cell| cell.strategy.as_str()).collect();
    rivals.sort_unstable();
    rivals.dedup();
    rivals.retain(|&name| name != baseline);
    let scored = rivals.iter().filter_map(|&name| Some((name, Contrast::of(groups, name, baseline)?)));
    let bridge_for = |name: &str| format!("{}/{}", queue_of(baseline), wait_of(name));
    let is_measured = |name: &str| name == baseline || rivals.contains(&name);
    let rank = |(name, contrast): &(&str, Contrast)| {
        (
            queue_of(name) != queue_of(baseline),
            is_measured(&bridge_for(name)),
            contrast.cases,
            contrast.times.to_bits(),
        )
    };
    let (best, overall) = scored.max_by_key(rank)?;
    let [ours, theirs] = [best, baseline].map(|name| fairness_of(groups, &[name], |_| true));
    let unlike = match ours.min(theirs) < FAIR {
        true => format!(", at a fairness of {ours:.2} against {theirs:.2}"),
        false => String::new(),
    };
    let opening = format!(
        "Over {}, {best} runs at {}x the speed of {baseline}{unlike}",
        counted(overall.cases, "case"),
        factor(overall.times)
    );
    let bridge = bridge_for(best);
    Some(match (queue_of(best) == queue_of(baseline), wait_of(best) == wait_of(baseline)) {
        (true, true) => format!("{opening}. They are one strategy, so any difference is noise."),
        (true, false) => {
            format!("{opening}. They share a queue, so the difference is the wait's: {overall}.")
        }
        (false, true) => {
            format!("{opening}. They share a wait, so the difference is the queue's: {overall}.")
        }
        (false, false) => {
            match Contrast::of(groups, &bridge, baseline).zip(Contrast::of(groups, best, &bridge)) {
                Some((wait, queue)) => format!(
                    "{opening}. The wait accounts for {}x ({bridge} against {baseline}: {wait}) and the queue for {}x ({best} against {bridge}: {queue}).",
                    factor(wait.times),
                    factor(queue.times)
                ),
                None => format!(
                    "{opening}. That is queue and wait together: to tell them apart, measure both queues with one wait."
                ),
            }
        }
    })
}

/// One strategy against another, over the cases that have both.
struct Contrast {
    /// The geometric mean of the ratios.
    times: f64,
    cases: usize,
    verdicts: Vec<Verdict>,
}

impl Contrast {
    fn of(groups: &Groups, name: &str, other: &str) -> Option<Contrast> {
        let paired = |(_, cells): &(Case, Vec<&Cell>)| {
            let find = |name| cells.iter().find(|cell| cell.strategy == name);
            ratio(find(name)?, find(other)?)
        };
        let (times, verdicts): (Vec<_>, Vec<_>) =
            groups.iter().filter_map(paired).map(|ratio| (ratio.times.estimate, ratio.verdict)).unzip();
        Some(Contrast { times: geometric_mean(&times)?, cases: times.len(), verdicts })
    }
}

impl std::fmt::Display for Contrast {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let tally = |verdict: Verdict| {
            let count = self.verdicts.iter().filter(|&&found| found == verdict).count();
            (count > 0).then(|| format!("{} in {count}", verdict.name()))
        };
        let tallies: Vec<_> =
            [Verdict::Faster, Verdict::Slower, Verdict::Unresolved].into_iter().filter_map(tally).collect();
        f.write_str(&tallies.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        report::made_up::{case, cell, report},
        spec::Work,
    };

    fn three(case: Case, speeds: [f64; 3]) -> Vec<Cell> {
        let names = ["array/adaptive", "mutex/adaptive", "mutex/condvar"];
        names.iter().zip(speeds).map(|(name, speed)| cell(case, name, &[speed; 6])).collect()
    }

    #[test]
    fn if_the_mutex_wins_it_says_so_and_the_wait_gets_its_credit() {
        assert_eq!(
            all(&report([three(case(2), [4.0, 8.0, 1.0]), three(case(4), [4.0, 8.0, 1.0])].concat())),
            [
                "In every case, mutex/adaptive is the fastest.",
                "Over 2 cases, array/adaptive runs at 4.00x the speed of mutex/condvar. The wait accounts for 8.00x \
                 (mutex/adaptive against mutex/condvar: faster in 2) and the queue for 0.50x (array/adaptive against \
                 mutex/adaptive: slower in 2)."
            ]
        );
    }

    #[test]
    fn the_split_is_given_for_a_strategy_that_allows_one() {
        let cells = [three(case(2), [4.0, 2.0, 1.0]), vec![cell(case(2), "array/yield", &[5.0; 6])]];
        assert!(all(&report(cells.concat()))[1].contains("accounts for 2.00x"));
    }

    #[test]
    fn each_regime_and_its_crossover_is_named() {
        let busy = |ns| Case { work: Work::Busy { ns }, ..case(4) };
        let cells = [
            three(case(4), [9.0, 5.0, 1.0]),
            three(busy(500), [2.0, 2.0, 1.0]),
            three(busy(2_000), [1.0; 3]),
            three(busy(9_000), [1.0; 3]),
        ];
        assert_eq!(
            all(&report(cells.concat()))[..3],
            [
                "At no work, array/adaptive is the fastest.",
                "At 500ns of work, array/adaptive and mutex/adaptive lead, with no winner resolved among them.",
                "From 2us of work on, no difference is resolved."
            ]
        );
    }

    #[test]
    fn an_unfair_winner_is_called_so_beside_the_fastest_fair_strategy() {
        let mut cells = three(case(2), [9.0, 5.0, 1.0]);
        cells[0].trials.iter_mut().for_each(|trial| trial.moves_by_player = vec![trial.moves, 0]);
        let findings = all(&report(cells));
        assert!(findings[0].ends_with(
            "array/adaptive is the fastest, but unfair (fairness 0.50); the fastest fair strategy is mutex/adaptive."
        ));
        assert!(
            findings[1].contains("9.00x the speed of mutex/condvar, at a fairness of 0.50 against 1.00.")
        );
    }

    #[test]
    fn a_tiny_ratio_keeps_its_digits() {
        assert!(all(&report(three(case(2), [0.003, 1.0, 1.0])))[1].contains("runs at 0.0030x"));
    }
}
