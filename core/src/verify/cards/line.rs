//! Parses the lines of a card game's log or screen.

use super::vocabulary::NormalisedLine;
use crate::verify::tokenizer::{Tokenizer, only_numbers};

/// An unlabelled row of numbers is a deck only if it is at least this long.
const SHORTEST_BARE_DECK: usize = 10;
const HIGHEST_RANK: i64 = 14;

/// One parsed line of a card game's output.
#[derive(Clone, Copy)]
pub enum CardLine<'a> {
    /// The dealer shuffles. The cards are the new deck, if the same line shows it.
    Shuffle(&'a [i64]),
    /// A banner such as `Round 2`.
    Round(i64),
    /// The dealer deals, without naming the cards.
    Dealing,
    /// A remark that moves no card, such as `Player 2's turn`.
    Aside,
    Deal {
        player: i64,
        card: i64,
    },
    Deck {
        cards: &'a [i64],
        /// False for a bare row of numbers.
        labelled: bool,
        /// How many cards its label says that it has.
        count: Option<i64>,
    },
    Player(i64, PlayerAction<'a>),
}

/// What a line says that one player did or holds.
#[derive(Clone, Copy)]
pub enum PlayerAction<'a> {
    Hand(&'a [i64]),
    Draw(i64),
    Discard(i64),
    Win {
        /// Set if the same line also says that the winner leaves.
        departure: Option<Departure>,
    },
    /// A screen's `WIN yes` or `WIN no`.
    WinFlag(bool),
    NoPair,
    Leave(Departure),
}

/// One of the ways in which a player says that it is done.
#[derive(Clone, Copy, PartialEq)]
pub enum Departure {
    /// `round completed`.
    Completed,
    /// `exits round`, which some programs print after every turn.
    Exit,
    /// `exits game`, which does not count as a report on the round.
    Game,
}

/// Parses lines, and remembers the heading or banner that they stand under.
#[derive(Default)]
pub struct CardParser {
    normalised: NormalisedLine,
    /// The player of a heading such as `PLAYER 1:`, whose lines below name nobody.
    heading: Option<i64>,
    /// The round of a banner on the line before.
    banner: Option<i64>,
}

impl CardParser {
    /// Returns the line and the round that it speaks of, if it ends by naming one or follows its banner.
    /// Returns `None` for a line in no known wording.
    pub fn parse(&mut self, text: &str, tokenizer: &mut Tokenizer) -> Option<(CardLine<'_>, Option<i64>)> {
        self.normalised.read(text, tokenizer);
        let named =
            self.normalised.numbers.last().copied().filter(|_| self.normalised.shape.ends_with(" round #"));
        let line = Self::line(&self.normalised, &mut self.heading, text)?;
        let banner = if let CardLine::Round(round) = line { Some(round) } else { None };
        Some((line, named.or(std::mem::replace(&mut self.banner, banner))))
    }

    fn line<'a>(
        normalised: &'a NormalisedLine,
        heading: &mut Option<i64>,
        text: &str,
    ) -> Option<CardLine<'a>> {
        let NormalisedLine { shape, numbers, count } = normalised;
        if shape == "player #" && count.is_none() {
            *heading = Some(numbers[0]);
            return Some(CardLine::Aside);
        }
        if let Some(rest) = shape.strip_prefix("player # ") {
            *heading = heading.filter(|&player| player == numbers[0]);
            return player(numbers[0], rest, &numbers[1..]).filter(|_| count.is_none());
        }
        if let Some(line) = deck(shape, numbers, *count, text).or_else(|| dealer(shape, numbers)) {
            *heading = None;
            return Some(line);
        }
        match (shape.as_str(), &numbers[..]) {
            ("round #" | "round # #" | "round # start" | "start round #", &[round, ..]) => {
                Some(CardLine::Round(round))
            }
            ("turn player #" | "turn # player #" | "wait for player #", _) => Some(CardLine::Aside),
            ("win player #" | "round win player #", &[winner]) => player(winner, "win", &[]),
            _ => player((*heading)?, shape, numbers).filter(|_| count.is_none()),
        }
    }
}

/// Parses what follows a player's name.
fn player<'a>(player: i64, shape: &str, numbers: &'a [i64]) -> Option<CardLine<'a>> {
    let action = match (shape, numbers) {
        ("draw #" | "draw # from deck" | "draw # from top deck", &[card]) => PlayerAction::Draw(card),
        ("discard #" | "discard # to deck" | "discard # to bottom deck", &[card])
        | ("no match discard #", &[card]) => PlayerAction::Discard(card),
        ("deal #", &[card]) => return Some(CardLine::Deal { player, card }),
        ("win yes", _) => PlayerAction::WinFlag(true),
        ("win no", _) => PlayerAction::WinFlag(false),
        ("no match" | "hand no match" | "no win" | "lose" | "lose round" | "lose round #", _) => {
            PlayerAction::NoPair
        }
        ("win" | "win round" | "win round #" | "match" | "match win" | "win match", _) => {
            PlayerAction::Win { departure: None }
        }
        ("turn" | "start turn" | "turn start" | "complete turn" | "turn complete" | "takes turn", _)
        | ("wait" | "wait for turn" | "ready" | "start" | "start round" | "keeps hand", _) => {
            return Some(CardLine::Aside);
        }
        _ if shape.strip_prefix("hand ").is_some_and(only_numbers) => PlayerAction::Hand(numbers),
        _ => match shape.strip_prefix("win ") {
            Some(rest) => PlayerAction::Win { departure: Some(leave(rest)?) },
            None => PlayerAction::Leave(leave(shape.strip_prefix("lose ").unwrap_or(shape))?),
        },
    };
    Some(CardLine::Player(player, action))
}

fn leave(shape: &str) -> Option<Departure> {
    match shape {
        "round complete" | "round # complete" | "complete round" | "complete round #" => {
            Some(Departure::Completed)
        }
        "exit" | "exit round" | "exit round #" => Some(Departure::Exit),
        "game complete" | "exit game" => Some(Departure::Game),
        _ => None,
    }
}

/// Parses a line that shows the deck or its length.
fn deck<'a>(shape: &str, numbers: &'a [i64], count: Option<i64>, text: &str) -> Option<CardLine<'a>> {
    let (label, row) = shape.split_at(shape.find('#').unwrap_or(shape.len()));
    let label = label.trim_end();
    let labelled = match label.strip_prefix("dealer ").unwrap_or(label) {
        "deck" | "deck after draw" | "deck after discard" | "deck after deal" | "deck after shuffle" => true,
        "" if numbers.len() >= SHORTEST_BARE_DECK => false,
        _ => return None,
    };
    // `DECK (49): ...` and `DECK 49 ...` begin with a count, which no word marks as one.
    let colon_follows_first = || {
        let from_first = text.trim_start_matches(|character: char| !character.is_ascii_digit());
        from_first.trim_start_matches(|c: char| c.is_ascii_digit() || " )]".contains(c)).starts_with(':')
    };
    let (count, cards) = match numbers {
        [first, rest @ ..] if labelled && count.is_none() => {
            let is_count = *first > HIGHEST_RANK && *first == rest.len() as i64 || colon_follows_first();
            if is_count { (Some(*first), rest) } else { (None, numbers) }
        }
        _ => (count, numbers),
    };
    // The number in `DECK 1: ...` counts something else.
    let is_other = count.is_some_and(|count| count <= HIGHEST_RANK && count != cards.len() as i64);
    (only_numbers(row) && !is_other).then_some(CardLine::Deck { cards, labelled, count })
}

/// Parses a shuffle, a deal, or a remark by the dealer.
fn dealer<'a>(shape: &str, numbers: &'a [i64]) -> Option<CardLine<'a>> {
    const ASIDES: [&str; 8] =
        ["exit", "wait", "collect", "round complete", "game complete", "turn", "start", "complete"];
    let (named, shape) =
        shape.strip_prefix("dealer").map_or((false, shape), |rest| (true, rest.trim_start()));
    let is_shuffle = shape.starts_with("deck shuffle")
        || shape.starts_with("shuffle") && (named || shape == "shuffle" || shape.starts_with("shuffle deck"));
    match (shape, numbers) {
        ("deal # to player #", &[card, player])
        | ("deal player # #" | "deal to player # #", &[player, card]) => {
            Some(CardLine::Deal { player, card })
        }
        // The shuffle has its line already.
        ("shuffle complete" | "complete shuffle", _) => Some(CardLine::Aside),
        _ if is_shuffle && shape.contains("player #") => None,
        _ if is_shuffle => {
            Some(CardLine::Shuffle(if numbers.len() < SHORTEST_BARE_DECK { &[] } else { numbers }))
        }
        _ if !named => None,
        ("deal to player #", _) => Some(CardLine::Dealing),
        ("start round #", &[round]) => Some(CardLine::Round(round)),
        ("exit round #" | "round # complete" | "complete round #" | "", _) => Some(CardLine::Aside),
        (_, []) if shape.starts_with("deal") => Some(CardLine::Dealing),
        (_, []) if ASIDES.iter().any(|aside| shape.starts_with(aside)) => Some(CardLine::Aside),
        _ => None,
    }
}
