//! Many threads on tiny channels, each making calls of every kind. A lost wake-up shows as a hang.

use std::{
    cell::OnceCell,
    collections::VecDeque,
    sync::{
        atomic::{AtomicBool, AtomicIsize, Ordering::SeqCst},
        Arc,
    },
    thread,
    time::{Duration, Instant},
};

use croupier_mpmc::*;

use crate::support::{block_on, Dice};

type Item = Box<(usize, u32)>;

const BRIEF: Duration = Duration::from_micros(30);

fn send_all(tx: Sender<Item>, sender: usize, count: u32, mut dice: Dice) {
    let mut items: VecDeque<_> = (0..count).map(|number| Box::new((sender, number))).collect();
    let (_kept, idle) = bounded::<()>(sender % 2);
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
            10..14 => select! { send(tx, item) -> sent => sent.unwrap(), recv(idle) -> _ => unreachable!() },
            9 => tx.clone().send(item).unwrap(),
            _ => tx.send(item).unwrap(),
        }
    }
}

fn receive_all(rx: Receiver<Item>, mut dice: Dice) -> Vec<(usize, u32)> {
    let mut items = Vec::new();
    loop {
        let received = match dice.below(40) {
            0..4 => block_on(rx.recv_async()).map(Some),
            4..8 => Ok(rx.recv_timeout(BRIEF).ok()),
            8..10 => rx.recv_many(&mut items, 1 + dice.below(9)).map(|_| None),
            11..15 => select! { recv(rx) -> item => item.map(Some), default(BRIEF) => Ok(None) },
            15 => block_on(rx.recv_many_async(&mut items, 3)).map(|_| None),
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
        let small =
            [1, 2, 5, 64].into_iter().flat_map(|capacity| [bounded(capacity), preallocated(capacity)]);
        for (tx, rx) in small.chain([bounded(0), bounded(1_000), unbounded()]) {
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
            assert!(all
                .into_iter()
                .eq((0..senders).flat_map(|sender| (0..COUNT).map(move |number| (sender, number)))));
        }
    }
}

#[test]
fn threads_that_share_two_ends_by_reference_get_true_answers() {
    const THREADS: usize = 6;
    for (tx, rx) in [bounded(THREADS), preallocated(THREADS), unbounded()] {
        // Each thread has at most one item out, and takes one only after it has put one in.
        let play = || {
            for number in 0..50_000 {
                assert_eq!(tx.try_send([number; 16]), Ok(()));
                assert!(rx.try_recv().is_ok_and(|item| item == [item[0]; 16]));
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(play))));
    }
}

#[test]
fn a_channel_of_one_place_is_a_lock_though_its_senders_are_skipped() {
    let (tx, rx) = bounded(1);
    let (held, is_over) = (AtomicIsize::new(0), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(SeqCst) {
                held.fetch_sub(1, SeqCst);
                if rx.try_recv().is_err() {
                    held.fetch_add(1, SeqCst);
                    thread::yield_now();
                }
            }
        });
        // An item this large takes longer to write than a receiver waits.
        let send = || {
            (0..300).all(|_| {
                tx.send([0u8; 1 << 14]).unwrap();
                held.fetch_add(1, SeqCst) < 1
            })
        };
        let kept_the_bound = [scope.spawn(send), scope.spawn(send)].map(|thread| thread.join().unwrap());
        is_over.store(true, SeqCst);
        assert_eq!(kept_the_bound, [true; 2]);
    });
}

#[test]
fn a_thread_may_use_a_channel_while_it_ends() {
    struct Farewell(Sender<u32>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            (1_000..2_000).for_each(|number| self.0.send(number).unwrap());
        }
    }
    thread_local!(static FAREWELL: OnceCell<Farewell> = const { OnceCell::new() });
    let (tx, rx) = unbounded();
    thread::spawn(move || {
        // Destructors run in the reverse of this order, so the channel's own state has gone before this one runs.
        FAREWELL.with(|farewell| farewell.set(Farewell(tx.clone())).ok());
        (0..1_000).for_each(|number| tx.send(number).unwrap());
    });
    assert!(rx.into_iter().eq(0..2_000));
}

#[test]
fn no_item_outlives_the_last_receiver_and_the_sends_that_race_with_it() {
    for round in 0..300 {
        let item = Arc::new(());
        let (tx, rx) = [bounded, preallocated][round / 2 % 2](4);
        let send = |tx: Sender<_>| {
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
    let (tx, rx) = bounded(1);
    let began = Instant::now();
    assert_eq!(rx.recv_timeout(limit), Err(RecvTimeoutError::Timeout));
    tx.send(1).unwrap();
    assert_eq!(tx.send_timeout(2, limit), Err(SendTimeoutError::Timeout(2)));
    assert!(began.elapsed() >= 2 * limit);

    thread::spawn(move || (2..50).try_for_each(|number| tx.send_timeout(number, Duration::MAX)));
    assert!(std::iter::from_fn(|| rx.recv_timeout(Duration::MAX).ok()).eq(1..50));
}

#[test]
fn a_long_run_of_one_sender_keeps_its_order_while_another_cuts_in() {
    const RUN: u32 = 100_000;
    for (tx, rx) in [bounded(7), bounded(1_000), unbounded()] {
        let (cue, cues) = unbounded();
        let other = tx.clone();
        thread::spawn(move || cues.into_iter().try_for_each(|number| other.send(Box::new((1, number)))));
        thread::spawn(move || {
            for thousand in 0..RUN / 1_000 {
                let mut items = (0..1_000).map(|unit| Box::new((0, 1_000 * thousand + unit))).collect();
                cue.send(thousand).unwrap();
                tx.try_send_many(&mut items);
                items.into_iter().for_each(|item| tx.send(item).unwrap());
            }
        });
        let mut next = [0; 2];
        for item in rx {
            assert_eq!(item.1, next[item.0]);
            next[item.0] += 1;
        }
        assert_eq!(next, [RUN, RUN / 1_000]);
    }
}
