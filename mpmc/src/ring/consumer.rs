//! The receiving half of a ring: how a receiver claims items, and what becomes of those that nobody will.

use std::sync::mpsc::TryRecvError;

use super::{Ring, slots::Slots};
use crate::{
    backoff,
    cursors::{ALL_READ, Claim, Claimant, Cursors, after},
    sync::{
        Arc,
        atomic::Ordering::{Relaxed, Release},
    },
    unwind::despite_a_panic,
};

/// One receiving end. The receivers' side counts it, and it makes one call at a time.
pub struct Consumer<T> {
    ring: Arc<Ring<T>>,
    claimant: Claimant,
    quiet_items: u32,
}

/// Counts the items that follow one another from `head`, up to `most`.
#[inline(always)]
fn written_from<T>(slots: Slots<T>, head: u64, most: usize) -> usize {
    (0..most).take_while(|&earlier| slots.is_written(after(head, earlier))).count()
}

/// Where a receive puts its items.
trait Destination<T> {
    /// Takes all of `items`. It must not panic, or the items that were claimed would be leaked, or read again.
    fn fill(&mut self, items: impl Iterator<Item = T>);
}

/// For a receive of one item.
impl<T> Destination<T> for Option<T> {
    #[inline(always)]
    fn fill(&mut self, mut items: impl Iterator<Item = T>) {
        *self = items.next();
    }
}

/// It must already have room.
impl<T> Destination<T> for Vec<T> {
    #[inline(always)]
    fn fill(&mut self, items: impl Iterator<Item = T>) {
        self.extend(items);
    }
}

impl<T> Ring<T> {
    /// Drops the items that can be claimed now. If one panics, the rest are still dropped.
    pub(super) fn drop_items(&self) {
        let slots = self.storage.slots();
        let cursor = &self.cursors.receivers.cursor.0;
        while let Some(claim) = Claimant::default().claim(cursor, |head| written_from(slots, head, 1)) {
            // SAFETY: the claim is of a position that was seen written, and is nobody else's.
            let item = unsafe { slots.read(claim.first) };
            despite_a_panic(|| drop(item), || self.drop_items());
        }
    }

    /// Empties the ring once the last receiver has closed it. Senders join in only after the first pass, so none
    /// drops an item that was sent before the close.
    fn drain(&self) {
        self.drop_claimed_items();
        self.cursors.senders.leave_the_rest();
        self.drop_claimed_items();
    }

    /// A send that began before the close may have claimed a slot that it has yet to write, so this waits for that.
    fn drop_claimed_items(&self) {
        for stalls in 0.. {
            self.drop_items();
            if self.cursors.len() == 0 {
                break;
            }
            backoff::await_a_stalled_call(stalls, std::thread::sleep);
        }
    }
}

impl<T> Consumer<T> {
    /// The one end that a new side counts.
    pub(super) fn first(ring: Arc<Ring<T>>) -> Consumer<T> {
        Consumer { ring, claimant: Claimant::default(), quiet_items: 0 }
    }

    #[inline(always)]
    pub fn cursors(&self) -> &Cursors {
        &self.ring.cursors
    }

    /// Receives up to `most` items, and says how many.
    #[inline(always)]
    fn receive_into(&mut self, most: usize, into: &mut impl Destination<T>) -> Result<usize, TryRecvError> {
        let ring = &*self.ring;
        let side = &ring.cursors.receivers;
        let slots = ring.storage.slots();
        let mut read = |Claim { first, len }| {
            // SAFETY: both callers below pass positions that were seen written, and that no other call can take.
            into.fill((0..len).map(move |earlier| unsafe { slots.read(after(first, earlier)) }));
        };
        let state = side.state();
        if state.is_undisturbed() {
            // Relaxed: no other receiver exists, and none can be cloned while this one is borrowed.
            let first = side.cursor.0.load(Relaxed) & !ALL_READ;
            let len = written_from(slots, first, most);
            if len == 0 {
                return Err(TryRecvError::Empty);
            }
            read(Claim { first, len });
            // Release: pairs with the Acquire in `look_for_room`, so the reads come before the next writes.
            side.cursor.0.store(after(first, len) | ALL_READ, Release);
            side.after_a_store(len);
            return Ok(len);
        }
        // The state was read first, so if it says closed, every item had been written before this look.
        let refusal = if state.is_closed() { TryRecvError::Disconnected } else { TryRecvError::Empty };
        let claim =
            self.claimant.claim(&side.cursor.0, |head| written_from(slots, head, most)).ok_or(refusal)?;
        read(claim);
        side.after_an_exchange(claim.len, &mut self.quiet_items);
        Ok(claim.len)
    }

    #[inline(always)]
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        let mut received = None;
        self.receive_into(1, &mut received)?;
        received.ok_or(TryRecvError::Empty)
    }

    /// `most` is at least 1.
    #[inline]
    pub fn try_recv_many(&mut self, into: &mut Vec<T>, most: usize) -> Result<usize, TryRecvError> {
        let mut most = most.min(self.cursors().capacity);
        // The vector grows now, since that may panic, and by no more than there are items for.
        if into.capacity() - into.len() < most {
            into.reserve(most.min(self.cursors().len().max(1)));
            most = most.min(into.capacity() - into.len());
        }
        self.receive_into(most, into)
    }
}

impl<T> Clone for Consumer<T> {
    fn clone(&self) -> Consumer<T> {
        self.ring.cursors.receivers.add_end();
        Consumer { ring: self.ring.clone(), claimant: Claimant::default(), quiet_items: 0 }
    }
}

impl<T> Drop for Consumer<T> {
    fn drop(&mut self) {
        let cursors = self.cursors();
        if cursors.receivers.remove_end() {
            cursors.senders.close();
            despite_a_panic(|| cursors.receivers.wake(usize::MAX), || self.ring.drain());
            self.ring.drain();
        }
    }
}
