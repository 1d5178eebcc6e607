//! The loads that services have: threads with tasks, dropping, cloned senders, a channel for each reply, and memory.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, run, sweep};

const BRIEF: &str = "--game stream --senders 2 -n 1 -t 500 --games 1 --trials 2";

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

#[test]
fn what_was_received_and_what_was_dropped_add_up_to_what_was_offered() {
    let options = "--capacity 2,4096 --work 20us --when-full drop --strategy array,channel/recv,flume/recv";
    let sandbox = Sandbox::new();
    sandbox.run(&format!("sweep {BRIEF} {options} -o a.json")).exits(0).says("With a capacity of 2, ");
    for cell in items(&sandbox.json("a.json")["cells"]) {
        for trial in items(&cell["trials"]) {
            assert_eq!(count(&trial["moves"]) + count(&trial["dropped"]), 500, "{}", cell["strategy"]);
            assert_eq!(count(&trial["dropped"]) > 0, cell["case"]["capacity"] == 2, "{}", cell["case"]);
        }
    }
    let csv = sandbox.run("report a.json --where when-full=drop --where capacity=2 --format csv").exits(0);
    assert_eq!(csv.says(",drop").out.lines().count(), 4);
}

#[test]
fn a_sender_is_cloned_for_each_item_and_the_findings_give_the_cost() {
    let sandbox = Sandbox::new();
    let swept = sandbox.run(&format!("sweep {BRIEF} --ends own,cloned --strategy array,std/recv -o a.json"));
    swept.exits(0).says("To clone a sender for each item adds");
    let report = sandbox.json("a.json");
    let cloning = items(&report["cells"]).iter().filter(|cell| cell["case"]["ends"] == "cloned");
    assert_eq!(Vec::from_iter(cloning.map(|cell| &cell["trials"][0]["moves"])), [&json!(500); 2]);
}

#[test]
fn a_oneshot_counts_its_channels_and_can_be_resumed() {
    let sandbox = Sandbox::new();
    let sweep =
        "sweep --game oneshot -t 300 --games 1 --trials 2 --strategy array,std/recv,croupier/recv -o a.json";
    sandbox.run(sweep).exits(0).says("A channel for each reply costs from");
    for cell in items(&sandbox.json("a.json")["cells"]) {
        assert_eq!((&cell["case"]["capacity"], &cell["trials"][1]["moves"]), (&json!(1), &json!(300)));
    }
    sandbox.run(&format!("{sweep} --resume")).exits(0);
}

#[cfg(feature = "crates")]
#[test]
fn threads_tasks_and_each_mixed_kind_get_advice_of_their_own() {
    let kinds = ["recv", "async", "task-to-thread", "thread-to-task"];
    let strategies = kinds.map(|kind| format!("croupier/{kind},flume/{kind}")).join(",");
    let sandbox = Sandbox::new();
    let swept =
        sandbox.run(&format!("sweep {BRIEF} --runtime-threads 1,2 --strategy {strategies} -o a.json"));
    let findings = swept.exits(0).out.rsplit_once("\nFindings\n").unwrap().1.to_owned();
    for title in ["Between threads", "Between tasks", "From threads to tasks", "From tasks to threads"] {
        assert!(findings.contains(title), "{findings}");
    }
    let report = sandbox.json("a.json");
    let played = items(&report["cells"]).iter().filter(|cell| cell["trials"][1]["moves"] == 500);
    assert_eq!(played.count(), 16);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_tells_a_channel_that_allocates_its_capacity_from_one_that_grows() {
    let options = "--capacity 100k --payload 256 --work 20us --strategy channel/recv,croupier/recv";
    let report = sweep(&format!("{BRIEF} {options}"));
    let memory = |strategy: &str, field: &str| {
        count(
            &items(&report["cells"]).iter().find(|cell| cell["strategy"] == strategy).unwrap()["memory"]
                [field],
        )
    };
    for field in ["empty_bytes", "peak_bytes", "kept_bytes"] {
        assert!((26_000_000..27_000_000).contains(&memory("channel/recv", field)), "{field}");
    }
    assert!(memory("croupier/recv", "empty_bytes") < 100_000);
    let held = 256 * memory("croupier/recv", "peak_len");
    assert!(held > 0 && (held / 2..2_000_000).contains(&memory("croupier/recv", "peak_bytes")), "{held}");
}

#[test]
fn a_bad_value_is_refused_with_its_reason() {
    for (options, reason) in [
        ("--game stream --when-full block", "wait"),
        ("--game stream --ends shared", "cloned"),
        ("--game stream --runtime-threads 0", "cannot be 0"),
        ("--when-full drop", "--game numbers has no --when-full"),
        ("--game oneshot -n 2", "oneshot has one thread"),
        ("--game oneshot --rate 1k", "--rate"),
        ("--game oneshot --capacity 0", "a thread sends to itself"),
        ("--game stream --when-full drop --capacity 16M --payload heap:1MiB -t 16M --dry-run", "memory"),
    ] {
        run(&format!("sweep {options}")).exits(2).says(reason);
    }
}
