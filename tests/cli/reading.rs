//! Opening reports: rewritten ones, and damaged ones.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

pub const VERSION_1: &str = include_str!("../fixtures/report-v1.json");

pub fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut report = serde_json::from_str(VERSION_1).unwrap();
    edit(&mut report);
    format!("{report:#}")
}

pub fn report(contents: impl AsRef<[u8]>, options: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", contents);
    sandbox.run(&format!("report r.json {options}"))
}

#[test]
fn a_rewritten_report_reads_the_same() {
    let table = report(VERSION_1, "").exits(0).out;
    let sorted = edited(|report| {
        report["note"] = json!({"by": "a tool"});
        report["cells"][0]["trials"][0]["joules"] = 3.into();
    });
    let windows = format!("\u{feff}{}", sorted.replace('\n', "\r\n"));
    for contents in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        sorted.into_bytes(),
    ] {
        assert_eq!(report(contents, "").exits(0).out, table);
    }
}

#[test]
fn impossible_axes_shares_and_verdicts_on_cost_are_refused() {
    let lower = json!({"estimate": 2.0, "low": 1.5, "high": 2.5, "verdict": "lower"});
    for (place, field, value, cause) in [
        ("/case", "senders", json!(0), "a count of 0"),
        ("/case", "capacity", json!(8), "`capacity`, which numbers lacks"),
        ("/trials/0", "sample", json!(0), "`sample` is 0"),
        ("/trials/0", "uncontended", json!(1.5), "not between 0 and 1"),
        ("", "cpu_vs_baseline", lower.clone(), "the verdict `lower`"),
        ("", "tail_vs_baseline", lower, "the verdict `lower`"),
    ] {
        let contents = edited(|report| report["cells"][0].pointer_mut(place).unwrap()[field] = value);
        report(contents, "").exits(2).says("cells[0]").says(cause);
    }
    let unearned = json!({"estimate": 1e6, "low": null, "high": null, "verdict": "unresolved"});
    report(edited(|report| report["cells"][0]["cpu_vs_baseline"] = unearned), "").exits(0).says("do not fit");
}

#[test]
fn a_damaged_report_exits_2_with_the_cause() {
    let with_buckets =
        |buckets: Value| edited(|report| report["cells"][0]["latency_ns"]["take"]["buckets"] = buckets);
    for (contents, cause) in [
        (VERSION_1[..VERSION_1.len() / 2].into(), "cut short"),
        (String::new(), "empty"),
        ("<html>".into(), "not valid JSON"),
        ("[1, 2]".into(), "not a sweep's report"),
        ("{\"name\": \"left-pad\", \"version\": \"1.0\"}".into(), "not a sweep's report"),
        ("{\"format\": \"croupier-sweep\", \"version\": 2, \"cells\": 7}".into(), "version 2, newer"),
        (with_buckets(json!([[u64::MAX, 1]])), "over an hour"),
        (with_buckets(json!([[1, u64::MAX], [2, u64::MAX]])), "too many"),
        (with_buckets(json!([[2, 1], [1, 1]])), "rising order"),
        (with_buckets(json!([[-1, 1]])), "cells[0].latency_ns.take.buckets"),
        (with_buckets((0..6_000).map(|value| json!([value, 1])).collect()), "more buckets"),
        (edited(|report| report["cells"][1]["host"] = 5.into()), "cells[1]: there is no host 5"),
        (edited(|report| report["cells"][0]["trials"][0]["wall_ns"] = 0.into()), "no games, moves or time"),
        (edited(|report| report["cells"][0]["moves_per_second"]["low"] = 0.into()), "a speed or a ratio"),
        (edited(|report| report["cells"][1] = report["cells"][0].clone()), "appears twice"),
    ] {
        assert_eq!(report(contents, "--format html").exits(2).says("r.json").says(cause).out, "");
    }
}

fn with_first_cell(field: &str, value: Value) -> String {
    edited(|report| *report.pointer_mut(&format!("/cells/0/{field}")).unwrap() = value)
}

#[test]
fn an_impossible_figure_exits_2_with_its_place() {
    for (field, value, cause) in [
        ("fairness", json!(-1), "fairness of -1"),
        ("fairness", json!(0.2), "between 1/4 and 1"),
        ("fairness", json!(1.01), "between 1/4 and 1"),
        ("latency_ns/take/p50", json!(100_000), "take: its percentiles"),
        ("latency_ns/take/p99", json!(50), "take: its percentiles"),
        ("latency_ns/take/p999", json!(500), "take: its percentiles"),
        ("latency_ns/take/max", json!(400), "take: its percentiles"),
        ("trials/2/score_sum", json!(1), "trials[2]: its ledger is out"),
        ("trials/0/misses", json!(u64::MAX), "ledger is out"),
        ("trials/0/moves_by_player/1", json!(1), "made 5243 moves, not the 5242"),
        ("moves_per_second/low", json!(1e9), "out of order"),
        ("numbers_per_second/estimate", json!(1e9), "out of order"),
        ("vs_baseline/high", json!(null), "only one end"),
        ("vs_baseline/verdict", json!("slower"), "the verdict `slower`"),
    ] {
        report(with_first_cell(field, value), "").exits(2).says("cells[0]").says(cause);
    }
}

#[test]
fn a_summary_that_does_not_fit_its_trials_is_flagged() {
    assert!(!report(VERSION_1, "").exits(0).out.contains("edited"));
    let speed = json!({"estimate": 2e9, "low": 1e9, "high": 3e9});
    for (field, value) in [
        ("moves_per_second", speed.clone()),
        ("numbers_per_second", speed),
        ("vs_baseline", json!({"estimate": 900, "low": 800, "high": 990, "verdict": "faster"})),
        ("fairness", json!(1)),
        ("trials/0/p99_ns/take", json!(1_000_000_000)),
    ] {
        report(with_first_cell(field, value), "").exits(0).says("array/adaptive at N=4 T=1k do not fit");
    }
}

#[cfg(unix)]
#[test]
fn an_endless_or_enormous_file_is_refused_at_once() {
    Sandbox::new().run("report /dev/zero").exits(2).says("not valid JSON");
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("big.json")).unwrap().set_len(2 << 30).unwrap();
    sandbox.run("report big.json").exits(2).says("limit of 1 GiB");
}

#[test]
fn no_extreme_count_makes_any_format_panic() {
    for extreme in [json!(0), json!(1), json!(u64::MAX)] {
        for field in [
            "case/n",
            "case/t",
            "case/tables",
            "trials/0/moves",
            "trials/0/wall_ns",
            "trials/0/cpu_ns",
            "trials/0/moves_by_player/0",
            "latency_ns/take/p99",
        ] {
            let contents = with_first_cell(field, extreme.clone());
            for format in ["table", "html", "csv", "hlog"] {
                let ran = report(&contents, &format!("--format {format}"));
                assert!(
                    matches!(ran.code, Some(0 | 2)) && !ran.out.contains("NaN"),
                    "{field} = {extreme}: {ran:?}"
                );
            }
        }
    }
}
