//! Timestamps that travel with a token.
//!
//! A token is six bits of number, one that says whether its stay in the queue is timed, and a
//! ticket. Ticket 0 carries nothing; any other names a slot here.

use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

use crossbeam_utils::CachePadded;

const TIMED: u32 = 1 << 6;
const TICKET_SHIFT: u32 = 7;

/// The times are Relaxed: only the token's holder touches them, and the port orders each hand-over.
#[derive(Default)]
struct Slot {
    claimed: AtomicBool,
    pushed_ns: AtomicU64,
    due_ns: AtomicU64,
}

/// The right to a slot, which goes wherever its number goes.
pub struct Ticket<'a> {
    bits: u32,
    slot: &'a Slot,
}

impl Ticket<'_> {
    /// The token for `number`. With `pushed_ns`, its stay in the queue is timed.
    #[inline]
    pub fn wrap(self, number: u32, pushed_ns: Option<u64>) -> u32 {
        pushed_ns.inspect(|&ns| self.slot.pushed_ns.store(ns, Relaxed)).map_or(0, |_| TIMED)
            | self.bits
            | number
    }

    #[inline]
    pub fn pushed_ns(&self) -> u64 {
        self.slot.pushed_ns.load(Relaxed)
    }

    #[inline]
    pub fn set_due(&self, ns: u64) {
        self.slot.due_ns.store(ns, Relaxed);
    }

    #[inline]
    pub fn due_ns(&self) -> u64 {
        self.slot.due_ns.load(Relaxed)
    }

    #[inline]
    pub fn release(self) {
        // Release: pairs with the Acquire in `claim`, so our reads end before its writes begin.
        self.slot.claimed.store(false, Release);
    }
}

#[inline]
pub fn is_timed(token: u32) -> bool {
    token & TIMED != 0
}

/// The slots of timestamps that one table hands out tickets for.
pub struct Stamps(Box<[CachePadded<Slot>]>);

impl Stamps {
    /// Twice the numbers in play, so that a search for a free slot is short.
    pub fn new(in_play: usize) -> Stamps {
        Stamps((0..(2 * in_play + 2).next_power_of_two()).map(|_| Default::default()).collect())
    }

    /// The search starts after `cursor`.
    #[inline]
    pub fn claim(&self, cursor: &mut usize) -> Option<Ticket<'_>> {
        // A pass is no snapshot, so a slow thread could find each slot newly claimed. A leak fails them all.
        (0..16 * self.0.len()).find_map(|_| {
            *cursor = (*cursor + 1) & (self.0.len() - 1);
            let slot = &*self.0[*cursor];
            // Acquire: pairs with the Release in `Ticket::release`.
            (!slot.claimed.swap(true, Acquire))
                .then_some(Ticket { bits: (*cursor as u32 + 1) << TICKET_SHIFT, slot })
        })
    }

    /// A token's number and ticket, or `None` if it has no ticket that is out.
    #[inline]
    pub fn unwrap(&self, token: u32) -> Option<(u32, Ticket<'_>)> {
        let slot = &**self.0.get((token >> TICKET_SHIFT).checked_sub(1)? as usize)?;
        let ticket = Ticket { bits: token >> TICKET_SHIFT << TICKET_SHIFT, slot };
        // Relaxed: the claim came before the push that brought the token here.
        slot.claimed.load(Relaxed).then_some((token & (TIMED - 1), ticket))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_is_good_only_while_it_is_out() {
        let stamps = Stamps::new(1);
        let token = stamps.claim(&mut 0).unwrap().wrap(33, Some(99));
        assert!(is_timed(token) && !is_timed(stamps.claim(&mut 0).unwrap().wrap(33, None)));
        let (number, ticket) = stamps.unwrap(token).unwrap();
        assert_eq!((number, ticket.pushed_ns()), (33, 99));
        ticket.release();
        assert!([token, 0, 127, u32::MAX].iter().all(|&token| stamps.unwrap(token).is_none()));
    }
}
