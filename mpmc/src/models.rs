//! Loom's models of the shipped code. The rings have no spare slots, so that each is reused at once, and every
//! item's cell is loom's, so that a race on one is a failure.

use std::{
    cell::Cell,
    collections::VecDeque,
    pin::pin,
    task::{Context, Waker},
};

use loom::{future::block_on, sync::Arc, thread};

use crate::{Receiver, RecvError, Sender, ring};

/// `LOOM_MAX_PREEMPTIONS` raises the bound, which is otherwise set to keep a model within seconds.
/// Each model is explored on a roomy ring and on a tight one.
fn explore(preemptions: usize, model: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.max(Some(preemptions));
    for is_tight in [false, true] {
        IS_TIGHT.set(is_tight);
        builder.check(model);
    }
}

// Not loom's, since all of a model's threads run on its test's own.
thread_local!(static IS_TIGHT: Cell<bool> = const { Cell::new(false) });

fn channel<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let (producer, consumer) =
        ring::open(capacity, ring::Layout { spare_slots: 0, is_tight: IS_TIGHT.get(), laps_to_wrap: 1 });
    (Sender::new(producer), Receiver::new(consumer))
}

/// A channel whose lone ends have lowered both alerts, and so move their cursors with stores.
fn undisturbed<T: Default>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let (mut tx, mut rx) = channel(capacity);
    assert!(tx.try_send(T::default()).is_ok() && rx.try_recv().is_ok());
    (tx, rx)
}

/// Each thread hands its end back, since dropping one would wake the other side and hide a lost wake-up.
fn send_on_a_thread(mut tx: Sender<u32>, items: &'static [u32]) -> thread::JoinHandle<Sender<u32>> {
    thread::spawn(move || {
        items.iter().for_each(|&item| tx.send(item).unwrap());
        tx
    })
}

fn receive_on_a_thread(mut rx: Receiver<u32>) -> thread::JoinHandle<(u32, Receiver<u32>)> {
    thread::spawn(move || (rx.recv().unwrap(), rx))
}

#[test]
fn lone_ends_wake_each_other_as_alerts_rise_and_fall() {
    explore(2, || {
        let (tx, mut rx) = undisturbed(1);
        let sending = send_on_a_thread(tx, &[1, 2, 3]);
        assert_eq!([rx.recv(), rx.recv(), rx.recv()], [Ok(1), Ok(2), Ok(3)]);
        sending.join().unwrap();
    });
}

#[test]
fn a_store_wakes_a_sleeper_who_found_the_alert_already_up() {
    explore(3, || {
        let (tx, mut rx) = undisturbed(1);
        let sending = send_on_a_thread(tx, &[1]);
        let given_up = pin!(rx.recv_async()).poll(&mut Context::from_waker(Waker::noop())).is_pending();
        if given_up {
            assert_eq!(rx.recv(), Ok(1));
        }
        sending.join().unwrap();
    });
}

#[test]
fn two_senders_share_one_slot() {
    explore(1, || {
        let (tx, mut rx) = undisturbed(1);
        let threads = [send_on_a_thread(tx.clone(), &[1]), send_on_a_thread(tx, &[2])];
        assert_eq!(rx.recv().unwrap() + rx.recv().unwrap(), 3);
        threads.into_iter().for_each(|thread| drop(thread.join().unwrap()));
    });
}

#[test]
fn a_slot_is_written_again_only_once_its_receiver_has_read_it() {
    explore(2, || {
        let (mut tx, rx) = undisturbed(2);
        tx.try_send_many(&mut [1, 2].into());
        let threads = [receive_on_a_thread(rx.clone()), receive_on_a_thread(rx)];
        tx.send(3).unwrap();
        let [(first, _), (second, mut rx)] = threads.map(|thread| thread.join().unwrap());
        assert_eq!((first + second, rx.try_recv()), (3, Ok(3)));
    });
}

#[test]
fn a_batch_wakes_a_receiver_for_each_item() {
    explore(2, || {
        let (mut tx, rx) = undisturbed(2);
        let threads = [receive_on_a_thread(rx.clone()), receive_on_a_thread(rx)];
        assert_eq!(tx.try_send_many(&mut VecDeque::from([1, 2])), 2);
        assert_eq!(threads.map(|thread| thread.join().unwrap().0).iter().sum::<u32>(), 3);
    });
}

#[test]
fn a_sender_that_is_left_alone_sees_what_the_other_did() {
    explore(3, || {
        let (mut tx, mut rx) = undisturbed(4);
        let mut other = tx.clone();
        let leaving = thread::spawn(move || other.try_send(1).unwrap());
        [2, 4, 8].into_iter().for_each(|item| tx.try_send(item).unwrap());
        leaving.join().unwrap();
        assert_eq!(std::iter::from_fn(|| rx.try_recv().ok()).sum::<u32>(), 15);
    });
}

#[test]
fn a_receiver_that_is_left_alone_frees_the_other_s_slot_too() {
    explore(1, || {
        let (mut tx, mut rx) = undisturbed(2);
        tx.try_send_many(&mut [1, 2].into());
        let mut other = rx.clone();
        let leaving = thread::spawn(move || other.try_recv().unwrap_or(0));
        let sending = send_on_a_thread(tx, &[4, 8]);
        let sum = rx.recv().unwrap() + rx.recv().unwrap() + leaving.join().unwrap();
        drop(sending.join().unwrap());
        assert_eq!(sum + rx.into_iter().sum::<u32>(), 15);
    });
}

#[test]
fn a_cancelled_future_passes_its_wake_up_on() {
    explore(2, || {
        let (tx, mut rx) = undisturbed(1);
        let mut other = rx.clone();
        let mut cancelled = Box::pin(rx.recv_async());
        assert!(cancelled.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        let waiting = thread::spawn(move || block_on(other.recv_async()));
        let sending = send_on_a_thread(tx, &[1]);
        drop(cancelled);
        assert_eq!(waiting.join().unwrap(), Ok(1));
        sending.join().unwrap();
    });
}

#[test]
fn the_last_sender_leaves_its_items_and_wakes_the_receiver() {
    explore(3, || {
        let (mut tx, mut rx) = undisturbed(1);
        let leaving = thread::spawn(move || tx.send(1).unwrap());
        assert_eq!([rx.recv(), rx.recv()], [Ok(1), Err(RecvError)]);
        leaving.join().unwrap();
    });
}

fn no_item_outlives_the_last_receiver(senders: usize, capacity: usize, sends: usize) {
    let item = Arc::new(());
    let (tx, rx) = undisturbed(capacity);
    let send = |mut tx: Sender<_>| {
        let items = vec![Some(item.clone()); sends];
        thread::spawn(move || {
            items.into_iter().for_each(|item| drop(tx.send(item)));
            tx
        })
    };
    let threads: Vec<_> = vec![tx; senders].into_iter().map(send).collect();
    drop(rx);
    let senders: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    assert_eq!((Arc::strong_count(&item), senders[0].len()), (1, 0));
}

#[test]
fn the_last_receiver_wakes_a_lone_sender_and_leaves_no_item() {
    explore(3, || no_item_outlives_the_last_receiver(1, 1, 2));
}

#[test]
fn the_last_receiver_leaves_no_item_of_two_senders() {
    explore(2, || no_item_outlives_the_last_receiver(2, 2, 1));
}
