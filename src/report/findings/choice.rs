//! Chooses what to advise in each case, by one rule.
//!
//! Of the strategies that a reader can get, and that drop the fewest items, keep those that none beats by enough to matter: in speed or, under a
//! rate, in tail latency and then CPU time. Of those, prefer one with no known fault, then one that is not ours, and
//! then go by fairness, tail latency and CPU time. Advise nothing that is far behind the lead.

use std::collections::HashMap;

use croupier_core::workload::Case;

use crate::{
    report::{
        Cell, Description, Label, Report,
        paired::{Figure, TIE},
    },
    stats::centre,
};

/// Below this fairness, a strategy owes some of its speed to starving threads.
const FAIR: f64 = 0.8;
/// A smaller difference in fairness breaks no tie.
const FAIRER_BY: f64 = 0.1;
/// A strategy with less than this share of the leader's speed is not near the lead.
pub const NEAR: f64 = 0.5;
/// Under a rate, a program would feel a tail or a CPU time that is higher by both this factor and this amount.
const FELT_TAIL: (f64, f64) = (1.25, 100e3);
const FELT_CORES: (f64, f64) = (1.1, 0.1);

/// One case with its cells, and what to use there.
pub struct Choice<'a> {
    pub case: Case,
    pub cells: Vec<&'a Cell>,
    /// The best by its figures alone, whether or not a reader can get it.
    pub leader: Option<&'a Cell>,
    pub advice: Advice<'a>,
}

pub enum Advice<'a> {
    Use(Pick<'a>),
    /// The leader exists only in this harness. This is the best that does not, if any keeps up.
    NothingNear(Option<&'a Cell>),
    NoneKeepsUp,
    TooFewTrials,
    /// Fewer than two strategies have a result.
    NoRival,
}

/// The best of some cells of one case, and how it stands to the others.
pub struct Pick<'a> {
    pub cell: &'a Cell,
    pub ground: Ground,
    /// Those that were still level with it when `ground` was looked at.
    pub rivals: Vec<&'a Cell>,
    /// Those that would serve a program as well.
    pub equals: Vec<&'a Cell>,
    /// Those that the trials show to be neither as good nor worse, with the figure that is in doubt.
    pub unsettled: Vec<(&'a Cell, Figure)>,
    /// Those that are worse by enough to matter, or cannot keep up.
    pub beaten: Vec<&'a Cell>,
}

/// The step of the rule that settled a choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    /// No other is as good.
    Lead,
    KnownFaults,
    NotOurs,
    Fairness,
    Tail,
    Cpu,
    /// No step told the last few apart.
    Tie,
}

impl Pick<'_> {
    /// Whether a reader is likely to have one that is as good. Under a rate, a few may stand out as worse.
    pub fn hardly_matters(&self) -> bool {
        let worse = self.beaten.len() + self.unsettled.len();
        !self.equals.is_empty() && (worse == 0 || self.cell.case.rate.is_some() && worse <= self.equals.len())
    }

    /// Whether it is unsettled against every other.
    pub fn is_a_guess(&self) -> bool {
        !self.unsettled.is_empty() && self.equals.is_empty() && self.beaten.is_empty()
    }
}

impl<'a> Choice<'a> {
    pub fn pick(&self) -> Option<&Pick<'a>> {
        if let Advice::Use(pick) = &self.advice { Some(pick) } else { None }
    }

    pub fn advised(&self) -> Option<&'a Cell> {
        self.pick().map(|pick| pick.cell)
    }

    /// The strategy's cell, if it has a speed here.
    pub fn cell(&self, strategy: &str) -> Option<&'a Cell> {
        self.cells.iter().copied().find(|cell| cell.strategy == strategy && cell.speed().is_some())
    }

    /// The cells that have a speed, and keep up with any rate.
    pub fn contenders(&self) -> Vec<&'a Cell> {
        self.cells.iter().copied().filter(|cell| cell.speed().is_some() && keeps_up(cell)).collect()
    }
}

pub fn keeps_up(cell: &Cell) -> bool {
    !cell.has_label(Label::Saturated)
}

pub fn is_unfair(cell: &Cell) -> bool {
    cell.fairness.is_some_and(|fairness| fairness < FAIR)
}

/// Whether a program of the reader's can use it. The first release did not say, so in its reports all count.
pub fn can_be_had(report: &Report, cell: &Cell) -> bool {
    report.strategies.get(&cell.strategy).is_none_or(|about| about.recipe.is_some() || about.plugged_in)
}

pub fn is_ours(report: &Report, cell: &Cell) -> bool {
    report.strategies.get(&cell.strategy).is_some_and(Description::is_our_crate)
}

/// Whether a fault is known in the calls that it makes.
pub fn is_faulty(report: &Report, cell: &Cell) -> bool {
    let about = report.strategies.get(&cell.strategy);
    about.is_some_and(|about| about.known_faults().any(|fault| fault.affects(&cell.strategy)))
}

pub fn all<'a>(report: &Report, groups: Vec<(Case, Vec<&'a Cell>)>) -> Vec<Choice<'a>> {
    let mut choices: Vec<_> =
        groups.into_iter().map(|(case, cells)| choose(report, case, cells, None)).collect();
    // Among those that nothing tells apart, the one that serves the most cases keeps the answer short.
    let mut served: HashMap<&str, usize> = HashMap::new();
    for pick in choices.iter().filter_map(Choice::pick) {
        let equals = pick.rivals.iter().filter(|_| pick.ground == Ground::Tie);
        equals.chain([&pick.cell]).for_each(|cell| *served.entry(&cell.strategy).or_default() += 1);
    }
    for choice in &mut choices {
        if let Some(pick) = choice.pick().filter(|pick| pick.ground == Ground::Tie) {
            let commonest = pick.rivals.iter().chain([&pick.cell]).max_by_key(|cell| served[&*cell.strategy]);
            *choice = choose(report, choice.case, choice.cells.clone(), commonest.copied());
        }
    }
    choices
}

fn choose<'a>(report: &Report, case: Case, cells: Vec<&'a Cell>, favourite: Option<&'a Cell>) -> Choice<'a> {
    let mut choice = Choice { case, cells, leader: None, advice: Advice::NoRival };
    let contenders = choice.contenders();
    if choice.cells.iter().filter(|cell| cell.speed().is_some()).count() < 2 {
        return choice;
    } else if contenders.is_empty() {
        return Choice { advice: Advice::NoneKeepsUp, ..choice };
    } else if !Figure::Speed.can_rank(&contenders) {
        return Choice { advice: Advice::TooFewTrials, ..choice };
    }
    choice.leader = front(&contenders, deciding_figures(contenders[0])[0]).first().copied();
    let options: Vec<_> = contenders.iter().copied().filter(|cell| can_be_had(report, cell)).collect();
    let top_speed = |cells: &[&Cell]| cells.iter().filter_map(|cell| cell.speed()).fold(0.0, f64::max);
    choice.advice = match pick(report, &options, favourite) {
        Some(mut pick) if top_speed(&options) >= NEAR * top_speed(&contenders) => {
            pick.beaten
                .extend(choice.cells.iter().filter(|cell| !keeps_up(cell) && can_be_had(report, cell)));
            Advice::Use(pick)
        }
        far_behind => Advice::NothingNear(far_behind.map(|pick| pick.cell)),
    };
    choice
}

/// The best of some cells of one case.
pub fn best<'a>(report: &Report, cells: &[&'a Cell]) -> Option<&'a Cell> {
    pick(report, cells, None).map(|pick| pick.cell)
}

/// The figures that a program would feel, the most important first. All that keep up with a rate are as fast.
fn deciding_figures(cell: &Cell) -> Vec<Figure> {
    if cell.case.rate.is_some() { vec![cell.tail(), Figure::Cpu] } else { vec![Figure::Speed] }
}

/// Whether `cell` seems worse than `best` by enough to matter, or at full speed is shown to be slower at all.
fn seems_worse(figure: Figure, cell: &Cell, best: &Cell) -> bool {
    let Some(times) = figure.times(cell, best) else { return false };
    let ((factor, amount), of_the_best) = match figure {
        Figure::Tail(_) => (FELT_TAIL, best.typical_tail_ns()),
        Figure::Cpu => (FELT_CORES, best.cores_busy()),
        _ => return times.estimate * TIE < 1.0 || figure.beats(best, cell),
    };
    of_the_best.is_some_and(|value| times.estimate > factor + amount / value)
}

/// Applies the rule to cells of one case. `favourite` wins if no step tells it from the others.
fn pick<'a>(report: &Report, cells: &[&'a Cell], favourite: Option<&'a Cell>) -> Option<Pick<'a>> {
    let (mut beaten, mut level): (Vec<_>, Vec<_>) =
        cells.iter().partition(|cell| cells.iter().any(|other| cell.loses_more_than(other)));
    let mut unsettled = Vec::new();
    for figure in deciding_figures(cells.first()?).into_iter().filter(|figure| figure.can_rank(cells)) {
        let best = front(&level, figure)[0];
        for worse in level.extract_if(.., |cell| seems_worse(figure, cell, best)) {
            if figure.beats(best, worse) { beaten.push(worse) } else { unsettled.push((worse, figure)) }
        }
    }
    let (cell, ground, rivals) = break_tie(report, level.clone(), favourite);
    level.retain(|other| other.strategy != cell.strategy);
    let is_in_doubt = |other: &mut &Cell| {
        cell.case.rate.is_none() && Figure::Speed.times(cell, other).is_some_and(|times| times.is_unsettled())
    };
    unsettled.extend(level.extract_if(.., is_in_doubt).map(|other| (other, Figure::Speed)));
    Some(Pick { cell, ground, rivals, equals: level, unsettled, beaten })
}

/// Returns the best of cells that are level, the step that settled it, and its rivals at that step.
fn break_tie<'a>(
    report: &Report,
    mut level: Vec<&'a Cell>,
    favourite: Option<&'a Cell>,
) -> (&'a Cell, Ground, Vec<&'a Cell>) {
    use Ground::*;
    let without = |cells: &[&'a Cell], flaw: fn(&Report, &Cell) -> bool| {
        let clean: Vec<_> = cells.iter().copied().filter(|cell| !flaw(report, cell)).collect();
        if clean.is_empty() { cells.to_vec() } else { clean }
    };
    for ground in [Lead, KnownFaults, NotOurs, Fairness, Tail, Cpu, Tie] {
        let kept = match ground {
            Lead => level.clone(),
            KnownFaults => without(&level, is_faulty),
            NotOurs => without(&level, is_ours),
            Fairness => fairest(&level),
            Tail => front(&level, level[0].tail()),
            Cpu => front(&level, Figure::Cpu),
            Tie => vec![favourite.unwrap_or(level[0])],
        };
        if let [winner] = kept[..] {
            level.retain(|cell| cell.strategy != winner.strategy);
            return (winner, ground, level);
        }
        level = kept;
    }
    unreachable!("the last step keeps one")
}

fn fairest<'a>(cells: &[&'a Cell]) -> Vec<&'a Cell> {
    let most = cells.iter().filter_map(|cell| cell.fairness).fold(0.0, f64::max);
    cells.iter().copied().filter(|cell| !is_unfair(cell) || cell.fairness > Some(most - FAIRER_BY)).collect()
}

/// Returns the best cell on `figure` and those that it does not beat by more than the noise, best first. If too few
/// trials have the figure, that is all of them.
pub fn front<'a>(cells: &[&'a Cell], figure: Figure) -> Vec<&'a Cell> {
    let mut ranked = cells.to_vec();
    if figure.can_rank(cells) {
        let sign = if figure == Figure::Speed { -1.0 } else { 1.0 };
        let cost =
            |cell: &Cell| centre(figure.logs(cell.sound_trials())).map_or(f64::MAX, |log| sign * log.value);
        let mut costs: Vec<_> = cells.iter().map(|&cell| (cost(cell), cell)).collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked = costs.iter().map(|&(_, cell)| cell).filter(|cell| !figure.beats(costs[0].1, cell)).collect();
    }
    ranked
}
