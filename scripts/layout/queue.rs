//! rtrb as a plug-in, for `calibrate-layout.sh`. That writes `edit.rs`, which adds code that never runs.
//!
//! Both ends also stand still for the same `PAUSE_NS` of every period, since slowing just one may speed a stream
//! up. They read the clock alike at every setting.

use std::{
    sync::{LazyLock, mpsc::TryRecvError},
    time::Instant,
};

use croupier::{Harness, channel::*};
use rtrb::{Consumer, Producer, PushError, RingBuffer};

include!("edit.rs");

const PERIOD_NS: u128 = 100_000;
const CALLS_A_READING: u32 = 256;

#[cold]
#[inline(never)]
fn pause() {
    static PAUSE_NS: LazyLock<u128> =
        LazyLock::new(|| std::env::var("PAUSE_NS").map_or(0, |ns| ns.parse().expect("a whole number")));
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    while START.elapsed().as_nanos() % PERIOD_NS < *PAUSE_NS {}
}

#[inline]
fn count(calls: &mut u32) {
    *calls = calls.wrapping_add(1);
    if calls.is_multiple_of(CALLS_A_READING) {
        pause();
    }
}

struct Mine;

impl<T: Item> Channel<T> for Mine {
    type Sender = (Producer<T>, u32);
    type Receiver = (Consumer<T>, u32);

    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        unrelated!(in_open, shape.senders > 5_000);
        let (tx, rx) = RingBuffer::new(shape.capacity.filter(|&capacity| capacity > 0)?);
        (shape.senders == 1 && shape.receivers == 1).then(|| (vec![(tx, 0)], vec![(rx, 0)]))
    }

    #[inline]
    fn try_send((tx, sends): &mut Self::Sender, item: T) -> Result<(), T> {
        tx.push(item).map(|()| count(sends)).map_err(|PushError::Full(item)| item)
    }

    #[inline]
    fn try_recv((rx, receipts): &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.pop().inspect(|_| count(receipts)).map_err(|_| TryRecvError::Empty)
    }
}

fn main() -> std::process::ExitCode {
    unrelated!(in_main, std::env::args().count() > 5_000);
    Harness::new().channel(Plugin::<Mine>::new("mine")).main()
}
