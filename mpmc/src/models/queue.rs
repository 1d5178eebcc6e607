//! Slots that are reused, rings that are replaced and freed, wake-ups, and closing.

use super::*;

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
