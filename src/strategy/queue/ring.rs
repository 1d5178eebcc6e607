//! A bounded, lock-free FIFO whose only shared state is its slots. `ring/README.md` argues that it
//! is linearizable and lock-free, and gives its wraparound limit.

#[cfg(all(test, croupier_loom))]
mod models;
#[cfg(all(test, not(croupier_loom)))]
mod tests;

use std::{cell::Cell, sync::Arc};

use crossbeam_utils::CachePadded;

use super::{About, Queue, Setup};
// SeqCst but for a lone thread's store: the argument puts every access to every slot in one order. On
// x86 and ARM a load or a compare-and-swap costs no more for it.
use crate::sync::atomic::{
    AtomicU64,
    Ordering::{Release, SeqCst},
};

pub const ABOUT: About = About {
    name: "ring",
    trade: "our own: bounded, at most one compare-and-swap a call, for 32-bit tokens only",
    progress: "lock-free: a thread stopped at any point holds nobody up. Sleeping waits take a lock to wake",
    source: None,
};

/// Slots share cache lines on purpose: one transfer then brings a run of tokens.
const SLOTS_A_BLOCK: usize = 16;

/// Where a slot is in its lap. Each lap adds two to its stamp.
#[derive(Clone, Copy)]
enum Phase {
    Vacant = 0,
    Filled = 1,
}

pub struct Handle {
    /// Each slot is a stamp in the high half and, while it is filled, a token in the low half.
    blocks: Arc<[CachePadded<[AtomicU64; SLOTS_A_BLOCK]>]>,
    /// There are 2^`shift` slots.
    shift: u32,
    /// Every position before it has been popped. Others may have popped more.
    head: Cell<u64>,
    /// Every position before it has been pushed. Others may have pushed more.
    tail: Cell<u64>,
    /// No other thread pushes, and no other pops.
    alone: [bool; 2],
}

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    open_on_lap(setup.capacity, 0, setup.sides.map(|threads| threads == 1))
}

fn open_on_lap(capacity: usize, lap: u64, alone: [bool; 2]) -> impl Fn(usize) -> Handle {
    let slots = capacity.next_power_of_two();
    let block = |_| std::array::from_fn(|_| AtomicU64::new(lap << 33)).into();
    let blocks: Arc<[_]> = (0..slots.div_ceil(SLOTS_A_BLOCK)).map(block).collect();
    let (shift, start) = (slots.ilog2(), lap * slots as u64);
    move |_| Handle { blocks: blocks.clone(), shift, head: start.into(), tail: start.into(), alone }
}

impl Handle {
    #[inline(always)]
    fn slot(&self, position: u64) -> &AtomicU64 {
        #[cfg(all(test, not(croupier_loom)))]
        tests::checkpoint();
        let index = (position & ((1 << self.shift) - 1)) as usize;
        &self.blocks[index / SLOTS_A_BLOCK][index % SLOTS_A_BLOCK]
    }

    /// A slot's word in this phase of `position`, with no token. The lap wraps off the top.
    #[inline(always)]
    fn word(&self, position: u64, phase: Phase) -> u64 {
        (position >> self.shift) << 33 | (phase as u64) << 32
    }

    /// Moves `cursor` to the first position that has not left `phase`. Gives its slot's word if it
    /// has reached `phase`, and `None` if it is still a step short.
    #[inline(always)]
    fn seek(&self, cursor: &Cell<u64>, phase: Phase) -> Option<u64> {
        loop {
            let position = cursor.get();
            let word = self.slot(position).load(SeqCst);
            match (word.wrapping_sub(self.word(position, phase)) >> 32) as u32 {
                0 => return Some(word),
                u32::MAX => return None,
                // An arm of its own, so that the next load need not wait for this one's result.
                1 | 2 => cursor.set(position + 1),
                steps => cursor.set(self.past_laps(position, steps)),
            }
        }
    }

    /// A slot that is `steps` stamps beyond the phase sought at `position` shows the latest of its
    /// positions to have left that phase. Gives the position after that one.
    #[cold]
    fn past_laps(&self, position: u64, steps: u32) -> u64 {
        position + (u64::from((steps - 1) / 2) << self.shift) + 1
    }

    /// What has been popped has been pushed, so the search for the tail need not cross it again.
    #[inline(always)]
    fn raise_tail_to_head(&self) {
        self.tail.set(self.tail.get().max(self.head.get()));
    }

    #[inline(always)]
    fn advance(&self, cursor: &Cell<u64>, from: u64, to: u64) -> bool {
        let won = self.slot(cursor.get()).compare_exchange(from, to, SeqCst, SeqCst).is_ok();
        #[cfg(all(test, not(croupier_loom)))]
        tests::checkpoint();
        cursor.set(cursor.get() + u64::from(won));
        won
    }

    /// For a thread that has found its slot ready, and has no rival for it.
    #[inline(always)]
    fn advance_alone(&self, cursor: &Cell<u64>, to: u64) {
        // Release: pairs with the load in `seek`. SeqCst would cost as much as the swap that this saves.
        self.slot(cursor.get()).store(to, Release);
        cursor.set(cursor.get() + 1);
    }
}

#[inline(always)]
fn next_stamp(word: u64) -> u64 {
    (word >> 32).wrapping_add(1) << 32
}

impl Queue for Handle {
    #[inline(always)]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        if self.alone[Phase::Vacant as usize] {
            let vacant = self.seek(&self.tail, Phase::Vacant).ok_or(token)?;
            self.advance_alone(&self.tail, next_stamp(vacant) | u64::from(token));
            return Ok(());
        }
        self.raise_tail_to_head();
        loop {
            // A vacant slot's word is known, so it need not be fetched once to read and again to write.
            let [vacant, filled] =
                [Phase::Vacant, Phase::Filled].map(|phase| self.word(self.tail.get(), phase));
            if self.advance(&self.tail, vacant, filled | u64::from(token)) {
                return Ok(());
            }
            self.seek(&self.tail, Phase::Vacant).ok_or(token)?;
        }
    }

    #[inline(always)]
    fn try_pop(&mut self) -> Option<u32> {
        loop {
            let word = self.seek(&self.head, Phase::Filled)?;
            if self.alone[Phase::Filled as usize] {
                self.advance_alone(&self.head, next_stamp(word));
            } else if !self.advance(&self.head, word, next_stamp(word)) {
                continue;
            }
            return Some(word as u32);
        }
    }

    #[inline(always)]
    fn len(&self) -> Option<usize> {
        // The head first: if it moves on before the tail is found, the length is only too high.
        self.seek(&self.head, Phase::Filled);
        self.raise_tail_to_head();
        self.seek(&self.tail, Phase::Vacant);
        // The cursors are right only up to whole turns of the stamps.
        let span = self.tail.get().wrapping_sub(self.head.get()) & ((1 << (31 + self.shift)) - 1);
        Some(span.min(1 << self.shift) as usize)
    }
}
