//! Tests that legal logs pass in their many forms, and that each kind of wrong one fails at its own line.

use proptest::prelude::*;

use super::{ExpectedGame, LogError, LogErrorKind};
use crate::{
    catalog::Catalog,
    spec::{Seed, Work},
    workload::{
        Case, Lanes, cards,
        numbers::{faithful, wording::Wording},
    },
};

/// N = 3, written out so that each line's number is known.
const NUMBERS: &str = "\
Number of threads : 3 | Number of objects : 2
Thread 0 started
The dealer inserted : 5
( 5 )
The dealer inserted : 2
( 5 2 )
Thread 1 (1, 2) popped x = 5 (2). Matched. Need to push 3/5 * x back on queue
( 2 )
Thread 0 (0, 1) popped x = 2 (2). Final bonus for object : no need to push back.
( )
Thread 1 score : 2 total : 2
Thread 1 pushed 3 to back of the queue
( 3 )
Thread 0 score : 2 total : 2 (*)
Thread 2 (2, 0) popped x = 3 (0). Final bonus for object : no need to push back.
( )
Thread 2 score : 3 total : 3 (*)
Final score for thread 0 : 2
Final score for thread 1 : 2
Final score for thread 2 : 3
Winner : thread 2 with 3
";

fn lanes(strategy: &str, game: &str, players: usize) -> Lanes {
    let case = Case::new(game.parse().unwrap(), players, 1);
    Catalog::built_in().find(strategy).unwrap().fit(&case).unwrap().unwrap().open(&case).unwrap()
}

pub fn verify(log: &[u8]) -> Result<String, LogError> {
    super::verify(log, ExpectedGame::default())
}

fn tournament(entrants: &[&str], wording: Wording, strategy: &str, players: usize, seed: u64) -> String {
    let options = faithful::Options {
        players,
        numbers: 1 + seed % 30,
        seed: Seed(seed),
        work: Work::None,
        wording: Some(wording),
    };
    let lanes = lanes(strategy, "numbers", players);
    let mut log = Vec::new();
    faithful::play(&options, entrants, &lanes, &mut log).unwrap();
    String::from_utf8(log).unwrap()
}

fn card_game(seed: u64, players: usize, rounds: u64) -> String {
    card_outputs(seed, players, rounds).0
}

/// The log and the screen.
pub fn card_outputs(seed: u64, players: usize, rounds: u64) -> (String, String) {
    let lanes = lanes("mutex/park", "cards", players);
    let mut log = Vec::new();
    let mut screen = Vec::new();
    cards::faithful::play(Seed(seed), players, rounds, &lanes, &mut log, &mut screen).unwrap();
    (String::from_utf8(log).unwrap(), String::from_utf8(screen).unwrap())
}

fn without(log: &str, words: &[&str]) -> String {
    log.split_inclusive('\n').filter(|line| !words.iter().any(|word| line.contains(word))).collect()
}

/// `log` with line `number` replaced.
fn edited(log: &str, number: usize, text: &str) -> String {
    (1..).zip(log.lines()).map(|(at, line)| format!("{}\n", if at == number { text } else { line })).collect()
}

fn find<'a>(log: &'a str, words: &str) -> (usize, &'a str) {
    (1..).zip(log.lines()).find(|(_, line)| line.contains(words)).unwrap()
}

#[track_caller]
fn assert_refused(log: &str, line: usize, words: &str) {
    let LogError { line: found, kind } = verify(log.as_bytes()).unwrap_err();
    assert!(found == line as u64 && kind.to_string().contains(words), "{found}: {kind}");
}

#[test]
fn our_own_number_games_and_tournaments_are_legal() {
    let names =
        ["Ann", "B (thread 0), C", "Ann", "x) : 5 (tie with thread 1)", "李", "Thread 1 started", "-7"];
    let mut strategies = Catalog::built_in().strategies;
    strategies.retain(|strategy| strategy.fit(&Case::new("numbers".parse().unwrap(), 2, 1)).unwrap().is_ok());
    for (seed, strategy) in (0..).zip(strategies) {
        for (players, wording) in [(2, Wording::Sample), (5, Wording::Statement)] {
            let log = tournament(&names, wording, &strategy.name, players, seed);
            let facts = verify(log.as_bytes()).unwrap_or_else(|error| panic!("{error:?}\n{log}"));
            assert!(facts.starts_with(&format!("a tournament of {} games", 8 - players)));
        }
    }
    for seed in 0..60 {
        let log = tournament(&[], Wording::Sample, "array", 2 + seed as usize, seed);
        assert!(verify(log.as_bytes()).is_ok(), "{log}");
    }
}

#[test]
fn a_number_log_may_differ_in_ways_that_the_rules_allow() {
    let torn = edited(&edited(NUMBERS, 14, "3 )"), 13, "( Thread 0 score : 2 total : 2 (*)");
    let banners = format!("=== CS 101, 2026-01-05 ===\n{NUMBERS}(done)\n");
    let coloured = NUMBERS.replace("Thread", "\x1b[1;32mThread").replace(" : ", "\x1b[0m:");
    for log in
        [NUMBERS.to_uppercase(), without(NUMBERS, &["( ", "Winner", "started"]), torn, banners, coloured]
    {
        assert_eq!(
            verify(log.as_bytes()).unwrap(),
            "a number game, N = 3, T = 2, 3 moves; scores 2, 2, 3",
            "{log}"
        );
    }
}

#[test]
fn each_wrong_number_log_fails_at_its_line() {
    let pop = |seat: u8, x: u8| format!("Thread {seat} pop {x} from the queue : scores {x}, nothing to push");
    for (line, text, words) in [
        (11, "Thread 1 score : 3 total : 3", "expected 2 for 5, found 3"),
        (11, "Thread 1 score : 2 total : 4", "sum of the scores"),
        (7, &pop(1, 2), "front number: expected 5, found 2"),
        (7, &pop(1, 5), "decide the score"),
        (
            7,
            "Thread 0 (0, 1) popped x = 5 (2). Matched. Need to push 3/5 * x back on queue",
            "expected a miss",
        ),
        (9, &pop(1, 2), "one number at a time"),
        (9, &pop(3, 2), "thread 0 to 2"),
        (6, "( 5 )", "expected ( 5 2 ), found ( 5 )"),
        (6, "( 5 2 2 )", "found ( 5 2 2 )"),
        (12, "Thread 1 pushed 4 to back of the queue", "expected a push of 3"),
        (13, "Thread 1 pushed 3 to back of the queue", "expected no push"),
        (3, "The dealer inserted : 41", "1 to 40"),
        (3, "The dealer inserted : -5", "1 to 40"),
        (10, "The dealer inserted : 1", "T numbers"),
        (11, "Final score for thread 0 : 2", "a push by thread 1"),
        (19, "Final score for thread 1 : 3", "expected 2, found 3"),
        (21, "Winner : thread 1 with 2", "highest total"),
        (21, "Winner : thread 2 with 3 (tie with thread 0)", "equal totals"),
        (12, "Thread 1 shoved 3 back", "not understood"),
        (12, "Thraed 1 pushed 3 to back of the queue", "not understood"),
    ] {
        assert_refused(&edited(NUMBERS, line, text), line, words);
    }
    let crowded =
        format!("Number of threads : 2 | Number of objects : 9\n{}", "The dealer inserted : 7\n".repeat(4));
    assert_refused(&crowded, 5, "expected 2 or fewer queued, found 3");
}

#[test]
fn the_wrong_player_leaving_a_tournament_fails_at_the_next_game() {
    let log = tournament(&["A", "B", "C"], Wording::Sample, "array", 2, 5);
    let (line, text) = find(&log, "Game 2");
    let wrong =
        if text.contains("A (") { "C (thread 0), B (thread 1)" } else { "A (thread 0), C (thread 1)" };
    assert_refused(&edited(&log, line, &format!("Game 2 players : {wrong}")), line, "the winner leaves");
}

#[test]
fn a_log_cut_anywhere_before_its_end_is_not_legal() {
    let numbers = without(NUMBERS, &["Winner"]);
    for log in [numbers, card_game(3, 3, 1)] {
        // `round complete` is a whole report too.
        for end in log.find('\n').unwrap()..log.trim_end().trim_end_matches('d').len() {
            let kind = verify(&log.as_bytes()[..end]).unwrap_err().kind;
            assert!(!matches!(kind, LogErrorKind::NotUnderstood(_)), "{kind}: {}", &log[..end]);
        }
    }
}

fn with_ranks(log: &str, spell: impl Fn(i64) -> String) -> String {
    let line = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        let word = |at: usize| match words[at].parse() {
            Ok(rank) if words[at - 1] != "PLAYER" => spell(rank),
            _ => words[at].into(),
        };
        (0..words.len()).map(word).collect::<Vec<_>>().join(" ") + "\n"
    };
    log.lines().map(line).collect()
}

#[test]
fn card_games_are_legal_at_every_size_and_in_ordinary_wordings() {
    for seed in 0..50 {
        let log = card_game(seed, 2 + seed as usize, 4);
        for log in [without(&log, &["deals"]), without(&log, &["DECK"]), log] {
            assert!(verify(log.as_bytes()).is_ok(), "{:?}\n{log}", verify(log.as_bytes()));
        }
        let log = card_game(seed, 3, 3);
        let facts = verify(log.as_bytes()).unwrap();
        for other in [
            with_ranks(&log, |rank| format!("{},", rank - 1)).to_lowercase(),
            with_ranks(&log, |rank| (rank + 1).to_string()).replace("round completed", "exits round"),
            with_ranks(&log, |rank| {
                "A 2 3 4 5 6 7 8 9 10 J Q K".split(' ').nth(rank as usize - 1).unwrap().into()
            }),
            without(&log, &["hand", "deals"])
                .replace("DECK:", "")
                .replace("DEALER: shuffle", "-- Round --\n<DEALER : shuffle>"),
            without(&log, &["hand", "deals", "DECK"]),
        ] {
            assert_eq!(verify(other.as_bytes()), Ok(facts.clone()), "{other}");
        }
    }
}

#[test]
fn our_own_card_screens_are_legal() {
    for seed in 0..50 {
        let (log, screen) = card_outputs(seed, 2 + seed as usize, 4);
        let winners = verify(log.as_bytes()).unwrap().split_once("; ").unwrap().1.to_owned();
        let facts = format!("the screen of a card game of 4 rounds, {} players; {winners}", 2 + seed);
        assert_eq!(verify(screen.as_bytes()), Ok(facts.clone()), "{screen}");
        assert!(verify(without(&screen, &["completed"]).as_bytes()).unwrap().starts_with(&facts));
    }
}

#[test]
fn a_card_game_has_the_same_facts_however_it_is_told() {
    const RANKS: &str = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King";
    for seed in 0..25 {
        let log = card_game(seed, 3, 3);
        let facts = verify(log.as_bytes()).unwrap();
        let in_words = with_ranks(&log, |rank| RANKS.split(' ').nth(rank as usize - 1).unwrap().into());
        let each_line = |log: &str, edit: fn(&str) -> String| log.lines().map(edit).collect::<String>();
        for other in [
            in_words.replace("shuffle", "cards are shuffled").replace("hand", "hand ="),
            in_words.replace(": draws", " has drawn a").replace(": hand", "'s hand is now"),
            with_ranks(&log, |rank| format!("{rank} of Clubs,")).replace("PLAYER ", "P"),
            with_ranks(&log, |rank| format!("{rank}H")).replace(": wins", " found a pair!"),
            log.replace("DECK:", "DECK (49):"),
            log.replace("DECK:", "Deck has 49 cards:"),
            log.replace("DECK:", "Deck size: 49\n"),
            log.replace("\nPLAYER", "\n[12:00:01] PLAYER"),
            log.replace(": hand", ":\nHAND").replace(": wins", ":\nWIN yes"),
            without(&log, &["shuffle"]),
            without(&log, &["DEALER"]),
            without(&log, &["deals", "DECK"]).replace("DEALER: shuffle", ""),
            each_line(&log.replace("round completed", "exits round"), |line| {
                match line.split_once(": discards") {
                    Some((who, _)) => {
                        format!("{who}: no match\n{line}\n{who}: exits round\n{who}'s turn ends\n")
                    }
                    None => format!("{line}\nDealer turn\n"),
                }
            }),
        ] {
            assert_eq!(verify(other.as_bytes()), Ok(facts.clone()), "{other}");
        }
    }
}

#[test]
fn a_deck_shown_whole_is_dealt_from_the_top() {
    let log = card_game(3, 3, 1);
    let dealt: Vec<_> = log.lines().skip(1).take(3).map(|line| line.split(' ').nth(2).unwrap()).collect();
    let whole = without(&log, &["deals"]).replacen("DECK:", &format!("DECK: {}", dealt.join(" ")), 1);
    assert_eq!(verify(whole.as_bytes()), verify(log.as_bytes()));
}

#[test]
fn each_wrong_card_log_fails_at_its_line() {
    let log = card_game(3, 3, 2);
    let last_rank = |words| find(&log, words).1.rsplit(' ').next().unwrap().parse::<i64>().unwrap();
    let held = last_rank("hand");
    let drawn = last_rank("draws");
    let other = (1..).find(|rank| ![held, drawn, last_rank("DECK")].contains(rank)).unwrap();
    let deck = find(&log, "DECK").1.rsplit_once(' ').unwrap().0;
    for (at, text, words) in [
        ("1: draws", format!("PLAYER 2: draws {drawn}"), "player r starts round r"),
        ("2: draws", format!("PLAYER 3: draws {}", last_rank("2: draws")), "seat order"),
        ("1: draws", format!("PLAYER 1: draws {other}"), "top card"),
        ("1: hand", format!("PLAYER 1: hand {other}"), "a hand holds"),
        ("discards", format!("PLAYER 1: discards {other}"), "one of its two cards"),
        ("discards", "PLAYER 1: wins".into(), "only two equal ranks"),
        ("discards", "PLAYER 2: round completed".into(), "until it is won"),
        ("discards", "DEALER: shuffle".into(), "until it is won"),
        ("DECK", format!("{deck} {other}"), "a fifth"),
        ("DECK", format!("{deck} 0"), "13 ranks"),
        ("DECK", deck.into(), "expected a deck of 49, found 48"),
        ("wins", find(&log, "wins").1.replace("wins", "discards 1"), "two equal ranks win"),
        ("completed", "DEALER: shuffle".into(), "every player reports"),
        ("discards", "PLAYER 1: throws away a card".into(), "not understood"),
    ] {
        let line = find(&log, at).0;
        let log = edited(&log, line, &text);
        let log = if at == "completed" { edited(&edited(&log, line + 1, ""), line + 2, "") } else { log };
        assert_refused(&log, line, words);
    }
}

proptest! {
    #![proptest_config(crate::seeded_cases(3_000))]

    /// Mangled real logs reach far deeper than random bytes do.
    #[test]
    fn no_bytes_make_the_reader_panic(
        which in 0..6usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40usize, prop_oneof![
            prop::collection::vec(any::<u8>(), 0..6),
            "[-0-9 ():\né]{0,4}|-?9{20}".prop_map(String::into_bytes),
        ]), 1..4),
    ) {
        static LOGS: std::sync::LazyLock<[String; 6]> = std::sync::LazyLock::new(|| {
            let named = NUMBERS.replace("Thread 0 started", "Game 1 players : A (thread 0), A (thread 1), A (thread 2)");
            let named = (0..3).fold(named, |log, seat| log.replace(&format!("thread {seat} :"), &format!("thread {seat} (A) :")));
            [String::new(), named, card_game(3, 3, 2), without(&card_game(4, 3, 2), &["deals", "hand", "DECK"]),
                without(&card_game(5, 3, 3), &["DEALER"]), card_outputs(3, 3, 2).1]
        });
        let mut bytes = LOGS[which].clone().into_bytes();
        for (place, removed, inserted) in edits {
            let start = place.index(bytes.len() + 1);
            let removed = if removed < 30 { removed % 3 } else { removed };
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        if let Err(error) = verify(&bytes[..]) {
            prop_assert!((1..=bytes.len() as u64 + 1).contains(&error.line));
        }
    }
}
