//! What `benches/` needs of the inside. Nothing here is promised to stay.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

pub use crate::stats::{fairness, geometric_mean, median};
use crate::{
    catalog::Catalog,
    game::{
        Gate,
        numbers::{
            rules::{self, Moves},
            simulate::Simulation,
        },
    },
    measure::os,
    report::Status,
    spec::{Case, Game, Seed, Work},
    strategy::{Closed, Lane, Polled, Port, Queue, queue::array, wait::Adaptive},
    sweep::{Failure, Games, Order},
};

/// Moves made, and the time that they took.
pub struct Timed(pub u64, pub Duration);

/// Confines this thread, and those that it starts, to one CPU.
pub fn use_one_cpu() -> Result<(), String> {
    os::pin_this_thread(&os::allowed_cpus()?[..1])
}

pub struct Played {
    pub moves_by_player: Vec<u64>,
    pub time: Duration,
}

/// A sweep's trial of one game, with default sampling and the ledger. `None` if it timed out.
pub fn play(strategy: &str, pin: &str, n: usize, t: u64, seed: u64, timeout: Duration) -> Option<Played> {
    let pin = pin.parse().expect("a way to pin");
    let order = Order {
        case: Case { game: Game::Numbers, n, t, work: Work::None, rate: None, pin, tables: 1 },
        strategy: Catalog::built_in().find(strategy).expect("a built-in strategy").clone(),
        sequence: Seed(seed),
        games: Games::Count(1),
        sample: 64,
        timeout,
    };
    match order.run(&AtomicBool::new(false)) {
        Ok(played) => Some(Played {
            time: Duration::from_nanos(played.trial.wall_ns),
            moves_by_player: played.trial.moves_by_player,
        }),
        Err(Failure::Cell { status: Status::TimedOut, abandoned: false, .. }) => None,
        Err(failure) => panic!("{strategy}: {failure:?}"),
    }
}

/// `play` on `array/adaptive`, unpinned.
pub fn trial(n: usize, t: u64, seed: u64) -> Timed {
    let played =
        play("array/adaptive", "none", n, t, seed, Duration::from_secs(60)).expect("a minute is enough");
    Timed(played.moves_by_player.iter().sum(), played.time)
}

/// The same game on the same strategy, with no sampling, tallies or audit.
pub fn bare_game(n: usize, t: u64, seed: u64) -> Timed {
    let setup = rules::setup(n);
    let lane = Polled::<_, Adaptive>::new(array::open(&setup), &setup);
    let discards: Vec<crossbeam::utils::CachePadded<AtomicU64>> =
        (0..n).map(|_| Default::default()).collect();
    let gate = Gate::new(n + 1);
    let play = |seat: usize| {
        let (mut port, table) = (lane.port(seat + 1), Moves::new(seat, n));
        let (mut moves, mut score, mut discarded) = (0, 0, 0);
        let _ = gate.pass();
        while let Some(made) = port.take().ok().and_then(|number| table.get(number)) {
            moves += 1;
            score += u64::from(made.score);
            if made.back == 0 {
                discarded += 1;
                // Relaxed: the dealer reads nothing else until it has joined this thread.
                discards[seat].store(discarded, Relaxed);
            } else if port.put(made.back.into()).is_err() {
                break;
            }
        }
        std::hint::black_box(score);
        moves
    };
    let deal = || -> Result<Duration, Closed> {
        let mut port = lane.port(0);
        gate.pass()?;
        let began = Instant::now();
        rules::deal(Seed(seed).child(0)).take(t as usize).try_for_each(|number| port.deal(number))?;
        port.await_end(&|| discards.iter().map(|count| count.load(Relaxed)).sum::<u64>() == t)?;
        Ok(began.elapsed())
    };
    std::thread::scope(|scope| {
        let players: Vec<_> = (0..n).map(|seat| scope.spawn(move || play(seat))).collect();
        let time = deal().expect("only the dealer closes the lane");
        lane.close();
        Timed(players.into_iter().map(|player| player.join().expect("no player panics")).sum(), time)
    })
}

/// The ceiling: one thread deals and plays every seat in turn on `ArrayQueue`, and never waits.
pub fn alone(n: usize, t: u64, seed: u64) -> Timed {
    let mut queue = array::open(&rules::setup(n))(0);
    let seats: Vec<_> = (0..n).map(|seat| Moves::new(seat, n)).collect();
    let mut deal = rules::deal(Seed(seed).child(0)).take(t as usize);
    let (mut moves, mut score) = (0, 0);
    let began = Instant::now();
    for number in deal.by_ref().take(n + 1) {
        let _ = queue.try_push(number);
    }
    for seat in seats.iter().cycle() {
        let Some(made) = queue.try_pop().and_then(|number| seat.get(number)) else { break };
        moves += 1;
        score += u64::from(made.score);
        if let Some(number) = if made.back == 0 { deal.next() } else { Some(made.back.into()) } {
            let _ = queue.try_push(number);
        }
    }
    std::hint::black_box(score);
    Timed(moves, began.elapsed())
}

/// What `croupier simulate` does, without the printing.
pub fn simulate(players: usize, numbers: u64, games: u64, jobs: usize, seed: u64) -> Timed {
    let began = Instant::now();
    let results =
        Simulation { players, numbers, games, seed: Seed(seed) }.run(jobs, &|_| ()).expect("the pool starts");
    Timed(results.moves, began.elapsed())
}
