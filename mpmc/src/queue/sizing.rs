//! Chooses the sizes of rings. Every size is correct; this decides only the speed and the memory.

use super::ring::Ring;

const FIRST_BYTES: usize = 320;
/// A ring grows by this factor, up to this size. A queue that is deeper still is a chain of such rings.
const GROWTH: usize = 4;
const MOST_BYTES: usize = 1 << 20;
/// A ring over this size is given up once the queue has stayed shallow for a while.
const LARGE_BYTES: usize = 192 << 10;
const SHALLOW_BYTES: usize = 16 << 10;
const SHRUNKEN_BYTES: usize = 64 << 10;
/// However large the items, a ring may have this many slots, and this many items are few.
const FEW_SLOTS: usize = 4;
const FEW_ITEMS: usize = 2;

/// The most slots that fit in `bytes`, as a power of two, but at least `fewest`.
fn fitting<T>(bytes: usize, fewest: usize) -> usize {
    1 << (bytes / Ring::<T>::SLOT_BYTES).max(fewest).ilog2()
}

/// The slots that a full queue can make use of. One spare lets a sender go on while a receiver is still reading.
fn useful<T>(capacity: usize) -> usize {
    let spare = Ring::<T>::SPARE_SLOTS.min(capacity);
    capacity.saturating_add(spare).checked_next_power_of_two().unwrap_or(usize::MAX)
}

pub fn first<T>(capacity: usize) -> usize {
    useful::<T>(capacity).min(fitting::<T>(FIRST_BYTES, 2))
}

/// The slots of a ring that is never replaced. `None` if there cannot be so many.
pub fn only<T>(capacity: usize) -> Option<usize> {
    /// Two laps must differ in their stamps.
    const MOST_SLOTS: usize = 1 << 28;
    let is_small = capacity <= fitting::<T>(LARGE_BYTES, 1);
    let slots = if is_small { useful::<T>(capacity) } else { capacity.checked_next_power_of_two()? };
    (slots <= MOST_SLOTS).then_some(slots)
}

/// The slots of the ring that follows one of `slots`, when the queue holds `depth` items.
pub fn next<T>(slots: usize, depth: usize, capacity: usize) -> usize {
    if is_large::<T>(slots) && is_shallow::<T>(depth) {
        fitting::<T>(SHRUNKEN_BYTES, FEW_SLOTS)
    } else if 2 * depth >= slots {
        (GROWTH * slots).min(fitting::<T>(MOST_BYTES, 4 * FEW_SLOTS)).min(useful::<T>(capacity))
    } else {
        slots
    }
}

pub fn is_large<T>(slots: usize) -> bool {
    slots > fitting::<T>(LARGE_BYTES, FEW_SLOTS)
}

pub fn is_shallow<T>(depth: usize) -> bool {
    depth <= (SHALLOW_BYTES / Ring::<T>::SLOT_BYTES).max(FEW_ITEMS)
}
