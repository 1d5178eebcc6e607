//! `--shard`, `merge`, and what `--resume` refuses.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items};

const SWEEP: &str = "sweep -n 2..4 -t 10,20 --trials 1 --games 2 --strategy array,array/park";

fn cases_and_deals(report: &Value) -> Vec<Value> {
    items(&report["cells"])
        .iter()
        .map(|cell| json!([cell["case"], cell["strategy"], cell["trials"][0]["dealt_sum"]]))
        .collect()
}

#[test]
fn shards_merge_into_the_whole_sweep_and_keep_their_hosts() {
    let sandbox = Sandbox::new();
    for shard in 0..3 {
        sandbox.run(&format!("{SWEEP} --seed 5 --shard {shard}/3 -o {shard}.json")).exits(0);
    }
    let mut moved = sandbox.json("1.json");
    moved["hosts"][0]["cpu"] = "another".into();
    sandbox.write("1.json", moved.to_string());

    sandbox.run("merge 2.json 0.json 1.json -o all.json").exits(0).says("different kinds of host");
    let all = sandbox.json("all.json");
    assert_eq!((&all["complete"], &all["plan"]["shard"]), (&json!(true), &Value::Null));
    assert_eq!(
        cases_and_deals(&all),
        cases_and_deals(&sandbox.run(&format!("{SWEEP} --seed 5 -o -")).json())
    );
    for cell in items(&all["cells"]) {
        assert_eq!(
            all["hosts"][cell["host"].as_u64().unwrap() as usize]["cpu"] == "another",
            cell["case"]["n"] == 3
        );
    }

    sandbox.run("merge 1.json -o part.json").exits(1).says("missing shards: 0/3 and 2/3");
    assert_eq!(sandbox.json("part.json")["complete"], false);
    sandbox.run("merge part.json 0.json 2.json -o later.json").exits(0);
    let mut cut = sandbox.json("0.json");
    cut["cells"].as_array_mut().unwrap().pop();
    sandbox.write("cut.json", cut.to_string());
    sandbox.run("merge cut.json -o other.json").exits(1).says("shard 0/3 (cut.json) is unfinished");
    let ran = sandbox.run("merge part.json other.json -o both.json").exits(1);
    ran.says("missing cases: N=4 T=10 and N=4 T=20").says("other.json is unfinished at N=2 T=20;");

    sandbox.run(&format!("{SWEEP} --seed 6 --shard 1/3 -o foreign.json")).exits(0);
    sandbox.run(&format!("{SWEEP} --seed 5 --shard 8/9 -o empty.json")).exits(0);
    for (other, cause) in [
        ("0", "both are shard 0/3"),
        ("all", "overlap"),
        ("foreign", "--seed (5 against 6)"),
        ("empty", "different split"),
    ] {
        sandbox.run(&format!("merge 0.json {other}.json -o no.json")).exits(2).says(cause);
        assert!(!sandbox.path("no.json").exists());
    }
}

#[test]
fn resume_plays_a_trial_that_was_deleted_from_the_middle() {
    let sandbox = Sandbox::new();
    let resume = "sweep -n 2 -t 10 --trials 6 --games 2 --strategy array --resume -o r.json";
    sandbox.run(resume).exits(0);
    let mut report = sandbox.json("r.json");
    let deleted = report["cells"][0]["trials"].as_array_mut().unwrap().remove(2);
    sandbox.write("r.json", report.to_string());
    sandbox.run("report r.json").exits(0).says("incomplete");
    sandbox.run(resume).exits(0);
    let mut trials = items(&sandbox.json("r.json")["cells"][0]["trials"]).to_vec();
    let again = trials.remove(2);
    assert_eq!((&again["repetition"], &again["dealt_sum"]), (&json!(2), &deleted["dealt_sum"]));
    assert_eq!(trials, items(&report["cells"][0]["trials"]));
    sandbox.run("report r.json").exits(0);
}

#[test]
fn resume_refuses_another_plan_or_host_and_repeats_nothing() {
    let sandbox = Sandbox::new();
    let resume = format!("{SWEEP} --resume -o r.json");
    sandbox.run(&resume).exits(0);
    let saved = sandbox.read("r.json");
    sandbox.run(&resume).exits(0);
    sandbox.run(&format!("{resume} --sample 8")).exits(2).says("--sample (64 against 8)");
    sandbox.run(&format!("{resume} --seed 1")).exits(2).says("--seed");
    assert_eq!(sandbox.read("r.json"), saved);

    let mut elsewhere = sandbox.json("r.json");
    elsewhere["hosts"][0]["cores"] = 999.into();
    sandbox.write("r.json", elsewhere.to_string());
    sandbox.run(&resume).exits(2).says("cores (999 against");
}

/// Saves the report in `file` as if its sweep had been stopped before the first cell's last trial.
fn stop_early(sandbox: &Sandbox, file: &str) -> Value {
    let mut report = sandbox.json(file);
    report["cells"][0]["trials"].as_array_mut().unwrap().pop();
    sandbox.write(file, report.to_string());
    report
}

#[cfg(target_os = "linux")]
#[test]
fn resume_pools_two_builds_only_when_told_to_and_records_which_played_what() {
    let sandbox = Sandbox::new();
    let resume = "sweep -n 2 -t 10 --trials 3 --games 2 --strategy array,seg --resume -o r.json";
    let run = |program: &str, options: &str| sandbox.shell(&format!("{program} {resume} {options}"));
    sandbox.shell("cp $0 copy && cp $0 edited && echo >>edited").exits(0);
    run("$0", "").exits(0);
    stop_early(&sandbox, "r.json");
    assert!(!run("./copy", "").exits(0).out.contains("different builds"));
    run("./edited", "").exits(0).says("not this build's");
    run("./edited", "--trace t.json").exits(2).says("--mix-builds");

    let before = stop_early(&sandbox, "r.json");
    run("./edited", "").exits(2).says("another build began it").says("--mix-builds");
    assert_eq!(sandbox.json("r.json"), before);
    run("./edited", "--mix-builds").exits(0).says("2 different builds, and are pooled in 1 result");
    let after = sandbox.json("r.json");
    assert_eq!(after["hosts"][1], before["hosts"][0]);
    assert_eq!([&after["cells"][0]["host"], &after["cells"][1]["host"]], [0, 1]);
    assert_eq!(after["cells"][0]["earlier_builds"], json!([{"host": 1, "repetitions": [0, 1]}]));
    sandbox.run("merge r.json -o m.json").exits(0).says("pooled in 1 result");

    stop_early(&sandbox, "r.json");
    run("$0", "").exits(2).says("another build began it");
    run("./edited", "").exits(0).says("pooled in 1 result");
}

#[test]
fn a_report_that_names_no_build_resumes_and_says_so() {
    let sandbox = Sandbox::new();
    let resume = "sweep -n 2 -t 10 --trials 2 --games 2 --strategy array --resume -o r.json";
    sandbox.run(resume).exits(0);
    let mut old = stop_early(&sandbox, "r.json");
    old.as_object_mut().unwrap().remove("page_checksum").unwrap();
    old["hosts"][0].as_object_mut().unwrap().remove("build").unwrap();
    old["hosts"][0]["croupier"] = "0.0.1".into();
    sandbox.write("r.json", old.to_string());
    sandbox.run(resume).exits(0).says("did not record its build");
    let new = sandbox.json("r.json");
    assert_eq!(new["cells"][0]["trials"][0], old["cells"][0]["trials"][0]);
    assert!(new["complete"] == true && new["hosts"][0]["build"].is_string());
}

#[test]
fn merge_joins_two_builds_of_a_plug_in_only_when_told_to() {
    let sandbox = Sandbox::new();
    let shards = [0, 1].map(|shard| {
        sandbox.run(&format!("{SWEEP} --seed 5 --shard {shard}/2 -o {shard}.json")).exits(0);
        sandbox.json(&format!("{shard}.json"))
    });
    let merge = |is_plugged_in: bool, builds: [&str; 2], options: &str| {
        for (index, mut shard) in shards.clone().into_iter().enumerate() {
            shard["strategies"]["array/park"]["plugged_in"] = is_plugged_in.into();
            shard["hosts"][0]["build"] = builds[index].into();
            sandbox.write(&format!("{index}.json"), shard.to_string());
        }
        sandbox.run(&format!("merge 0.json 1.json -o - {options}"))
    };
    assert!(!merge(true, ["a", "a"], "").exits(0).err.contains("different builds"));
    merge(true, ["a", "b"], "").exits(2).says("0.json and 1.json are from different builds");
    merge(true, ["a", "b"], "--mix-builds").exits(0).says("2 different builds");
    merge(false, ["a", "b"], "").exits(0).says("2 different builds");
}

#[test]
fn a_resumed_sweep_keeps_its_trials_unless_others_are_asked_for() {
    let sandbox = Sandbox::new();
    let resume = "sweep -n 2 -t 10 --games 2 --strategy array --resume -o r.json";
    sandbox.run(&format!("{resume} --trials 3")).exits(0);
    sandbox.run(resume).exits(0);
    assert_eq!(sandbox.json("r.json")["plan"]["trials"], 3);
    sandbox.run(&format!("{resume} --trials 4")).exits(2).says("--trials (3 against 4)");
}
