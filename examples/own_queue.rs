//! The whole `croupier` program, with one more queue:
//! `cargo run --release --example own_queue -- sweep`

use std::{process::ExitCode, sync::Arc};

use crossbeam_queue::ArrayQueue;
use croupier::{Harness, Queue, Setup};

struct Mine(Arc<ArrayQueue<u32>>);

impl Queue for Mine {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.push(token)
    }

    fn try_pop(&mut self) -> Option<u32> {
        self.0.pop()
    }

    fn len(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

fn main() -> ExitCode {
    Harness::new()
        .queue("mine", |setup: &Setup| {
            let shared = Arc::new(ArrayQueue::new(setup.capacity));
            move |_thread: usize| Mine(shared.clone())
        })
        .main()
}
