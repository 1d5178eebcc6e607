//! Says how far a lead reaches: what is left of it once the threads have work to do for each move.

use anyhow::{Context, Result, ensure};
use croupier_core::{trial::Trial, workload::Case};
use serde::{Deserialize, Serialize};

use super::{
    Interval, Report,
    findings::widest_lead,
    paired::Figure,
    validation::{check_case, check_interval, check_trial},
};

/// A lead of less than this is too small for a program to feel.
pub const FELT_LEAD: f64 = 1.1;
/// The amounts of work that are tried, in turn.
const WORK_NS: [u64; 18] = [
    0, 20, 35, 70, 140, 280, 500, 1_000, 2_000, 4_000, 8_000, 16_000, 30_000, 60_000, 120_000, 250_000,
    500_000, 1_000_000,
];

/// The advised strategy against the next that can be had, with some busy work for each move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Reach {
    /// The case of the sweep, which has no work.
    pub case: Case,
    pub strategy: String,
    pub against: String,
    /// In a stream, it is done at both ends: equally, and with an eighth moved to either end, in turn.
    pub work_ns: u64,
    pub ratio: Interval,
    /// The T of these trials. It is less than the case's where the work would make a game very long.
    pub t: u64,
    pub trials: Vec<Trial>,
    pub against_trials: Vec<Trial>,
}

/// A point of the reach that has yet to be measured.
pub struct NextReach {
    pub case: Case,
    /// The advised one, and the next.
    pub strategies: [String; 2],
    pub work_ns: u64,
}

impl Reach {
    pub fn is_felt(&self) -> bool {
        self.ratio.estimate >= FELT_LEAD
    }

    pub(super) fn check(&self) -> Result<()> {
        check_case(&self.case)?;
        check_interval(self.ratio)?;
        self.trials.iter().chain(&self.against_trials).try_for_each(check_trial)?;
        let ratio = Figure::Speed
            .of_trials(&self.trials, &self.against_trials)
            .context("it has no pair of trials")?;
        ensure!(
            (ratio.estimate / self.ratio.estimate).ln().abs() < 1e-3,
            "its ratio does not fit its trials"
        );
        Ok(())
    }
}

impl Report {
    /// `None` once the lead is too small to feel, or if there is no lead to follow. The summaries must be up to date.
    pub fn next_reach(&self) -> Option<NextReach> {
        let Some(last) = self.reach.last() else {
            let [cell, next] = widest_lead(self)?;
            return Some(NextReach {
                case: cell.case,
                strategies: [cell, next].map(|cell| cell.strategy.clone()),
                work_ns: 0,
            });
        };
        let work_ns = WORK_NS.into_iter().find(|&ns| ns > last.work_ns && last.is_felt())?;
        Some(NextReach {
            case: last.case,
            strategies: [last.strategy.clone(), last.against.clone()],
            work_ns,
        })
    }

    /// The lead with no work, if its reach has been measured.
    pub(super) fn lead(&self) -> Option<f64> {
        Some(self.reach.first().filter(|_| self.complete || self.next_reach().is_none())?.ratio.estimate)
    }
}
