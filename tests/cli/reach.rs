//! Work at the sending end, how far a lead reaches, and the starts that intervals are taken over.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, run, sweep};

const STREAM: &str = "--game stream --senders 1 -n 1";
const LEAD: &str = "sweep --game stream --senders 1 -n 1 -t 200 --games 1 --trials 6 --seed 1 --strategy channel/recv,flume/recv";

#[test]
fn work_takes_its_time_at_either_end_however_brief_it_is() {
    for work in ["--send-work 900ns", "--work 900ns", "--send-work 900ns --batch 8", "--send-work 20us"] {
        let report = sweep(&format!(
            "{STREAM} -t 5k --games 1 --trials 1 --strategy array,channel/recv,mutex/condvar {work}"
        ));
        let least_ns = if work.contains("us") { 20_000 } else { 450 };
        for cell in items(&report["cells"]) {
            assert!(
                cell["trials"][0]["wall_ns"].as_u64() >= Some(5_000 * least_ns),
                "{work}: {}",
                cell["strategy"]
            );
        }
    }
}

#[test]
fn send_work_is_an_axis_that_a_case_leaves_out_at_0() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!(
            "sweep {STREAM} -t 10 --games 1 --trials 1 --strategy array --send-work 0,35ns -o a.json"
        ))
        .exits(0);
    let cells = &sandbox.json("a.json")["cells"];
    assert_eq!([0, 1].map(|cell| &cells[cell]["case"]["send_work"]), [&Value::Null, &json!("35ns")]);
    let csv = sandbox.run("report a.json --where send-work=35ns --format csv").exits(0).says(",35ns");
    assert_eq!(csv.out.lines().count(), 2);
    run("sweep --send-work 20ns").exits(2).says("--game numbers has no --send-work, which is for stream");
    run("sweep --game stream --send-work sleep").exits(2).says("busy work");
    run("sweep --game stream --send-work 20").exits(2).says("has no unit");
}

#[test]
fn the_trials_of_a_cell_are_shared_among_ten_starts() {
    let report = sweep("-n 2 -t 10 --games 1 --strategy array");
    let starts: Vec<_> =
        items(&report["cells"][0]["trials"]).iter().map(|trial| trial["start"].as_u64().unwrap()).collect();
    assert_eq!(starts, Vec::from_iter((0..20).map(|repetition| repetition / 2)));
}

#[test]
fn the_reach_runs_from_no_work_until_the_lead_is_small_and_outlasts_resuming_merging_and_cutting() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{LEAD} --capacity 4,64 --shard 0/2 -o 0.json")).exits(0).says("The lead is");
    sandbox.run(&format!("{LEAD} --capacity 4,64 --shard 1/2 -o 1.json")).exits(0);
    let mut shards = ["0.json", "1.json"].map(|name| sandbox.json(name));
    let lead = |point: &Value| point["ratio"]["estimate"].as_f64().unwrap();
    for report in &shards {
        let (last, before) = items(&report["reach"]).split_last().unwrap();
        assert!(
            before.iter().all(|point| lead(point) >= 1.1)
                && (lead(last) < 1.1 || last["work_ns"] == 1_000_000)
        );
        assert_eq!((&report["reach"][0]["work_ns"], items(&report["cells"]).len()), (&json!(0), 2));
        assert_eq!((&last["case"], items(&last["trials"]).len()), (&report["cells"][0]["case"], 6));
    }

    sandbox.run("merge 0.json 1.json -o all.json").exits(0);
    let widest = shards.iter().max_by(|a, b| lead(&a["reach"][0]).total_cmp(&lead(&b["reach"][0]))).unwrap();
    assert_eq!(sandbox.json("all.json")["reach"], widest["reach"]);
    for capacity in [4, 64] {
        let page =
            sandbox.run(&format!("report all.json --where capacity={capacity} --format html")).exits(0).out;
        let is_kept = widest["reach"][0]["case"]["capacity"] == capacity;
        assert_eq!([page.contains("The lead is"), page.contains("lead (ratio of speeds)")], [is_kept; 2]);
    }

    // A finished sweep from before there was a reach stays as it is. One that was stopped short of it goes on.
    shards[0].as_object_mut().unwrap().remove("reach");
    for complete in [true, false] {
        shards[0]["complete"] = complete.into();
        sandbox.write("0.json", shards[0].to_string());
        sandbox.run(&format!("{LEAD} --capacity 4,64 --shard 0/2 -o 0.json --resume --force")).exits(0);
        assert_eq!(sandbox.json("0.json")["reach"].is_null(), complete);
    }

    shards[1]["reach"][0]["ratio"] = json!({"estimate": 999.0, "low": null, "high": null});
    sandbox.write("1.json", shards[1].to_string());
    sandbox.run("report 1.json").exits(2).says("reach[0]: its ratio does not fit its trials");
}
