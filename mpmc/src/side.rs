//! A side is all the senders of a channel, or all its receivers. It counts its ends, and wakes the ends of the
//! other side that wait for it. NOTE.md argues why no wake-up is lost.

use std::{collections::VecDeque, sync::PoisonError, task::Waker};

use crate::{
    fence,
    sync::{
        IS_MODELLED, Mutex, MutexGuard, Padded,
        atomic::{
            self, AtomicU64, AtomicUsize,
            Ordering::{AcqRel, Acquire, Relaxed, SeqCst},
        },
        between_seq_cst_accesses,
        thread::Thread,
    },
    unwind::despite_a_panic,
};

/// An end of the other side may be about to sleep, so the cursor must be moved with a `SeqCst` exchange.
const ALERT: usize = 1;
/// An end of the other side is asleep, or means to be.
const AWAITED: usize = 2;
/// Every end of the other side has gone.
const CLOSED: usize = 4;
/// The last receiver has also dropped the items that it could see, and leaves any later one to its sender.
const DRAINED: usize = 8;
/// The unit of the count of this side's ends.
const ONE_END: usize = 16;

/// A lone end lowers the alert after this many items that woke nobody.
const QUIET_ITEMS: u32 = if IS_MODELLED { 1 } else { 512 };

/// One side of a channel.
pub struct Side {
    /// The first position that none of its ends has claimed.
    pub cursor: Padded<AtomicU64>,
    /// The flags above, and the count of ends. Every call reads it, and it is written only as ends come, go and sleep,
    /// or the alert falls.
    /// All the flags but `CLOSED` change under the lock.
    state: Padded<AtomicUsize>,
    sleepers: Mutex<Sleepers>,
}

/// One reading of a side's state.
#[derive(Clone, Copy)]
pub struct State(usize);

impl State {
    /// Whether the end that read this has no rival and nobody to wake, and so may move the cursor with a store.
    #[inline(always)]
    pub fn is_undisturbed(self) -> bool {
        self.0 == ONE_END
    }

    #[inline(always)]
    pub fn is_closed(self) -> bool {
        self.0 & CLOSED != 0
    }

    pub fn has_several_ends(self) -> bool {
        self.0 >= 2 * ONE_END
    }
}

/// The ends of the other side that wait, the oldest first. So their tickets rise.
#[derive(Default)]
struct Sleepers {
    queue: VecDeque<(Ticket, Sleeper)>,
    tickets: u64,
}

/// Names one entry among the sleepers. It means nothing once that entry has been woken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

/// What to wake. A waker is foreign code, so none is cloned, woken or dropped under the lock.
pub enum Sleeper {
    Thread(Thread),
    Task(Waker),
}

impl Sleepers {
    fn find(&self, ticket: Ticket) -> Option<usize> {
        self.queue.binary_search_by_key(&ticket, |(ticket, _)| *ticket).ok()
    }
}

impl Side {
    /// A side with one end. It starts on alert, so that a channel which is little used never needs a heavy fence.
    pub fn new(cursor: u64) -> Side {
        Side {
            cursor: Padded(AtomicU64::new(cursor)),
            state: Padded(AtomicUsize::new(ONE_END | ALERT)),
            sleepers: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn state(&self) -> State {
        // Acquire: pairs with `remove_end`, so an end that finds itself alone, or the channel closed, sees all
        // that the ends which have gone did.
        State(self.state.0.load(Acquire))
    }

    pub fn add_end(&self) {
        // Relaxed: the new end reaches another thread only by something that orders it after this.
        if self.state.0.fetch_add(ONE_END, Relaxed) > usize::MAX / 2 {
            // Only leaked ends come to this, and a count that wrapped would let two ends think themselves alone.
            std::process::abort();
        }
    }

    /// Tells whether that was the last end.
    pub fn remove_end(&self) -> bool {
        // AcqRel: publishes this end's work, and gathers that of the others for the last to go.
        self.state.0.fetch_sub(ONE_END, AcqRel) < 2 * ONE_END
    }

    /// Ends a call that moved the cursor with a store, over `items`. Tells whether the channel has been drained.
    #[inline(always)]
    pub fn after_a_store(&self, items: usize) -> bool {
        fence::light();
        // Relaxed: the heavy fence of whoever changed the state orders this.
        self.state.0.load(Relaxed) != ONE_END && self.after_a_disturbed_store(items)
    }

    #[cold]
    #[inline(never)]
    fn after_a_disturbed_store(&self, items: usize) -> bool {
        // SeqCst: pairs with the fence in `enlist`, for a sleeper that found the alert already up.
        atomic::fence(SeqCst);
        self.wake(items);
        self.state().0 & DRAINED != 0
    }

    /// Likewise for a call that moved it with an exchange. `quiet_items` is the end's own count.
    #[inline(always)]
    pub fn after_an_exchange(&self, items: usize, quiet_items: &mut u32) -> bool {
        between_seq_cst_accesses();
        // SeqCst, as the exchange was: either this sees a sleeper, or the sleeper sees the cursor move.
        let state = self.state.0.load(SeqCst);
        if state & AWAITED != 0 {
            *quiet_items = 0;
            self.wake(items);
        } else if state == ONE_END | ALERT {
            *quiet_items += items.min(QUIET_ITEMS as usize) as u32;
            if *quiet_items >= QUIET_ITEMS {
                *quiet_items = 0;
                self.lower_the_alert();
            }
        }
        state & DRAINED != 0
    }

    #[cold]
    #[inline(never)]
    fn lower_the_alert(&self) {
        // A `try_` call may not wait for the lock, and whoever holds it is about to need the alert anyway.
        if let Ok(_sleepers) = self.sleepers.try_lock()
            && fence::may_go_light()
        {
            // Relaxed: the lock orders the flags. It fails if anyone has come to wait since.
            let _ = self.state.0.compare_exchange(ONE_END | ALERT, ONE_END, Relaxed, Relaxed);
        }
    }

    /// Wakes up to `most` sleepers, the oldest first. If a waker panics, the rest are still woken.
    #[cold]
    #[inline(never)]
    pub fn wake(&self, most: usize) {
        for left in (0..most).rev().take_while(|_| self.is_awaited()) {
            match self.remove(|_| Some(0)) {
                Some(Sleeper::Thread(thread)) => thread.unpark(),
                Some(Sleeper::Task(waker)) => despite_a_panic(|| waker.wake(), || self.wake(left)),
                None => return,
            }
        }
    }

    fn is_awaited(&self) -> bool {
        // Acquire: pairs with `remove`, so one who was woken sees why, though it takes no lock.
        self.state.0.load(Acquire) & AWAITED != 0
    }

    fn remove(&self, place: impl FnOnce(&Sleepers) -> Option<usize>) -> Option<Sleeper> {
        let mut sleepers = self.lock();
        let place = place(&sleepers)?;
        let (_, sleeper) = sleepers.queue.remove(place)?;
        if sleepers.queue.is_empty() {
            // AcqRel: pairs with `is_awaited`.
            self.state.0.fetch_and(!AWAITED, AcqRel);
        }
        Some(sleeper)
    }

    /// Enters an end of the other side as a sleeper, in its old place if its `ticket` still holds. From then on,
    /// whatever it does not see of this side's cursor will wake a sleeper.
    pub fn enlist(&self, ticket: Option<Ticket>, sleeper: Sleeper) -> Ticket {
        let mut sleepers = self.lock();
        let (ticket, replaced) = match ticket.and_then(|ticket| sleepers.find(ticket)) {
            Some(place) => {
                let (ticket, entry) = &mut sleepers.queue[place];
                (*ticket, Some(std::mem::replace(entry, sleeper)))
            }
            None => {
                let ticket = Ticket(sleepers.tickets);
                sleepers.tickets += 1;
                sleepers.queue.push_back((ticket, sleeper));
                self.raise(AWAITED);
                (ticket, None)
            }
        };
        drop(sleepers);
        drop(replaced);
        // SeqCst: pairs with the exchange of the cursor, or with the fence in `after_a_disturbed_store`.
        atomic::fence(SeqCst);
        ticket
    }

    /// Takes a sleeper off the list, unless it has been woken.
    pub fn strike_off(&self, ticket: Ticket) {
        if self.is_awaited() {
            self.remove(|sleepers| sleepers.find(ticket));
        }
    }

    /// Tells this side that the other has gone. The caller then wakes this side's ends, which sleep among
    /// the sleepers of its own side.
    pub fn close(&self) {
        // SeqCst, both: as a Release, it publishes all that the other side did. The fence pairs with that in `enlist`.
        self.state.0.fetch_or(CLOSED, SeqCst);
        atomic::fence(SeqCst);
    }

    /// Tells the senders that the channel has been drained. From then on, whatever the caller does not see of their
    /// cursor was moved by a call that finds this out.
    pub fn leave_the_rest(&self) {
        let sleepers = self.lock();
        self.raise(DRAINED);
        drop(sleepers);
        // SeqCst: as in `enlist`.
        atomic::fence(SeqCst);
    }

    /// Sets `flag` and the alert. The caller holds the lock, so nobody relies on the alert before it has arrived.
    fn raise(&self, flag: usize) {
        // SeqCst: pairs with the load in `after_an_exchange`.
        let before = self.state.0.fetch_or(flag | ALERT, SeqCst);
        if before & ALERT == 0 && before >= ONE_END {
            fence::heavy();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Sleepers> {
        // No panic under the lock leaves the list half changed.
        self.sleepers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
