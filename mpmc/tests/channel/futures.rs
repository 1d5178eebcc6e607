//! Futures that are polled by hand, cancelled and forgotten.

use std::{
    future::Future,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use croupier_mpmc::*;

use crate::support::{block_on, Task};

#[test]
fn each_item_wakes_one_receiver_and_the_oldest_first() {
    let (tx, rx) = bounded(4);
    let receivers = vec![rx; 3];
    let tasks = [(); 3].map(|()| Task::new());
    let mut futures: Vec<_> = receivers.iter().map(|rx| Box::pin(rx.recv_async())).collect();
    assert!(futures.iter_mut().zip(&tasks).all(|(future, task)| task.poll(future.as_mut()).is_pending()));
    let wake_ups = || tasks.each_ref().map(|task| task.wake_ups());
    tx.try_send_many(&mut [1, 2].into());
    assert_eq!(wake_ups(), [1, 1, 0]);
    drop(tx);
    assert_eq!(wake_ups(), [1, 1, 1]);
    let outputs: Vec<_> = futures.iter_mut().map(|future| tasks[0].poll(future.as_mut())).collect();
    assert_eq!(outputs, [Ok(1), Ok(2), Err(RecvError)].map(Poll::Ready));
}

#[test]
fn a_cancelled_receive_loses_no_item_and_passes_its_wake_up_on() {
    let (tx, first) = bounded(1);
    let second = first.clone();
    let [early, late] = [Task::new(), Task::new()];
    let mut cancelled = Box::pin(first.recv_async());
    let mut kept = pin!(second.recv_async());
    assert!(early.poll(cancelled.as_mut()).is_pending() && late.poll(kept.as_mut()).is_pending());
    tx.send(7).unwrap();
    assert_eq!((early.wake_ups(), late.wake_ups()), (1, 0));
    drop(cancelled);
    assert_eq!((late.wake_ups(), late.poll(kept)), (1, Poll::Ready(Ok(7))));
}

#[test]
fn a_cancelled_send_has_sent_nothing_and_passes_its_wake_up_on() {
    let (first, rx) = bounded(1);
    let second = first.clone();
    first.send(1).unwrap();
    let [early, late] = [Task::new(), Task::new()];
    let mut cancelled = Box::pin(first.send_async(2));
    let mut kept = pin!(second.send_async(3));
    assert!(early.poll(cancelled.as_mut()).is_pending() && late.poll(kept.as_mut()).is_pending());
    assert_eq!(rx.recv(), Ok(1));
    drop(cancelled);
    assert_eq!((late.wake_ups(), late.poll(kept)), (1, Poll::Ready(Ok(()))));
    assert_eq!([rx.try_recv(), rx.try_recv()], [Ok(3), Err(TryRecvError::Empty)]);
}

#[test]
fn only_the_latest_waker_is_kept() {
    let (tx, rx) = bounded(1);
    let [old, new] = [Task::new(), Task::new()];
    let mut future = pin!(rx.recv_async());
    assert!([&old, &old, &new].iter().all(|task| task.poll(future.as_mut()).is_pending()));
    tx.send(()).unwrap();
    assert_eq!((old.wake_ups(), new.wake_ups(), Arc::strong_count(&old)), (0, 1, 1));
}

#[test]
fn a_forgotten_future_leaves_one_place_that_its_end_gives_up() {
    let (tx, careless) = bounded(1);
    let careful = careless.clone();
    let [lost, waiting] = [Task::new(), Task::new()];
    for _ in 0..100 {
        let mut future = Box::pin(careless.recv_async());
        assert!(lost.poll(future.as_mut()).is_pending());
        std::mem::forget(future);
    }
    assert_eq!(Arc::strong_count(&lost), 2);
    let mut future = pin!(careful.recv_async());
    assert!(waiting.poll(future.as_mut()).is_pending());
    tx.send(7).unwrap();
    drop(careless);
    assert_eq!((waiting.wake_ups(), waiting.poll(future)), (1, Poll::Ready(Ok(7))));
}

#[test]
fn a_later_future_on_an_end_is_woken_though_an_earlier_one_was_forgotten_or_lives() {
    let (tx, rx) = bounded(1);
    let [early, late] = [Task::new(), Task::new()];
    let (mut first, mut second) = (pin!(rx.recv_async()), pin!(rx.recv_async()));
    assert!(early.poll(first.as_mut()).is_pending() && late.poll(second.as_mut()).is_pending());
    tx.send(7).unwrap();
    assert_eq!((late.wake_ups(), late.poll(second)), (1, Poll::Ready(Ok(7))));
    assert!(early.wake_ups() == 1 && early.poll(first.as_mut()).is_pending());
    tx.send(8).unwrap();
    assert_eq!((early.wake_ups(), early.poll(first)), (2, Poll::Ready(Ok(8))));
}

#[test]
fn a_task_that_is_always_ready_yields_once_its_turn_is_over() {
    let (tx, rx) = unbounded();
    let task = Task::new();
    (0..40).for_each(|number| tx.send(number).unwrap());
    let mut runs = vec![0];
    while !rx.is_empty() {
        let mut future = pin!(rx.recv_async());
        if task.poll(future.as_mut()).is_pending() {
            runs.push(0);
            assert!(task.poll(future).is_ready(), "a future yields only once");
        }
        *runs.last_mut().unwrap() += 1;
        std::thread::sleep(std::time::Duration::from_micros(60));
    }
    assert!(runs.iter().all(|&run| run <= 5) && task.wake_ups() == runs.len() - 1, "{runs:?}");
}

#[test]
fn a_task_that_selects_yields_though_another_arm_is_idle_or_ready() {
    let (tx, busy) = unbounded();
    let (_tx, idle) = unbounded();
    (0..100).for_each(|number| tx.send(number).unwrap());
    let task = Task::new();
    for first in [&idle, &busy] {
        let is_pending = |_: &u32| {
            std::thread::sleep(std::time::Duration::from_micros(60));
            let mut arms = [first.recv_async(), busy.recv_async()];
            arms.iter_mut().all(|arm| task.poll(std::pin::Pin::new(arm)).is_pending())
        };
        assert!((0..20).find(is_pending).is_some());
    }
}

#[test]
fn a_waker_may_own_an_end_and_use_it() {
    /// It sends when it is woken, and closes the channel when it is dropped.
    struct Meddler(Sender<u32>);
    impl Wake for Meddler {
        fn wake(self: Arc<Self>) {
            self.0.try_send(2).unwrap();
        }
    }
    let (tx, rx) = bounded(2);
    let waker = Waker::from(Arc::new(Meddler(tx.clone())));
    let mut future = Box::pin(rx.recv_async());
    assert!(future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    drop(waker);
    tx.send(1).unwrap();
    drop((future, tx));
    assert!(rx.into_iter().eq([1, 2]));
}

#[test]
fn a_waker_that_panics_strands_no_other_sleeper_and_no_item() {
    struct Broken;
    impl Wake for Broken {
        fn wake(self: Arc<Self>) {
            panic!("a broken waker");
        }
    }
    let item = Arc::new(());
    let (first, rx) = bounded(1);
    let second = first.clone();
    first.send(Some(item.clone())).unwrap();
    let sound = Task::new();
    let mut earlier = pin!(first.send_async(None));
    let mut later = pin!(second.send_async(None));
    assert!(earlier.as_mut().poll(&mut Context::from_waker(&Arc::new(Broken).into())).is_pending());
    assert!(sound.poll(later.as_mut()).is_pending());
    assert!(std::panic::catch_unwind(|| drop(rx)).is_err());
    assert_eq!((sound.wake_ups(), Arc::strong_count(&item)), (1, 1));
}

#[test]
fn a_batch_is_appended_only_by_the_poll_that_is_ready() {
    let (tx, rx) = bounded(8);
    let (task, mut items) = (Task::new(), vec![0]);
    let mut cancelled = Box::pin(rx.recv_many_async(&mut items, 2));
    assert!(task.poll(cancelled.as_mut()).is_pending());
    tx.try_send_many(&mut [1, 2, 3].into());
    drop((cancelled, tx));
    assert_eq!((task.wake_ups(), rx.len()), (1, 3));
    let counts = [0, 2, 2, 2].map(|most| block_on(rx.recv_many_async(&mut items, most)));
    assert_eq!((counts, items), ([Ok(0), Ok(2), Ok(1), Err(RecvError)], vec![0, 1, 2, 3]));
}

#[test]
fn a_wait_for_room_takes_none_and_passes_its_wake_up_on() {
    let (first, rx) = bounded(1);
    let second = first.clone();
    first.send(1).unwrap();
    let [early, late] = [Task::new(), Task::new()];
    let (mut room, mut send) = (pin!(first.ready_async()), pin!(second.send_async(2)));
    assert!(early.poll(room.as_mut()).is_pending() && late.poll(send.as_mut()).is_pending());
    assert_eq!((rx.recv(), early.wake_ups(), late.wake_ups()), (Ok(1), 1, 0));
    assert_eq!((early.poll(room), late.wake_ups()), (Poll::Ready(Ok(())), 1));
    assert_eq!(late.poll(send), Poll::Ready(Ok(())));
    drop(rx);
    assert_eq!(block_on(first.ready_async()), Err(SendError(())));
}
