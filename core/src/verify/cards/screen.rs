//! Checks a card game's screen, which shows no draws: only who won, the hands and the deck.

use std::collections::BTreeMap;

use super::{
    line::{CardLine, Departure, PlayerAction},
    recap::FinishedRounds,
    replay::{ALL_REPORT, NO_REPORTS, short_deck},
    tracker::{CardTracker, DECK_SIZE, RankRange},
};
use crate::{
    text::counted,
    verify::{
        ExpectedGame, LogError, LogErrorKind,
        lists::{TruncatedList, spaced},
        require,
    },
};

/// What the screen has shown of one round.
#[derive(Default)]
struct ShownRound {
    hands: BTreeMap<i64, Vec<i64>>,
    winner: Option<i64>,
    /// Whether a line of its own announced the win, so that these are the hands at the end.
    is_announced: bool,
    /// A bit for each player that has reported the round completed.
    reported: u64,
    has_deck: bool,
}

/// Checks that each round on a screen could be the end of a legal one.
#[derive(Default)]
pub struct ScreenCheck {
    expected: ExpectedGame,
    round: ShownRound,
    players: Option<i64>,
    winners: TruncatedList,
    shows_decks: bool,
    shows_reports: bool,
    lacks_reports: bool,
    /// The first line that shows a turn in progress. Without its draw it cannot be replayed.
    turn_at: Option<u64>,
}

impl ScreenCheck {
    pub fn new(expected: ExpectedGame) -> ScreenCheck {
        ScreenCheck { expected, ..ScreenCheck::default() }
    }

    pub fn read(&mut self, number: u64, line: CardLine) -> Result<(), LogErrorKind> {
        match line {
            CardLine::Player(0, _) => Err(LogErrorKind::NotUnderstood(
                "players are numbered from 0 here, and from 1 in the rules".into(),
            )),
            CardLine::Player(player, action) => {
                let last = self.players.unwrap_or(DECK_SIZE as i64 - 1);
                require!(
                    (1..=last).contains(&player),
                    "only the seated players play",
                    "player 1 to {last}",
                    "player {player}"
                );
                self.check_action(number, player, action)
            }
            CardLine::Deck { cards, .. } if !cards.is_empty() && cards.len() < DECK_SIZE => {
                self.show_deck(number, cards)
            }
            // A deal is play, and the draws that followed it are not here.
            CardLine::Deal { .. } => {
                self.turn_at.get_or_insert(number);
                Ok(())
            }
            CardLine::Shuffle(_) if self.round.winner.is_some() => self.next_round(),
            _ => Ok(()),
        }
    }

    pub fn finished_rounds(&self) -> Option<FinishedRounds<'_>> {
        let last_winner = self.round.winner.filter(|_| self.round.is_announced || self.round.has_deck)?;
        Some(FinishedRounds { winners: &self.winners, rounds: self.winners.count + 1, last_winner })
    }

    fn check_action(&mut self, number: u64, player: i64, action: PlayerAction) -> Result<(), LogErrorKind> {
        let round = &self.round;
        let is_shown = round.has_deck || round.hands.len() >= 2 && round.winner.is_some();
        let begins_round = match action {
            PlayerAction::Hand(_) => round.has_deck || round.hands.contains_key(&player),
            PlayerAction::Win { .. } => is_shown && (round.is_announced || round.winner != Some(player)),
            PlayerAction::Leave(Departure::Completed | Departure::Exit) => {
                is_shown && round.reported >> player & 1 == 1
            }
            _ => false,
        };
        if begins_round {
            self.next_round()?;
        }
        match action {
            PlayerAction::Hand(cards) => {
                self.round.hands.insert(player, cards.into());
            }
            PlayerAction::WinFlag(true) => {
                require!(
                    self.round.hands.contains_key(&player),
                    "a screen shows each hand",
                    "a hand",
                    "a win"
                );
                self.win(player)?;
            }
            PlayerAction::Win { departure } => {
                self.win(player)?;
                self.round.is_announced = true;
                departure
                    .map_or(Ok(()), |leave| self.check_action(number, player, PlayerAction::Leave(leave)))?;
            }
            PlayerAction::WinFlag(false) | PlayerAction::NoPair => self.lose(number, player)?,
            PlayerAction::Leave(Departure::Completed | Departure::Exit) => self.round.reported |= 1 << player,
            PlayerAction::Leave(Departure::Game) | PlayerAction::Draw(_) | PlayerAction::Discard(_) => {}
        }
        Ok(())
    }

    fn win(&mut self, player: i64) -> Result<(), LogErrorKind> {
        if let Some(hand) = self.round.hands.get(&player) {
            let shown = spaced(hand);
            require!(is_pair(hand), "only two equal ranks win", "a pair", "a win with {shown}");
        }
        match self.round.winner.replace(player) {
            Some(first) if self.turn_at.is_none() => require!(
                first == player,
                "a round has one winner",
                "player {first}",
                "a win by player {player}"
            ),
            _ => self.expected.check_may_begin(self.winners.count + 1, "round")?,
        }
        Ok(())
    }

    fn lose(&mut self, number: u64, player: i64) -> Result<(), LogErrorKind> {
        let hand = self.round.hands.get(&player).map_or(&[][..], Vec::as_slice);
        let shown = spaced(hand);
        require!(!is_pair(hand), "two equal ranks win", "a win with {shown}", "none");
        require!(
            self.round.winner != Some(player),
            "a round has one winner",
            "player {player} to win",
            "no win"
        );
        if hand.len() == 2 {
            require!(!self.round.is_announced, "only the winner ends with two cards", "one card", "{shown}");
            self.turn_at.get_or_insert(number);
        }
        Ok(())
    }

    fn show_deck(&mut self, number: u64, deck: &[i64]) -> Result<(), LogErrorKind> {
        if self.round.has_deck || self.round.hands.len() < 2 && !self.round.is_announced {
            self.turn_at.get_or_insert(number);
        }
        self.round.has_deck = true;
        self.shows_decks = true;
        if self.turn_at.is_some() {
            return Ok(());
        }
        let cards: Vec<_> = self.round.hands.values().flatten().chain(deck).copied().collect();
        CardTracker::could_hold(RankRange::default(), &cards)?;
        if cards.len() != DECK_SIZE {
            return Err(short_deck(DECK_SIZE.saturating_sub(cards.len() - deck.len()), deck.len()));
        }
        let players = self.round.hands.len() as i64;
        self.expected.check_players(players)?;
        let seated = *self.players.get_or_insert(players);
        require!(players == seated, "every player is dealt a card", "{seated} hands", "{players}");
        Ok(())
    }

    /// What the screen has yet to show of this round, after the rule that asks for it.
    fn awaited(&self) -> Option<(&'static str, String)> {
        const RULE: &str = "the screen shows the winner, each hand and the deck";
        let round = &self.round;
        let highest = round.hands.keys().last().map_or(0, |&last| last).max(2);
        let mut players = 1..=self.players.or(self.expected.players.map(|all| all as i64)).unwrap_or(highest);
        if let Some(player) = players.clone().find(|player| !round.hands.contains_key(player)) {
            return Some((RULE, format!("the hand of player {player}")));
        }
        if round.winner.is_none_or(|winner| !round.hands.get(&winner).is_some_and(|hand| is_pair(hand))) {
            return Some((RULE, "a winner with a pair".into()));
        }
        if self.shows_decks && !round.has_deck {
            return Some((RULE, "the deck".into()));
        }
        let has_reports = self.expected.strict || self.shows_reports || round.reported != 0;
        let silent = players.find(|player| has_reports && round.reported >> player & 1 == 0)?;
        Some((ALL_REPORT, format!("a report from player {silent}")))
    }

    /// Checks the round that has been shown, and begins the next.
    fn next_round(&mut self) -> Result<(), LogErrorKind> {
        // Hands with no winner are those of a round still in play.
        if let Some(winner) = self.round.winner.filter(|_| self.turn_at.is_none()) {
            if let Some((rule, expected)) = self.awaited() {
                return Err(LogErrorKind::Illegal { rule, expected, found: "the next round".into() });
            }
            for (player, hand) in self.round.hands.iter().filter(|&(&player, _)| player != winner) {
                let shown = spaced(hand);
                require!(
                    hand.len() == 1,
                    "only the winner ends with two cards",
                    "one card for player {player}",
                    "{shown}"
                );
            }
            CardTracker::could_hold(
                RankRange::default(),
                &self.round.hands.values().flatten().copied().collect::<Vec<_>>(),
            )?;
            self.players.get_or_insert(self.round.hands.len() as i64);
            self.expected.check_players(self.round.hands.len() as i64)?;
            self.winners.push(winner);
            self.shows_reports |= self.round.reported != 0;
            self.lacks_reports |= self.round.reported == 0;
        } else if self.round.is_announced || self.round.reported != 0 {
            require!(self.turn_at.is_some(), "a round goes on until it is won", "a winner", "the next round");
        }
        self.round = ShownRound::default();
        Ok(())
    }

    pub fn finish(mut self, line: u64) -> Result<String, LogError> {
        if let Some(line) = self.turn_at {
            let why = "this screen shows a round in play without its draws; verify the game's log instead";
            return Err(LogError { line, kind: LogErrorKind::NotUnderstood(why.into()) });
        }
        // One round with no deck cannot be told from one that is cut before its deck.
        self.shows_decks |= self.winners.count == 0;
        if let Some((_, expected)) = self.awaited() {
            return Err(LogError { line, kind: LogErrorKind::CutShort { expected } });
        }
        self.next_round()
            .and_then(|()| self.expected.check_all_played(self.winners.count, "round"))
            .map_err(|kind| LogError { line, kind })?;
        Ok(format!(
            "the screen of a card game of {}, {} players; winners {}{}",
            counted(self.winners.count, "round"),
            self.players.unwrap_or(0),
            self.winners,
            if self.lacks_reports { NO_REPORTS } else { "" }
        ))
    }
}

fn is_pair(hand: &[i64]) -> bool {
    matches!(hand, [one, other] if one == other)
}
