//! Tracks where the 52 cards of a round are, as far as its log has shown them.

use std::collections::VecDeque;

use crate::verify::{LogErrorKind, lists::spaced, require};

pub const DECK_SIZE: usize = 52;

/// What is known of the one card that a player keeps between turns.
#[derive(Clone, Copy)]
pub enum HeldCard {
    Seen(i64),
    /// The card has not been shown. `unlike` has a bit for each rank that the player drew without winning,
    /// and which it therefore cannot be.
    Unseen {
        unlike: u16,
    },
}

/// The lowest and highest rank seen in a log. Programs count from 0, from 1 or from 2.
#[derive(Clone, Copy, Default)]
pub struct RankRange(Option<(i64, i64)>);

/// Knows one round's deck and hands. The deck is a top part that the log may never have
/// shown, above a known part to which discards are added.
pub struct CardTracker {
    pub ranks: RankRange,
    /// How many cards of each rank have been seen.
    seen: [u8; 15],
    /// The known part of the deck, top card first.
    below: VecDeque<i64>,
    /// How many cards have left the unseen top part.
    drawn_unseen: usize,
    top_is_seen: bool,
    /// The whole deck, if it was shown before the deal.
    shuffled: Option<Vec<i64>>,
    hands: [HeldCard; DECK_SIZE],
}

impl CardTracker {
    pub fn new(ranks: RankRange) -> CardTracker {
        let hands = [HeldCard::Unseen { unlike: 0 }; DECK_SIZE];
        CardTracker {
            ranks,
            seen: [0; 15],
            below: VecDeque::new(),
            drawn_unseen: 0,
            top_is_seen: false,
            shuffled: None,
            hands,
        }
    }

    /// Counts a card that the round has not shown before.
    fn reveal(&mut self, rank: i64) -> Result<(), LogErrorKind> {
        let (low, high) = self.ranks.0.map_or((rank, rank), |(low, high)| (low.min(rank), high.max(rank)));
        require!((0..=14).contains(&rank), "a deck has 13 ranks", "a rank", "{rank}");
        require!(
            high - low < 13,
            "a deck has 13 ranks",
            "ranks 0 to 12, 1 to 13 or 2 to 14",
            "both {low} and {high}"
        );
        self.ranks = RankRange(Some((low, high)));
        self.seen[rank as usize] += 1;
        require!(
            self.seen[rank as usize] <= 4,
            "a deck has four cards of each rank",
            "four of rank {rank}",
            "a fifth"
        );
        Ok(())
    }

    /// Checks all 52 cards, shown before the deal or after they are collected.
    pub fn show_whole(&mut self, cards: &[i64]) -> Result<(), LogErrorKind> {
        self.ranks = CardTracker::could_hold(self.ranks, cards)?;
        self.shuffled = Some(cards.into());
        Ok(())
    }

    /// Checks that one deck of these ranks could hold all of `cards`. Returns the ranks, widened by them.
    pub fn could_hold(ranks: RankRange, cards: &[i64]) -> Result<RankRange, LogErrorKind> {
        let mut fresh = CardTracker::new(ranks);
        cards.iter().try_for_each(|&card| fresh.reveal(card))?;
        Ok(fresh.ranks)
    }

    pub fn has_unseen(&self, rank: i64) -> bool {
        self.seen.get(rank as usize).is_some_and(|&seen| seen < 4)
    }

    pub fn top(&self) -> Option<i64> {
        self.below.front().copied().filter(|_| self.top_is_seen)
    }

    pub fn was_shown_whole(&self) -> bool {
        self.shuffled.is_some()
    }

    /// Takes the players' cards off the top of a deck that was shown whole.
    pub fn deal_from_whole(&mut self, players: usize) -> Result<(), LogErrorKind> {
        let Some(cards) = self.shuffled.take() else { return Ok(()) };
        let (dealt, deck) = cards.split_at(players);
        self.show_deck(deck).map_err(|_| LogErrorKind::Illegal {
            rule: "the deal takes the top cards",
            expected: format!("hands of {}", spaced(dealt)),
            found: "a hand with a card from further down".into(),
        })
    }

    /// Checks a deck that the log shows, and learns its unseen top part. The caller has checked its length.
    pub fn show_deck(&mut self, cards: &[i64]) -> Result<(), LogErrorKind> {
        let unseen = if self.top_is_seen { 0 } else { cards.len().saturating_sub(self.below.len()) };
        let (top, below) = cards.split_at(unseen);
        if let Some(place) =
            (0..below.len().max(self.below.len())).find(|&place| below.get(place) != self.below.get(place))
        {
            let expected = format!("{} as card {}", spaced(self.below.get(place)), unseen + place + 1);
            return Err(LogErrorKind::Illegal {
                rule: "the deck changes only by draws and discards",
                expected,
                found: spaced(below.get(place)),
            });
        }
        for &card in top.iter().rev() {
            self.reveal(card)?;
            self.below.push_front(card);
        }
        self.top_is_seen = true;
        Ok(())
    }

    /// Checks that `card` could be the top card, and takes it. `dealt` is how many cards the deal took, if
    /// that is known.
    pub fn draw(&mut self, card: i64, dealt: Option<usize>) -> Result<(), LogErrorKind> {
        if !self.top_is_seen && self.drawn_unseen + dealt.unwrap_or(0) < DECK_SIZE {
            self.drawn_unseen += 1;
            return self.reveal(card);
        }
        match self.below.pop_front() {
            Some(top) if top == card => Ok(()),
            top => Err(LogErrorKind::Illegal {
                rule: "a player draws the top card",
                expected: spaced(&top),
                found: card.to_string(),
            }),
        }
    }

    pub fn held(&self, player: usize) -> HeldCard {
        self.hands[player]
    }

    /// Checks, or learns, the card that `player` held before any draw of this turn.
    pub fn show_held(&mut self, player: usize, card: i64, rule: &'static str) -> Result<(), LogErrorKind> {
        match self.hands[player] {
            HeldCard::Seen(held) => require!(held == card, rule, "{held}", "{card}"),
            HeldCard::Unseen { unlike } => {
                self.reveal(card)?;
                require!(
                    unlike >> card & 1 == 0,
                    "two equal ranks win",
                    "a win when player {player} drew a {card}",
                    "that it held one"
                );
                self.hands[player] = HeldCard::Seen(card);
            }
        }
        Ok(())
    }

    pub fn discard(&mut self, player: usize, drawn: i64, card: i64) -> Result<(), LogErrorKind> {
        const RULE: &str = "a player discards one of its two cards";
        match &mut self.hands[player] {
            &mut HeldCard::Seen(held) => {
                require!(held != drawn, "two equal ranks win", "a win with {held} {drawn}", "a discard");
                require!(card == held || card == drawn, RULE, "{held} or {drawn}", "{card}");
            }
            HeldCard::Unseen { unlike } => *unlike |= 1 << drawn,
        }
        if card != drawn {
            self.show_held(player, card, RULE)?;
            self.hands[player] = HeldCard::Seen(drawn);
        }
        self.below.push_back(card);
        Ok(())
    }
}
