//! The queue `mutex` is a `VecDeque` behind the standard `Mutex`.

use std::{ops::DerefMut, sync::Mutex};

use super::{About, Source, locked::Lock};
use crate::sync::unpoisoned;

pub const ABOUT: About = About {
    name: "mutex",
    trade: "a VecDeque behind the standard Mutex: the simplest, and sleeps when contended",
    progress: "blocks, so not lock-free: a thread stopped while it holds the lock holds the others up",
    source: Some(Source {
        package: None,
        bounded: "a VecDeque of at most CAPACITY in a std::sync::Mutex",
        unbounded: Some("a VecDeque in a std::sync::Mutex"),
        polled: "push_back and pop_front, after a look at its length mirrored in an atomic",
        blocking: "",
        asynchronous: "",
    }),
};

/// The standard `Mutex`, as a lock for `Locked`.
pub struct Standard;

impl Lock for Standard {
    type Guarded<T: Send + 'static> = Mutex<T>;

    #[inline]
    fn lock<T: Send + 'static>(mutex: &Mutex<T>) -> impl DerefMut<Target = T> {
        unpoisoned(mutex.lock())
    }
}
