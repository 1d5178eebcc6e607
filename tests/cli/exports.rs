//! The page and the other formats.

use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use serde_json::Value;

use crate::{
    reading::{VERSION_1, edited, report},
    sandbox::{Sandbox, items, run},
};

fn cells() -> Vec<Value> {
    items(&serde_json::from_str::<Value>(VERSION_1).unwrap()["cells"]).to_vec()
}

fn sound_cells() -> Vec<Value> {
    cells().into_iter().filter(|cell| cell["status"] == "ok").collect()
}

#[test]
fn a_sweep_writes_its_page_beside_the_report_and_spares_an_existing_one() {
    let sandbox = Sandbox::new();
    sandbox.run("sweep -n 2 -t 10 --trials 1 --strategy array -o r.json").exits(0);
    assert_eq!(sandbox.read("r.html"), sandbox.run("report r.json --format html").exits(0).out);
    sandbox.run("report r.json -o copy.html").exits(0);
    assert_eq!(sandbox.read("copy.html"), sandbox.read("r.html"));
    sandbox.run("sweep -o copy.json").exits(2).says("copy.html already exists");
}

#[test]
fn the_command_on_the_page_gives_the_same_plan() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", VERSION_1);
    let page = sandbox.run("report r.json --format html").exits(0).out;
    let command = page.split_once("<pre>croupier ").unwrap().1.split_once("</pre>").unwrap().0;
    // `--resume` compares the plans, before it looks at the host.
    let ran = sandbox.run(&format!("{command} --resume --dry-run -o r.json"));
    assert!(ran.code == Some(0) || ran.err.contains("different kind of host"), "{ran:?}");
}

#[test]
fn csv_has_a_row_for_each_cell_with_its_figures() {
    let text = report(VERSION_1, "--format csv").exits(0).out;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), cells().len());
    for (row, cell) in rows.iter().zip(cells()) {
        assert_eq!(row["moves_per_second"].parse().ok(), cell["moves_per_second"]["estimate"].as_f64());
        assert_eq!(row["take_p50_ns"].parse().ok(), cell["latency_ns"]["take"]["p50"].as_u64());
        assert_eq!(row["status"], cell["status"].as_str().unwrap());
    }
}

#[test]
fn github_gets_a_speed_for_each_sound_cell() {
    let entries = report(VERSION_1, "--format github").exits(0).says("leaves out").json();
    assert_eq!(items(&entries).len(), sound_cells().len());
    for (entry, cell) in items(&entries).iter().zip(sound_cells()) {
        assert_eq!(
            (&entry["value"], entry["unit"].as_str()),
            (&cell["moves_per_second"]["estimate"], Some("moves/s"))
        );
        assert!(["name", "range", "extra"].iter().all(|field| entry[field].is_string()));
    }
}

#[test]
fn an_hlog_tags_each_cell() {
    let log = report(VERSION_1, "--format hlog --histogram take").exits(0).out;
    let tag = |entry| match entry {
        Ok(LogEntry::Interval(interval)) => interval.tag().unwrap().as_str().to_owned(),
        other => panic!("{other:?}"),
    };
    let tags: Vec<_> = IntervalLogIterator::new(log.as_bytes()).map(tag).collect();
    assert_eq!((tags.len(), tags[0].as_str()), (sound_cells().len(), "array/adaptive;N=4;T=1k;take"));
}

#[test]
fn names_from_users_stay_text() {
    let named = |name: &str| edited(|report| report["cells"][0]["strategy"] = name.into());
    let markup = named("<script>\"*a*|[b](c)\x1b");
    let page = report(&markup, "--format html").exits(0).out;
    assert!(page.contains("&lt;script&gt;&quot;") && !page.contains("<script"));
    report(&markup, "--format markdown").exits(0).says(r#"| \<script\>"\*a\*\|\[b\](c)\\u{1b} |"#);
    report(named("=1+1"), "--format csv").exits(0).says(",'=1+1,");
}

#[test]
fn no_output_lets_text_steer_a_terminal_or_reverse_a_line() {
    let name = "a\x1b[2J\u{9b}\u{202e}z";
    let contents = edited(|report| {
        report["cells"][0]["labels"] = [name].as_slice().into();
        report["cells"][5]["reason"] = name.into();
        report["hosts"][0]["cpu"] = name.into();
        report["warnings"] = [name].as_slice().into();
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("r.json", contents.replace("array/adaptive", Value::from(name).to_string().trim_matches('"')));
    let is_inert = |text: &str| !text.contains(['\x1b', '\u{9b}', '\u{202e}']);
    for format in ["table", "table --histogram take", "html", "markdown", "csv", "hlog", "github"] {
        let out = sandbox.run(&format!("report r.json --format {format}")).exits(0).out;
        assert!(is_inert(&out) && !out.contains("\\u001b"), "{format}");
    }
    let merged = sandbox.run("merge r.json -o -").exits(1);
    assert!(is_inert(&merged.out) && is_inert(&merged.err));
    assert_eq!(merged.json()["cells"][0]["strategy"], name);
}

#[test]
fn an_ending_names_a_format_in_either_case() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", VERSION_1);
    for (name, format) in [("OUT.CSV", "csv"), ("Out.Html", "html"), ("OUT.MD", "markdown")] {
        sandbox.run(&format!("report r.json -o {name}")).exits(0);
        assert_eq!(sandbox.read(name), sandbox.run(&format!("report r.json --format {format}")).out);
    }
}

#[test]
fn a_sweep_or_merge_to_an_export_s_name_writes_the_export_and_keeps_the_report() {
    let sandbox = Sandbox::new();
    let sweep = "sweep -n 2 -t 10 --trials 1 --strategy array -o res.csv";
    sandbox.write("res.json", "precious");
    sandbox.run(sweep).exits(0).says("report: res.csv.json export: res.csv page: res.csv.html");
    let (csv, json) = (sandbox.read("res.csv"), sandbox.read("res.csv.json"));
    assert_eq!(csv, sandbox.run("report res.csv.json --format csv").exits(0).out);
    sandbox.run("merge res.csv -o all.CSV").exits(0).says("reading res.csv.json");
    assert_eq!((sandbox.read("all.CSV"), sandbox.read("res.json")), (csv.clone(), "precious".into()));
    sandbox.run(sweep).exits(2).says("res.csv already exists");

    for saved_by_an_older_release in [false, true] {
        if saved_by_an_older_release {
            std::fs::rename(sandbox.path("res.csv.json"), sandbox.path("res.csv")).unwrap();
        }
        sandbox.run(&format!("{sweep} --resume")).exits(0);
        assert_eq!((&sandbox.read("res.csv"), &sandbox.read("res.csv.json")), (&csv, &json));
    }
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let script = run("completions bash").exits(0).out;
    for command in [
        "sweep",
        "duel",
        "audit",
        "play",
        "tournament",
        "cards",
        "simulate",
        "verify",
        "report",
        "compare",
        "merge",
        "strategies",
        "completions",
    ] {
        run(&format!("{command} --help")).exits(0).says("Example");
        assert!(script.contains(&format!("croupier,{command})")), "{command}");
    }
}
