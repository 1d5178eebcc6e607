//! Checks a game's log, ours or another program's, by replaying it a line at a time.
//!
//! `numbers` reads number games and tournaments, and `cards` reads the card game. Both state the rules a
//! second time on purpose, and share no code with `workload`: that way they can disagree with it, and a
//! mistake in our own games shows up as an illegal log.

mod action;
mod cards;
mod error;
mod expected;
mod lists;
mod numbers;
mod ranks;
#[cfg(test)]
mod tests;
mod tokenizer;

use std::io::Read;

use action::looks_like_action;
use cards::CardLog;
use error::require;
use numbers::NumberLog;
use tokenizer::{Tokenizer, without_colours};

use crate::{
    input::{LineError, Lines},
    spec::limits::LOG_LINE_BYTES,
    text::excerpt,
};

pub use error::{LogError, LogErrorKind};
pub use expected::ExpectedGame;

/// Returns a one-line summary of a legal log, or the first thing that is wrong with it.
pub fn verify(source: impl Read, expected: ExpectedGame) -> Result<String, LogError> {
    let not_understood =
        |line: u64, why: String| LogError { line: line.max(1), kind: LogErrorKind::NotUnderstood(why) };
    let mut lines = Lines::new(source, LOG_LINE_BYTES);
    // The first line that either reader recognises settles which game this is.
    let mut numbers = NumberLog::new(expected);
    let mut cards = CardLog::new(expected);
    let mut tokenizer = Tokenizer::default();
    loop {
        let line = match lines.next_line() {
            Ok(Some(line)) => line,
            Ok(None) => break,
            Err(error) => {
                let why = match error {
                    LineError::Io(error) => error.to_string(),
                    LineError::Binary => {
                        "this is a binary file, or UTF-16 with no byte-order mark; save the log as UTF-8"
                            .into()
                    }
                    LineError::TooLong => "the line is over the limit of 1 MiB".into(),
                };
                return Err(not_understood(lines.number, why));
            }
        };
        let text = without_colours(&line.text);
        let at_line = |kind| LogError { line: line.number, kind };
        if !cards.has_begun() {
            let recognised = numbers.read(&text, &mut tokenizer);
            // A line of play that nobody understood still counts once this proves to be a number game.
            if let Some(not_followed) = cards.not_followed.take_if(|_| recognised != Ok(false)) {
                return Err(not_followed);
            }
            if recognised.map_err(at_line)? {
                continue;
            }
        }
        let is_card_line = !numbers.has_begun() && cards.read(line.number, &text, &mut tokenizer)?;
        if is_card_line || !looks_like_action(&text) {
            continue;
        }
        let error = if !line.ended && (numbers.has_begun() || cards.has_begun()) {
            at_line(LogErrorKind::CutShort { expected: format!("the rest of {}", excerpt(&text)) })
        } else {
            let why = format!("{} looks like a game action, but is in no wording known here", excerpt(&text));
            not_understood(line.number, why)
        };
        if numbers.has_begun() {
            return Err(error);
        }
        cards.mark_not_understood(error);
    }
    if numbers.has_begun() {
        numbers.finish(lines.number)
    } else if cards.has_begun() {
        cards.finish(lines.number)
    } else {
        let why = "no line here belongs to a number game, a tournament or a card game";
        Err(cards.not_followed.unwrap_or_else(|| not_understood(lines.number, why.into())))
    }
}
