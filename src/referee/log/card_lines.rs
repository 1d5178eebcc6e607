//! The lines of a card game's log.

use super::words::{Words, only_numbers};

/// An unlabelled row of numbers is a deck only if it is at least this long.
const SHORTEST_BARE_DECK: usize = 10;

pub enum Line<'a> {
    Shuffle,
    /// The dealer's remark, with no card in it.
    Aside,
    Deal {
        player: i64,
        card: i64,
    },
    Deck {
        cards: &'a [i64],
        labelled: bool,
    },
    Player(i64, Act<'a>),
}

pub enum Act<'a> {
    Hand(&'a [i64]),
    Draw(i64),
    Discard(i64),
    Win { and_reports: bool },
    Report,
    LeaveGame,
}

pub fn parse<'a>(text: &str, words: &'a mut Words) -> Option<Line<'a>> {
    let (shape, numbers) = words.split(text, true);
    let shape = shape.strip_prefix("the ").unwrap_or(shape);
    if let Some(rest) = shape.strip_prefix("player # ") {
        return Some(Line::Player(numbers[0], act(rest.strip_prefix("s ").unwrap_or(rest), &numbers[1..])?));
    }
    if let Some(rest) = shape.strip_prefix("dealer ") {
        return dealer(rest, numbers, text);
    }
    match shape.strip_prefix("deck") {
        Some(cards) => only_numbers(cards).then_some(Line::Deck { cards: numbers, labelled: true }),
        None if only_numbers(shape) && numbers.len() >= SHORTEST_BARE_DECK => {
            Some(Line::Deck { cards: numbers, labelled: false })
        }
        None => None,
    }
}

fn act<'a>(shape: &str, numbers: &'a [i64]) -> Option<Act<'a>> {
    let is_report =
        |shape: &str| matches!(shape, "round completed" | "exits round" | "exits the round" | "exits");
    Some(match (shape, numbers) {
        ("draws #" | "drew #", &[card]) => Act::Draw(card),
        ("discards #" | "discarded #", &[card]) => Act::Discard(card),
        ("wins" | "won" | "has won" | "wins round" | "wins the round", _) => Act::Win { and_reports: false },
        ("game finished" | "exits game", _) => Act::LeaveGame,
        _ if is_report(shape) => Act::Report,
        _ if shape.strip_prefix("wins and ").is_some_and(is_report) => Act::Win { and_reports: true },
        _ if shape.strip_prefix("hand ").is_some_and(only_numbers) => Act::Hand(numbers),
        _ => return None,
    })
}

fn dealer<'a>(shape: &str, numbers: &[i64], text: &str) -> Option<Line<'a>> {
    const ASIDES: [&str; 6] = ["deal", "exits", "wait", "collect", "round complete", "game finished"];
    // "a" in "deals a card" has been read as an ace.
    let names_no_card = !text.contains(|character: char| character.is_ascii_digit());
    match (shape, numbers) {
        ("deals # to player #", &[card, player]) | ("deals player # #", &[player, card]) => {
            Some(Line::Deal { player, card })
        }
        _ if shape.starts_with("shuffl") && numbers.len() < SHORTEST_BARE_DECK => Some(Line::Shuffle),
        _ if names_no_card && ASIDES.iter().any(|aside| shape.starts_with(aside)) => Some(Line::Aside),
        _ => None,
    }
}
