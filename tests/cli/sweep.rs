use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, run, strategies, sweep};

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn a_sweep_saves_a_report_that_prints_the_same_table() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("sweep -n 2,4 -t 100 --trials 6 --seed 7").exits(0).says("Findings");
    assert!(ran.out.lines().all(|line| line.chars().count() <= 100), "{}", ran.out);
    assert!(!ran.err.contains(['\r', '\x1b']), "a pipe gets no progress bar");
    let name = sandbox.files("reports").into_iter().find(|name| name.ends_with(".json")).unwrap();
    assert_eq!(sandbox.run(&format!("report reports/{name}")).exits(0).out, ran.out);
    sandbox.run(&format!("report reports/{name} --histogram take")).exits(0).says("█");

    let report = sandbox.json(&format!("reports/{name}"));
    assert_eq!((&report["format"], &report["version"]), (&json!("croupier-sweep"), &json!(1)));
    assert_eq!((&report["complete"], &report["plan"]["seed"]), (&json!(true), &json!("7")));
    assert_eq!(items(&report["cells"]).len(), 10);
    let case =
        json!({"game": "numbers", "n": 2, "t": 100, "work": "0", "rate": null, "pin": "none", "tables": 1});
    let cell = &report["cells"][0];
    assert_eq!((&cell["case"], &cell["strategy"]), (&case, &json!("array/adaptive")));
    let [low, estimate, high] =
        ["low", "estimate", "high"].map(|end| cell["vs_baseline"][end].as_f64().unwrap());
    assert!(low <= estimate && estimate <= high);
}

#[test]
#[ignore = "slow on a debug build; CI sets CROUPIER to a release build, and runs it"]
fn every_strategy_plays_the_same_deals_and_balances_its_ledger() {
    let report = sweep("-n 3 -t 50 --trials 2 --games 4 --tables 1,2 --strategy all");
    let cells = items(&report["cells"]);
    assert_eq!(cells.len(), 2 * strategies().len());
    assert_ne!(cells[0]["trials"][0]["games"], 0);
    for cell in cells {
        for (repetition, trial) in items(&cell["trials"]).iter().enumerate() {
            assert_eq!((count(&trial["repetition"]), count(&trial["games"])), (repetition as u64, 4));
            assert_eq!(trial["dealt_sum"], cells[0]["trials"][repetition]["dealt_sum"]);
            assert_eq!(count(&trial["dealt_sum"]), count(&trial["score_sum"]) + 2 * count(&trial["misses"]));
            assert_eq!(
                count(&trial["moves"]),
                items(&trial["moves_by_player"]).iter().map(count).sum::<u64>()
            );
        }
    }
}

#[test]
fn sampling_every_move_fills_each_histogram_exactly() {
    for cell in items(&sweep("-n 4 -t 200 --trials 1 --games 1 --sample 1")["cells"]) {
        let moves = count(&cell["trials"][0]["moves"]);
        let takes = count(&cell["latency_ns"]["take"]["samples"]);
        assert!((moves..=moves + 4).contains(&takes), "each player may end in an open wait");
        for (name, samples) in [("take", takes), ("put", moves - 200), ("queued", moves), ("dealer", 200)] {
            let latency = &cell["latency_ns"][name];
            assert_eq!(count(&latency["samples"]), samples, "{name}");
            assert_eq!(
                items(&latency["buckets"]).iter().map(|bucket| count(&bucket[1])).sum::<u64>(),
                samples
            );
        }
        assert!(cell["latency_ns"]["dealer"]["p99"].is_null(), "only two samples lie beyond it");
        assert!(cell["moves_per_second"]["low"].is_null(), "one trial has no interval");
    }
}

#[test]
fn a_timed_out_cell_is_recorded_and_the_sweep_goes_on() {
    let ran = run("sweep -n 2 -t 1e12,10 --games 1 --trials 3 --timeout 2s --strategy array -o -").exits(1);
    assert_eq!(ran.err.matches("warning: array/adaptive at").count(), 1, "it is not tried again");
    let report = ran.json();
    let [endless, short] = items(&report["cells"]) else { panic!("{report}") };
    assert_eq!((&endless["status"], &endless["moves_per_second"]), (&json!("timed-out"), &Value::Null));
    assert!(endless["reason"].as_str().unwrap().contains("game seed"));
    assert_eq!((items(&short["trials"]).len(), &report["complete"]), (3, &json!(true)));
}

#[test]
fn a_dry_run_lists_the_cells_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("sweep -n 2..8x2 -t 1e3 --work 1000ns --dry-run").exits(0);
    ran.says("N=8 T=1k work=1us mutex/condvar").says("15 cells of 20 trials: roughly");
    assert_eq!(sandbox.files(""), [""; 0]);
}

#[test]
fn a_player_who_never_moves_has_waited_the_whole_trial() {
    // Forty players discard whatever they take, so one number leaves 39 of them with no move.
    for (sample, open_waits) in [("1", 39), ("1e9", 0)] {
        let options = "-n 40 -t 1 --rate 5 --games 1 --trials 1 --strategy array,channel/recv";
        for cell in items(&sweep(&format!("{options} --sample {sample}"))["cells"]) {
            let trial = &cell["trials"][0];
            assert_eq!(trial["longest_wait_ns"], trial["wall_ns"]);
            let buckets = items(&cell["latency_ns"]["take"]["buckets"]).iter();
            let whole = buckets.filter(|bucket| count(&bucket[0]) >= count(&trial["wall_ns"]));
            let whole: u64 = whole.map(|bucket| count(&bucket[1])).sum();
            assert!((open_waits..=open_waits + open_waits.min(1)).contains(&whole), "{cell}");
        }
    }
}

#[test]
fn a_default_sweep_from_before_the_newer_defaults_resumes_with_its_own() {
    let sandbox = Sandbox::new();
    let sweep = "sweep -n 2 -t 10 --trials 1 --games 1 -o";
    let strategies = |file: &str| sandbox.json(file)["plan"]["strategies"].as_array().unwrap().len();
    sandbox.run(&format!("{sweep} new.json")).exits(0).says("croupier/recv");
    sandbox.run(&format!("{sweep} old.json --strategy array,mutex,mutex/condvar")).exits(0);
    for file in ["new.json", "old.json"] {
        sandbox.run(&format!("{sweep} {file} --resume")).exits(0);
    }
    assert_eq!(["new.json", "old.json"].map(strategies), [5, 3]);
}
