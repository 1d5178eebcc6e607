use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::sandbox::{Sandbox, run, strategies};

fn dealt(log: &str) -> Vec<u64> {
    log.lines().filter_map(|line| line.strip_prefix("The dealer inserted : ")?.parse().ok()).collect()
}

#[test]
fn every_strategy_plays_the_seed_s_deal_and_balances() {
    for strategy in strategies() {
        let log = run(&format!("play 4 10 --seed 7 --work sleep:1us --strategy {strategy}")).exits(0).out;
        assert!(log.starts_with("Number of threads : 4 | Number of objects : 10\nThread "), "{log}");
        assert_eq!(dealt(&log), [28, 23, 34, 39, 32, 31, 30, 29, 4, 2], "{strategy}");
        let finals = log.lines().filter(|line| line.starts_with("Final score for thread"));
        let scores: u64 = finals.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum();
        assert_eq!(
            scores + 2 * log.matches("Not matched").count() as u64,
            dealt(&log).iter().sum::<u64>(),
            "{log}"
        );
        assert_eq!(log.matches("(*)").count(), 10);
        assert!(log.rfind("started") < log.find("The dealer"));
    }
}

#[test]
fn the_statement_wording_replaces_three_kinds_of_line() {
    let ran = run("play 2 5 --seed 7 --zero-sleep --wording statement").exits(0);
    let log = ran.says("Dealer is pushing").says("from the queue : scores").says("total :").out;
    assert!(!log.contains("inserted") && !log.contains("popped") && !log.contains("pushed"));
}

#[test]
fn a_quiet_game_prints_only_its_header_and_result() {
    let ran = run("play 3 1k --zero-sleep --quiet").exits(0).says("seed: ");
    let openings: Vec<_> = ran.out.lines().map(|line| &line[..6]).collect();
    assert_eq!(openings, ["Number", "Final ", "Final ", "Final ", "Winner"]);
}

#[test]
fn lines_appear_while_the_game_runs_and_sleepers_hold_nobody_up() {
    let sandbox = Sandbox::new();
    // No sleep ends, so three pops prove that each sleeper has let the next player in.
    let mut command = sandbox.command("play 3 10 --work sleep:1h");
    let mut game = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(game.stdout.take().unwrap()).lines().map(Result::unwrap);
    let pops = lines.filter(|line| line.contains("popped")).take(3).count();
    game.kill().unwrap();
    game.wait().unwrap();
    assert_eq!(pops, 3);
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_ends_the_game_quietly() {
    let ran = Sandbox::new().shell("$0 play 4 1e9 --seed 1 | head -1").exits(0);
    assert_eq!((ran.out.lines().count(), ran.err.as_str()), (1, "seed: 1\n"));
}

#[test]
fn every_command_takes_a_crate_s_real_name() {
    let sandbox = crate::sandbox::Sandbox::new();
    let cells = "-n 2 -t 10 --games 1 --trials 1 --strategy crossbeam/recv,croupier-mpmc,crossbeam-queue";
    sandbox
        .run(&format!("sweep {cells} --baseline croupier_mpmc --allow-reorder SegQueue -o r.json"))
        .exits(0);
    let plan = &sandbox.json("r.json")["plan"];
    let played = ["channel/recv", "croupier/adaptive", "array/adaptive", "seg/adaptive"];
    assert_eq!(plan["strategies"], serde_json::json!(played));
    assert_eq!([&plan["baseline"], &plan["allow_reorder"][0]], ["croupier/adaptive", "seg"]);
    for (args, words) in [
        ("play 2 3 --zero-sleep --strategy parking_lot", "Winner"),
        ("cards 1 --strategy crossbeam-queue", "WIN"),
        ("audit std::sync::mpsc --only one-thread --scenarios 1", "std: no fault"),
        ("report r.json --strategy crossbeam_channel --baseline ArrayQueue", "channel/recv"),
        ("compare r.json r.json --strategy crossbeam-channel", "channel/recv"),
    ] {
        sandbox.run(args).exits(0).says(words);
    }
    #[cfg(unix)]
    sandbox
        .shell(&format!("$0 duel $0 $0 --seed 7 --for 5min -- {cells}"))
        .exits(0)
        .says("channel/recv")
        .says("Seed 7.");
}
