//! Catches what no card game could show, such as five cards of a rank. Unlike the replay, this still
//! works after lines that were not understood.

use std::collections::BTreeMap;

use super::{
    line::{CardLine, PlayerAction},
    tracker::{CardTracker, DECK_SIZE, RankRange},
};
use crate::verify::{LogErrorKind, lists::spaced, require};

/// Checks that the cards shown at one moment could all come from one deck.
#[derive(Default)]
pub struct PlausibilityCheck {
    ranks: RankRange,
    /// Each player's hand, for as long as no later line can have changed it.
    hands: BTreeMap<i64, Vec<i64>>,
    /// After a win, the next deck may belong to another round than the hands do.
    is_won: bool,
}

impl PlausibilityCheck {
    /// Called for a line that was not understood, which may have moved any card.
    pub fn forget_hands(&mut self) {
        self.hands.clear();
    }

    pub fn check(&mut self, line: CardLine) -> Result<(), LogErrorKind> {
        match line {
            CardLine::Shuffle(cards) => {
                self.is_won = false;
                self.forget_hands();
                self.check_fits_one_deck(cards)?;
            }
            CardLine::Deck { cards, count, .. } => {
                let shown = cards.len();
                let said = count.unwrap_or(shown as i64);
                require!(said <= DECK_SIZE as i64, "a deck has 52 cards", "52 or fewer", "{said}");
                self.check_fits_one_deck(cards)?;
                require!(
                    shown == 0 || said == shown as i64,
                    "a deck is as long as its label says",
                    "{said} cards",
                    "{shown}"
                );
                if shown < DECK_SIZE {
                    let held = self.hands.values().filter(|hand| hand.len() == 1).flatten();
                    self.check_fits_one_deck(&held.chain(cards).copied().collect::<Vec<_>>())?;
                }
            }
            CardLine::Deal { player, card } => self.hold(player, &[card])?,
            CardLine::Player(player, PlayerAction::Hand(cards)) => self.hold(player, cards)?,
            CardLine::Player(player, PlayerAction::Draw(card)) => {
                self.is_won = false;
                self.hands.remove(&player);
                self.check_fits_one_deck(&[card])?;
            }
            CardLine::Player(player, PlayerAction::Discard(card)) => {
                self.check_fits_one_deck(&[card])?;
                match self.hands.remove(&player).as_deref() {
                    Some(&[gone, kept] | &[kept, gone]) if gone == card => self.hold(player, &[kept])?,
                    _ => {}
                }
            }
            CardLine::Player(_, PlayerAction::Win { .. } | PlayerAction::WinFlag(true)) => {
                self.is_won = true;
                self.forget_hands();
            }
            CardLine::Round(_) | CardLine::Dealing => self.forget_hands(),
            CardLine::Aside | CardLine::Player(..) => {}
        }
        Ok(())
    }

    fn hold(&mut self, player: i64, cards: &[i64]) -> Result<(), LogErrorKind> {
        if cards.len() > 2 {
            let expected = "one or two cards".into();
            let found = spaced(cards);
            return Err(LogErrorKind::Illegal { rule: "a hand holds a card and one draw", expected, found });
        }
        if !self.is_won && (0..DECK_SIZE as i64).contains(&player) {
            self.hands.insert(player, cards.into());
        }
        self.check_fits_one_deck(cards)
    }

    fn check_fits_one_deck(&mut self, cards: &[i64]) -> Result<(), LogErrorKind> {
        self.ranks = CardTracker::could_hold(self.ranks, cards)?;
        Ok(())
    }
}
