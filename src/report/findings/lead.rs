//! Finds which strategies lead one case. A difference is "resolved" if it is larger than the noise.

use crate::{
    catalog::label,
    report::{Cell, paired::Figure},
    stats::centre,
};

/// Below this fairness, a strategy owes its speed to starving some of the players.
pub const FAIR: f64 = 0.8;

/// A `Lead` says which strategies are the best in one case.
#[derive(Clone, Debug, PartialEq)]
pub enum Lead<'a> {
    /// This strategy beats every other by more than the noise.
    Winner(&'a str),
    /// These strategies tie with the best, and at least one other is behind them.
    Shared(Vec<&'a str>),
    /// All the strategies tie.
    Unresolved,
    /// Too few trials have the figure for any verdict.
    NotCompared,
    /// All the strategies kept up with the offered rate, so they have the same speed.
    KeptUp,
}

impl<'a> Lead<'a> {
    fn of(figure: Figure, cells: &[&'a Cell]) -> Lead<'a> {
        let front = &front(cells, figure)[..];
        match front {
            _ if !figure.can_rank(cells) => Lead::NotCompared,
            [winner] => Lead::Winner(&winner.strategy),
            _ if front.len() == cells.len() => Lead::Unresolved,
            _ => {
                let leaders = cells.iter().filter(|cell| is_among(cell, front));
                Lead::Shared(leaders.map(|cell| cell.strategy.as_str()).collect())
            }
        }
    }

    pub fn names(&self) -> Vec<&'a str> {
        match self {
            Lead::Winner(name) => vec![name],
            Lead::Shared(names) => names.clone(),
            Lead::Unresolved | Lead::NotCompared | Lead::KeptUp => Vec::new(),
        }
    }
}

pub fn is_among(cell: &Cell, cells: &[&Cell]) -> bool {
    cells.iter().any(|other| other.strategy == cell.strategy)
}

/// Returns the cells that have a speed.
pub fn sound<'a>(cells: &[&'a Cell]) -> Vec<&'a Cell> {
    cells.iter().copied().filter(|cell| cell.speed().is_some()).collect()
}

/// Returns the cells that could be recommended: those that have a speed and keep up with any rate.
pub fn contenders<'a>(cells: &[&'a Cell]) -> Vec<&'a Cell> {
    sound(cells).into_iter().filter(|cell| !cell.has_label(label::SATURATED)).collect()
}

/// Returns the best cell on `figure` and those that tie with it, best first. A cell that lacks the figure
/// ranks last.
pub fn front<'a>(cells: &[&'a Cell], figure: Figure) -> Vec<&'a Cell> {
    let cost = |cell: &Cell| match figure {
        Figure::Speed => Some(-cell.speed()?),
        _ => Some(centre(figure.logs(cell.sound_trials()))?.value),
    };
    let mut ranked: Vec<_> = cells.iter().map(|&cell| (cell, cost(cell).unwrap_or(f64::INFINITY))).collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    ranked.iter().map(|&(cell, _)| cell).filter(|cell| !figure.beats(ranked[0].0, cell)).collect()
}

/// Finds the leaders on speed. Returns `None` if fewer than two of the cells have a speed.
pub fn lead<'a>(cells: &[&'a Cell]) -> Option<Lead<'a>> {
    let sound = Some(sound(cells)).filter(|sound| sound.len() > 1)?;
    if sound[0].case.rate.is_some() && contenders(cells).len() == sound.len() {
        return Some(Lead::KeptUp);
    }
    Some(Lead::of(Figure::Speed, &sound))
}

/// A `CostLead` says which strategies have the lowest tail and CPU time, among those that keep up with a
/// rate.
#[derive(PartialEq)]
pub enum CostLead<'a> {
    OnlyOneKeepsUp(&'a str),
    Among { tail: Lead<'a>, cpu: Lead<'a>, all_keep_up: bool },
}

/// `None` without a rate, without two cells that have a speed, or if none keeps up.
pub fn cost_lead<'a>(cells: &[&'a Cell]) -> Option<CostLead<'a>> {
    let sound = sound(cells).len();
    let keeping_up = contenders(cells);
    let first = keeping_up.first().filter(|cell| cell.case.rate.is_some() && sound > 1)?;
    let [tail, cpu] = [first.tail(), Figure::Cpu].map(|figure| Lead::of(figure, &keeping_up));
    Some(match keeping_up.len() {
        1 => CostLead::OnlyOneKeepsUp(&first.strategy),
        count => CostLead::Among { tail, cpu, all_keep_up: count == sound },
    })
}

pub fn is_unfair(cell: &Cell) -> bool {
    cell.fairness.is_some_and(|fairness| fairness < FAIR)
}
