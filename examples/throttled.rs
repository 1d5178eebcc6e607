//! Queues of known relative speed, for `scripts/calibrate.sh`.
//!
//! `throttled` stands still for a fixed part of every period, so it runs at the share of `steady`'s
//! speed that the variable `SPEED` gives. `ageing` does so only from 100 ms after it was opened. All read the clock alike.

use std::{cell::Cell, process::ExitCode, sync::Arc, time::Instant};

use crossbeam_queue::ArrayQueue;
use croupier::{Harness, Queue, Setup};

const PERIOD_NS: u128 = 250_000;
const CALLS_A_READING: u32 = 16;

#[derive(Clone)]
struct Throttled {
    queue: Arc<ArrayQueue<u32>>,
    epoch: Instant,
    open_ns: u128,
    youth_ns: u128,
    calls: Cell<u32>,
}

impl Throttled {
    fn when_open(&self) -> &ArrayQueue<u32> {
        if self.calls.replace(self.calls.get().wrapping_add(1)).is_multiple_of(CALLS_A_READING) {
            while self.epoch.elapsed().as_nanos().saturating_sub(self.youth_ns) % PERIOD_NS >= self.open_ns {}
        }
        &self.queue
    }
}

impl Queue for Throttled {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.when_open().push(token)
    }

    fn try_pop(&mut self) -> Option<u32> {
        self.when_open().pop()
    }

    fn len(&self) -> Option<usize> {
        Some(self.when_open().len())
    }
}

fn open(setup: &Setup, speed: f64, youth_ns: u128) -> impl Fn(usize) -> Throttled + use<> {
    let (queue, epoch) = (Arc::new(ArrayQueue::new(setup.capacity)), Instant::now());
    let open_ns = (PERIOD_NS as f64 * speed) as u128;
    move |_| Throttled { queue: queue.clone(), epoch, open_ns, youth_ns, calls: Cell::new(0) }
}

fn main() -> ExitCode {
    let Some(speed) = std::env::var("SPEED")
        .ok()
        .and_then(|speed| speed.parse().ok())
        .filter(|speed| (0.01..=1.0).contains(speed))
    else {
        eprintln!("error: set SPEED to a number from 0.01 to 1");
        return ExitCode::from(2);
    };
    Harness::new()
        .queue("steady", |setup| open(setup, 1.0, 0))
        .queue("throttled", move |setup| open(setup, speed, 0))
        .queue("ageing", move |setup| open(setup, speed, 100_000_000))
        .main()
}
