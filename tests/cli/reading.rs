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
            let contents =
                edited(|report| *report.pointer_mut(&format!("/cells/0/{field}")).unwrap() = extreme.clone());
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
