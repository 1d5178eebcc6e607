//! Quirks that are no bug: calls that are slow, and items that are dropped late.

use std::{
    cell::RefCell,
    sync::{LazyLock, Mutex},
    thread,
    time::Duration,
};

use super::has;

type Garbage = Vec<Box<dyn Send>>;

/// The variable `SLOW` names a call and how long it takes, as in `send:2ms`.
static SLOW: LazyLock<Option<(String, Duration)>> = LazyLock::new(|| {
    let slow = std::env::var("SLOW").ok()?;
    let (call, time) = slow.split_once(':')?;
    Some((call.into(), humantime::parse_duration(time).ok()?))
});

pub fn lag(call: &str) {
    if let Some((_, time)) = SLOW.as_ref().filter(|(slow, _)| slow == call) {
        thread::sleep(*time);
    }
}

/// Drops the items that were left in a channel, now or later.
pub fn retire(items: impl Send + 'static) {
    static SHARED: Mutex<Garbage> = Mutex::new(Vec::new());
    thread_local!(static OWN: RefCell<Garbage> = const { RefCell::new(Vec::new()) });
    if has("drops-after-more-use") {
        let mut garbage = SHARED.lock().unwrap();
        garbage.push(Box::new(items));
        if garbage.len() == 50 {
            garbage.clear();
        }
    } else if has("drops-with-the-thread") {
        OWN.with_borrow_mut(|garbage| garbage.push(Box::new(items)));
    } else if has("drops-in-a-while") {
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(150));
            drop(items);
        });
    }
}
