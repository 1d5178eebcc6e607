//! Loom's models of the shipped lanes. A lost wake-up shows as a deadlock.

use std::{mem::ManuallyDrop, sync::Arc};

use loom::thread::{self, JoinHandle};

use super::{Buffer, Held, Inbox, Lane, Polled, Run, polled_handles};
use crate::{
    adapter::Layout,
    clock::Clock,
    measure::MoveCounter,
    strategy::{
        sleep::models::StandIn,
        wait::{ADAPTIVE, PARK, Policy},
    },
    sync::explore,
    threads::Closed,
};

type AnyLane = Arc<dyn Lane>;

fn on_stand_in(layout: &Layout, room: usize, policy: &'static Policy) -> Polled {
    let queue = StandIn::new(room);
    Polled::new(polled_handles(Box::new(move |_| queue.clone())), layout, policy)
}

fn polled(layout: &Layout, policy: &'static Policy) -> AnyLane {
    Arc::new(on_stand_in(layout, layout.capacity.unwrap(), policy))
}

fn held(layout: &Layout, policy: &'static Policy) -> AnyLane {
    Arc::new(Held::new(Box::new(on_stand_in(layout, 4, policy)), layout, policy, false))
}

fn spawn<T: 'static>(lane: &AnyLane, part: impl FnOnce(&dyn Lane) -> T + 'static) -> JoinHandle<T> {
    let lane = lane.clone();
    thread::spawn(move || part(&*lane))
}

/// Sends 2, 4 and so on, none of which is marked. The sender never leaves, since that would wake every receiver.
fn send_and_stay(lane: &dyn Lane, thread: usize, len: u32) -> Result<(), Closed> {
    ManuallyDrop::new(lane.sender(thread)).send(Run { first: 2, step: 2, len, bytes: 4, work_ns: 0 })
}

/// The sum of up to `most` tokens.
fn receive(lane: &dyn Lane, thread: usize, mut most: usize) -> u32 {
    let counter = MoveCounter::default();
    let mut inbox = Inbox::new(4, Clock::start(), &counter);
    let mut receiver = lane.receiver(thread);
    let mut sum = 0;
    while most > 0 {
        inbox.clear();
        inbox.limit(most as u64);
        if receiver.recv(&mut inbox).is_err() {
            break;
        }
        most -= inbox.tokens().len();
        sum += inbox.tokens().iter().sum::<u32>();
    }
    sum
}

const FUNNEL: Layout = Layout { senders: 0..2, receivers: 2..3, capacity: Some(1) };
const WIDE_FUNNEL: Layout = Layout { capacity: Some(2), ..FUNNEL };
const FAN: Layout = Layout { senders: 0..1, receivers: 1..3, capacity: Some(2) };

/// The lane starts full, so both senders may be asleep at once, and each must be woken in turn.
fn room_wakes_each_of_several_senders(lane: AnyLane) {
    let mut first = ManuallyDrop::new(lane.sender(0));
    first.send(Run::of_one(8, 4)).unwrap();
    let second = spawn(&lane, |lane| send_and_stay(lane, 1, 1));
    let receiver = spawn(&lane, |lane| receive(lane, 2, 3));
    first.send(Run::of_one(4, 4)).unwrap();
    assert_eq!((second.join().unwrap(), receiver.join().unwrap()), (Ok(()), 14));
}

/// The receiver takes both items in one run, and never calls again.
fn a_run_of_receipts_wakes_a_sender_for_each(lane: AnyLane) {
    let mut first = ManuallyDrop::new(lane.sender(0));
    first.send(Run { first: 2, step: 2, len: 2, bytes: 4, work_ns: 0 }).unwrap();
    let second = spawn(&lane, |lane| send_and_stay(lane, 1, 1));
    let receiver = spawn(&lane, |lane| receive(lane, 2, 2));
    first.send(Run::of_one(8, 4)).unwrap();
    assert_eq!((second.join().unwrap(), receiver.join().unwrap()), (Ok(()), 6));
}

fn a_run_of_sends_wakes_a_receiver_for_each(lane: AnyLane) {
    let receivers = [1, 2].map(|thread| spawn(&lane, move |lane| receive(lane, thread, 1)));
    send_and_stay(&*lane, 0, 2).unwrap();
    assert_eq!(receivers.map(|receiver| receiver.join().unwrap()).iter().sum::<u32>(), 6);
}

fn receivers_drain_the_lane_and_leave_after_its_senders(lane: AnyLane) {
    let receivers = [1, 2].map(|thread| spawn(&lane, move |lane| receive(lane, thread, 9)));
    lane.sender(0).send(Run::of_one(6, 4)).unwrap();
    assert_eq!(receivers.map(|receiver| receiver.join().unwrap()).iter().sum::<u32>(), 6);
}

fn closing_wakes_a_sender(lane: AnyLane) {
    let sender = spawn(&lane, |lane| send_and_stay(lane, 0, 2));
    lane.close();
    assert_eq!(sender.join().unwrap(), Err(Closed));
}

#[test]
fn a_held_queue_is_never_offered_more_than_its_capacity() {
    explore(2, || {
        // With no more room than the capacity, and a wait that counts each refusal as a failed poll.
        let inner = on_stand_in(&FUNNEL, 1, &PARK);
        let lane: AnyLane = Arc::new(Held::new(Box::new(Unrefused(inner)), &FUNNEL, &PARK, false));
        let senders = [0, 1].map(|thread| spawn(&lane, move |lane| send_and_stay(lane, thread, 1)));
        assert_eq!(receive(&*lane, 2, 2), 4);
        senders.into_iter().for_each(|sender| sender.join().unwrap().unwrap());
    });
}

/// A lane whose senders panic if they ever had to wait.
struct Unrefused(Polled);

impl Lane for Unrefused {
    fn sender(&self, thread: usize) -> Box<dyn super::Sender + '_> {
        Box::new(UnrefusedSender(self.0.sender(thread)))
    }

    fn receiver(&self, thread: usize) -> Box<dyn super::Receiver + '_> {
        self.0.receiver(thread)
    }

    fn close(&self) {
        self.0.close();
    }
}

struct UnrefusedSender<'a>(Box<dyn super::Sender + 'a>);

impl super::Sender for UnrefusedSender<'_> {
    fn offer(&mut self, _: &mut Run) -> Option<u32> {
        unreachable!("no model drops an item")
    }

    fn swap_clone(&mut self) {
        unreachable!("no model clones an end")
    }

    fn prepare(&mut self, run: Run) {
        self.0.prepare(run);
    }

    fn send(&mut self, run: Run) -> Result<(), Closed> {
        self.0.send(run).inspect(|()| assert_eq!(self.failed_polls(), 0, "the queue was full"))
    }

    fn try_send_many(&mut self, outbox: &mut super::Outbox, caller: super::Caller) {
        self.0.try_send_many(outbox, caller);
    }

    fn failed_polls(&self) -> u64 {
        self.0.failed_polls()
    }
}

macro_rules! models {
    ($($model:ident: $layout:ident, $preemptions:literal;)*) => {$(
        mod $model {
            use super::*;

            #[test]
            fn park() {
                explore($preemptions, || $model(polled(&$layout, &PARK)));
            }

            #[test]
            fn adaptive() {
                // One fewer, since the model of each light fence is a further step to interleave.
                explore($preemptions - 1, || $model(polled(&$layout, &ADAPTIVE)));
            }

            #[test]
            fn held_to_its_capacity() {
                explore(1, || $model(held(&$layout, &ADAPTIVE)));
            }

            #[test]
            fn monitor() {
                explore($preemptions, || $model(Arc::new(Buffer::<u32>::new(&$layout))));
            }
        }
    )*};
}

models! {
    room_wakes_each_of_several_senders: FUNNEL, 1;
    a_run_of_receipts_wakes_a_sender_for_each: WIDE_FUNNEL, 2;
    a_run_of_sends_wakes_a_receiver_for_each: FAN, 2;
    receivers_drain_the_lane_and_leave_after_its_senders: FAN, 2;
    closing_wakes_a_sender: FUNNEL, 3;
}
