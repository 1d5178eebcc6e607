//! Chooses what to advise in each case, by one rule.
//!
//! Of the strategies that a reader can get, take the fastest. Under a rate, all that keep up are as fast. Break a tie
//! by fairness, then by tail latency, then by CPU time. Advise nothing that is far behind the lead.

use std::collections::HashMap;

use crate::{
    catalog::label,
    report::{Cell, Report, paired::Figure},
    stats::centre,
    workload::Case,
};

/// Below this fairness, a strategy owes some of its speed to starving threads.
const FAIR: f64 = 0.8;
/// A smaller difference in fairness breaks no tie.
const FAIRER_BY: f64 = 0.1;
/// A strategy with less than this share of the leader's speed is not near the lead.
pub const NEAR: f64 = 0.5;

/// A `Choice` is one case with its cells, and what to use there.
pub struct Choice<'a> {
    pub case: Case,
    pub cells: Vec<&'a Cell>,
    /// The best by the same rule, whether or not a reader can get it.
    pub leader: Option<&'a Cell>,
    pub advice: Advice<'a>,
}

pub enum Advice<'a> {
    Use {
        cell: &'a Cell,
        ground: Ground,
        /// Those that were still level with it when `ground` was looked at.
        rivals: Vec<&'a Cell>,
    },
    /// The leader exists only in this harness. This is the best that does not, if any keeps up.
    NothingNear(Option<&'a Cell>),
    NoneKeepsUp,
    TooFewTrials,
    /// Fewer than two strategies have a result.
    NoRival,
}

/// A `Ground` is the step of the rule that settled a choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    /// Under a rate, this means that it alone keeps up.
    Speed,
    Fairness,
    Tail,
    Cpu,
    /// No step told the last few apart.
    Tie,
}

impl<'a> Choice<'a> {
    pub fn advised(&self) -> Option<&'a Cell> {
        if let Advice::Use { cell, .. } = self.advice { Some(cell) } else { None }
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
    !cell.has_label(label::SATURATED)
}

pub fn is_unfair(cell: &Cell) -> bool {
    cell.fairness.is_some_and(|fairness| fairness < FAIR)
}

/// Whether a program of the reader's can use it. The first release did not say, so in its reports all count.
pub fn can_be_had(report: &Report, cell: &Cell) -> bool {
    report.strategies.get(&cell.strategy).is_none_or(|about| about.recipe.is_some() || about.plugged_in)
}

pub fn all<'a>(report: &Report, groups: Vec<(Case, Vec<&'a Cell>)>) -> Vec<Choice<'a>> {
    let mut choices: Vec<_> = groups.into_iter().map(|(case, cells)| choose(report, case, cells)).collect();
    // Among those that nothing tells apart, the one that serves the most cases keeps the answer short.
    let mut served: HashMap<&str, usize> = HashMap::new();
    for choice in &choices {
        if let Advice::Use { cell, ground, rivals } = &choice.advice {
            let equals = rivals.iter().filter(|_| *ground == Ground::Tie);
            equals.chain([cell]).for_each(|cell| *served.entry(&cell.strategy).or_default() += 1);
        }
    }
    for choice in &mut choices {
        if let Advice::Use { cell, ground: Ground::Tie, rivals } = &mut choice.advice {
            for rival in rivals {
                if served[&*rival.strategy] > served[&*cell.strategy] {
                    std::mem::swap(rival, cell);
                }
            }
        }
    }
    choices
}

fn choose<'a>(report: &Report, case: Case, cells: Vec<&'a Cell>) -> Choice<'a> {
    let mut choice = Choice { case, cells, leader: None, advice: Advice::NoRival };
    let contenders = choice.contenders();
    if choice.cells.iter().filter(|cell| cell.speed().is_some()).count() < 2 {
        return choice;
    } else if contenders.is_empty() {
        return Choice { advice: Advice::NoneKeepsUp, ..choice };
    } else if !Figure::Speed.can_rank(&contenders) {
        return Choice { advice: Advice::TooFewTrials, ..choice };
    }
    choice.leader = best(&contenders).map(|(cell, ..)| cell);
    let options: Vec<_> = contenders.iter().copied().filter(|cell| can_be_had(report, cell)).collect();
    let top_speed = |cells: &[&Cell]| cells.iter().filter_map(|cell| cell.speed()).fold(0.0, f64::max);
    choice.advice = match best(&options) {
        Some((cell, ground, rivals)) if top_speed(&options) >= NEAR * top_speed(&contenders) => {
            Advice::Use { cell, ground, rivals }
        }
        far_behind => Advice::NothingNear(far_behind.map(|(cell, ..)| cell)),
    };
    choice
}

/// Applies the rule to cells of one case. Returns the best, the step that settled it, and its rivals at that step.
pub fn best<'a>(cells: &[&'a Cell]) -> Option<(&'a Cell, Ground, Vec<&'a Cell>)> {
    let first = cells.first()?;
    let mut level = cells.to_vec();
    for ground in [Ground::Speed, Ground::Fairness, Ground::Tail, Ground::Cpu] {
        let kept = match ground {
            Ground::Speed if first.case.rate.is_some() => level.clone(),
            Ground::Speed => front(&level, Figure::Speed),
            Ground::Fairness => fairest(&level),
            Ground::Tail => front(&level, first.tail()),
            _ => front(&level, Figure::Cpu),
        };
        if let [winner] = kept[..] {
            level.retain(|cell| cell.strategy != winner.strategy);
            return Some((winner, ground, level));
        }
        level = kept;
    }
    Some((level.remove(0), Ground::Tie, level))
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
