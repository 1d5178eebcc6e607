//! Queues that take their process down or dawdle, for the tests of the workers, of `duel` and of the causes.
//!
//! The variable `QUEUES` lists them. `mine` is sound, unless `MINE` gives it the fault of another.

use std::{
    process::ExitCode,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam_queue::ArrayQueue;
use croupier::{Harness, Queue, Setup};

// Linux and macOS number these alike, and the tests that use them run nowhere else.
const SIGHUP: i32 = 1;
const SIGILL: i32 = 4;
const SIGKILL: i32 = 9;

fn raise(signal: i32) {
    let _ = signal_hook::low_level::raise(signal);
}

struct Faulty {
    queue: Arc<ArrayQueue<u32>>,
    fault: String,
    pushes: u32,
    pops: u32,
}

impl Queue for Faulty {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.pushes += 1;
        // A game of two players has a smaller queue than any check has.
        let in_play = self.queue.capacity() == 5;
        match self.fault.as_str() {
            "slow" if in_play => thread::sleep(Duration::from_millis(10)),
            "aborts" if self.pushes == 50 => std::process::abort(),
            "crashes-in-play" if in_play => raise(SIGILL),
            "hangs" if self.pushes == 50 => loop {
                thread::park();
            },
            "hung-up-on" if in_play && std::fs::File::create_new("hung-up").is_ok() => raise(SIGHUP),
            "kills-itself" if in_play => raise(SIGKILL),
            "greedy" if in_play => drop(std::hint::black_box(Vec::<u8>::with_capacity(64 << 30))),
            "eats" if in_play => loop {
                std::mem::forget(std::hint::black_box(vec![1u8; 1 << 20]));
            },
            _ => {}
        }
        self.queue.push(token)
    }

    fn try_pop(&mut self) -> Option<u32> {
        const DELAY: Duration = Duration::from_micros(100);
        self.pops += 1;
        // Only at a capacity that no long check has.
        match self.fault.as_str() {
            _ if self.queue.capacity() != 5_000 || !self.pops.is_multiple_of(50) => {}
            "naps" => thread::sleep(DELAY),
            "spins" => {
                let began = Instant::now();
                while began.elapsed() < DELAY {}
            }
            _ => {}
        }
        self.queue.pop()
    }
}

fn main() -> ExitCode {
    println!("a main may print");
    if std::env::var_os("ONLY_ONCE").is_some_and(|marker| std::fs::File::create_new(marker).is_err()) {
        return ExitCode::from(9);
    }
    let names = std::env::var("QUEUES").unwrap_or("mine".into());
    let add = |harness: Harness, name: &str| {
        let fault = std::env::var("MINE").ok().filter(|_| name == "mine").unwrap_or(name.into());
        harness.queue(name, move |setup: &Setup| {
            if fault == "tells-its-capacity" {
                eprintln!("opened with {}", setup.capacity);
            }
            let (queue, fault) = (Arc::new(ArrayQueue::new(setup.capacity)), fault.clone());
            move |_| Faulty { queue: queue.clone(), fault: fault.clone(), pushes: 0, pops: 0 }
        })
    };
    names.split(',').fold(Harness::new(), add).main()
}
