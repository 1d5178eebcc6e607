//! Tests the findings on reports with made-up figures.

use croupier_core::{clock::ThreadTime, spec::Size, workload::Case};

use super::{choice::Ground, *};
use crate::report::{
    Why,
    made_up::{case, cell, described, paced, probe, report, stream},
    why::{TailShares, Watched},
};

fn raced_in(case: Case, speeds: &[(&str, f64)]) -> Vec<Cell> {
    speeds.iter().map(|&(name, speed)| cell(case, name, &[speed; 6])).collect()
}

fn raced(speeds: &[(&str, f64)]) -> Vec<Cell> {
    raced_in(stream(None), speeds)
}

fn sentences(report: &Report) -> Vec<String> {
    let all = all(report);
    let recipes = recipes(report, &all);
    all.into_iter()
        .flat_map(|part| [part.answer, part.faults, part.causes, part.remarks].concat())
        .chain(recipes)
        .collect()
}

#[track_caller]
fn assert_says(report: &Report, phrases: &[&str]) {
    let said = sentences(report).join(" ");
    assert!(phrases.iter().all(|phrase| said.contains(phrase)), "{said}");
    assert!(said.split(". ").all(|sentence| sentence.split_whitespace().count() <= MOST_WORDS), "{said}");
}

fn advice(cells: Vec<Cell>) -> Vec<Option<(String, Ground)>> {
    let report = described(cells);
    let advised = |choice: Choice| choice.pick().map(|pick| (pick.cell.strategy.clone(), pick.ground));
    all(&report).remove(0).choices.into_iter().map(advised).collect()
}

#[test]
fn the_findings_open_with_the_answer_and_end_with_a_constructor_that_has_a_number() {
    let mut report = described(raced(&[("flume/recv", 2.0), ("mutex/condvar", 1.0)]));
    assert_eq!(
        sentences(&report),
        [
            "Use flume/recv: it runs at 2.0x the speed of mutex/condvar.",
            "flume/recv is flume 1.2.3: `cargo add flume`. Create the queue as flume::bounded(1024). Use send and recv."
        ]
    );
    report.strategies.get_mut("flume/recv").unwrap().package.as_mut().unwrap().is_exact = false;
    report.cells.iter_mut().for_each(|cell| cell.case.capacity = Some(None));
    assert_says(&report, &["1.2.3 or a later release", "flume::unbounded()"]);
    let game = |n| raced_in(case(n), &[("flume/recv", 2.0), ("mutex/condvar", 1.0)]);
    assert_says(
        &described([game(2), game(4)].concat()),
        &["flume::bounded(9)", "the best choice in each of the 2 cases"],
    );
}

#[test]
fn if_the_mutex_wins_it_says_so_and_the_wait_gets_its_credit() {
    let cells =
        raced_in(case(2), &[("array/adaptive", 4.0), ("mutex/adaptive", 8.0), ("mutex/condvar", 1.0)]);
    let phrases = [
        "Use mutex/adaptive: it runs at 8.0x",
        "from mutex/condvar to mutex/adaptive, multiplies the speed by 8.0.",
        "to array/adaptive, multiplies the speed by 0.50.",
    ];
    assert_says(&report(cells), &phrases);
    let own_calls = raced(&[("kanal/recv", 4.0), ("flume/recv", 2.0), ("mutex/condvar", 1.0)]);
    assert!(!sentences(&report(own_calls)).concat().contains("way of waiting"));
}

#[test]
fn a_plug_in_is_advised_whenever_it_is_the_best_that_can_be_had() {
    let at = |bytes, ring| {
        let case = Case { payload: Some(Size::Inline(bytes)), ..stream(None) };
        raced_in(case, &[("ring/spin", ring), ("mine/spin", 3.2), ("std/recv", 1.0)])
    };
    let mine = Some(("mine/spin".into(), Ground::Lead));
    assert_eq!(advice([at(4, 2.0), at(64, 4.0)].concat()), [mine.clone(), mine]);
}

#[test]
fn nothing_is_advised_that_is_far_behind_a_leader_out_of_reach() {
    let behind = |speed| described(raced(&[("ring/spin", 8.0), ("std/recv", speed), ("flume/recv", 1.0)]));
    assert_says(&behind(6.0), &["Use std/recv", "not available: ring/spin, with 1.33x the speed"]);
    assert_says(&behind(2.0), &["No strategy is advised: ring/spin leads", "reaches 0.25x its speed"]);
    assert!(!sentences(&behind(2.0)).concat().contains("Use "));
    assert_says(&described(raced(&[("ring/spin", 8.0), ("ring/park", 2.0)])), &["add a --strategy"]);
}

#[test]
fn a_tie_in_speed_goes_by_fairness_then_tail_then_cpu() {
    let tied = |unfair: bool, tail_us: u64, cpu: f64| {
        let mut cells = raced_in(case(2), &[("flume/recv", 2.01), ("std/recv", 2.0)]);
        for trial in &mut cells[0].trials {
            trial.p99_ns.insert("take".into(), Some(tail_us * 1_000));
            trial.cpu_ns = Some((cpu * 2e9) as u64);
            if unfair {
                trial.moves_by_player = vec![trial.moves, 0];
            }
        }
        cells[1].trials.iter_mut().for_each(|trial| trial.p99_ns = [("take".into(), Some(10_000))].into());
        cells
    };
    let winner = |name: &str, ground| [Some((name.into(), ground))];
    assert_eq!(advice(tied(true, 1, 0.5)), winner("std/recv", Ground::Fairness));
    assert_eq!(advice(tied(false, 1, 1.27)), winner("flume/recv", Ground::Tail));
    assert_eq!(advice(tied(false, 10, 1.27)), winner("std/recv", Ground::Cpu));
    assert_says(
        &described(tied(false, 10, 1.27)),
        &["Keep what you have: the choices differ too little", "use std/recv, since it uses less CPU."],
    );
}

#[test]
fn a_tie_goes_to_no_known_fault_and_to_ours_only_if_every_other_has_one() {
    let winner = |names: [&str; 2]| advice(raced(&[(names[0], 2.04), (names[1], 2.0)])).remove(0).unwrap();
    assert_eq!(winner(["kanal/async", "tokio/async"]), ("tokio/async".into(), Ground::KnownFaults));
    assert_eq!(winner(["kanal/async", "croupier/async"]), ("croupier/async".into(), Ground::KnownFaults));
    assert_eq!(winner(["croupier/recv", "kanal/recv"]), ("kanal/recv".into(), Ground::NotOurs));
}

#[test]
fn a_known_fault_is_told_beside_the_advice_for_its_version_alone() {
    let mut report = described(raced(&[("kanal/async", 4.0), ("tokio/async", 2.0)]));
    let phrases = [
        "Use kanal/async: it runs at 2.0x the speed of tokio/async. But kanal/async has a known fault in those very calls",
        "kanal 0.1.1, in its async calls: a send that is polled again",
        "cargo add kanal`",
    ];
    assert_says(&report, &phrases);
    report.strategies.get_mut("kanal/async").unwrap().package.as_mut().unwrap().version = "0.2.0".into();
    assert!(!sentences(&report).concat().contains("fault"));
    let blocking = sentences(&described(raced(&[("kanal/recv", 4.0), ("tokio/recv", 2.0)]))).concat();
    assert!(blocking.contains("leaks its item") && !blocking.contains("those very calls"), "{blocking}");
}

#[test]
fn a_difference_that_no_program_would_feel_is_no_reason_to_move() {
    let service = |more: &[Cell]| {
        described(
            [
                &[
                    paced("croupier/recv", 45, 0.11),
                    paced("std/recv", 50, 0.13),
                    paced("flume/recv", 60, 0.14),
                ],
                more,
            ]
            .concat(),
        )
    };
    assert!(sentences(&service(&[]))[0].starts_with("Keep what you have: "));
    assert_says(&service(&[]), &["If you have none yet, use std/recv"]);
    assert_says(&service(&[paced("kanal/recv", 50, 0.9)]), &["Keep what you have, unless it is kanal/recv"]);
    let felt = described(vec![paced("croupier/recv", 50, 0.2), paced("std/recv", 50, 0.9)]);
    assert_says(&felt, &["Use croupier/recv: it uses 78% less CPU"]);
}

#[test]
fn a_tie_or_a_wide_interval_is_not_counted_as_a_win() {
    let noisy = |n| cell(case(n), "flume/recv", &[12.0, 1.5, 11.0, 13.0, 10.0, 1.8]);
    let rest = |n| raced_in(case(n), &[("std/recv", 2.0), ("mutex/condvar", 0.1)]);
    let at = |n, flume| [raced_in(case(n), &[("flume/recv", flume)]), rest(n)].concat();
    let report = described([at(1, 4.0), at(2, 4.0), at(3, 2.01), vec![noisy(4)], rest(4)].concat());
    let record =
        "the best choice in 2 of the 4 cases, ties with another in 1 and is unsettled against another in 1";
    assert_says(
        &report,
        &[record, "flume/recv has 0.75x to 6.5x the speed of std/recv; about --trials 20 would"],
    );
    let alone = described([vec![noisy(4)], raced_in(case(4), &[("std/recv", 2.0)])].concat());
    assert!(sentences(&alone)[0].starts_with("No strategy is advised yet"), "{:?}", sentences(&alone));
}

#[test]
fn the_summary_shows_the_worst_fairness() {
    let mut cells: Vec<_> =
        (2..5).flat_map(|n| raced_in(case(n), &[("flume/recv", 4.0), ("std/recv", 2.0)])).collect();
    cells[0].trials.iter_mut().for_each(|trial| trial.moves_by_player = vec![trial.moves, 0]);
    assert_eq!(all(&described(cells))[0].standings[0].fairness, Some(0.5));
}

#[test]
fn a_search_ranks_only_on_rates_that_were_tried_more_than_once() {
    let answer = |trials: usize, slow_trials: usize| {
        let probes = |name, held: u64, trials| {
            [probe(name, stream(Some(held)), 500), probe(name, stream(Some(held + 1_000)), 9_000)]
                .map(|cell| Cell { trials: cell.trials[..trials].into(), ..cell })
        };
        let mut report = described(
            [probes("std/recv", 96_000, trials), probes("flume/recv", 44_000, slow_trials)].concat(),
        );
        report.plan.p99_ns = Some(2_000_000);
        let searches = report.searches();
        let sizing = sizing::all(&report, &searches).remove(0);
        (sizing.ranked[0].strategy.to_owned(), sizing.answer(&report).join(" "))
    };
    assert!(
        answer(1, 1).0 == "flume/recv"
            && answer(1, 1).1.starts_with("No strategy is advised, and none is ranked")
    );
    assert!(answer(3, 1).1.contains("Its lead over flume/recv is unsettled"));
    assert!(answer(2, 2).1.starts_with("Use std/recv") && !answer(2, 2).1.contains("unsettled"));
}

#[test]
fn of_equals_the_one_that_serves_the_most_cases_is_advised() {
    let at = |n, flume| raced_in(case(n), &[("flume/recv", flume), ("std/recv", 2.0)]);
    let names: Vec<_> = advice([at(1, 2.01), at(2, 1.0)].concat()).into_iter().flatten().collect();
    assert_eq!(names, [("std/recv".into(), Ground::Tie), ("std/recv".into(), Ground::Lead)]);
    let split = described([at(1, 4.0), at(2, 1.0), at(3, 1.0)].concat());
    assert_says(&split, &["Use std/recv in 2 of the 3 cases", "The grid"]);
}

#[test]
fn an_unfair_winner_is_called_so_beside_the_best_that_is_fair() {
    let mut cells = raced_in(case(2), &[("flume/recv", 9.0), ("std/recv", 4.5)]);
    cells[0].trials.iter_mut().for_each(|trial| trial.moves_by_player = vec![trial.moves, 0]);
    assert_says(
        &described(cells),
        &["is unfair", "(fairness down to 0.50)", "you can get is std/recv, with 0.50x"],
    );
}

#[test]
fn under_a_rate_the_tail_decides_and_a_cell_that_falls_behind_is_never_chosen() {
    let mut behind = paced("array/spin", 1, 0.01);
    behind.trials.iter_mut().for_each(|trial| trial.behind_ns = Some(1_000_000_000));
    let cells = vec![behind.clone(), paced("flume/recv", 200, 0.6), paced("mutex/condvar", 500, 0.1)];
    let phrases = [
        "Use flume/recv: it uses 6.0x the CPU of mutex/condvar, and has 0.40x its p99 latency.",
        "For the least CPU, use mutex/condvar",
        "array/spin cannot keep up",
    ];
    assert_says(&described(cells), &phrases);
    let none = described(vec![behind.clone(), Cell { strategy: "std/recv".into(), ..behind }]);
    assert_says(&none, &["No strategy is advised: none keeps up"]);
}

#[test]
fn a_winner_whose_threads_took_turns_is_called_so() {
    let mentions = |share| {
        let mut cells = raced(&[("array/yield", 9.0), ("mutex/condvar", 1.0)]);
        cells[0].trials.iter_mut().for_each(|trial| trial.uncontended = Some(share));
        sentences(&described(cells)).concat().matches("no contention").count()
    };
    assert_eq!([0.9, 0.5].map(mentions), [1, 0]);
}

#[test]
fn nothing_is_advised_on_a_figure_that_was_not_compared() {
    let mut cells = vec![paced("flume/recv", 20, 0.1), paced("std/recv", 50, 0.3)];
    let unfinished = Report { complete: false, ..described(cells.clone()) };
    assert!(sentences(&unfinished).iter().all(|sentence| !sentence.contains("Use ")));

    cells.iter_mut().flat_map(|cell| &mut cell.trials).for_each(|trial| trial.p99_ns.clear());
    let phrases = ["uses 67% less CPU than std/recv.", "latency was not compared"];
    assert_says(&described(cells.clone()), &phrases);

    cells.iter_mut().for_each(|cell| cell.trials.truncate(5));
    assert_eq!(
        sentences(&described(cells)),
        ["No strategy is advised: it takes 6 trials to tell a difference from noise."]
    );
}

#[test]
fn our_own_crate_is_owned_up_to_beside_the_best_by_others() {
    let report = described(raced(&[("croupier/recv", 8.0), ("flume/recv", 2.0), ("std/recv", 1.0)]));
    assert_says(
        &report,
        &[
            "our own crate, new and on no registry",
            "`crossbeam-channel = { package = \"croupier-mpmc\",",
            "did not write is flume/recv, with 0.25x",
        ],
    );
    let beaten = sentences(&described(raced(&[("croupier/recv", 1.0), ("flume/recv", 2.0)]))).concat();
    assert!(beaten.starts_with("Use flume") && !beaten.contains("our own"), "{beaten}");
}

/// A cell of two threads that keep two cores busy, with this many sleeps a move and this share of kernel time.
fn explained(name: &str, speed: f64, sleeps: f64, kernel: f64, slept: f64) -> Cell {
    let mut cell = cell(case(1), name, &[speed; 6]);
    for trial in &mut cell.trials {
        let sleeps = (sleeps * trial.moves as f64) as u64;
        let [user_ticks_ns, kernel_ticks_ns] = [1.0 - kernel, kernel].map(|share| (share * 2e9) as u64);
        trial.context_switches = Some(sleeps + 100);
        trial.thread_time = Some(ThreadTime {
            running_ns: 2_000_000_000,
            user_ticks_ns,
            kernel_ticks_ns,
            sleeps,
            ..ThreadTime::default()
        });
    }
    let tail = TailShares { on_core: 1.0 - slept, descheduled: 0.0, slept };
    let watched = Watched { waits: 5_000, ..Watched::default() };
    Cell { why: Some(Why { tail: Some(tail), watched: Some(watched), ..Why::default() }), ..cell }
}

#[test]
fn a_cause_is_named_only_where_the_figures_bear_it_out() {
    let cause = |loser| {
        all(&described(vec![explained("flume/recv", 5.0, 0.0, 0.02, 0.0), loser])).remove(0).causes.concat()
    };
    assert_eq!(
        cause(explained("std/recv", 0.2, 0.333, 0.7, 0.96)),
        "std/recv is 25x slower than flume/recv: its threads sleep once every 3 moves, and 96% of its slowest waits slept."
    );
    // These sleeps are a hundred times the winner's switches, and still far too few to matter.
    assert!(
        cause(explained("std/recv", 1.0, 0.01, 0.02, 0.0))
            .ends_with("its own code takes 1.96us per move, against 392ns.")
    );
    assert!(
        cause(explained("std/recv", 1.0, 0.0, 0.8, 0.0))
            .ends_with("the kernel takes 80% of its CPU, against 2%.")
    );
    let mut idle = explained("std/recv", 1.0, 0.0, 0.02, 0.0);
    idle.trials.iter_mut().for_each(|trial| trial.cpu_ns = Some(400_000_000));
    assert_eq!(cause(idle), "The measurements show no single cause for the losses of std/recv.");
    assert_eq!(cause(explained("std/recv", 5.0, 0.333, 0.7, 0.96)), "", "a tie is no loss");
}

#[test]
fn a_search_advises_the_smallest_capacity_that_does_as_well_as_any() {
    let probes = |name, capacity, held: u64| {
        let at = |rate| Case { capacity: Some(Some(capacity)), ..stream(Some(rate)) };
        [probe(name, at(held), 500), probe(name, at(held + 1_000), 9_000)]
    };
    let answer = |cells: &[[Cell; 2]]| {
        let mut report = described(cells.concat());
        report.plan.p99_ns = Some(2_000_000);
        sizing::all(&report, &report.searches())[0].answer(&report).join(" ")
    };
    let flume = [
        probes("flume/recv", 64, 150_000),
        probes("flume/recv", 256, 200_000),
        probes("flume/recv", 1_024, 208_000),
    ];
    let slow = [probes("mutex/condvar", 64, 90_000)];
    assert_eq!(
        answer(
            &[&flume[..], &[probes("std/recv", 1_024, 205_000), probes("ring/spin", 64, 300_000)], &slow]
                .concat()
        ),
        "Use flume/recv with a capacity of 256: it holds 200k items a second with a p99 latency within 2ms. \
         It ties with 1 other to within 5%, so keep one that you have. No larger capacity does over 5% better."
    );
    assert!(
        answer(&[&flume[..], &[probes("ring/spin", 64, 500_000)]].concat())
            .starts_with("No strategy is advised: ring/spin")
    );
}
