//! `audit`, on a small channel of our own that can have each kind of bug.

use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Ran, example, items, run};

fn audit(bug: &str, options: &str) -> Ran {
    let mut command = Command::new(example("buggy"));
    command.env("BUG", bug).arg("audit").args(options.split_whitespace()).output().unwrap().into()
}

fn kinds(result: &Value, list: &str) -> Vec<String> {
    items(&result["queues"][0][list]).iter().map(|found| found["kind"].as_str().unwrap().into()).collect()
}

/// A busy machine plays few scenarios in a short audit, so it is run with more seeds until one shows it.
#[track_caller]
fn finds(bug: &str, list: &str, kind: &str, options: &str) -> Value {
    let results = (0..40).map(|seed| audit(bug, &format!("--json --for 300ms --seed {seed} {options}")));
    let ran = results.into_iter().find(|ran| kinds(&ran.json(), list).iter().any(|found| found == kind));
    let ran = ran.unwrap_or_else(|| panic!("{bug} never showed as {kind}"));
    assert_eq!(ran.code, Some(i32::from(list == "faults")), "{bug}: {}", ran.out);
    ran.json()
}

#[test]
fn each_fault_of_items_is_named() {
    for (bug, kind) in [
        ("loses", "lost"),
        ("doubles", "doubled"),
        ("blanks", "invented"),
        ("stack", "reordered"),
        ("leaks", "leaked"),
    ] {
        finds(bug, "faults", kind, "");
    }
}

#[test]
fn each_fault_of_waking_is_named() {
    for (bug, kind) in [
        ("never-wakes-senders", "never-woken"),
        ("keeps-first-waker", "never-woken"),
        ("tries-until-closed", "never-returns"),
    ] {
        finds(bug, "faults", kind, "");
    }
}

#[test]
fn each_fault_of_closing_is_named() {
    for (bug, kind) in [
        ("closes-with-items", "closed-early"),
        ("closes-silently", "hangs-after-close"),
        ("sends-to-nobody", "sent-after-close"),
    ] {
        finds(bug, "faults", kind, "");
    }
}

#[test]
fn each_other_fault_is_named() {
    for (bug, kind) in [
        ("long", "impossible-len"),
        ("cramped", "too-little-room"),
        ("impatient", "early-timeout"),
        ("panics", "panic"),
    ] {
        finds(bug, "faults", kind, "");
    }
    if cfg!(unix) {
        assert!(finds("exits", "faults", "crash", "").to_string().contains("exited with code 7"));
    }
}

#[test]
fn a_choice_is_a_note() {
    for (bug, kind) in
        [("roomy", "more-room"), ("coy", "falsely-empty"), ("cancel-loses", "cancel-loses-item")]
    {
        finds(bug, "notes", kind, "");
    }
    finds("unfair", "faults", "reordered", "");
    finds("unfair", "notes", "order-by-sender", "--allow-reorder");
}

#[test]
fn a_fault_is_shrunk_to_a_story() {
    let is_least =
        |ran: &Ran| ran.out.contains("1 sender and 1 receiver") && ran.out.matches("(item").count() == 1;
    let ran = (0..20).map(|seed| audit("leaks", &format!("--for 1s --seed {seed}"))).find(is_least).unwrap();
    let ran = ran.exits(1).says("FAULT: an item is leaked").says("sender 1 [").says("drops its end -> ok");
    ran.says("expected: Each item is dropped exactly once").says("audit buggy --seed");
}

#[test]
fn a_sound_channel_is_not_accused() {
    audit("none", "--for 2s")
        .exits(0)
        .says("buggy: no fault found")
        .says("try, blocking, timed and async")
        .says("proves nothing");
    // Some of the optional crates, and flume's futures, do have faults.
    let names =
        if cfg!(feature = "tokio") { "ring array seg mutex parking-lot channel std tokio" } else { "" };
    let result = run(&format!("audit {names} --for 300ms --json")).exits(0).json();
    assert_eq!(items(&result["queues"]).len(), 8);
    assert!(
        items(&result["queues"])
            .iter()
            .all(|queue| queue["passed"] == true && queue["tried"]["calls"].as_u64() > Some(0))
    );
    run("audit aray").exits(2).says("did you mean");
}
