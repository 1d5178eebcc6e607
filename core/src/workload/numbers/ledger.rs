//! The number game's check: all that is dealt is either scored or lost to a miss.

use crate::threads::Violation;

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
    pub fn close_game(&mut self, numbers: u64, dealt_sum: u64, totals: Totals) -> Result<(), Violation> {
        let before = std::mem::replace(&mut self.settled, totals);
        let score = totals.score - before.score;
        let misses = totals.misses - before.misses;
        let discards = totals.discards - before.discards;
        if discards != numbers {
            return Err(Violation(format!(
                "the ledger is out: {numbers} numbers were dealt and {discards} discarded"
            )));
        }
        if dealt_sum != score + 2 * misses {
            return Err(Violation(format!(
                "the ledger is out: the deal sums to {dealt_sum}, but scores of {score} and {misses} misses account for {}",
                score + 2 * misses
            )));
        }
        Ok(())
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

    proptest! {
        #![proptest_config(crate::seeded_cases(500))]

        #[test]
        fn honest_games_balance_and_a_lost_doubled_or_changed_number_does_not(
            deal in prop::collection::vec(1..=40u32, 1..50),
            players in 2..45usize,
            seats in prop::collection::vec(0..45usize, 1..30),
        ) {
            let numbers = deal.len() as u64;
            let sum = deal.iter().map(|&number| u64::from(number)).sum();
            let mut ledger = Ledger::default();
            let mut totals = Totals::default();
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
