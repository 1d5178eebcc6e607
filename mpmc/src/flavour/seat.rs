//! Where two calls of a rendezvous meet: one waits in a seat, and the other settles it.

use std::{sync::Arc, time::Instant};

use crate::{
    sync::{
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
        lock, thread, Mutex,
    },
    wait::{is_past, park, Backoff, Gauge, Need, Sleeper},
};

/// Which of a waiting `select`'s seats is taken. It is made just once, so at most one is.
/// Relaxed: one word decides it, and each seat has a lock for its item.
pub struct Choice(AtomicUsize);

impl Choice {
    const OPEN: usize = usize::MAX;
    const NONE: usize = usize::MAX - 1;

    pub fn new() -> Choice {
        Choice(AtomicUsize::new(Choice::OPEN))
    }

    pub fn is_open(&self) -> bool {
        self.0.load(Relaxed) == Choice::OPEN
    }

    /// Gives the earlier choice if there was one.
    fn make(&self, case: usize) -> Result<usize, usize> {
        self.0.compare_exchange(Choice::OPEN, case, Relaxed, Relaxed)
    }

    /// Lets no more seats be taken, and gives the case whose seat was.
    pub fn close(&self) -> Option<usize> {
        self.make(Choice::NONE).err().filter(|&case| case != Choice::NONE)
    }
}

/// Ties a seat to one case of a `select`.
#[derive(Clone)]
pub struct Pledge {
    pub choice: Arc<Choice>,
    pub case: usize,
}

pub struct Seat<T> {
    state: Mutex<State<T>>,
    /// It is set once, under the lock. From then on, whatever the seat holds is the waiting call's.
    is_settled: AtomicBool,
    pledge: Option<Pledge>,
}

struct State<T> {
    item: Option<T>,
    sleeper: Option<Sleeper>,
}

impl<T> Seat<T> {
    pub fn new(item: Option<T>, pledge: Option<Pledge>) -> Arc<Seat<T>> {
        let sleeper = pledge.is_some().then(|| Sleeper::Thread(thread::current()));
        Arc::new(Seat {
            state: Mutex::new(State { item, sleeper }),
            is_settled: AtomicBool::new(false),
            pledge,
        })
    }

    pub fn is_of_a_select(&self) -> bool {
        self.pledge.is_some()
    }

    /// Whether a call could take it now. A `select` cannot take one of its `own`.
    pub fn is_on_offer(&self, own: Option<&Pledge>) -> bool {
        self.pledge.as_ref().map_or(true, |Pledge { choice, .. }| {
            choice.is_open() && !own.is_some_and(|own| Arc::ptr_eq(&own.choice, choice))
        })
    }

    /// Takes a seat that the caller has removed from its line, unless its `select` has chosen otherwise.
    pub fn claim(&self) -> bool {
        self.pledge.as_ref().map_or(true, |pledge| pledge.choice.make(pledge.case).is_ok())
    }

    pub fn is_settled(&self) -> bool {
        // Acquire: pairs with `settle`, so that all which the partner did before its call is seen.
        self.is_settled.load(Acquire)
    }

    /// Swaps the seat's item with the caller's, and gives the sleeper to wake. It does nothing if the seat is settled.
    pub fn settle(&self, item: &mut Option<T>) -> Option<Sleeper> {
        self.settle_by(|held| std::mem::swap(held, item))
    }

    /// Settles it with nothing handed over.
    pub fn call_off(&self) -> Option<Sleeper> {
        self.settle_by(|_| ())
    }

    /// The same for a seat that nobody has claimed. Its `select` starts again, and gives no item to the seat.
    pub fn turn_away(&self) -> Option<Sleeper> {
        self.pledge.iter().for_each(|pledge| _ = pledge.choice.close());
        self.call_off()
    }

    fn settle_by(&self, change: impl FnOnce(&mut Option<T>)) -> Option<Sleeper> {
        let mut state = lock(&self.state);
        if !self.is_settled() {
            change(&mut state.item);
            // Release: pairs with `is_settled`.
            self.is_settled.store(true, Release);
        }
        state.sleeper.take()
    }

    pub fn take_item(&self) -> Option<T> {
        lock(&self.state).item.take()
    }

    /// Names whom to wake, and gives whom that replaces. The caller must then look whether it is settled.
    pub fn replace_sleeper(&self, sleeper: Option<Sleeper>) -> Option<Sleeper> {
        std::mem::replace(&mut lock(&self.state).sleeper, sleeper)
    }

    /// Blocks until it is settled, or the deadline has passed. Tells whether it is settled.
    pub fn wait(&self, gauge: &Gauge, need: Need, deadline: Option<Instant>) -> bool {
        let mut backoff = Backoff::resume(gauge, need);
        if self.is_settled() || backoff.stay_awake(&mut || self.is_settled(), deadline) {
            return true;
        }
        self.replace_sleeper(Some(Sleeper::Thread(thread::current())));
        while !self.is_settled() && !is_past(deadline) {
            backoff.sleep(|| park(deadline));
        }
        self.is_settled()
    }
}
