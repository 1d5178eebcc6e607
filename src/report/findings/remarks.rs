//! Words what a reader should know before following the advice.

use std::collections::BTreeSet;

use croupier_core::text::{counted, listed};

use super::{
    Choice, Versus,
    choice::{best, can_be_had, front, is_ours, is_unfair, keeps_up},
    times,
};
use crate::report::{Cell, Label, Report, paired::Figure};

/// Under a rate, a strategy with less than this share of the advised one's CPU time or p99 is worth naming.
const MUCH_CHEAPER: f64 = 0.6;

/// Some other cell of a case, and the cell that is advised there.
type Pair<'a> = (&'a Cell, &'a Cell);

pub fn all(report: &Report, choices: &[Choice]) -> Vec<String> {
    if !report.complete {
        return Vec::new();
    }
    let remarks = Remarks { report, choices };
    [
        remarks.unfairness(),
        remarks.best_by_others(),
        remarks.leader_out_of_reach(),
        remarks.reordering(),
        remarks.thriftiest(|_| Figure::Cpu, "the least CPU"),
        remarks.thriftiest(Cell::tail, "the lowest latency"),
        remarks.tie_breaks(),
        remarks.uncompared_tail(),
        remarks.taking_turns(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

struct Remarks<'a> {
    report: &'a Report,
    choices: &'a [Choice<'a>],
}

impl<'a> Remarks<'a> {
    /// Pairs the advised cell of each case with the cell that `other` finds among the contenders there, if any.
    fn pairs(&self, other: impl Fn(&Choice<'a>, &'a Cell) -> Option<&'a Cell>) -> Vec<Pair<'a>> {
        let pair = |choice: &Choice<'a>| Some((other(choice, choice.advised()?)?, choice.advised()?));
        self.choices.iter().filter_map(pair).collect()
    }

    fn options(&self, choice: &Choice<'a>, suits: impl Fn(&Cell) -> bool) -> Vec<&'a Cell> {
        choice.contenders().into_iter().filter(|cell| can_be_had(self.report, cell) && suits(cell)).collect()
    }

    /// ` in 3 cases`, or nothing if that is all of them.
    fn how_often(&self, count: usize) -> String {
        if count < self.choices.len() { format!(" in {}", counted(count, "case")) } else { String::new() }
    }

    /// Says how the first cells of `pairs` compare with the advised ones.
    fn gap(&self, pairs: &[Pair]) -> Option<String> {
        let (first, _) = pairs.first()?;
        let figures = match first.case.rate {
            None => vec![(Figure::Speed, "speed")],
            Some(_) => vec![(first.tail(), "p99"), (Figure::Cpu, "CPU")],
        };
        let phrase = |(figure, noun): (Figure, &str)| {
            Some(format!("{} the {noun}", times(Versus::of(figure, pairs.iter().copied())?.times)))
        };
        let gaps = listed(figures.into_iter().filter_map(phrase), 2);
        (!gaps.is_empty()).then(|| format!("{gaps} of the advised choice"))
    }

    fn tie_breaks(&self) -> Option<String> {
        let tied =
            self.choices.iter().filter_map(Choice::pick).filter(|pick| !pick.equals.is_empty()).count();
        // The answer explains a lone case.
        (tied > 0 && self.choices.len() > 1).then(|| {
            "A tie goes to a crate with no known fault, and not to ours. Then fairness decides, then p99 latency, then CPU time.".into()
        })
    }

    fn reordering(&self) -> Option<String> {
        let pairs = self.pairs(|_, cell| cell.has_label(Label::Reorders).then_some(cell));
        (!pairs.is_empty()).then(|| {
            let often = self.how_often(pairs.len());
            format!("The advised choice keeps no order{often}: even one sender's items may overtake each other in {}.", names(&pairs))
        })
    }

    fn uncompared_tail(&self) -> Option<String> {
        let pairs = self.pairs(|choice, cell| (!cell.tail().can_rank(&choice.contenders())).then_some(cell));
        pairs.first().filter(|(cell, _)| cell.case.rate.is_some()).map(|_| {
            let often = self.how_often(pairs.len());
            format!("The p99 latency was not compared{often}, as too few trials had the 1,000 samples that it takes; raise -t.")
        })
    }

    fn leader_out_of_reach(&self) -> Option<String> {
        let beats = |leader: &Cell, cell: &Cell| match cell.case.rate {
            None => Figure::Speed.beats(leader, cell),
            Some(_) => cell.tail().beats(leader, cell),
        };
        let pairs = self.pairs(|choice, cell| {
            choice.leader.filter(|leader| !can_be_had(self.report, leader) && beats(leader, cell))
        });
        let gap = self.gap(&pairs)?;
        Some(format!(
            "The leader{} is not available: {}, with {gap}.",
            self.how_often(pairs.len()),
            names(&pairs)
        ))
    }

    fn best_by_others(&self) -> Option<String> {
        let about = |cell: &Cell| self.report.strategies.get(&cell.strategy);
        let is_ours = |cell: &Cell| is_ours(self.report, cell);
        let is_by_others =
            |cell: &Cell| !is_ours(cell) && about(cell).is_some_and(|about| about.recipe.is_some());
        self.choices.iter().filter_map(Choice::advised).find(|cell| is_ours(cell))?;
        let pairs = self.pairs(|choice, cell| {
            best(self.report, &self.options(choice, is_by_others)).filter(|_| is_ours(cell))
        });
        Some(match self.gap(&pairs) {
            Some(gap) => format!("The best that we did not write is {}, with {gap}.", names(&pairs)),
            None => "This sweep has no crate by others to set beside ours.".into(),
        })
    }

    /// Under a rate, names a strategy that has much less of one cost than the advised one.
    fn thriftiest(&self, cost: fn(&Cell) -> Figure, aim: &str) -> Option<String> {
        let pairs = self.pairs(|choice, cell| {
            let least = *front(&self.options(choice, |_| choice.case.rate.is_some()), cost(cell)).first()?;
            let saves_much = cost(cell).times(least, cell)?.estimate < MUCH_CHEAPER;
            (saves_much && cost(cell).beats(least, cell)).then_some(least)
        });
        let gap = self.gap(&pairs)?;
        Some(format!("For {aim}{}, use {}: {gap}.", self.how_often(pairs.len()), names(&pairs)))
    }

    fn unfairness(&self) -> Option<String> {
        let unfair = self.pairs(|_, cell| is_unfair(cell).then_some(cell));
        let fairness = unfair.iter().filter_map(|(cell, _)| cell.fairness).reduce(f64::min)?;
        let taker = self.report.plan.game.words.taker;
        let fair = self.pairs(|choice, cell| {
            best(self.report, &self.options(choice, |cell| !is_unfair(cell))).filter(|_| is_unfair(cell))
        });
        let instead = self
            .gap(&fair)
            .map(|gap| format!(" The best fair one that you can get is {}, with {gap}.", names(&fair)));
        Some(format!(
            "The advised choice is unfair{}: some {taker}s get far more work than others (fairness down to {fairness:.2}).{}",
            self.how_often(unfair.len()),
            instead.unwrap_or_default()
        ))
    }

    fn taking_turns(&self) -> Option<String> {
        let winners =
            self.choices.iter().flat_map(|choice| choice.leader.into_iter().chain(choice.advised()));
        let in_turns: Vec<_> =
            winners.filter(|cell| keeps_up(cell) && cell.takes_turns()).map(|cell| (cell, cell)).collect();
        (!in_turns.is_empty()).then(|| {
            format!("Some of the speed of {} involves no contention: senders and receivers took turns to fill and drain the queue.", names(&in_turns))
        })
    }
}

/// Names the commonest strategy among the first cells of `pairs`.
fn names(pairs: &[Pair]) -> String {
    let count = |name: &&String| pairs.iter().filter(|(cell, _)| cell.strategy == **name).count();
    let names: BTreeSet<_> = pairs.iter().map(|(cell, _)| &cell.strategy).collect();
    let commonest = names.iter().copied().max_by_key(count).cloned().unwrap_or_default();
    if names.len() > 1 { format!("mostly {commonest}") } else { commonest }
}
