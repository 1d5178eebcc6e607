//! Workers in processes of their own, and `duel`, on the queues of `examples/faulty.rs`.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::sandbox::{Sandbox, example, items};

/// With a script of each name that runs the example with those variables.
fn with_programs(programs: &[(&str, &str)]) -> Sandbox {
    let example = example("faulty");
    let sandbox = Sandbox::new();
    for (name, variables) in programs {
        // Through a shell, since a file that this process had open for writing may be busy when it is run.
        sandbox.write("script", format!("#!/bin/sh\n{variables} exec '{}' \"$@\"\n", example.display()));
        sandbox.shell(&format!("cp script {name}")).exits(0);
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    sandbox
}

const SWEEP: &str = "sweep -n 2,3 -t 20 --games 1 --trials 2 -o r.json";

#[test]
fn a_queue_that_hangs_or_crashes_costs_only_its_own_cells() {
    let sandbox = with_programs(&[("bench", "QUEUES=hangs,aborts,crashes-in-play,mine")]);
    let strategies = "hangs,hangs/park,aborts,crashes-in-play,mine,mutex/condvar";
    let ran = sandbox.shell(&format!("ulimit -c 0; ./bench {SWEEP} --strategy {strategies}")).exits(1);
    assert_eq!(ran.out.matches("a main may print").count(), 1);
    let report = sandbox.json("r.json");
    let said: Vec<_> =
        items(&report["cells"]).iter().map(|cell| cell["reason"].as_str().unwrap_or("ok")).collect();
    let expected =
        |in_play| ["never returns", "never returns", "died of SIGABRT during the check", in_play, "ok", "ok"];
    let expected = [expected("died of SIGILL during a trial"), expected("ok")].concat();
    assert!(
        said.len() == 12 && said.iter().zip(expected).all(|(said, words)| said.contains(words)),
        "{said:#?}"
    );
    assert!(report["complete"] == true && items(&report["cells"][11]["trials"]).len() == 2);
}

#[test]
fn a_program_that_cannot_be_its_own_worker_falls_back_with_a_warning() {
    let sandbox = with_programs(&[("bench", "ONLY_ONCE=marker")]);
    sandbox
        .shell(&format!("./bench {SWEEP} --strategy mine"))
        .exits(0)
        .says("exited with code 9; so the queues run in this process");
    let asked =
        sandbox.shell(&format!("rm marker; ./bench {SWEEP} --force --strategy mine --in-process")).exits(0);
    assert!(!asked.err.contains("worker"));
}

#[cfg(target_os = "linux")]
#[test]
fn no_worker_outlives_its_parent() {
    // It is stopped, so that it cannot be the one to notice.
    let script = "$0 sweep -n 2 -t 100 --trials 100k -o r.json & parent=$!
        until grep -qs repetition r.json; do sleep 0.05; done
        worker=$(grep -ls \"^PPid:.$parent\\$\" /proc/[0-9]*/status | cut -d/ -f3)
        kill -STOP $worker && kill -KILL $parent || exit 1
        for _ in $(seq 200); do grep -qs '^State:.[^Z]' /proc/$worker/status || exit 0; sleep 0.05; done
        kill -KILL $worker; exit 1";
    Sandbox::new().shell(script).exits(0);
}

const GATE: &str = "--fail-if-slower 10% --for 5min";
const CELL: &str = "-- -n 2 -t 3 --games 1 --strategy mine/park";

#[test]
fn a_duel_pairs_two_builds_on_the_same_seeds_and_its_report_renders() {
    let sandbox = with_programs(&[("quick", ""), ("slow", "MINE=slow")]);
    let ran = sandbox.run(&format!("duel quick slow {GATE} -o d.md {CELL}")).exits(1).says("REGRESSED");
    assert_eq!(sandbox.run("report d.md.json").exits(0).out, ran.out);
    assert!(sandbox.read("d.md").starts_with("**Failed: mine/park slowed by more than 10%.**"));
    for format in ["html", "csv"] {
        sandbox.run(&format!("report d.md.json --format {format}")).exits(0).says("mine/park");
    }
    sandbox.run("compare d.md.json d.md.json").exits(2).says("a duel's report");

    let mut duel = sandbox.json("d.md.json");
    let deals = |side: &str| {
        items(&duel["cells"][0][side]["trials"])
            .iter()
            .map(|trial| trial["dealt_sum"].clone())
            .collect::<Vec<_>>()
    };
    assert!(deals("old") == deals("new") && deals("old").len() >= 10);
    assert!(
        items(&duel["cells"][0]["starts"]).last().unwrap().as_u64() >= Some(7),
        "the workers were started afresh"
    );
    duel["cells"][0]["new"]["trials"].as_array_mut().unwrap().pop();
    sandbox.write("cut.json", duel.to_string());
    sandbox.run("report cut.json").exits(2).says("not in pairs");

    sandbox
        .run(&format!("duel slow quick {GATE} --format markdown {CELL}"))
        .exits(0)
        .says("**Passed: a slowdown of more than 10% is ruled out");
}

#[test]
fn a_duel_without_enough_evidence_neither_passes_nor_fails() {
    let sandbox = with_programs(&[("slow", "MINE=slow")]);
    sandbox
        .run(&format!("duel slow slow --fail-if-slower 10% --for 200ms {CELL}"))
        .exits(2)
        .says("Not settled");
}

#[test]
fn a_build_that_breaks_fails_and_one_that_was_broken_cannot_pass() {
    let sandbox = with_programs(&[("sound", ""), ("broken", "ulimit -c 0; MINE=aborts")]);
    sandbox
        .run(&format!("duel sound broken {GATE} {CELL}"))
        .exits(1)
        .says("worked in the old build, and fails in the new")
        .says("SIGABRT");
    sandbox
        .run(&format!("duel broken sound {GATE} {CELL}"))
        .exits(2)
        .says("every benchmark fails in the old build");
}

#[test]
fn a_side_that_is_no_worker_or_lacks_a_strategy_is_named() {
    let future = "echo '{\"croupier_protocol\":99}' >&0; exec sleep 5;";
    let sandbox =
        with_programs(&[("one", ""), ("two", "QUEUES=mine,more"), ("mute", "exit 3;"), ("future", future)]);
    for (args, cause) in [
        ("one missing", "missing could not be started"),
        ("mute one", "mute exited with code 3"),
        ("one future", "speaks version 99"),
        ("one two -- --strategy mine,more", "only two has more/adaptive"),
        ("two one", "only two has more/adaptive"),
        ("one one -- --strategy mien", "did you mean `mine/adaptive`"),
        ("one one -- --shard 0/2", "no shards"),
        ("one one -- --rate auto --p99 1ms", "cannot search"),
    ] {
        sandbox.run(&format!("duel {args}")).exits(2).says(cause);
    }
    let ran = sandbox.run("duel one two --for 5min -- -n 3 -t 5 --games 1 --trials 1").exits(0);
    assert!(
        !ran.says("only two has more/adaptive, so that is not judged")
            .says("Compared 1 benchmark")
            .out
            .contains("array")
    );
}

#[test]
fn a_worker_that_is_killed_is_started_again_before_anyone_is_blamed() {
    let sandbox = with_programs(&[("bench", "QUEUES=hung-up-on,kills-itself")]);
    sandbox.shell(&format!("./bench {SWEEP} --strategy hung-up-on")).exits(0);
    assert!(sandbox.path("hung-up").exists());
    sandbox
        .shell(&format!("./bench {SWEEP} --force --strategy kills-itself"))
        .exits(1)
        .says("in each of 3 tries");
}

#[cfg(target_os = "linux")]
#[test]
fn a_queue_that_does_not_fit_a_memory_limit_is_not_accused() {
    let sandbox = with_programs(&[("bench", "ulimit -c 0; ulimit -v 4000000; QUEUES=greedy")]);
    let limit = "`ulimit -v` allows a process 3906 MiB";
    sandbox.shell(&format!("./bench {SWEEP} --strategy greedy")).exits(2).says(limit);
    assert!(!sandbox.read("r.json").contains("failed-audit"));
    let large = "sweep --game stream --capacity 16777216 --payload 256";
    sandbox.shell(&format!("./bench {large}")).exits(2).says("could grow to");
}

#[test]
fn a_dry_run_builds_no_large_queue() {
    let sandbox = with_programs(&[("bench", "QUEUES=tells-its-capacity")]);
    let ran =
        sandbox.shell("./bench sweep --game stream --capacity 1M --dry-run").exits(0).says("capacity=1M");
    assert!(ran.err.contains("opened with 4096") && !ran.err.contains("opened with 1000000"), "{ran:?}");
}

#[test]
fn a_duel_keeps_to_its_time() {
    let sandbox = with_programs(&[("one", "")]);
    sandbox.run("duel one one --for 1s -- -n 3 -t 50 --rate 10").exits(2).says("alone take 10.0s");
    sandbox
        .run("duel one one --for 8s -- -n 3 -t 1e12 --strategy array --timeout 1h")
        .exits(2)
        .says("the time ran out");
}

#[test]
fn a_side_that_is_replaced_ends_the_duel_with_that_error() {
    let sandbox = with_programs(&[("one", ""), ("two", "echo >>two;")]);
    let ran =
        sandbox.run(&format!("duel one two {GATE} {CELL}")).exits(2).says("two was replaced in mid-run");
    assert!(!ran.says("ended by an error").out.contains("interrupted"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_side_that_fails_leaves_no_process_behind() {
    let sandbox = with_programs(&[("one", ""), ("odd", "sleep 600 & echo $! >pid; echo hello >&0; wait;")]);
    sandbox.run("duel one odd").exits(2).says("not in the workers' protocol");
    let has_gone =
        "for _ in $(seq 200); do grep -qs '^State:.[^Z]' /proc/$(cat pid)/status || exit 0; sleep 0.05; done";
    sandbox.shell(&format!("{has_gone}; kill $(cat pid); exit 1")).exits(0);
}

#[test]
fn a_plug_in_that_cannot_play_the_default_game_plays_the_stream_that_it_can() {
    let sandbox = Sandbox::new();
    let bench = example("own_channel").display().to_string();
    let once = "-t 50 --trials 1 --games 1";
    for command in [format!("sweep {once} -o -"), format!("duel {bench} {bench} --for 5min -o - -- {once}")] {
        let ran = sandbox.shell(&format!("{bench} {command}")).exits(0).says("so this plays --game stream");
        let plan = &ran.json()["plan"];
        assert_eq!((&plan["game"], &plan["n"]), (&"stream".into(), &[1].into()));
    }
    let named = sandbox.shell(&format!("{bench} sweep --game numbers --dry-run")).exits(0);
    assert!(!named.out.contains("stream"));
}
