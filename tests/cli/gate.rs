//! `compare`, on a real report and edited copies of it.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, sweep};

fn each_trial(report: &mut Value, edit: impl Fn(&mut Value)) {
    for cell in report["cells"].as_array_mut().unwrap() {
        cell["trials"].as_array_mut().unwrap().iter_mut().for_each(&edit);
    }
}

/// Replaces the load that the test's own machine bore: other programs took this many of two CPUs.
fn beside(others: u64, report: &mut Value) {
    let second = 1_000_000_000;
    let load = json!({"span_ns": second, "cpus": 2, "others_ns": others * second, "stolen_ns": 0, "throttled_ns": 0});
    each_trial(report, |trial| trial["load"] = load.clone());
}

fn at_speeds(report: &mut Value, cell: usize, speeds: [f64; 6]) {
    for (trial, speed) in report["cells"][cell]["trials"].as_array_mut().unwrap().iter_mut().zip(speeds) {
        trial["wall_ns"] = ((trial["moves"].as_f64().unwrap() * 1e4 / speed) as u64).into();
    }
}

#[test]
fn the_gate_passes_fails_or_refuses() {
    let sandbox = Sandbox::new();
    let mut old = sweep("-n 2 -t 100 --games 1 --trials 6 --strategy array,mutex/condvar");
    beside(0, &mut old);
    each_trial(&mut old, |trial| trial["crossing_ns"] = Value::Null);
    for cell in 0..2 {
        at_speeds(&mut old, cell, [1.0; 6]);
    }
    sandbox.write("old.json", old.to_string());
    let gate = |options: &str, edit: &dyn Fn(&mut Value)| {
        let mut new = old.clone();
        edit(&mut new);
        sandbox.write("new.json", new.to_string());
        sandbox.run(&format!("compare old.json new.json {options}"))
    };
    let crawl = |new: &mut Value| {
        (0..6).for_each(|trial| new["cells"][0]["trials"][trial]["wall_ns"] = 1_000_000_000_000_000u64.into())
    };
    let strict = "--fail-if-slower 10%";
    gate(strict, &|_| {}).exits(0).says("+0.0%").says("Passed");
    gate(strict, &crawl).exits(1).says("REGRESSED");
    gate("", &crawl).exits(0).says("slower");
    gate(&format!("{strict} --absolute --strategy mutex/condvar"), &crawl).exits(0);
    gate(&format!("{strict} --strategy mutex/condvar"), &|_| {}).exits(2).says("only the baseline");
    gate(&format!("{strict} --strategy seg"), &|_| {}).exits(2).says("has no strategy `seg`");
    gate(&format!("{strict} --strategy crossbeam-queue"), &|_| {}).exits(0).says("array/adaptive");
    let scatter = |new: &mut Value| at_speeds(new, 0, [0.12, 0.5, 0.9, 1.1, 2.0, 4.9]);
    let ran = gate(strict, &scatter).exits(2).says("unsettled").says("more --trials");
    assert!(!ran.out.contains("Passed"));
    let ran = gate("", &scatter).exits(0).says("unsettled").says("more --trials");
    assert!(!ran.out.contains(" tie"));
    gate("", &|_| {}).exits(0).says(" tie");
    gate(strict, &|new| at_speeds(new, 0, [0.95, 1.0, 1.0, 2.0, 3.0, 4.0])).exits(0).says("ruled out");
    gate(strict, &|new| new["cells"][0]["status"] = "stalled".into()).exits(1).says("STALLED");
    gate(strict, &|new| drop(new["cells"][0]["trials"].as_array_mut().unwrap().pop()))
        .exits(2)
        .says("more --trials");
    gate(strict, &|new| new["hosts"][0]["cores"] = 999.into()).exits(0).says("the hosts differ");

    let busy_and = |edit: &dyn Fn(&mut Value)| {
        gate(strict, &|new| {
            beside(1, new);
            edit(new)
        })
    };
    busy_and(&|_| {}).exits(2).says("load differed").says("in the new other programs took 1.00 CPUs");
    assert!(!busy_and(&crawl).exits(2).out.contains("REGRESSED"));
    busy_and(&|new| new["cells"][0]["status"] = "stalled".into()).exits(1).says("STALLED");
    gate("", &|new| beside(1, new)).exits(0).says("loaded the machine differently");
    gate(strict, &|new| {
        crawl(new);
        each_trial(new, |trial| drop(trial.as_object_mut().unwrap().remove("load")));
    })
    .exits(1)
    .says("REGRESSED");
}

#[test]
fn a_duel_calls_only_a_narrow_interval_a_tie() {
    let sandbox = Sandbox::new();
    let shown = |speeds: [f64; 2]| {
        let mut duel: Value = serde_json::from_str(include_str!("../fixtures/duel-v1.json")).unwrap();
        let mut pair = duel["cells"][0].take();
        let trial = pair["old"]["trials"][0].clone();
        let played = |at: usize, speed: f64| {
            let mut trial = trial.clone();
            trial["repetition"] = at.into();
            trial["wall_ns"] = ((1e6 / speed) as u64).into();
            trial
        };
        pair["old"]["trials"] = (0..12).map(|at| played(at, 1.0)).collect();
        pair["new"]["trials"] = (0..12).map(|at| played(at, speeds[at % 2])).collect();
        pair["starts"] = (0..12).collect();
        duel["cells"] = json!([pair]);
        sandbox.write("d.json", duel.to_string());
        let out = sandbox.run("report d.json").exits(0).out;
        [" tie", "unsettled", "--trials"].map(|word| out.contains(word))
    };
    assert_eq!([shown([0.97, 1.04]), shown([0.12, 4.9])], [[true, false, false], [false, true, true]]);
}
