//! An actor makes each kind of call on the queue here, and logs what came of it.
//!
//! The shared counts are read and written with SeqCst, as `Iteration` explains.

use std::{
    sync::{
        Arc,
        atomic::Ordering::SeqCst,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    task::{Context, Poll},
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{End, Pending, Tracked},
    os,
    spec::Seed,
};

use super::{
    WakeFlag,
    actor::{Actor, pause},
};
use crate::{
    event::CallResult,
    scenario::{Call, Client, Mode},
};

/// A thread retries this often before it lets others go on, since a race needs it to be in the call.
const EAGER_TRIES: u64 = 200;
/// While no call ends, a thread leaves this gap before it repeats one. That also spares the machine during a hang.
const GAP: Duration = Duration::from_millis(1);
const MOST_LEN_POLLS: u64 = 20_000;
pub const HAS_CALLS: &str = "a scenario makes only the calls that its queue has";

impl Actor<'_> {
    /// Makes one call. Returns false if there is no point in making it again.
    pub async fn call(&mut self, end: &mut End, call: Call) -> bool {
        let iteration = self.iteration;
        let waiting = match call {
            Call::Send(Mode::Blocking | Mode::Awaited { .. }) => Some(&iteration.senders.waiting),
            Call::Recv(Mode::Blocking | Mode::Awaited { .. }) => Some(&iteration.receivers.waiting),
            _ => None,
        };
        if let Some(waiting) = waiting {
            waiting.fetch_add(1, SeqCst);
        }
        let mut may_repeat = true;
        match call {
            Call::Send(Mode::Batch { size }) => may_repeat = self.send_batch(end, size),
            Call::Recv(Mode::Batch { size }) => may_repeat = self.recv_batch(end, size),
            Call::Send(mode) => may_repeat = self.send(end, mode).await,
            Call::Recv(mode) => may_repeat = self.recv(end, mode).await,
            Call::Len => {
                self.begin_call(call, None);
                self.end_len_call(self.in_call(|| (self.queue.len)(end)));
            }
            Call::PollLen => self.poll_len(end).await,
            Call::Clone => self.clone_and_drop(end),
            Call::HandOver => may_repeat = self.hand_over(end),
            Call::Rest { micros } => self.rest(micros).await,
            Call::Drop => {}
        }
        if let Some(waiting) = waiting {
            waiting.fetch_sub(1, SeqCst);
        }
        may_repeat
    }

    async fn send(&mut self, end: &mut End, mode: Mode) -> bool {
        if self.must_reserve() && !self.reserve(mode).await {
            return false;
        }
        if self.unused_ids.start >= self.unused_ids.end {
            self.unused_ids = self.iteration.claim_ids();
        }
        let Some(id) = self.unused_ids.next() else {
            self.release();
            return false;
        };
        let queue = self.queue;
        let mut item = self.iteration.new_item(id);
        let mut wall_us = 0;
        let done_or = |is_sent, otherwise| if is_sent { CallResult::Done } else { otherwise };
        self.begin_call(Call::Send(mode), Some(id));
        let result = match mode {
            Mode::Try | Mode::Retry | Mode::Batch { .. } => {
                let mut tries = 0;
                loop {
                    let Err(refused) = self.in_call(|| (queue.try_send)(end, item)) else {
                        break CallResult::Done;
                    };
                    item = refused;
                    tries += 1;
                    if self.iteration.identify(&item) != Some(id) {
                        break self.garbled(&item);
                    } else if mode == Mode::Try || self.back_off(tries).await && self.sends_in_vain() {
                        break CallResult::Refused;
                    }
                }
            }
            Mode::Blocking => {
                let send = queue.blocking.expect(HAS_CALLS).send;
                done_or(self.in_a_parking_call(|| send(end, item)), CallResult::Closed)
            }
            Mode::Timed { micros } => {
                let send = queue.timed.expect(HAS_CALLS).send;
                let began = Instant::now();
                let is_sent =
                    self.in_a_parking_call(|| send(end, item, Duration::from_micros(micros.into())));
                wall_us = whole_micros(began.elapsed());
                done_or(is_sent, CallResult::Refused)
            }
            Mode::Awaited { .. } | Mode::Cancelled { .. } => {
                let send = queue.futures.expect(HAS_CALLS).send;
                let sent = self.drive(self.in_call(|| send(end, item)), mode).await;
                sent.map_or(CallResult::Cancelled, |is_sent| done_or(is_sent, CallResult::Closed))
            }
        };
        self.end_call(result, Some(id), wall_us);
        match result {
            CallResult::Done => self.iteration.mark_sent(id, self.client),
            CallResult::Cancelled => self.iteration.mark_perhaps_sent(id, self.client),
            _ => self.release(),
        }
        may_repeat(mode, result)
    }

    async fn recv(&mut self, end: &mut End, mode: Mode) -> bool {
        let queue = self.queue;
        let mut wall_us = 0;
        self.begin_call(Call::Recv(mode), None);
        let received = match mode {
            Mode::Try | Mode::Retry | Mode::Batch { .. } => {
                let mut tries = 0;
                loop {
                    match self.in_call(|| (queue.try_recv)(end)) {
                        Ok(item) => break Ok(item),
                        Err(TryRecvError::Disconnected) => break Err(CallResult::Closed),
                        Err(TryRecvError::Empty) => tries += 1,
                    }
                    if mode == Mode::Try || self.back_off(tries).await && self.receives_in_vain() {
                        break Err(CallResult::Refused);
                    }
                }
            }
            Mode::Blocking => {
                let recv = queue.blocking.expect(HAS_CALLS).recv;
                self.in_a_parking_call(|| recv(end)).ok_or(CallResult::Closed)
            }
            Mode::Timed { micros } => {
                let recv = queue.timed.expect(HAS_CALLS).recv;
                let began = Instant::now();
                let received = self.in_a_parking_call(|| recv(end, Duration::from_micros(micros.into())));
                wall_us = whole_micros(began.elapsed());
                received.map_err(|error| match error {
                    RecvTimeoutError::Timeout => CallResult::Refused,
                    RecvTimeoutError::Disconnected => CallResult::Closed,
                })
            }
            Mode::Awaited { .. } | Mode::Cancelled { .. } => {
                let recv = queue.futures.expect(HAS_CALLS).recv;
                let received = self.drive(self.in_call(|| recv(end)), mode).await;
                received.map_or(Err(CallResult::Cancelled), |item| item.ok_or(CallResult::Closed))
            }
        };
        let (result, id) = match &received {
            Ok(item) => match self.iteration.identify(item) {
                Some(id) => (CallResult::Done, Some(id)),
                None => (self.garbled(item), None),
            },
            Err(result) => (*result, None),
        };
        self.end_call(result, id, wall_us);
        if let Some(id) = id {
            self.iteration.mark_received(id);
            self.release();
        }
        may_repeat(mode, result)
    }

    /// Reads `len` over and over, and logs that as one call with the highest length seen.
    async fn poll_len(&mut self, end: &mut End) {
        let iteration = self.iteration;
        self.begin_call(Call::PollLen, None);
        // A thread that wakes stops another in mid-call, and so sees the states in between.
        let sleeps = !self.shares_its_thread() && self.dice.below(4) > 0;
        let mut highest = None;
        let polls_len = |client: &&Client| client.steps.iter().any(|step| step.call == Call::PollLen);
        let pollers = iteration.scenario.clients.iter().filter(polls_len).count();
        for polls in 0..MOST_LEN_POLLS {
            // It stops with the last that really receives too, since a sender may be waiting for all of them to leave.
            if iteration.senders.at_work.load(SeqCst) == 0
                || iteration.receivers.at_work.load(SeqCst) <= pollers
            {
                break;
            }
            if sleeps && polls % EAGER_TRIES == 0 {
                os::sleep_precisely(Duration::from_micros(5 + self.dice.below(20) as u64));
            }
            highest = highest.max(self.in_call(|| (self.queue.len)(end)));
            self.give_way();
            if self.shares_its_thread() || !sleeps && (polls + 1) % EAGER_TRIES == 0 {
                pause().await;
            }
        }
        self.end_len_call(highest);
    }

    fn end_len_call(&self, len: Option<usize>) {
        self.end_call(len.map_or(CallResult::Done, CallResult::Length), None, 0);
    }

    fn garbled(&self, item: &Tracked) -> CallResult {
        CallResult::Garbled { token: (!self.iteration.counts_drops).then(|| item.token()) }
    }

    /// Goes between the repeats of a call. Returns whether it left a gap.
    fn give_way(&self) -> bool {
        let gives_way = self.runs_beside_others() && self.iteration.stands_still.load(SeqCst);
        if gives_way {
            thread::sleep(GAP);
        }
        gives_way
    }

    /// Follows a try that failed. Returns true if it let others go on, and so it is time to ask whether
    /// trying again is in vain.
    async fn back_off(&self, tries: u64) -> bool {
        if !self.give_way() && self.runs_beside_others() && tries <= EAGER_TRIES {
            return false;
        }
        pause().await;
        true
    }

    /// Whether a sender that has found no room can rightly never find any.
    fn sends_in_vain(&self) -> bool {
        let iteration = self.iteration;
        if iteration.scenario.long.is_some() {
            return self.must_stop_long_run();
        }
        let nobody_receives = iteration.scenario.is_shared() || iteration.receivers.at_work.load(SeqCst) == 0;
        self.is_called_off()
            || iteration.receivers.holding.load(SeqCst) == 0
            || nobody_receives && iteration.is_perhaps_full(self.client)
    }

    /// Whether a receiver that has found no item can rightly never find one.
    fn receives_in_vain(&self) -> bool {
        let iteration = self.iteration;
        if iteration.scenario.long.is_some() {
            return self.must_stop_long_run();
        }
        let nobody_sends = iteration.scenario.is_shared() || iteration.senders.at_work.load(SeqCst) == 0;
        self.is_called_off() || nobody_sends && iteration.owed_item().is_none()
    }

    /// A `Queue` may never be offered more than its capacity. A long scenario's bursts cannot exceed it.
    fn must_reserve(&self) -> bool {
        self.queue.is_queue && self.iteration.scenario.long.is_none()
    }

    /// Reserves room for one item. Returns false if there is none, and no point in waiting for some.
    async fn reserve(&self, mode: Mode) -> bool {
        let one_more = |held| (Some(held) < self.iteration.scenario.capacity).then(|| held + 1);
        while self.iteration.reserved.fetch_update(SeqCst, SeqCst, one_more).is_err() {
            if mode == Mode::Try || self.sends_in_vain() {
                return false;
            }
            pause().await;
        }
        true
    }

    fn release(&self) {
        if self.must_reserve() {
            // A queue that doubles an item would take the count below zero.
            let _ = self.iteration.reserved.fetch_update(SeqCst, SeqCst, |held| held.checked_sub(1));
        }
    }

    /// Polls a future as `mode` says. Returns `None` if it was dropped before it was ready.
    async fn drive<T>(&mut self, mut future: Pending<'_, T>, mode: Mode) -> Option<T> {
        let mut woken = Arc::<WakeFlag>::default();
        let mut needless_polls = if let Mode::Awaited { needless } = mode { needless } else { 0 };
        let output = 'polls: loop {
            let waker = woken.waker();
            if let Poll::Ready(output) =
                self.in_call(|| future.as_mut().poll(&mut Context::from_waker(&waker)))
            {
                break Some(output);
            }
            if let Mode::Cancelled { pauses } = mode {
                for _ in 0..pauses {
                    pause().await;
                }
                break None;
            }
            if self.give_way() || self.is_called_off() {
                needless_polls = needless_polls.min(1);
            }
            if needless_polls == 0 || self.shares_its_thread() {
                pause().await;
            }
            while !woken.take() && needless_polls == 0 {
                if self.is_called_off() {
                    break 'polls None;
                }
                pause().await;
            }
            // Now and then a poll has a new waker, and only the latest waker is heard. A lone needless poll always has.
            // Seed 0 is that of the basic scenarios, whose wakers must be as they were planned.
            let is_lone = mode == Mode::Awaited { needless: 1 } && needless_polls == 1;
            needless_polls = needless_polls.saturating_sub(1);
            if is_lone || self.iteration.scenario.seed != Seed(0) && self.dice.below(8) == 0 {
                woken = Arc::default();
            }
        };
        self.in_call(|| drop(future));
        output
    }
}

/// Whether a send or a receive that ended so is worth making again.
fn may_repeat(mode: Mode, result: CallResult) -> bool {
    match result {
        CallResult::Closed | CallResult::Garbled { .. } => false,
        CallResult::Refused => mode != Mode::Retry,
        _ => true,
    }
}

fn whole_micros(time: Duration) -> u32 {
    time.as_micros().try_into().unwrap_or(u32::MAX)
}
