//! A card game's output: a log of its play, or a screen that shows how each round ended.

use super::{
    Expected, Flaw, Objection,
    card_limits::Limits,
    card_lines::{Act, Line, Parser},
    card_pack::CARDS,
    card_play::Play,
    card_recap::Recaps,
    card_screen::Screen,
    words::Words,
};

/// Only a draw or a discard tells a log from a screen. Until then both are judged, and each keeps
/// its first objection.
pub struct Log {
    parser: Parser,
    limits: Limits,
    recaps: Recaps,
    play: Result<Play, Objection>,
    screen: Result<Screen, Objection>,
    /// The first line that could not be followed. After it, only the impossible is judged.
    pub unread: Option<Objection>,
    has_begun: bool,
    shows_turns: bool,
    shows_outcomes: bool,
    last_was_deck: bool,
}

impl Log {
    pub fn new(expected: Expected) -> Log {
        // A number game may seat more than one deck can serve.
        let seated = match expected.players {
            Some(players @ CARDS..) => {
                let (expected, found) = (format!("{players} players"), "a card game".into());
                Err(Objection {
                    line: 1,
                    flaw: Flaw::Illegal { rule: "a deck serves 51 at most", expected, found },
                })
            }
            _ => Ok(expected),
        };
        Log {
            parser: Parser::default(),
            limits: Limits::default(),
            recaps: Recaps::default(),
            play: seated.clone().map(Play::new),
            screen: seated.map(Screen::new),
            unread: None,
            has_begun: false,
            shows_turns: false,
            shows_outcomes: false,
            last_was_deck: false,
        }
    }

    /// Whether some line could only be a card game's.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Judges one line, and tells whether it was one of this game's.
    pub fn read(&mut self, number: u64, text: &str, words: &mut Words) -> Result<bool, Objection> {
        let Some((line, round)) = self.parser.parse(text, words) else { return Ok(false) };
        let results = match self.shows_turns {
            true => self.play.as_ref().ok().and_then(Play::results),
            false => self.screen.as_ref().ok().and_then(Screen::results),
        };
        if let Some(is_borne_out) = round.and_then(|round| self.recaps.check(line, round, results)) {
            if !is_borne_out {
                let why = "a result of an earlier round that could not be matched with its play";
                self.lose_track(Objection { line: number, flaw: Flaw::NotUnderstood(why.into()) });
            }
            return Ok(true);
        }
        let is_bare = matches!(line, Line::Deck { labelled: false, .. });
        self.has_begun |= !is_bare && !matches!(line, Line::Round(_) | Line::Aside);
        let follows_deck =
            std::mem::replace(&mut self.last_was_deck, matches!(line, Line::Deck { cards: [_, ..], .. }));
        let possible = self.limits.check(line).map_err(|flaw| Objection { line: number, flaw });
        let unclear = match possible {
            Err(_) if !self.has_begun => Some("a row of numbers that is no deck of cards"),
            _ => (is_bare && follows_deck).then_some("a deck that runs over several lines"),
        };
        if let Some(why) = unclear {
            self.lose_track(Objection { line: number, flaw: Flaw::NotUnderstood(why.into()) });
            return Ok(true);
        }
        if self.unread.is_none() {
            self.shows_turns |= matches!(line, Line::Player(_, Act::Draw(_) | Act::Discard(_)));
            self.shows_outcomes |= matches!(line, Line::Player(_, Act::Outcome(_)));
            if let Ok(Err(objection)) = self.play.as_mut().map(|play| play.read(number, line)) {
                self.play = Err(objection);
            }
            if let (false, Ok(screen)) = (self.shows_turns, &mut self.screen) {
                let read = screen.read(number, line);
                if let Err(flaw) = read {
                    self.screen = Err(Objection { line: number, flaw });
                }
            }
            if self.shows_turns || possible.is_err() {
                match self.objection().cloned() {
                    Some(unread @ Objection { flaw: Flaw::NotUnderstood(_), .. }) => self.lose_track(unread),
                    Some(objection) => return Err(objection),
                    None => {}
                }
            }
        }
        possible.map(|()| true)
    }

    /// The first objection of the referee that fits what has been read, or of both if either might.
    fn objection(&self) -> Option<&Objection> {
        let (play, screen) = (self.play.as_ref().err(), self.screen.as_ref().err());
        match (self.shows_turns, self.shows_outcomes) {
            (true, _) => play,
            (false, true) => screen,
            (false, false) => screen.and(play),
        }
    }

    /// Notes a line of play that was not understood. A flaw found before it still comes first.
    pub fn lose_track(&mut self, unread: Objection) {
        self.limits.forget_hands();
        if self.unread.is_none() {
            self.unread = Some(self.objection().filter(|_| self.has_begun).cloned().unwrap_or(unread));
        }
    }

    /// The facts of a legal game, once its output has ended on `line`.
    pub fn finish(self, line: u64) -> Result<String, Objection> {
        match self.unread {
            Some(unread) => Err(unread),
            None if self.shows_outcomes && !self.shows_turns => self.screen?.finish(line),
            None => self.play?.finish(line),
        }
    }
}
