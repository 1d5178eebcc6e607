//! The sending half of a ring: how a sender finds room, claims it and fills it.

use std::{collections::VecDeque, sync::mpsc::TrySendError};

use super::Ring;
use crate::{
    cursors::{ALL_READ, Claim, Claimant, Cursors, after, distance},
    sync::{
        Arc,
        atomic::{
            self,
            Ordering::{Acquire, Relaxed, SeqCst},
        },
    },
};

/// One sending end. The senders' side counts it, and it makes one call at a time.
pub struct Producer<T> {
    ring: Arc<Ring<T>>,
    room: Room,
    claimant: Claimant,
    quiet_items: u32,
}

/// What one sender knows of the room. It is never too much, however stale.
#[derive(Clone, Copy)]
struct Room {
    /// Every position before it is within the capacity, and its slot is free.
    limit: u64,
    /// Every position before it has been read, of those whose slots are still to be claimed again.
    read_up_to: u64,
}

fn later(a: u64, b: u64) -> u64 {
    if distance(a, b) > 0 { b } else { a }
}

impl<T> Ring<T> {
    /// How many slots from `tail` on are free, up to `most`.
    #[inline(always)]
    fn free_from(&self, tail: u64, most: usize, room: &mut Room) -> usize {
        if distance(tail, room.limit) >= most as i64 {
            return most;
        }
        self.look_for_room(room, tail);
        distance(tail, room.limit).clamp(0, most as i64) as usize
    }

    /// Learns what the receivers have done.
    #[inline(never)]
    fn look_for_room(&self, room: &mut Room, tail: u64) {
        let Cursors { capacity, receivers, .. } = &self.cursors;
        let slots = self.storage.slots();
        let lap = slots.lap();
        let capacity = after(0, *capacity);
        if slots.are_tight() {
            room.read_up_to = self.read_from(later(room.read_up_to, tail.wrapping_sub(capacity)), tail);
            room.limit = room.read_up_to.wrapping_add(capacity);
            return;
        }
        // Acquire: pairs with a receiver's move of the cursor, which under `ALL_READ` follows its reads.
        let word = receivers.cursor.0.load(Acquire);
        let head = word & !ALL_READ;
        let within_capacity = head.wrapping_add(capacity);
        if word & ALL_READ != 0 {
            room.read_up_to = head;
        } else if distance(room.read_up_to.wrapping_add(lap), within_capacity) > 0 {
            room.read_up_to = self.read_from(later(room.read_up_to, tail.wrapping_sub(lap)), head);
        }
        let within_slots = room.read_up_to.wrapping_add(lap);
        room.limit = if distance(within_slots, within_capacity) > 0 { within_slots } else { within_capacity };
    }

    /// The first position from `position` on that has not been read, or `end` if all before that have.
    #[inline(always)]
    fn read_from(&self, mut position: u64, end: u64) -> u64 {
        let slots = self.storage.slots();
        while distance(position, end) > 0 && slots.is_read(position) {
            position = after(position, 1);
        }
        position
    }

    /// The last receiver went during this send, and may have missed its items.
    #[cold]
    #[inline(never)]
    fn after_sending_to_nobody(&self) {
        // SeqCst: of two senders that come here, one sees the other's items.
        atomic::fence(SeqCst);
        self.drop_items();
    }
}

impl<T> Producer<T> {
    /// The one end that a new side counts.
    pub(super) fn first(ring: Arc<Ring<T>>, start: u64) -> Producer<T> {
        Producer {
            ring,
            room: Room { limit: start, read_up_to: start },
            claimant: Claimant::default(),
            quiet_items: 0,
        }
    }

    #[inline(always)]
    pub fn cursors(&self) -> &Cursors {
        &self.ring.cursors
    }

    /// Sends up to `most` items, and says how many. `None` if the channel is closed. `take` must give exactly as
    /// many as it is asked for, and not panic, or the positions that were claimed would stay empty for ever.
    #[inline(always)]
    fn send_from<I: Iterator<Item = T>>(
        &mut self,
        most: usize,
        take: impl FnOnce(usize) -> I,
    ) -> Option<usize> {
        let ring = &*self.ring;
        let side = &ring.cursors.senders;
        let slots = ring.storage.slots();
        let write = |Claim { first, len }| {
            for (earlier, item) in (0..len).zip(take(len)) {
                // SAFETY: both callers below pass a claim that they have just made, and each position comes once.
                unsafe { slots.write(after(first, earlier), item) };
            }
        };
        let state = side.state();
        let (len, was_drained) = if state.is_undisturbed() {
            // Relaxed, both: no other sender exists, and none can be cloned while this one is borrowed.
            let first = side.cursor.0.load(Relaxed);
            let len = ring.free_from(first, most, &mut self.room);
            if len == 0 {
                return Some(0);
            }
            side.cursor.0.store(after(first, len), Relaxed);
            write(Claim { first, len });
            (len, side.after_a_store(len))
        } else if state.is_closed() {
            return None;
        } else {
            let free = |tail| ring.free_from(tail, most, &mut self.room);
            let Some(claim) = self.claimant.claim(&side.cursor.0, free) else { return Some(0) };
            write(claim);
            (claim.len, side.after_an_exchange(claim.len, &mut self.quiet_items))
        };
        if was_drained {
            ring.after_sending_to_nobody();
        }
        Some(len)
    }

    #[inline(always)]
    pub fn try_send(&mut self, item: T) -> Result<(), TrySendError<T>> {
        let mut unsent = Some(item);
        let sent = self.send_from(1, |_| unsent.take().into_iter());
        match (unsent, sent) {
            (None, _) => Ok(()),
            (Some(item), Some(_)) => Err(TrySendError::Full(item)),
            (Some(item), None) => Err(TrySendError::Disconnected(item)),
        }
    }

    #[inline]
    pub fn try_send_many(&mut self, items: &mut VecDeque<T>) -> usize {
        let most = items.len().min(self.cursors().capacity);
        self.send_from(most, |len| items.drain(..len)).unwrap_or(0)
    }
}

impl<T> Clone for Producer<T> {
    fn clone(&self) -> Producer<T> {
        self.ring.cursors.senders.add_end();
        Producer { ring: self.ring.clone(), room: self.room, claimant: Claimant::default(), quiet_items: 0 }
    }
}

impl<T> Drop for Producer<T> {
    fn drop(&mut self) {
        let cursors = self.cursors();
        if cursors.senders.remove_end() {
            cursors.receivers.close();
            cursors.senders.wake(usize::MAX);
        }
    }
}
