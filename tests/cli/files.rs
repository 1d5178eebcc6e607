//! No command loses a file to another, or dies over one in silence.

use std::{
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use crate::{
    reading::VERSION_1,
    sandbox::{Ran, Sandbox},
};

const QUICK: &str = "sweep -n 2 -t 10 --trials 1 --games 1 --strategy array";

fn start(sandbox: &Sandbox, args: &str) -> Child {
    sandbox.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn sweeps_started_together_each_keep_their_report() {
    let sandbox = Sandbox::new();
    let sweeps = [1, 2, 3, 4].map(|seed| start(&sandbox, &format!("{QUICK} --seed {seed}")));
    for sweep in sweeps {
        Ran::from(sweep.wait_with_output().unwrap()).exits(0);
    }
    let files = sandbox.files("reports");
    assert_eq!((files.iter().filter(|name| name.ends_with(".json")).count(), files.len()), (4, 8));
}

#[test]
fn a_live_sweep_s_file_is_refused_to_others_until_it_is_killed() {
    let sandbox = Sandbox::new();
    let slow = "sweep -n 2 -t 100 --rate 10 --trials 30 --strategy array/park -o r.json";
    let mut live = start(&sandbox, slow);
    while live.try_wait().unwrap().is_none() && !sandbox.path("r.json").exists() {
        thread::sleep(Duration::from_millis(10));
    }
    sandbox.write("old.json", VERSION_1);
    let others = [
        &format!("{QUICK} -o r.json"),
        &format!("{QUICK} -o ./r.json --force"),
        &format!("{QUICK} -o r.json --resume"),
        "merge old.json -o r.json --force",
    ];
    let refusals = others.map(|args| sandbox.run(args));
    let peek = sandbox.run("report r.json -o r.html");
    live.kill().unwrap();
    live.wait().unwrap();
    for ran in refusals {
        ran.exits(2).says("another croupier is writing");
    }
    peek.exits(0);
    sandbox.run(&format!("{QUICK} -o r.json --force")).exits(0);
    assert_eq!(sandbox.files(""), ["old.json", "r.html", "r.json"]);
}

#[test]
fn resume_spares_a_page_that_is_not_its_own() {
    let sandbox = Sandbox::new();
    let resume = format!("{QUICK} --resume -o notes.json");
    for _without_and_with_a_report in 0..2 {
        sandbox.write("notes.html", "precious");
        sandbox.run(&resume).exits(2).says("notes.html already exists");
        assert_eq!(sandbox.read("notes.html"), "precious");
        sandbox.run(&format!("{resume} --force")).exits(0);
    }
}

#[test]
fn every_command_says_when_it_meets_the_file_size_limit() {
    for args in [
        "report r.json -o out.html",
        "report r.json >out",
        "merge r.json -o out.json",
        "compare r.json r.json >out",
        "cards 1",
        "play 2 5 --zero-sleep >out",
        "simulate 2 5 --games 10 >out",
        "strategies >out",
        "completions bash >out",
        "--help >out",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("r.json", VERSION_1);
        sandbox.shell(&format!("ulimit -f 0; $0 {args}")).exits(2).says("cannot write").says("too large");
    }
}

#[test]
fn resume_replaces_an_export_only_while_nobody_has_changed_it() {
    for name in ["notes.md", "notes.csv", "notes.html"] {
        let sandbox = Sandbox::new();
        let resume = format!("{QUICK} --resume -o {name}");
        sandbox.run(&resume).exits(0);
        sandbox.run(&resume).exits(0);
        let edited = sandbox.read(name) + "precious";
        sandbox.write(name, &edited);
        sandbox.run(&resume).exits(2).says(&format!("{name} already exists"));
        assert_eq!(sandbox.read(name), edited);
        sandbox.run(&format!("{resume} --force")).exits(0);
    }
}

#[test]
fn a_file_that_is_written_during_the_sweep_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("other.json", VERSION_1);
    let script = "$0 sweep -n 2 -t 100 --trials 100k -o notes.md --trace t.json & sweep=$!
        until grep -qs repetition notes.md.json; do sleep 0.05; done
        echo precious | tee notes.md >t.json; $0 report other.json -o notes.md.html
        kill -TERM $sweep; wait $sweep";
    sandbox.shell(script).exits(130).says("notes.md was changed during the run");
    assert_eq!([sandbox.read("notes.md"), sandbox.read("t.json")], ["precious\n"; 2]);
    assert_eq!(sandbox.read("notes.md.html"), sandbox.run("report other.json --format html").out);
}

#[test]
fn no_command_writes_over_what_it_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", VERSION_1);
    sandbox.shell("ln -s a.json link.md").exits(0);
    for args in [
        "report a.json -o ./a.json",
        "report a.json -o link.md",
        "report - -o a.json <a.json",
        "duel a.json b -o a.json",
    ] {
        sandbox.shell(&format!("$0 {args} --force")).exits(2).says("would destroy it");
    }
    assert_eq!(sandbox.read("a.json"), VERSION_1);
}

#[test]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", VERSION_1);
    let script = "mkdir out && ln -s real.md out/link.md && $0 report a.json -o out/link.md";
    sandbox.shell(&format!("{script} && test -L out/link.md && test ! -x out/real.md")).exits(0);
    assert!(sandbox.read("out/real.md").contains("Findings"));
    sandbox.shell("ln -s loop.md loop.md && $0 report a.json -o loop.md").exits(2).says("in a circle");
}

#[test]
fn resume_spares_another_sweep_s_trace_page_and_export() {
    let sandbox = Sandbox::new();
    let sweep = |options: &str| sandbox.run(&format!("{QUICK} --seed 1 {options}"));
    sweep("-o first.csv --trace first.trace").exits(0);
    let trace = sandbox.read("first.trace");
    for _without_and_with_a_report in 0..2 {
        sweep("-o second.csv --resume --trace first.trace").exits(2).says("first.trace already exists");
        assert_eq!(sandbox.read("first.trace"), trace);
        sweep("-o second.csv --resume --trace second.trace").exits(0);
    }
    for ending in ["csv", "csv.html"] {
        let (theirs, ours) = (sandbox.read(&format!("first.{ending}")), format!("second.{ending}"));
        sandbox.write(&ours, &theirs);
        sweep("-o second.csv --resume").exits(2).says(&format!("{ours} already exists"));
        assert_eq!(sandbox.read(&ours), theirs);
        sweep("-o second.csv --resume --force").exits(0);
    }

    // This report has no checksums, as after `kill -9`.
    sandbox.write("third.csv", sandbox.read("first.csv"));
    sandbox.write("third.csv.json", sandbox.run(&format!("{QUICK} --seed 2 -o -")).out);
    sandbox.run(&format!("{QUICK} -o third.csv --resume")).exits(2).says("third.csv already exists");
    sandbox.write("third.csv.html", sandbox.read("first.csv.html"));
    sandbox
        .run(&format!("{QUICK} -o third.csv.json --resume"))
        .exits(2)
        .says("third.csv.html already exists");
}
