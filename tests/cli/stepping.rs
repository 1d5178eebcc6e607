//! `audit` steps queues here: the test of progress, the schedules of small scenarios, and their replay.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use crate::{
    audit::{audit, buggy, finds_fault},
    sandbox::{items, run},
};

/// Both parts end by themselves, or at the fault that they are after, long before this time.
const PROGRESS: &str = "--only progress --for 20min";
const SCHEDULES: &str = "--only schedules --for 20min";

#[test]
#[ignore = "slow on a debug build; CI sets CROUPIER to a release build, and runs it"]
fn each_built_in_queue_has_the_progress_that_is_claimed_for_it() {
    let described = format!("\n{}", run("strategies").exits(0).out);
    let measured = run(&format!("audit {PROGRESS} --json")).exits(0).json();
    assert!(items(&measured["queues"]).len() >= 9);
    for queue in items(&measured["queues"]) {
        let (_, about) = described.split_once(&format!("\n{}: ", queue["name"].as_str().unwrap())).unwrap();
        let claim = about.split_once("progress: ").unwrap().1.lines().next().unwrap();
        assert!(
            claim.starts_with(queue["progress"]["verdict"].as_str().unwrap()),
            "`{claim}` is claimed for {queue}"
        );
    }
}

#[test]
fn progress_is_a_fault_only_when_it_is_asked_for() {
    run(&format!("audit ring {PROGRESS} --lock-free")).exits(0).says("progress: unhindered");
    let ran = run(&format!("audit array {PROGRESS}")).exits(0).says("progress: blocks");
    let ran = ran.says("stepped: nothing, because it was not asked for");
    assert!(!ran.out.contains("also ok"), "nothing else was tried: {}", ran.out);
    run(&format!("audit array {PROGRESS} --lock-free")).exits(1).says("FAULT: it is not lock-free");
    run("audit ring --for 1ms --lock-free --in-process").exits(2).says("could not be tested");
}

#[test]
#[ignore = "slow; CI runs it"]
fn a_race_gets_a_schedule_that_replays_it_in_its_own_build_alone() {
    let fault = finds_fault("races", "closed-early", SCHEDULES);
    let replay = format!("--replay {}", fault["replay"].as_str().unwrap());
    for _ in 0..3 {
        let again = &audit("races", &format!("{replay} --json")).exits(1).json()["queues"][0]["faults"][0];
        assert_eq!((&again["kind"], &again["interleaving"]), (&fault["kind"], &fault["interleaving"]));
    }
    run(&format!("audit {replay}")).exits(2).says("from another build");
    run("audit --replay nonsense").exits(2).says("schedule");
}

#[test]
#[ignore = "slow; CI runs it"]
fn a_clone_that_races_a_drop_is_found_by_stepping() {
    let fault = finds_fault("counts-clones-racily", "hangs-after-close", SCHEDULES);
    assert!(fault["interleaving"].to_string().contains("clones its end"), "{fault}");
}

#[test]
#[ignore = "slow; CI runs it"]
fn a_hang_is_proved_without_waiting_for_it() {
    // Real threads would wait 5 s, and give no schedule.
    assert!(finds_fault("closes-silently", "hangs-after-close", SCHEDULES)["replay"].is_string());
}

#[test]
fn a_queue_that_cannot_be_stepped_is_not_accused() {
    audit("has-a-thread", SCHEDULES).exits(0).says("threads of its own");
    audit("tries-with-system-calls", PROGRESS).exits(0).says("untested, because a call took too long");
}

#[test]
fn a_queue_that_a_stopped_thread_jams_is_not_lock_free() {
    let ran = audit("jams", &format!("{PROGRESS} --lock-free")).exits(1).says("progress: fails");
    ran.says("try_send and try_recv get no item through a queue of 1");
}

#[test]
#[ignore = "slow; CI runs it"]
fn an_item_that_is_dropped_late_is_no_leak_in_a_schedule_either() {
    let search = format!("{SCHEDULES} --scenarios 1");
    for bug in ["drops-after-more-use", "drops-with-the-thread"] {
        audit(bug, &search).exits(0).says("only after their channel has gone");
    }
    assert!(finds_fault("leaks", "leaked", &search)["replay"].is_string());
}

#[test]
fn a_worker_s_code_is_written_through_a_thread_that_is_traced() {
    let mut audit = buggy("none", "", &format!("audit {SCHEDULES}"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    let mut is_traced = false;
    while !is_traced && Instant::now() < deadline {
        let files = fs::read_dir(format!("/proc/{}/fd", audit.id())).into_iter().flatten().flatten();
        let memories =
            files.filter_map(|file| fs::read_link(file.path()).ok()).filter(|path| path.ends_with("mem"));
        let mut statuses = memories.filter_map(|path| fs::read_to_string(path.with_file_name("status")).ok());
        is_traced =
            statuses.any(|status| status.contains("TracerPid:") && !status.contains("TracerPid:\t0\n"));
        thread::sleep(Duration::from_millis(1));
    }
    audit.kill().unwrap();
    audit.wait().unwrap();
    assert!(is_traced);
}

#[test]
fn a_call_that_sleeps_often_and_then_returns_is_no_hang() {
    audit("dawdles", SCHEDULES).exits(0).says("took too long");
}

#[test]
fn room_that_only_a_race_holds_back_is_a_note() {
    audit("racy-room", &format!("{SCHEDULES} --scenarios 1")).exits(0).says("gives room back late");
}

#[test]
#[ignore = "slow; CI runs it"]
fn a_queue_is_tried_once_more_after_a_race() {
    let fault = finds_fault("hangs-when-full-after-a-race", "never-returns", SCHEDULES);
    assert!(fault["replay"].is_string(), "{fault}");
}
