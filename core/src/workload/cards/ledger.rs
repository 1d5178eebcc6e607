//! The card game's check: every card comes back after each round.

use crate::threads::Violation;

/// Checks that the cards collected after a round, numbered from 0, are the whole deck.
pub fn check_deck(cards: &[u8]) -> Result<(), Violation> {
    let seen = cards.iter().fold(0u64, |seen, &card| seen | 1 << (card % 64));
    match seen.trailing_ones() {
        52 if cards.len() == 52 => Ok(()),
        missing => Err(Violation(format!(
            "the deck is broken: {} cards came back, and card {missing} is not among them",
            cards.len()
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubled_card_cannot_stand_in_for_a_lost_one() {
        let mut cards: Vec<u8> = (0..52).rev().collect();
        assert_eq!(check_deck(&cards), Ok(()));
        cards[1] = 7;
        assert!(check_deck(&cards).unwrap_err().0.contains("card 50"));
    }
}
