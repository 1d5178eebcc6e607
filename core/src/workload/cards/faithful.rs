//! The card game with its log and its screen, each line written by the thread that acts.

use std::{
    collections::VecDeque,
    io::{ErrorKind, Write},
    sync::Mutex,
};

use super::{
    Card, rank,
    round::{self, Event, Observer},
};
use crate::{
    spec::Seed,
    sync::unpoisoned,
    threads::{Gate, ThreadError, run_table},
    workload::Lanes,
};

type Sink<'a> = &'a mut (dyn Write + Send);

/// Where a watched game is written. The threads share it behind a lock.
struct Outputs<'a> {
    log: Sink<'a>,
    screen: Sink<'a>,
    /// The deck's contents, since a queue offers no peek.
    mirror: VecDeque<Card>,
}

/// Writes one thread's events to the log and the screen.
struct EventWriter<'a, 'b> {
    thread: usize,
    outputs: &'a Mutex<Outputs<'b>>,
}

pub fn play<'a>(
    seed: Seed,
    players: usize,
    rounds: u64,
    lanes: &Lanes,
    log: Sink<'a>,
    screen: Sink<'a>,
) -> Result<(), ThreadError> {
    let outputs = Mutex::new(Outputs { log, screen, mirror: VecDeque::new() });
    let gate = Gate::new(players + 1);
    let part = |thread| {
        let mut ports = lanes.ports(thread);
        let mut writer = EventWriter { thread, outputs: &outputs };
        gate.pass()?;
        match thread {
            0 => round::deal(seed, rounds, &mut ports, &mut writer),
            _ => round::play(thread, &mut ports, &mut writer),
        }
    };
    run_table(players + 1, &part, &|_| {
        gate.close();
        lanes.close();
    })
}

/// Each rank after a space.
fn ranks<'a>(cards: impl IntoIterator<Item = &'a Card>) -> String {
    cards.into_iter().map(|&card| format!(" {}", rank(card))).collect()
}

impl Outputs<'_> {
    fn show(&mut self, lines: &str) -> std::io::Result<()> {
        match self.screen.write_all(lines.as_bytes()).and_then(|()| self.screen.flush()) {
            // The screen's reader has seen enough, but the log is still wanted whole.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            shown => shown,
        }
    }
}

impl Observer for EventWriter<'_, '_> {
    fn see(&mut self, event: Event) -> Result<(), ThreadError> {
        let me = self.thread;
        let outputs = &mut *unpoisoned(self.outputs.lock());
        let Outputs { log, mirror, .. } = outputs;
        match event {
            Event::Shuffled => {
                writeln!(log, "DEALER: shuffle")?;
                // So that a full disk shows before the first card is dealt.
                log.flush()?;
            }
            Event::Dealt { player, card } => {
                writeln!(log, "DEALER: deals {} to PLAYER {player}", rank(card))?
            }
            Event::Stacked { deck } => {
                *mirror = deck.iter().copied().collect();
                writeln!(log, "DECK:{}", ranks(deck))?;
            }
            Event::TurnBegan { held } => writeln!(log, "PLAYER {me}: hand {}", rank(held))?,
            Event::Drew { drawn } => {
                if mirror.pop_front() != Some(drawn) {
                    return Err(ThreadError::Fault(format!(
                        "a pop returned card {drawn}, which was not on top"
                    )));
                }
                writeln!(log, "PLAYER {me}: draws {}", rank(drawn))?;
            }
            Event::Discarded { card, kept } => {
                mirror.push_back(card);
                writeln!(log, "PLAYER {me}: discards {}\nPLAYER {me}: hand {}", rank(card), rank(kept))?;
                writeln!(log, "DECK:{}", ranks(&*mirror))?;
            }
            Event::Won { card } => {
                writeln!(log, "PLAYER {me}: hand{}\nPLAYER {me}: wins", ranks(&[card, card]))?
            }
            Event::Completed { won } => {
                writeln!(log, "PLAYER {me}: round completed")?;
                outputs
                    .show(&format!("Player {me} {}round completed\n", if won { "wins and " } else { "" }))?;
            }
            Event::Collected { hands, deck } => {
                let block = |player| {
                    let hand: Vec<_> =
                        hands.iter().filter(|hand| hand.0 == player).map(|hand| hand.1).collect();
                    format!(
                        "PLAYER {player}:\nHAND{}\nWIN {}\n",
                        ranks(&hand),
                        if hand.len() == 2 { "yes" } else { "no" }
                    )
                };
                let blocks: String = (1..hands.len()).map(block).collect();
                outputs.show(&format!("{blocks}DECK{}\n", ranks(deck)))?;
            }
        }
        Ok(())
    }
}
