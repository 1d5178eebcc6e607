//! Estimates the time and memory that a plan will take, before anything runs.

use anyhow::{Result, anyhow, bail};
use croupier_core::{
    os,
    spec::{Pin, Size, Work, duration},
    strategy::{
        name::WaitKind,
        wait::{SPIN, Sleeps},
    },
    workload::{Case, Cost},
};

use super::{
    length::{fewest_games, probe_ns},
    probes::{FIRST_SHARE, probe_games, usual_trials},
    settling::SHORTEST_LONG_NS,
    warm_up::{LONGEST_WARM_UP, TRIAL_LENGTH, TrialSize, games_for_bursts, scheduled_games},
};
use crate::report::Plan;

/// Returns the least time that a game can take, however fast the queue, because of its work or its rate.
fn paced_ns(case: &Case) -> f64 {
    case.least_game_ns().max(case.gap_ns().unwrap_or(0.0) * case.t as f64)
}

fn games_per_table(plan: &Plan, case: &Case) -> f64 {
    plan.games.unwrap_or(1).div_ceil(case.tables as u64) as f64
}

/// Returns the least time that a trial can take, however fast the queue.
pub fn least_trial_ns(plan: &Plan, case: &Case) -> f64 {
    let games = plan.games.or(scheduled_games(case)).unwrap_or(1).next_multiple_of(case.tables as u64);
    case.schedule_ns(games).unwrap_or(0.0).max(case.least_game_ns() * games_per_table(plan, case))
}

/// Returns the most memory that a trial's queues could take. Without `--games`, a backlog is little more than
/// the fewest games that a trial has, or one game if the receivers can keep up.
fn queued_bytes(plan: &Plan, case: &Case) -> f64 {
    let piles_up = plan.games.is_none() && (case.rate.is_none() || case.exceeds_its_work());
    let games = match piles_up {
        true => fewest_games(plan, case, f64::INFINITY).div_ceil(case.tables as u64) as f64,
        false => plan.games.unwrap_or(games_for_bursts(case)).div_ceil(case.tables as u64) as f64,
    };
    bytes_for(case, games)
}

/// The most games that a trial may be lengthened to, where all of its items could be queued at once.
pub fn most_games_in_memory(case: &Case) -> u64 {
    let room = os::memory_limit().map_or(u64::MAX, |limit| limit.bytes / 4).min(1 << 29);
    let bytes_a_game = bytes_for(case, 2.0) - bytes_for(case, 1.0);
    let fits_when_full = bytes_for(case, f64::INFINITY) <= room as f64;
    if fits_when_full { u64::MAX } else { (room as f64 / bytes_a_game) as u64 }
}

/// The most memory that the queues take if each table plays this many games.
fn bytes_for(case: &Case, games: f64) -> f64 {
    /// The bytes beside each payload: a slot's stamp if it is inline, or else an allocation's header and
    /// pointer.
    const INLINE_EXTRA: f64 = 8.0;
    const HEAP_EXTRA: f64 = 48.0;
    let sent = case.t as f64 * games;
    let lane = |capacity: Option<usize>| {
        let slots = capacity.map_or(sent, |capacity| capacity as f64);
        match case.size() {
            Size::Inline(bytes) => slots * (bytes as f64 + INLINE_EXTRA),
            Size::Heap(bytes) => slots * HEAP_EXTRA + slots.min(sent) * bytes as f64,
        }
    };
    let holds_backlog = (case.game.cost)(case).hand_overs < case.t as f64;
    let layouts = case.layouts().into_iter().filter(|layout| holds_backlog || layout.capacity.is_some());
    let in_hand = if case.batch > 1 { case.roles().threads as f64 * lane(Some(case.batch)) } else { 0.0 };
    (layouts.map(|layout| lane(layout.capacity)).sum::<f64>() + in_hand) * case.tables as f64
}

/// Refuses a plan that cannot work here.
pub fn check(plan: &Plan) -> Result<()> {
    const GIB: f64 = (1u64 << 30) as f64;
    plan.check_limits()?;
    if plan.pin.iter().any(|&pin| pin != Pin::None) {
        os::allowed_cpus().map_err(|cause| anyhow!("{cause}; use --pin none"))?;
    }
    let room = os::memory_bytes().map_or(4.0 * GIB, |bytes| bytes as f64 / 2.0);
    let (room, allowance) = match os::memory_limit().filter(|limit| (limit.bytes as f64) < room) {
        Some(limit) => (limit.bytes as f64, limit.to_string()),
        None => (room, format!("a sweep may use {:.1} GiB of this machine's memory", room / GIB)),
    };
    for case in plan.cases() {
        let ns = least_trial_ns(plan, &case);
        if ns > plan.timeout_ns as f64 {
            bail!(
                "at {case} the {} of one trial would take about {}, over the timeout of {}; lower -t, --burst or --games, or raise --timeout",
                if case.least_game_ns() < paced_ns(&case) {
                    "schedule"
                } else if !case.flush.is_none() {
                    "flushes"
                } else if matches!(case.work, Work::Sleep { .. }) {
                    "sleeps"
                } else {
                    "work"
                },
                duration::rounded(ns),
                duration::spell(plan.timeout_ns)
            );
        }
        if queued_bytes(plan, &case) > room {
            bail!(
                "at {case} the queue could grow to {:.1} GiB, and {allowance}; lower -t, --games, --capacity or --payload",
                queued_bytes(plan, &case) / GIB
            );
        }
    }
    Ok(())
}

/// Whether threads that never give up their core would outnumber the cores.
pub fn spins_on_too_few_cores(strategy: &str, threads: usize, cores: usize) -> bool {
    WaitKind::of(strategy) == Some(WaitKind::Polled(&SPIN)) && threads > cores
}

/// A rough time for one game at full speed, from typical costs of a move.
fn flood_game_ns(case: &Case, strategy: &str, cores: usize) -> f64 {
    const POLLED_MOVE_NS: f64 = 100.0;
    const BLOCKING_MOVE_NS: f64 = 1_000.0;
    const TIME_SLICE_NS: f64 = 3e6;

    let Cost { moves, at_once, is_serial, hand_overs, .. } = (case.game.cost)(case);
    let crowding = (case.tables as f64 / cores as f64).max(1.0);
    let blocks = match WaitKind::of(strategy) {
        Some(WaitKind::Polled(policy)) => policy.sleeps == Sleeps::Often,
        _ => true,
    };
    let move_ns = if blocks { BLOCKING_MOVE_NS } else { POLLED_MOVE_NS } * if is_serial { 10.0 } else { 1.0 };
    let busy_ns = match case.work {
        Work::Busy { ns } => ns as f64 / at_once.min(cores.div_ceil(case.tables)) as f64,
        _ => 0.0,
    };
    let work_ns = 1e9 * (case.t as f64) * case.tables as f64 / case.likely_highest_rate();
    let mut game_ns = (moves * (move_ns + busy_ns) * crowding).max(work_ns);
    if spins_on_too_few_cores(strategy, case.threads() + case.busy, cores) {
        // With no other core to play on, each hand-over waits for every thread's slice.
        let hand_overs = if is_serial || cores == 1 { hand_overs } else { 1.0 };
        game_ns += hand_overs * TIME_SLICE_NS * case.threads() as f64 / cores as f64;
    }
    game_ns
}

/// A rough time for all of a cell's trials, or for a whole search.
pub fn cell_ns(plan: &Plan, case: &Case, strategy: &str, cores: usize) -> f64 {
    const THREAD_START_NS: f64 = 60e3;

    let flood_game_ns = flood_game_ns(case, strategy, cores);
    let full_speed = 1e9 * case.t as f64 * case.tables as f64 / flood_game_ns;
    let game_ns = flood_game_ns.max(paced_ns(case));
    let fill_ns = TRIAL_LENGTH.as_nanos() as f64;
    let trial_ns = match plan.games {
        Some(_) => game_ns * games_per_table(plan, case),
        None => {
            let usual = TrialSize { games: (fill_ns / game_ns).ceil() as u64, events_per_game: None };
            let fill_ns = fill_ns * usual.suited_to(case, cores).games as f64 / usual.games as f64;
            fill_ns.max(game_ns * fewest_games(plan, case, full_speed).div_ceil(case.tables as u64) as f64)
        }
    };
    let trial_ns = trial_ns.max(least_trial_ns(plan, case));
    let longest_ns = LONGEST_WARM_UP.as_nanos() as f64;
    let warm_up_ns = if game_ns > longest_ns { longest_ns } else { 2.0 * game_ns.max(fill_ns) };
    // A trial that starts and ends with an empty queue has two more flushes than its items need.
    let overhead_ns = THREAD_START_NS * case.threads() as f64 + 2.0 * case.flush.ns as f64;
    let watched_ns =
        if trial_ns > longest_ns { trial_ns.min(game_ns.max(longest_ns)) } else { 3.0 * trial_ns };
    let timeout_ns = plan.timeout_ns as f64;
    let timed_ns = if plan.searches() {
        let probe = case.at_rate(Some((FIRST_SHARE * full_speed).max(1.0) as u64));
        let schedule_ns = probe.schedule_ns(probe_games(plan, &probe, full_speed)).unwrap_or(0.0);
        let trials = usual_trials(plan, probe_ns(plan, &probe, full_speed));
        // About every third trial is the first of its probe, which is also watched.
        trial_ns + trials * (schedule_ns + overhead_ns + (overhead_ns + 4.0 * fill_ns) / 3.0)
    } else if trial_ns > timeout_ns {
        timeout_ns
    } else {
        f64::from(plan.trials) * (trial_ns + overhead_ns)
    };
    let settles = case.rate.is_none() && !plan.searches() && plan.games.is_none() && trial_ns < 1e9;
    let settling_ns =
        if settles { 1.5 * (SHORTEST_LONG_NS as f64).max(4.0 * trial_ns) / plan.t.len() as f64 } else { 0.0 };
    warm_up_ns + settling_ns + watched_ns.min(timeout_ns) + timed_ns
}
