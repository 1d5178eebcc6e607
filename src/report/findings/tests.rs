//! Tests the findings on reports with made-up figures.

use super::*;
use crate::{
    report::made_up::{case, cell, described, paced, report, stream},
    spec::Work,
};

fn three(case: Case, speeds: [f64; 3]) -> Vec<Cell> {
    let names = ["array/adaptive", "mutex/adaptive", "mutex/condvar"];
    names.iter().zip(speeds).map(|(name, speed)| cell(case, name, &[speed; 6])).collect()
}

#[test]
fn if_the_mutex_wins_it_says_so_and_the_wait_gets_its_credit() {
    assert_eq!(
        all(&report([three(case(2), [4.0, 8.0, 1.0]), three(case(4), [4.0, 8.0, 1.0])].concat())),
        [
            "In every case, mutex/adaptive is the fastest.",
            "Over 2 cases, array/adaptive runs at 4.00x the speed of mutex/condvar. The wait accounts for 8.00x \
                 (mutex/adaptive against mutex/condvar: faster in 2) and the queue for 0.50x (array/adaptive against \
                 mutex/adaptive: slower in 2)."
        ]
    );
}

#[test]
fn the_split_is_given_for_a_strategy_that_allows_one() {
    let cells = [three(case(2), [4.0, 2.0, 1.0]), vec![cell(case(2), "array/yield", &[5.0; 6])]];
    assert!(all(&report(cells.concat()))[1].contains("accounts for 2.00x"));
}

#[test]
fn each_regime_and_its_crossover_is_named() {
    let busy = |ns| Case { work: Work::Busy { ns }, ..case(4) };
    let cells = [
        three(case(4), [9.0, 5.0, 1.0]),
        three(busy(500), [2.0, 2.0, 1.0]),
        three(busy(2_000), [1.0; 3]),
        three(busy(9_000), [1.0; 3]),
    ];
    assert_eq!(
        all(&report(cells.concat()))[..3],
        [
            "At no work, array/adaptive is the fastest.",
            "At 500ns of work, array/adaptive and mutex/adaptive lead, with no winner resolved among them.",
            "From 2us of work on, no difference is resolved."
        ]
    );
}

#[test]
fn an_unfair_winner_is_called_so_beside_the_fastest_fair_strategy() {
    let mut cells = three(case(2), [9.0, 5.0, 1.0]);
    cells[0].trials.iter_mut().for_each(|trial| trial.moves_by_player = vec![trial.moves, 0]);
    let findings = all(&report(cells));
    assert!(findings[0].ends_with(
            "array/adaptive is the fastest, but unfair (fairness 0.50); the fastest fair strategy is mutex/adaptive."
        ));
    assert!(findings[1].contains("9.00x the speed of mutex/condvar, at a fairness of 0.50 against 1.00."));
}

#[test]
fn a_tiny_ratio_keeps_its_digits() {
    assert!(all(&report(three(case(2), [0.003, 1.0, 1.0])))[1].contains("runs at 0.0030x"));
}

fn raced(speeds: &[(&str, f64)]) -> Vec<Cell> {
    speeds.iter().map(|&(name, speed)| cell(stream(None), name, &[speed; 6])).collect()
}

#[track_caller]
fn assert_opens_with(report: Report, phrases: &[&str]) {
    let opening = all(&report).remove(0);
    assert!(phrases.iter().all(|phrase| opening.contains(phrase)), "{opening}");
}

#[test]
fn the_findings_open_with_the_crate_its_version_and_its_calls() {
    let mut report = described(raced(&[("flume/recv", 2.0), ("std/recv", 1.0)]));
    let recipe = "use flume 1.2.3 (cargo add flume): flume::bounded(1024), with send and recv";
    assert_opens_with(report.clone(), &[recipe, "flume/recv, the fastest"]);
    report.strategies.get_mut("flume/recv").unwrap().package.as_mut().unwrap().is_exact = false;
    report.cells.iter_mut().for_each(|cell| cell.case.capacity = Some(None));
    assert_opens_with(report, &["the version required", "flume::unbounded()"]);
    assert_opens_with(described(raced(&[("mine/spin", 2.0), ("std/recv", 1.0)])), &["your own plug-in"]);
}

#[test]
fn a_winner_that_nobody_can_have_gives_way_to_the_best_that_they_can() {
    let report = described(raced(&[("ring/spin", 8.0), ("std/recv", 2.0), ("flume/recv", 1.0)]));
    let phrases = [
        "use the standard library: std::bounded(1024)",
        "ring/spin",
        "only in this harness",
        "0.25x the speed",
    ];
    assert_opens_with(report, &phrases);
    let alone = described(raced(&[("ring/spin", 8.0), ("ring/park", 2.0)]));
    assert_opens_with(alone, &["ring/spin", "only in this harness", "nothing else"]);
}

#[test]
fn a_tie_is_no_win_and_one_choice_serves_every_case_that_it_can() {
    let at =
        |n, speeds| raced(speeds).into_iter().map(move |cell| Cell { case: Case { n, ..cell.case }, ..cell });
    let cells = at(1, &[("flume/recv", 2.01), ("std/recv", 2.0)])
        .chain(at(2, &[("flume/recv", 1.0), ("std/recv", 2.0)]));
    let phrases =
        ["In every case, use the standard library", "not resolved from flume/recv in 1 of these cases"];
    assert_opens_with(described(cells.collect()), &phrases);
}

#[test]
fn under_a_rate_tail_and_cpu_decide_and_a_saturated_cell_is_never_chosen() {
    let mut behind = paced("array/spin", 1, 0.01);
    behind.trials.iter_mut().for_each(|trial| trial.behind_ns = Some(1_000_000_000));
    let findings = |flume_cores| {
        all(&described(vec![
            behind.clone(),
            paced("flume/recv", 20, flume_cores),
            paced("std/recv", 50, 0.1),
        ]))
    };
    let cheap = findings(0.1);
    let dear = findings(0.6);
    assert!(
        cheap[0].contains("use flume") && cheap[1].contains("no difference in CPU time is resolved"),
        "{cheap:?}"
    );
    assert!(
        dear[0].contains("for the lowest tail, use flume")
            && dear[1].contains("for the least CPU, use the standard"),
        "{dear:?}"
    );
    assert!(
        dear[2]
            .ends_with("flume/recv has the lowest p99 of end_to_end, and std/recv has the lowest CPU time.")
    );
    assert!(
        !all(&described(vec![behind.clone(), Cell { strategy: "std/recv".into(), ..behind }]))
            .concat()
            .contains("use ")
    );
}

#[test]
fn each_finding_that_names_a_winner_says_if_it_took_turns() {
    let mentions = |share, work| {
        let mut cells = raced(&[("array/yield", 9.0), ("mutex/condvar", 1.0)]);
        cells[0].trials.iter_mut().for_each(|trial| trial.uncontended = Some(share));
        cells.iter_mut().for_each(|cell| cell.case.work = work);
        all(&described(cells)).iter().filter(|finding| finding.contains(TAKING_TURNS)).count()
    };
    assert_eq!(
        [mentions(0.9, Work::None), mentions(0.5, Work::None), mentions(0.9, Work::Busy { ns: 9 })],
        [3, 0, 0]
    );
}

#[test]
fn two_channels_on_their_own_calls_share_no_wait() {
    let said = |names: [&str; 2]| {
        let mut report = report(raced(&[(names[0], 2.0), (names[1], 1.0)]));
        report.plan.baseline = names[1].into();
        all(&report).concat()
    };
    assert!(said(["crossfire/recv", "kanal/recv"]).contains("queue and wait together"));
    assert!(said(["crossfire/yield", "kanal/yield"]).contains("share a wait"));
}

#[test]
fn nothing_is_advised_on_a_figure_that_was_not_compared() {
    let mut cells = vec![paced("flume/recv", 20, 0.1), paced("std/recv", 50, 0.3)];
    let mut unfinished = described(cells.clone());
    unfinished.complete = false;
    assert_opens_with(unfinished, &["No strategy is advised"]);

    cells.iter_mut().flat_map(|cell| &mut cell.trials).for_each(|trial| trial.p99_ns.clear());
    let said = all(&described(cells.clone())).concat();
    assert!(
        said.contains("for the least CPU, use flume") && said.contains("end_to_end was not compared"),
        "{said}"
    );
    assert!(!said.contains("best on tail"), "{said}");

    cells.iter_mut().for_each(|cell| cell.trials.truncate(5));
    assert!(!all(&described(cells)).concat().contains("use "));
}

#[test]
fn our_own_crate_is_owned_up_to_beside_the_best_by_others() {
    let report = described(raced(&[("croupier/recv", 8.0), ("flume/recv", 2.0), ("std/recv", 1.0)]));
    assert_opens_with(
        report,
        &["on no registry", "our own, and new", "best by others is flume/recv, at 0.25x the speed"],
    );
    let beaten = all(&described(raced(&[("croupier/recv", 1.0), ("flume/recv", 2.0)]))).remove(0);
    assert!(beaten.contains("use flume") && !beaten.contains("our own"), "{beaten}");
}
