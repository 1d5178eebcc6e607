//! Streams very many large items to one receiver, for an item that is torn or a counter that wears out.

use std::{
    sync::{
        Arc,
        atomic::{
            AtomicBool, AtomicU32,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{End, ErasedQueue, LargeItem, LargeItemCalls, Layout, OpenError, Order, Payload, Shape, beat},
    threads::{STALL, ThreadError, run_table, run_untimed},
    worker::JobError,
};

const ITEMS: u32 = 150_000;
/// A sender reads the clock once in this many items.
const ITEMS_PER_LOOK: u32 = 64;

/// Item `i` comes from sender `i % senders`.
struct Stream {
    calls: LargeItemCalls,
    order: Order,
    senders: u32,
    deadline: Instant,
    /// The items of the senders that have finished. Relaxed: `finished` publishes it.
    sent: AtomicU32,
    finished: AtomicU32,
    /// Relaxed: it carries no data.
    is_called_off: AtomicBool,
}

/// Tells whether `time` cut it short. `None` if the queue has no such shape, or carries only tokens.
pub fn play(
    queue: &ErasedQueue,
    shape: Shape,
    time: Duration,
    interrupt: &AtomicBool,
) -> Result<Option<bool>, JobError> {
    let Some(calls) = queue.large_items else { return Ok(None) };
    let stream = Arc::new(Stream {
        calls,
        order: queue.order,
        senders: shape.senders as u32,
        deadline: Instant::now() + time,
        sent: 0.into(),
        finished: 0.into(),
        is_called_off: false.into(),
    });
    let played = stream.clone();
    let supervised = run_untimed(STALL, interrupt, move || played.run(&Layout::one_way(shape)));
    stream.call_off();
    JobError::unless_done(supervised, || "an item was lost, or a call".into())
}

impl Stream {
    fn run(&self, layout: &Layout) -> Result<Option<bool>, ThreadError> {
        let handles = match (self.calls.open)(layout) {
            Err(OpenError::NoSuchShape) => return Ok(None),
            opened => opened?,
        };
        // The receiver is on this thread, whose beats are watched.
        let part = |thread: usize| match thread.checked_sub(1) {
            None => self.receive(&mut *handles(layout.receivers.start)),
            Some(sender) => self.send(&mut *handles(sender), sender as u32),
        };
        run_table(layout.threads(), &part, &|_| self.call_off())?;
        Ok(Some(self.sent.load(Relaxed) < ITEMS))
    }

    fn call_off(&self) {
        self.is_called_off.store(true, Relaxed);
    }

    fn wait(&self) -> Result<(), ThreadError> {
        thread::yield_now();
        if self.is_called_off.load(Relaxed) { Err(ThreadError::Closed) } else { Ok(()) }
    }

    fn send(&self, end: &mut End, sender: u32) -> Result<(), ThreadError> {
        let mut sent = 0;
        for token in (sender..ITEMS).step_by(self.senders as usize) {
            if sent % ITEMS_PER_LOOK == 0 && Instant::now() > self.deadline {
                break;
            }
            let mut item = LargeItem::write(token, 0);
            while let Err(refused) = (self.calls.send)(end, item) {
                item = refused;
                self.wait()?;
            }
            sent += 1;
        }
        self.sent.fetch_add(sent, Relaxed);
        // Release: pairs with the Acquire in `receive`, which then sees the count above.
        self.finished.fetch_add(1, Release);
        Ok(())
    }

    fn receive(&self, end: &mut End) -> Result<(), ThreadError> {
        let mut has_arrived = vec![false; ITEMS as usize];
        let mut received = 0;
        // Acquire: see `send`.
        while self.finished.load(Acquire) < self.senders || received < self.sent.load(Relaxed) {
            let Some(item) = (self.calls.recv)(end) else {
                self.wait()?;
                continue;
            };
            let token = item.token();
            let is_early = || token.checked_sub(self.senders).is_some_and(|last| !has_arrived[last as usize]);
            let fault = match has_arrived.get(token as usize).filter(|_| item.is_whole(0)) {
                None => "was invented or corrupted",
                Some(true) => "was doubled",
                Some(false) if self.order != Order::Any && is_early() => {
                    "came before its sender's last, which was lost or overtaken"
                }
                Some(false) => {
                    has_arrived[token as usize] = true;
                    received += 1;
                    beat();
                    continue;
                }
            };
            return Err(ThreadError::Fault(format!("after {received} items, one {fault}")));
        }
        Ok(())
    }
}
