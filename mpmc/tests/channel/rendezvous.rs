//! A channel of no capacity, with futures that are polled by hand in place of threads that wait.

use std::{pin::pin, sync::Arc, task::Poll, thread};

use croupier_mpmc::*;

use crate::support::{block_on, eventually, Task};

#[test]
fn a_call_that_only_tries_succeeds_exactly_while_a_partner_waits() {
    let (tx, rx) = bounded(0);
    let task = Task::new();
    assert_eq!((tx.try_send(1), rx.try_recv()), (Err(TrySendError::Full(1)), Err(TryRecvError::Empty)));
    let mut receive = pin!(rx.recv_async());
    assert!(task.poll(receive.as_mut()).is_pending());
    assert_eq!((tx.try_send_many(&mut [2, 3].into()), task.wake_ups()), (1, 1));
    assert_eq!(task.poll(receive), Poll::Ready(Ok(2)));

    let (mut first, mut second) = (pin!(tx.send_async(4)), pin!(tx.send_async(5)));
    assert!(task.poll(first.as_mut()).is_pending() && task.poll(second.as_mut()).is_pending());
    assert!(rx.is_empty() && rx.is_full() && rx.try_iter().eq([4, 5]));
    assert_eq!([task.poll(first), task.poll(second)], [Poll::Ready(Ok(())); 2]);
}

#[test]
fn items_of_cancelled_receives_stay_first_in_line_and_in_order() {
    let (tx, rx) = bounded(0);
    let task = Task::new();
    let mut receives = vec![Box::pin(rx.recv_async()), Box::pin(rx.recv_async())];
    assert!(receives.iter_mut().all(|receive| task.poll(receive.as_mut()).is_pending()));
    assert_eq!(tx.try_send_many(&mut [1, 2].into()), 2);
    let mut send = pin!(tx.send_async(3));
    assert!(task.poll(send.as_mut()).is_pending());
    while receives.pop().is_some() {}
    assert!(rx.len() == 2 && rx.try_iter().eq([1, 2, 3]));
}

#[test]
fn the_item_of_a_cancelled_receive_goes_to_the_next_or_is_dropped_with_the_last_receiver() {
    let (item, task) = (Arc::new(()), Task::new());
    let (tx, rx) = bounded(0);
    let (mut first, mut second) = (Box::pin(rx.recv_async()), Box::pin(rx.recv_async()));
    assert!(task.poll(first.as_mut()).is_pending() && task.poll(second.as_mut()).is_pending());
    tx.try_send(item.clone()).unwrap();
    drop(first);
    assert_eq!((task.wake_ups(), rx.len()), (2, 0));
    drop(second);
    assert_eq!((rx.len(), Arc::strong_count(&item)), (1, 2));
    drop(rx);
    assert_eq!(Arc::strong_count(&item), 1);
}

#[test]
fn a_cancelled_send_takes_its_item_back() {
    let (item, task) = (Arc::new(()), Task::new());
    let (tx, rx) = bounded(0);
    assert!(task.poll(pin!(tx.send_async(item.clone()))).is_pending());
    assert_eq!((Arc::strong_count(&item), rx.try_recv()), (1, Err(TryRecvError::Empty)));
}

#[test]
fn closing_wakes_every_waiter_and_hands_its_item_back() {
    let (tx, rx) = bounded(0);
    let task = Task::new();
    let (mut send, mut room) = (pin!(tx.send_async(1)), pin!(tx.ready_async()));
    assert!(task.poll(send.as_mut()).is_pending() && task.poll(room.as_mut()).is_pending());
    drop(rx);
    assert_eq!((task.wake_ups(), task.poll(send)), (2, Poll::Ready(Err(SendError(1)))));
    assert_eq!(task.poll(room), Poll::Ready(Err(SendError(()))));
}

#[test]
fn a_task_waits_for_room_until_a_thread_waits_for_an_item() {
    let (tx, rx) = bounded(0);
    let task = Task::new();
    let mut room = pin!(tx.ready_async());
    assert!(task.poll(room.as_mut()).is_pending());
    let receiving = thread::spawn(move || rx.recv());
    eventually(|| task.wake_ups() > 0);
    assert_eq!((block_on(room), tx.try_send(1), receiving.join().unwrap()), (Ok(()), Ok(()), Ok(1)));
}
