//! The causes of a cell's speed, against queues with planted ones, and the trace.
#![cfg(target_os = "linux")]

use std::{collections::HashMap, process::Command};

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, example, items, sweep};

fn sum(shares: &Value) -> f64 {
    shares.as_object().unwrap().values().map(|share| share.as_f64().unwrap()).sum()
}

#[test]
fn a_nap_shows_as_a_tail_that_slept_and_a_spin_as_one_on_its_core() {
    // A wait that yields would itself lose the core for longer, on a busy machine.
    let sandbox = Sandbox::new();
    let options = "--game stream --senders 1 -n 1 --capacity 5000 -t 20k --trials 2 --sample 1 --strategy naps/spin,spins/spin";
    let mut command = Command::new(example("faulty"));
    command
        .env("QUEUES", "naps,spins")
        .args(["sweep", "-o"])
        .arg(sandbox.path("r.json"))
        .args(options.split(' '));
    Ran::from(command.output().unwrap()).exits(0);
    let report = sandbox.json("r.json");
    let [naps, spins] = [0, 1].map(|cell| &report["cells"][cell]["why"]);
    assert!(naps["tail"]["slept"].as_f64() > Some(0.7), "{naps:#}");
    assert!(spins["tail"]["on_core"].as_f64() > Some(0.5), "{spins:#}");
}

#[test]
fn six_yielding_threads_to_a_core_mostly_wait_for_one() {
    let players = (6 * std::thread::available_parallelism().unwrap().get() - 1).min(1_000);
    let report = sweep(&format!("-n {players} -t 100 --trials 2 --strategy array/yield"));
    let time = &report["cells"][0]["why"]["time"];
    assert!(time["ready"].as_f64() > Some(0.6) && time["asleep"].as_f64() < Some(0.1), "{time}");
}

#[test]
fn every_workload_has_shares_that_sum_to_one_and_a_timeline_of_its_most_contended_case() {
    for (options, threads) in [
        ("-n 2,3", &["dealer", "player 1", "player 2", "player 3"][..]),
        ("--game cards -n 2,3 -t 5", &["dealer", "player 1", "player 2", "player 3"]),
        ("--game stream --senders 1,2 -n 1", &["sender 1", "sender 2", "receiver 1"]),
        ("--game pingpong --capacity 2,1", &["client", "server"]),
    ] {
        let t = if options.contains("-t") { "" } else { "-t 100" };
        let report = sweep(&format!("{options} {t} --trials 1 --games 1 --strategy mutex/condvar"));
        for cell in items(&report["cells"]) {
            let why = &cell["why"];
            assert!(
                [&why["time"], &why["tail"]].iter().all(|shares| (sum(shares) - 1.0).abs() < 1e-9),
                "{why}"
            );
            assert_eq!(items(&cell["trials"]).len(), 1, "a watched trial counts towards nothing");
        }
        let [first, last] = [0, 1].map(|cell| &report["cells"][cell]["why"]["timeline"]);
        assert!(
            first.is_null() && items(&last["threads"]).iter().map(|row| &row["name"]).eq(threads),
            "{options}"
        );
    }
}

#[test]
fn a_trace_has_a_process_for_each_cell_and_spans_that_never_overlap() {
    let sandbox = Sandbox::new();
    let sweep = "sweep -n 2 -t 100 --trials 1 --strategy array,mutex/condvar -o r.json";
    sandbox.run(sweep).exits(0);
    sandbox.run(&format!("{sweep} --resume --trace t.json")).exits(0).says("trace: t.json");
    let trace = sandbox.json("t.json");
    let named =
        |kind: &str| items(&trace["traceEvents"]).iter().filter(|event| event["name"] == kind).count();
    assert_eq!([named("process_name"), named("thread_name")], [2, 6]);
    let mut ends = HashMap::new();
    for span in items(&trace["traceEvents"]).iter().filter(|event| event["ph"] == "X") {
        let [start, length] = ["ts", "dur"].map(|field| span[field].as_f64().unwrap());
        assert!(ends.insert(span["tid"].as_u64().unwrap(), start + length) <= Some(start), "{span}");
    }
    assert!(ends.len() == 6 && named("asleep") > 0);

    sandbox.run(&format!("{sweep} --resume --trace t.json")).exits(0);
    sandbox.write("notes.txt", "mine");
    sandbox.run(&format!("{sweep} --resume --trace notes.txt")).exits(2).says("already exists");
    sandbox
        .run(&format!("{sweep} --force --trace ./r.html"))
        .exits(2)
        .says("where the report or its page goes");
}
