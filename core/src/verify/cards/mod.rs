//! Reads a card game's output, which is either a *log* of every draw and discard, or a *screen* that shows
//! only how each round ended.
//!
//! `vocabulary` and `line` parse a line. `replay` checks a log and `screen` checks a screen, while
//! `plausibility` and `recap` apply to both.

mod line;
mod plausibility;
mod recap;
mod replay;
mod screen;
mod tracker;
mod vocabulary;

use line::{CardLine, CardParser, PlayerAction};
use plausibility::PlausibilityCheck;
use recap::RecapCheck;
use replay::CardReplay;
use screen::ScreenCheck;
use tracker::DECK_SIZE;

use super::{ExpectedGame, LogError, LogErrorKind, tokenizer::Tokenizer};

/// Checks a card game's output as its lines arrive. Only a draw or a discard tells a log from a
/// screen, so until then it checks the output as both, and keeps the first error of each.
pub struct CardLog {
    parser: CardParser,
    plausibility: PlausibilityCheck,
    recaps: RecapCheck,
    replay: Result<CardReplay, LogError>,
    screen: Result<ScreenCheck, LogError>,
    /// The first line that could not be followed. After it, only the plausibility check goes on.
    pub not_followed: Option<LogError>,
    has_begun: bool,
    /// Whether a draw or a discard has been seen, which makes this a log.
    shows_turns: bool,
    /// Whether a `WIN yes` or `WIN no` has been seen, which without turns makes this a screen.
    shows_win_flags: bool,
    last_was_deck: bool,
}

impl CardLog {
    pub fn new(expected: ExpectedGame) -> CardLog {
        // A number game may seat more than one deck can serve.
        let seated = match expected.players {
            Some(players @ DECK_SIZE..) => {
                let expected = format!("{players} players");
                let found = "a card game".into();
                Err(LogError {
                    line: 1,
                    kind: LogErrorKind::Illegal { rule: "a deck serves 51 at most", expected, found },
                })
            }
            _ => Ok(expected),
        };
        CardLog {
            parser: CardParser::default(),
            plausibility: PlausibilityCheck::default(),
            recaps: RecapCheck::default(),
            replay: seated.clone().map(CardReplay::new),
            screen: seated.map(ScreenCheck::new),
            not_followed: None,
            has_begun: false,
            shows_turns: false,
            shows_win_flags: false,
            last_was_deck: false,
        }
    }

    /// Whether a line has been read that could only be a card game's.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Checks the line numbered `number`. Returns false if it is not a card game's line.
    pub fn read(&mut self, number: u64, text: &str, tokenizer: &mut Tokenizer) -> Result<bool, LogError> {
        let Some((line, round)) = self.parser.parse(text, tokenizer) else { return Ok(false) };
        let finished_rounds = match self.shows_turns {
            true => self.replay.as_ref().ok().and_then(CardReplay::finished_rounds),
            false => self.screen.as_ref().ok().and_then(ScreenCheck::finished_rounds),
        };
        if let Some(is_borne_out) = round.and_then(|round| self.recaps.check(line, round, finished_rounds)) {
            if !is_borne_out {
                let why = "a result of an earlier round that could not be matched with its play";
                self.mark_not_understood(LogError {
                    line: number,
                    kind: LogErrorKind::NotUnderstood(why.into()),
                });
            }
            return Ok(true);
        }
        let is_bare = matches!(line, CardLine::Deck { labelled: false, .. });
        self.has_begun |= !is_bare && !matches!(line, CardLine::Round(_) | CardLine::Aside);
        let follows_deck = self.last_was_deck;
        self.last_was_deck = matches!(line, CardLine::Deck { cards: [_, ..], .. });
        let possible = self.plausibility.check(line).map_err(|kind| LogError { line: number, kind });
        let unclear = match possible {
            Err(_) if !self.has_begun => Some("a row of numbers that is no deck of cards"),
            _ => (is_bare && follows_deck).then_some("a deck that runs over several lines"),
        };
        if let Some(why) = unclear {
            self.mark_not_understood(LogError {
                line: number,
                kind: LogErrorKind::NotUnderstood(why.into()),
            });
            return Ok(true);
        }
        if self.not_followed.is_none() {
            self.shows_turns |=
                matches!(line, CardLine::Player(_, PlayerAction::Draw(_) | PlayerAction::Discard(_)));
            self.shows_win_flags |= matches!(line, CardLine::Player(_, PlayerAction::WinFlag(_)));
            if let Ok(Err(error)) = self.replay.as_mut().map(|replay| replay.read(number, line)) {
                self.replay = Err(error);
            }
            if !self.shows_turns
                && let Ok(screen) = &mut self.screen
                && let Err(kind) = screen.read(number, line)
            {
                self.screen = Err(LogError { line: number, kind });
            }
            if self.shows_turns || possible.is_err() {
                match self.error().cloned() {
                    Some(not_followed @ LogError { kind: LogErrorKind::NotUnderstood(_), .. }) => {
                        self.mark_not_understood(not_followed)
                    }
                    Some(error) => return Err(error),
                    None => {}
                }
            }
        }
        possible.map(|()| true)
    }

    /// The first error of the check that fits the output. While either might fit, it is an error only if both
    /// have failed.
    fn error(&self) -> Option<&LogError> {
        let replay = self.replay.as_ref().err();
        let screen = self.screen.as_ref().err();
        match (self.shows_turns, self.shows_win_flags) {
            (true, _) => replay,
            (false, true) => screen,
            (false, false) => screen.and(replay),
        }
    }

    /// Notes a line of play that was not understood. An error found before it still comes first.
    pub fn mark_not_understood(&mut self, not_followed: LogError) {
        self.plausibility.forget_hands();
        if self.not_followed.is_none() {
            self.not_followed =
                Some(self.error().filter(|_| self.has_begun).cloned().unwrap_or(not_followed));
        }
    }

    /// Returns the summary of a legal game, once its output has ended on `line`.
    pub fn finish(self, line: u64) -> Result<String, LogError> {
        match self.not_followed {
            Some(not_followed) => Err(not_followed),
            None if self.shows_win_flags && !self.shows_turns => self.screen?.finish(line),
            None => self.replay?.finish(line),
        }
    }
}
