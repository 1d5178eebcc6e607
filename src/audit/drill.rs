//! The audit's drill: threads push and pop unique tokens in bursts, and record every call.
//!
//! A thread pops only as many tokens as it has pushed, so a correct queue always has a token for a thread
//! that asks. An incorrect one brings the drill to a standstill, which the supervisor ends.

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

use crossbeam_utils::CachePadded;

use super::history::{Call, History};
use crate::{
    catalog::{AnyHandle, Probe},
    spec::{Dice, Seed},
    strategy::{Layout, blame::in_queue, handle::OpenError},
    sync::unpoisoned,
    threads::{Gate, ThreadError, run_table, unwound},
};

const LONGEST_BURST: usize = 8;
/// Its capacity is no power of two, as in a game.
pub const LONG: Layout = Layout { senders: 0..4, receivers: 0..4, capacity: Some(4 * LONGEST_BURST + 1) };
pub const TOKENS: usize = 500_000;
/// For the built-in queues, which the tests drill in full. A debug build's figures are not for use.
pub const FEWER_TOKENS: usize = if cfg!(debug_assertions) { 5_000 } else { 100_000 };
/// A very slow queue gets fewer tokens, and a label that says so.
const LONGEST: Duration = Duration::from_secs(3);
/// For any layout but `LONG`.
const BRIEF: Duration = Duration::from_millis(50);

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
        let result = call();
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
    layout: Layout,
    doing: Box<[CachePadded<Doing>]>,
    /// Relaxed: it carries no data.
    closed: AtomicBool,
    finished: AtomicUsize,
    tokens: usize,
    gate: Gate,
    record: Mutex<Record>,
    /// Kept here too, since a panic can leave the other threads stuck in the queue.
    pub failure: OnceLock<ThreadError>,
}

#[derive(Default)]
pub struct Record {
    pub history: History,
    pub lacks_len: bool,
    /// A broken promise that the history cannot show: a wrong length, or a push refused for ever.
    pub complaint: Option<String>,
}

impl Drill {
    pub fn new(layout: &Layout, tokens: usize) -> Drill {
        Drill {
            ticks: Default::default(),
            layout: layout.clone(),
            doing: (0..layout.threads()).map(|_| Default::default()).collect(),
            closed: AtomicBool::new(false),
            finished: AtomicUsize::new(0),
            tokens,
            gate: Gate::new(layout.threads()),
            record: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    pub fn progress(&self) -> u64 {
        u64::from(self.ticks.load(SeqCst)) + self.gate.progress()
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
        self.gate.close();
    }

    /// The calls that have begun and not returned.
    pub fn open_calls(&self) -> Vec<String> {
        (0..self.doing.len()).filter_map(|thread| self.doing[thread].describe(thread)).collect()
    }

    /// `None` if the queue has no such shape.
    pub fn run(&self, probe: &Probe) -> Result<Option<Record>, ThreadError> {
        let handles = match probe(&self.layout) {
            Err(OpenError::NoSuchShape) => return Ok(None),
            opened => opened?,
        };
        let part = |thread: usize| {
            let mut hand = Hand { drill: self, thread, queue: handles(thread), history: History::default() };
            let result = unwound(&mut || hand.work()).map_err(|stop| {
                match (stop, self.doing[thread].describe(thread)) {
                    (ThreadError::Fault(cause), Some(call)) => {
                        ThreadError::Fault(format!("in {call}, {cause}"))
                    }
                    (stop, _) => stop,
                }
            });
            let mut record = unpoisoned(self.record.lock());
            record.history.pushes.append(&mut hand.history.pushes);
            record.history.pops.append(&mut hand.history.pops);
            drop(record);
            in_queue!(drop(hand));
            result
        };
        run_table(self.layout.threads(), &part, &|stop| {
            self.failure.get_or_init(|| stop.clone());
            self.close();
        })?;
        in_queue!(drop(handles));
        Ok(Some(std::mem::take(&mut *unpoisoned(self.record.lock()))))
    }

    fn complain(&self, complaint: String) {
        unpoisoned(self.record.lock()).complaint.get_or_insert(complaint);
    }
}

struct Hand<'a> {
    drill: &'a Drill,
    thread: usize,
    queue: AnyHandle,
    history: History,
}

impl Hand<'_> {
    fn work(&mut self) -> Result<(), ThreadError> {
        let Drill { layout, gate, finished, .. } = self.drill;
        gate.pass()?;
        // Release and Acquire: whoever sees every sender finished finds the queue as they left it.
        let all_finished = || finished.load(Acquire) == layout.senders.len();
        let (tokens, longest) = (self.drill.tokens, if *layout == LONG { LONGEST } else { BRIEF });
        let longest_burst =
            (layout.capacity.unwrap_or(usize::MAX) / layout.threads()).clamp(1, LONGEST_BURST);
        let (mut dice, began) = (Dice::new(Seed(self.thread as u64)), Instant::now());
        while let left @ 1.. = tokens / layout.senders.len() - self.history.pushes.len()
            && began.elapsed() < longest
        {
            let burst = left.min(1 + dice.below(longest_burst));
            (0..burst).try_for_each(|_| self.push())?;
            (0..burst).try_for_each(|_| self.pop())?;
        }
        finished.fetch_add(1, Release);
        let Some(capacity) = layout.capacity.filter(|_| self.thread == 0) else {
            return Ok(());
        };
        while !all_finished() {
            self.check_open()?;
            thread::sleep(Duration::from_millis(1));
        }
        self.fill_and_drain(capacity)
    }

    /// Alone now: the queue must be empty, hold its whole capacity, and know its length.
    fn fill_and_drain(&mut self, capacity: usize) -> Result<(), ThreadError> {
        self.try_pop();
        for queued in 0..=capacity {
            let len = self.drill.doing[0].during(Doing::LEN, || self.queue.len());
            unpoisoned(self.drill.record.lock()).lacks_len = len.is_none();
            if let Some(len) = len.filter(|&len| len != queued) {
                self.drill.complain(format!("len() returned {len} with {queued} queued and no call running"));
            }
            if queued < capacity {
                self.push()?;
            }
        }
        (0..capacity).try_for_each(|_| self.pop())
    }

    fn check_open(&self) -> Result<(), ThreadError> {
        if self.drill.closed.load(Relaxed) { Err(ThreadError::Closed) } else { Ok(()) }
    }

    /// `attempt` gives the token that went in or came out.
    fn timed(&mut self, what: u64, attempt: impl FnOnce(&mut AnyHandle) -> Option<u32>) -> Option<Call> {
        let began = self.drill.ticks.load(SeqCst);
        let token = self.drill.doing[self.thread].during(what, || attempt(&mut self.queue))?;
        let ended = self.drill.ticks.fetch_add(1, SeqCst) + 1;
        Some(Call { token, thread: self.thread as u32, began, ended })
    }

    fn push(&mut self) -> Result<(), ThreadError> {
        let token = token((self.history.pushes.len() * self.drill.layout.threads() + self.thread) as u32);
        loop {
            if let Some(call) =
                self.timed(Doing::PUSH | u64::from(token), |queue| queue.try_send(token).ok().map(|()| token))
            {
                self.history.pushes.push(call);
                return Ok(());
            }
            self.check_open().inspect_err(|_| {
                self.drill.complain(format!(
                    "try_push({token}) kept failing, though a capacity of {} had room for it",
                    self.drill.layout.capacity.unwrap_or(usize::MAX)
                ));
            })?;
            thread::yield_now();
        }
    }

    fn try_pop(&mut self) -> bool {
        let call = self.timed(Doing::POP, |queue| queue.try_recv());
        self.history.pops.extend(call);
        call.is_some()
    }

    fn pop(&mut self) -> Result<(), ThreadError> {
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
