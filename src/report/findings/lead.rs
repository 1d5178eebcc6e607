//! Who leads one case.

use crate::{
    catalog::label,
    report::{Cell, paired::Figure},
    stats::centre,
};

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

impl<'a> Lead<'a> {
    fn of(front: &[&'a Cell], cells: &[&'a Cell]) -> Lead<'a> {
        match front {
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
            Lead::Unresolved | Lead::KeptUp => Vec::new(),
        }
    }
}

pub fn is_among(cell: &Cell, cells: &[&Cell]) -> bool {
    cells.iter().any(|other| other.strategy == cell.strategy)
}

pub fn sound<'a>(cells: &[&'a Cell]) -> Vec<&'a Cell> {
    cells.iter().copied().filter(|cell| cell.speed().is_some()).collect()
}

/// Those that could be recommended: with a speed, and not saturated.
pub fn contenders<'a>(cells: &[&'a Cell]) -> Vec<&'a Cell> {
    sound(cells).into_iter().filter(|cell| !cell.has_label(label::SATURATED)).collect()
}

/// The best cell and those that are not resolved from it, best first. One that lacks the figure is last.
pub fn front<'a>(cells: &[&'a Cell], figure: Figure) -> Vec<&'a Cell> {
    let cost = |cell: &Cell| match figure {
        Figure::Speed => Some(-cell.speed()?),
        _ => Some(centre(figure.logs(cell.sound_trials()))?.value),
    };
    let mut ranked: Vec<_> = cells.iter().map(|&cell| (cell, cost(cell).unwrap_or(f64::INFINITY))).collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    ranked.iter().map(|&(cell, _)| cell).filter(|cell| !figure.beats(ranked[0].0, cell)).collect()
}

/// On speed. `None` when fewer than two of the cells have one.
pub fn lead<'a>(cells: &[&'a Cell]) -> Option<Lead<'a>> {
    let sound = Some(sound(cells)).filter(|sound| sound.len() > 1)?;
    if sound[0].case.rate.is_some() && contenders(cells).len() == sound.len() {
        return Some(Lead::KeptUp);
    }
    Some(Lead::of(&front(&sound, Figure::Speed), &sound))
}

/// Who leads under a rate, among those that keep up.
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
    let [tail, cpu] =
        [first.tail(), Figure::Cpu].map(|figure| Lead::of(&front(&keeping_up, figure), &keeping_up));
    Some(match keeping_up.len() {
        1 => CostLead::OnlyOneKeepsUp(&first.strategy),
        count => CostLead::Among { tail, cpu, all_keep_up: count == sound },
    })
}

pub fn is_unfair(cell: &Cell) -> bool {
    cell.fairness.is_some_and(|fairness| fairness < FAIR)
}
