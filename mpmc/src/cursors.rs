//! The positions of a channel, and how its ends claim them. Nothing here knows the type of the items.

use std::hint::spin_loop;

use crate::{
    side::Side,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
};

/// Positions rise by this much, and wrap. The bit below is for `ALL_READ`.
pub const STEP: u64 = 2;
/// Set in the receivers' cursor if every item before it has been read, and not merely claimed.
pub const ALL_READ: u64 = 1;
/// An end that loses a race for its cursor pauses for this many spins, and then twice as long each time, up to that many.
const SHORTEST_PAUSE: u32 = 4;
const LONGEST_PAUSE: u32 = 64;

/// What both sides of a channel share, but for the items.
pub struct Cursors {
    pub senders: Side,
    pub receivers: Side,
    pub capacity: usize,
}

/// Positions that one call has claimed, and that no other will.
#[derive(Clone, Copy)]
pub struct Claim {
    pub first: u64,
    pub len: usize,
}

/// How many positions `to` lies after `from`, or a negative number if it lies before.
#[inline(always)]
pub fn distance(from: u64, to: u64) -> i64 {
    to.wrapping_sub(from) as i64 >> 1
}

#[inline(always)]
pub fn after(position: u64, items: usize) -> u64 {
    position.wrapping_add(items as u64 * STEP)
}

impl Cursors {
    pub fn new(capacity: usize, start: u64) -> Cursors {
        Cursors { senders: Side::new(start), receivers: Side::new(start | ALL_READ), capacity }
    }

    /// The first position that no sender has claimed. SeqCst, for a sleeper's last look.
    #[inline(always)]
    pub fn tail(&self) -> u64 {
        self.senders.cursor.0.load(SeqCst)
    }

    /// The first position that no receiver has claimed. SeqCst, likewise.
    #[inline(always)]
    pub fn head(&self) -> u64 {
        self.receivers.cursor.0.load(SeqCst) & !ALL_READ
    }

    /// The positions that senders have claimed and receivers have not.
    #[inline]
    pub fn len(&self) -> usize {
        // The head first, so that the tail cannot be behind it.
        let head = self.head();
        distance(head, self.tail()).clamp(0, self.capacity as i64) as usize
    }
}

/// One end's part in the race for its side's cursor.
#[derive(Default)]
pub struct Claimant {
    /// Where its last claim left the cursor.
    left_at: u64,
    /// Its last two claims followed one another, so it takes the cursor to be still there. Reading a word just
    /// after exchanging it would cost half as much again as the exchange.
    is_in_a_run: bool,
}

impl Claimant {
    /// Claims as many positions from `cursor` on as are `available` there, with an exchange. `available` may be
    /// asked about a position that the cursor has passed, and the exchange then fails.
    ///
    /// Every access is SeqCst. As an Acquire, it shows the slots' flags no older than the last claim saw them.
    /// Beyond that, it pairs with the fence of an end that means to sleep or has found the channel closed.
    #[inline(always)]
    pub fn claim(&mut self, cursor: &AtomicU64, mut available: impl FnMut(u64) -> usize) -> Option<Claim> {
        let mut word = if self.is_in_a_run { self.left_at } else { cursor.load(SeqCst) };
        let mut spins = SHORTEST_PAUSE;
        loop {
            let first = word & !ALL_READ;
            let len = available(first);
            if len > 0 {
                if cursor.compare_exchange(word, after(first, len), SeqCst, SeqCst).is_ok() {
                    self.is_in_a_run = word == self.left_at;
                    self.left_at = after(first, len);
                    return Some(Claim { first, len });
                }
                // A wrong guess is no sign of a race.
                if !std::mem::take(&mut self.is_in_a_run) {
                    pause(&mut spins);
                }
            }
            let now = cursor.load(SeqCst);
            if std::mem::replace(&mut word, now) == now && len == 0 {
                return None;
            }
        }
    }
}

/// Keeps an end that has lost a race away from the cursor for a while, so that the winner works in a run.
#[cold]
fn pause(spins: &mut u32) {
    (0..*spins).for_each(|_| spin_loop());
    *spins = LONGEST_PAUSE.min(2 * *spins);
}
