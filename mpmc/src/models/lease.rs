//! A lease that is taken, recalled, and ended by a close.

use super::*;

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
