//! The audit's drill: threads push and pop unique tokens in bursts, and record every call.
//!
//! A thread pops only as many tokens as it has pushed. So a correct queue is never overfilled, and
//! always has a token for a thread that asks. An incorrect one brings the drill to a standstill,
//! which the supervisor ends.

use std::{
    sync::{
        Mutex, OnceLock,
        atomic::{
            AtomicBool, AtomicU32, AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release, SeqCst},
        },
    },
    thread,
    time::{Duration, Instant},
};

use crossbeam::utils::CachePadded;

use super::{
    Dice, Gate, Stop,
    threads::{run_table, unwound},
};
use crate::{
    referee::history::{Call, History},
    spec::Seed,
    strategy::{Queue, Setup, blame::in_queue},
    sync::unpoisoned,
};

pub type Handles = dyn Fn(usize) -> Box<dyn Queue> + Send + Sync;
pub type OpenQueue = dyn Fn(&Setup) -> Box<Handles> + Send + Sync;

pub const TOKENS: usize = 500_000;
/// A very slow queue gets fewer tokens, and a label that says so.
const LONGEST: Duration = Duration::from_secs(3);
const THREADS: usize = 4;
const LONGEST_BURST: usize = 8;
/// No power of two, as in a game.
const CAPACITY: usize = THREADS * LONGEST_BURST + 1;

/// Distinct for distinct ids, with all 32 bits in use. The first two are 0 and `u32::MAX`.
fn token(id: u32) -> u32 {
    let scattered = (id / 2).wrapping_mul(0x9e37_79b1) & (u32::MAX >> 1);
    if id.is_multiple_of(2) { scattered } else { !scattered }
}

/// What a thread is doing, with a pushed token in the low half. Relaxed: it is read only to word
/// a failure, long after its last change.
#[derive(Default)]
struct Doing(AtomicU64);

impl Doing {
    const NOTHING: u64 = 0;
    const PUSH: u64 = 1 << 32;
    const POP: u64 = 2 << 32;
    const LEN: u64 = 3 << 32;

    #[inline]
    fn during<T>(&self, what: u64, call: impl FnOnce() -> T) -> T {
        self.0.store(what, Relaxed);
        let result = in_queue(call);
        self.0.store(Doing::NOTHING, Relaxed);
        result
    }

    fn describe(&self, thread: usize) -> Option<String> {
        let what = self.0.load(Relaxed);
        match what >> 32 << 32 {
            Doing::PUSH => Some(format!("try_push({}) on thread {thread}", what as u32)),
            Doing::POP => Some(format!("try_pop on thread {thread}")),
            Doing::LEN => Some(format!("len on thread {thread}")),
            _ => None,
        }
    }
}

pub struct Drill {
    /// SeqCst: a call that reads another's tick as it begins has that whole call behind it.
    ticks: CachePadded<AtomicU32>,
    doing: [CachePadded<Doing>; THREADS],
    /// Relaxed: it carries no data.
    closed: AtomicBool,
    finished: AtomicUsize,
    gate: Gate,
    record: Mutex<Record>,
    /// Kept here too, since a panic can leave the other threads stuck in the queue.
    pub failure: OnceLock<Stop>,
}

#[derive(Default)]
pub struct Record {
    pub history: History,
    pub has_len: bool,
    /// A broken promise that the history cannot show: a wrong length, or a push refused for ever.
    pub complaint: Option<String>,
}

impl Drill {
    pub fn new() -> Drill {
        Drill {
            ticks: Default::default(),
            doing: Default::default(),
            closed: AtomicBool::new(false),
            finished: AtomicUsize::new(0),
            gate: Gate::new(THREADS),
            record: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    pub fn progress(&self) -> u64 {
        self.ticks.load(SeqCst).into()
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
        self.gate.close();
    }

    /// The calls that have begun and not returned.
    pub fn open_calls(&self) -> Vec<String> {
        (0..THREADS).filter_map(|thread| self.doing[thread].describe(thread)).collect()
    }

    pub fn run(&self, open: &OpenQueue) -> Result<Record, Stop> {
        let handles = open(&Setup { capacity: CAPACITY, threads: THREADS });
        let part = |thread: usize| {
            let calls = || Vec::with_capacity(TOKENS / THREADS + CAPACITY + 1);
            let history = History { pushes: calls(), pops: calls() };
            let mut hand = Hand { drill: self, thread, queue: handles(thread), history };
            let result =
                unwound(|| hand.work()).map_err(|stop| match (stop, self.doing[thread].describe(thread)) {
                    (Stop::Fault(cause), Some(call)) => Stop::Fault(format!("in {call}, {cause}")),
                    (stop, _) => stop,
                });
            let History { pushes, pops } = &mut unpoisoned(self.record.lock()).history;
            pushes.append(&mut hand.history.pushes);
            pops.append(&mut hand.history.pops);
            in_queue(|| drop(hand));
            result
        };
        run_table(THREADS - 1, &part, &|failure| {
            if let Some(stop) = failure {
                self.failure.get_or_init(|| stop.clone());
            }
            self.close();
        })?;
        in_queue(|| drop(handles));
        Ok(std::mem::take(&mut *unpoisoned(self.record.lock())))
    }

    fn complain(&self, complaint: String) {
        unpoisoned(self.record.lock()).complaint.get_or_insert(complaint);
    }
}

struct Hand<'a> {
    drill: &'a Drill,
    thread: usize,
    queue: Box<dyn Queue>,
    history: History,
}

impl Hand<'_> {
    fn work(&mut self) -> Result<(), Stop> {
        self.drill.gate.pass()?;
        let (mut dice, began) = (Dice::new(Seed(self.thread as u64)), Instant::now());
        while let left @ 1.. = TOKENS / THREADS - self.history.pushes.len()
            && began.elapsed() < LONGEST
        {
            let burst = left.min(1 + dice.below(LONGEST_BURST));
            (0..burst).try_for_each(|_| self.push())?;
            (0..burst).try_for_each(|_| self.pop())?;
        }
        // Release and Acquire: thread 0 finds the queue as the others left it.
        self.drill.finished.fetch_add(1, Release);
        if self.thread > 0 {
            return Ok(());
        }
        while self.drill.finished.load(Acquire) < THREADS {
            self.check_open()?;
            thread::sleep(Duration::from_millis(1));
        }
        self.fill_and_drain()
    }

    /// Alone now: the queue must be empty, hold its whole capacity, and know its length.
    fn fill_and_drain(&mut self) -> Result<(), Stop> {
        self.try_pop();
        for queued in 0..=CAPACITY {
            let len = self.drill.doing[0].during(Doing::LEN, || self.queue.len());
            unpoisoned(self.drill.record.lock()).has_len = len.is_some();
            if let Some(len) = len.filter(|&len| len != queued) {
                self.drill.complain(format!("len() returned {len} with {queued} queued and no call running"));
            }
            if queued < CAPACITY {
                self.push()?;
            }
        }
        (0..CAPACITY).try_for_each(|_| self.pop())
    }

    fn check_open(&self) -> Result<(), Stop> {
        if self.drill.closed.load(Relaxed) { Err(Stop::Closed) } else { Ok(()) }
    }

    /// `attempt` gives the token that went in or came out.
    fn timed(&mut self, what: u64, attempt: impl FnOnce(&mut dyn Queue) -> Option<u32>) -> Option<Call> {
        let began = self.drill.ticks.load(SeqCst);
        let token = self.drill.doing[self.thread].during(what, || attempt(&mut *self.queue))?;
        let ended = self.drill.ticks.fetch_add(1, SeqCst) + 1;
        Some(Call { token, thread: self.thread as u32, began, ended })
    }

    fn push(&mut self) -> Result<(), Stop> {
        let token = token((self.history.pushes.len() * THREADS + self.thread) as u32);
        loop {
            if let Some(call) =
                self.timed(Doing::PUSH | u64::from(token), |queue| queue.try_push(token).ok().map(|()| token))
            {
                self.history.pushes.push(call);
                return Ok(());
            }
            self.check_open().inspect_err(|_| {
                self.drill.complain(format!(
                    "try_push({token}) kept failing, though a capacity of {CAPACITY} had room for it"
                ));
            })?;
            thread::yield_now();
        }
    }

    fn try_pop(&mut self) -> bool {
        let call = self.timed(Doing::POP, |queue| queue.try_pop());
        self.history.pops.extend(call);
        call.is_some()
    }

    fn pop(&mut self) -> Result<(), Stop> {
        while !self.try_pop() {
            self.check_open()?;
            thread::yield_now();
        }
        self.check_open()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn tokens_are_unique_and_include_both_extremes() {
        let tokens: HashSet<_> = (0..510_000).map(token).collect();
        assert!(tokens.len() == 510_000 && tokens.contains(&0) && tokens.contains(&u32::MAX));
    }
}
