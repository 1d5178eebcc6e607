//! Tests comparisons of reports with made-up figures.

use super::*;
use crate::report::made_up::{case, cell, described, load, loaded, report, with_stand_in};

/// A run of `trials` trials, in which `mine` and the baseline wobble around these speeds.
fn run(mine: f64, baseline: f64, trials: usize) -> Report {
    let speeds = |mean: f64, step: usize| {
        (0..trials).map(|trial| mean * (1.0 + (trial * step % 7) as f64 / 100.0)).collect::<Vec<_>>()
    };
    report(vec![
        cell(case(4), "mine/spin", &speeds(mine, 2)),
        cell(case(4), "mutex/condvar", &speeds(baseline, 3)),
    ])
}

fn gate(old: &Report, new: &Report, absolute: bool) -> anyhow::Result<ChangeOutcome> {
    compare(old, new, &CompareOptions { absolute, strategies: vec![], tolerance: Some(0.1) })
        .map(|comparison| comparison.rows[0].outcome)
}

#[test]
fn a_slower_machine_is_no_regression_unless_speeds_are_absolute() {
    let old = run(8.0, 1.0, 10);
    let halved = run(4.0, 0.5, 10);
    assert_eq!(gate(&old, &halved, false).unwrap(), ChangeOutcome::Passed);
    assert_eq!(gate(&old, &halved, true).unwrap(), ChangeOutcome::Regressed);
}

#[test]
fn only_a_whole_interval_on_one_side_of_the_limit_decides() {
    assert_eq!(gate(&run(8.0, 1.0, 10), &run(7.8, 1.0, 10), false).unwrap(), ChangeOutcome::Passed);
    assert_eq!(gate(&run(8.0, 1.0, 10), &run(7.1, 1.0, 10), false).unwrap(), ChangeOutcome::Unsettled);
    assert_eq!(gate(&run(8.0, 1.0, 10), &run(6.0, 1.0, 10), false).unwrap(), ChangeOutcome::Regressed);
}

#[test]
fn a_case_is_judged_against_whatever_stands_in_there() {
    let options = CompareOptions { absolute: false, strategies: vec![], tolerance: Some(0.1) };
    let old = with_stand_in(6.0);
    let mut new = with_stand_in(3.0);
    let rows = compare(&old, &new, &options).unwrap().rows;
    assert_eq!(
        [rows[1].outcome, rows[3].outcome, rows[4].outcome],
        [ChangeOutcome::Passed, ChangeOutcome::Baseline, ChangeOutcome::Regressed]
    );
    new.plan.strategies.reverse();
    assert!(
        gate(&old, &new, false)
            .unwrap_err()
            .to_string()
            .contains("differ at N=4 T=100 (std/recv and flume/recv)")
    );
}

/// 30 trials, of which the first `far` ran with the cores apart, at a third of `mine`'s speed.
fn moved(mine: f64, far: usize) -> Report {
    let mut report = run(mine, 1.0, 30);
    for (index, trial) in report.cells[0].trials.iter_mut().enumerate() {
        trial.crossing_ns = Some(if index < far { 230 } else { 50 });
        trial.wall_ns *= if index < far { 3 } else { 1 };
    }
    report
}

#[test]
fn cores_that_moved_neither_raise_an_alarm_nor_hide_a_regression() {
    assert_eq!(gate(&moved(8.0, 0), &moved(8.0, 24), false).unwrap(), ChangeOutcome::Passed);
    assert_eq!(gate(&moved(8.0, 24), &moved(4.0, 0), false).unwrap(), ChangeOutcome::Regressed);
    assert_eq!(gate(&moved(8.0, 20), &moved(4.0, 30), false).unwrap(), ChangeOutcome::Regressed);
}

#[test]
fn runs_with_too_few_like_trials_neither_fail_nor_pass() {
    let said = |far| {
        let old = moved(8.0, 0);
        let new = moved(8.0, far);
        let options = CompareOptions { absolute: false, strategies: vec![], tolerance: Some(0.1) };
        let comparison = compare(&old, &new, &options).unwrap();
        (comparison.rows[0].outcome, [comparison.warnings, comparison.doubts].concat().concat())
    };
    assert_eq!(said(0), (ChangeOutcome::Passed, String::new()));
    assert!(said(24).1.contains("in 1 row only the trials where it was alike"));
    let (outcome, text) = said(25);
    assert_eq!(outcome, ChangeOutcome::CoresMoved);
    assert!(
        text.starts_with("the host moved") && text.contains("50ns in the old run and 230ns in the new"),
        "{text}"
    );
    let hidden_regression = doubts(&moved(8.0, 30), &moved(4.0, 0), &[]);
    assert!(hidden_regression.contains("moved its cores"), "{hidden_regression}");
}

#[test]
fn more_cells_need_more_trials() {
    let many = |cells: usize| {
        report((2..2 + cells).map(|n| cell(case(n), "mine/spin", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])).collect())
    };
    assert_eq!(gate(&many(23), &many(23), true).unwrap(), ChangeOutcome::Unsettled);
    assert_eq!(gate(&many(24), &many(24), true).unwrap(), ChangeOutcome::NoEvidence);
}

#[test]
fn a_cell_that_vanishes_or_breaks_fails_the_gate() {
    let old = run(8.0, 1.0, 10);
    let mut broken = old.clone();
    let mut without = old.clone();
    broken.cells[0].fail(Status::Stalled, "stuck".into());
    without.cells.remove(0);
    assert_eq!(
        [gate(&old, &broken, false), gate(&old, &without, false)].map(Result::unwrap),
        [ChangeOutcome::Broke, ChangeOutcome::Missing]
    );
}

#[test]
fn a_lack_of_evidence_is_never_a_pass() {
    let old = run(8.0, 1.0, 10);
    assert_eq!(gate(&old, &run(8.0, 1.0, 5), false).unwrap(), ChangeOutcome::NoEvidence);
    let mut rebased = old.clone();
    let mut alone = old.clone();
    let mut failed = old.clone();
    rebased.plan.baseline = "mine/spin".into();
    alone.cells.remove(0);
    failed.cells[0].fail(Status::TimedOut, "slow".into());
    let elsewhere = report(vec![cell(case(9), "mine/spin", &[1.0; 6])]);
    for (old, new, remedy) in [
        (&old, &rebased, "baselines differ"),
        (&alone, &alone, "only the baseline"),
        (&old, &elsewhere, "no cell is in both"),
        (&failed, &old, "record it again"),
    ] {
        assert!(gate(old, new, false).unwrap_err().to_string().contains(remedy), "{remedy}");
    }
}

/// A run during which other programs took this many CPUs.
fn beside(others: f64, mine: f64) -> Report {
    report(run(mine, 1.0, 30).cells.into_iter().map(|cell| loaded(cell, load(others))).collect())
}

#[test]
fn unlike_load_neither_fails_nor_passes_a_speed() {
    for (was, is, mine, outcome) in [
        (0.0, 0.9, 2.0, ChangeOutcome::UnlikeLoad),
        (0.9, 0.0, 40.0, ChangeOutcome::UnlikeLoad),
        (0.9, 1.5, 2.0, ChangeOutcome::UnlikeLoad),
        (0.9, 1.0, 2.0, ChangeOutcome::Regressed),
        (0.0, 0.25, 2.0, ChangeOutcome::Regressed),
        (0.0, 0.0, 8.0, ChangeOutcome::Passed),
    ] {
        assert_eq!(gate(&beside(was, 8.0), &beside(is, mine), false).unwrap(), outcome, "{was} and {is}");
    }
    assert_eq!(gate(&run(8.0, 1.0, 30), &beside(0.9, 2.0), false).unwrap(), ChangeOutcome::Regressed);
}

#[test]
fn unlike_load_in_one_case_is_not_diluted_by_the_rest() {
    let run = |others| {
        let cell =
            |n| loaded(cell(case(n), "mine/spin", &[1.0; 30]), load(if n == 9 { others } else { 0.0 }));
        report((2..22).map(cell).collect())
    };
    assert_eq!(gate(&run(0.0), &run(0.9), true).unwrap(), ChangeOutcome::UnlikeLoad);
}

fn doubts(old: &Report, new: &Report, strategies: &[&str]) -> String {
    let strategies = strategies.iter().map(ToString::to_string).collect();
    let options = CompareOptions { absolute: false, strategies, tolerance: Some(0.1) };
    compare(old, new, &options).unwrap().doubts.concat()
}

#[test]
fn the_trials_that_are_advised_settle_a_wide_interval() {
    let noisy = |trials: usize| {
        let speeds: Vec<_> = (0..trials).map(|trial| 1.0 + (trial % 10) as f64 / 20.0).collect();
        report(vec![cell(case(4), "mine/spin", &speeds), cell(case(4), "mutex/condvar", &vec![1.0; trials])])
    };
    let doubt = doubts(&noisy(10), &noisy(10), &[]);
    let advised = doubt.split_once("(about ").unwrap().1.split_once(',').unwrap().0.parse().unwrap();
    assert!(advised < 100, "{doubt}");
    assert_eq!(doubts(&noisy(advised), &noisy(advised), &[]), "");
}

#[test]
fn what_was_never_measured_does_not_pass_on_the_evidence_of_the_rest() {
    let names = ["array/spin", "seg/spin", "mutex/condvar"];
    let mut sound = described(names.map(|name| cell(case(4), name, &[1.0; 10])).into());
    sound.plan.strategies = names.map(String::from).into();
    (sound.plan.n, sound.plan.t) = (vec![4], vec![case(4).t]);
    assert_eq!(doubts(&sound, &sound, &[]), "");

    let mut failed = sound.clone();
    failed.cells[1].fail(Status::Stalled, "stuck".into());
    assert!(doubts(&failed, &sound, &[]).contains("no speed for seg/spin"));
    assert_eq!(doubts(&failed, &sound, &["array"]), "");

    let mut unfinished = Report { complete: false, ..sound.clone() };
    unfinished.cells.remove(1);
    assert!(doubts(&unfinished, &sound, &[]).contains("never played seg/spin"));
    assert_eq!(doubts(&unfinished, &sound, &["array"]), "");

    assert!(doubts(&sound, &sound, &["array", "mutex/condvar"]).contains("would not show"));
    sound.strategies.get_mut("mutex/condvar").unwrap().plugged_in = true;
    assert!(doubts(&sound, &sound, &[]).contains("would not show"));
    assert_eq!(doubts(&sound, &sound, &["array"]), "");
}
