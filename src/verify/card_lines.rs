//! The lines of a card game's log or screen.

use super::{
    card_words::Plain,
    words::{Words, only_numbers},
};

/// An unlabelled row of numbers is a deck only if it is at least this long.
const SHORTEST_BARE_DECK: usize = 10;
const HIGHEST_RANK: i64 = 14;

#[derive(Clone, Copy)]
pub enum Line<'a> {
    /// With the deck, if the same line shows it.
    Shuffle(&'a [i64]),
    /// A banner such as `Round 2`.
    Round(i64),
    /// The dealer deals, and does not say what.
    Dealing,
    /// A remark that moves no card, such as `Player 2's turn`.
    Aside,
    Deal {
        player: i64,
        card: i64,
    },
    Deck {
        cards: &'a [i64],
        labelled: bool,
        /// How many cards its label says that it has.
        count: Option<i64>,
    },
    Player(i64, Act<'a>),
}

#[derive(Clone, Copy)]
pub enum Act<'a> {
    Hand(&'a [i64]),
    Draw(i64),
    Discard(i64),
    Win {
        and: Option<Leave>,
    },
    /// A screen's `WIN yes` or `WIN no`.
    Outcome(bool),
    NoPair,
    Leave(Leave),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leave {
    /// `round completed`.
    Completed,
    /// `exits round`, which some programs print after every turn.
    Exit,
    Game,
}

#[derive(Default)]
pub struct Parser {
    plain: Plain,
    /// The player of a heading such as `PLAYER 1:`, whose lines below name nobody.
    heading: Option<i64>,
    /// The round of a banner on the line before.
    banner: Option<i64>,
}

impl Parser {
    /// The line, and the round that it ends by naming or whose banner it follows.
    pub fn parse(&mut self, text: &str, words: &mut Words) -> Option<(Line<'_>, Option<i64>)> {
        self.plain.reduce(text, words);
        let named = self.plain.numbers.last().copied().filter(|_| self.plain.shape.ends_with(" round #"));
        let line = Self::line(&self.plain, &mut self.heading, text)?;
        let banner = if let Line::Round(round) = line { Some(round) } else { None };
        Some((line, named.or(std::mem::replace(&mut self.banner, banner))))
    }

    fn line<'a>(plain: &'a Plain, heading: &mut Option<i64>, text: &str) -> Option<Line<'a>> {
        let Plain { shape, numbers, count } = plain;
        if shape == "player #" && count.is_none() {
            *heading = Some(numbers[0]);
            return Some(Line::Aside);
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
                Some(Line::Round(round))
            }
            ("turn player #" | "turn # player #" | "wait for player #", _) => Some(Line::Aside),
            ("win player #" | "round win player #", &[winner]) => player(winner, "win", &[]),
            _ => player((*heading)?, shape, numbers).filter(|_| count.is_none()),
        }
    }
}

fn player<'a>(player: i64, shape: &str, numbers: &'a [i64]) -> Option<Line<'a>> {
    let act = match (shape, numbers) {
        ("draw #" | "draw # from deck" | "draw # from top deck", &[card]) => Act::Draw(card),
        ("discard #" | "discard # to deck" | "discard # to bottom deck", &[card])
        | ("no match discard #", &[card]) => Act::Discard(card),
        ("deal #", &[card]) => return Some(Line::Deal { player, card }),
        ("win yes", _) => Act::Outcome(true),
        ("win no", _) => Act::Outcome(false),
        ("no match" | "hand no match" | "no win" | "lose" | "lose round" | "lose round #", _) => Act::NoPair,
        ("win" | "win round" | "win round #" | "match" | "match win" | "win match", _) => {
            Act::Win { and: None }
        }
        ("turn" | "start turn" | "turn start" | "complete turn" | "turn complete" | "takes turn", _)
        | ("wait" | "wait for turn" | "ready" | "start" | "start round" | "keeps hand", _) => {
            return Some(Line::Aside);
        }
        _ if shape.strip_prefix("hand ").is_some_and(only_numbers) => Act::Hand(numbers),
        _ => match shape.strip_prefix("win ") {
            Some(rest) => Act::Win { and: Some(leave(rest)?) },
            None => Act::Leave(leave(shape.strip_prefix("lose ").unwrap_or(shape))?),
        },
    };
    Some(Line::Player(player, act))
}

fn leave(shape: &str) -> Option<Leave> {
    match shape {
        "round complete" | "round # complete" | "complete round" | "complete round #" => {
            Some(Leave::Completed)
        }
        "exit" | "exit round" | "exit round #" => Some(Leave::Exit),
        "game complete" | "exit game" => Some(Leave::Game),
        _ => None,
    }
}

fn deck<'a>(shape: &str, numbers: &'a [i64], count: Option<i64>, text: &str) -> Option<Line<'a>> {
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
    (only_numbers(row) && !is_other).then_some(Line::Deck { cards, labelled, count })
}

fn dealer<'a>(shape: &str, numbers: &'a [i64]) -> Option<Line<'a>> {
    const ASIDES: [&str; 8] =
        ["exit", "wait", "collect", "round complete", "game complete", "turn", "start", "complete"];
    let (named, shape) =
        shape.strip_prefix("dealer").map_or((false, shape), |rest| (true, rest.trim_start()));
    let is_shuffle = shape.starts_with("deck shuffle")
        || shape.starts_with("shuffle") && (named || shape == "shuffle" || shape.starts_with("shuffle deck"));
    match (shape, numbers) {
        ("deal # to player #", &[card, player])
        | ("deal player # #" | "deal to player # #", &[player, card]) => Some(Line::Deal { player, card }),
        // The shuffle has its line already.
        ("shuffle complete" | "complete shuffle", _) => Some(Line::Aside),
        _ if is_shuffle && shape.contains("player #") => None,
        _ if is_shuffle => {
            Some(Line::Shuffle(if numbers.len() < SHORTEST_BARE_DECK { &[] } else { numbers }))
        }
        _ if !named => None,
        ("deal to player #", _) => Some(Line::Dealing),
        ("start round #", &[round]) => Some(Line::Round(round)),
        ("exit round #" | "round # complete" | "complete round #" | "", _) => Some(Line::Aside),
        (_, []) if shape.starts_with("deal") => Some(Line::Dealing),
        (_, []) if ASIDES.iter().any(|aside| shape.starts_with(aside)) => Some(Line::Aside),
        _ => None,
    }
}
