//! Tests of the ring against a `VecDeque`, and with a thread frozen at each step of a call.

use std::{
    cell::RefCell,
    collections::VecDeque,
    sync::mpsc::{Receiver, Sender, channel},
    thread,
};

use proptest::prelude::*;

use super::handle::{Handle, open_on_lap};
use crate::adapter::Queue;

/// How many checkpoints to pass, whom to tell on freezing, and the signal to thaw.
type Freeze = (u32, Sender<()>, Receiver<()>);

thread_local!(static FREEZE: RefCell<Option<Freeze>> = const { RefCell::new(None) });

/// Comes before every shared access, and after every compare-and-swap.
pub fn checkpoint() {
    let due = FREEZE.with_borrow_mut(|freeze| {
        freeze.take_if(|(left, ..)| {
            *left -= 1;
            *left == 0
        })
    });
    if let Some((_, frozen, thaw)) = due {
        frozen.send(()).unwrap();
        thaw.recv().unwrap();
    }
}

/// Freezes `call` at each of its checkpoints in turn, in a ring that holds 1 and 2, while another
/// thread drains the ring and takes it round many laps. Gives the result, what that thread drained,
/// and what is left at the end.
fn with_each_freeze(call: fn(&mut Handle) -> Option<u32>) -> Vec<(Option<u32>, Vec<u32>, Vec<u32>)> {
    let run = |checkpoints| {
        let handles = open_on_lap(4, 4, 0, [false; 2]);
        let mut other = handles(0);
        let mut victim = handles(1);
        // The victim's tail is left behind, so that it must seek.
        (0..=2).for_each(|token| other.try_push(token).unwrap());
        other.try_pop();
        let (frozen, has_frozen) = channel();
        let (thaw, thawed) = channel();
        let victim = thread::spawn(move || {
            FREEZE.set(Some((checkpoints, frozen, thawed)));
            let result = call(&mut victim);
            FREEZE.take();
            result
        });
        has_frozen.recv().ok()?;
        let drained = std::iter::from_fn(|| other.try_pop()).collect();
        for token in 100..200 {
            assert_eq!((other.try_push(token), other.len(), other.try_pop()), (Ok(()), Some(1), Some(token)));
        }
        other.try_push(3).unwrap();
        thaw.send(()).unwrap();
        Some((victim.join().unwrap(), drained, std::iter::from_fn(|| other.try_pop()).collect()))
    };
    (1..).map_while(run).collect()
}

#[test]
fn a_thread_frozen_in_mid_push_holds_nobody_up() {
    let mut outcomes = with_each_freeze(|handle| handle.try_push(9).ok().map(|()| 9));
    outcomes.dedup();
    assert_eq!(outcomes, [(Some(9), vec![1, 2], vec![3, 9]), (Some(9), vec![1, 2, 9], vec![3])]);
}

#[test]
fn a_thread_frozen_in_mid_pop_holds_nobody_up() {
    let mut outcomes = with_each_freeze(Handle::try_pop);
    outcomes.dedup();
    assert_eq!(outcomes, [(Some(3), vec![1, 2], vec![]), (Some(1), vec![2], vec![3])]);
}

proptest! {
    #![proptest_config(crate::seeded_cases(1_000))]

    /// Handle 2 is seldom used, so it falls laps behind; the stamps wrap on the way.
    #[test]
    fn three_handles_behave_as_one_bounded_deque(
        capacity in prop::sample::select(vec![1usize, 2, 3, 17]),
        alone in any::<[bool; 2]>(),
        calls in prop::collection::vec((0..21usize, any::<Option<u32>>(), any::<bool>()), 0..400),
    ) {
        let open = open_on_lap(capacity, capacity.next_power_of_two(), (1 << 32) - 3, alone);
        let mut handles = [open(0), open(1), open(2)];
        let mut model = VecDeque::new();
        for (who, call, asks_len) in calls {
            let handle = &mut handles[if alone[usize::from(call.is_none())] { usize::from(call.is_none()) } else { who / 10 }];
            match call {
                Some(token) if model.len() == capacity => prop_assert_eq!(handle.try_push(token), Err(token)),
                Some(token) => {
                    model.push_back(token);
                    prop_assert_eq!(handle.try_push(token), Ok(()));
                }
                None => prop_assert_eq!(handle.try_pop(), model.pop_front()),
            }
            prop_assert!(!asks_len || handle.len() == Some(model.len()));
        }
    }
}
