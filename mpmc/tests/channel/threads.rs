//! Many threads on tiny channels, each making calls of every kind. A lost wake-up shows as a hang.

use std::{
    collections::VecDeque,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use croupier_mpmc::*;

use crate::support::{Dice, block_on};

type Item = Box<(usize, u32)>;

const BRIEF: Duration = Duration::from_micros(30);

fn send_all(mut tx: Sender<Item>, sender: usize, count: u32, mut dice: Dice) {
    let mut items: VecDeque<_> = (0..count).map(|number| Box::new((sender, number))).collect();
    while let Some(item) = items.pop_front() {
        match dice.below(40) {
            0..4 => block_on(tx.send_async(item)).unwrap(),
            4..8 => {
                if let Err(SendTimeoutError::Timeout(item)) = tx.send_timeout(item, BRIEF) {
                    items.push_front(item);
                }
            }
            8 => {
                items.push_front(item);
                tx.try_send_many(&mut items);
            }
            9 => tx.clone().send(item).unwrap(),
            _ => tx.send(item).unwrap(),
        }
    }
}

fn receive_all(mut rx: Receiver<Item>, mut dice: Dice) -> Vec<(usize, u32)> {
    let mut items = Vec::new();
    loop {
        let received = match dice.below(40) {
            0..4 => block_on(rx.recv_async()).map(Some),
            4..8 => Ok(rx.recv_timeout(BRIEF).ok()),
            8..10 => rx.recv_many(&mut items, 1 + dice.below(9)).map(|_| None),
            10 => rx.clone().recv().map(Some),
            _ => rx.recv().map(Some),
        };
        match received {
            Ok(item) => items.extend(item),
            Err(RecvError) => return items.into_iter().map(|item| *item).collect(),
        }
    }
}

#[test]
fn every_item_arrives_once_and_in_its_sender_s_order() {
    const COUNT: u32 = 1_500;
    for (senders, receivers) in [(1, 1), (3, 1), (1, 3), (3, 3)] {
        for capacity in [1, 2, 5, 64] {
            let (tx, rx) = bounded(capacity);
            for (sender, tx) in vec![tx; senders].into_iter().enumerate() {
                thread::spawn(move || send_all(tx, sender, COUNT, Dice(sender as u64)));
            }
            let receive = |(seed, rx)| thread::spawn(move || receive_all(rx, Dice(seed)));
            let threads: Vec<_> = (100..).zip(vec![rx; receivers]).map(receive).collect();
            let mut all = Vec::new();
            for items in threads.into_iter().map(|thread| thread.join().unwrap()) {
                assert!((0..senders).all(|sender| items.iter().filter(|item| item.0 == sender).is_sorted()));
                all.extend(items);
            }
            all.sort();
            assert!(
                all.into_iter()
                    .eq((0..senders).flat_map(|sender| (0..COUNT).map(move |number| (sender, number))))
            );
        }
    }
}

#[test]
fn a_side_that_has_gone_over_to_light_fences_still_wakes_a_sleeper() {
    let (mut tx, mut rx) = bounded(2_000);
    let (mut done, mut finished) = bounded(1);
    thread::spawn(move || {
        while let Ok(is_last) = rx.recv() {
            if is_last {
                done.send(()).unwrap();
            }
        }
    });
    for round in 0..100 {
        (0..1_500).for_each(|_| tx.send(false).unwrap());
        thread::sleep(Duration::from_micros(5 * round));
        tx.send(true).unwrap();
        finished.recv().unwrap();
    }
}

#[test]
fn no_item_outlives_the_last_receiver_and_the_sends_that_race_with_it() {
    for round in 0..300 {
        let item = Arc::new(());
        let (tx, mut rx) = bounded(4);
        let send = |mut tx: Sender<_>| {
            let item = item.clone();
            thread::spawn(move || {
                while tx.send(item.clone()).is_ok() {}
                tx
            })
        };
        let threads: Vec<_> = vec![tx; 1 + round % 2].into_iter().map(send).collect();
        (0..round % 9).for_each(|_| drop(rx.recv()));
        drop(rx);
        let senders: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
        assert_eq!((Arc::strong_count(&item), senders[0].len()), (1, 0));
    }
}

#[test]
fn a_timed_call_waits_for_its_whole_limit_and_the_longest_for_ever() {
    let limit = Duration::from_millis(5);
    let (mut tx, mut rx) = bounded(1);
    let began = Instant::now();
    assert_eq!(rx.recv_timeout(limit), Err(RecvTimeoutError::Timeout));
    tx.send(1).unwrap();
    assert_eq!(tx.send_timeout(2, limit), Err(SendTimeoutError::Timeout(2)));
    assert!(began.elapsed() >= 2 * limit);

    thread::spawn(move || (2..50).try_for_each(|number| tx.send_timeout(number, Duration::MAX)));
    assert!(std::iter::from_fn(|| rx.recv_timeout(Duration::MAX).ok()).eq(1..50));
}
