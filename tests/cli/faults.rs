//! Signals, full disks, refused threads and too few cores.

use std::{
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, items, run, sweep};

/// Starts `args`, which write `r.json`, and sends `signal` once a trial is saved there.
fn signalled(sandbox: &Sandbox, args: &str, signal: &str) -> Ran {
    let mut child = sandbox.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while child.try_wait().unwrap().is_none()
        && (!sandbox.path("r.json").exists() || items(&sandbox.json("r.json")["cells"]).is_empty())
    {
        thread::sleep(Duration::from_millis(10));
    }
    Command::new("bash").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
    child.wait_with_output().unwrap().into()
}

const ENDLESS: &str = "sweep -n 2 -t 100 --trials 100k -o r.json";

#[test]
fn an_interrupt_saves_the_finished_trials_as_incomplete() {
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        signalled(&sandbox, ENDLESS, signal).exits(130).says("moves/s").says("incomplete");
        let report = sandbox.json("r.json");
        assert!(report["complete"] == false && !items(&report["cells"][0]["trials"]).is_empty());
    }
}

#[test]
fn kill_9_leaves_a_readable_report() {
    let sandbox = Sandbox::new();
    assert_eq!(signalled(&sandbox, ENDLESS, "KILL").code, None);
    sandbox.run("report r.json").exits(0).says("incomplete");
}

#[test]
fn a_full_disk_keeps_the_previous_file_and_still_prints_the_table() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .shell("ulimit -f 2; $0 sweep -n 2 -t 100 --strategy array,mutex,mutex/condvar --trials 6 -o r.json");
    ran.exits(2).says("cannot write r.json").says("mutex/condvar").says("moves/s");
    assert_eq!(sandbox.json("r.json")["complete"], false);
}

#[test]
fn a_full_standard_output_is_an_error() {
    Sandbox::new().shell("$0 play 2 5 --zero-sleep >/dev/full").exits(2).says("No space left");
}

#[test]
fn a_refused_thread_releases_the_others() {
    for command in ["play 1024 10", "sweep -n 1024 -t 10 -o -"] {
        let ran = Sandbox::new().shell(&format!("ulimit -v 400000; MALLOC_ARENA_MAX=1 $0 {command}"));
        ran.exits(2).says("the system refused player thread");
    }
}

fn all_ok(report: &Value) -> bool {
    items(&report["cells"]).iter().all(|cell| cell["status"] == "ok")
}

const ONE_CPU: &str = "taskset -c $(taskset -cp $$ | grep -oE '[0-9]+$')";

#[test]
fn every_strategy_finishes_on_one_cpu_and_spin_warns_first() {
    let options = "-n 4 -t 30 --trials 1 --games 1 --strategy all -o -";
    let ran = Sandbox::new().shell(&format!("{ONE_CPU} $0 sweep {options}")).exits(0);
    assert!(ran.err.lines().nth(1).unwrap().contains("`spin` never gives up a core"));
    assert!(all_ok(&ran.json()) && ran.json()["hosts"][0]["cores"] == 1);
    assert!(!ran.out.contains("crossing_ns"), "one CPU has nothing to cross to");
}

#[test]
#[ignore = "slow on a debug build; CI sets CROUPIER to a release build, and runs it"]
fn every_strategy_finishes_with_64_players() {
    assert!(all_ok(&run("sweep -n 64 -t 100 --trials 1 --games 1 --strategy all -o -").exits(0).json()));
}

#[test]
fn pinned_trials_count_their_cost() {
    for cell in items(&sweep("-n 2 -t 100 --trials 1 --pin spread,dealer --strategy array/park")["cells"]) {
        let trial = &cell["trials"][0];
        assert!(trial["cpu_ns"].as_u64() > Some(0) && trial["context_switches"].is_u64(), "{trial}");
    }
}

#[test]
fn a_resumed_sweep_keeps_every_saved_trial_and_its_seed() {
    for signal in ["INT", "KILL"] {
        let sandbox = Sandbox::new();
        // The schedule holds each trial to 0.1 s, so that the signal lands well before the end.
        let sweep =
            "sweep -n 2 -t 100 --rate 1k --trials 12 --strategy array,mutex/condvar --resume -o r.json";
        signalled(&sandbox, sweep, signal);
        let before = sandbox.json("r.json");
        assert_eq!(before["complete"], false, "there is something left to resume");
        sandbox.run(sweep).exits(0);
        let after = sandbox.json("r.json");
        assert_eq!((&after["plan"], after["complete"].as_bool()), (&before["plan"], Some(true)));
        for saved in items(&before["cells"]) {
            let cell =
                items(&after["cells"]).iter().find(|cell| cell["strategy"] == saved["strategy"]).unwrap();
            let trials = items(&cell["trials"]);
            assert!(trials.starts_with(items(&saved["trials"])) && trials.len() == 12);
            assert!(
                (0..12).all(|at| trials[at]["repetition"] == at && trials[at]["games"] == trials[0]["games"])
            );
        }
    }
}

#[test]
fn a_suspended_trial_is_played_again() {
    // Nearly all of the sweep is trials of 1 s, so one of three stops must land in one.
    let sandbox = Sandbox::new();
    let args = "sweep -n 2 -t 100 --rate 100 --trials 100k --strategy array/park -o r.json";
    let child =
        sandbox.command(args).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let trials = || match sandbox.path("r.json").exists() {
        true => sandbox.json("r.json")["cells"][0]["trials"].as_array().cloned().unwrap_or_default(),
        false => Vec::new(),
    };
    let await_trials = |count| {
        while trials().len() < count {
            thread::sleep(Duration::from_millis(10));
        }
    };
    let replayed = (0..3).find_map(|_| {
        let saved = trials().len() + 1;
        await_trials(saved);
        sandbox
            .shell(&format!("sleep 0.3; kill -STOP -- -{0}; sleep 2; kill -CONT -- -{0}", child.id()))
            .exits(0);
        await_trials(saved + 1);
        trials().into_iter().find(|trial| trial["replayed"] == true)
    });
    sandbox.shell(&format!("kill {}", child.id()));
    Ran::from(child.wait_with_output().unwrap()).exits(130);
    assert!(replayed.unwrap()["moves"].as_u64() >= Some(100));
}

#[test]
fn a_sleeping_wait_really_sleeps() {
    // A thread that stayed up through 0.4 s of idleness would fail thousands of polls on any machine.
    let report =
        sweep("-n 2 -t 4 --rate 10 --trials 1 --strategy array/park,array,mutex/condvar,channel/recv");
    for cell in items(&report["cells"]) {
        let trial = &cell["trials"][0];
        assert!(trial["failed_polls"].as_u64().unwrap() < 200 * trial["moves"].as_u64().unwrap(), "{cell}");
        assert!(trial["cpu_ns"].as_u64().unwrap() < trial["wall_ns"].as_u64().unwrap() / 10, "{cell}");
    }
}

#[test]
#[ignore = "slow on a debug build; CI sets CROUPIER to a release build, and runs it"]
fn thousands_of_threads_are_not_called_stalled_while_they_start() {
    for case in ["-n 1023 --tables 4", "-n 3 --tables 512"] {
        let ran = run(&format!("sweep {case} -t 100 --trials 1 --strategy mutex/condvar -o -"));
        assert!(all_ok(&ran.exits(0).json()));
    }
}
