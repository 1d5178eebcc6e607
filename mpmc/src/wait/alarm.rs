//! Wakes a task at a given time. Without a runtime only a thread can, so one runs for as long as an alarm is set.

use std::{
    collections::BTreeMap,
    panic::{catch_unwind, AssertUnwindSafe},
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    task::Waker,
    thread,
    time::{Duration, Instant},
};

/// The thread ends at most this long after the last alarm is cancelled.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

struct Alarms {
    wakers: BTreeMap<(Instant, u64), Waker>,
    serial: u64,
    /// When the thread will next look at the wakers, at the latest. `None` if there is no thread.
    next_look: Option<Instant>,
}

static ALARMS: Mutex<Alarms> = Mutex::new(Alarms { wakers: BTreeMap::new(), serial: 0, next_look: None });
static IS_SOONER: Condvar = Condvar::new();

fn alarms() -> MutexGuard<'static, Alarms> {
    ALARMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it cancels it.
pub struct Alarm((Instant, u64));

impl Alarm {
    pub fn set(time: Instant, waker: Waker) -> Alarm {
        let mut alarms = alarms();
        if alarms.next_look.is_none() {
            let thread = thread::Builder::new().name("channel-timers".into());
            thread.spawn(ring).expect("a task cannot await a timer, since no thread can be started");
        }
        if alarms.next_look.map_or(true, |look| time < look) {
            alarms.next_look = Some(time);
            IS_SOONER.notify_one();
        }
        alarms.serial += 1;
        let key = (time, alarms.serial);
        alarms.wakers.insert(key, waker);
        Alarm(key)
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // The waker is foreign code, so it outlives the lock.
        let _waker = alarms().wakers.remove(&self.0);
    }
}

fn ring() {
    let mut locked = alarms();
    loop {
        locked.next_look = locked.wakers.keys().next().map(|&(time, _)| time);
        let Some(time) = locked.next_look else { return };
        let wait = time.saturating_duration_since(Instant::now());
        if !wait.is_zero() {
            locked = IS_SOONER
                .wait_timeout(locked, wait.min(LONGEST_SLEEP))
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        } else if let Some((_, waker)) = locked.wakers.pop_first() {
            drop(locked);
            // One broken waker must not silence the other alarms.
            let _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
            locked = alarms();
        }
    }
}
