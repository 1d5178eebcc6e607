//! Streams with batches and flushes, and the search for the highest rate.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, run, sweep};

fn total(cell: &Value, field: &str) -> u64 {
    items(&cell["trials"]).iter().map(|trial| trial[field].as_u64().unwrap()).sum()
}

#[test]
fn every_kind_of_lane_plays_batches_and_a_slow_flush_fills_them() {
    let tasks =
        if cfg!(feature = "tokio") { ",croupier/async,flume/async,tokio/async,tokio/recv" } else { "" };
    let crates = if cfg!(feature = "crates") { ",fanring/recv" } else { "" };
    let strategies =
        format!("croupier/recv,croupier/park,mutex/condvar,mutex/yield,std/recv,array,seg{tasks}{crates}");
    let case =
        "--game stream --senders 2 -n 1 --capacity 20 --payload heap:40 -t 400 --batch 7 --flush sleep:1ms";
    for cell in
        items(&sweep(&format!("{case} --trials 1 --games 1 --sample 3 --strategy {strategies}"))["cells"])
    {
        let (name, batches) = (cell["strategy"].as_str().unwrap(), total(cell, "batches"));
        assert!(total(cell, "moves") == 400 && (58..300).contains(&batches), "{name}: {batches}");
        assert!(total(cell, "wall_ns") >= batches * 1_000_000, "{name}: each batch is flushed");
        let has_own_calls = !["std", "array", "seg", "flume"].iter().any(|queue| name.starts_with(queue));
        assert_eq!(items(&cell["labels"]).contains(&json!("looped")), !has_own_calls, "{name}");
        let timed = ["queued", "send"].map(|metric| cell["latency_ns"][metric]["samples"].as_u64().unwrap());
        assert!(timed[0] > 80 && timed[1] > 20, "{name}: a batch may hold several timed items: {timed:?}");
    }
}

#[test]
fn a_case_leaves_the_new_axes_out_at_their_defaults_and_only_due_items_make_a_batch() {
    let case = "--game stream --senders 1 -n 2 -t 20 --rate 1k --batch 1,300 --trials 1 --games 1";
    let report = sweep(&format!("{case} --strategy croupier/recv"));
    let [single, batched] = [0, 1].map(|cell| &report["cells"][cell]);
    assert!(["batch", "flush"].iter().all(|axis| single["case"].get(axis).is_none()));
    assert!(single["trials"][0].get("batches").is_none() && batched["case"]["batch"] == 300);
    assert!(total(batched, "wall_ns") >= 20_000_000, "no item is sent before it is due");
}

const SEARCH: &str =
    "sweep --game stream --senders 1 -n 1 --flush sleep:1ms -t 10 --rate auto --trials 2 --seed 1";

#[test]
fn a_search_resumes_from_its_probes_and_its_shards_merge() {
    let sandbox = Sandbox::new();
    let sweep = format!("{SEARCH} --p99 10s --capacity 2,4 --games 5 --strategy std/recv");
    for shard in 0..2 {
        sandbox.run(&format!("{sweep} --shard {shard}/2 -o {shard}.json")).exits(0);
    }
    let mut cut_short = sandbox.json("0.json");
    cut_short["cells"] = json!([cut_short["cells"][0]]);
    sandbox.write("0.json", cut_short.to_string());
    sandbox.run("merge 0.json 1.json -o part.json").exits(1).says("shard 0/2 (0.json) is unfinished");
    sandbox.run(&format!("{sweep} --shard 0/2 -o 0.json --resume")).exits(0);
    assert!(
        items(&sandbox.json("0.json")["cells"])
            .iter()
            .any(|cell| cell["trials"] == cut_short["cells"][0]["trials"])
    );

    sandbox.run("merge 0.json 1.json -o all.json").exits(0);
    let report = sandbox.json("all.json");
    assert!(report["complete"] == true && items(&report["max_rates"]).len() == 2);
    for max in items(&report["max_rates"]) {
        // A flush of 1 ms for each item allows at most 1,000 a second.
        let [held, failed] = ["held", "failed"].map(|bound| max[bound].as_f64().unwrap());
        assert!(
            held <= 1_000.0 && held < failed && failed <= 1.05 * held + 1.0 && max["case"]["rate"].is_null(),
            "{max}"
        );
    }
    sandbox.run("report all.json").exits(0).says("Use std/recv with a capacity of");
    sandbox.run("report all.json --format html").exits(0).says("target 10s");
    sandbox.run("compare all.json all.json").exits(2).says("sweep both at one fixed --rate");
}

#[test]
fn a_rate_beyond_the_flushes_is_saturated_and_reads_near_their_limit_whatever_t_is() {
    let load =
        "--game stream --senders 1 -n 1 --strategy mutex/condvar --batch 50 --flush sleep:5ms --trials 1";
    for cell in items(&sweep(&format!("{load} --rate 14k,none -t 10"))["cells"]) {
        let (moves, batches) = (total(cell, "moves"), total(cell, "batches"));
        assert!(batches >= 100 && moves >= 25 * batches, "many full batches: {cell}");
        assert_eq!(items(&cell["labels"]).contains(&json!("saturated")), !cell["case"]["rate"].is_null());
    }
    run(&format!("sweep {load} --rate 5k -t 10 --games 1")).exits(0).says("too-short").says("raise --games");
}

#[test]
#[ignore = "takes half a minute"]
fn a_search_never_holds_more_than_the_flushes_and_the_capacity_allow() {
    let search = "--game stream --senders 1 -n 1 --strategy mutex/condvar --rate auto --p99 100ms --trials 2";
    for (load, limit) in [
        ("--batch 100 --flush sleep:10ms", 10_000.0),
        ("--batch 50 --work 50us --flush 2500us --burst 20", 10_000.0),
        // Its receiver may find the queue refilled once while it gathers.
        ("--batch 1000 --flush sleep:5ms --capacity 50", 20_000.0),
    ] {
        let report = sweep(&format!("{search} {load}"));
        let held = report["max_rates"][0]["held"].as_f64();
        // On a loaded machine no rate may hold, but some must have been tried.
        assert!(report["cells"][0]["case"]["rate"].is_u64(), "{load}");
        assert!(held.is_none_or(|held| held <= 1.02 * limit), "{load}: {held:?}");
    }
}

#[test]
fn a_dry_run_gives_a_search_the_time_that_its_flushes_and_target_call_for() {
    let search = "sweep --game stream --senders 1 -n 1 --strategy mutex/condvar --rate auto --dry-run";
    let time = |options: &str| {
        let said = run(&format!("{search} {options}")).exits(0).out;
        let time = said.split("roughly ").nth(1).and_then(|rest| rest.split_once("s,"));
        time.map_or_else(|| panic!("{said}"), |(seconds, _)| seconds.parse::<f64>().unwrap())
    };
    // Real searches take about 4 s and 17 s.
    assert!((3.0..8.0).contains(&time("--p99 2ms")));
    assert!((12.0..30.0).contains(&time("--batch 100 --flush 20ms --p99 100ms")));
}

#[test]
fn a_target_that_no_rate_meets_is_reported_with_the_best_p99() {
    for workload in ["--game pingpong", "-n 2"] {
        let ran = run(&format!(
            "sweep {workload} -t 10 --games 1 --rate auto --p99 1ns --trials 1 --strategy mutex/condvar -o -"
        ));
        let ran = ran.exits(0).says("at any rate that was tried. The best p99 seen was");
        let max = &ran.json()["max_rates"][0];
        assert!(max["held"].is_null() && max["failed"].is_u64(), "{max}");
    }
}

#[test]
fn bad_values_and_combinations_name_the_cause() {
    for (options, cause) in [
        ("--batch 4", "--game numbers has no --batch"),
        ("--game pingpong --flush 1us", "has no --flush"),
        ("--game stream --batch 0", "a batch"),
        ("--game stream --flush 200", "has no unit"),
        ("--game stream --flush 1min", "flushes of one trial"),
        ("--rate auto", "needs a target"),
        ("--p99 2ms --rate 1k", "add --rate auto"),
        ("--rate auto,1k --p99 2ms", "cannot be in a list"),
        ("--rate auto --p99 0ms", "as low as 0"),
        ("--game cards --rate auto --p99 2ms", "leave out --rate"),
    ] {
        run(&format!("sweep {options}")).exits(2).says(cause);
    }
}
