//! A queue that is only slow is never accused, and its audit still ends.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    audit::buggy,
    sandbox::{Ran, example},
};

fn ran(bug: &str, slow: &str, args: &str) -> Ran {
    buggy(bug, slow, args).output().unwrap().into()
}

/// The calls mostly sleep, so they are tried side by side.
fn each(slow_calls: &[&str], test: impl Fn(&str) + Sync) {
    example("buggy");
    thread::scope(|scope| {
        for slow in slow_calls {
            thread::Builder::new().name(slow.to_string()).spawn_scoped(scope, || test(slow)).unwrap();
        }
    });
}

#[test]
fn slow_calls_are_no_fault_and_do_not_prolong_the_audit() {
    each(
        &["open:50ms", "send:2ms", "send:100ms", "receive:20ms", "len:20ms", "drop:50ms", "poll:20ms"],
        |slow| {
            let began = Instant::now();
            ran("none", slow, "audit --seed 1 --for 1s").exits(0).says("no fault found");
            // The promise is 3 s. The rest is for a loaded machine.
            assert!(began.elapsed() < Duration::from_secs(20));
        },
    );
}

#[test]
fn many_slow_calls_are_not_taken_for_one_that_hangs() {
    // These put items through a channel as it is opened, retry under its lock, and fill batches, for longer than a hang lasts.
    each(&["send:10ms", "receive:10ms"], |slow| {
        ran("none", slow, "audit --seed 1 --only wraps --for 2s").exits(0);
        ran("none", slow, "audit --seed 1 --only threads --for 3s").exits(0);
    });
}

#[test]
fn a_slow_queue_s_own_faults_are_still_found() {
    let search = "audit --seed 1 --scenarios 100 --for 1ms --until doubled";
    ran("doubles", "open:5ms", search).exits(1).says("an item is received twice");
    ran("none", "open:1h", "audit --for 1ms").exits(1).says("never returns");
}

#[test]
#[ignore = "slow; CI runs it"]
fn the_check_before_a_sweep_passes_a_slow_queue() {
    let sweep = "sweep --game stream --senders 2 -n 1 -t 4 --trials 1 --games 1 --strategy buggy/recv -o -";
    each(&["send:20ms", "receive:100ms"], |slow| {
        let report = ran("none", slow, &format!("{sweep} --capacity 1024")).exits(0).json();
        let cell = &report["cells"][0];
        assert_eq!(cell["status"], "ok");
        assert!(cell["labels"].as_array().unwrap().contains(&json!("short-audit")), "{cell}");
    });
}

#[test]
#[ignore = "slow; CI runs it"]
fn a_slow_queue_s_long_streams_are_cut_short_and_not_accused() {
    each(&["send:20ms", "receive:20ms"], |slow| {
        let result =
            ran("none", slow, "audit --seed 1 --scenarios 1 --for 5s --in-process --json").exits(0).json();
        assert!(result["queues"][0]["tried"]["cut_short"].as_u64() >= Some(2), "{result}");
    });
}
