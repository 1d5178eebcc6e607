//! Chooses the lead whose reach is measured, and words what was found.

use croupier_core::{spec::duration::spell, strategy::name::Callers};

use super::{
    Choice,
    choice::{self, can_be_had},
    times,
};
use crate::report::{
    Cell, Interval, Report, Verdict,
    paired::Figure,
    reach::Reach,
    regions::{label, swept},
};

/// A lead of under 10% is said not to matter only if its whole interval is below this.
const SURELY_SMALL: f64 = 1.25;
/// A lead is given as one figure only if its whole interval is within this factor of it.
const PRECISE: f64 = 1.2;

/// The advised cell and the fastest other that can be had, in the flood where the one leads the other most.
pub fn widest_lead<'a>(report: &'a Report) -> Option<[&'a Cell; 2]> {
    let groups = Callers::ALL.into_iter().flat_map(|callers| report.by_case_of(callers));
    let floods = groups.filter(|(case, _)| case.is_a_flood() && !case.drops()).collect();
    let lead = |choice: &Choice<'a>| {
        let advised = choice.advised()?;
        let others = choice
            .contenders()
            .into_iter()
            .filter(|cell| cell.strategy != advised.strategy && can_be_had(report, cell));
        let leads =
            others.filter_map(|cell| Some((Figure::Speed.times(advised, cell)?.estimate, [advised, cell])));
        leads.min_by(|a, b| a.0.total_cmp(&b.0))
    };
    choice::all(report, floods)
        .iter()
        .filter_map(lead)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, cells)| cells)
}

/// Nothing if the reach was not measured in one of these cases.
pub fn sentences(report: &Report, choices: &[Choice]) -> Vec<String> {
    let is_here = |first: &&Reach| {
        choices.iter().any(|choice| choice.case == first.case && choice.cell(&first.strategy).is_some())
    };
    let Some((first, last)) =
        report.reach.first().filter(is_here).zip(report.reach.last()).filter(|_| report.complete)
    else {
        return Vec::new();
    };
    let Reach { case, strategy, against, .. } = first;
    let place = match swept(&choices.iter().map(|choice| choice.case).collect::<Vec<_>>()) {
        axes if axes.is_empty() => String::new(),
        axes => format!(" at {}, where the lead is widest", label(case, &axes)),
    };
    let opening = format!("Next to {strategy} comes {against}{place}.");
    let lead = |reach: &Reach| format!("{} at {}", size(reach.ratio), spell(reach.work_ns));
    let (a_move, alone) = (case.game.words.a_move, size(first.ratio));
    let ends = if case.senders.is_some() { " at both ends" } else { "" };
    let end = if last.is_felt() {
        format!("still {}", lead(last))
    } else {
        format!("under 10% from {}", spell(last.work_ns))
    };
    let reach = match &report.reach[..] {
        [_] if last.is_felt() => format!("The lead is {alone} with no work."),
        [_] => "Played again, the lead is under 10% even with no work.".into(),
        [_, _] => format!("The lead is {alone} with no work, and {end} for each {a_move}{ends}."),
        all => format!(
            "The lead is {alone} with no work, {} for each {a_move}{ends}, and {end}.",
            lead(&all[all.len() / 2])
        ),
    };
    let verdict = (report.reach.len() > 1 && !last.is_felt()).then(|| match last.ratio.verdict() {
        Verdict::Slower => format!("With that much work, {against} is the faster."),
        _ if last.ratio.high > Some(SURELY_SMALL) => {
            "With that much work, any lead is lost in the noise.".into()
        }
        _ => "With that much work, the choice between them does not matter.".into(),
    });
    [opening, reach].into_iter().chain(verdict).collect()
}

/// A lead can turn on which end is the slower, and a program then gets one end of the interval and not its middle.
fn size(lead: Interval) -> String {
    match lead.ends() {
        Some((low, high)) if PRECISE * low < lead.estimate || high > PRECISE * lead.estimate => {
            let range = format!("{} to {}", times(low), times(high));
            if low < 1.0 { format!("unclear ({range})") } else { range }
        }
        _ => times(lead.estimate),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_that_a_program_may_miss_by_a_fifth_is_given_as_a_range() {
        let size = |low, estimate, high| size(Interval { estimate, low: Some(low), high: Some(high) });
        assert_eq!(
            [size(1.7, 2.0, 2.3), size(1.6, 2.0, 2.3), size(1.7, 2.0, 2.5)],
            ["2.0x", "1.6x to 2.3x", "1.7x to 2.5x"]
        );
        assert_eq!(size(0.76, 1.2, 1.7), "unclear (0.76x to 1.7x)");
    }
}
