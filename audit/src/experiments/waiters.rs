//! Holds the ends of one side of a channel, each of which may have a future, and polls those by hand.

use std::{
    cell::Cell,
    collections::VecDeque,
    future::poll_fn,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use croupier_core::adapter::{End, Pending, in_queue};

use super::lab::{Lab, OpenChannel};
use crate::{
    finding::{Fault, FaultKind},
    play::WakeFlag,
    scenario::Side,
};

/// Futures that are polled this often, with nothing else happening, will never come to rest.
const MOST_POLLS: usize = 20_000;

/// One thing that is done to the channel. The number is that of a waiting end. What an end cannot do just then is skipped.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// It makes a future, and does not poll it.
    Make(usize),
    /// It polls its future, and makes one first if it has none.
    Poll(usize, Task),
    Drop(usize),
    Forget(usize),
    /// It makes the `try_` call, and so may take what another end was woken for.
    Barge(usize),
    /// The other side makes the `try_` call that lets one waiter go on.
    Serve,
    /// The other side drops its ends.
    Close,
}

/// Whose waker a poll has.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    /// That of the end's last poll.
    Same,
    New,
    /// The one that any of the ends may use, as under `join!`.
    Shared,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Unpolled,
    Pending,
}

enum Order {
    Make,
    Poll(Waker),
    Drop,
    Forget,
    Try,
}

/// A future borrows its end, so the two live in a coroutine, which takes its orders and answers them here.
#[derive(Default)]
struct Mailbox {
    order: Cell<Option<Order>>,
    has_succeeded: Cell<bool>,
}

async fn obey(lab: &Lab, side: Side, end: &mut End, mailbox: Rc<Mailbox>) {
    let next_order = || poll_fn(|_| mailbox.order.take().map_or(Poll::Pending, Poll::Ready));
    loop {
        if let Order::Try = next_order().await {
            mailbox.has_succeeded.set(lab.try_call(side, end));
            continue;
        }
        let mut future = lab.future(side, end);
        loop {
            match next_order().await {
                Order::Poll(waker) => {
                    mailbox.has_succeeded.set(in_queue!(future.poll(&mut Context::from_waker(&waker))))
                }
                Order::Forget => break std::mem::forget(future),
                _ => break in_queue!(drop(future)),
            }
        }
    }
}

struct Waiter<'a> {
    coroutine: Pending<'a, ()>,
    mailbox: Rc<Mailbox>,
    state: State,
    flag: Arc<WakeFlag>,
}

impl Waiter<'_> {
    fn order(&mut self, order: Order) -> bool {
        self.mailbox.order.set(Some(order));
        let _ = self.coroutine.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        self.mailbox.has_succeeded.take()
    }
}

pub struct Waiters<'a> {
    lab: &'a Lab,
    side: Side,
    waiters: Vec<Waiter<'a>>,
    other_side: &'a mut Vec<Box<End>>,
    shared: Arc<WakeFlag>,
    /// How many pending futures have been forgotten. Each may absorb a wake-up.
    pub forgotten: usize,
}

impl<'a> Waiters<'a> {
    pub fn new(lab: &'a Lab, side: Side, channel: &'a mut OpenChannel) -> Waiters<'a> {
        let (own, other_side) = channel.sides(side);
        let waiter = |end: &'a mut Box<End>| {
            let mailbox = Rc::<Mailbox>::default();
            let coroutine = Box::pin(obey(lab, side, &mut **end, mailbox.clone()));
            Waiter { coroutine, mailbox, state: State::Idle, flag: Arc::default() }
        };
        let waiters = own.iter_mut().map(waiter).collect();
        Waiters { lab, side, waiters, other_side, shared: Arc::default(), forgotten: 0 }
    }

    pub fn name(&self, end: usize) -> String {
        format!("{} {}", self.side.role(), end + 1)
    }

    fn say(&self, end: usize, what: std::fmt::Arguments) {
        self.lab.say(format_args!("{} {}: {what}", self.side.role(), end + 1));
    }

    /// Returns whether it was done, and succeeded.
    pub fn act(&mut self, action: Action) -> bool {
        let state = |end: usize| self.waiters.get(end).map(|waiter| waiter.state);
        match action {
            Action::Make(end) if state(end) == Some(State::Idle) => {
                self.say(end, format_args!("{}_async makes a future", self.side.verb()));
                self.waiters[end].order(Order::Make);
                self.waiters[end].state = State::Unpolled;
                true
            }
            Action::Poll(end, task) if state(end).is_some() => {
                let (flag, which) = match task {
                    Task::Same => (self.waiters[end].flag.clone(), "its usual waker"),
                    Task::New => (Arc::default(), "a new waker"),
                    Task::Shared => (self.shared.clone(), "the waker that the ends share"),
                };
                self.waiters[end].flag = flag.clone();
                self.poll_with(end, flag.into(), which)
            }
            Action::Drop(end) if state(end).is_some_and(|state| state != State::Idle) => {
                self.say(end, format_args!("its future is dropped"));
                self.end_future(end, Order::Drop);
                true
            }
            Action::Forget(end) if state(end) == Some(State::Pending) => {
                self.say(end, format_args!("its future is given to mem::forget"));
                self.forgotten += 1;
                self.end_future(end, Order::Forget);
                true
            }
            Action::Barge(end) if state(end) == Some(State::Idle) => {
                self.say(end, format_args!("try_{}", self.side.verb()));
                let has_succeeded = self.waiters[end].order(Order::Try);
                self.lab.say_result(if has_succeeded { "ok" } else { "refused" });
                has_succeeded
            }
            Action::Serve if !self.other_side.is_empty() => {
                let other = self.side.other();
                self.lab.say(format_args!("{} 1: try_{}", other.role(), other.verb()));
                let has_succeeded = self.lab.try_call(other, &mut *self.other_side[0]);
                self.lab.say_result(if has_succeeded { "ok" } else { "refused" });
                has_succeeded
            }
            Action::Close if !self.other_side.is_empty() => {
                self.lab.say(format_args!("the {}s drop their ends", self.side.other().role()));
                in_queue!(self.other_side.clear());
                true
            }
            _ => false,
        }
    }

    /// Returns whether the future was ready.
    pub fn poll_with(&mut self, end: usize, waker: Waker, which: &str) -> bool {
        self.act(Action::Make(end));
        self.say(end, format_args!("it is polled with {which}"));
        let is_ready = self.waiters[end].order(Order::Poll(waker));
        self.lab.say_result(if is_ready { "ready" } else { "pending" });
        self.waiters[end].state = State::Pending;
        if is_ready {
            self.end_future(end, Order::Drop);
        }
        is_ready
    }

    fn end_future(&mut self, end: usize, order: Order) {
        self.waiters[end].order(order);
        self.waiters[end].state = State::Idle;
    }

    /// The ends whose futures have been polled, and are pending.
    pub fn pending(&self) -> Vec<usize> {
        (0..self.waiters.len()).filter(|&end| self.waiters[end].state == State::Pending).collect()
    }

    pub fn is_woken(&self, end: usize) -> bool {
        self.waiters[end].flag.is_set()
    }

    /// Makes the batch call that lets `count` waiters go on. Returns whether it moved that many items.
    pub fn serve_a_batch(&mut self, count: usize) -> bool {
        let (lab, other) = (self.lab, self.side.other());
        let Some((calls, end)) = lab.queue.batches.zip(self.other_side.first_mut()) else { return false };
        lab.say(format_args!("{} 1: try_{}_many({count})", other.role(), other.verb()));
        let moved = in_queue!(match other {
            Side::Receiving => (calls.recv)(&mut **end, &mut Vec::new(), count),
            Side::Sending =>
                (calls.send)(&mut **end, &mut VecDeque::from_iter((0..count).map(|_| lab.item()))),
        });
        lab.say_result(moved);
        moved == count
    }

    /// Does what a runtime would: each task that has been woken polls all its futures, until none has been.
    pub fn come_to_rest(&mut self) -> Result<(), Fault> {
        const TOLD_POLLS: usize = 6;
        for polls in 0..MOST_POLLS {
            let pending = self.pending();
            let mut in_turn = pending.iter().cycle().skip(polls % pending.len().max(1)).take(pending.len());
            let Some(&woken) = in_turn.find(|&&end| self.is_woken(end)) else { return Ok(()) };
            if polls == TOLD_POLLS {
                self.lab.say("and so on");
                self.lab.hush();
            }
            let flag = self.waiters[woken].flag.clone();
            flag.take();
            for end in pending {
                if Arc::ptr_eq(&self.waiters[end].flag, &flag) {
                    self.poll_with(end, flag.clone().into(), "the waker that was woken");
                }
            }
        }
        let happened = format!(
            "The pending futures had woken each other {MOST_POLLS} times, with nothing else happening."
        );
        Err(Fault::new(FaultKind::WakeStorm, &happened, "A future that cannot go on stays asleep.", &[]))
    }
}

impl Drop for Waiters<'_> {
    fn drop(&mut self) {
        // A second panic would abort the process.
        if std::thread::panicking() {
            self.waiters.drain(..).for_each(std::mem::forget);
        }
        (0..self.waiters.len()).for_each(|end| _ = self.act(Action::Drop(end)));
    }
}
