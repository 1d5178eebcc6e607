//! One trial, from its threads' side: they are started, gathered at a gate, and add up what they measured.

use std::{
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
};

use super::{CellSpec, Measured, TrialPlan, placement};
use crate::{
    catalog::Fit,
    measure::{Meter, Metric, Sampler, WaitTracker, os},
    spec::{Pin, Seed},
    strategy::blame::in_queue,
    sync::unpoisoned,
    threads::{Gate, STACK_BYTES, ThreadError, catch_panic, refused, run_table},
    trial::Trial,
    workload::{Case, Lanes, Seeds, Table},
};

/// What a trial's threads and its supervisor share.
pub struct Stage {
    case: Case,
    plan: TrialPlan,
    pub tables: Vec<Staged>,
    pub gate: Gate,
    /// Rises as threads finish, and again as they leave. Relaxed: it carries no data.
    gone: AtomicU64,
    /// Here only to be closed. The trial's own thread empties it, so no other drops a queue.
    lanes: Mutex<Vec<Arc<Lanes>>>,
    pub failure: OnceLock<(ThreadError, Seed)>,
    played: Mutex<Measured>,
}

pub struct Staged {
    pub table: Box<dyn Table>,
    /// How many leaders have finished, and when the latest did.
    finishing: Mutex<(usize, u64)>,
    pub ended_ns: OnceLock<u64>,
}

impl Stage {
    pub fn new(&CellSpec { case, may_reorder, .. }: &CellSpec, plan: &TrialPlan) -> Stage {
        let step = case.tables as u64;
        let games = plan.games.div_ceil(step);
        let set = |first| Staged {
            table: (case.game.new_table)(
                case,
                Seeds { sequence: plan.sequence, first, step, games },
                may_reorder,
            ),
            finishing: Mutex::default(),
            ended_ns: OnceLock::new(),
        };
        Stage {
            case,
            plan: *plan,
            tables: (0..step).map(set).collect(),
            gate: Gate::new(case.threads()),
            gone: 0.into(),
            lanes: Mutex::default(),
            failure: OnceLock::new(),
            played: Measured {
                trial: Trial { games: games * step, ..Trial::default() },
                ..Measured::default()
            }
            .into(),
        }
    }

    pub fn close(&self) {
        self.gate.close();
        unpoisoned(self.lanes.lock()).iter().for_each(|lanes| lanes.close());
    }

    pub fn gone(&self) -> u64 {
        self.gone.load(Relaxed)
    }

    pub fn unfinished(&self) -> Option<&Staged> {
        self.tables.iter().find(|staged| staged.ended_ns.get().is_none())
    }

    /// Looks for waits at every table, and gives the moves so far.
    pub fn look(&self, standstills: &mut [WaitTracker]) -> u64 {
        if !self.gate.is_open() {
            return 0;
        }
        let mut moves = 0;
        for (Staged { table, ended_ns, .. }, standstills) in self.tables.iter().zip(standstills) {
            let before = self.gate.clock.now();
            let counts = table.move_counts();
            let [before, after] = [before, self.gate.clock.now()].map(|ns| {
                ended_ns.get().map_or(ns, |&ended| ns.min(ended)).saturating_sub(self.gate.opened_ns())
            });
            standstills.look(before, &counts, after);
            moves += counts.iter().map(|count| count.moves).sum::<u64>();
        }
        moves
    }

    pub fn take_played(&self) -> Measured {
        std::mem::take(&mut *unpoisoned(self.played.lock()))
    }

    pub fn play(self: &Arc<Stage>, fit: &Fit) -> Result<(), ThreadError> {
        let play = || {
            #[cfg(feature = "tokio")]
            if let crate::catalog::Opener::Tasks(open) = fit.flavour.opener {
                let open =
                    |_| open(self.case.size(), &self.case.layouts(), fit.room == crate::catalog::Room::Held);
                return super::tasks::play(
                    self,
                    self.case,
                    &self.tables.iter().map(open).collect::<Result<Vec<_>, _>>()?,
                );
            }
            self.play_on_threads(fit)
        };
        let played = catch_panic(&mut || beside_busy_threads(self.case.busy, &play));
        let lanes = std::mem::take(&mut *unpoisoned(self.lanes.lock()));
        in_queue!(drop(lanes));
        played
    }

    fn play_on_threads(&self, fit: &Fit) -> Result<(), ThreadError> {
        let allowed = match self.case.pin {
            Pin::None => os::allowed_cpus().unwrap_or_default(),
            _ => os::allowed_cpus().map_err(ThreadError::Refused)?,
        };
        for _ in &self.tables {
            let lanes = fit.open(&self.case)?;
            unpoisoned(self.lanes.lock()).push(Arc::new(lanes));
        }
        // A whole table is one task, with the pool's thread as its first. A broadcast, unlike a
        // parallel iterator, is sure to run them all at once.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.tables.len()).stack_size(STACK_BYTES);
        let play_table = |context: rayon::BroadcastContext| {
            let index = context.index();
            let lanes = unpoisoned(self.lanes.lock())[index].clone();
            let fail = |error: &ThreadError| self.fail(index, error);
            let part = |thread| {
                if let Some(cpus) = placement::cpus(&self.case, &allowed, index, thread) {
                    os::pin_this_thread(cpus).map_err(ThreadError::Refused)?;
                } else if self.case.threads() <= allowed.len() {
                    // Each starts on a core of its own, and is then free. Two that started on one
                    // could share it for a whole trial, with another core idle.
                    let own = allowed[index * self.case.roles().threads + thread];
                    os::pin_this_thread([own])
                        .and_then(|()| os::pin_this_thread(&allowed))
                        .map_err(ThreadError::Refused)?;
                }
                // Counting switches reads a file, so it stays out of the timed span.
                let mut meter = self.meter(index, thread);
                let switches = os::thread_switches();
                let part = self.tables[index].table.part(thread, &mut meter);
                let result = lanes.play(part, &self.case, thread, &self.gate, &mut meter, &fail);
                self.finish(index, thread, meter.ended_ns);
                self.add_up(index, meter);
                self.add_switches(switches);
                result
            };
            // A failure has reached `self.failure` by then.
            let _ = run_table(self.case.roles().threads, &part, &fail);
        };
        let played = pool.build_scoped(|thread| thread.run(), |pool| drop(pool.broadcast(play_table)));
        played.map_err(|error| refused("a table's first thread", error))
    }

    pub fn fail(&self, index: usize, error: &ThreadError) {
        self.failure.get_or_init(|| (error.clone(), self.tables[index].table.playing()));
        self.close();
    }

    pub fn meter(&self, index: usize, thread: usize) -> Meter {
        let seed = self.plan.sequence.child(u64::MAX / 2).child(index as u64).child(thread as u64);
        Meter::new(
            self.gate.clock,
            Sampler::new(seed, self.plan.sample),
            self.tables[index].table.metrics(thread),
        )
    }

    pub fn finish(&self, index: usize, thread: usize, at_ns: u64) {
        let Staged { finishing, ended_ns, .. } = &self.tables[index];
        let leaders = self.case.roles().leaders;
        // A table that was called off never ends, so that it can be named.
        if thread < leaders && !self.gate.is_closed() {
            let (finished, latest_ns) = &mut *unpoisoned(finishing.lock());
            *finished = *finished + 1;
            *latest_ns = at_ns.max(*latest_ns);
            if *finished == leaders {
                ended_ns.get_or_init(|| *latest_ns);
            }
        }
        self.gone.fetch_add(1, Relaxed);
    }

    pub fn add_up(&self, index: usize, mut meter: Meter) {
        let ended_ns =
            self.tables[index].ended_ns.get().map_or(meter.ended_ns, |&ended| ended.min(meter.ended_ns));
        if let Some(ns) = meter.open_wait_ns.and_then(|began| ended_ns.checked_sub(began)) {
            meter.recorder.record(Metric::Take, ns);
        }

        let latencies: Vec<_> = meter.recorder.latencies().collect();
        let Measured { trial, latency } = &mut *unpoisoned(self.played.lock());
        for (metric, histogram) in latencies {
            latency.entry(metric.name().into()).or_default().add(&histogram);
        }
        trial.behind_ns = trial.behind_ns.max(meter.behind_ns);
        trial.failed_polls += meter.failed_polls;
        add(&mut trial.cpu_ns, meter.cpu_ns);
        self.gone.fetch_add(1, Relaxed);
    }

    #[cfg(feature = "tokio")]
    pub fn add_cpu(&self, cpu_ns: Option<u64>) {
        add(&mut unpoisoned(self.played.lock()).trial.cpu_ns, cpu_ns);
    }

    /// `before` is this thread's count when it began.
    pub fn add_switches(&self, before: Option<u64>) {
        let switches = os::thread_switches().zip(before).map(|(after, before)| after - before);
        add(&mut unpoisoned(self.played.lock()).trial.context_switches, switches);
    }
}

fn add(sum: &mut Option<u64>, more: Option<u64>) {
    if let Some(more) = more {
        *sum.get_or_insert(0) += more;
    }
}

/// Runs `play` while `count` threads only burn CPU, as other programs would.
fn beside_busy_threads(count: usize, play: &dyn Fn() -> Result<(), ThreadError>) -> Result<(), ThreadError> {
    // Relaxed: it carries no data.
    let is_over = AtomicBool::new(false);
    let gate = Gate::new(count + 1);
    thread::scope(|scope| {
        let burn = || {
            let _ = gate.pass();
            // With no spin hint, which would tell a hypervisor that this thread is only waiting.
            while !is_over.load(Relaxed) {
                std::hint::black_box(());
            }
        };
        let start = |_| {
            thread::Builder::new()
                .name("busy".into())
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, burn)
                .map(drop)
        };
        let started = (0..count).try_for_each(start).map_err(|error| refused("a busy thread", error));
        let played = started.and_then(|()| Ok(gate.pass()?)).and_then(|()| catch_panic(&mut || play()));
        gate.close();
        is_over.store(true, Relaxed);
        played
    })
}
