//! Works out a sweep's findings: what to use, by how much it wins, and why the others lose.
//!
//! They are for a reader who has seen none of our docs. No sentence has over `MOST_WORDS`, and none lists cases.

mod answer;
mod causes;
mod choice;
mod credit;
mod faults;
mod loads;
mod memory;
mod ranking;
mod reach;
mod recipe;
mod remarks;
pub mod sizing;
#[cfg(test)]
mod tests;

pub use choice::{Advice, Choice};
pub use loads::lost;
pub use ranking::Standing;
pub use reach::widest_lead;
pub use recipe::{recipe, source};

use croupier_core::{spec::number::factor, strategy::name::Callers};

use super::{Cell, Interval, Report, Verdict, paired::Figure};
use crate::stats::geometric_mean;

const MOST_WORDS: usize = 25;

/// Covers one kind of caller, in the cases that ran at a fixed rate or in those that ran at full speed.
pub struct Findings<'a> {
    pub callers: Callers,
    pub is_paced: bool,
    /// A few sentences.
    pub answer: Vec<String>,
    /// How far its lead reaches, and the answers to what the options asked.
    pub sequel: Vec<String>,
    /// The bugs that are known in these strategies' crates.
    pub faults: Vec<String>,
    /// What the standings' ratios are taken against.
    pub baseline: &'a str,
    /// Best first.
    pub standings: Vec<Standing<'a>>,
    /// One for each case.
    pub choices: Vec<Choice<'a>>,
    /// Which strategies take much memory.
    pub memory: Vec<String>,
    /// What qualifies the answer.
    pub remarks: Vec<String>,
    /// Why each loser loses.
    pub causes: Vec<String>,
}

/// For each kind of caller, the findings at a fixed rate and then those at full speed, as far as the report has such cases.
pub fn all(report: &Report) -> Vec<Findings<'_>> {
    let findings = |(callers, is_paced): (Callers, bool)| {
        let mut groups = report.by_case_of(callers);
        groups.retain(|(case, _)| case.rate.is_some() == is_paced);
        let choices = choice::all(report, groups);
        let baseline = ranking::baseline(report, &choices)?;
        let standings = ranking::standings(report, &choices, baseline);
        let mut causes = causes::all(report, &choices, &standings);
        causes.extend(credit::queue_or_wait(&choices, baseline));
        Some(Findings {
            callers,
            is_paced,
            answer: answer::sentences(report, &choices, baseline),
            sequel: [
                reach::sentences(report, &choices),
                loads::sentences(report, &choices),
                memory::of_the_advised(&choices),
            ]
            .concat(),
            memory: memory::where_large(&choices),
            faults: faults::sentences(
                report,
                choices.iter().filter_map(Choice::advised).map(|cell| &*cell.strategy),
                standings.iter().map(|standing| standing.strategy),
            ),
            remarks: remarks::all(report, &choices),
            baseline,
            standings,
            choices,
            causes,
        })
    };
    Callers::ALL
        .into_iter()
        .flat_map(|callers| [(callers, true), (callers, false)])
        .filter_map(findings)
        .collect()
}

/// Says how to write each strategy that `findings` advise.
pub fn recipes(report: &Report, findings: &[Findings]) -> Vec<String> {
    recipe::all(report, findings.iter().flat_map(|findings| &findings.choices).filter_map(Choice::advised))
}

/// Compares one strategy's figure with another's, over some cases.
#[derive(Clone, Copy)]
struct Versus {
    /// The geometric mean of the ratios.
    times: f64,
    /// It is a tie in every case.
    is_a_tie: bool,
    /// No case shows a difference, and some are too noisy to show a tie.
    is_unsettled: bool,
}

impl Versus {
    fn of<'a>(figure: Figure, pairs: impl IntoIterator<Item = (&'a Cell, &'a Cell)>) -> Option<Versus> {
        let ratios: Vec<_> =
            pairs.into_iter().filter_map(|(cell, other)| figure.times(cell, other)).collect();
        let is_a_tie = ratios.iter().all(Interval::is_a_tie);
        Some(Versus {
            times: geometric_mean(&ratios.iter().map(|times| times.estimate).collect::<Vec<_>>())?,
            is_a_tie,
            is_unsettled: !is_a_tie && ratios.iter().all(|times| times.verdict() == Verdict::Unresolved),
        })
    }
}

/// A ratio as a sentence gives it: `4.2x`, or `0.87x`.
fn times(ratio: f64) -> String {
    match ratio {
        9.95.. => format!("{ratio:.0}x"),
        1.5.. => format!("{ratio:.1}x"),
        _ => factor(ratio) + "x",
    }
}

/// The first of `sentences` that is short enough, or else the last.
fn first_that_fits(sentences: impl IntoIterator<Item = String>) -> String {
    let mut last = String::new();
    for sentence in sentences {
        last = sentence;
        if last.split_whitespace().count() <= MOST_WORDS {
            break;
        }
    }
    last
}
