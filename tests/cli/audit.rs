//! `audit` is run here on `examples/buggy.rs`, a small channel that can have each kind of bug.
//!
//! Each search has one fixed seed and is bounded by a count of scenarios, not by time. So a loaded machine
//! plays the same scenarios as an idle one, and a weaker search fails these tests.

use std::{process::Command, thread};

use serde_json::{Value, json};

use crate::sandbox::{Ran, example, items, run};

const SEED: u64 = 1;
/// The search ends at the fault that it is after. With `--scenarios`, `--for` sets only the time for
/// shrinking, and the wait for a hang, which is at least a second.
const FAULT_SEARCH: &str = "--scenarios 100 --for 1ms";
/// No note ends a search, so all of these scenarios are played.
const NOTE_SEARCH: &str = "--scenarios 120 --for 1ms";
/// The experiments end by themselves, long before this time.
const EXPERIMENTS: &str = "--only experiments --for 20min";

/// The planted channel's program. `slow` names a call and how long it takes, as in `send:2ms`, or is empty.
pub fn buggy(bug: &str, slow: &str, args: &str) -> Command {
    let mut command = Command::new(example("buggy"));
    command.env("BUG", bug).env("SLOW", slow).args(args.split_whitespace());
    command
}

pub fn audit(bug: &str, options: &str) -> Ran {
    buggy(bug, "", &format!("audit --seed {SEED} {options}")).output().unwrap().into()
}

/// Gives the entry of this kind in the result's `faults` or `notes`.
#[track_caller]
fn entry(ran: &Ran, bug: &str, list: &str, kind: &str) -> Value {
    let result = ran.json();
    let found = items(&result["queues"][0][list]).iter().find(|entry| entry["kind"] == kind);
    found.unwrap_or_else(|| panic!("{bug} did not show as {kind}: {}", ran.out)).clone()
}

#[track_caller]
pub fn finds_fault(bug: &str, kind: &str, search: &str) -> Value {
    let ran = audit(bug, &format!("--json --until {kind} {search}"));
    let fault = entry(&ran, bug, "faults", kind);
    // Not `exits`, which allows no panic: the planted one is printed.
    assert_eq!(ran.code, Some(1));
    fault
}

/// Audits each bug at the same time, since waiting out a hang takes a second.
fn finds_each_fault(bugs_and_kinds: &[(&str, &str)]) {
    thread::scope(|scope| {
        for (bug, kind) in bugs_and_kinds {
            scope.spawn(move || finds_fault(bug, kind, FAULT_SEARCH));
        }
    });
}

#[track_caller]
fn finds_note(bug: &str, kind: &str, options: &str) {
    let ran = audit(bug, &format!("--json {NOTE_SEARCH} {options}"));
    entry(&ran, bug, "notes", kind);
    ran.exits(0);
}

#[test]
fn each_fault_of_items_is_named() {
    finds_each_fault(&[
        ("loses", "lost"),
        ("doubles", "doubled"),
        ("blanks", "invented"),
        ("stack", "reordered"),
        ("unfair", "reordered"),
        ("leaks", "leaked"),
    ]);
}

#[test]
fn a_leaked_item_is_not_also_called_lost() {
    let result = audit("leaks", "--json --only one-thread --scenarios 40 --for 20min").exits(1).json();
    let kinds: Vec<_> = items(&result["queues"][0]["faults"]).iter().map(|fault| &fault["kind"]).collect();
    assert_eq!(kinds, ["leaked"]);
}

#[test]
fn each_fault_that_shows_as_a_hang_is_named() {
    finds_each_fault(&[
        ("never-wakes-senders", "never-woken"),
        ("keeps-first-waker", "never-woken"),
        ("tries-until-closed", "never-returns"),
        ("closes-silently", "hangs-after-close"),
        ("cramped", "too-little-room"),
    ]);
}

#[test]
fn each_other_fault_is_named() {
    finds_each_fault(&[
        ("closes-with-items", "closed-early"),
        ("sends-to-nobody", "sent-after-close"),
        ("long", "impossible-len"),
        ("impatient", "early-timeout"),
        ("panics", "panic"),
    ]);
}

#[test]
fn each_fault_of_a_batch_call_is_named_and_fails_only_a_sweep_that_would_make_it() {
    finds_each_fault(&[("batch-backwards", "reordered"), ("batch-too-long", "invented")]);
    for (bug, call) in
        [("batch-wakes-no-sender", "try_recv_many"), ("batch-wakes-no-receiver", "try_send_many")]
    {
        let fault = finds_fault(bug, "never-woken", EXPERIMENTS);
        assert!(fault.to_string().contains(&format!("{call}(")), "{fault}");
    }
    let sweep = "sweep --game stream --senders 1 -n 1 --capacity 6 --batch 1,4 -t 300 --trials 1 --games 1 --strategy buggy/recv -o -";
    let output = Command::new(example("buggy")).env("BUG", "batch-backwards").args(sweep.split(' ')).output();
    let report = Ran::from(output.unwrap()).exits(1).json();
    assert_eq!([0, 1].map(|cell| &report["cells"][cell]["status"]), ["ok", "failed-audit"]);
}

#[test]
#[cfg(unix)]
fn a_crash_is_a_fault_with_its_exit_code() {
    let fault = finds_fault("exits", "crash", FAULT_SEARCH);
    assert!(fault["happened"].as_str().unwrap().contains("exited with code 7"), "{fault}");
}

#[test]
fn a_fault_after_many_items_is_found_in_a_long_run() {
    // The first shows in the long scenario. The second cannot play that, and shows in a stream.
    for (bug, words) in [("wears-out", "was received twice"), ("mpsc-wears-out", "was doubled")] {
        let fault = finds_fault(bug, "in-a-long-run", "--scenarios 2 --for 20min");
        assert!(fault["happened"].as_str().unwrap().contains(words), "{fault}");
    }
}

#[test]
fn each_fault_that_needs_no_race_is_found_by_an_experiment() {
    for (bug, rule) in
        [("wakes-in-a-chain", "whether or not another is polled"), ("wakes-one", "passes its wake-up on")]
    {
        let fault = finds_fault(bug, "never-woken", EXPERIMENTS);
        assert!(fault["expected"].as_str().unwrap().contains(rule), "{fault}");
    }
    let mut bugs_and_kinds = vec![("storms", "wake-storm"), ("overflows", "panic")];
    bugs_and_kinds.extend(cfg!(target_os = "linux").then_some(("grows", "grows")));
    for (bug, kind) in bugs_and_kinds {
        finds_fault(bug, kind, EXPERIMENTS);
    }
    finds_fault("leaks-at-a-wrap", "leaked", "--only wraps --for 20min");
}

#[test]
fn each_fault_of_futures_wakers_and_callbacks_is_found_by_an_experiment() {
    let mut bugs = vec![
        ("knows-futures-by-waker", "never-woken", "the waker that the ends share"),
        ("trusts-a-forgotten-entry", "never-woken", "mem::forget"),
        ("leaks-unpolled", "leaked", "send_async makes a future"),
        ("drops-wakers-under-lock", "never-returns", "a task's last waker"),
        ("drops-items-under-lock", "never-returns", "an item's drop"),
        ("takes-an-unpark-for-a-timeout", "early-timeout", "timeout("),
    ];
    bugs.extend(cfg!(target_os = "linux").then_some(("grows-once-robbed", "grows", "2: try_")));
    thread::scope(|scope| {
        for (bug, kind, words) in bugs {
            scope.spawn(move || {
                let fault = finds_fault(bug, kind, EXPERIMENTS);
                assert!(fault.to_string().contains(words), "{bug}: {fault}");
            });
        }
    });
}

#[test]
fn a_fault_of_clones_is_found_on_real_threads() {
    let fault = finds_fault("closes-with-a-clone", "closed-early", FAULT_SEARCH);
    assert!(fault["threads"].to_string().contains("clones its end"), "{fault}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_experiments_note_what_a_channel_has_and_nothing_else() {
    let notes = |ran: Ran| {
        let result = ran.exits(0).json();
        let has = |kind: &&str| items(&result["queues"][0]["notes"]).iter().any(|note| note["kind"] == *kind);
        let kinds = ["burns-cpu", "keeps-items", "hogs-the-runtime", "blocks-in-poll", "wakes-under-lock"];
        kinds.into_iter().filter(has).collect::<Vec<_>>()
    };
    let options = format!("--json {EXPERIMENTS}");
    assert_eq!(
        notes(audit("spins-when-timed", &options)),
        ["burns-cpu", "keeps-items", "hogs-the-runtime", "wakes-under-lock"]
    );
    let slow = buggy("", "poll:50us", &format!("audit {options} --until blocks-in-poll")).output().unwrap();
    assert!(notes(slow.into()).contains(&"blocks-in-poll"));
    for queue in ["std", "croupier"] {
        assert_eq!(notes(run(&format!("audit {queue} {options}"))), [""; 0], "{queue}");
    }
}

#[test]
fn a_choice_is_a_note() {
    finds_note("roomy", "more-room", "");
    finds_note("coy", "falsely-empty", "");
    finds_note("cancel-loses", "cancel-loses-item", "");
    finds_note("unfair", "order-by-sender", "--allow-reorder");
}

#[test]
fn a_drop_that_comes_late_is_a_note() {
    thread::scope(|scope| {
        for bug in ["drops-after-more-use", "drops-with-the-thread", "drops-in-a-while"] {
            scope.spawn(move || finds_note(bug, "late-drops", "--until late-drops"));
        }
    });
    // Here the search goes on, so that earlier channels' items are dropped in the midst of later scenarios.
    audit("drops-after-more-use", "--scenarios 30 --for 1ms")
        .exits(0)
        .says("only after their channel has gone");
}

#[test]
fn a_pass_lists_only_what_was_seen() {
    let also_ok = |ran: Ran| {
        let result = ran.exits(0).json();
        let kinds = items(&result["queues"][0]["also_ok"]).iter().map(|entry| entry["not"].as_str().unwrap());
        kinds.collect::<Vec<_>>().join(" ")
    };
    let search = "--json --only one-thread --scenarios 300 --for 20min";
    // It never closes, and is never full.
    assert_eq!(
        also_ok(run(&format!("audit seg --seed 1 {search}"))),
        "falsely-empty late-drops order-by-sender"
    );
    assert_eq!(
        also_ok(audit("none", search)),
        "falsely-full falsely-empty more-room late-room never-closes cancel-loses-item late-drops order-by-sender"
    );
    assert!(!also_ok(audit("jams", search)).contains("order-by-sender"), "one slot never holds two items");
}

#[test]
fn room_that_comes_late_is_a_note_and_excuses_no_lost_wake_up() {
    finds_note("late", "late-room", "");
    finds_note("split", "late-room", "");
    let search = "--scenarios 400 --for 1ms";
    thread::scope(|scope| {
        for (bug, kind) in [
            ("late-and-silent", "never-woken"),
            ("late-and-silent-when-empty", "never-woken"),
            ("late-for-ever", "too-little-room"),
        ] {
            scope.spawn(move || finds_fault(bug, kind, search));
        }
    });
}

#[test]
fn a_stream_needs_only_each_sender_s_order_and_room_in_the_end() {
    let sweep = |bug: &str, case: &str| {
        let options =
            format!("sweep {case} -t 300 --trials 1 --games 1 --strategy buggy/recv,buggy/park -o -");
        Ran::from(Command::new(example("buggy")).env("BUG", bug).args(options.split(' ')).output().unwrap())
    };
    let labels = |bug| {
        sweep(bug, "--game stream --senders 3 -n 1 --capacity 6").exits(0).json()["cells"][0]["labels"]
            .clone()
    };
    assert_eq!(["unfair", "late", "split"].map(labels), [json!(["order-by-sender"]), json!([]), json!([])]);
    sweep("racy-room", "--game stream --senders 1,2 -n 1 --capacity 2,3").exits(0);
    sweep("unfair", "-n 2").exits(1).says("items are reordered");
}

#[test]
fn a_fault_is_shrunk_to_a_story() {
    // Shrinking ends when no cut is left, long before its time is up.
    let ran = audit("leaks", "--scenarios 100 --until leaked --for 20min");
    assert_eq!(ran.out.matches("(item").count(), 1, "{}", ran.out);
    let ran = ran.exits(1).says("FAULT: an item is leaked").says("1 sender and 1 receiver");
    let ran = ran.says("sender 1 [").says("drops its end -> ok");
    ran.says("expected: Each item is dropped exactly once").says("audit buggy --seed 1");
}

#[test]
fn the_json_keeps_the_fields_of_the_first_release() {
    let has = |object: &Value, fields: &str| {
        assert!(fields.split(' ').all(|field| object.get(field).is_some()), "{fields}: {object}");
    };
    let result = audit("doubles", &format!("--json --until doubled {FAULT_SEARCH}")).json();
    let queue = &result["queues"][0];
    let fault = &queue["faults"][0];
    has(&result, "format version complete seed queues");
    has(queue, "name passed tried faults notes");
    has(&queue["tried"], "kinds_of_call shapes scenarios lives calls long_runs");
    has(fault, "kind title found_after_ns flavour shape threads happened expected command");
    has(&fault["shape"], "senders receivers capacity schedule");
    has(&fault["threads"][0], "name calls");
}

#[test]
fn a_sound_channel_is_not_accused() {
    audit("none", "--for 1s")
        .exits(0)
        .says("buggy: no fault found")
        .says("try, blocking, timed, async and batch")
        .says("proves nothing");
    // Some of the optional crates, and flume's futures, do have faults.
    let names = if cfg!(feature = "tokio") {
        "ring array seg mutex parking-lot channel std croupier tokio"
    } else {
        ""
    };
    let result = run(&format!("audit {names} --for 300ms --json")).exits(0).json();
    assert_eq!(items(&result["queues"]).len(), 9);
    for queue in items(&result["queues"]) {
        let has_tried = ["calls", "cut_short"].iter().any(|count| queue["tried"][count].as_u64() > Some(0));
        assert!(queue["passed"] == true && has_tried, "{queue}");
    }
    run("audit aray").exits(2).says("did you mean");
}
