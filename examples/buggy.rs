//! A small channel with every kind of call, and with the bug that the variable `BUG` names, for the
//! audit's tests. To see a story: `BUG=leaks cargo run --example buggy -- audit --for 1s`

#[path = "buggy/one_slot.rs"]
mod one_slot;
#[path = "buggy/quirks.rs"]
mod quirks;

use std::{
    collections::{BTreeMap, VecDeque},
    future::poll_fn,
    mem::ManuallyDrop,
    sync::{
        Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    task::{Poll, Waker},
    time::{Duration, Instant},
};

use croupier::{Harness, channel::*};
use quirks::{lag, retire};

static BUG: LazyLock<String> = LazyLock::new(|| std::env::var("BUG").unwrap_or_default());

fn has(bug: &str) -> bool {
    *BUG == bug
}

/// The bugs that wear a channel out strike at this send, which no short scenario reaches.
const WORN_OUT_AT: usize = 10_000;
/// Clones are numbered from here, beyond the ends that `open` gives.
const FIRST_CLONE: usize = 1 << 20;

/// The state is what the ends of one channel share, under its lock.
struct State<T> {
    /// Each with its sender's number.
    items: VecDeque<(usize, T)>,
    room: usize,
    /// Slots that have been received and not yet given back.
    withheld: usize,
    senders: usize,
    /// How many senders and receivers are left.
    ends: [usize; 2],
    clones: usize,
    sends: usize,
    try_recvs: usize,
    /// By the side and number of the end that waits.
    wakers: BTreeMap<(usize, usize), Waker>,
    /// A future has been woken, and none has been polled since.
    is_waking: bool,
    /// A receiver has taken an item, and has yet to finish with its slot.
    is_reading: bool,
    /// A send has begun while that was so.
    has_raced: bool,
    litter: Vec<[u8; 64]>,
}

/// An end is a sender if its side is 0, and a receiver if it is 1.
struct End<T: Item> {
    shared: Arc<(Mutex<State<T>>, Condvar)>,
    side: usize,
    number: usize,
}

/// A pending future's place among the wakers, which it gives up when it is dropped.
struct Entry<'a, T: Item> {
    end: &'a End<T>,
    /// The address of its waker's data.
    waker: Option<usize>,
}

impl<T: Item> Drop for Entry<'_, T> {
    fn drop(&mut self) {
        let is_ours = |key: &(usize, usize), waker: &mut Waker| match has("knows-futures-by-waker") {
            true => Some(waker.data() as usize) == self.waker,
            false => *key == (self.end.side, self.end.number) && self.waker.is_some(),
        };
        let removed: Vec<_> = self.end.lock().wakers.extract_if(.., is_ours).collect();
        drop(removed);
    }
}

/// A refusal says why an attempt failed, and hands back what was offered.
enum Refusal<T> {
    Later(T),
    Closed(T),
}

impl<T: Item> End<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake_all(&self, state: &mut State<T>) {
        if !has("wakes-in-a-chain") && !has("wakes-one") {
            std::mem::take(&mut state.wakers).into_values().for_each(Waker::wake);
        } else if !state.is_waking
            && let Some((_, waker)) = state.wakers.pop_first()
        {
            state.is_waking = has("wakes-in-a-chain");
            waker.wake();
        }
        self.shared.1.notify_all();
    }

    /// Tries until `attempt` settles it, or `limit` is up.
    fn wait<A, R>(
        &self,
        mut held: A,
        limit: Duration,
        attempt: impl Fn(&mut State<T>, A) -> Result<R, Refusal<A>>,
    ) -> Result<R, Refusal<A>> {
        let mut state = self.lock();
        let began = Instant::now();
        if has("overflows") {
            std::hint::black_box(began + limit);
        }
        loop {
            match attempt(&mut state, held) {
                Err(Refusal::Later(back))
                    if began.elapsed() < limit && !(has("impatient") && limit < FOR_EVER) =>
                {
                    held = back
                }
                settled => return settled,
            }
            if has("spins-when-timed") && limit != FOR_EVER {
                drop(state);
                std::thread::yield_now();
                state = self.lock();
                continue;
            }
            let left = limit.saturating_sub(began.elapsed());
            if has("takes-an-unpark-for-a-timeout") && limit != FOR_EVER {
                drop(state);
                std::thread::park_timeout(left.min(Duration::from_millis(20)));
                return attempt(&mut self.lock(), held);
            }
            state = self.shared.1.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    async fn awaited<A, R>(
        &self,
        held: A,
        attempt: impl Fn(&mut State<T>, A) -> Result<R, Refusal<A>>,
    ) -> Option<R> {
        let mut held = Some(held);
        let (key, mut first_waker, mut is_robbed) = ((self.side, self.number), None, false);
        let mut entry = Entry { end: self, waker: None };
        poll_fn(|context| {
            // What a poll gives up is dropped after the lock, since it may own an end.
            let (mut _replaced, mut _refused) = (None, None);
            let mut state = self.lock();
            lag("poll");
            state.is_waking = false;
            let is_taken_for_ours = has("trusts-a-forgotten-entry") && entry.waker.is_none();
            if !is_taken_for_ours {
                _replaced = state.wakers.remove(&key).filter(|_| !has("drops-wakers-under-lock"));
            }
            match attempt(&mut state, held.take().expect("it is not polled once it is ready")) {
                Err(Refusal::Later(back)) => held = Some(back),
                Err(Refusal::Closed(back)) => {
                    _refused = Some(back);
                    return Poll::Ready(None);
                }
                Ok(result) => return Poll::Ready(Some(result)),
            }
            if has("grows-once-robbed") && entry.waker.is_some() && _replaced.is_none() {
                is_robbed = true;
            }
            state.litter.extend(is_robbed.then_some([1; 64]));
            if has("storms") {
                self.wake_all(&mut state);
            }
            let waker = match has("keeps-first-waker") {
                true => first_waker.get_or_insert(context.waker().clone()),
                false => context.waker(),
            };
            entry.waker = Some(waker.data() as usize);
            state.wakers.entry(key).or_insert(waker.clone());
            Poll::Pending
        })
        .await
    }
}

impl<T: Item> End<T> {
    fn has_used_its_share(&self, state: &State<T>) -> bool {
        let own = state.items.iter().filter(|(sender, _)| *sender == self.number);
        has("split") && own.count() >= state.room.div_ceil(state.senders)
    }

    /// Gives room back in batches of three, and whenever the channel is found empty.
    fn give_room_back_late(&self, state: &mut State<T>, has_item: bool) {
        state.withheld += usize::from(has_item);
        let is_due = if has_item { state.withheld == 3 } else { state.withheld > 0 && !has("late-for-ever") };
        if is_due {
            state.withheld = 0;
            if !has(if has_item { "late-and-silent" } else { "late-and-silent-when-empty" }) {
                self.wake_all(state);
            }
        }
    }

    fn push(&self, state: &mut State<T>, item: T) -> Result<(), Refusal<T>> {
        lag("send");
        if has("dawdles") {
            (0..60).for_each(|_| std::thread::sleep(Duration::from_micros(1)));
        }
        if has("racy-room") && state.is_reading && !state.items.is_empty() {
            state.withheld = 1;
        }
        while has("hangs-when-full-after-a-race") && state.has_raced && state.items.len() == state.room {
            std::thread::park();
        }
        state.has_raced |= state.is_reading;
        if state.ends[1] == 0 && !has("sends-to-nobody") {
            return Err(Refusal::Closed(item));
        } else if state.items.len() + state.withheld >= state.room || self.has_used_its_share(state) {
            return Err(if state.ends[1] == 0 { Refusal::Closed(item) } else { Refusal::Later(item) });
        }
        let is_second = state.items.len() == 1;
        state.sends += 1;
        let is_worn_out = state.sends == WORN_OUT_AT && (has("wears-out") || has("mpsc-wears-out"));
        match () {
            () if is_worn_out => state.items.extend([(0, item.clone()), (0, item)]),
            () if is_second && has("loses") => {}
            () if is_second && has("doubles") => state.items.extend([(0, item.clone()), (0, item)]),
            () if is_second && has("blanks") => state.items.push_back((0, T::default())),
            () if is_second && has("panics") => panic!("a second item"),
            () if is_second && has("exits") => std::process::exit(7),
            () if has("stack") => state.items.push_front((0, item)),
            () if has("unfair") => {
                let place = state.items.partition_point(|&(sender, _)| sender <= self.number);
                state.items.insert(place, (self.number, item));
            }
            () => state.items.push_back((self.number, item)),
        }
        self.wake_all(state);
        Ok(())
    }

    fn pop(&self, state: &mut State<T>, (): ()) -> Result<T, Refusal<()>> {
        lag("receive");
        let is_closed = state.ends[0] == 0;
        let item = state.items.pop_front_if(|_| !(is_closed && has("closes-with-items")));
        if BUG.starts_with("late") || state.withheld > 0 && item.is_none() {
            self.give_room_back_late(state, item.is_some());
        } else if item.is_some() && !has("never-wakes-senders") {
            self.wake_all(state);
        }
        item.map(|(_, item)| item).ok_or(if is_closed { Refusal::Closed(()) } else { Refusal::Later(()) })
    }
}

impl<T: Item> Clone for End<T> {
    fn clone(&self) -> End<T> {
        let counted_earlier = self.lock().ends[self.side];
        let mut state = self.lock();
        state.ends[self.side] =
            1 + if has("counts-clones-racily") { counted_earlier } else { state.ends[self.side] };
        state.clones += 1;
        End { shared: self.shared.clone(), side: self.side, number: FIRST_CLONE + state.clones }
    }
}

impl<T: Item> Drop for End<T> {
    fn drop(&mut self) {
        lag("drop");
        let mut state = self.lock();
        state.ends[self.side] = state.ends[self.side].saturating_sub(1);
        if state.ends[1] == 0 && has("drops-items-under-lock") {
            state.items.clear();
        } else if self.number >= FIRST_CLONE && has("closes-with-a-clone") {
            state.ends[self.side] = 0;
        } else if state.ends == [0, 0] && (has("leaks") || has("leaks-at-a-wrap") && state.sends == 256) {
            std::mem::forget(std::mem::take(&mut state.items));
        } else if state.ends == [0, 0] && !state.items.is_empty() {
            retire(std::mem::take(&mut state.items));
        }
        if !has("closes-silently") {
            self.wake_all(&mut state);
        }
    }
}

const FOR_EVER: Duration = Duration::from_secs(1 << 30);

struct Buggy;

impl<T: Item> Channel<T> for Buggy {
    type Sender = End<T>;
    type Receiver = End<T>;

    fn open(shape: &Shape) -> Option<(Vec<End<T>>, Vec<End<T>>)> {
        lag("open");
        if has("mpsc-wears-out") && shape.receivers > 1 {
            return None;
        }
        if has("has-a-thread") {
            std::thread::spawn(|| ());
        }
        let asked = shape.capacity.filter(|&capacity| capacity > 0)?;
        let room = asked + usize::from(has("roomy")) - usize::from(has("cramped"));
        let state = State {
            items: VecDeque::new(),
            room,
            withheld: 0,
            senders: shape.senders,
            ends: [shape.senders, shape.receivers],
            clones: 0,
            sends: 0,
            try_recvs: 0,
            wakers: BTreeMap::new(),
            is_waking: false,
            is_reading: false,
            has_raced: false,
            litter: Vec::new(),
        };
        let shared = Arc::new((Mutex::new(state), Condvar::new()));
        let ends =
            |side, count| (0..count).map(|number| End { shared: shared.clone(), side, number }).collect();
        Some((ends(0, shape.senders), ends(1, shape.receivers)))
    }

    fn try_send(tx: &mut End<T>, item: T) -> Result<(), T> {
        let is_stuck = |state: &State<T>| state.items.len() >= state.room && state.ends[1] > 0;
        while has("tries-until-closed") && is_stuck(&tx.lock()) {
            std::thread::yield_now();
        }
        while has("tries-with-system-calls") && is_stuck(&tx.lock()) {
            std::hint::black_box(std::process::id());
        }
        tx.push(&mut tx.lock(), item).map_err(|(Refusal::Later(item) | Refusal::Closed(item))| item)
    }

    fn try_recv(rx: &mut End<T>) -> Result<T, TryRecvError> {
        let mut state = rx.lock();
        state.try_recvs += 1;
        if has("coy") && state.try_recvs % 2 == 1 {
            return Err(TryRecvError::Empty);
        }
        if has("grows") {
            state.litter.push([1; 64]);
        }
        let popped = rx.pop(&mut state, ());
        let reads_slowly = has("racy-room") || has("hangs-when-full-after-a-race");
        state.is_reading = reads_slowly && popped.is_ok();
        drop(state);
        if reads_slowly {
            rx.lock().is_reading = false;
        }
        popped.map_err(|refusal| match refusal {
            // Between the two locks a sender can send, and leave.
            Refusal::Later(()) if !(has("races") && rx.lock().ends[0] == 0) => TryRecvError::Empty,
            _ => TryRecvError::Disconnected,
        })
    }

    /// A clone would have no share of a capacity that is split.
    fn clone_sender(tx: &End<T>) -> Option<End<T>> {
        (!has("split")).then(|| tx.clone())
    }

    fn clone_receiver(rx: &End<T>) -> Option<End<T>> {
        Some(rx.clone())
    }

    fn len(rx: &End<T>) -> Option<usize> {
        let state = rx.lock();
        lag("len");
        Some(state.items.len() + usize::from(has("long")))
    }
}

impl<T: Item> Blocking<T> for Buggy {
    fn send(tx: &mut End<T>, item: T) -> bool {
        Buggy::send_timeout(tx, item, FOR_EVER)
    }

    fn recv(rx: &mut End<T>) -> Option<T> {
        Buggy::recv_timeout(rx, FOR_EVER).ok()
    }
}

impl<T: Item> Timed<T> for Buggy {
    fn send_timeout(tx: &mut End<T>, item: T, limit: Duration) -> bool {
        tx.wait(item, limit, |state, item| tx.push(state, item)).is_ok()
    }

    fn recv_timeout(rx: &mut End<T>, limit: Duration) -> Result<T, RecvTimeoutError> {
        let popped = rx.wait((), limit, |state, ()| rx.pop(state, ()));
        popped.map_err(|refusal| {
            if let Refusal::Later(()) = refusal {
                RecvTimeoutError::Timeout
            } else {
                RecvTimeoutError::Disconnected
            }
        })
    }
}

impl<T: Item> Batch<T> for Buggy {
    fn try_send_many(tx: &mut End<T>, items: &mut VecDeque<T>) -> usize {
        let mut state = tx.lock();
        let offered = items.len();
        while let Some(item) = items.pop_front() {
            if has("batch-wakes-no-receiver") && state.items.len() < state.room {
                state.items.push_back((tx.number, item));
            } else if let Err(Refusal::Later(item) | Refusal::Closed(item)) = tx.push(&mut state, item) {
                items.push_front(item);
                break;
            }
        }
        offered - items.len()
    }

    fn try_recv_many(rx: &mut End<T>, into: &mut Vec<T>, most: usize) -> usize {
        let mut state = rx.lock();
        let before = into.len();
        let most = most + usize::from(has("batch-too-long"));
        if has("batch-wakes-no-sender") {
            into.extend(std::iter::from_fn(|| Some(state.items.pop_front()?.1)).take(most));
        } else {
            into.extend(std::iter::from_fn(|| rx.pop(&mut state, ()).ok()).take(most));
        }
        if has("batch-backwards") {
            into[before..].reverse();
        }
        into.len() - before
    }
}

/// Dropped only with a cancelled receive, and may take an item with it.
struct CancelGuard<'a, T: Item>(&'a End<T>);

impl<T: Item> Drop for CancelGuard<'_, T> {
    fn drop(&mut self) {
        if has("cancel-loses") {
            drop(self.0.pop(&mut self.0.lock(), ()));
        }
    }
}

impl<T: Item> Async<T> for Buggy {
    fn send_async(tx: &mut End<T>, item: T) -> impl Future<Output = bool> + Send {
        let tx = &*tx;
        let copy = has("leaks-unpolled").then(|| ManuallyDrop::new(item.clone()));
        async move {
            drop(copy.map(ManuallyDrop::into_inner));
            tx.awaited(item, |state, item| tx.push(state, item)).await.is_some()
        }
    }

    async fn recv_async(rx: &mut End<T>) -> Option<T> {
        let rx = &*rx;
        let if_cancelled = CancelGuard(rx);
        let item = rx.awaited((), |state, ()| rx.pop(state, ())).await;
        std::mem::forget(if_cancelled);
        item
    }
}

fn main() -> std::process::ExitCode {
    if has("jams") {
        return Harness::new().channel(Plugin::<one_slot::OneSlot>::new("buggy")).main();
    }
    let plugin = Plugin::<Buggy>::new("buggy").blocking();
    // Stepping a debug build through the scenarios of the other calls would take minutes.
    let is_stepped_late = has("hangs-when-full-after-a-race") || has("counts-clones-racily");
    Harness::new()
        .channel(if is_stepped_late { plugin } else { plugin.timed().asynchronous().batched() })
        .main()
}
