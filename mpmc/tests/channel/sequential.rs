//! One thread makes seeded calls of every kind, and the channel must agree with a `VecDeque`.

use std::{collections::VecDeque, time::Duration};

use croupier_mpmc::*;

use crate::support::{block_on, Dice};

fn come_or_go<E: Clone>(ends: &mut Vec<E>, dice: &mut Dice) {
    let end = dice.below(ends.len());
    match dice.below(3) {
        0 => ends.push(ends[end].clone()),
        _ if ends.len() > 1 => drop(ends.swap_remove(end)),
        _ => {}
    }
}

fn agrees_with_a_deque(seed: u64) {
    let mut dice = Dice(seed);
    let capacity = [1, 2, 3, 7, 16, 33, 100, 700][dice.below(8)];
    let (tx, rx) = [bounded, preallocated][dice.below(2)](capacity);
    let mut senders = vec![tx];
    let mut receivers = vec![rx];
    let mut model = VecDeque::new();
    let mut fresh = (0u32..).map(Box::new);
    for _ in 0..6_000 {
        if dice.below(40) == 0 {
            come_or_go(&mut senders, &mut dice);
            come_or_go(&mut receivers, &mut dice);
        }
        let sender = dice.below(senders.len());
        let receiver = dice.below(receivers.len());
        let tx = &senders[sender];
        let rx = &receivers[receiver];
        let room = capacity - model.len();
        assert_eq!((tx.len(), rx.len(), rx.is_empty()), (model.len(), model.len(), model.is_empty()));
        assert_eq!(tx.is_full(), room == 0);
        match dice.below(8) {
            0..=2 => {
                let item = fresh.next().unwrap();
                let is_sent = match dice.below(5) {
                    4 => select! { send(tx, item.clone()) -> sent => sent.is_ok(), default => false },
                    0 if room > 0 => tx.send(item.clone()).is_ok(),
                    1 if room > 0 => block_on(tx.send_async(item.clone())).is_ok(),
                    2 => tx.send_timeout(item.clone(), Duration::ZERO).is_ok(),
                    _ => tx.try_send(item.clone()).is_ok(),
                };
                assert_eq!(is_sent, room > 0, "seed {seed}");
                model.extend(is_sent.then_some(item));
            }
            3 => {
                let mut batch: VecDeque<_> = fresh.by_ref().take(dice.below(capacity + 3)).collect();
                let mut expected_rest = batch.clone();
                let fitting = room.min(batch.len());
                model.extend(expected_rest.drain(..fitting));
                assert_eq!((tx.try_send_many(&mut batch), batch), (fitting, expected_rest), "seed {seed}");
            }
            4 => {
                let most = dice.below(capacity + 3);
                let mut batch = vec![Box::new(u32::MAX)];
                let count = match model.is_empty() {
                    true => rx.try_recv_many(&mut batch, most),
                    false => rx.recv_many(&mut batch, most).unwrap(),
                };
                assert_eq!(count, most.min(model.len()), "seed {seed}");
                assert!(batch.into_iter().skip(1).eq(model.drain(..count)), "seed {seed}");
            }
            _ => {
                let received = match dice.below(5) {
                    4 => select! { recv(rx) -> item => item.ok(), default => None },
                    0 if !model.is_empty() => rx.recv().ok(),
                    1 if !model.is_empty() => block_on(rx.recv_async()).ok(),
                    2 => rx.recv_timeout(Duration::ZERO).ok(),
                    _ => rx.try_recv().ok(),
                };
                assert_eq!(received, model.pop_front(), "seed {seed}");
            }
        }
    }
    senders.clear();
    assert!(receivers.remove(0).into_iter().eq(model), "seed {seed}");
}

#[test]
fn every_call_agrees_with_a_deque_while_ends_come_and_go() {
    (0..60).for_each(agrees_with_a_deque);
}

#[test]
fn an_unbounded_channel_keeps_its_order_as_it_grows_and_shrinks() {
    let (tx, rx) = unbounded();
    let mut dice = Dice(1);
    let (mut sent, mut received) = (0, 0);
    for _ in 0..60 {
        let burst = [1, 50, 3_000, 9_000][dice.below(4)];
        (sent..sent + burst).for_each(|number| tx.try_send([number; 32]).unwrap());
        sent += burst;
        let kept = [0, 0, 2_000][dice.below(3)].min(sent - received);
        assert!((received..sent - kept).all(|number| rx.try_recv() == Ok([number; 32])));
        received = sent - kept;
        for _ in 0..dice.below(1_000) {
            tx.send([sent; 32]).unwrap();
            assert_eq!(rx.recv(), Ok([received; 32]));
            (sent, received) = (sent + 1, received + 1);
        }
        assert_eq!((rx.len(), rx.capacity()), (kept, None));
    }
}

#[test]
fn each_side_is_closed_once_the_other_has_wholly_gone() {
    let (tx, rx) = bounded(2);
    drop((tx.clone(), rx.clone()));
    assert!(!tx.is_closed() && !rx.is_closed());
    tx.send(1).unwrap();
    drop(tx);
    assert!(rx.is_closed());
    assert_eq!([rx.try_recv(), rx.try_recv()], [Ok(1), Err(TryRecvError::Disconnected)]);
    assert_eq!(rx.recv_timeout(Duration::MAX), Err(RecvTimeoutError::Disconnected));
    assert_eq!([0, 1].map(|most| rx.recv_many(&mut Vec::new(), most)), [Ok(0), Err(RecvError)]);

    let (tx, rx) = bounded(2);
    tx.send(1).unwrap();
    drop(rx);
    assert!(tx.is_closed() && tx.is_empty());
    assert_eq!((tx.try_send(2), tx.try_send_many(&mut [3].into())), (Err(TrySendError::Disconnected(2)), 0));
    assert_eq!(tx.send_timeout(4, Duration::MAX), Err(SendTimeoutError::Disconnected(4)));
    assert_eq!(block_on(tx.send_async(5)), Err(SendError(5)));
}

#[test]
fn a_limit_of_any_size_takes_only_what_there_is() {
    let (tx, rx) = bounded(100);
    tx.try_send_many(&mut [1, 2].into());
    let mut items = Vec::new();
    assert_eq!(rx.recv_many(&mut items, usize::MAX), Ok(2));
    assert!(items.capacity() < 100);
}

#[test]
fn an_impossible_capacity_panics_with_its_cause() {
    for (capacity, cause) in
        [(0, "at least 1"), (usize::MAX, "does not fit"), (usize::MAX / 4, "does not fit")]
    {
        let panic = std::panic::catch_unwind(|| preallocated::<u64>(capacity)).unwrap_err();
        let message = panic
            .downcast_ref::<String>()
            .map_or_else(|| *panic.downcast_ref::<&str>().unwrap(), String::as_str);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn ends_and_their_futures_cross_threads_whatever_the_item() {
    fn is_shareable(_: &(impl Send + Sync + Clone + std::fmt::Debug)) {}
    fn is_sendable(_: impl Send) {}
    /// Neither `Sync`, `Clone` nor `Debug`.
    struct Plain(#[allow(dead_code)] std::cell::Cell<u8>);

    let (tx, rx) = bounded(3);
    is_shareable(&tx);
    is_shareable(&rx);
    is_sendable(tx.send_async(Plain(0.into())));
    is_sendable(rx.recv_async());
    is_sendable((tx.ready_async(), rx.recv_many_async(&mut Vec::new(), 1), rx.iter(), Select::new()));
}

#[test]
fn ends_are_safe_to_unwind_past_whatever_the_item() {
    fn is_unwind_safe(_: impl std::panic::UnwindSafe + std::panic::RefUnwindSafe + Unpin) {}
    let (tx, rx) = bounded::<&mut std::cell::Cell<std::marker::PhantomPinned>>(1);
    is_unwind_safe((tx, rx.iter(), rx.try_iter(), rx.clone().into_iter()));
}

#[test]
fn errors_convert_to_and_from_those_of_std() {
    use std::sync::mpsc;
    assert_eq!(mpsc::TrySendError::from(TrySendError::Full(1)), mpsc::TrySendError::Full(1));
    assert_eq!(SendError::from(mpsc::SendError(2)).into_inner(), 2);
    assert!(TryRecvError::from(mpsc::TryRecvError::Empty).is_empty());
    assert_eq!(
        mpsc::RecvTimeoutError::from(RecvTimeoutError::from(RecvError)),
        mpsc::RecvTimeoutError::Disconnected
    );
    assert!(SendTimeoutError::from(SendError(3)).is_disconnected());
}
