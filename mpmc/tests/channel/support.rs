//! What several of the tests need: seeded choices, wakers that count, and a way to block on a future.

use std::{
    future::Future,
    pin::{pin, Pin},
    sync::{
        atomic::{AtomicUsize, Ordering::SeqCst},
        Arc,
    },
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
};

/// A seeded source of choices.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

/// A waker that counts its wake-ups, and unparks the thread that made it.
pub struct Task {
    wake_ups: AtomicUsize,
    thread: Thread,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_ups.fetch_add(1, SeqCst);
        self.thread.unpark();
    }
}

impl Task {
    pub fn new() -> Arc<Task> {
        Arc::new(Task { wake_ups: 0.into(), thread: thread::current() })
    }

    pub fn wake_ups(&self) -> usize {
        self.wake_ups.load(SeqCst)
    }

    pub fn poll<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> Poll<F::Output> {
        future.poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }
}

pub fn block_on<F: Future>(future: F) -> F::Output {
    let task = Task::new();
    let mut future = pin!(future);
    loop {
        let wake_ups = task.wake_ups();
        if let Poll::Ready(output) = task.poll(future.as_mut()) {
            return output;
        }
        while task.wake_ups() == wake_ups {
            thread::park();
        }
    }
}

/// Waits for another thread to get somewhere, and fails if it never does.
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !holds() {
        assert!(began.elapsed().as_secs() < 60, "it never came to hold");
        thread::yield_now();
    }
}
