//! What crossbeam-channel's own tests of `select` leave out: tasks, fairness among many, and sends that are called off.

use std::{
    panic::{catch_unwind, AssertUnwindSafe},
    pin::pin,
    sync::Arc,
    task::Poll,
    thread,
    time::Duration,
};

use croupier_mpmc::*;

use crate::support::{block_on, eventually, Task};

fn begin_a_send<T>(tx: &Sender<T>) -> SelectedOperation<'_> {
    let mut select = Select::new();
    select.send(tx);
    select.try_select().unwrap()
}

fn call_off(operation: SelectedOperation) {
    assert!(catch_unwind(AssertUnwindSafe(|| drop(operation))).is_err());
}

#[test]
fn each_ready_operation_is_as_likely_as_any_other_wherever_it_stands() {
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..12).map(|_| unbounded::<()>()).unzip();
    let _idle: Vec<_> = senders.into_iter().skip(3).collect();
    let mut select = Select::new();
    receivers.iter().for_each(|rx| _ = select.recv(rx));
    let mut counts = [0; 3];
    for _ in 0..9_000 {
        counts[select.clone().ready()] += 1;
    }
    // Each is 3,000 give or take 45.
    assert!(counts.iter().all(|count| (2_600..3_400).contains(count)), "{counts:?}");
}

#[test]
fn an_arm_may_replace_its_end_and_its_item_may_borrow_the_end_s_owner() {
    struct Counter(Sender<u32>, u32);
    impl Counter {
        fn next(&mut self) -> u32 {
            self.1 += 1;
            self.1
        }
    }
    let (tx, mut rx) = bounded(1);
    let (mut counter, mut seen) = (Counter(tx, 0), Vec::new());
    loop {
        select_biased! {
            recv(rx) -> item => {
                seen.push(item.unwrap());
                if seen.len() == 2 {
                    rx = never();
                }
            }
            default(Duration::ZERO) => unreachable!(),
            send(counter.0, counter.next()) -> sent => if let Err(SendError(refused)) = sent {
                break seen.push(refused);
            }
        }
    }
    assert_eq!(seen, [1, 2, 3]);
}

#[test]
fn a_selected_send_keeps_its_place_and_its_room() {
    for (tx, rx) in [bounded(2), preallocated(2)] {
        for round in 0..1_000 {
            let operation = begin_a_send(&tx);
            assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
            assert_eq!(tx.try_send_many(&mut [round + 1, 0].into()), 1);
            operation.send(&tx, round).unwrap();
            assert!(rx.try_iter().eq([round, round + 1]));
        }
    }
}

#[test]
fn a_send_that_is_called_off_gives_its_room_to_a_sender_that_waits() {
    let (tx, rx) = bounded(2);
    let task = Task::new();
    let (first, second) = (begin_a_send(&tx), begin_a_send(&tx));
    let others = [tx.clone(), tx.clone()];
    let (mut one, mut two) = (pin!(others[0].send_async(1)), pin!(others[1].send_async(2)));
    assert!(task.poll(one.as_mut()).is_pending() && task.poll(two.as_mut()).is_pending());
    call_off(second);
    call_off(first);
    assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
    assert_eq!((task.wake_ups(), block_on(one), block_on(two)), (2, Ok(()), Ok(())));
    assert!(rx.try_iter().eq([1, 2]));
}

#[test]
fn a_send_that_is_called_off_takes_no_room_once_the_items_before_it_have_gone() {
    // Some rounds end a lease or outgrow a ring, so that the place is the first of a new one.
    for (before, capacity) in [(0, 64), (1, 2), (1, 64), (40, 64)] {
        let (tx, rx) = bounded(capacity);
        let call_off = |item: Option<usize>| select! { send(tx, item?) -> sent => sent.ok() };
        for _ in 0..20 {
            (0..700).for_each(|item| assert!(tx.send(item).is_ok() && rx.try_recv() == Ok(item)));
            assert_eq!((tx.try_send_many(&mut (0..before).collect()), call_off(None)), (before, None));
            assert!(rx.try_iter().take(before).eq(0..before));
            assert_eq!((0..).take_while(|&item| tx.try_send(item).is_ok()).count(), capacity);
            assert!(rx.len() == capacity && rx.try_iter().eq(0..capacity));
        }
    }
}

#[test]
fn a_receiver_whose_partner_panics_goes_on_waiting() {
    let (tx, rx) = bounded(0);
    let receiving = thread::spawn(move || rx.recv());
    let item = || -> u32 { panic!("no item") };
    assert!(catch_unwind(|| select! { send(tx, item()) -> _ => {} }).is_err());
    assert_eq!((tx.send(7), receiving.join().unwrap()), (Ok(()), Ok(7)));
}

#[test]
fn no_item_outlives_the_last_receiver_and_a_selected_send() {
    let item = Arc::new(());
    for is_completed in [true, false] {
        let (tx, rx) = bounded(4);
        let operation = begin_a_send(&tx);
        tx.send(item.clone()).unwrap();
        drop(rx);
        if is_completed {
            assert!(operation.send(&tx, item.clone()).is_ok());
        } else {
            call_off(operation);
            drop(tx);
        }
        assert_eq!(Arc::strong_count(&item), 1);
    }
}

#[test]
fn a_task_s_poll_does_not_wait_for_a_select_that_it_has_chosen() {
    let (tx, rx) = bounded(0);
    let (go, gate) = bounded(0);
    thread::spawn(move || select! { send(tx, gate.recv().unwrap()) -> sent => sent.unwrap() });
    let mut select = Select::new();
    select.recv(&rx);
    select.ready();
    let task = Task::new();
    let mut cancelled = Box::pin(rx.recv_async());
    assert!(task.poll(cancelled.as_mut()).is_pending());
    drop(cancelled);
    let mut kept = pin!(rx.recv_async());
    assert!(task.poll(kept.as_mut()).is_pending());
    let wake_ups = task.wake_ups();
    go.send(7).unwrap();
    eventually(|| task.wake_ups() > wake_ups);
    assert_eq!(task.poll(kept), Poll::Ready(Ok(7)));
}

#[test]
#[should_panic(expected = "not the end whose operation was selected")]
fn an_operation_is_completed_only_on_its_own_end() {
    let (tx, _rx) = bounded(1);
    let _ = begin_a_send(&tx).send(&bounded::<String>(1).0, String::new());
    tx.send(1u8).unwrap();
}
