//! Says which strategies won in which cases. Cases with the same finding share a sentence.

use super::{
    CellsByCase, MOST_REGIMES, TAKING_TURNS, fairness_of,
    lead::{CostLead, Lead, cost_lead, is_unfair, lead},
};
use crate::{
    report::{Cell, regions::placed},
    text::{counted, listed},
    workload::Case,
};

/// An `UnfairLead` names the leaders of a case that starved some players, and the fastest strategy that did
/// not.
#[derive(PartialEq)]
struct UnfairLead<'a> {
    leaders: Vec<&'a str>,
    is_sole: bool,
    fastest_fair: Option<&'a str>,
}

impl<'a> UnfairLead<'a> {
    fn of(lead: &Lead<'a>, cells: &[&'a Cell]) -> Option<UnfairLead<'a>> {
        let mut leaders = lead.names();
        let is_sole = leaders.len() == 1;
        leaders.retain(|name| cells.iter().any(|cell| cell.strategy == *name && is_unfair(cell)));
        let fair =
            cells.iter().filter(|cell| !is_unfair(cell)).filter_map(|cell| Some((cell, cell.speed()?)));
        let fastest_fair = fair.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(cell, _)| cell.strategy.as_str());
        (!leaders.is_empty()).then_some(UnfairLead { leaders, is_sole, fastest_fair })
    }

    fn clause(&self, groups: &CellsByCase, cases: &[Case]) -> String {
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

/// A `CaseFinding` is what there is to say of one case: who leads on speed or, under a rate, on cost.
#[derive(PartialEq)]
enum CaseFinding<'a> {
    Speed { lead: Lead<'a>, unfair: Option<UnfairLead<'a>>, taking_turns: Vec<&'a str> },
    Cost(CostLead<'a>),
}

impl<'a> CaseFinding<'a> {
    fn of(cells: &[&'a Cell], judges_costs: bool) -> Option<CaseFinding<'a>> {
        cost_lead(cells).filter(|_| judges_costs).map(CaseFinding::Cost).or_else(|| {
            let lead = lead(cells)?;
            let mut taking_turns = lead.names();
            taking_turns.retain(|name| cells.iter().any(|cell| cell.strategy == *name && cell.takes_turns()));
            Some(CaseFinding::Speed { unfair: UnfairLead::of(&lead, cells), lead, taking_turns })
        })
    }

    fn clause(self, groups: &CellsByCase, cases: &[Case]) -> String {
        match self {
            CaseFinding::Speed { lead, unfair, taking_turns } => {
                let mut clause = match lead {
                    Lead::Winner(name) => format!("{name} is the fastest"),
                    Lead::Shared(names) => {
                        format!("{} lead, with no winner resolved among them", listed(names, 5))
                    }
                    Lead::Unresolved => "no difference is resolved".into(),
                    Lead::NotCompared => "there are too few trials to rank the strategies".into(),
                    Lead::KeptUp => {
                        "every strategy keeps up, so only latency and CPU time tell them apart".into()
                    }
                };
                clause.extend(unfair.map(|unfair| unfair.clause(groups, cases)));
                if !taking_turns.is_empty() {
                    clause += &format!(". The speed of {} came from {TAKING_TURNS}", listed(taking_turns, 5));
                }
                clause
            }
            CaseFinding::Cost(CostLead::OnlyOneKeepsUp(name)) => format!("only {name} keeps up"),
            CaseFinding::Cost(CostLead::Among { tail, cpu, all_keep_up }) => {
                let lowest = |lead: Lead, what: &str| match &lead.names()[..] {
                    [] if lead == Lead::NotCompared => {
                        format!("the {what} was not compared, as too few trials measured it")
                    }
                    [] => format!("no difference in {what} is resolved"),
                    [name] => format!("{name} has the lowest {what}"),
                    names => format!("{} share the lowest {what}", listed(names, 5)),
                };
                let among =
                    if all_keep_up { "every strategy keeps up:" } else { "among those that keep up," };
                format!("{among} {}, and {}", lowest(tail, "p99 of end_to_end"), lowest(cpu, "CPU time"))
            }
        }
    }
}

pub fn all(groups: &CellsByCase, judges_costs: bool) -> Vec<String> {
    let mut regimes: Vec<(_, Vec<Case>)> = Vec::new();
    for (case, cells) in groups {
        let Some(lead) = CaseFinding::of(cells, judges_costs) else { continue };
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
    regimes.sort_by_key(|(finding, _)| !matches!(finding, CaseFinding::Cost(_)));
    let all: Vec<_> = groups.iter().map(|(case, _)| *case).collect();
    let sentence =
        |(finding, cases): (CaseFinding, Vec<Case>)| placed(&cases, &all, &finding.clause(groups, &cases));
    let rest = (left_out > 0).then(|| format!("Others lead in {}.", counted(left_out, "more case")));
    regimes.into_iter().map(sentence).chain(rest).collect()
}
