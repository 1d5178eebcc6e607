//! Makes a task that always finds its channels ready yield now and then, so that the runtime's other tasks and its
//! timers get their turn.

use std::cell::Cell;

use super::clock::now_ns;
use crate::sync::IS_MODELLED;

const TURN_NS: u64 = 100_000;
/// The clock is read less often while calls are quick, but at least once in this many.
const LONGEST_STRIDE: u32 = 64;
/// A turn has at least a few calls, so that a future which is polled once is not held up for an earlier pause. It
/// ends after many, in case the clock stands still.
const FEWEST_CALLS: u32 = 3;
const MOST_CALLS: u32 = 1 << 15;

/// A thread's run of calls since one of its futures was last pending.
#[derive(Clone, Copy)]
struct Turn {
    calls: u32,
    began_ns: u64,
}

thread_local! {
    /// The calls that may be made before the clock is read again.
    static UNTIMED: Cell<u32> = const { Cell::new(0) };
    static TURN: Cell<Turn> = const { Cell::new(Turn { calls: 0, began_ns: 0 }) };
}

/// Counts a call, and tells whether its task should yield first.
#[inline(always)]
pub fn is_spent() -> bool {
    let untimed = UNTIMED.with(|untimed| untimed.replace(untimed.get().wrapping_sub(1)));
    untimed == 0 && !IS_MODELLED && read_the_clock()
}

#[cold]
#[inline(never)]
fn read_the_clock() -> bool {
    let (turn, now_ns) = (TURN.with(Cell::get), now_ns());
    let began_ns = if turn.calls == 0 { now_ns } else { turn.began_ns };
    let elapsed_ns = now_ns.saturating_sub(began_ns);
    if turn.calls >= MOST_CALLS || turn.calls >= FEWEST_CALLS && elapsed_ns >= TURN_NS {
        renew();
        return true;
    }
    // The calls to come are taken to be as slow as those so far.
    let fitting = TURN_NS.saturating_sub(elapsed_ns) * u64::from(turn.calls) / elapsed_ns.max(1);
    let stride = (fitting.min(LONGEST_STRIDE.into()) as u32).clamp(1, 4 * turn.calls + 1);
    TURN.with(|cell| cell.set(Turn { calls: turn.calls + stride, began_ns }));
    UNTIMED.with(|untimed| untimed.set(stride - 1));
    false
}

/// Ends the thread's turn, since its task is about to be pending.
#[inline]
pub fn renew() {
    TURN.with(|turn| turn.set(Turn { calls: 0, began_ns: 0 }));
    UNTIMED.with(|untimed| untimed.set(1));
}
