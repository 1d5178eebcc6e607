//! Plays the harness's trials, and their bare counterparts, without its command line.

// Each bench uses only some of these.
#![allow(dead_code)]

use std::{
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use crossbeam_queue::ArrayQueue;
use croupier::internals::{DEFAULT_SAMPLE, TrialSize};
use croupier_core::{
    adapter::open_channel,
    catalog::Catalog,
    os,
    spec::{Seed, Size, Work},
    strategy::{queue::array::Array, wait::ADAPTIVE},
    threads::{Closed, Gate},
    trial::{CellSpec, Trial, TrialJob, TrialPlan},
    worker::{Context, Failure, Job, JobError},
    workload::{
        Case, Game,
        numbers::{
            rules::{self, Moves},
            seat::{self, Dealer, NoHooks},
            simulate::Simulation,
            tally::Tallies,
        },
        shared::SharedPolled,
    },
};

/// A count of moves, and the time that they took.
pub struct Throughput {
    pub moves: u64,
    pub time: Duration,
}

impl Throughput {
    pub fn moves_per_second(&self) -> f64 {
        self.moves as f64 / self.time.as_secs_f64()
    }
}

/// Confines this thread, and those that it starts, to one CPU.
pub fn use_one_cpu() -> anyhow::Result<()> {
    os::pin_this_thread(&os::allowed_cpus()?[..1])
}

/// Each player's moves in one game, and how long the game took.
pub struct GameResult {
    pub moves_by_player: Vec<u64>,
    pub time: Duration,
}

/// Plays one number game as a sweep's trial would, with default sampling and the ledger. Returns `None` if it
/// timed out.
pub fn play(strategy: &str, pin: &str, n: usize, t: u64, seed: u64, timeout: Duration) -> Option<GameResult> {
    let case = Case { pin: pin.parse().expect("a way to pin"), ..Case::new(Game::default(), n, t) };
    let trial = one_trial(strategy, case, seed, timeout)?;
    Some(GameResult { time: Duration::from_nanos(trial.wall_ns), moves_by_player: trial.moves_by_player })
}

/// Plays one trial of the logging service. Returns the cores in use, and the p99 of `queued` in nanoseconds.
pub fn logging(strategy: &str, t: u64, seed: u64) -> [f64; 2] {
    let stream = Case::new(Game::STREAM, 1, t);
    let case = Case {
        senders: Some(8),
        capacity: Some(Some(1_024)),
        payload: Some(Size::Inline(256)),
        rate: Some(200_000),
        burst: Some(100),
        ..stream
    };
    let trial = one_trial(strategy, case, seed, Duration::from_secs(60)).expect("a minute is enough");
    let figures =
        [trial.cpu_ns.map(|ns| ns as f64 / trial.wall_ns as f64), trial.p99_ns["queued"].map(|ns| ns as f64)];
    figures.map(|figure| figure.unwrap_or(f64::NAN))
}

fn one_trial(strategy: &str, case: Case, seed: u64, timeout: Duration) -> Option<Trial> {
    let spec = CellSpec { strategy: strategy.into(), case, may_reorder: false };
    let events = Some((case.game.cost)(&case).moves);
    let sample = TrialSize { games: 1, events_per_game: events }.sample(DEFAULT_SAMPLE);
    let plan = TrialPlan { sequence: Seed(seed), games: 1, sample, timeout };
    match TrialJob(spec, plan).run(&mut Context::new(&Catalog::built_in(), &AtomicBool::new(false))) {
        Ok(measured) => Some(measured.trial),
        Err(JobError::Queue { failure: Failure::TimedOut, abandoned: false, .. }) => None,
        Err(failure) => panic!("{strategy}: {failure:?}"),
    }
}

/// Calls `play` on `array/adaptive`, unpinned.
pub fn trial(n: usize, t: u64, seed: u64) -> Throughput {
    let game =
        play("array/adaptive", "none", n, t, seed, Duration::from_secs(60)).expect("a minute is enough");
    Throughput { moves: game.moves_by_player.iter().sum(), time: game.time }
}

/// Plays the same game as `trial` on the same strategy, but with no sampling, ledger or supervisor.
pub fn bare_game(n: usize, t: u64, seed: u64) -> Throughput {
    let layout = &Case::new(Game::default(), n, t).layouts()[0];
    let handles = open_channel::<Array, u32>(layout).expect("an array has every bounded shape");
    let lane = &SharedPolled::new(handles, layout, &ADAPTIVE, None);
    let tallies = &Tallies::new(n);
    let gate = &Gate::new(n + 1);
    let play = move |seat: usize| {
        let mut port = lane.typed_port(seat + 1);
        gate.pass()?;
        seat::play(seat, tallies, Work::None, &mut port, &mut NoHooks)
    };
    let deal = || -> Result<Duration, Closed> {
        let mut port = lane.typed_port(0);
        let mut dealer = Dealer::new(tallies, &port);
        gate.pass()?;
        let began = Instant::now();
        rules::deal(Seed(seed).child(0))
            .take(t as usize)
            .try_for_each(|number| dealer.deal(&mut port, number))?;
        dealer.await_end(&mut port)?;
        Ok(began.elapsed())
    };
    let time = std::thread::scope(|scope| {
        (0..n).for_each(|seat| drop(scope.spawn(move || play(seat))));
        deal().expect("only the dealer closes the lane")
    });
    Throughput { moves: tallies.0.iter().map(|tally| tally.seat().moves()).sum(), time }
}

/// Measures the upper bound on speed: one thread deals and plays every seat in turn on an `ArrayQueue`, and
/// never waits.
pub fn alone(n: usize, t: u64, seed: u64) -> Throughput {
    let queue = ArrayQueue::new(rules::most_in_play(n));
    let seats: Vec<_> = (0..n).map(|seat| Moves::new(seat, n)).collect();
    let mut deal = rules::deal(Seed(seed).child(0)).take(t as usize);
    let mut moves = 0;
    let mut score = 0;
    let began = Instant::now();
    for number in deal.by_ref().take(n + 1) {
        let _ = queue.push(number);
    }
    for seat in seats.iter().cycle() {
        let Some(made) = queue.pop().and_then(|number| seat.get(number)) else { break };
        moves += 1;
        score += u64::from(made.score);
        if let Some(number) = if made.back == 0 { deal.next() } else { Some(made.back.into()) } {
            let _ = queue.push(number);
        }
    }
    std::hint::black_box(score);
    Throughput { moves, time: began.elapsed() }
}

/// Does what `croupier simulate` does, without the printing.
pub fn simulate(players: usize, numbers: u64, games: u64, jobs: usize, seed: u64) -> Throughput {
    let began = Instant::now();
    let results =
        Simulation { players, numbers, games, seed: Seed(seed) }.run(jobs, &|_| ()).expect("the pool starts");
    Throughput { moves: results.moves, time: began.elapsed() }
}
