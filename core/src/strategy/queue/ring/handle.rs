//! The ring's algorithm. It uses only the public API, and `benches/twins.rs` plugs this very file in.

use std::{cell::Cell, sync::Arc};

use crossbeam_utils::CachePadded;

use super::checkpoint;
use crate::{
    adapter::{Queue, Setup},
    sync::atomic::{
        AtomicU64,
        Ordering::{Release, SeqCst},
    },
};

// SeqCst but for a lone thread's store: the argument puts every shared access in one order. On
// x86 and ARM a load or a compare-and-swap costs no more for it.

/// Slots share cache lines on purpose: one transfer then brings a run of tokens.
const SLOTS_PER_BLOCK: usize = 16;

/// One thread's handle to a ring: the shared slots and head, and its own cursors.
pub struct Handle {
    /// A slot's high half counts the pushes that it has had, and its low half is the last token.
    blocks: Arc<[CachePadded<[AtomicU64; SLOTS_PER_BLOCK]>]>,
    /// There are 2^`shift` slots, and `mask` is one fewer: a shift by a variable is slow on older CPUs.
    shift: u32,
    mask: u64,
    capacity: u64,
    /// The first position that has not been popped.
    head: Arc<CachePadded<AtomicU64>>,
    /// Every position before it has been pushed. Others may have pushed more.
    tail: Cell<u64>,
    /// Every position before it has room. Pops may have made more.
    limit: Cell<u64>,
    pushes_alone: bool,
    pops_alone: bool,
}

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    // The spare block keeps a full ring's pushes off the line that its pops are reading.
    let slots = (setup.capacity + SLOTS_PER_BLOCK).next_power_of_two();
    open_on_lap(setup.capacity, slots, 0, [setup.pushers == 1, setup.poppers == 1])
}

pub fn open_on_lap(capacity: usize, slots: usize, lap: u64, alone: [bool; 2]) -> impl Fn(usize) -> Handle {
    let block = |_| std::array::from_fn(|_| AtomicU64::new(lap << 32)).into();
    let blocks: Arc<[_]> = (0..slots.div_ceil(SLOTS_PER_BLOCK)).map(block).collect();
    let head = Arc::new(CachePadded::new(AtomicU64::new(lap * slots as u64)));
    move |_| Handle {
        blocks: blocks.clone(),
        shift: slots.ilog2(),
        mask: slots as u64 - 1,
        capacity: capacity as u64,
        head: head.clone(),
        tail: 0.into(),
        limit: 0.into(),
        pushes_alone: alone[0],
        pops_alone: alone[1],
    }
}

impl Handle {
    #[inline(always)]
    fn slot(&self, position: u64) -> &AtomicU64 {
        let index = (position & self.mask) as usize;
        &self.blocks[index / SLOTS_PER_BLOCK][index % SLOTS_PER_BLOCK]
    }

    /// Whether `word`, from the slot of `position`, is still that of the lap before.
    #[inline(always)]
    fn is_unpushed(&self, position: u64, word: u64) -> bool {
        (word >> 32) as u32 == (position >> self.shift) as u32
    }

    /// Learns what the pops have done, and gives the head.
    #[inline(always)]
    fn catch_up(&self) -> u64 {
        let head = load(&self.head);
        self.limit.set(head + self.capacity);
        // What has been popped has been pushed.
        self.tail.set(self.tail.get().max(head));
        head
    }

    /// Whether the tail has reached the limit.
    #[inline(always)]
    fn seems_full(&self) -> bool {
        self.tail.get() >= self.limit.get()
    }
}

#[inline(always)]
fn load(shared: &AtomicU64) -> u64 {
    checkpoint();
    shared.load(SeqCst)
}

/// A thread that is `alone` has no rival, so it cannot fail.
#[inline(always)]
fn swap(shared: &AtomicU64, from: u64, to: u64, alone: bool) -> bool {
    if alone {
        // Release: pairs with `load`. SeqCst would cost as much as the swap that this saves.
        shared.store(to, Release);
        return true;
    }
    checkpoint();
    let won = shared.compare_exchange(from, to, SeqCst, SeqCst).is_ok();
    checkpoint();
    won
}

impl Queue for Handle {
    #[inline(always)]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        loop {
            if self.seems_full() {
                self.catch_up();
                if self.seems_full() {
                    return Err(token);
                }
            }
            // Whether this thread pushes there or another has, the tail moves on.
            let position = self.tail.replace(self.tail.get() + 1);
            let slot = self.slot(position);
            let word = load(slot);
            let pushed = ((word >> 32) + 1) << 32 | u64::from(token);
            if self.is_unpushed(position, word) && swap(slot, word, pushed, self.pushes_alone) {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn try_pop(&mut self) -> Option<u32> {
        loop {
            let head = load(&self.head);
            let word = load(self.slot(head));
            if self.is_unpushed(head, word) {
                return None;
            }
            // The slot can have been pushed again only if the head has moved, and then this fails.
            if swap(&self.head, head, head + 1, self.pops_alone) {
                return Some(word as u32);
            }
        }
    }

    #[inline(always)]
    fn len(&self) -> Option<usize> {
        // The head first: if it moves on before the tail is found, the length is only too high.
        let head = self.catch_up();
        while !self.seems_full() && !self.is_unpushed(self.tail.get(), load(self.slot(self.tail.get()))) {
            self.tail.set(self.tail.get() + 1);
        }
        Some((self.tail.get() - head) as usize)
    }

    fn refuses_when_full(&self) -> bool {
        true
    }
}
