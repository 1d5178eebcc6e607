//! Plugged-in queues, sound and broken, through the public API.

use std::{
    collections::VecDeque,
    process::ExitCode,
    rc::Rc,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use croupier::{Harness, Queue, Setup};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items, run_on};

#[derive(Clone, Copy, PartialEq)]
enum Quirk {
    Drops,
    Doubles,
    Invents,
    Stack,
    Swaps,
    Panics,
    Hangs,
    TooSmall,
    WrongLen,
    NoLen,
    FalseAlarms,
    /// Its length is unknown while a call is running.
    ShyLen,
    /// These pass the long run before timing, whose queue is larger than the games' here.
    ChangesInPlay,
    DropsInPlay,
    StallsInPlay,
    PanicsTwiceInPlay,
}

#[derive(Default)]
struct Shared {
    /// The tokens, and how many pushes have been tried.
    state: Mutex<(VecDeque<u32>, u64)>,
    has_stalled: AtomicBool,
    is_wrecked: AtomicBool,
}

struct Quirky {
    shared: Arc<Shared>,
    quirk: Quirk,
    in_play: bool,
    has_panicked: bool,
    pops: u64,
    _not_send: Rc<()>,
}

impl Queue for Quirky {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        let (tokens, pushes) = &mut *self.shared.state.lock().unwrap_or_else(PoisonError::into_inner);
        *pushes += 1;
        match (self.quirk, *pushes) {
            (Quirk::Drops, n) if n % 100_000 == 0 => {}
            (Quirk::Doubles, 70_000) => tokens.extend([token, token]),
            (Quirk::Invents, 70_000) => tokens.push_back(token ^ 1 << 20),
            (Quirk::Stack, _) => tokens.push_front(token),
            (Quirk::Swaps, n) if n % 1_000 == 0 || self.in_play => {
                tokens.insert(tokens.len().saturating_sub(1), token)
            }
            (Quirk::Panics, 70_000) => panic!("out of cheese"),
            (Quirk::TooSmall, _) if tokens.len() == 32 => return Err(token),
            (Quirk::FalseAlarms, n) if n % 7 == 0 => return Err(token),
            (Quirk::ChangesInPlay, 50) if self.in_play => {
                tokens.push_back(token & !63 | ((token & 63) % 40 + 1))
            }
            (Quirk::PanicsTwiceInPlay, 50) if self.in_play => {
                self.has_panicked = true;
                panic!("first")
            }
            (Quirk::DropsInPlay, 50) if self.in_play => {}
            // Only the trial gets this far: its warm-up is cut short.
            (Quirk::StallsInPlay, 3_000..)
                if self.in_play && !self.shared.has_stalled.swap(true, Relaxed) =>
            {
                thread::sleep(Duration::from_millis(200));
                tokens.push_back(token);
            }
            _ => tokens.push_back(token),
        }
        Ok(())
    }

    fn try_pop(&mut self) -> Option<u32> {
        self.pops += 1;
        match self.quirk {
            Quirk::Hangs if self.pops == 1_000 => loop {
                thread::park();
            },
            Quirk::FalseAlarms if self.pops.is_multiple_of(5) => None,
            _ => self.shared.state.lock().unwrap_or_else(PoisonError::into_inner).0.pop_front(),
        }
    }

    fn len(&self) -> Option<usize> {
        if self.quirk == Quirk::ShyLen {
            return self.shared.state.try_lock().ok().map(|state| state.0.len());
        }
        let len = self.shared.state.lock().unwrap_or_else(PoisonError::into_inner).0.len();
        (self.quirk != Quirk::NoLen).then_some(if self.quirk == Quirk::WrongLen { len / 2 } else { len })
    }
}

impl Drop for Quirky {
    fn drop(&mut self) {
        // The others panic only after this one is dropped. One that left sooner, at the end of a warm-up, could
        // rightly be reported before the first panic had unwound. Relaxed: the flag carries no data.
        let is_wrecked = self.shared.is_wrecked.fetch_or(self.has_panicked, Relaxed);
        assert!(!is_wrecked && !self.has_panicked, "second");
    }
}

fn harness(name: &str, quirk: Quirk) -> Harness {
    Harness::new().queue(name, move |setup: &Setup| {
        let (shared, in_play) = (Arc::<Shared>::default(), setup.capacity < 10);
        move |_thread: usize| Quirky {
            shared: shared.clone(),
            quirk,
            in_play,
            has_panicked: false,
            pops: 0,
            _not_send: Rc::new(()),
        }
    })
}

/// The cells of the saved report.
#[track_caller]
fn sweep(quirk: Quirk, options: &str, exit: u8) -> Vec<Value> {
    let sandbox = Sandbox::new();
    let path = sandbox.path("r.json");
    let fixed = ["sweep", "-n", "2", "--trials", "1", "--games", "1", "-o", path.to_str().unwrap()];
    let code = harness("mine", quirk).run(fixed.into_iter().chain(options.split(' ')).chain(["--bench"]));
    let report = sandbox.json("r.json");
    assert_eq!(code, ExitCode::from(exit), "{report}");
    items(&report["cells"]).to_vec()
}

#[track_caller]
fn assert_caught(quirk: Quirk, status: &str, words: &str) {
    let [mine, other] = &sweep(quirk, "-t 100 --strategy mine,mutex/condvar", 1)[..] else {
        panic!("both cells are saved")
    };
    assert!(mine["status"] == status && mine["reason"].as_str().unwrap().contains(words), "{mine}");
    assert!(mine["moves_per_second"].is_null() && other["status"] == "ok");
}

#[test]
fn the_audit_names_a_lost_token() {
    assert_caught(Quirk::Drops, "failed-audit", "was sent and never received");
}

#[test]
fn the_audit_names_a_doubled_or_invented_token() {
    assert_caught(Quirk::Doubles, "failed-audit", "an item is received twice");
    assert_caught(Quirk::Invents, "failed-audit", "an item is invented");
}

#[test]
fn the_audit_names_a_stack_and_a_rare_swap() {
    assert_caught(Quirk::Stack, "failed-audit", "items are reordered");
    assert_caught(Quirk::Swaps, "failed-audit", "--allow-reorder mine");
}

#[test]
fn the_audit_names_a_panic_and_a_wrong_length() {
    assert_caught(Quirk::Panics, "failed-audit", "out of cheese");
    assert_caught(Quirk::WrongLen, "failed-audit", "len was 0 with 1 queued");
}

#[test]
fn the_audit_names_a_queue_that_is_too_small() {
    assert_caught(Quirk::TooSmall, "failed-audit", "less room than was asked for");
}

#[test]
fn nothing_is_timed_after_a_call_that_never_returns() {
    let [mine] = &sweep(Quirk::Hangs, "-t 100 --strategy mutex/condvar,mine", 1)[..] else {
        panic!("only the failure is saved")
    };
    let reason = mine["reason"].as_str().unwrap();
    assert!(
        mine["status"] == "failed-audit"
            && reason.contains("try_pop(), until it succeeds -> has not returned")
            && reason.contains("never returns"),
        "{mine}"
    );
}

#[test]
fn faults_that_only_play_shows_are_caught_there() {
    assert_caught(Quirk::ChangesInPlay, "failed-audit", "the ledger is out");
    assert_caught(Quirk::DropsInPlay, "stalled", "game seed");
    assert_caught(Quirk::PanicsTwiceInPlay, "failed-audit", "the queue panicked: first");
}

#[test]
fn a_stall_names_the_seed_of_the_table_that_stalled() {
    let reason = |losing: usize| {
        let opened = std::sync::atomic::AtomicUsize::new(0);
        let sandbox = Sandbox::new();
        let path = sandbox.path("r.json");
        // Of two tables, only the one given loses a number.
        let harness = Harness::new().queue("mine", move |setup: &Setup| {
            let in_play = setup.capacity < 10 && opened.fetch_add(1, Relaxed) % 2 == losing;
            let shared = Arc::<Shared>::default();
            move |_| Quirky {
                shared: shared.clone(),
                quirk: Quirk::DropsInPlay,
                in_play,
                has_panicked: false,
                pops: 0,
                _not_send: Rc::new(()),
            }
        });
        let options = "sweep -n 2 -t 100 --tables 2 --games 2 --trials 1 --seed 1 --strategy mine/park -o";
        assert_eq!(harness.run(options.split(' ').chain(path.to_str())), ExitCode::from(1));
        sandbox.json("r.json")["cells"][0]["reason"].clone()
    };
    let (first, second) = thread::scope(|scope| {
        let first = scope.spawn(|| reason(0));
        let second = reason(1);
        (first.join().unwrap(), second)
    });
    assert_ne!(first, second);
}

#[test]
fn a_relaxed_queue_is_measured_and_labelled_in_both_games() {
    // With a stack for a deck, the same three cards could go round for ever.
    for (game, quirk) in [("numbers", Quirk::Stack), ("cards", Quirk::Swaps)] {
        let cells = sweep(quirk, &format!("-t 100 --game {game} --strategy mine --allow-reorder mine"), 0);
        assert!(items(&cells[0]["labels"]).contains(&json!("reorders")));
    }
}

#[test]
fn false_alarms_and_a_missing_length_lose_nothing() {
    for (quirk, counted) in [(Quirk::FalseAlarms, false), (Quirk::ShyLen, false), (Quirk::NoLen, true)] {
        for cell in sweep(quirk, "-t 300 --strategy mine/park,mine/adaptive,mine/yield", 0) {
            assert_eq!(items(&cell["labels"]).contains(&json!("counted")), counted);
        }
    }
}

#[test]
fn a_plugged_in_queue_joins_the_default_sweep() {
    assert_eq!(sweep(Quirk::NoLen, "-t 10", 0)[5]["strategy"], "mine/adaptive");
}

#[test]
fn a_stall_is_charged_to_every_number_behind_it() {
    let cells = sweep(Quirk::StallsInPlay, "-t 1k --rate 1k --strategy mine", 0);
    let latency = &cells[0]["latency_ns"]["end_to_end"];
    let late = items(&latency["buckets"]).iter().filter(|bucket| bucket[0].as_u64() >= Some(100_000_000));
    // 200 numbers fall due during the stall, and half of them 100 ms or more before it ends.
    assert!(late.map(|bucket| bucket[1].as_u64().unwrap()).sum::<u64>() >= 99, "{latency}");
    assert_eq!(latency["samples"], 1_000);
}

#[test]
fn a_rate_that_cannot_be_reached_is_labelled() {
    let ran = crate::sandbox::run("sweep -n 2 -t 1k --trials 1 --games 1 --rate 1e9 --strategy array -o -")
        .exits(0);
    assert!(items(&ran.json()["cells"][0]["labels"]).contains(&json!("saturated")));
    ran.says("offered 1.00G numbers/s, reached").says("cannot keep up");
}

#[test]
fn a_game_that_people_watch_audits_a_plugged_in_queue_first() {
    run_on(harness("mine", Quirk::Doubles), ["play", "2", "5", "--strategy", "mine"])
        .exits(1)
        .says("the game failed its audit: an item is received twice");
}

#[test]
fn a_taken_or_unusable_name_is_an_error() {
    for (names, cause) in
        [(&["array", "all"][..], "is taken"), (&["", "a/b", "a,b", "a\n"], "cannot name a queue")]
    {
        for name in names {
            run_on(harness(name, Quirk::NoLen), ["strategies"]).exits(2).says(cause);
        }
    }
}
