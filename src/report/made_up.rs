//! Reports with chosen figures, for tests that need no clock.

use super::{Cell, Report, Trial};
use crate::{
    measure::{Host, Load},
    plan::Plan,
    spec::{Pin, Seed, Work},
    workload::{Case, Game},
};

pub fn case(n: usize) -> Case {
    Case::new(Game::default(), n, 100)
}

/// A cell with a one-second trial for each speed, in million moves a second.
pub fn cell(case: Case, strategy: &str, speeds: &[f64]) -> Cell {
    let trial = |(repetition, speed): (u32, &f64)| Trial {
        repetition,
        games: 1,
        moves: (speed * 1e6) as u64,
        wall_ns: 1_000_000_000,
        cpu_ns: Some(2_000_000_000),
        moves_by_player: vec![(speed * 1e6) as u64 / case.n as u64; case.n],
        ..Trial::default()
    };
    Cell { trials: (0..).zip(speeds).map(trial).collect(), ..Cell::new(case, strategy.into()) }
}

/// A trial of 20 ms on two CPUs, of which other programs took this many.
pub fn load(others: f64) -> Load {
    Load { span_ns: 20_000_000, cpus: 2, others_ns: (others * 20e6) as i64, ..Load::default() }
}

pub fn loaded(mut cell: Cell, load: Load) -> Cell {
    cell.trials.iter_mut().for_each(|trial| trial.load = Some(load));
    cell
}

pub fn plan() -> Plan {
    Plan {
        seed: Seed(7),
        game: Game::default(),
        n: vec![4],
        t: vec![100],
        work: vec![Work::None],
        rate: vec![None],
        pin: vec![Pin::None],
        tables: vec![1],
        senders: vec![],
        capacity: vec![],
        payload: vec![],
        burst: vec![],
        busy: vec![],
        strategies: vec!["array/adaptive".into(), "mutex/condvar".into()],
        baseline: "mutex/condvar".into(),
        allow_reorder: Vec::new(),
        trials: 6,
        games: None,
        sample: 64,
        timeout_ns: 60_000_000_000,
        shard: None,
    }
}

pub fn report(cells: Vec<Cell>) -> Report {
    let host = Host { cores: 64, cpu_quota: None, profile: "release".into(), clock_ns: 30, ..Host::detect() };
    let mut report = Report { complete: true, cells, ..Report::new(plan(), host) };
    report.summarise();
    report
}
