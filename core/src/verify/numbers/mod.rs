//! Reads the log of a number game, or of a tournament of them.
//!
//! `line` parses a line, `replay` holds each move to the rules, and `series` checks what surrounds the moves.

mod line;
mod replay;
mod series;

use line::NumberLine;
use series::GameSeries;

use super::{ExpectedGame, LogError, LogErrorKind, lists::spaced, tokenizer::Tokenizer};

/// Checks a number game's log as its lines arrive.
pub struct NumberLog {
    expected: ExpectedGame,
    /// `None` until the header has been read.
    series: Option<GameSeries>,
    /// The numbers so far of a queue line that another thread's output has interrupted.
    torn_queue: Option<Vec<i64>>,
}

impl NumberLog {
    pub fn new(expected: ExpectedGame) -> NumberLog {
        NumberLog { expected, series: None, torn_queue: None }
    }

    pub fn has_begun(&self) -> bool {
        self.series.is_some()
    }

    /// Checks one line. Returns false if it is not a number game's line.
    pub fn read(&mut self, text: &str, tokenizer: &mut Tokenizer) -> Result<bool, LogErrorKind> {
        let text = self.read_queue(text.trim(), tokenizer)?;
        if text.is_empty() {
            return Ok(self.series.is_some());
        }
        match (line::parse(text, tokenizer), &mut self.series) {
            (None, _) => return Ok(false),
            (Some(line), Some(series)) => {
                series.judge(line)?;
                self.expected.check_may_begin(series.games as u64, "game")?;
            }
            (Some(NumberLine::Header { players, numbers }), None) => {
                self.expected.check_players(players)?;
                self.series = Some(GameSeries::new(players, numbers)?)
            }
            (Some(_), None) => {
                let why = "play begins before the line `Number of threads : N | Number of objects : T`";
                return Err(LogErrorKind::NotUnderstood(why.into()));
            }
        }
        Ok(true)
    }

    /// Returns the summary of a legal game, once its log has ended on `line`.
    pub fn finish(&self, line: u64) -> Result<String, LogError> {
        let cut_short = |expected| LogError { line, kind: LogErrorKind::CutShort { expected } };
        let Some(series) = self.series.as_ref().filter(|_| self.torn_queue.is_none()) else {
            return Err(cut_short("the rest of a queue line".into()));
        };
        if let Some(expected) = series.missing_line() {
            return Err(cut_short(expected));
        }
        self.expected
            .check_all_played(series.games.max(1) as u64, "game")
            .map_err(|kind| LogError { line, kind })?;
        Ok(series.summary())
    }

    /// Checks a queue line such as `( 5 2 )`, or a piece of an interrupted one. Returns the rest of the line.
    fn read_queue<'a>(&mut self, text: &'a str, tokenizer: &mut Tokenizer) -> Result<&'a str, LogErrorKind> {
        let Some(series) = &self.series else { return Ok(text) };
        let opens = self.torn_queue.is_none() && text.starts_with('(');
        if !opens && self.torn_queue.is_none() {
            return Ok(text);
        }
        let end =
            text.find(|character: char| character == ')' || character.is_alphabetic()).unwrap_or(text.len());
        let (inside, rest) = text.split_at(end);
        let numbers = tokenizer.split(inside).1;
        let torn_by_a_line = rest.get(..3).is_none_or(|start| start.eq_ignore_ascii_case("thr"));
        if opens && numbers.is_empty() && !rest.starts_with(')') && !torn_by_a_line {
            // A remark in brackets.
            return Ok(text);
        }
        let mut shown = self.torn_queue.take().unwrap_or_default();
        shown.extend(numbers);
        let queue = &series.game.queue;
        let closed = rest.starts_with(')');
        if (closed || shown.len() > queue.len()) && !queue.iter().eq(&shown) {
            let bracketed = |numbers: String| format!("( {numbers} )").replace("  ", " ");
            return Err(LogErrorKind::Illegal {
                rule: "the queue holds what was pushed and not yet popped, in order",
                expected: bracketed(spaced(queue)),
                found: bracketed(spaced(&shown)),
            });
        }
        self.torn_queue = (!closed).then_some(shown);
        Ok(rest.strip_prefix(')').unwrap_or(rest).trim_start())
    }
}
