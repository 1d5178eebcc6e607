//! Builds reports with chosen figures, for tests that must not depend on a clock.

use croupier_core::{
    measure::{Host, Load},
    spec::{Pin, Seed, Work},
    strategy::name::queue_of,
    trial::Trial,
    workload::{Case, Game},
};

use super::{
    Cell, Report, Unplayable,
    description::{Description, Package, Recipe},
};
use crate::report::Plan;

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

pub fn stream(rate: Option<u64>) -> Case {
    let case = Case::new(Game::STREAM, 1, 100);
    Case { rate, senders: Some(8), capacity: Some(Some(1_024)), ..case }
}

/// A cell of eight trials that keep up with a rate.
pub fn paced(strategy: &str, p99_us: u64, cores: f64) -> Cell {
    let mut cell = cell(stream(Some(200_000)), strategy, &[0.2; 8]);
    for trial in &mut cell.trials {
        trial.cpu_ns = Some((cores * 1e9) as u64);
        trial.p99_ns.insert("end_to_end".into(), Some(p99_us * 1_000));
    }
    cell
}

/// A probe of three trials of 200 ms that keep up with the case's rate.
pub fn probe(strategy: &str, case: Case, p99_us: u64) -> Cell {
    let mut cell = Cell { case, ..paced(strategy, p99_us, 0.2) };
    cell.trials.truncate(3);
    cell.trials.iter_mut().for_each(|trial| trial.wall_ns = 200_000_000);
    cell
}

/// The baseline cannot play at N = 4, where `flume/recv` has this speed and `std/recv` has 2.
pub fn with_stand_in(speed: f64) -> Report {
    let cells = [
        (2, "std/recv", 2.0),
        (2, "flume/recv", 8.0),
        (2, "mutex/condvar", 1.0),
        (4, "std/recv", 2.0),
        (4, "flume/recv", speed),
    ];
    let mut report = report(cells.map(|(n, name, speed)| cell(case(n), name, &[speed; 10])).into());
    report.plan.strategies = ["mutex/condvar", "std/recv", "flume/recv"].map(String::from).into();
    report.unplayable =
        vec![Unplayable { strategy: "mutex/condvar".into(), why: "it is shy".into(), cases: vec![case(4)] }];
    report.summarise();
    report
}

/// `std` is the standard library's, `ring` our own, `mine` a plug-in, and any other queue a crate. Only
/// `kanal` has known faults.
pub fn described(cells: Vec<Cell>) -> Report {
    let mut report = report(cells);
    for cell in &report.cells {
        let queue = queue_of(&cell.strategy);
        let recipe = (!matches!(queue, "ring" | "mine")).then(|| Recipe {
            bounded: format!("{queue}::bounded(CAPACITY)"),
            unbounded: Some(format!("{queue}::unbounded()")),
            calls: "send and recv".into(),
            unbounded_calls: None,
            ends: None,
            try_send: None,
        });
        let name = if queue == "croupier" { "croupier-mpmc" } else { queue };
        let version = if queue == "kanal" { "0.1.1" } else { "1.2.3" };
        let package = Package { name: name.into(), version: version.into(), is_exact: true };
        let description = Description {
            queue: format!("all about {queue}"),
            wait: "it waits".into(),
            plugged_in: queue == "mine",
            package: (recipe.is_some() && queue != "std").then_some(package),
            recipe,
        };
        report.strategies.insert(cell.strategy.clone(), description);
    }
    report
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
        batch: vec![],
        flush: vec![],
        send_work: vec![],
        when_full: vec![],
        ends: vec![],
        runtime_threads: vec![],
        p99_ns: None,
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
    let host = Host {
        cores: 64,
        cpu_quota: None,
        profile: "release".into(),
        clock_ns: 30,
        clock_resolution_ns: Some(30),
        ..Host::detect()
    };
    let plan = Plan { game: cells.first().map_or(Game::default(), |cell| cell.case.game), ..plan() };
    let mut report = Report { complete: true, cells, ..Report::new(plan, host) };
    report.summarise();
    report
}
