//! Streams and ping-pong.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, run, sweep};

const ONCE: &str = "--trials 1 --games 1";

fn names(report: &Value) -> Vec<&str> {
    items(&report["cells"]).iter().map(|cell| cell["strategy"].as_str().unwrap()).collect()
}

#[test]
fn every_queue_delivers_every_item_at_every_payload_that_it_carries() {
    let options =
        format!("-t 31 {ONCE} --payload 4,16,64,256,heap:100 --strategy all/park,all/recv,all/condvar");
    for load in ["stream --senders 2 -n 1 --capacity 3", "pingpong"] {
        let report = sweep(&format!("--game {load} {options}"));
        assert!(items(&report["cells"]).iter().all(|cell| cell["trials"][0]["moves"] == 31));
        let cells = |name| names(&report).iter().filter(|&&found| found == name).count();
        assert_eq!(["ring/park", "seg/park", "std/recv", "mutex/condvar"].map(cells), [1, 5, 5, 5]);
    }
}

#[test]
fn every_shape_and_capacity_is_played_by_whatever_has_it() {
    let strategies = "--strategy array/park,seg,std/recv,flume/recv,mutex/condvar";
    let options =
        format!("--senders 3 -n 1,2 --capacity 0,1,unbounded -t 200 --tables 2 {ONCE} {strategies}");
    let ran = run(&format!("sweep --workload stream {options} -o -")).exits(0);
    let report = ran.says("it has one receiver only").says("it is always bounded").says("stands in").json();
    let playing = |capacity: Value, n: u64| -> Vec<_> {
        let cells = items(&report["cells"]).iter();
        let here = cells.filter(|cell| cell["case"]["capacity"] == capacity && cell["case"]["n"] == n);
        here.inspect(|cell| assert_eq!(cell["trials"][0]["moves"], 400))
            .map(|cell| cell["strategy"].as_str().unwrap())
            .collect()
    };
    assert_eq!(playing(json!(0), 1), ["std/recv", "flume/recv"]);
    assert_eq!(playing(json!(1), 2), ["array/park", "seg/adaptive", "flume/recv", "mutex/condvar"]);
    assert_eq!(playing(Value::Null, 1), ["seg/adaptive", "std/recv", "flume/recv", "mutex/condvar"]);
    assert_eq!(report["complete"], true);
}

#[test]
fn a_case_names_only_the_axes_of_its_workload() {
    let case = |options: &str| {
        sweep(&format!("{options} -t 10 {ONCE} --strategy array"))["cells"][0]["case"].clone()
    };
    let common = json!({"n": 1, "t": 10, "work": "0", "rate": null, "pin": "none", "tables": 1, "payload": "4", "burst": 1});
    let with = |more: Value| {
        Value::Object(
            common
                .as_object()
                .unwrap()
                .clone()
                .into_iter()
                .chain(more.as_object().unwrap().clone())
                .collect(),
        )
    };
    assert_eq!(
        case("--game stream --receivers 1 --senders 1"),
        with(json!({"game": "stream", "senders": 1, "capacity": 1024}))
    );
    assert_eq!(case("--game pingpong --busy 1"), with(json!({"game": "pingpong", "capacity": 1, "busy": 1})));
}

#[test]
fn a_roomier_queue_is_held_to_the_capacity() {
    // A receiver that sleeps 2 to 41 ms an item leaves the sender with a full queue.
    let options = "--game stream --senders 1 -n 1 --capacity 3 -t 9 --work sleep --sample 1 --seed 1";
    let report = sweep(&format!("{options} {ONCE} --strategy ring,seg,array,mutex/condvar,array/park"));
    let labels: Vec<_> = items(&report["cells"]).iter().map(|cell| cell["labels"].clone()).collect();
    assert_eq!(labels[..3], [json!([]), json!(["counted"]), json!([])]);
    for cell in items(&report["cells"]) {
        let trial = &cell["trials"][0];
        assert!(cell["latency_ns"]["send"]["max"].as_u64() > Some(1_000_000), "a sender waited: {cell}");
        assert!(trial["failed_polls"].as_u64() < Some(1_000), "and slept meanwhile: {cell}");
    }
}

#[test]
fn sampling_every_item_fills_each_histogram_exactly() {
    let samples = |load: &str| -> Vec<_> {
        let report = sweep(&format!(
            "--game {load} -t 500 --rate 50k --burst 7 --sample 1 {ONCE} --strategy channel/recv"
        ));
        let trial = &report["cells"][0]["trials"][0];
        assert!(trial["wall_ns"].as_u64() > Some(9_000_000), "the schedule is kept: {trial}");
        let histograms = report["cells"][0]["latency_ns"].as_object().unwrap().iter();
        // A receiver may end in an open wait.
        histograms
            .map(|(name, latency)| {
                format!(
                    "{name} {}",
                    latency["samples"].as_u64().unwrap().min(if name == "take" { 500 } else { 999 })
                )
            })
            .collect()
    };
    assert_eq!(samples("stream --senders 2 -n 2"), ["end_to_end 500", "queued 500", "send 500", "take 500"]);
    assert_eq!(samples("pingpong"), ["end_to_end 500", "round_trip 500"]);
}

#[test]
fn every_wait_plays_the_loads() {
    for load in ["stream --senders 1 -n 1", "pingpong"] {
        let report = sweep(&format!("--game {load} -t 5 {ONCE} --strategy ring/all,std/all"));
        assert!(
            names(&report).len() == 11
                && items(&report["cells"]).iter().all(|cell| cell["trials"][0]["moves"] == 5)
        );
    }
}

#[test]
fn shards_of_a_load_merge_and_resume_around_the_cells_that_cannot_be() {
    let sandbox = Sandbox::new();
    let sweep = "sweep --game stream --senders 1 -n 1,2 --capacity 0,8 -t 50 --trials 1 --games 1 --seed 1 --strategy array,std/recv";
    for shard in 0..4 {
        sandbox.run(&format!("{sweep} --shard {shard}/4 -o {shard}.json")).exits(0);
    }
    sandbox.run("merge 0.json 1.json 2.json 3.json -o all.json").exits(0).says("one receiver only");
    let merged = sandbox.json("all.json");
    assert_eq!(names(&merged), ["std/recv", "array/adaptive", "std/recv", "array/adaptive"]);
    sandbox.run(&format!("{sweep} --resume -o all.json")).exits(0);
    assert_eq!(sandbox.json("all.json")["cells"], merged["cells"]);
}

#[test]
fn a_pattern_means_whatever_can_play() {
    let report = sweep(&format!("-n 2 -t 10 {ONCE} --strategy all/recv"));
    assert!(names(&report).contains(&"flume/recv") && !report.to_string().contains("std/recv"));
}

#[test]
fn a_plan_that_cannot_be_played_is_refused_by_name() {
    for (options, cause) in [
        ("--senders 2", "numbers has no --senders"),
        ("--game cards --payload 16", "cards has no --payload"),
        ("--capacity 4", "no --capacity"),
        ("--rate 1k --burst 4", "no --burst"),
        ("--game pingpong --senders 1", "pingpong has no --senders"),
        ("--game pingpong -n 2", "has no -n"),
        ("--game stream -n 0", "cannot be 0"),
        ("--game stream --burst 10", "add --rate"),
        ("--game stream --payload 8", "use 4, 16, 64 or 256"),
        ("--game stream --payload heap:2MiB", "heap:1MiB"),
        ("--game stream --capacity lots", "unbounded"),
        ("--game stream --capacity unbounded -t 1e12", "the queue could grow to"),
        ("--game stream --capacity 0 --strategy array", "array/adaptive can play no case"),
        ("--game stream --payload 64 --strategy ring,array", "only 32-bit tokens"),
        ("--strategy std/recv,array", "one receiver only"),
        ("--busy 2000", "limit of 1,024"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("sweep {options}")).exits(2).says(cause);
        assert_eq!(sandbox.files(""), [""; 0], "{options}");
    }
}

#[test]
fn a_trial_lasts_its_whole_schedule_however_few_its_bursts() {
    let report = sweep("--game pingpong --rate 2k --burst 100 --trials 2 --games 1 --strategy std/recv");
    assert!(report["cells"][0]["moves_per_second"]["estimate"].as_f64() <= Some(2_000.0), "{report}");
}

#[test]
fn a_receiver_that_falls_behind_is_saturated_though_the_queue_holds_its_backlog() {
    // Each item takes twice its share of the schedule, and no sender ever waits.
    let load = "--game stream --senders 2 -n 1 -t 100 --work 2ms --rate 1k --capacity 1024";
    let report = sweep(&format!("{load} {ONCE} --strategy std/recv"));
    assert_eq!(report["cells"][0]["labels"], json!(["saturated"]), "{report}");
}
