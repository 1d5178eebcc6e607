//! Timestamps that travel with a token.
//!
//! A token is six bits of number under a ticket. Ticket 0 is untimed; any other names a slot here.

use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

use crossbeam::utils::CachePadded;

const NUMBER_BITS: u32 = 6;

#[derive(Default)]
pub struct Slot {
    claimed: AtomicBool,
    /// Relaxed: only the token's holder touches it, and the port orders each hand-over.
    pushed_ns: AtomicU64,
}

impl Slot {
    pub fn set_pushed(&self, ns: u64) {
        self.pushed_ns.store(ns, Relaxed);
    }

    pub fn pushed(&self) -> u64 {
        self.pushed_ns.load(Relaxed)
    }

    pub fn release(&self) {
        // Release: pairs with the Acquire in `claim`, so our reads end before its writes begin.
        self.claimed.store(false, Release);
    }
}

pub struct Stamps(Box<[CachePadded<Slot>]>);

impl Stamps {
    /// Twice the numbers in play, so that a search for a free slot is short.
    pub fn new(in_play: usize) -> Stamps {
        Stamps((0..(2 * in_play + 2).next_power_of_two()).map(|_| Default::default()).collect())
    }

    /// A free slot, and the bits that name it in a token. The search starts at `cursor`.
    pub fn claim(&self, cursor: &mut usize) -> Option<(u32, &Slot)> {
        (0..self.0.len()).find_map(|_| {
            *cursor = (*cursor + 1) & (self.0.len() - 1);
            let slot = &*self.0[*cursor];
            // Acquire: pairs with the Release in `Slot::release`.
            (!slot.claimed.swap(true, Acquire)).then_some(((*cursor as u32 + 1) << NUMBER_BITS, slot))
        })
    }

    /// A ticketed token's number and slot, or `None` if no such ticket is out.
    pub fn redeem(&self, token: u32) -> Option<(u32, &Slot)> {
        let slot = self.0.get((token >> NUMBER_BITS).checked_sub(1)? as usize)?;
        // Relaxed: the claim came before the push that brought the token here.
        slot.claimed.load(Relaxed).then_some((token & ((1 << NUMBER_BITS) - 1), slot))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_is_good_only_while_it_is_out() {
        let stamps = Stamps::new(1);
        let (ticket, slot) = stamps.claim(&mut 0).unwrap();
        assert_ne!(stamps.claim(&mut 0).unwrap().0, ticket);
        assert_eq!(stamps.redeem(ticket | 33).unwrap().0, 33);
        slot.release();
        assert!([ticket | 33, 0, 63, u32::MAX].iter().all(|&token| stamps.redeem(token).is_none()));
    }
}
