//! Replays a game's log, ours or another program's, a line at a time.

mod card_limits;
mod card_lines;
mod card_pack;
mod card_play;
mod card_recap;
mod card_screen;
mod card_words;
mod cards;
mod number_game;
mod number_lines;
mod numbers;
#[cfg(test)]
mod tests;
mod words;

use std::{fmt, io::Read};

use words::Words;

use crate::{
    spec::limits::LOG_LINE_BYTES,
    text::{LineError, Lines, counted, excerpt},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Objection {
    pub line: u64,
    pub flaw: Flaw,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    Illegal { rule: &'static str, expected: String, found: String },
    CutShort { expected: String },
    NotUnderstood(String),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Flaw::Illegal { rule, expected, found } => {
                write!(f, "illegal: {rule}: expected {expected}, found {found}")
            }
            Flaw::CutShort { expected } => {
                write!(f, "cut short: expected {expected}, found the end of the log")
            }
            Flaw::NotUnderstood(why) => write!(f, "not understood: {why}"),
        }
    }
}

/// Objects unless `holds`. The two texts are formatted only then.
macro_rules! require {
    ($holds:expr, $rule:expr, $expected:literal, $found:literal) => {
        if !$holds {
            return Err($crate::verify::Flaw::Illegal {
                rule: $rule,
                expected: format!($expected),
                found: format!($found),
            });
        }
    };
}
use require;

/// The first few of a series that may be too long to keep.
#[derive(Default)]
struct FirstFew {
    shown: Vec<String>,
    count: u64,
}

impl FirstFew {
    /// Whether the item at `index` is `item`, if it was kept.
    fn is_at(&self, index: usize, item: impl ToString) -> Option<bool> {
        Some(*self.shown.get(index)? == item.to_string())
    }

    fn push(&mut self, item: impl ToString) {
        self.count += 1;
        if self.shown.len() < 16 {
            self.shown.push(item.to_string());
        }
    }
}

impl fmt::Display for FirstFew {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.shown.join(", "),
            if self.count > self.shown.len() as u64 { ", ..." } else { "" }
        )
    }
}

fn spaced<'a>(values: impl IntoIterator<Item = &'a i64>) -> String {
    values.into_iter().take(64).map(i64::to_string).collect::<Vec<_>>().join(" ")
}

/// What the game was meant to be, which a log does not say of itself.
#[derive(Clone, Copy, Default)]
pub struct Expected {
    /// A card game's rounds, or a tournament's games.
    pub rounds: Option<u64>,
    pub players: Option<usize>,
    /// Every card player must report every round completed.
    pub strict: bool,
}

impl Expected {
    fn may_begin(&self, round: u64, noun: &str) -> Result<(), Flaw> {
        let Some(rounds) = self.rounds.filter(|&rounds| round > rounds) else { return Ok(()) };
        let (expected, found) = (counted(rounds, noun), format!("{noun} {round}"));
        Err(Flaw::Illegal { rule: "play is as long as --rounds says", expected, found })
    }

    fn all_played(&self, played: u64, noun: &str) -> Result<(), Flaw> {
        let Some(rounds) = self.rounds.filter(|&rounds| played < rounds) else { return Ok(()) };
        Err(Flaw::CutShort { expected: format!("{noun} {} of {rounds}", played + 1) })
    }

    fn seats(&self, found: i64) -> Result<(), Flaw> {
        let players = self.players.map_or(found, |players| players as i64);
        require!(found == players, "as many play as --players says", "{players} players", "{found}");
        Ok(())
    }
}

/// The facts of a legal log, or its first flaw.
pub fn verify(source: impl Read, expected: Expected) -> Result<String, Objection> {
    let not_understood =
        |line: u64, why: String| Objection { line: line.max(1), flaw: Flaw::NotUnderstood(why) };
    let mut lines =
        Lines::new(source, LOG_LINE_BYTES).map_err(|error| not_understood(1, error.to_string()))?;
    // The first line that either referee knows settles which game this is.
    let (mut numbers, mut cards) = (numbers::Log::new(expected), cards::Log::new(expected));
    let mut words = Words::default();
    loop {
        let line = match lines.next() {
            Ok(Some(line)) => line,
            Ok(None) => break,
            Err(error) => {
                let why = match error {
                    LineError::Io(error) => error.to_string(),
                    LineError::Binary => "this is a binary file, not a log".into(),
                    LineError::TooLong => "the line is over the limit of 1 MiB".into(),
                };
                return Err(not_understood(lines.number, why));
            }
        };
        let text = words::without_colours(&line.text);
        let at_line = |flaw| Objection { line: line.number, flaw };
        if !cards.has_begun() {
            let known = numbers.read(&text, &mut words);
            if let Some(unread) = cards.unread.take_if(|_| known != Ok(false)) {
                return Err(unread);
            }
            if known.map_err(at_line)? {
                continue;
            }
        }
        if !numbers.has_begun() && cards.read(line.number, &text, &mut words)?
            || !words::looks_like_action(&text)
        {
            continue;
        }
        let objection = if !line.ended && (numbers.has_begun() || cards.has_begun()) {
            at_line(Flaw::CutShort { expected: format!("the rest of {}", excerpt(&text)) })
        } else {
            let why = format!("{} looks like a game action, but is in no wording known here", excerpt(&text));
            not_understood(line.number, why)
        };
        if numbers.has_begun() {
            return Err(objection);
        }
        cards.lose_track(objection);
    }
    if numbers.has_begun() {
        numbers.finish(lines.number)
    } else if cards.has_begun() {
        cards.finish(lines.number)
    } else {
        let why = "no line here belongs to a number game, a tournament or a card game";
        Err(cards.unread.unwrap_or_else(|| not_understood(lines.number, why.into())))
    }
}
