//! The memory that holds the items, and the flags that say whose turn it is at each slot.

use std::mem::MaybeUninit;

use crate::{
    cursors::{STEP, after},
    sync::{
        UnsafeCell,
        atomic::{
            AtomicBool,
            Ordering::{Acquire, Release},
        },
    },
};

const CACHE_LINE: usize = 64;
/// A sender asks for the cache lines this far ahead of its slot, so that its writes need not wait for them.
const PREFETCH_BYTES: usize = 512;
const MOST_LINES_TO_PREFETCH: usize = 4;
/// Spare slots can double the ring, so one larger than this has none.
const MOST_BYTES_WITH_SPARES: usize = 1 << 17;
/// A ring is tight up to this many bytes, or this capacity.
const MOST_TIGHT_BYTES: usize = 320;
const MOST_TIGHT_CAPACITY: usize = 4;

/// One item's place. In a roomy ring only senders write to it, so its cache line travels one way.
#[repr(C)]
struct Slot<T> {
    item: UnsafeCell<MaybeUninit<T>>,
    /// The parity of the lap on which it was last written.
    written: AtomicBool,
    /// In a tight ring, that of the lap on which it was last read.
    read: AtomicBool,
}

impl<T> Slot<T> {
    const PREFETCHED: usize = PREFETCH_BYTES.div_ceil(size_of::<Slot<T>>());
}

/// How a ring is laid out. Every layout is correct at every capacity; this decides only the speed.
#[derive(Clone, Copy)]
pub struct Layout {
    /// These keep the senders of a full channel off the cache lines that its receivers are reading.
    pub spare_slots: usize,
    /// In a tight ring the two sides take turns on a line or two at a time. So senders learn of room from the slots
    /// themselves, and the receivers' cursor need not travel as well.
    pub is_tight: bool,
    /// Its positions begin this many pairs of laps before they wrap, as only tests need.
    pub laps_to_wrap: u64,
}

impl Layout {
    pub fn for_items<T>(capacity: usize) -> Layout {
        let bytes = capacity.saturating_mul(size_of::<Slot<T>>());
        Layout {
            spare_slots: if bytes <= MOST_BYTES_WITH_SPARES { 2 * Slot::<T>::PREFETCHED } else { 0 },
            is_tight: bytes <= MOST_TIGHT_BYTES || capacity <= MOST_TIGHT_CAPACITY,
            laps_to_wrap: 0,
        }
    }
}

/// A ring's slots, of which there are a power of two.
pub struct Storage<T> {
    slots: Box<[Slot<T>]>,
    /// In a roomy ring, each slot's `read`, apart from the slots. A tight ring has none.
    reads: Option<Box<[AtomicBool]>>,
}

// SAFETY: shared slots only ever move an item from one thread to another, and lend out none.
unsafe impl<T: Send> Sync for Storage<T> {}

impl<T> Storage<T> {
    /// `None` if they do not fit in memory.
    pub fn new(capacity: usize, layout: Layout) -> Option<Storage<T>> {
        let count = capacity.checked_add(layout.spare_slots)?.checked_next_power_of_two()?;
        let flag = || AtomicBool::new(false);
        let slot = || Slot { item: UnsafeCell::new(MaybeUninit::uninit()), written: flag(), read: flag() };
        let slots = filled(count, slot)?;
        Some(Storage { slots, reads: if layout.is_tight { None } else { Some(filled(count, flag)?) } })
    }

    #[inline(always)]
    pub fn slots(&self) -> Slots<'_, T> {
        Slots { slots: &self.slots, reads: self.reads.as_deref() }
    }
}

fn filled<V>(count: usize, value: impl FnMut() -> V) -> Option<Box<[V]>> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).ok()?;
    values.resize_with(count, value);
    Some(values.into())
}

/// A view of the slots by position. It is copied, so that a loop can keep it in registers across atomic accesses.
pub struct Slots<'a, T> {
    slots: &'a [Slot<T>],
    reads: Option<&'a [AtomicBool]>,
}

impl<T> Copy for Slots<'_, T> {}

impl<T> Clone for Slots<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> Slots<'a, T> {
    /// The span of positions that goes round the slots once.
    #[inline(always)]
    pub fn lap(self) -> u64 {
        after(0, self.slots.len())
    }

    pub fn are_tight(self) -> bool {
        self.reads.is_none()
    }

    #[inline(always)]
    fn index(self, position: u64) -> usize {
        (position / STEP) as usize & (self.slots.len() - 1)
    }

    /// What a slot's flags say once `position` has been written, or read. They start as `false`.
    #[inline(always)]
    fn parity(self, position: u64) -> bool {
        position & self.lap() == 0
    }

    #[inline(always)]
    fn slot(self, position: u64) -> &'a Slot<T> {
        // SAFETY: there is at least one slot, so `index` is less than their number.
        unsafe { self.slots.get_unchecked(self.index(position)) }
    }

    #[inline(always)]
    fn read_flag(self, position: u64) -> &'a AtomicBool {
        match self.reads {
            // SAFETY: as in `slot`, since there is a flag for each.
            Some(reads) => unsafe { reads.get_unchecked(self.index(position)) },
            None => &self.slot(position).read,
        }
    }

    /// # Safety
    ///
    /// The caller has claimed `position` as a sender, and has not yet written it.
    #[inline(always)]
    pub unsafe fn write(self, position: u64, item: T) {
        let slot = self.slot(position);
        // SAFETY: the claim shows that the slot's last item has been read, and keeps other senders out. No
        // receiver touches it before the store below.
        slot.item.with_mut(|place| unsafe { place.write(MaybeUninit::new(item)) });
        // Release: pairs with the Acquire in `is_written`.
        slot.written.store(self.parity(position), Release);
        let ahead = std::ptr::from_ref(self.slot(after(position, Slot::<T>::PREFETCHED))).cast::<u8>();
        for line in 0..size_of::<Slot<T>>().div_ceil(CACHE_LINE).min(MOST_LINES_TO_PREFETCH) {
            prefetch_for_writing(ahead.wrapping_add(line * CACHE_LINE));
        }
    }

    #[inline(always)]
    pub fn is_written(self, position: u64) -> bool {
        // Acquire: pairs with the Release in `write`.
        self.slot(position).written.load(Acquire) == self.parity(position)
    }

    /// # Safety
    ///
    /// The caller has seen `position` written, no other receiver can take it, and the caller has not yet.
    #[inline(always)]
    pub unsafe fn read(self, position: u64) -> T {
        // SAFETY: the item is there, and no sender touches the slot before it is marked below.
        let item = self.slot(position).item.with_mut(|place| unsafe { place.read().assume_init() });
        // Release: pairs with the Acquire in `is_read`, so the read comes before the next write.
        self.read_flag(position).store(self.parity(position), Release);
        item
    }

    #[inline(always)]
    pub fn is_read(self, position: u64) -> bool {
        // Acquire: pairs with the Release in `read`.
        self.read_flag(position).load(Acquire) == self.parity(position)
    }
}

/// Asks for a cache line that is about to be written. Other CPUs are left to find that out for themselves.
#[inline(always)]
fn prefetch_for_writing(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch changes no memory and never faults, whatever the address. CPUs that lack it skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
