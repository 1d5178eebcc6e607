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

/// Once a turn is over every future yields, since a `select!` is pending only if all are. That ends after this many, for
/// the sake of callers who poll each future just once.
const MOST_YIELDS: u32 = 8;

/// A thread's run of calls since one of its tasks was last seen to have been away.
#[derive(Clone, Copy)]
struct Turn {
    calls: u32,
    began_ns: u64,
    yields: u32,
}

const NEW_TURN: Turn = Turn { calls: 0, began_ns: 0, yields: 0 };

thread_local! {
    /// The calls that may be made before the clock is read again.
    static UNTIMED: Cell<u32> = const { Cell::new(0) };
    static TURN: Cell<Turn> = const { Cell::new(NEW_TURN) };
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
        TURN.with(|cell| cell.set(Turn { yields: turn.yields + 1, ..turn }));
        UNTIMED.with(|untimed| untimed.set(0));
        if turn.yields == MOST_YIELDS {
            renew();
        }
        return turn.yields < MOST_YIELDS;
    }
    // The calls to come are taken to be as slow as those so far.
    let fitting = TURN_NS.saturating_sub(elapsed_ns) * u64::from(turn.calls) / elapsed_ns.max(1);
    let stride = (fitting.min(LONGEST_STRIDE.into()) as u32).clamp(1, 4 * turn.calls + 1);
    TURN.with(|cell| cell.set(Turn { calls: turn.calls + stride, began_ns, yields: 0 }));
    UNTIMED.with(|untimed| untimed.set(stride - 1));
    false
}

/// Begins a new turn on this thread.
#[inline]
pub fn renew() {
    TURN.with(|turn| turn.set(NEW_TURN));
    UNTIMED.with(|untimed| untimed.set(1));
}
