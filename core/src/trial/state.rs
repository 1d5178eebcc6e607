//! Holds the state of a running trial, into which each thread adds its measurements as it ends.

use std::sync::{
    Arc, Mutex, OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use super::{Measurements, TrialPlan};
use crate::{
    adapter::in_queue,
    clock::ThreadTime,
    measure::{Backlog, Meter, Metric, Sampler, WaitTracker, Watcher},
    os,
    spec::Seed,
    sync::unpoisoned,
    threads::{Gate, ThreadError},
    trial::Trial,
    workload::{Case, Lanes, Seeds, Table},
};

/// This many threads of a watched trial keep a track.
const MOST_TRACKS: usize = 128;

/// What is recorded of each thread, beyond what a timed trial measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Watching {
    Nothing,
    Waits,
    /// Its waits, and its track.
    Tracks,
    /// Nothing of a thread, but the most that the queue holds.
    Depth,
}

/// Shared by a trial's threads and its supervisor.
pub struct TrialState {
    pub case: Case,
    plan: TrialPlan,
    watching: Watching,
    pub tables: Vec<TableState>,
    pub gate: Gate,
    /// This count rises when a thread finishes its part, and again when it has added its measurements, so the
    /// supervisor can tell slow threads from stuck ones. Relaxed: it carries no data.
    departures: AtomicU64,
    /// Each table's queues are kept here so that `close` can reach them. The trial's own thread empties the
    /// list, so that no other thread drops a queue.
    lanes: Mutex<Vec<Arc<Lanes>>>,
    /// The first failure of any thread, with the seed of the game that its table was playing.
    pub failure: OnceLock<(ThreadError, Seed)>,
    measurements: Mutex<Measurements>,
    backlog: Mutex<Backlog>,
}

/// One table's workload, and when its timed span ended.
pub struct TableState {
    pub table: Box<dyn Table>,
    /// How many of the table's leading threads (see `Roles::leaders`) have finished, and when the latest did.
    finishing: Mutex<(usize, u64)>,
    pub ended_ns: OnceLock<u64>,
}

impl TrialState {
    pub fn new(case: Case, may_reorder: bool, plan: &TrialPlan, watching: Watching) -> TrialState {
        let step = case.tables as u64;
        let games = plan.games.div_ceil(step);
        let new_table = |first| TableState {
            table: (case.game.new_table)(
                case,
                Seeds { sequence: plan.sequence, first, step, games },
                may_reorder,
            ),
            finishing: Mutex::default(),
            ended_ns: OnceLock::new(),
        };
        let mut tables: Vec<_> = (0..step).map(new_table).collect();
        tables.iter_mut().filter(|_| watching == Watching::Depth).for_each(|state| state.table.watch_depth());
        TrialState {
            case,
            plan: *plan,
            watching,
            tables,
            gate: Gate::new(case.threads()),
            departures: 0.into(),
            lanes: Mutex::default(),
            failure: OnceLock::new(),
            measurements: Measurements {
                trial: Trial { games: games * step, ..Trial::default() },
                ..Measurements::default()
            }
            .into(),
            backlog: Backlog::over(case.schedule_ns(games * step).unwrap_or(0.0) as u64).into(),
        }
    }

    /// Tells every thread to leave, whether it is at the gate or waiting on a queue.
    pub fn close(&self) {
        self.gate.close();
        unpoisoned(self.lanes.lock()).iter().for_each(|lanes| lanes.close());
    }

    /// Keeps the next table's queues, so that `close` reaches them.
    pub fn add_lanes(&self, lanes: Lanes) {
        unpoisoned(self.lanes.lock()).push(Arc::new(lanes));
    }

    pub fn lanes_of(&self, table: usize) -> Arc<Lanes> {
        unpoisoned(self.lanes.lock())[table].clone()
    }

    /// Drops the queues on this thread, so that the supervisor never runs a queue's destructor.
    pub fn drop_lanes(&self) {
        let lanes = std::mem::take(&mut *unpoisoned(self.lanes.lock()));
        in_queue!(drop(lanes));
    }

    pub fn departures(&self) -> u64 {
        self.departures.load(Relaxed)
    }

    /// Returns the first table that is still playing.
    pub fn unfinished(&self) -> Option<&TableState> {
        self.tables.iter().find(|table| table.ended_ns.get().is_none())
    }

    /// Feeds each table's move counts to its `WaitTracker`. Returns the moves so far, over all tables.
    pub fn track_waits(&self, wait_trackers: &mut [WaitTracker]) -> u64 {
        if !self.gate.is_open() {
            return 0;
        }
        let mut moves = 0;
        for (TableState { table, ended_ns, .. }, tracker) in self.tables.iter().zip(wait_trackers) {
            let before = self.gate.clock.now();
            let counts = table.move_counts();
            let [before, after] = [before, self.gate.clock.now()].map(|ns| {
                ended_ns.get().map_or(ns, |&ended| ns.min(ended)).saturating_sub(self.gate.opened_ns())
            });
            tracker.look(before, &counts, after);
            moves += counts.iter().map(|count| count.moves).sum::<u64>();
        }
        moves
    }

    pub fn take_measurements(&self) -> Measurements {
        let mut measured = std::mem::take(&mut *unpoisoned(self.measurements.lock()));
        measured.trial.backlog_growth_ns = self.case.rate.and(unpoisoned(self.backlog.lock()).growth_ns());
        measured
    }

    /// Records that table `index` failed, unless another failed first, and calls the trial off.
    pub fn fail(&self, index: usize, error: &ThreadError) {
        self.failure.get_or_init(|| (error.clone(), self.tables[index].table.playing()));
        self.close();
    }

    pub fn meter(&self, index: usize, thread: usize) -> Meter {
        let seed = self.plan.sequence.child(u64::MAX / 2).child(index as u64).child(thread as u64);
        let metrics = self.tables[index].table.metrics(thread);
        let mut meter = Meter::new(self.gate.clock, Sampler::new(seed, self.plan.sample), metrics);
        meter.backlog = *unpoisoned(self.backlog.lock());
        meter
    }

    /// Records that a thread finished its part. The last of a table's leading threads ends its timed span.
    pub fn finish(&self, index: usize, thread: usize, at_ns: u64) {
        let TableState { finishing, ended_ns, .. } = &self.tables[index];
        let leaders = self.case.roles().leaders;
        // A table that was called off is left unfinished, so that the error can name the game it was playing.
        if thread < leaders && !self.gate.is_closed() {
            let (finished, latest_ns) = &mut *unpoisoned(finishing.lock());
            *finished += 1;
            *latest_ns = at_ns.max(*latest_ns);
            if *finished == leaders {
                ended_ns.get_or_init(|| *latest_ns);
            }
        }
        self.departures.fetch_add(1, Relaxed);
    }

    /// Adds one thread's measurements to the trial's.
    pub fn add_up(&self, index: usize, mut meter: Meter) {
        let ended_ns =
            self.tables[index].ended_ns.get().map_or(meter.ended_ns, |&ended| ended.min(meter.ended_ns));
        if let Some(ns) = meter.open_wait_ns.and_then(|began| ended_ns.checked_sub(began)) {
            meter.recorder.record(Metric::Take, ns);
        }

        unpoisoned(self.backlog.lock()).join(&meter.backlog);
        let latencies: Vec<_> = meter.recorder.latencies().collect();
        let Measurements { trial, latency, .. } = &mut *unpoisoned(self.measurements.lock());
        for (metric, histogram) in latencies {
            latency.entry(metric.name().into()).or_default().add(&histogram);
        }
        trial.behind_ns = trial.behind_ns.max(meter.behind_ns);
        trial.failed_polls += meter.failed_polls;
        self.departures.fetch_add(1, Relaxed);
    }

    /// Adds what the system tells of the calling thread. `switches` is its count when it began.
    pub fn add_usage(
        &self,
        cpu_ns: Option<u64>,
        thread_time: Option<ThreadTime>,
        switches: Option<os::Switches>,
    ) {
        let total = |switches: os::Switches| switches.voluntary + switches.involuntary;
        let switches =
            os::thread_switches().zip(switches).map(|(after, before)| total(after) - total(before));
        let trial = &mut unpoisoned(self.measurements.lock()).trial;
        add(&mut trial.cpu_ns, cpu_ns);
        add(&mut trial.thread_time, thread_time);
        add(&mut trial.context_switches, switches);
    }

    /// Makes a watcher for the calling thread, if this trial is watched.
    pub fn watcher(&self, index: usize, thread: usize) -> Option<Watcher> {
        let keeps_a_track =
            self.watching == Watching::Tracks && index * self.case.roles().threads + thread < MOST_TRACKS;
        matches!(self.watching, Watching::Waits | Watching::Tracks)
            .then(|| Watcher::new(self.gate.clock, keeps_a_track))?
    }

    pub fn add_watcher(&self, index: usize, thread: usize, watcher: Watcher) {
        let (waits, track) = watcher.finish();
        let seen = &mut unpoisoned(self.measurements.lock()).seen;
        seen.waits.add(&waits);
        if let Some(mut track) = track {
            track.name = (self.case.game.thread_name)(&self.case, thread);
            if self.case.tables > 1 {
                track.name += &format!(", table {}", index + 1);
            }
            seen.tracks.insert((index, thread), track);
        }
    }
}

fn add<T: Default + std::ops::Add<Output = T>>(sum: &mut Option<T>, more: Option<T>) {
    if let Some(more) = more {
        *sum = Some(sum.take().unwrap_or_default() + more);
    }
}
