//! One party's steps. They are a future that is pending wherever the party lets others go on, so the
//! same code runs on a thread of its own or in turns with the others.

use std::{
    future::poll_fn,
    hint::spin_loop,
    sync::{
        Arc,
        atomic::{
            AtomicBool,
            Ordering::{Relaxed, SeqCst},
        },
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    task::{Context, Poll, Wake, Waker},
    time::{Duration, Instant},
};

use super::{
    life::{Event, Life, Outcome, PERHAPS_SENT, RECEIVED, SENT},
    scenario::{Call, How, Role, Schedule},
};
use crate::{
    measure::os,
    spec::Dice,
    strategy::{
        blame::in_queue,
        erased::{End, ErasedQueue, Pending},
        tracked::Tracked,
    },
    sync::unpoisoned,
};

const NAP: Duration = Duration::from_millis(30);
/// A thread retries this often before it lets others go on, since a race needs it to be in the call.
const EAGER_TRIES: u64 = 200;
const HAS_CALLS: &str = "a scenario has only its subject's calls";

pub struct Player<'a> {
    pub life: &'a Life,
    pub subject: &'a ErasedQueue,
    pub party: usize,
    pub dice: Dice,
}

async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

#[derive(Default)]
struct Bell(AtomicBool);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

impl Player<'_> {
    pub async fn play(mut self, mut end: Box<End>) {
        let (life, party) = (self.life, &self.life.scenario.parties[self.party]);
        for step in (0..party.laps).flat_map(|_| &party.steps) {
            for _ in 0..step.times {
                self.dawdle(false).await;
                if self.is_called_off() || !self.call(&mut *end, step.call).await {
                    break;
                }
            }
        }
        for (at_work, is_ours) in
            [(&life.senders_at_work, party.role.sends()), (&life.receivers_at_work, party.role.receives())]
        {
            at_work.fetch_sub(is_ours.into(), SeqCst);
        }
        while party.lingers && !self.may_leave(party.role) && !self.is_called_off() {
            pause().await;
        }
        self.dawdle(true).await;
        self.begin(Call::Drop, None);
        in_queue!(drop(end));
        self.end(Outcome::Done, |_| ());
        life.receivers_left.fetch_sub(party.role.receives().into(), SeqCst);
    }

    fn is_called_off(&self) -> bool {
        self.life.is_called_off.load(SeqCst)
    }

    fn is_alone(&self) -> bool {
        self.life.scenario.schedule == Schedule::OneThread
    }

    /// Whether the other side has finished, or can rightly be waiting for ever. Leaving sooner would
    /// release a `try_` call that is stuck.
    fn may_leave(&self, role: Role) -> bool {
        let (senders, receivers) =
            (self.life.senders_at_work.load(SeqCst), self.life.receivers_at_work.load(SeqCst));
        let [sending, receiving] = self.life.waiting.each_ref().map(|parties| parties.load(SeqCst));
        match role {
            Role::Sender => {
                receivers == 0 || senders == 0 && receiving >= receivers && self.life.owes_nothing()
            }
            _ => senders == 0 || receivers == 0 && sending >= senders && self.life.is_perhaps_full(),
        }
    }

    async fn dawdle(&mut self, may_yield: bool) {
        match self.dice.below(4) {
            0 => {}
            _ if self.is_alone() => pause().await,
            1 => (0..1 << self.dice.below(6)).for_each(|_| spin_loop()),
            2 if may_yield => pause().await,
            _ => {}
        }
    }

    /// Follows a try that failed. Says whether it is time to ask if trying again is in vain.
    async fn rest(&self, tries: u64) -> bool {
        self.life.logs[self.party].attempts.store(tries, Relaxed);
        let is_resting = self.is_alone() || tries > EAGER_TRIES;
        if is_resting {
            pause().await;
        }
        is_resting
    }

    fn begin(&self, call: Call, item: Option<usize>) {
        let (party, began) = (self.party, self.life.lease.page().now());
        let event = Event {
            party,
            call,
            item,
            outcome: Outcome::Open,
            began,
            ended: u32::MAX,
            took_ns: 0,
            cpu_ns: 0,
        };
        unpoisoned(self.life.logs[party].events.lock()).push(event);
    }

    fn end(&self, outcome: Outcome, add: impl FnOnce(&mut Event)) {
        let ended = self.life.lease.page().tick();
        if let Some(event) = unpoisoned(self.life.logs[self.party].events.lock()).last_mut() {
            (event.outcome, event.ended) = (outcome, ended);
            add(event);
        }
    }

    /// False if there is no point in making the call again.
    async fn call(&mut self, end: &mut End, call: Call) -> bool {
        let length = |end: &mut End| in_queue!((self.subject.len)(end));
        match call {
            Call::Send(how) | Call::Recv(how) => {
                let (life, sends) = (self.life, call == Call::Send(how));
                let waiting = &life.waiting[usize::from(!sends)];
                let may_wait = matches!(how, How::Blocking | How::Awaited { .. }).into();
                waiting.fetch_add(may_wait, SeqCst);
                let goes_on = if sends { self.send(end, how).await } else { self.recv(end, how).await };
                waiting.fetch_sub(may_wait, SeqCst);
                return goes_on;
            }
            Call::Len => {
                self.begin(call, None);
                self.end(length(end).map_or(Outcome::Done, Outcome::Length), |_| ());
            }
            Call::Watch => {
                self.begin(call, None);
                let (mut most, mut tries) = (None, 0);
                // A thread that wakes stops another in mid-call, and so sees the states in between.
                let naps = !self.is_alone() && self.dice.below(4) > 0;
                // It also stops with the other receivers, since a sender may be waiting for it.
                while self.life.senders_at_work.load(SeqCst) > 0
                    && self.life.receivers_at_work.load(SeqCst) > 1
                    && tries < 20_000
                {
                    if naps && tries % EAGER_TRIES == 0 {
                        os::sleep_precisely(Duration::from_micros(5 + self.dice.below(20) as u64));
                    }
                    (most, tries) = (most.max(length(end)), tries + 1);
                    if self.is_alone() || !naps && tries % EAGER_TRIES == 0 {
                        self.rest(EAGER_TRIES + tries).await;
                    }
                }
                self.end(most.map_or(Outcome::Done, Outcome::Length), |_| ());
            }
            Call::Nap => std::thread::sleep(NAP),
            Call::Drop => {}
        }
        true
    }

    /// Whether a sender that has found no room can rightly never find any.
    fn sends_in_vain(&self) -> bool {
        let life = self.life;
        let nobody_receives = life.scenario.is_shared() || life.receivers_at_work.load(SeqCst) == 0;
        self.is_called_off()
            || life.receivers_left.load(SeqCst) == 0
            || nobody_receives && life.is_perhaps_full()
    }

    /// A `Queue` may never be offered more than its capacity.
    async fn reserve(&self, how: How) -> bool {
        let has_room = |held| (Some(held) < self.life.scenario.capacity).then(|| held + 1);
        while self.life.reserved.fetch_update(SeqCst, SeqCst, has_room).is_err() {
            if how == How::Try || self.sends_in_vain() {
                return false;
            }
            pause().await;
        }
        true
    }

    fn release(&self) {
        if self.life.is_queue {
            let _ = self.life.reserved.fetch_update(SeqCst, SeqCst, |held| held.checked_sub(1));
        }
    }

    async fn send(&mut self, end: &mut End, how: How) -> bool {
        if self.life.is_queue && !self.reserve(how).await {
            return false;
        }
        let Some((id, mut item)) = self.life.new_item() else {
            self.release();
            return false;
        };
        self.begin(Call::Send(how), Some(id));
        let (subject, mut took_ns) = (self.subject, 0);
        let done_or = |sent, otherwise| if sent { Outcome::Done } else { otherwise };
        let outcome = match how {
            How::Try | How::Retry => {
                let mut tries = 0;
                loop {
                    let Err(back) = in_queue!((subject.try_send)(end, item)) else { break Outcome::Done };
                    (item, tries) = (back, tries + 1);
                    if self.life.identify(&item) != Some(id) {
                        break Outcome::Garbled;
                    } else if how == How::Try || self.rest(tries).await && self.sends_in_vain() {
                        break Outcome::Refused;
                    }
                }
            }
            How::Blocking => {
                done_or(in_queue!(subject.blocking.expect(HAS_CALLS).0(end, item)), Outcome::Closed)
            }
            How::Timed { micros } => {
                let (began, limit) = (Instant::now(), Duration::from_micros(micros.into()));
                let sent = in_queue!(subject.timed.expect(HAS_CALLS).0(end, item, limit));
                took_ns = began.elapsed().as_nanos() as u64;
                done_or(sent, Outcome::Refused)
            }
            How::Awaited { .. } | How::Cancelled { .. } => {
                let sent = self.drive(in_queue!(subject.futures.expect(HAS_CALLS).0(end, item)), how).await;
                sent.map_or(Outcome::Cancelled, |sent| done_or(sent, Outcome::Closed))
            }
        };
        self.end(outcome, |event| event.took_ns = took_ns);
        match outcome {
            Outcome::Done => self.life.mark(id, SENT),
            Outcome::Cancelled => self.life.mark(id, PERHAPS_SENT),
            _ => self.release(),
        }
        outcome != Outcome::Closed && (outcome, how) != (Outcome::Refused, How::Retry)
    }

    async fn recv(&mut self, end: &mut End, how: How) -> bool {
        let (life, subject) = (self.life, self.subject);
        self.begin(Call::Recv(how), None);
        let (mut took_ns, mut cpu_ns) = (0, 0);
        let received: Result<Tracked, Outcome> = match how {
            How::Try | How::Retry => {
                let in_vain = || {
                    let nobody_sends = life.scenario.is_shared() || life.senders_at_work.load(SeqCst) == 0;
                    self.is_called_off() || nobody_sends && life.owes_nothing()
                };
                let mut tries = 0;
                loop {
                    tries += 1;
                    match in_queue!((subject.try_recv)(end)) {
                        Ok(item) => break Ok(item),
                        Err(TryRecvError::Disconnected) => break Err(Outcome::Closed),
                        Err(_) if how == How::Try || self.rest(tries).await && in_vain() => {
                            break Err(Outcome::Refused);
                        }
                        Err(_) => {}
                    }
                }
            }
            How::Blocking => {
                let is_idle =
                    life.scenario.parties[0].steps.first().is_some_and(|step| step.call == Call::Nap);
                let before = is_idle.then(|| (Instant::now(), os::thread_cpu_ns()));
                let item = in_queue!(subject.blocking.expect(HAS_CALLS).1(end));
                if let Some((began, Some(cpu))) = before {
                    (took_ns, cpu_ns) =
                        (began.elapsed().as_nanos() as u64, os::thread_cpu_ns().map_or(0, |now| now - cpu));
                }
                item.ok_or(Outcome::Closed)
            }
            How::Timed { micros } => {
                let (began, limit) = (Instant::now(), Duration::from_micros(micros.into()));
                let item = in_queue!(subject.timed.expect(HAS_CALLS).1(end, limit));
                took_ns = began.elapsed().as_nanos() as u64;
                item.map_err(|error| {
                    if error == RecvTimeoutError::Timeout { Outcome::Refused } else { Outcome::Closed }
                })
            }
            How::Awaited { .. } | How::Cancelled { .. } => {
                let item = self.drive(in_queue!(subject.futures.expect(HAS_CALLS).1(end)), how).await;
                item.ok_or(Outcome::Cancelled).and_then(|item| item.ok_or(Outcome::Closed))
            }
        };
        let id = received
            .as_ref()
            .map_err(|&outcome| outcome)
            .and_then(|item| life.identify(item).ok_or(Outcome::Garbled));
        let outcome = id.err().unwrap_or(Outcome::Done);
        self.end(outcome, |event| (event.item, event.took_ns, event.cpu_ns) = (id.ok(), took_ns, cpu_ns));
        if let Ok(id) = id {
            life.mark(id, RECEIVED);
            self.release();
        }
        !matches!(outcome, Outcome::Closed | Outcome::Garbled)
            && (outcome, how) != (Outcome::Refused, How::Retry)
    }

    /// `None` if the future was dropped first. Now and then a poll has a new waker, and only the latest is heard.
    async fn drive<T>(&mut self, mut future: Pending<'_, T>, how: How) -> Option<T> {
        let (mut bell, mut needless) =
            (Arc::<Bell>::default(), if let How::Awaited { needless } = how { needless } else { 0 });
        let output = 'polls: loop {
            if let Poll::Ready(output) =
                in_queue!(future.as_mut().poll(&mut Context::from_waker(&Waker::from(bell.clone()))))
            {
                break Some(output);
            }
            if let How::Cancelled { pauses } = how {
                for _ in 0..pauses {
                    pause().await;
                }
                break None;
            }
            if needless == 0 || self.is_alone() {
                pause().await;
            }
            while !bell.0.swap(false, SeqCst) && needless == 0 {
                if self.is_called_off() {
                    break 'polls None;
                }
                pause().await;
            }
            needless = needless.saturating_sub(1);
            if self.dice.below(8) == 0 {
                bell = Arc::default();
            }
        };
        in_queue!(drop(future));
        output
    }
}
