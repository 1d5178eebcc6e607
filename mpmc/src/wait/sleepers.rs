//! The calls of one side that are asleep, the oldest first. NOTE.md argues why no wake-up is lost.

use std::task::Waker;

use super::list::{List, Ticket};
use crate::{
    sync::{
        atomic::{
            self, AtomicBool, AtomicU64,
            Ordering::{Acquire, Relaxed, Release, SeqCst},
        },
        between_seq_cst_accesses, lock,
        thread::Thread,
        Mutex,
    },
    unwind::despite_a_panic,
};

/// What to wake. A waker is foreign code, so none is cloned, woken or dropped under the lock.
pub enum Sleeper {
    Thread(Thread),
    /// A thread that becomes the scout when it is woken, unless there is one.
    Scout(Thread),
    Task(Waker),
}

pub struct Sleepers {
    /// Every call of the other side reads it. It changes only under the lock.
    has_any: AtomicBool,
    /// The other side has gone. The queue knows that too, but in a word that is costly to read.
    is_closed: AtomicBool,
    /// The ticket of the *scout*, or 0. That is a thread which is awake, will look at the channel again, and will then
    /// pass on what it does not take. So while there is one, nobody else need be woken.
    scout: AtomicU64,
    list: Mutex<List<Sleeper>>,
}

impl Sleepers {
    /// `room` sleepers can come without an allocation.
    #[inline]
    pub fn new(room: usize) -> Sleepers {
        Sleepers {
            has_any: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            scout: AtomicU64::new(0),
            list: Mutex::new(List::new(room)),
        }
    }

    #[inline(always)]
    pub fn has_any(&self) -> bool {
        between_seq_cst_accesses();
        // SeqCst: after a SeqCst exchange, either this sees a sleeper, or that sleeper's last look sees the exchange.
        self.has_any.load(SeqCst)
    }

    /// Follows a SeqCst exchange that lets `count` calls go on, and wakes as many, or leaves that to the scout.
    #[inline(always)]
    pub fn notify(&self, count: usize) {
        // SeqCst: either this sees that the scout has resigned, or the scout's last look sees the exchange.
        if self.has_any() && self.scout.load(SeqCst) == 0 {
            self.wake(count, true);
        }
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        // Acquire: pairs with `close`, so whoever sees this finds the queue closed too.
        self.is_closed.load(Acquire)
    }

    /// Follows the SeqCst exchange that closes the queue, and wakes everyone.
    #[inline]
    pub fn close(&self) {
        // Release: pairs with `is_closed`.
        self.is_closed.store(true, Release);
        if self.has_any() {
            self.wake(usize::MAX, false);
        }
    }

    /// Wakes up to `most`, the oldest first. If a waker panics, the rest are still woken.
    #[cold]
    #[inline(never)]
    fn wake(&self, most: usize, stops_at_a_scout: bool) {
        for left in (0..most).rev() {
            let mut has_a_scout = false;
            let oldest = |list: &List<Sleeper>| {
                let (ticket, sleeper) = list.iter().next()?;
                has_a_scout = matches!(sleeper, Sleeper::Scout(_)) && self.appoint(ticket);
                Some(ticket)
            };
            let Some(sleeper) = self.remove(oldest) else { return };
            despite_a_panic(|| sleeper.wake(), || self.wake(left, stops_at_a_scout));
            if has_a_scout && stops_at_a_scout {
                return;
            }
        }
    }

    /// Makes the holder of `ticket` the scout, unless there is one. It must `resign` before it sleeps or returns.
    pub fn appoint(&self, Ticket(ticket): Ticket) -> bool {
        // SeqCst: as every change of the scout.
        self.scout.load(Relaxed) == 0 && self.scout.compare_exchange(0, ticket, SeqCst, SeqCst).is_ok()
    }

    /// Whether the holder of `ticket` is the scout. Relaxed: it is a hint, or else the lock has ordered it.
    pub fn is_scout(&self, Ticket(ticket): Ticket) -> bool {
        self.scout.load(Relaxed) == ticket
    }

    /// Ends the caller's time as the scout. It must then look at the channel once more.
    pub fn resign(&self) {
        // SeqCst: pairs with the load in `notify`.
        self.scout.swap(0, SeqCst);
        between_seq_cst_accesses();
    }

    fn remove(&self, choose: impl FnOnce(&List<Sleeper>) -> Option<Ticket>) -> Option<Sleeper> {
        // Acquire: pairs with the store below, so one who was woken sees why, though it takes no lock.
        if !self.has_any.load(Acquire) {
            return None;
        }
        let mut list = lock(&self.list);
        let ticket = choose(&list)?;
        let sleeper = list.remove(ticket)?;
        if list.is_empty() {
            // Release: pairs with the load above.
            self.has_any.store(false, Release);
        }
        Some(sleeper)
    }

    /// Enters a sleeper, in its old place if its `ticket` still holds. From then on, whatever the caller does not see of
    /// the other side's calls will wake a sleeper.
    pub fn enlist(&self, ticket: Option<Ticket>, sleeper: Sleeper) -> Ticket {
        let mut list = lock(&self.list);
        let (ticket, replaced) = match ticket.zip(ticket.and_then(|ticket| list.get_mut(ticket))) {
            Some((ticket, listed)) => (ticket, Some(std::mem::replace(listed, sleeper))),
            None => (list.push(sleeper), None),
        };
        // Release: keeps the chain from earlier removals to `remove`'s load. The fence below does the rest.
        self.has_any.store(true, Release);
        drop(list);
        // SeqCst: pairs with the load in `notify`.
        atomic::fence(SeqCst);
        drop(replaced);
        ticket
    }

    /// Takes a sleeper off the list, unless it has been woken.
    pub fn strike_off(&self, ticket: Ticket) -> Option<Sleeper> {
        self.remove(|_| Some(ticket))
    }
}

impl Sleeper {
    pub fn wake(self) {
        match self {
            Sleeper::Thread(thread) | Sleeper::Scout(thread) => thread.unpark(),
            Sleeper::Task(waker) => waker.wake(),
        }
    }
}
