//! Where the 52 cards of a round are, as far as its log has shown them.

use std::collections::VecDeque;

use super::{Flaw, require, spaced};

pub const CARDS: usize = 52;

#[derive(Clone, Copy)]
pub enum Held {
    Seen(i64),
    /// Not shown yet, but of no rank whose bit is set: those were drawn and did not win.
    Unseen {
        unlike: u16,
    },
}

/// The lowest and highest rank in a log. Authors count from 0, from 1 or from 2.
#[derive(Clone, Copy, Default)]
pub struct Ranks(Option<(i64, i64)>);

pub struct Pack {
    pub ranks: Ranks,
    /// How many cards of each rank have been seen.
    seen: [u8; 15],
    /// The deck below its unseen top part.
    below: VecDeque<i64>,
    /// How many cards have left the unseen top part.
    drawn_unseen: usize,
    top_is_seen: bool,
    /// The whole deck, if it was shown before the deal.
    shuffled: Option<Vec<i64>>,
    hands: [Held; CARDS],
}

impl Pack {
    pub fn new(ranks: Ranks) -> Pack {
        let hands = [Held::Unseen { unlike: 0 }; CARDS];
        Pack {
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
    fn reveal(&mut self, rank: i64) -> Result<(), Flaw> {
        let (low, high) = self.ranks.0.map_or((rank, rank), |(low, high)| (low.min(rank), high.max(rank)));
        require!((0..=14).contains(&rank), "a deck has 13 ranks", "a rank", "{rank}");
        require!(
            high - low < 13,
            "a deck has 13 ranks",
            "ranks 0 to 12, 1 to 13 or 2 to 14",
            "both {low} and {high}"
        );
        self.ranks = Ranks(Some((low, high)));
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
    pub fn show_whole(&mut self, cards: &[i64]) -> Result<(), Flaw> {
        (self.ranks, self.shuffled) = (Pack::could_hold(self.ranks, cards)?, Some(cards.into()));
        Ok(())
    }

    /// Checks that one pack of these ranks could hold all of `cards`, and widens the ranks by them.
    pub fn could_hold(ranks: Ranks, cards: &[i64]) -> Result<Ranks, Flaw> {
        let mut apart = Pack::new(ranks);
        cards.iter().try_for_each(|&card| apart.reveal(card))?;
        Ok(apart.ranks)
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
    pub fn deal_from_whole(&mut self, players: usize) -> Result<(), Flaw> {
        let Some(cards) = self.shuffled.take() else { return Ok(()) };
        let (dealt, deck) = cards.split_at(players);
        self.show_deck(deck).map_err(|_| Flaw::Illegal {
            rule: "the deal takes the top cards",
            expected: format!("hands of {}", spaced(dealt)),
            found: "a hand with a card from further down".into(),
        })
    }

    /// `cards` has the right length.
    pub fn show_deck(&mut self, cards: &[i64]) -> Result<(), Flaw> {
        let unseen = if self.top_is_seen { 0 } else { cards.len().saturating_sub(self.below.len()) };
        let (top, below) = cards.split_at(unseen);
        if let Some(place) =
            (0..below.len().max(self.below.len())).find(|&place| below.get(place) != self.below.get(place))
        {
            let expected = format!("{} as card {}", spaced(self.below.get(place)), unseen + place + 1);
            return Err(Flaw::Illegal {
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

    /// `dealt` is how many cards the deal took, if that is known.
    pub fn draw(&mut self, card: i64, dealt: Option<usize>) -> Result<(), Flaw> {
        if !self.top_is_seen && self.drawn_unseen + dealt.unwrap_or(0) < CARDS {
            self.drawn_unseen += 1;
            return self.reveal(card);
        }
        match self.below.pop_front() {
            Some(top) if top == card => Ok(()),
            top => Err(Flaw::Illegal {
                rule: "a player draws the top card",
                expected: spaced(&top),
                found: card.to_string(),
            }),
        }
    }

    pub fn held(&self, player: usize) -> Held {
        self.hands[player]
    }

    /// Checks, or learns, the card that `player` held before any draw of this turn.
    pub fn show_held(&mut self, player: usize, card: i64, rule: &'static str) -> Result<(), Flaw> {
        match self.hands[player] {
            Held::Seen(held) => require!(held == card, rule, "{held}", "{card}"),
            Held::Unseen { unlike } => {
                self.reveal(card)?;
                require!(
                    unlike >> card & 1 == 0,
                    "two equal ranks win",
                    "a win when player {player} drew a {card}",
                    "that it held one"
                );
                self.hands[player] = Held::Seen(card);
            }
        }
        Ok(())
    }

    pub fn discard(&mut self, player: usize, drawn: i64, card: i64) -> Result<(), Flaw> {
        const RULE: &str = "a player discards one of its two cards";
        match &mut self.hands[player] {
            &mut Held::Seen(held) => {
                require!(held != drawn, "two equal ranks win", "a win with {held} {drawn}", "a discard");
                require!(card == held || card == drawn, RULE, "{held} or {drawn}", "{card}");
            }
            Held::Unseen { unlike } => *unlike |= 1 << drawn,
        }
        if card != drawn {
            self.show_held(player, card, RULE)?;
            self.hands[player] = Held::Seen(drawn);
        }
        self.below.push_back(card);
        Ok(())
    }
}
