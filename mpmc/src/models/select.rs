//! The rendezvous and `select`, against a close, a timeout and a cancellation. A deadline passes whenever it is waited for.

use std::time::Duration;

use super::*;
use crate::{bounded, select, RecvTimeoutError, Select, SendError, SendTimeoutError};

const A_WHILE: Duration = Duration::from_secs(1);

fn of_each_kind(preemptions: usize, model: fn(fn() -> (Sender<u32>, Receiver<u32>))) {
    explore(preemptions, move || model(|| bounded(0)));
    explore(preemptions, move || model(|| elastic(1, 2)));
}

#[test]
fn a_rendezvous_hands_each_item_to_a_thread_or_a_task_and_then_closes() {
    explore(3, || {
        let (tx, rx) = bounded(0);
        let sending = thread::spawn(move || (tx.send(1), block_on(tx.send_async(2))));
        assert_eq!([block_on(rx.recv_async()), rx.recv(), rx.recv()], [Ok(1), Ok(2), Err(RecvError)]);
        assert_eq!(sending.join().unwrap(), (Ok(()), Ok(())));
    });
}

#[test]
fn two_timed_calls_of_a_rendezvous_agree_on_whether_they_met() {
    explore(4, || {
        let (tx, rx) = bounded(0);
        let sending = on_a_thread(tx, |tx| tx.send_timeout(1, A_WHILE));
        let outcomes = (rx.recv_timeout(A_WHILE), sending.join().unwrap().0);
        let missed = (Err(RecvTimeoutError::Timeout), Err(SendTimeoutError::Timeout(1)));
        assert!(outcomes == (Ok(1), Ok(())) || outcomes == missed);
    });
}

#[test]
fn a_cancelled_receive_of_a_rendezvous_loses_no_item() {
    for by_a_select in [false, true] {
        explore(2, move || {
            let (tx, rx) = bounded(0);
            let waiting = receive_on_a_thread(rx.clone());
            let send = move |tx: &Sender<u32>| {
                if by_a_select {
                    select! { send(tx, 1) -> sent => sent }
                } else {
                    tx.send(1)
                }
            };
            let sending = on_a_thread(tx, send);
            let mut cancelled = Box::pin(rx.recv_async());
            let polled = cancelled.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            drop(cancelled);
            let (sent, tx) = sending.join().unwrap();
            if polled.is_ready() {
                tx.send(1).unwrap();
            }
            assert_eq!((sent, waiting.join().unwrap().0, rx.len()), (Ok(()), 1, 0));
        });
    }
}

#[test]
fn a_cancelled_send_of_a_rendezvous_is_delivered_or_dropped() {
    explore(3, || {
        let ((tx, rx), item) = (bounded(0), Arc::new(()));
        let receiving = thread::spawn(move || select! { recv(rx) -> item => drop(item) });
        let _ = Box::pin(tx.send_async(item.clone())).as_mut().poll(&mut Context::from_waker(Waker::noop()));
        drop(tx);
        receiving.join().unwrap();
        assert_eq!(Arc::strong_count(&item), 1);
    });
}

#[test]
fn a_select_takes_one_of_two_items_and_leaves_the_other() {
    of_each_kind(2, |open| {
        let ((one, first), (two, second)) = (open(), bounded(0));
        let threads = [send_on_a_thread(one, &[1]), send_on_a_thread(two, &[2])];
        let (taken, other) =
            select! { recv(first) -> item => (item, &second), recv(second) -> item => (item, &first) };
        assert_eq!(taken.unwrap() + other.recv().unwrap(), 3);
        threads.into_iter().for_each(|thread| drop(thread.join().unwrap()));
    });
}

#[test]
fn two_selects_that_may_each_send_or_receive_meet_once() {
    explore(3, || {
        let trade = |(tx, rx): &(Sender<u32>, Receiver<u32>)| {
            select! { send(tx, 1) -> sent => sent.map(|()| 0).unwrap(), recv(rx) -> item => item.unwrap() }
        };
        let ends = bounded(0);
        let other = on_a_thread(ends.clone(), trade);
        assert_eq!(trade(&ends) + other.join().unwrap().0, 1);
    });
}

#[test]
fn a_select_that_times_out_has_taken_nothing() {
    of_each_kind(3, |open| {
        let (tx, rx) = open();
        let sending = send_on_a_thread(tx, &[1]);
        assert_eq!(select! { recv(rx) -> item => item, default(A_WHILE) => rx.recv() }, Ok(1));
        sending.join().unwrap();
    });
}

#[test]
fn a_close_wakes_a_select_on_either_side() {
    of_each_kind(3, |open| {
        let (tx, rx) = open();
        let closing = thread::spawn(move || drop(tx));
        assert_eq!(select! { recv(rx) -> item => item }, Err(RecvError));
        closing.join().unwrap();
    });
    of_each_kind(3, |open| {
        let (tx, rx) = open();
        let _ = tx.try_send(1);
        let closing = thread::spawn(move || drop(rx));
        let sent = select! { send(tx, 2) -> sent => sent };
        closing.join().unwrap();
        assert_eq!((sent, tx.len()), (Err(SendError(2)), 0));
    });
}

#[test]
fn a_select_passes_on_the_wake_up_that_it_does_not_use() {
    explore(2, || {
        let ((one, first), (two, second)) = (elastic(1, 2), elastic(1, 2));
        let waiting = receive_on_a_thread(second.clone());
        let sending = on_a_thread((one, two), |(one, two)| [one.send(1), two.send(2)]);
        assert_eq!(
            crate::select_biased! { recv(first) -> item => item, recv(second) -> _ => return pass(sending, waiting) },
            Ok(1)
        );
        assert_eq!((waiting.join().unwrap().0, sending.join().unwrap().0), (2, [Ok(()); 2]));
    });

    /// The select has taken the other receiver's item, so that one is sent another.
    fn pass<R>(
        sending: thread::JoinHandle<(R, (Sender<u32>, Sender<u32>))>,
        waiting: thread::JoinHandle<(u32, Receiver<u32>)>,
    ) {
        sending.join().unwrap().1 .1.send(2).unwrap();
        waiting.join().unwrap();
    }
}

#[test]
fn a_select_says_that_none_is_ready_only_if_that_was_once_so() {
    explore(3, || {
        let ((one, first), (two, second)) = (elastic(1, 2), elastic(1, 2));
        two.send(2).unwrap();
        let moving = on_a_thread((one, second.clone()), |(one, second)| (one.send(1), second.try_recv()));
        let mut select = Select::new();
        [&first, &second].into_iter().for_each(|rx| _ = select.recv(rx));
        assert!(select.try_ready().is_ok());
        assert!(moving.join().unwrap().0 .0.is_ok());
    });
}

#[test]
fn a_wait_until_ready_sees_a_sender_come() {
    of_each_kind(3, |open| {
        let (tx, rx) = open();
        let sending = send_on_a_thread(tx, &[1]);
        let mut select = Select::new();
        assert_eq!((select.recv(&rx), select.ready(), rx.try_recv()), (0, 0, Ok(1)));
        sending.join().unwrap();
    });
}

#[test]
fn a_reserved_place_keeps_its_ring_and_its_turn() {
    explore(2, || {
        let (tx, rx) = elastic(9, 1);
        (0..4).for_each(|item| tx.send(item).unwrap());
        (0..4).for_each(|item| assert_eq!(rx.recv(), Ok(item)));
        let selecting = on_a_thread(tx.clone(), |tx| select! { send(tx, 100) -> sent => sent.unwrap() });
        (1..6).for_each(|item| tx.send(item).unwrap());
        assert_eq!((0..6).map(|_| rx.recv().unwrap()).sum::<u32>(), 115);
        selecting.join().unwrap();
    });
}

#[test]
fn a_selected_send_leaves_no_item_behind_the_last_receiver() {
    explore(3, || {
        let ((tx, rx), item) = (elastic(2, 2), Arc::new(()));
        let sent = item.clone();
        let selecting = on_a_thread(tx, move |tx| select! { send(tx, sent) -> sent => drop(sent) });
        drop(rx);
        let _sender = selecting.join().unwrap();
        assert_eq!(Arc::strong_count(&item), 1);
    });
}

#[test]
fn a_place_that_is_called_off_at_the_start_of_a_ring_holds_no_item_up() {
    explore(2, || {
        let (tx, rx) = elastic(2, 1);
        tx.send(1).unwrap();
        let receiving = on_a_thread(rx, |rx| [rx.recv(), rx.recv(), rx.recv()]);
        let call_off = |item: Option<u32>| select! { send(tx, item?) -> sent => sent.ok() };
        assert_eq!((call_off(None), tx.send(2), tx.send(3)), (None, Ok(()), Ok(())));
        assert_eq!((receiving.join().unwrap().0, tx.len()), ([Ok(1), Ok(2), Ok(3)], 0));
    });
}

#[test]
fn an_item_behind_a_reserved_place_is_found_though_the_senders_go() {
    explore(4, || {
        let (tx, rx) = elastic(2, 2);
        let send_another = |tx: &Sender<u32>| tx.send(2).map_or(0, |()| 1);
        let sending = thread::spawn(move || select! { send(tx, send_another(&tx)) -> sent => sent.unwrap() });
        if !rx.is_empty() {
            assert_eq!(rx.try_recv(), Ok(1));
        }
        sending.join().unwrap();
    });
}
