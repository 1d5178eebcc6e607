//! A card game's screen, which shows no draws: only who won, the hands and the deck.

use std::collections::BTreeMap;

use super::{
    Expected, FirstFew, Flaw, Objection,
    card_lines::{Act, Leave, Line},
    card_pack::{CARDS, Pack, Ranks},
    card_play::{ALL_REPORT, NO_REPORTS, short_deck},
    card_recap::Results,
    require, spaced,
};
use crate::text::counted;

/// What has been shown of one round.
#[derive(Default)]
struct Table {
    hands: BTreeMap<i64, Vec<i64>>,
    winner: Option<i64>,
    /// Whether a line of its own announced the win, so that these are the hands at the end.
    is_announced: bool,
    /// A bit for each player.
    reported: u64,
    has_deck: bool,
}

#[derive(Default)]
pub struct Screen {
    expected: Expected,
    table: Table,
    players: Option<i64>,
    winners: FirstFew,
    shows_decks: bool,
    shows_reports: bool,
    lacks_reports: bool,
    /// The first line that shows a turn in progress. Without its draw it cannot be replayed.
    turn_at: Option<u64>,
}

impl Screen {
    pub fn new(expected: Expected) -> Screen {
        Screen { expected, ..Screen::default() }
    }

    pub fn read(&mut self, number: u64, line: Line) -> Result<(), Flaw> {
        match line {
            Line::Player(0, _) => {
                Err(Flaw::NotUnderstood("players are numbered from 0 here, and from 1 in the rules".into()))
            }
            Line::Player(player, act) => {
                let last = self.players.unwrap_or(CARDS as i64 - 1);
                require!(
                    (1..=last).contains(&player),
                    "only the seated players play",
                    "player 1 to {last}",
                    "player {player}"
                );
                self.act(number, player, act)
            }
            Line::Deck { cards, .. } if !cards.is_empty() && cards.len() < CARDS => {
                self.show_deck(number, cards)
            }
            // A deal is play, and the draws that followed it are not here.
            Line::Deal { .. } => {
                self.turn_at.get_or_insert(number);
                Ok(())
            }
            Line::Shuffle(_) if self.table.winner.is_some() => self.next_table(),
            _ => Ok(()),
        }
    }

    pub fn results(&self) -> Option<Results<'_>> {
        let last_winner = self.table.winner.filter(|_| self.table.is_announced || self.table.has_deck)?;
        Some(Results { winners: &self.winners, rounds: self.winners.count + 1, last_winner })
    }

    fn act(&mut self, number: u64, player: i64, act: Act) -> Result<(), Flaw> {
        let table = &self.table;
        let is_shown = table.has_deck || table.hands.len() >= 2 && table.winner.is_some();
        let begins_table = match act {
            Act::Hand(_) => table.has_deck || table.hands.contains_key(&player),
            Act::Win { .. } => is_shown && (table.is_announced || table.winner != Some(player)),
            Act::Leave(Leave::Completed | Leave::Exit) => is_shown && table.reported >> player & 1 == 1,
            _ => false,
        };
        if begins_table {
            self.next_table()?;
        }
        match act {
            Act::Hand(cards) => {
                self.table.hands.insert(player, cards.into());
            }
            Act::Outcome(true) => {
                require!(
                    self.table.hands.contains_key(&player),
                    "a screen shows each hand",
                    "a hand",
                    "a win"
                );
                self.win(player)?;
            }
            Act::Win { and } => {
                self.win(player)?;
                self.table.is_announced = true;
                and.map_or(Ok(()), |leave| self.act(number, player, Act::Leave(leave)))?;
            }
            Act::Outcome(false) | Act::NoPair => self.lose(number, player)?,
            Act::Leave(Leave::Completed | Leave::Exit) => self.table.reported |= 1 << player,
            Act::Leave(Leave::Game) | Act::Draw(_) | Act::Discard(_) => {}
        }
        Ok(())
    }

    fn win(&mut self, player: i64) -> Result<(), Flaw> {
        if let Some(hand) = self.table.hands.get(&player) {
            let shown = spaced(hand);
            require!(is_pair(hand), "only two equal ranks win", "a pair", "a win with {shown}");
        }
        match self.table.winner.replace(player) {
            Some(first) if self.turn_at.is_none() => require!(
                first == player,
                "a round has one winner",
                "player {first}",
                "a win by player {player}"
            ),
            _ => self.expected.may_begin(self.winners.count + 1, "round")?,
        }
        Ok(())
    }

    fn lose(&mut self, number: u64, player: i64) -> Result<(), Flaw> {
        let hand = self.table.hands.get(&player).map_or(&[][..], Vec::as_slice);
        let shown = spaced(hand);
        require!(!is_pair(hand), "two equal ranks win", "a win with {shown}", "none");
        require!(
            self.table.winner != Some(player),
            "a round has one winner",
            "player {player} to win",
            "no win"
        );
        if hand.len() == 2 {
            require!(!self.table.is_announced, "only the winner ends with two cards", "one card", "{shown}");
            self.turn_at.get_or_insert(number);
        }
        Ok(())
    }

    fn show_deck(&mut self, number: u64, deck: &[i64]) -> Result<(), Flaw> {
        if self.table.has_deck || self.table.hands.len() < 2 && !self.table.is_announced {
            self.turn_at.get_or_insert(number);
        }
        (self.table.has_deck, self.shows_decks) = (true, true);
        if self.turn_at.is_some() {
            return Ok(());
        }
        let cards: Vec<_> = self.table.hands.values().flatten().chain(deck).copied().collect();
        Pack::could_hold(Ranks::default(), &cards)?;
        if cards.len() != CARDS {
            return Err(short_deck(CARDS.saturating_sub(cards.len() - deck.len()), deck.len()));
        }
        let players = self.table.hands.len() as i64;
        self.expected.seats(players)?;
        let seated = *self.players.get_or_insert(players);
        require!(players == seated, "every player is dealt a card", "{seated} hands", "{players}");
        Ok(())
    }

    /// What the screen has yet to show of this round.
    fn awaited(&self) -> Option<(&'static str, String)> {
        const RULE: &str = "the screen shows the winner, each hand and the deck";
        let table = &self.table;
        let highest = table.hands.keys().last().map_or(0, |&last| last).max(2);
        let mut players = 1..=self.players.or(self.expected.players.map(|all| all as i64)).unwrap_or(highest);
        if let Some(player) = players.clone().find(|player| !table.hands.contains_key(player)) {
            return Some((RULE, format!("the hand of player {player}")));
        }
        if table.winner.is_none_or(|winner| !table.hands.get(&winner).is_some_and(|hand| is_pair(hand))) {
            return Some((RULE, "a winner with a pair".into()));
        }
        if self.shows_decks && !table.has_deck {
            return Some((RULE, "the deck".into()));
        }
        let has_reports = self.expected.strict || self.shows_reports || table.reported != 0;
        let silent = players.find(|player| has_reports && table.reported >> player & 1 == 0)?;
        Some((ALL_REPORT, format!("a report from player {silent}")))
    }

    fn next_table(&mut self) -> Result<(), Flaw> {
        // Hands with no winner are those of a round still in play.
        if let Some(winner) = self.table.winner.filter(|_| self.turn_at.is_none()) {
            if let Some((rule, expected)) = self.awaited() {
                return Err(Flaw::Illegal { rule, expected, found: "the next round".into() });
            }
            for (player, hand) in self.table.hands.iter().filter(|&(&player, _)| player != winner) {
                let shown = spaced(hand);
                require!(
                    hand.len() == 1,
                    "only the winner ends with two cards",
                    "one card for player {player}",
                    "{shown}"
                );
            }
            Pack::could_hold(
                Ranks::default(),
                &self.table.hands.values().flatten().copied().collect::<Vec<_>>(),
            )?;
            self.players.get_or_insert(self.table.hands.len() as i64);
            self.expected.seats(self.table.hands.len() as i64)?;
            self.winners.push(winner);
            self.shows_reports |= self.table.reported != 0;
            self.lacks_reports |= self.table.reported == 0;
        } else if self.table.is_announced || self.table.reported != 0 {
            require!(self.turn_at.is_some(), "a round goes on until it is won", "a winner", "the next round");
        }
        self.table = Table::default();
        Ok(())
    }

    pub fn finish(mut self, line: u64) -> Result<String, Objection> {
        if let Some(line) = self.turn_at {
            let why = "this screen shows a round in play without its draws; verify the game's log instead";
            return Err(Objection { line, flaw: Flaw::NotUnderstood(why.into()) });
        }
        // One round with no deck cannot be told from one that is cut before its deck.
        self.shows_decks |= self.winners.count == 0;
        if let Some((_, expected)) = self.awaited() {
            return Err(Objection { line, flaw: Flaw::CutShort { expected } });
        }
        self.next_table()
            .and_then(|()| self.expected.all_played(self.winners.count, "round"))
            .map_err(|flaw| Objection { line, flaw })?;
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
