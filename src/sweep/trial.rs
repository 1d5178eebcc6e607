//! One trial: its threads are created, gathered at a gate, timed, and summed up.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use super::{
    forecast, placement,
    supervisor::{Alarm, STALL, Watch, Watched},
    table::{self, Table},
};
use crate::{
    catalog::{Lanes, Strategy},
    game::{
        Gate, Lineup, Sampler, Shift, Stop,
        pulse::Standstills,
        threads::{STACK_BYTES, refused, run_table, unwound},
    },
    measure::{Latency, Metric, os},
    report::{Status, Trial},
    spec::{Case, Pin, Seed, duration},
    strategy::blame::in_queue,
    sync::unpoisoned,
};

/// A trial plays enough games to last this long, unless told how many.
pub const FILL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub enum Games {
    /// As many as `FILL` allows.
    Fill,
    /// This many, rounded up so that every table plays as many.
    Count(u64),
}

#[derive(Clone)]
pub struct Order {
    pub case: Case,
    pub strategy: Strategy,
    /// Its children are the games' seeds.
    pub sequence: Seed,
    pub games: Games,
    pub sample: u64,
    pub timeout: Duration,
}

#[derive(Default)]
pub struct Played {
    pub trial: Trial,
    pub latency: BTreeMap<&'static str, Latency>,
}

#[derive(Clone, Debug)]
pub enum Failure {
    Cell {
        status: Status,
        reason: String,
        /// A thread is still running, and would spoil any later timing.
        abandoned: bool,
    },
    Interrupted,
    Refused(String),
}

/// What a trial's threads and its supervisor share.
struct Room {
    tables: Vec<Box<dyn Table>>,
    gate: Gate,
    /// When each table's dealer finished.
    ended_ns: Vec<OnceLock<u64>>,
    /// Threads that have left. Relaxed: it carries no data.
    gone: AtomicU64,
    /// Here only to be closed. The trial's own thread empties it, so no other drops a queue.
    lanes: Mutex<Vec<Arc<dyn Lanes>>>,
    failure: OnceLock<(Stop, Seed)>,
    played: Mutex<Played>,
}

impl Order {
    pub fn run(&self, interrupt: &AtomicBool) -> Result<Played, Failure> {
        // Only once more, so that a machine which is always that slow still gets its figure.
        match self.attempt(interrupt) {
            (Ok(_) | Err(Failure::Cell { status: Status::TimedOut, abandoned: false, .. }), true) => {
                let mut played = self.attempt(interrupt).0?;
                played.trial.replayed = true;
                Ok(played)
            }
            (outcome, _) => outcome,
        }
    }

    /// The outcome, and whether the process was suspended meanwhile.
    fn attempt(&self, interrupt: &AtomicBool) -> (Result<Played, Failure>, bool) {
        let room = Arc::new(Room::new(self));
        let standstills =
            RefCell::new(room.tables.iter().map(|_| Standstills::new(self.case.n)).collect::<Vec<_>>());
        let gone = || room.gone.load(Relaxed);
        let watch = Watch {
            progress: &|| room.gate.progress() + room.look(&mut standstills.borrow_mut()) + gone(),
            leaving: &gone,
            close: &|| room.close(),
            is_playing: &|| room.gate.is_open() && room.unfinished().is_some(),
            timeout: self.timeout,
            lull: forecast::longest_lull(&self.case),
            interrupt,
        };
        let job = (self.clone(), room.clone());
        let Watched { result, alarm, was_suspended } = watch.run(move || {
            let played = unwound(|| job.1.play(&job.0));
            let lanes = std::mem::take(&mut *unpoisoned(job.1.lanes.lock()));
            in_queue(|| drop(lanes));
            played
        });
        let abandoned = result.is_none();
        let failed = |status, cause: String, seed: Seed| {
            let stuck = if abandoned { ", and a thread could not be stopped" } else { "" };
            Err(Failure::Cell { status, reason: format!("{cause}{stuck} (game seed {seed})"), abandoned })
        };
        let playing = room.unfinished().unwrap_or(&*room.tables[0]).playing();
        let failure =
            room.failure.get().cloned().or(result.and_then(Result::err).map(|stop| (stop, playing)));
        let played = room.sum_up(&mut standstills.borrow_mut());
        let too_long = || format!("a trial took over {}", duration::spell(self.timeout.as_nanos() as u64));
        let outcome = match (failure, alarm) {
            (Some((Stop::Fault(cause), seed)), _) => failed(Status::FailedAudit, cause, seed),
            (Some((Stop::Refused(cause) | Stop::Output(_, cause), _)), _) => Err(Failure::Refused(cause)),
            (_, Some(Alarm::Interrupted)) => Err(Failure::Interrupted),
            (_, Some(Alarm::Stalled)) => failed(Status::Stalled, format!("no move for {STALL:?}"), playing),
            (_, Some(Alarm::TimedOut)) => failed(Status::TimedOut, too_long(), playing),
            // The supervisor looks only now and then.
            _ if Duration::from_nanos(played.trial.wall_ns) > self.timeout => {
                failed(Status::TimedOut, too_long(), playing)
            }
            _ => Ok(played),
        };
        (outcome, was_suspended)
    }
}

impl Room {
    fn new(order: &Order) -> Room {
        let step = order.case.tables as u64;
        let (games, fill_ns) = match order.games {
            Games::Fill => (u64::MAX, Some(FILL.as_nanos() as u64)),
            Games::Count(games) => (games.div_ceil(step), None),
        };
        let set =
            |first| table::set(order.case, Lineup { sequence: order.sequence, first, step, games, fill_ns });
        Room {
            tables: (0..step).map(set).collect(),
            gate: Gate::new(order.case.threads()),
            ended_ns: (0..step).map(|_| OnceLock::new()).collect(),
            gone: 0.into(),
            lanes: Mutex::default(),
            failure: OnceLock::new(),
            played: Mutex::default(),
        }
    }

    fn close(&self) {
        self.gate.close();
        unpoisoned(self.lanes.lock()).iter().for_each(|lanes| lanes.close());
    }

    fn unfinished(&self) -> Option<&dyn Table> {
        self.ended_ns.iter().position(|ended| ended.get().is_none()).map(|index| &*self.tables[index])
    }

    /// Looks for waits at every table, and gives the moves so far.
    fn look(&self, standstills: &mut [Standstills]) -> u64 {
        if !self.gate.is_open() {
            return 0;
        }
        let mut moves = 0;
        for ((table, ended), standstills) in self.tables.iter().zip(&self.ended_ns).zip(standstills) {
            let before = self.gate.clock.now();
            let pulses = table.pulses();
            let [before, after] = [before, self.gate.clock.now()].map(|ns| {
                ended.get().map_or(ns, |&ended| ns.min(ended)).saturating_sub(self.gate.opened_ns())
            });
            standstills.look(before, &pulses, after);
            moves += pulses.iter().map(|pulse| pulse.moves).sum::<u64>();
        }
        moves
    }

    fn play(&self, order: &Order) -> Result<(), Stop> {
        let allowed = match order.case.pin {
            Pin::None => Vec::new(),
            _ => os::allowed_cpus().map_err(Stop::Refused)?,
        };
        let all_lanes: Vec<_> =
            self.tables.iter().map(|table| (order.strategy.open)(&table.setups())).collect();
        unpoisoned(self.lanes.lock()).clone_from(&all_lanes);
        // A whole table is one task, with the pool's thread as its dealer. A broadcast, unlike a
        // parallel iterator, is sure to run them all at once.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.tables.len()).stack_size(STACK_BYTES);
        let play_table = |context: rayon::BroadcastContext| {
            let index = context.index();
            let (table, lanes) = (&*self.tables[index], &*all_lanes[index]);
            let part = |thread| {
                if let Some(cpus) = placement::cpus(&order.case, &allowed, index, thread) {
                    os::pin_this_thread(cpus).map_err(Stop::Refused)?;
                }
                let seed = order.sequence.child(u64::MAX / 2).child(index as u64).child(thread as u64);
                let mut shift =
                    Shift::new(self.gate.clock, Sampler::new(seed, order.sample), table.metrics(thread));
                let result = table.play(lanes, thread, &self.gate, &mut shift);
                if thread == 0 && result.is_ok() {
                    self.ended_ns[index].get_or_init(|| shift.ended_ns);
                    // At once, or idle players would go on running up CPU time.
                    lanes.close();
                }
                let open_wait = shift.open_wait_ns.zip(self.ended_ns[index].get());
                if let Some(ns) = open_wait.and_then(|(began, ended)| ended.checked_sub(began)) {
                    shift.recorder.record(Metric::Take, ns);
                }
                self.add(&shift);
                self.gone.fetch_add(1, Relaxed);
                result
            };
            let close = |failure: Option<&Stop>| {
                if let Some(stop) = failure {
                    self.failure.get_or_init(|| (stop.clone(), table.playing()));
                    self.close();
                }
                lanes.close();
            };
            // A failure has reached `self.failure` through `close`.
            let _ = run_table(order.case.n, &part, &close);
        };
        let played = pool.build_scoped(|thread| thread.run(), |pool| drop(pool.broadcast(play_table)));
        played.map_err(|error| refused("a dealer's thread", error))
    }

    fn add(&self, shift: &Shift) {
        let latencies: Vec<_> = shift.recorder.latencies().collect();
        let Played { trial, latency } = &mut *unpoisoned(self.played.lock());
        for (metric, histogram) in latencies {
            latency.entry(metric.name()).or_default().add(&histogram);
        }
        trial.games += shift.games;
        trial.dealt_sum += shift.dealt_sum;
        trial.behind_ns = trial.behind_ns.max(shift.behind_ns);
        trial.failed_polls += shift.failed_polls;
        if let Some(usage) = shift.usage {
            *trial.cpu_ns.get_or_insert(0) += usage.cpu_ns;
            *trial.context_switches.get_or_insert(0) += usage.context_switches;
        }
    }

    fn sum_up(&self, standstills: &mut [Standstills]) -> Played {
        let Played { mut trial, latency } = std::mem::take(&mut *unpoisoned(self.played.lock()));
        let ended = self.ended_ns.iter().filter_map(OnceLock::get).max();
        trial.wall_ns = ended.map_or(0, |ended| ended.saturating_sub(self.gate.opened_ns())).max(1);
        self.look(standstills);
        let sampled = latency.get(Metric::Take.name()).and_then(|take| take.max);
        let longest = standstills.iter().map(|table| table.longest_ns).chain(sampled).max();
        trial.longest_wait_ns = longest.map(|ns| ns.min(trial.wall_ns));
        for table in &self.tables {
            let totals = table.totals();
            trial.score_sum += totals.score;
            trial.misses += totals.misses;
            trial.moves_by_player.extend(table.pulses().iter().map(|pulse| pulse.moves));
        }
        trial.moves = trial.moves_by_player.iter().sum();
        trial.p99_ns = latency.iter().map(|(&name, histogram)| (name.into(), histogram.p99)).collect();
        Played { trial, latency }
    }
}
