//! Loom's models of the shipped code. The rings are tiny, so that slots are reused and rings replaced at once. Every
//! item's cell is loom's, and so is a cell that stands for each ring's memory, so that a race on either is a failure.

mod lease;
mod queue;
mod select;

use std::{
    collections::VecDeque,
    future::Future,
    task::{Context, Waker},
};

use loom::{future::block_on, sync::Arc, thread};

use crate::{
    ends_of,
    flavour::Buffered,
    queue::{Queue, Storage},
    Receiver, RecvError, Sender, TryRecvError, TrySendError,
};

const UNBOUNDED: usize = usize::MAX;

/// `LOOM_MAX_PREEMPTIONS` raises the bound, which is otherwise set to keep a model within seconds.
fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.max(Some(preemptions));
    builder.max_branches = 5_000;
    builder.check(model);
}

fn open<T>(capacity: usize, slots: usize, storage: Storage) -> (Sender<T>, Receiver<T>) {
    crate::queue::prepare();
    let queue = Queue::with_first_ring(capacity, storage, 0, 0, slots).unwrap();
    ends_of(|| Buffered::new(queue(), true, storage))
}

fn elastic<T>(capacity: usize, slots: usize) -> (Sender<T>, Receiver<T>) {
    open(capacity, slots, Storage::Elastic)
}

/// Each thread hands its end back, since dropping one would wake the other side and hide a lost wake-up.
fn on_a_thread<E: 'static, R: 'static>(
    end: E,
    calls: impl FnOnce(&E) -> R + 'static,
) -> thread::JoinHandle<(R, E)> {
    thread::spawn(move || (calls(&end), end))
}

fn send_on_a_thread(tx: Sender<u32>, items: &'static [u32]) -> thread::JoinHandle<((), Sender<u32>)> {
    on_a_thread(tx, move |tx| items.iter().for_each(|&item| tx.send(item).unwrap()))
}

fn receive_on_a_thread(rx: Receiver<u32>) -> thread::JoinHandle<(u32, Receiver<u32>)> {
    on_a_thread(rx, |rx| rx.recv().unwrap())
}

fn rest(rx: &Receiver<u32>) -> Vec<u32> {
    std::iter::from_fn(|| rx.try_recv().ok()).collect()
}

fn no_item_outlives_the_last_receiver(
    senders: usize,
    sends: usize,
    (tx, rx): (Sender<Arc<()>>, Receiver<Arc<()>>),
) {
    let item = Arc::new(());
    let send = |tx| {
        let items = vec![item.clone(); sends];
        on_a_thread(tx, |tx: &Sender<_>| items.into_iter().for_each(|item| drop(tx.send(item))))
    };
    let threads: Vec<_> = vec![tx; senders].into_iter().map(send).collect();
    drop(rx);
    let senders: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap().1).collect();
    assert_eq!((Arc::strong_count(&item), senders[0].len()), (1, 0));
    assert!(matches!(senders[0].try_send(item), Err(TrySendError::Disconnected(_))));
}
