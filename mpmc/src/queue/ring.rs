//! One ring of slots: its memory, and the marks that say whose turn it is at each slot.

use std::{
    alloc::Layout,
    mem::{size_of, MaybeUninit},
    ptr::{self, NonNull},
};

use crate::memory;
use crate::sync::{
    self,
    atomic::{
        AtomicBool, AtomicPtr, AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed, Release, SeqCst},
    },
    Liveness, UnsafeCell,
};

/// Positions rise by this much, which leaves their three low bits for flags.
pub const STEP: u64 = 8;

/// A stamp is the low half of a position, with one of these. A slot starts with none.
#[derive(Clone, Copy)]
pub enum Mark {
    Written = 1,
    /// A receiver has given up on the slot's sender, or a lease has ended there.
    Skipped,
    /// A `select` holds the slot, and has yet to give its item.
    Reserved,
    /// That `select` was never completed.
    Void,
}

const CACHE_LINE: usize = 64;
/// A sender asks for the cache lines this far ahead of its slot, so that its writes need not wait for them.
const PREFETCH_BYTES: usize = 1_024;
const MOST_LINES_TO_PREFETCH: usize = 5;

#[repr(C)]
struct Cell<T> {
    item: UnsafeCell<MaybeUninit<T>>,
    stamp: AtomicU32,
}

/// What a slot's stamp says of one position.
#[derive(Clone, Copy)]
pub struct Stamp(u32);

impl Stamp {
    #[inline(always)]
    fn of(position: u64, mark: Mark) -> u32 {
        position as u32 | mark as u32
    }

    #[inline(always)]
    pub fn is(self, mark: Mark, position: u64) -> bool {
        self.0 == Stamp::of(position, mark)
    }

    #[inline(always)]
    pub fn is_written(self, position: u64) -> bool {
        self.is(Mark::Written, position)
    }

    #[inline(always)]
    pub fn is_skipped(self, position: u64) -> bool {
        self.is(Mark::Skipped, position)
    }

    /// Whether `position` has had no item in this slot, going by a stamp that is near it in age.
    pub fn is_before(self, position: u64) -> bool {
        self.0 == 0
            || !self.is_written(position) && (self.0.wrapping_sub(position as u32) as i32) < STEP as i32
    }
}

/// The head of a ring's one allocation. Its slots follow, and then a `read` flag for each. Receivers write only the
/// flags, so in a large ring an item's cache line travels one way.
#[repr(C, align(64))]
pub struct Ring<T> {
    slots: NonNull<Cell<T>>,
    read_flags: NonNull<AtomicBool>,
    /// The number of slots, a power of two, less one.
    mask: usize,
    /// How far ahead of its own a sender prefetches, in positions.
    lookahead: u64,
    /// It holds the positions from `start` up to `end`, which is `u64::MAX` until it is sealed.
    pub start: u64,
    pub end: AtomicU64,
    /// The ring that starts at `end`.
    pub next: AtomicPtr<Ring<T>>,
    /// Its place in the list of retired rings.
    pub next_retired: AtomicPtr<Ring<T>>,
    pub room: Room,
    liveness: Liveness,
}

/// What the senders know of a ring's room. A stale value only understates it, so each is stored without an exchange.
#[repr(align(64))]
pub struct Room {
    /// Every position before it is within the capacity, and its slot is free.
    pub limit: AtomicU64,
    /// Every position of this ring before it has been read.
    pub read_up_to: AtomicU64,
    /// How many looks for room in a row have found few items.
    pub shallow_looks: AtomicU32,
    /// The number of the thread that has leased the ring, or `u64::MAX`. Only that thread stores to this and the next.
    pub holder: AtomicU64,
    /// The holder has published every position of its lease before this one.
    pub published: AtomicU64,
}

impl<T> Ring<T> {
    /// The bytes that each slot takes, with its flag.
    pub const SLOT_BYTES: usize = size_of::<Cell<T>>() + 1;
    /// The slots that keep the senders of a full channel off the cache lines that its receivers are reading.
    pub const SPARE_SLOTS: usize = 2 * PREFETCH_BYTES / size_of::<Cell<T>>() + 1;

    /// The layout of the whole, and the offsets of its slots and its flags.
    fn layout(slots: usize) -> Option<(Layout, usize, usize)> {
        let (layout, slots_at) = Layout::new::<Self>().extend(Layout::array::<Cell<T>>(slots).ok()?).ok()?;
        let (layout, flags_at) = layout.extend(Layout::array::<AtomicBool>(slots).ok()?).ok()?;
        Some((layout, slots_at, flags_at))
    }

    /// An empty ring of this many slots, a power of two. `None` if they do not fit in memory.
    #[inline(always)]
    pub fn allocate(start: u64, slots: usize) -> Option<NonNull<Ring<T>>> {
        assert!(slots.is_power_of_two());
        let (layout, slots_at, flags_at) = Self::layout(slots)?;
        let memory = memory::allocate(layout)?;
        // SAFETY: both offsets lie within the allocation.
        let at = |offset| unsafe { NonNull::new_unchecked(memory.as_ptr().add(offset)) };
        let lookahead = PREFETCH_BYTES.div_ceil(size_of::<Cell<T>>());
        let ring = Ring {
            slots: at(slots_at).cast(),
            read_flags: at(flags_at).cast(),
            mask: slots - 1,
            lookahead: if slots >= 8 * lookahead { lookahead as u64 * STEP } else { 0 },
            start,
            end: AtomicU64::new(u64::MAX),
            next: AtomicPtr::new(ptr::null_mut()),
            next_retired: AtomicPtr::new(ptr::null_mut()),
            room: Room {
                limit: AtomicU64::new(start),
                read_up_to: AtomicU64::new(start),
                shallow_looks: AtomicU32::new(0),
                holder: AtomicU64::new(u64::MAX),
                published: AtomicU64::new(start),
            },
            liveness: Liveness::new(),
        };
        for position in (start..start + ring.lap()).step_by(STEP as usize) {
            // SAFETY: the index is less than the number of slots, and nobody else has this memory yet.
            unsafe {
                let cell = ring.slots.as_ptr().add(ring.index(position));
                sync::make_empty(ptr::addr_of_mut!((*cell).item));
                ptr::addr_of_mut!((*cell).stamp).write(AtomicU32::new(0));
                ring.read_flags
                    .as_ptr()
                    .add(ring.index(position))
                    .write(AtomicBool::new(!ring.parity(position)));
            }
        }
        // SAFETY: the allocation begins with room for a `Ring`, and is aligned for it.
        unsafe { memory.cast::<Ring<T>>().as_ptr().write(ring) };
        Some(memory.cast())
    }

    /// # Safety
    ///
    /// It came from `allocate`, holds no item, and nobody will touch it again.
    pub unsafe fn free(ring: *mut Ring<T>) {
        // SAFETY: it has not been freed yet.
        let (slots, liveness) = unsafe { ((*ring).slots(), &(*ring).liveness) };
        if let Some((layout, ..)) = Self::layout(slots).filter(|_| liveness.end()) {
            // SAFETY: it was allocated with this layout, and none of its parts needs dropping.
            unsafe { memory::free(ring.cast(), layout) };
        }
    }

    pub fn slots(&self) -> usize {
        self.mask + 1
    }

    /// The span of positions that goes round the slots once.
    #[inline(always)]
    pub fn lap(&self) -> u64 {
        self.slots() as u64 * STEP
    }

    #[inline(always)]
    fn index(&self, position: u64) -> usize {
        self.liveness.touch();
        (position / STEP) as usize & self.mask
    }

    /// What a slot's flag says once `position` has been read.
    #[inline(always)]
    fn parity(&self, position: u64) -> bool {
        position & self.lap() == 0
    }

    #[inline(always)]
    fn cell(&self, position: u64) -> &Cell<T> {
        // SAFETY: the index is less than the number of slots, which live as long as the ring.
        unsafe { &*self.slots.as_ptr().add(self.index(position)) }
    }

    #[inline(always)]
    pub fn slot(&self, position: u64) -> Slot<'_, T> {
        Slot {
            position,
            cell: self.cell(position),
            // SAFETY: as in `cell`, since there is a flag for each.
            read_flag: unsafe { &*self.read_flags.as_ptr().add(self.index(position)) },
            parity: self.parity(position),
            liveness: &self.liveness,
        }
    }

    /// The first position from `from` on that has not been read, or `to` if all before that have. It may stop too soon
    /// at one that is over a lap old. They must all have been claimed.
    pub fn first_unread(&self, mut from: u64, to: u64) -> u64 {
        // SAFETY: there is a flag for each slot, and they live as long as the ring.
        let flags = unsafe { std::slice::from_raw_parts(self.read_flags.as_ptr(), self.slots()) };
        while from < to {
            let (parity, rest_of_the_lap) = (self.parity(from), &flags[self.index(from)..]);
            let run = &rest_of_the_lap[..rest_of_the_lap.len().min(((to - from) / STEP) as usize)];
            // Acquire: pairs with the Release in `mark_read`.
            if let Some(unread) = run.iter().position(|flag| flag.load(Acquire) != parity) {
                return from + unread as u64 * STEP;
            }
            from += run.len() as u64 * STEP;
        }
        from
    }

    /// The slot that a sender is about to claim, with the stamp that it has until then. Its cache line, or in a large
    /// ring a later slot's, is asked for now.
    #[inline(always)]
    pub fn slot_to_fill(&self, position: u64) -> (Slot<'_, T>, Stamp) {
        let ahead: *const Cell<T> = self.cell(position + self.lookahead);
        for line in 0..size_of::<Cell<T>>().div_ceil(CACHE_LINE).min(MOST_LINES_TO_PREFETCH) {
            prefetch_for_writing(ahead.cast::<u8>().wrapping_add(line * CACHE_LINE));
        }
        let slot = self.slot(position);
        (slot, slot.stamp())
    }
}

/// The place of one position in a ring. A call works this out before its claim, since no load can overlap that.
pub struct Slot<'a, T> {
    position: u64,
    cell: &'a Cell<T>,
    read_flag: &'a AtomicBool,
    /// What the flag says once this position has been read.
    parity: bool,
    liveness: &'a Liveness,
}

impl<T> Copy for Slot<'_, T> {}

impl<T> Clone for Slot<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Slot<'_, T> {
    #[inline(always)]
    pub fn position(self) -> u64 {
        self.position
    }

    #[inline(always)]
    pub fn stamp(self) -> Stamp {
        // SeqCst: as an Acquire it shows the item. Beyond that, it is a sleeper's last look at `publish`.
        Stamp(self.cell.stamp.load(SeqCst))
    }

    #[inline(always)]
    pub fn is_written(self) -> bool {
        self.stamp().is_written(self.position)
    }

    /// # Safety
    ///
    /// The slot is free, and the caller's by a claim of the position or by a lease.
    #[inline(always)]
    pub unsafe fn write(self, item: T) {
        self.liveness.touch();
        // SAFETY: the slot's last item has been read, and other senders keep out. No receiver touches the item before
        // it is stamped as written.
        self.cell.item.with_mut(|place| unsafe { place.write(MaybeUninit::new(item)) });
    }

    /// Shows the slot to the receivers. False if it had been skipped, and so holds any item for the caller to `take`.
    ///
    /// # Safety
    ///
    /// It is the caller's, and holds an item if `mark` says so. `before` is the stamp that it had once it was known to
    /// be free or was reserved, and is not a skip of this position.
    #[inline(always)]
    pub unsafe fn publish(self, before: Stamp, mark: Mark) -> bool {
        // SeqCst: as a Release it publishes the item, and it comes before the look for sleepers. Acquire: pairs with `skip`.
        self.cell.stamp.compare_exchange(before.0, Stamp::of(self.position, mark), SeqCst, Acquire).is_ok()
    }

    /// # Safety
    ///
    /// The caller has just written it under a lease, and has yet to publish an earlier position.
    #[inline(always)]
    pub unsafe fn publish_behind_another(self) {
        // Relaxed: the exchange that publishes the earlier position publishes this one too.
        self.cell.stamp.store(Stamp::of(self.position, Mark::Written), Relaxed);
    }

    /// Gives up on the position's sender, unless the slot's stamp is no longer the one that was `seen`.
    pub fn skip(self, seen: Stamp) -> bool {
        // Release: its sender then sees the head no further back than this call did.
        self.cell
            .stamp
            .compare_exchange(seen.0, Stamp::of(self.position, Mark::Skipped), Release, Relaxed)
            .is_ok()
    }

    /// Moves the item out. The slot stays out of use until it is marked as read.
    ///
    /// # Safety
    ///
    /// The slot holds the position's item, and that is the caller's: by a claim of it after seeing it written, or
    /// because the caller wrote it and no receiver can take it.
    #[inline(always)]
    pub unsafe fn take(self) -> T {
        // SAFETY: the item is there, and nobody else touches it.
        self.cell.item.with_mut(|place| unsafe { place.read().assume_init() })
    }

    /// Frees the slot for the next lap.
    ///
    /// # Safety
    ///
    /// The head has passed the position, and the caller was the last to have a use for its slot.
    #[inline(always)]
    pub unsafe fn mark_read(self) {
        self.liveness.touch();
        // Release: pairs with the Acquire in `first_unread`, so the read comes before the next write.
        self.read_flag.store(self.parity, Release);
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
