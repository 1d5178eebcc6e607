//! Playing one scenario over and over. Its threads outlast the lives, and start each together from a
//! spinning gate, since new threads for each life would seldom overlap.

use std::{
    collections::BTreeSet,
    hint::spin_loop,
    pin::{Pin, pin},
    sync::{
        Arc, Mutex, RwLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
        mpsc::{
            RecvTimeoutError, {self},
        },
    },
    task::{Context, Waker},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{
    finding::{Fault, Kind, Note, Order},
    hang::{Standstill, diagnose},
    judge::judge,
    life::Life,
    party::Player,
    scenario::{Scenario, Schedule},
};
use crate::{
    measure::os,
    spec::Dice,
    strategy::{
        blame::in_queue,
        erased::{End, ErasedQueue},
        handle::Handles,
        tracked::Lease,
    },
    sync::unpoisoned,
    threads::{ThreadError, refused, unwound},
};

const LOOK_GAP: Duration = Duration::from_millis(10);
/// For threads to leave once their life is called off.
const GRACE: Duration = Duration::from_millis(100);
const PREEMPTERS: usize = 2;
/// From when a timer is due until it interrupts.
const MOST_TIMER_LAG_NS: usize = 5_000;
/// How long a life stands still before it may be given up as a hang that is already known.
const KNOWN_PATIENCE: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Terms {
    /// No new life begins after this long.
    pub time: Duration,
    /// How long a life must stand still to be hung.
    pub patience: Duration,
    /// When to give up on a life that is only slow.
    pub limit: Duration,
    pub order: Order,
    /// A bit for each kind of fault that has been found, and need not be sat through again.
    pub known: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Played {
    pub lives: u64,
    pub calls: u64,
    pub notes: BTreeSet<Note>,
    pub fault: Option<Fault>,
    /// A thread could not be stopped.
    pub abandoned: bool,
}

/// SeqCst throughout, since none of this is timed.
struct Run {
    life: Life,
    subject: ErasedQueue,
    terms: Terms,
    began: Instant,
    threads: usize,
    handles: RwLock<Option<Handles<Box<End>>>>,
    /// How many lives have been opened, or `u64::MAX` once there will be no more.
    opened: AtomicU64,
    /// Arrivals at the gate and at the end, over all lives.
    ready: AtomicUsize,
    finished: AtomicUsize,
    /// When a preempter's timer is next due, in nanoseconds from `began`.
    alarm_ns: AtomicU64,
    thread_ids: Mutex<Vec<u32>>,
    played: Mutex<Result<Played, ThreadError>>,
}

pub fn run(
    subject: &ErasedQueue,
    scenario: &Scenario,
    terms: Terms,
    interrupt: &AtomicBool,
) -> Result<Played, ThreadError> {
    let lease = Lease::take()
        .ok_or(ThreadError::Refused("too many audits are running, or stuck, in this process".into()))?;
    let run = Arc::new(Run {
        life: Life::new(scenario.clone(), lease, subject.is_queue),
        subject: subject.clone(),
        terms,
        began: Instant::now(),
        threads: if scenario.schedule == Schedule::OneThread { 1 } else { scenario.parties.len() },
        handles: RwLock::new(None),
        opened: 0.into(),
        ready: 0.into(),
        finished: 0.into(),
        alarm_ns: 0.into(),
        thread_ids: Mutex::default(),
        played: Mutex::new(Ok(Played::default())),
    });
    let (presence, all_gone) = mpsc::channel::<()>();
    let preempters = if scenario.schedule == Schedule::Preempted { PREEMPTERS } else { 0 };
    let mut started = Vec::new();
    for thread in 0..run.threads + preempters {
        let (ours, presence) = (run.clone(), presence.clone());
        let part = move || {
            if let Err(stop) = unwound(&mut || ours.take_part(thread)) {
                ours.stop(stop);
            }
            drop((ours, presence));
        };
        match thread::Builder::new().name("audit".into()).spawn(part) {
            Ok(thread) => started.push(thread),
            Err(error) => run.stop(refused("a thread", error)),
        }
    }
    drop(presence);
    let abandoned = !run.watch(&all_gone, interrupt);
    // A damaged heap often shows only as a thread exits, and that must not fall to the next scenario.
    started.into_iter().filter(|_| !abandoned).for_each(|thread| drop(thread.join()));
    let played = std::mem::replace(&mut *unpoisoned(run.played.lock()), Err(ThreadError::Closed));
    // A queue that has been left open might not return from its drop.
    std::mem::forget(run.handles.try_write().map(|mut handles| handles.take()).ok());
    played.map(|played| Played { abandoned, ..played })
}

impl Run {
    fn call_off(&self) {
        self.life.is_called_off.store(true, SeqCst);
        self.opened.store(u64::MAX, SeqCst);
    }

    fn is_over(&self) -> bool {
        self.opened.load(SeqCst) == u64::MAX
    }

    /// The first fault stands, since it may cause others.
    fn accuse(&self, fault: Fault, events: Vec<super::life::Event>) {
        if let Ok(played) = &mut *unpoisoned(self.played.lock()) {
            played.fault.get_or_insert(Fault { events, ..fault });
        }
        self.call_off();
    }

    fn stop(&self, stop: ThreadError) {
        match stop {
            ThreadError::Fault(cause) => self.accuse(
                Fault::new(Kind::Panic, format!("In a call that is still open, {cause}"), "No panic.", &[]),
                self.life.events(),
            ),
            other => {
                *unpoisoned(self.played.lock()) = Err(other);
                self.call_off();
            }
        }
    }

    /// Says whether every thread has left.
    fn watch(&self, all_gone: &mpsc::Receiver<()>, interrupt: &AtomicBool) -> bool {
        let progress = || (self.opened.load(SeqCst), self.life.lease.page().now());
        let attempts = || self.life.logs.iter().map(|log| log.attempts.load(SeqCst)).collect::<Vec<_>>();
        let (mut seen, mut still, mut standstill) = (progress(), Duration::ZERO, None);
        // Looks are counted, not timed, so that a stop of the whole process is no standstill.
        while all_gone.recv_timeout(LOOK_GAP) == Err(RecvTimeoutError::Timeout) {
            still += LOOK_GAP;
            if progress() != seen {
                (seen, still, standstill) = (progress(), Duration::ZERO, None);
            } else if self.life.is_called_off.load(SeqCst) {
                if still > GRACE {
                    return false;
                }
            } else if still >= KNOWN_PATIENCE {
                let begin = || (Standstill::begin(unpoisoned(self.thread_ids.lock()).clone()), attempts());
                // Afresh halfway, since a call may go on retrying for a while before it sticks.
                standstill.take_if(|_| (self.terms.patience / 2).abs_diff(still) < LOOK_GAP);
                let (threads, tried) = standstill.get_or_insert_with(begin);
                let is_hung =
                    still >= self.terms.patience && threads.all_had_their_chance(self.terms.patience);
                if is_hung || still == 2 * KNOWN_PATIENCE {
                    let (events, now) = (self.life.events(), attempts());
                    let is_retrying = |party: usize| now[party] != tried[party];
                    let fault = diagnose(&self.life, &events, is_retrying, self.terms.patience);
                    if is_hung && progress() == seen {
                        self.accuse(fault, events);
                    } else if self.terms.known & fault.kind.bit() != 0 {
                        self.call_off();
                    }
                }
            }
            if self.began.elapsed() > self.terms.limit || interrupt.load(SeqCst) {
                self.call_off();
            }
        }
        true
    }

    fn wait_until(&self, holds: impl Fn() -> bool) {
        for tries in 0u64.. {
            if holds() || self.is_over() {
                return;
            }
            if tries < 60 { spin_loop() } else { thread::yield_now() }
        }
    }

    fn take_part(&self, thread: usize) -> Result<(), ThreadError> {
        if thread >= self.threads {
            self.preempt(Dice::new(self.life.scenario.seed.child(u64::MAX - thread as u64)));
            return Ok(());
        }
        unpoisoned(self.thread_ids.lock()).extend(os::thread_id());
        if thread == 0 {
            self.open()?;
        }
        for life in 1.. {
            self.wait_until(|| self.opened.load(SeqCst) >= life);
            if self.is_over() {
                break;
            }
            self.play(thread, life);
            if self.finished.fetch_add(1, SeqCst) + 1 == self.threads * life as usize {
                self.conclude()?;
            }
        }
        Ok(())
    }

    /// Takes a core often, and sometimes for long enough that the other parties end their lives meanwhile.
    fn preempt(&self, mut dice: Dice) {
        while !self.is_over() {
            let nap = Duration::from_micros(10 + dice.below(20) as u64);
            self.alarm_ns.store((self.began.elapsed() + nap).as_nanos() as u64, SeqCst);
            os::sleep_precisely(nap);
            let (began, stay) = (Instant::now(), Duration::from_micros([0, 0, 4, 12][dice.below(4)]));
            while began.elapsed() < stay {}
        }
    }

    fn open(&self) -> Result<(), ThreadError> {
        let (scenario, layout) = (&self.life.scenario, self.life.scenario.layout());
        self.life.begin();
        let handles = (self.subject.open)(&layout)?;
        let is_spare =
            |&thread: &usize| (0..scenario.parties.len()).all(|party| scenario.thread_of(party) != thread);
        (0..layout.threads())
            .filter(|_| !self.subject.is_queue)
            .filter(is_spare)
            .for_each(|thread| in_queue!(drop(handles(thread))));
        *unpoisoned(self.handles.write()) = Some(handles);
        let _ = self.opened.fetch_update(SeqCst, SeqCst, |opened| opened.checked_add(1));
        Ok(())
    }

    fn play(&self, thread: usize, life: u64) {
        let (scenario, seed) = (&self.life.scenario, self.life.scenario.seed.child(life));
        let cast = |party: usize| {
            let end =
                unpoisoned(self.handles.read()).as_ref().map(|handles| handles(scenario.thread_of(party)));
            let player = Player {
                life: &self.life,
                subject: &self.subject,
                party,
                dice: Dice::new(seed.child(party as u64)),
            };
            end.map(|end| player.play(end))
        };
        let (mut dice, context) = (Dice::new(seed), &mut Context::from_waker(Waker::noop()));
        if scenario.schedule == Schedule::OneThread {
            let mut parties: Vec<Pin<Box<_>>> =
                (0..scenario.parties.len()).filter_map(cast).map(Box::pin).collect();
            while !parties.is_empty() {
                let turn = dice.below(parties.len());
                if parties[turn].as_mut().poll(context).is_ready() {
                    drop(parties.swap_remove(turn));
                }
            }
            return;
        }
        let mut roles: Vec<_> = (0..self.threads).collect();
        dice.shuffle(&mut roles);
        let lag_ns = dice.below(MOST_TIMER_LAG_NS) as u64;
        let Some(party) = cast(roles[thread]) else { return };
        let (mut party, mut dice) = (pin!(party), Dice::new(seed.child(u64::MAX / 2).child(thread as u64)));
        let delay = 1 << dice.below(7);
        let delay = dice.below(delay);
        self.ready.fetch_add(1, SeqCst);
        self.wait_until(|| self.ready.load(SeqCst) >= self.threads * life as usize);
        // A life's calls are a small part of its time, so every other life aims them at a preemption.
        if life.is_multiple_of(2) {
            let aim = Duration::from_nanos(self.alarm_ns.load(SeqCst) + lag_ns);
            while self.began.elapsed() < aim {}
        }
        (0..delay).for_each(|_| spin_loop());
        while party.as_mut().poll(context).is_pending() {
            thread::yield_now();
        }
    }

    /// By the last thread to finish a life.
    fn conclude(&self) -> Result<(), ThreadError> {
        let handles = unpoisoned(self.handles.write()).take();
        in_queue!(drop(handles));
        if self.is_over() {
            return Ok(());
        }
        let (events, mut notes) = (self.life.events(), BTreeSet::new());
        let judge =
            |notes: &mut _| judge(&self.life, &events, self.subject.abilities(), self.terms.order, notes);
        let mut judged = judge(&mut notes);
        if judged.as_ref().is_err_and(|fault| fault.kind == Kind::Leaked) {
            // A channel may leave its last drops to a thread of its own.
            thread::sleep(self.terms.patience / 20);
            judged = judge(&mut notes);
        }
        if let Ok(played) = &mut *unpoisoned(self.played.lock()) {
            (played.lives, played.calls) = (played.lives + 1, played.calls + events.len() as u64);
            played.notes.append(&mut notes);
        }
        match judged {
            Err(fault) => self.accuse(fault, events),
            Ok(()) if self.began.elapsed() >= self.terms.time => self.opened.store(u64::MAX, SeqCst),
            Ok(()) => self.open()?,
        }
        Ok(())
    }
}
