//! The queue `mutex` is a `VecDeque` behind the standard `Mutex`.

use std::{ops::DerefMut, sync::Mutex};

use super::locked::Lock;
use crate::{
    plugin::{About, Source},
    sync::unpoisoned,
};

pub const ABOUT: About = About {
    summary: "a VecDeque behind the standard Mutex: the simplest, and sleeps when contended",
    progress: "blocks, so not lock-free: a thread stopped while it holds the lock holds the others up",
    source: Some(Source {
        bounded: "std::sync::Mutex::new(std::collections::VecDeque::with_capacity(CAPACITY))",
        unbounded: Some("std::sync::Mutex::new(std::collections::VecDeque::new())"),
        polled: ["queue.lock().unwrap().push_back(item)", "queue.lock().unwrap().pop_front()"],
        remark: ", after a check of its length. A thread that polls should read that from a copy in an atomic",
        ..Source::QUEUE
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
