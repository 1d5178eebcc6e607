//! Loom's models of the ring, on two slots so that it wraps. No thread ever waits for another, so
//! that each run ends is itself the check on progress.

use loom::thread;

use super::handle::{Handle, open_on_lap};
use crate::{adapter::Queue, sync::explore};

fn drain(handle: &mut Handle) -> Vec<u32> {
    std::iter::from_fn(|| handle.try_pop()).collect()
}

#[test]
fn racing_pushes_and_pops_lose_and_double_nothing() {
    explore(3, || {
        let open = open_on_lap(2, 2, (1 << 32) - 1, [false; 2]);
        let threads = [1, 2, 3].map(|token| {
            let mut handle = open(0);
            thread::spawn(move || (handle.try_push(token).err(), handle.try_pop()))
        });
        let results = threads.map(|thread| thread.join().unwrap());
        let mut tokens: Vec<_> =
            results.into_iter().flat_map(|(refused, popped)| [refused, popped]).flatten().collect();
        tokens.extend(drain(&mut open(0)));
        tokens.sort_unstable();
        assert_eq!(tokens, [1, 2, 3]);
    });
}

#[test]
fn each_consumer_sees_a_producer_s_tokens_in_order() {
    explore(3, || {
        let open = open_on_lap(2, 2, 0, [false; 2]);
        let consumers = [open(1), open(2)].map(|mut handle| thread::spawn(move || drain(&mut handle)));
        let mut producer = open(0);
        let pushed: Vec<_> = (1..=3).filter(|&token| producer.try_push(token).is_ok()).collect();
        let taken = consumers.map(|thread| thread.join().unwrap());
        assert!(taken.iter().all(|tokens| tokens.is_sorted()));
        let mut all = taken.concat();
        all.sort_unstable();
        all.extend(drain(&mut producer));
        assert_eq!(all, pushed);
    });
}

#[test]
fn the_length_is_never_too_low() {
    explore(4, || {
        let open = open_on_lap(2, 2, 0, [false; 2]);
        let mut mover = open(0);
        mover.try_push(1).unwrap();
        let mover = thread::spawn(move || {
            (0..2).all(|token| mover.try_push(token).is_ok() && mover.try_pop().is_some())
        });
        assert!(open(1).len() >= Some(1), "the ring is never empty");
        assert!(mover.join().unwrap());
    });
}

#[test]
fn a_lone_pusher_or_popper_needs_no_swap() {
    for (pushers, poppers) in [(1, 1), (1, 2), (2, 1)] {
        explore(2, move || {
            let open = open_on_lap(2, 2, 0, [pushers == 1, poppers == 1]);
            let push = |pusher: u32| {
                let mut handle = open(0);
                let tokens = (0..4 - pushers).map(move |token| 10 * pusher + token);
                thread::spawn(move || {
                    tokens.filter(|&token| handle.try_push(token).is_ok()).collect::<Vec<_>>()
                })
            };
            let pushing: Vec<_> = (0..pushers).map(push).collect();
            let rivals: Vec<_> = (1..poppers)
                .map(|_| open(0))
                .map(|mut rival| thread::spawn(move || drain(&mut rival)))
                .collect();
            let mut popper = open(0);
            let mut taken = drain(&mut popper);
            let pushed: Vec<_> = pushing.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
            let of_rivals: Vec<_> = rivals.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
            taken.extend(drain(&mut popper));
            assert!(
                (0..pushers).all(|pusher| taken.iter().filter(|&token| token / 10 == pusher).is_sorted())
            );
            taken.extend(of_rivals);
            taken.sort_unstable();
            assert_eq!(taken, pushed);
        });
    }
}
