//! Timers in tasks. No test sets an upper bound on a time, so a busy machine cannot fail one.

use std::{
    pin::pin,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use croupier_mpmc::*;

use crate::support::{block_on, eventually, Task};

const BRIEF: Duration = Duration::from_millis(3);
const AN_HOUR: Duration = Duration::from_secs(3_600);

#[test]
fn a_task_is_woken_for_a_near_timer_though_a_far_one_was_set_first() {
    let (far, task) = (after(AN_HOUR), Task::new());
    let mut waiting = Box::pin(far.recv_async());
    assert!(task.poll(waiting.as_mut()).is_pending() && task.poll(waiting.as_mut()).is_pending());
    let (due, wake_ups) = (Instant::now() + BRIEF, task.wake_ups());
    let near = thread::spawn(move || (block_on(at(due).recv_async()), Instant::now() >= due));
    eventually(|| near.is_finished());
    assert_eq!((near.join().unwrap(), task.wake_ups()), ((Ok(due), true), wake_ups));
    drop(waiting);
    assert_eq!(Arc::strong_count(&task), 1);
}

#[test]
fn threads_and_tasks_share_a_ticker_whose_ticks_are_a_period_apart() {
    let ticker = tick(BRIEF);
    let ticks = [ticker.recv(), block_on(ticker.recv_async()), block_on(ticker.recv_async()), ticker.recv()];
    assert!(ticks.windows(2).all(|pair| pair[1].unwrap() >= pair[0].unwrap() + BRIEF), "{ticks:?}");
}

#[test]
fn a_timer_gives_one_item_and_never_closes() {
    let (timer, task) = (after(Duration::ZERO), Task::new());
    assert_eq!(block_on(timer.recv_many_async(&mut Vec::new(), 9)), Ok(1));
    for spent in [timer, never(), after(Duration::MAX)] {
        assert!(task.poll(pin!(spent.recv_async())).is_pending() && !spent.is_closed());
        assert_eq!(spent.recv_timeout(BRIEF), Err(RecvTimeoutError::Timeout));
    }
}
