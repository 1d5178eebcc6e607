//! What no card game could hold, whatever happened on the lines that were not understood.

use std::collections::BTreeMap;

use super::{
    Flaw,
    card_lines::{Act, Line},
    card_pack::{CARDS, Pack, Ranks},
    require, spaced,
};

#[derive(Default)]
pub struct Limits {
    ranks: Ranks,
    /// The hands that no line since can have changed.
    hands: BTreeMap<i64, Vec<i64>>,
    /// After a win, the next deck may belong to another round than the hands do.
    is_won: bool,
}

impl Limits {
    /// Called for a line that was not understood, which may have moved any card.
    pub fn forget_hands(&mut self) {
        self.hands.clear();
    }

    pub fn check(&mut self, line: Line) -> Result<(), Flaw> {
        match line {
            Line::Shuffle(cards) => {
                self.is_won = false;
                self.forget_hands();
                self.together(cards)?;
            }
            Line::Deck { cards, count, .. } => {
                let shown = cards.len();
                let said = count.unwrap_or(shown as i64);
                require!(said <= CARDS as i64, "a deck has 52 cards", "52 or fewer", "{said}");
                self.together(cards)?;
                require!(
                    shown == 0 || said == shown as i64,
                    "a deck is as long as its label says",
                    "{said} cards",
                    "{shown}"
                );
                if shown < CARDS {
                    let held = self.hands.values().filter(|hand| hand.len() == 1).flatten();
                    self.together(&held.chain(cards).copied().collect::<Vec<_>>())?;
                }
            }
            Line::Deal { player, card } => self.hold(player, &[card])?,
            Line::Player(player, Act::Hand(cards)) => self.hold(player, cards)?,
            Line::Player(player, Act::Draw(card)) => {
                self.is_won = false;
                self.hands.remove(&player);
                self.together(&[card])?;
            }
            Line::Player(player, Act::Discard(card)) => {
                self.together(&[card])?;
                match self.hands.remove(&player).as_deref() {
                    Some(&[gone, kept] | &[kept, gone]) if gone == card => self.hold(player, &[kept])?,
                    _ => {}
                }
            }
            Line::Player(_, Act::Win { .. } | Act::Outcome(true)) => {
                self.is_won = true;
                self.forget_hands();
            }
            Line::Round(_) | Line::Dealing => self.forget_hands(),
            Line::Aside | Line::Player(..) => {}
        }
        Ok(())
    }

    fn hold(&mut self, player: i64, cards: &[i64]) -> Result<(), Flaw> {
        if cards.len() > 2 {
            let (expected, found) = ("one or two cards".into(), spaced(cards));
            return Err(Flaw::Illegal { rule: "a hand holds a card and one draw", expected, found });
        }
        if !self.is_won && (0..CARDS as i64).contains(&player) {
            self.hands.insert(player, cards.into());
        }
        self.together(cards)
    }

    fn together(&mut self, cards: &[i64]) -> Result<(), Flaw> {
        self.ranks = Pack::could_hold(self.ranks, cards)?;
        Ok(())
    }
}
