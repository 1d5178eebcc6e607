//! Streams very many large items to one receiver, for an item that is torn or a counter that wears out.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{End, ErasedQueue, LargeItem, LargeItemCalls, Layout, OpenError, Order, Payload, Shape, beat},
    threads::{Closed, STALL, ThreadError, run_table, run_untimed},
    worker::JobError,
};

const ITEMS: u32 = 150_000;
/// A thread that has been refused for this long sleeps as long, or it could keep an unfair lock from the others.
const LONGEST_POLLING: Duration = Duration::from_millis(1);

/// Item `i` comes from sender `i % senders`.
struct Stream {
    calls: LargeItemCalls,
    order: Order,
    senders: u32,
    /// The first item to arrive after this is the last.
    deadline: Instant,
    /// Relaxed: it carries no data, and is read for the result only once the threads have been joined.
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
        Ok(Some(self.is_called_off.load(Relaxed)))
    }

    fn call_off(&self) {
        self.is_called_off.store(true, Relaxed);
    }

    /// Repeats `call` until it gives a value.
    fn retry<T>(&self, mut call: impl FnMut() -> Option<T>) -> Result<T, Closed> {
        let mut refused_at = None;
        while !self.is_called_off.load(Relaxed) {
            match call() {
                Some(value) => return Ok(value),
                None if refused_at.get_or_insert_with(Instant::now).elapsed() < LONGEST_POLLING => {
                    thread::yield_now()
                }
                None => thread::sleep(LONGEST_POLLING),
            }
        }
        Err(Closed)
    }

    fn send(&self, end: &mut End, sender: u32) -> Result<(), ThreadError> {
        for token in (sender..ITEMS).step_by(self.senders as usize) {
            self.retry(|| (self.calls.send)(end, LargeItem::write(token, 0)).ok())?;
        }
        Ok(())
    }

    fn receive(&self, end: &mut End) -> Result<(), ThreadError> {
        let mut has_arrived = vec![false; ITEMS as usize];
        for received in 0..ITEMS {
            let item = self.retry(|| (self.calls.recv)(end))?;
            let token = item.token();
            let is_early = || token.checked_sub(self.senders).is_some_and(|last| !has_arrived[last as usize]);
            let fault = match has_arrived.get(token as usize).filter(|_| item.is_whole(0)) {
                None => Some("was invented or corrupted"),
                Some(true) => Some("was doubled"),
                Some(false) => (self.order != Order::Any && is_early())
                    .then_some("came before its sender's last, which was lost or overtaken"),
            };
            if let Some(fault) = fault {
                return Err(ThreadError::Fault(format!("after {received} items, one {fault}")));
            }
            has_arrived[token as usize] = true;
            beat();
            if Instant::now() > self.deadline {
                self.call_off();
            }
        }
        Ok(())
    }
}
