//! What a plan will take, worked out before anything runs.

use std::time::Duration;

use super::{schedule::LONGEST_WARM_UP, trial::FILL};
use crate::{
    game::numbers::rules::{HIGHEST, expected_cost},
    measure::os,
    spec::{Case, Game, Pin, Plan, Work, duration, wait_of},
};

/// The longest that a healthy table goes without a move.
pub fn longest_lull(case: &Case) -> Duration {
    Duration::from_nanos(case.work.hold_ns(HIGHEST) + gap_ns(case) as u64)
}

/// The time between one table's scheduled numbers.
fn gap_ns(case: &Case) -> f64 {
    case.rate.map_or(0.0, |rate| 1e9 * case.tables as f64 / rate as f64)
}

/// The least that a game can take, however fast the queue.
fn paced_ns(case: &Case) -> f64 {
    sleeps_ns(case).max(gap_ns(case) * case.t as f64)
}

/// A drawn card matches the one held about 3 times in 51.
const TURNS_A_ROUND: f64 = 17.0;
const MIDDLE_RANK: u32 = 7;

fn moves_a_game(case: &Case) -> f64 {
    case.t as f64 * if case.game == Game::Cards { TURNS_A_ROUND } else { expected_cost(case.n, |_| 1.0) }
}

fn games_a_table(plan: &Plan, case: &Case) -> f64 {
    plan.games.unwrap_or(1).div_ceil(case.tables as u64) as f64
}

/// What a game's sleeps alone take, on average, if no player is ever idle.
fn sleeps_ns(case: &Case) -> f64 {
    let Work::Sleep { .. } = case.work else { return 0.0 };
    if case.game == Game::Cards {
        return moves_a_game(case) * case.work.hold_ns(MIDDLE_RANK) as f64;
    }
    let a_number = expected_cost(case.n, |number| case.work.hold_ns(number) as f64);
    a_number * (case.t as f64 / case.n as f64).max(1.0)
}

/// Refuses a plan that cannot work here.
pub fn check(plan: &Plan) -> Result<(), String> {
    plan.check_limits()?;
    if plan.pin.iter().any(|&pin| pin != Pin::None) {
        os::allowed_cpus().map_err(|cause| format!("{cause}; use --pin none"))?;
    }
    for case in plan.cases() {
        let ns = paced_ns(&case) * games_a_table(plan, &case);
        if ns > plan.timeout_ns as f64 {
            return Err(format!(
                "at {case} the {} of one trial would take about {}, over the timeout of {}; lower -t or --games, or raise --timeout",
                if sleeps_ns(&case) < paced_ns(&case) { "schedule" } else { "sleeps" },
                duration::rounded(ns),
                duration::spell(plan.timeout_ns)
            ));
        }
    }
    Ok(())
}

/// Whether threads that never give up their core would outnumber the cores.
pub fn spins_on_too_few_cores(strategy: &str, threads: usize, cores: usize) -> bool {
    wait_of(strategy) == "spin" && threads > cores
}

/// A rough time for all of a cell's trials, from typical costs of a move.
pub fn cell_ns(plan: &Plan, case: &Case, strategy: &str, cores: usize) -> f64 {
    const POLLED_MOVE_NS: f64 = 100.0;
    const BLOCKING_MOVE_NS: f64 = 1_000.0;
    const TIME_SLICE_NS: f64 = 3e6;
    const THREAD_START_NS: f64 = 60e3;
    let moves = moves_a_game(case);
    // In the card game one player moves at a time, and every move is a hand-over.
    let (at_once, dearer) = if case.game == Game::Cards { (1, 10.0) } else { (case.n, 1.0) };
    let crowding = (case.tables as f64 / cores as f64).max(1.0);
    let move_ns = if matches!(wait_of(strategy), "park" | "condvar" | "recv") {
        BLOCKING_MOVE_NS
    } else {
        POLLED_MOVE_NS
    };
    let busy_ns = match case.work {
        Work::Busy { ns } => ns as f64 / at_once.min(cores.div_ceil(case.tables)) as f64,
        _ => 0.0,
    };
    let mut game_ns = (moves * (move_ns * dearer + busy_ns) * crowding).max(paced_ns(case));
    if spins_on_too_few_cores(strategy, case.threads(), cores) {
        // With no other core to play on, each refill of the queue waits for every thread's slice.
        let refills = match case.game {
            Game::Cards => moves / 2.0,
            Game::Numbers if cores == 1 => case.t as f64 / (case.n + 1) as f64,
            Game::Numbers => 1.0,
        };
        game_ns += refills * TIME_SLICE_NS * case.threads() as f64 / cores as f64;
    }
    let fill_ns = FILL.as_nanos() as f64;
    let trial_ns =
        if plan.games.is_some() { game_ns * games_a_table(plan, case) } else { game_ns.max(fill_ns) };
    let longest_ns = LONGEST_WARM_UP.as_nanos() as f64;
    let warm_up_ns = if game_ns > longest_ns { longest_ns } else { 2.0 * game_ns.max(fill_ns) };
    let timeout_ns = plan.timeout_ns as f64;
    let start_ns = THREAD_START_NS * case.threads() as f64;
    warm_up_ns
        + if trial_ns > timeout_ns { timeout_ns } else { f64::from(plan.trials) * (trial_ns + start_ns) }
}
