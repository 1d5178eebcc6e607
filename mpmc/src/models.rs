//! Loom's models of the shipped code. The rings are tiny, so that slots are reused and rings replaced at once. Every
//! item's cell is loom's, and so is a cell that stands for each ring's memory, so that a race on either is a failure.

use std::{
    collections::VecDeque,
    future::Future,
    task::{Context, Waker},
};

use loom::{future::block_on, sync::Arc, thread};

use crate::{
    Receiver, RecvError, Sender, TryRecvError, TrySendError, channel,
    queue::{self, Queue, Storage},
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
    queue::prepare();
    let queue = Queue::with_first_ring(capacity, storage, 0, 0, slots).unwrap();
    let (sending, receiving) = channel::open(queue, true, storage);
    (Sender::new(sending), Receiver::new(receiving))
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

#[test]
fn two_ends_wake_each_other() {
    for storage in [Storage::Elastic, Storage::Fixed] {
        explore(2, move || {
            let (tx, rx) = open(1, 2, storage);
            let sending = send_on_a_thread(tx, &[1, 2, 3]);
            assert_eq!([rx.recv(), rx.recv(), rx.recv()], [Ok(1), Ok(2), Ok(3)]);
            sending.join().unwrap();
        });
    }
}

#[test]
fn two_senders_share_one_place() {
    explore(2, || {
        let (tx, rx) = elastic(1, 2);
        let threads = [send_on_a_thread(tx.clone(), &[1]), send_on_a_thread(tx, &[2])];
        assert_eq!(rx.recv().unwrap() + rx.recv().unwrap(), 3);
        threads.into_iter().for_each(|thread| drop(thread.join().unwrap()));
    });
}

#[test]
fn an_item_whose_send_has_returned_is_found_behind_a_slot_that_is_given_up() {
    for (slots, storage) in [(1, Storage::Elastic), (4, Storage::Elastic), (4, Storage::Fixed)] {
        explore(3, move || {
            let (tx, rx) = open(4, slots, storage);
            let other = send_on_a_thread(tx.clone(), &[1]);
            tx.try_send(2).unwrap();
            let first = rx.try_recv().unwrap();
            other.join().unwrap();
            assert_eq!((rx.len(), rest(&rx)), (1, vec![3 - first]));
        });
    }
}

#[test]
fn a_sender_that_is_skipped_takes_its_item_back_and_never_overfills() {
    explore(3, || {
        let (tx, rx) = elastic(1, 2);
        let other = on_a_thread((tx.clone(), rx.clone()), |(tx, rx)| {
            (rx.try_recv().unwrap_or(0), tx.try_send(2).map_or(0, |()| 2))
        });
        let sent = tx.try_send(1).map_or(0, |()| 1);
        let ((early, also_sent), _ends) = other.join().unwrap();
        let sent = sent + also_sent;
        let (len, late) = (rx.len(), rest(&rx));
        assert!(sent > 0 && len == late.len() && len <= 1 && early + late.iter().sum::<u32>() == sent);
    });
}

#[test]
fn a_batch_that_is_skipped_keeps_its_order() {
    explore(3, || {
        let (tx, rx) = elastic(4, 4);
        let receiving = on_a_thread(rx, |rx| {
            let mut items = Vec::with_capacity(2);
            rx.try_recv_many(&mut items, 2);
            items
        });
        let count = tx.try_send_many(&mut [1, 2, 3].into());
        let (items, rx) = receiving.join().unwrap();
        assert_eq!(
            (count, rx.len(), [items.clone(), rest(&rx)].concat()),
            (3, 3 - items.len(), vec![1, 2, 3])
        );
    });
}

#[test]
fn a_sender_gets_round_a_slot_that_is_still_being_read() {
    for storage in [Storage::Elastic, Storage::Fixed] {
        explore(2, move || {
            let (tx, rx) = open(2, 2, storage);
            tx.try_send_many(&mut [1, 2].into());
            let other = receive_on_a_thread(rx.clone());
            let first = rx.try_recv().unwrap();
            assert_eq!(tx.try_send(3), Ok(()), "a receive has returned, so there is room");
            assert_eq!((first + other.join().unwrap().0, rest(&rx)), (3, vec![3]));
        });
    }
}

#[test]
fn two_senders_race_to_link_a_ring() {
    explore(2, || {
        let (tx, rx) = elastic(UNBOUNDED, 1);
        tx.send(0).unwrap();
        let threads = [send_on_a_thread(tx.clone(), &[1, 3]), send_on_a_thread(tx, &[2])];
        let early: Vec<_> = [rx.try_recv(), rx.try_recv()].into_iter().flatten().collect();
        let _senders = threads.map(|thread| thread.join().unwrap());
        let items = [early, rest(&rx)].concat();
        assert!([[0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2]].contains(&items[..].try_into().unwrap()));
    });
}

/// Fills the first ring and the second, which is the first that can be freed.
fn with_the_second_ring_full() -> (Sender<u32>, Receiver<u32>) {
    let (tx, rx) = elastic(UNBOUNDED, 1);
    (0..5).for_each(|item| tx.send(item).unwrap());
    (tx, rx)
}

#[test]
fn a_ring_is_freed_only_once_a_receiver_is_done_with_it() {
    explore(2, || {
        let (tx, rx) = with_the_second_ring_full();
        (5..7).for_each(|item| tx.send(item).unwrap());
        (0..4).for_each(|item| assert_eq!(rx.try_recv(), Ok(item)));
        let other = on_a_thread(rx.clone(), |rx| rx.try_recv().unwrap());
        let ours = rx.try_recv().unwrap() + rx.try_recv().unwrap();
        assert_eq!(ours + other.join().unwrap().0, 4 + 5 + 6);
    });
}

#[test]
fn a_ring_is_freed_only_once_a_sender_is_done_with_it() {
    explore(2, || {
        let (tx, rx) = with_the_second_ring_full();
        let other = send_on_a_thread(tx.clone(), &[10]);
        tx.send(20).unwrap();
        let early = rest(&rx);
        other.join().unwrap();
        assert_eq!(early.iter().chain(&rest(&rx)).sum::<u32>(), 40);
    });
}

#[test]
fn an_end_may_change_threads_in_the_middle_of_a_ring() {
    explore(2, || {
        let (tx, rx) = with_the_second_ring_full();
        let sending = send_on_a_thread(tx, &[5]);
        let receiving = on_a_thread(rx, |rx| (0..6).all(|item| rx.recv() == Ok(item)));
        let ((), tx) = sending.join().unwrap();
        tx.send(6).unwrap();
        let (is_in_order, rx) = receiving.join().unwrap();
        assert!(is_in_order && rest(&rx) == [6]);
    });
}

#[test]
fn a_scout_passes_on_the_room_that_it_does_not_take() {
    explore(2, || {
        let (tx, rx) = elastic(2, 4);
        tx.try_send_many(&mut [1, 2].into());
        let threads = [send_on_a_thread(tx.clone(), &[4]), send_on_a_thread(tx, &[8])];
        assert_eq!([rx.try_recv(), rx.try_recv()], [Ok(1), Ok(2)]);
        let _senders = threads.map(|thread| thread.join().unwrap());
        assert_eq!(rest(&rx).iter().sum::<u32>(), 12);
    });
}

#[test]
fn a_batch_wakes_a_receiver_for_each_item() {
    explore(2, || {
        let (tx, rx) = elastic(2, 2);
        let threads = [receive_on_a_thread(rx.clone()), receive_on_a_thread(rx)];
        assert_eq!(tx.try_send_many(&mut VecDeque::from([1, 2])), 2);
        assert_eq!(threads.map(|thread| thread.join().unwrap().0).iter().sum::<u32>(), 3);
    });
}

#[test]
fn a_cancelled_future_passes_its_wake_up_on() {
    explore(2, || {
        let (tx, rx) = elastic(1, 2);
        let mut cancelled = Box::pin(rx.recv_async());
        assert!(cancelled.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        let waiting = on_a_thread(rx.clone(), |rx| block_on(rx.recv_async()));
        let sending = send_on_a_thread(tx, &[1]);
        drop(cancelled);
        assert_eq!(waiting.join().unwrap().0, Ok(1));
        sending.join().unwrap();
    });
}

#[test]
fn the_last_sender_leaves_its_items_and_wakes_the_receiver() {
    explore(3, || {
        let (tx, rx) = elastic(1, 2);
        let leaving = thread::spawn(move || tx.send(1).unwrap());
        assert_eq!([rx.recv(), rx.recv()], [Ok(1), Err(RecvError)]);
        assert_eq!(rx.try_recv(), Err(TryRecvError::Disconnected));
        drop(rx);
        leaving.join().unwrap();
    });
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

#[test]
fn the_last_receiver_wakes_a_sender_and_leaves_no_item() {
    for storage in [Storage::Elastic, Storage::Fixed] {
        explore(3, move || no_item_outlives_the_last_receiver(1, 2, open(1, 2, storage)));
    }
}

#[test]
fn the_last_receiver_leaves_no_item_in_a_ring_that_is_being_linked() {
    explore(2, || no_item_outlives_the_last_receiver(2, 1, elastic(UNBOUNDED, 1)));
}

/// An empty channel whose next send looks for room, and so takes a lease.
fn ripe_for_a_lease<T>(capacity: usize, item: impl Fn() -> T) -> (Sender<T>, Receiver<T>) {
    let (tx, rx) = elastic(capacity, 8);
    (0..capacity.min(7)).for_each(|_| assert!(tx.try_send(item()).is_ok() && rx.try_recv().is_ok()));
    (tx, rx)
}

/// The same, leased to this thread.
fn leased<T>(capacity: usize, item: impl Fn() -> T) -> (Sender<T>, Receiver<T>) {
    let (tx, rx) = ripe_for_a_lease(capacity, &item);
    assert!(tx.try_send(item()).is_ok() && rx.try_recv().is_ok());
    (tx, rx)
}

#[test]
fn two_senders_race_for_a_lease() {
    explore(3, || {
        let (tx, rx) = ripe_for_a_lease(2, || 0);
        let other = on_a_thread(tx.clone(), |tx| u32::from(tx.try_send(1).is_ok()));
        let sent = [2, 4].map(|item| tx.try_send(item).map_or(0, |()| item));
        let sent = sent[0] + sent[1] + other.join().unwrap().0;
        assert_eq!((rx.len(), rest(&rx).iter().sum()), (2, sent));
    });
}

#[test]
fn a_lease_is_recalled_while_its_holder_sends() {
    explore(2, || {
        let (tx, rx) = leased(UNBOUNDED, || 0);
        let other = on_a_thread((tx.clone(), rx.clone()), |(tx, rx)| {
            tx.try_send(4).unwrap();
            assert!(!rx.is_empty());
            rx.try_recv().unwrap()
        });
        [1, 2].into_iter().for_each(|item| tx.try_send(item).unwrap());
        let items = [vec![other.join().unwrap().0], rest(&rx)].concat();
        assert!([[4, 1, 2], [1, 4, 2], [1, 2, 4]].contains(&items[..].try_into().unwrap()));
    });
}

#[test]
fn a_batch_under_a_lease_is_published_whole_or_not_at_all() {
    explore(2, || {
        let (tx, rx) = leased(UNBOUNDED, || 0);
        let other = send_on_a_thread(tx.clone(), &[9]);
        let receiving = on_a_thread(rx, |rx| [rx.try_recv(), rx.try_recv()]);
        assert_eq!(tx.try_send_many(&mut [1, 2, 3].into()), 3);
        let ((early, rx), _other) = (receiving.join().unwrap(), other.join().unwrap());
        let items: Vec<_> = early.into_iter().flatten().chain(rest(&rx)).collect();
        assert!(items.len() == 4 && items.into_iter().filter(|&item| item != 9).eq(1..4));
    });
}

#[test]
fn the_holder_of_a_lease_and_a_receiver_wake_each_other() {
    explore(2, || {
        let (tx, rx) = leased(1, || 0);
        let receiving = on_a_thread(rx, |rx| (1..4).all(|item| rx.recv() == Ok(item)));
        (1..4).for_each(|item| tx.send(item).unwrap());
        assert!(receiving.join().unwrap().0);
    });
}

#[test]
fn the_last_receiver_leaves_no_item_under_a_lease() {
    explore(3, || no_item_outlives_the_last_receiver(1, 2, ripe_for_a_lease(2, || Arc::new(()))));
    explore(2, || no_item_outlives_the_last_receiver(2, 1, leased(2, || Arc::new(()))));
}
