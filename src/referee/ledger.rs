//! The books that timed games keep: all that is dealt is scored or lost to a miss, and every card
//! comes back.

/// What all the players of a table have done since its first game.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub score: u64,
    pub misses: u64,
    pub discards: u64,
}

#[derive(Default)]
pub struct Ledger {
    settled: Totals,
}

impl Ledger {
    /// Checks the game that took the table to `totals`.
    pub fn close_game(&mut self, numbers: u64, dealt_sum: u64, totals: Totals) -> Result<(), String> {
        let before = std::mem::replace(&mut self.settled, totals);
        let (score, misses) = (totals.score - before.score, totals.misses - before.misses);
        let discards = totals.discards - before.discards;
        if discards != numbers {
            return Err(format!("the ledger is out: {numbers} numbers were dealt and {discards} discarded"));
        }
        if dealt_sum != score + 2 * misses {
            return Err(format!(
                "the ledger is out: the deal sums to {dealt_sum}, but scores of {score} and {misses} misses account for {}",
                score + 2 * misses
            ));
        }
        Ok(())
    }
}

/// Checks that the cards collected after a round, numbered from 0, are the whole deck.
pub fn check_deck(cards: &[u8]) -> Result<(), String> {
    let seen = cards.iter().fold(0u64, |seen, &card| seen | 1 << (card % 64));
    match seen.trailing_ones() {
        52 if cards.len() == 52 => Ok(()),
        missing => Err(format!(
            "the deck is broken: {} cards came back, and card {missing} is not among them",
            cards.len()
        )),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::workload::numbers::rules::Move;

    /// Plays each number out, at seats drawn from `seats`.
    fn play(totals: &mut Totals, deal: &[u32], players: usize, seats: &[usize]) {
        let mut seats = seats.iter().cycle();
        for &dealt in deal {
            let mut number = dealt;
            while number != 0 {
                let made = Move::of(number, seats.next().unwrap() % players, players);
                totals.score += u64::from(made.score);
                totals.misses += u64::from(made.missed);
                number = made.back.into();
            }
            totals.discards += 1;
        }
    }

    #[test]
    fn a_doubled_card_cannot_stand_in_for_a_lost_one() {
        let mut cards: Vec<u8> = (0..52).rev().collect();
        assert_eq!(check_deck(&cards), Ok(()));
        cards[1] = 7;
        assert!(check_deck(&cards).unwrap_err().contains("card 50"));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(500))]

        #[test]
        fn honest_games_balance_and_a_lost_doubled_or_changed_number_does_not(
            deal in prop::collection::vec(1..=40u32, 1..50),
            players in 2..45usize,
            seats in prop::collection::vec(0..45usize, 1..30),
        ) {
            let (numbers, sum) = (deal.len() as u64, deal.iter().map(|&number| u64::from(number)).sum());
            let (mut ledger, mut totals) = (Ledger::default(), Totals::default());
            for _ in 0..2 {
                play(&mut totals, &deal, players, &seats);
                prop_assert_eq!(ledger.close_game(numbers, sum, totals), Ok(()));
            }
            let changed = [&[deal[0] % 40 + 1], &deal[1..]].concat();
            for wrong in [&deal[1..], &[&deal[..1], &deal[..]].concat(), &changed] {
                play(&mut totals, wrong, players, &seats);
                prop_assert!(ledger.close_game(numbers, sum, totals).is_err());
            }
        }
    }
}
