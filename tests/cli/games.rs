//! `tournament`, `cards`, `simulate` and `verify`.

use std::fs;

use crate::sandbox::{Sandbox, items, run, strategies, sweep};

#[test]
fn a_tournament_seats_everyone_in_file_order() {
    let sandbox = Sandbox::new();
    sandbox.write("roster.csv", b"# cup\r\n2;6;4\r\nAnn Lee;;\r\nZo\xeb;;\r\n\"C\x1by\";;\r\nDi");
    let log = sandbox.run("tournament roster.csv --zero-sleep").exits(0).out;
    let games: Vec<_> = log.lines().filter(|line| line.starts_with("Game")).collect();
    assert_eq!(games[0], "Game 1 players : Ann Lee (thread 0), Zoë (thread 1)");
    assert!(games.len() == 3 && games[1].contains("C\\u{1b}y (") && games[2].contains("Di ("), "{games:?}");
    assert_eq!(log.matches("started").count(), 2);
    sandbox.write("t.log", log);
    sandbox.run("verify t.log").exits(0).says("t.log: legal: a tournament of 3 games");
}

#[test]
fn a_bad_roster_names_its_file_line_and_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("roster.txt", "2 5 7\nA\nB\nC\nD\nE\nF\n");
    let ran = sandbox.run("tournament roster.txt").exits(2);
    assert_eq!(
        (&*ran.out, &*ran.err),
        ("", "error: roster.txt:1: the header promises 7 players, but 6 names follow\n")
    );
}

#[cfg(unix)]
#[test]
fn a_dash_reads_standard_input() {
    let script = "printf '2 3 2\\nA\\nB\\n' | $0 tournament - --zero-sleep | $0 verify -";
    Sandbox::new().shell(script).exits(0).says("a tournament of 1 game,");
}

#[test]
fn the_published_card_runs_are_current() {
    let sandbox = Sandbox::new();
    for seed in 1..=5 {
        let published = |kind| fs::read_to_string(format!("reports/cards/seed-{seed}.{kind}")).unwrap();
        assert_eq!(
            sandbox.run(&format!("cards {seed}")).exits(0).out,
            published("screen.txt"),
            "run scripts/card-runs.sh"
        );
        assert_eq!(sandbox.read("cards.log"), published("log"));
        sandbox.run("verify cards.log").exits(0).says("3 rounds, 3 players");
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_every_strategy() {
    let sandbox = Sandbox::new();
    let play = |strategy: &str| {
        let screen =
            sandbox.run(&format!("cards 9 --players 4 --rounds 2 --strategy {strategy}")).exits(0).out;
        (screen, sandbox.read("cards.log"))
    };
    let expected = play("array");
    strategies().iter().for_each(|strategy| assert_eq!(play(strategy), expected, "{strategy}"));
}

#[test]
fn a_log_that_cannot_be_written_is_an_error_before_play() {
    assert_eq!(run("cards 1 --log no/folder.log").exits(2).says("--log").out, "");
    #[cfg(target_os = "linux")]
    assert_eq!(run("cards 1 --log /dev/full").exits(2).says("No space left").out, "");
}

#[test]
fn a_card_sweep_plays_the_same_turns_on_each_strategy_and_times_every_handoff() {
    let report = sweep("--game cards -t 20 --games 2 --trials 1 --sample 1");
    for cell in items(&report["cells"]) {
        let trial = &cell["trials"][0];
        assert_eq!(trial["moves_by_player"], report["cells"][0]["trials"][0]["moves_by_player"]);
        assert_eq!(
            cell["latency_ns"]["handoff"]["samples"],
            trial["moves"].as_u64().unwrap() - 40,
            "all but a round's first"
        );
    }
    run("sweep --game cards -n 52").exits(2).says("2 to 51");
}

#[test]
fn a_simulation_does_not_depend_on_its_jobs() {
    let simulate = |options: &str| run(&format!("simulate 4 10 --games 20k --seed 7 {options}")).exits(0);
    assert_eq!(simulate("--jobs 1").says("win rate").says("p99.9").out, simulate("--jobs 3").out);
    let odds = simulate("--json --jobs 1").json();
    assert_eq!(odds, simulate("--json --jobs 5").json());
    assert_eq!(items(&odds["seats"]).iter().map(|seat| seat["wins"].as_u64().unwrap()).sum::<u64>(), 20_000);
}

#[test]
fn verify_exits_1_for_a_wrong_log_and_2_for_one_that_it_cannot_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "Number of threads : 2 | Number of objects : 1\nThe dealer inserted : 99\n");
    sandbox.run("verify a.log").exits(1).says("a.log:2: illegal: a dealt number is 1 to 40");
    sandbox.write("b.log", "Dear diary\n");
    sandbox.run("verify b.log").exits(2).says("b.log:1: not understood");
}

#[test]
fn cards_takes_its_seed_as_an_option_too() {
    assert_eq!(run("cards --seed 3").exits(0).out, run("cards 3").exits(0).out);
}
