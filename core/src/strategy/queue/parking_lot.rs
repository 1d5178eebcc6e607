//! The queue `parking-lot` is a `VecDeque` behind parking_lot's `Mutex`.

use std::ops::DerefMut;

use parking_lot::Mutex;

use super::locked::Lock;
use crate::plugin::{About, Source};

pub const ABOUT: About = About {
    summary: "a VecDeque behind parking_lot's Mutex: yields before it sleeps, and is fair in the end",
    progress: "blocks, so not lock-free: a thread stopped while it holds the lock holds the others up",
    source: Some(Source {
        package: Some("parking_lot"),
        bounded: "parking_lot::Mutex::new(std::collections::VecDeque::with_capacity(CAPACITY))",
        unbounded: Some("parking_lot::Mutex::new(std::collections::VecDeque::new())"),
        polled: ["queue.lock().push_back(item)", "queue.lock().pop_front()"],
        remark: ", after a check of its length. A thread that polls should read that from a copy in an atomic",
        ..Source::QUEUE
    }),
};

/// parking_lot's `Mutex`, as a lock for `Locked`.
pub struct ParkingLot;

impl Lock for ParkingLot {
    type Guarded<T: Send + 'static> = Mutex<T>;

    #[inline]
    fn lock<T: Send + 'static>(mutex: &Mutex<T>) -> impl DerefMut<Target = T> {
        mutex.lock()
    }
}
