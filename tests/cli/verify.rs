//! `verify` on card logs as other programs word them, and on many logs at once.

use crate::sandbox::{Ran, Sandbox};

const ROUND: &str = "PLAYER 1: hand 4\nPLAYER 1: draws 4\nPLAYER 1: wins\n";
const REPORTS: &str = "PLAYER 1: round completed\nPLAYER 2: round completed\nPLAYER 3: round completed\n";

fn verify(options: &str, log: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log);
    sandbox.run(&format!("verify {options} a.log"))
}

/// The pack in order, less `held`.
fn deck(held: &[usize]) -> String {
    let copies = |rank| 4 - held.iter().filter(|&&card| card == rank).count();
    (1..=13).map(|rank| format!(" {rank}").repeat(copies(rank))).collect()
}

#[test]
fn ranks_in_words_and_remarks_are_judged() {
    let log = "DEALER: cards are shuffled\nPLAYER 1: hand = Nine\nPLAYER 1: draws Jack\n\
               PLAYER 1: no match\nPLAYER 1: discards Three\n";
    verify("", log)
        .exits(1)
        .says("a.log:5: illegal: a player discards one of its two cards: expected 9 or 11");
    verify("", &log.replace("Jack", "Nine")).exits(1).says("a.log:4: illegal: two equal ranks win");
}

#[test]
fn a_screen_is_judged() {
    verify("", "PLAYER 1:\nHAND 4 9\nWIN yes\n").exits(1).says("a.log:3: illegal: only two equal ranks");
    verify("", "PLAYER 1:\nHAND 4 9\nWIN no\n").exits(2).says("without its draws");
    let screen = format!(
        "Player 2 wins and round completed\nPlayer 1 round completed\nPlayer 3 round completed\n\
         PLAYER 1:\nHAND 5\nWIN no\nPLAYER 2:\nHAND 3 3\nWIN yes\nPLAYER 3:\nHAND 9\nWIN no\nDECK{}\n",
        deck(&[5, 3, 3, 9])
    );
    verify("--strict --rounds 1 --players 3", &screen).exits(0).says("1 round, 3 players; winners 2");
    verify("--players 4", &screen).exits(1).says("expected 4 players, found 3");
    verify("--rounds 1", &screen.repeat(2)).exits(1).says("a.log:14: illegal");
    for (right, wrong, words) in [
        ("HAND 9", "HAND 8", "a.log:13: illegal: a deck has four cards of each rank"),
        ("HAND 9", "HAND 9 8", "a.log:12: illegal: only the winner ends with two"),
        ("9\nWIN no", "9 9\nWIN yes", "a.log:12: illegal: a round has one winner"),
        ("WIN yes", "WIN no", "a.log:9: illegal: two equal ranks win"),
        ("DECK 1", "DECK", "expected a deck of 48, found 47"),
        ("Player 3 round completed\n", "", "expected a report from player 3"),
    ] {
        verify("", &screen.replace(right, wrong)).exits(1).says(words);
    }
}

#[test]
fn a_draw_after_the_win_is_illegal_with_no_shuffle_line_too() {
    let won = format!("{ROUND}DECK (48):{}\n", deck(&[4, 4, 7, 9]));
    let goes_on = "PLAYER 2: hand 7\nPLAYER 2: draws 1\nPLAYER 2: discards 1\n";
    verify("", &format!("{won}{goes_on}")).exits(1).says("a.log:6: illegal: a win ends the round");
    verify("", &format!("{won}{REPORTS}{goes_on}")).exits(1).says("a.log:9: illegal: a win ends the round");
    verify("", &format!("{won}{REPORTS}")).exits(0);
    verify("", &won.replace("(48)", "(49)"))
        .exits(1)
        .says("a.log:4: illegal: a deck is as long as its label");
}

#[test]
fn a_log_that_exits_the_round_after_every_turn_is_judged_by_its_play() {
    let log = "Dealer turn\nDEALER: shuffle\nPlayer 1's turn\nPLAYER 1: hand 2\nPLAYER 1: draws 6\n\
               PLAYER 1: discards 2\nPLAYER 1: exits round\nPlayer 2's turn\nPLAYER 2: hand 8\n\
               PLAYER 2: draws 8\nPLAYER 2: wins\nPLAYER 2: exits round\n";
    verify("", log).exits(0).says("winners 2 (the log leaves out the players' reports)");
    verify("--strict", log).exits(1).says("expected player 1 to report");
    verify("", &log.replace("draws 8", "draws 7")).exits(1).says("a.log:11: illegal");
    verify("", &log.replace("1: exits", "3: exits")).exits(1).says("a.log:7: illegal");
}

#[test]
fn after_a_line_that_is_not_understood_only_the_impossible_has_a_verdict() {
    for unknown in ["PLAYER 1: palms a card", "Ann draws Queen", "Player two peeks", "P2 hides 5"] {
        verify("", &format!("{unknown}\n{ROUND}{REPORTS}")).exits(2).says("a.log:1: not understood");
    }
    for (impossible, words) in [
        ("PLAYER 2: discards 77".into(), "a.log:2: illegal: a deck has 13 ranks"),
        ("PLAYER 2: hand 1 2 3".into(), "a.log:2: illegal: a hand holds"),
        ("DECK: 3 3 3 3 3".into(), "a.log:2: illegal: a deck has four"),
        (format!("DECK:{} 1", deck(&[])), "a.log:2: illegal: a deck has 52"),
        (format!("PLAYER 2: hand 9\nDECK:{}", deck(&[1, 2, 3])), "a.log:3: illegal: a deck has four"),
    ] {
        verify("", &format!("PLAYER 1: palms a card\n{impossible}\n")).exits(1).says(words);
    }
    let returned = format!("PLAYER 2: hand 9\nPLAYER 2: swaps it\nDECK:{}\n", deck(&[1, 2, 3]));
    verify("", &returned).exits(2).says("not understood");
    verify("", "20 21 22 23 24 25 26 27 28 29\n").exits(2).says("not understood");
}

#[test]
fn many_logs_get_a_line_each_and_the_highest_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.write("good", format!("{ROUND}{REPORTS}"));
    sandbox.write("bad", ROUND.replace("hand 4", "hand 5"));
    sandbox.write("odd", "PLAYER 1: sings\n");
    sandbox.run("verify good good").exits(0);
    sandbox.run("verify bad good").exits(1);
    let ran = sandbox.run("verify absent odd bad good").exits(2);
    let starts = ["cannot open absent", "odd:1: not understood", "bad:3: illegal", "good: legal"];
    assert_eq!(ran.out.lines().count(), starts.len());
    assert!(ran.out.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{ran:?}");
    let alone = sandbox.run("verify odd").exits(2);
    assert!(alone.out.is_empty() && alone.err.starts_with("error: odd:1"), "{alone:?}");
}

#[test]
fn rounds_players_and_reports_can_be_required() {
    let sandbox = Sandbox::new();
    sandbox.run("cards 1").exits(0);
    let log = sandbox.read("cards.log");
    verify("--rounds 3 --players 3 --strict", &log).exits(0);
    verify("--rounds 4", &log).exits(1).says("cut short: expected round 4 of 4");
    verify("--rounds 2", &log).exits(1).says("expected 2 rounds, found round 3");
    verify("--players 2", &log).exits(1).says("expected player 1 to 2, found player 3");
    verify("--players 4", &log).exits(1).says("expected a deck of 48, found 49");
    verify("--players 60", &log).exits(1).says("a deck serves 51 at most");
    let unreported: String = log.split_inclusive('\n').filter(|line| !line.contains("completed")).collect();
    verify("", &unreported).exits(0);
    verify("--strict", &unreported).exits(1).says("illegal: every player reports");

    let numbers = sandbox.run("play 4 3 --zero-sleep").exits(0).out;
    verify("--players 4 --rounds 1", &numbers).exits(0);
    verify("--players 3", &numbers).exits(1).says("a.log:1: illegal: as many play as --players says");
    verify("--rounds 2", &numbers).exits(1).says("expected game 2 of 2");
}
