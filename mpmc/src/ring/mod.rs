//! The ring that holds the items, and the calls on it that never wait. NOTE.md argues why no two calls touch one
//! item at once.

mod consumer;
mod producer;
mod slots;

use std::panic::RefUnwindSafe;

use self::slots::Storage;
pub use self::{consumer::Consumer, producer::Producer, slots::Layout};
use crate::{cursors::Cursors, fence, sync::Arc};

/// What a channel's ends share.
struct Ring<T> {
    cursors: Cursors,
    storage: Storage<T>,
}

/// No panic leaves a slot half written or half read.
impl<T> RefUnwindSafe for Ring<T> {}

#[track_caller]
pub fn open<T>(capacity: usize, layout: Layout) -> (Producer<T>, Consumer<T>) {
    let Some(storage) = Storage::new(capacity, layout) else {
        panic!("a channel with a capacity of {capacity} does not fit in memory");
    };
    fence::prepare();
    let start = storage.slots().lap().wrapping_mul(2 * layout.laps_to_wrap).wrapping_neg();
    let ring = Arc::new(Ring { cursors: Cursors::new(capacity, start), storage });
    (Producer::first(ring.clone(), start), Consumer::first(ring))
}

impl<T> Drop for Ring<T> {
    /// Items are left only if the last receiver's drop was cut short by a panic.
    fn drop(&mut self) {
        self.drop_items();
    }
}

#[cfg(all(test, not(mpmc_loom)))]
mod tests {
    use super::*;

    #[test]
    fn positions_wrap_at_every_offset_alone_and_shared() {
        for (capacity, spare_slots, is_shared) in [(1, 0, false), (3, 0, true), (4, 0, true), (5, 9, false)] {
            for (queued, is_tight) in (0..capacity).flat_map(|queued| [(queued, false), (queued, true)]) {
                let (mut tx, mut rx) = open(capacity, Layout { spare_slots, is_tight, laps_to_wrap: 300 });
                let _others = is_shared.then(|| (tx.clone(), rx.clone()));
                let start = tx.cursors().tail();
                let mut numbers = 0..;
                numbers.by_ref().take(queued).for_each(|number| tx.try_send(number).unwrap());
                for (oldest, newest) in numbers.take(12_000).enumerate() {
                    tx.try_send(newest).unwrap();
                    assert_eq!(tx.cursors().len(), queued + 1);
                    assert!(queued + 1 < capacity || tx.try_send(0).is_err());
                    assert_eq!(rx.try_recv(), Ok(oldest));
                }
                assert!(tx.cursors().tail() < start, "it has wrapped");
            }
        }
    }
}
