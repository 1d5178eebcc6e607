//! Replays a game's log, ours or another program's, a line at a time.

mod card_lines;
mod card_pack;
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
    text::{LineError, Lines, excerpt},
};

#[derive(Debug, PartialEq)]
pub struct Objection {
    pub line: u64,
    pub flaw: Flaw,
}

#[derive(Debug, PartialEq)]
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
            return Err($crate::referee::log::Flaw::Illegal {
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

trait Referee {
    /// Judges one line, and tells whether it was one of this game's.
    fn read(&mut self, line: u64, text: &str, words: &mut Words) -> Result<bool, Flaw>;

    /// The facts of a legal game, once its log has ended on `last_line`.
    fn finish(&mut self, last_line: u64) -> Result<String, Objection>;
}

/// The facts of a legal log, or its first flaw.
pub fn verify(source: impl Read) -> Result<String, Objection> {
    let not_understood =
        |line: u64, why: String| Objection { line: line.max(1), flaw: Flaw::NotUnderstood(why) };
    let mut lines =
        Lines::new(source, LOG_LINE_BYTES).map_err(|error| not_understood(1, error.to_string()))?;
    // The first line that either referee knows settles which game this is.
    let mut referees: Vec<Box<dyn Referee>> =
        vec![Box::<numbers::Log>::default(), Box::<cards::Log>::default()];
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
        let mut reader = None;
        for (index, referee) in referees.iter_mut().enumerate() {
            if referee
                .read(line.number, &text, &mut words)
                .map_err(|flaw| Objection { line: line.number, flaw })?
            {
                reader = Some(index);
                break;
            }
        }
        match reader {
            Some(index) => {
                referees.swap(0, index);
                referees.truncate(1);
            }
            None if !words::looks_like_action(&text) => {}
            None if !line.ended && referees.len() == 1 => {
                let expected = format!("the rest of {}", excerpt(&text));
                return Err(Objection { line: line.number, flaw: Flaw::CutShort { expected } });
            }
            None => {
                let why =
                    format!("{} looks like a game action, but is in no wording known here", excerpt(&text));
                return Err(not_understood(line.number, why));
            }
        }
    }
    match &mut referees[..] {
        [referee] => referee.finish(lines.number),
        _ => Err(not_understood(
            lines.number,
            "no line here belongs to a number game, a tournament or a card game".into(),
        )),
    }
}
