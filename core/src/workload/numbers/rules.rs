//! The rules of the number game, free of threads and time.

use crate::spec::{Dice, Seed};

pub const HIGHEST: u32 = 40;

/// The numbers that `seed` deals, without end.
pub fn deal(seed: Seed) -> impl Iterator<Item = u32> {
    let mut dice = Dice::new(seed);
    std::iter::repeat_with(move || 1 + dice.below(HIGHEST as usize) as u32)
}

/// Put-backs ignore the dealer's limit, so 2N + 1 numbers can be in play.
pub fn most_in_play(players: usize) -> usize {
    2 * players + 1
}

/// What follows from one player taking one number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Move {
    pub score: u8,
    /// What goes to the back of the queue; 0 for a discard.
    pub back: u8,
    pub missed: bool,
}

impl Move {
    pub fn of(number: u32, seat: usize, players: usize) -> Move {
        let remainder = number as usize % players;
        let number = number as u8;
        if usize::from(number) <= players {
            Move { score: number, back: 0, missed: false }
        } else if remainder == seat || remainder == (seat + 1) % players {
            let score = 2 * number / 5;
            Move { score, back: number - score, missed: false }
        } else {
            Move { score: 0, back: number - 2, missed: true }
        }
    }
}

/// A seat's move for every number, worked out once: no division and no branch in a hot loop.
pub struct Moves([Move; HIGHEST as usize]);

impl Moves {
    pub fn new(seat: usize, players: usize) -> Moves {
        Moves(std::array::from_fn(|index| Move::of(index as u32 + 1, seat, players)))
    }

    /// `None` for a number that no game holds.
    #[inline]
    pub fn get(&self, number: u32) -> Option<Move> {
        self.0.get(number.wrapping_sub(1) as usize).copied()
    }
}

/// The seats with the highest score, lowest first. The first one wins.
pub fn leaders(scores: &[u64]) -> impl Iterator<Item = usize> {
    let best = scores.iter().max();
    (0..scores.len()).filter(move |&seat| Some(&scores[seat]) == best)
}

/// The mean of `cost` summed over the moves that one dealt number causes, when each seat is as
/// likely as any other to take it.
pub fn expected_cost(players: usize, cost: impl Fn(u32) -> f64) -> f64 {
    let mut onward = [0.0; HIGHEST as usize + 1];
    for number in 1..=HIGHEST {
        let later = (0..players).map(|seat| onward[usize::from(Move::of(number, seat, players).back)]);
        onward[number as usize] = cost(number) + later.sum::<f64>() / players as f64;
    }
    onward.iter().sum::<f64>() / f64::from(HIGHEST)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The player and the number of each move in the assignment's sample run, N = 4 and T = 10.
    #[rustfmt::skip]
    const SAMPLE_RUN: [(usize, u32); 59] = [
        (0, 13), (1, 22), (3, 33), (2, 36), (0, 19), (1, 38), (3, 17), (2, 10), (0, 8), (2, 14),
        (3, 31), (1, 34), (0, 17), (2, 6), (3, 15), (1, 23), (0, 5), (2, 9), (1, 19), (3, 21),
        (0, 11), (2, 4), (3, 21), (1, 9), (0, 3), (2, 7), (1, 19), (3, 17), (0, 9), (2, 20),
        (1, 6), (3, 19), (0, 6), (2, 5), (1, 17), (3, 15), (0, 6), (2, 18), (1, 4), (3, 12),
        (0, 4), (2, 3), (1, 11), (3, 9), (0, 4), (2, 11), (1, 8), (3, 9), (0, 7), (2, 7),
        (1, 6), (3, 7), (0, 5), (2, 5), (1, 4), (3, 5), (0, 3), (2, 3), (1, 3),
    ];

    #[test]
    fn the_sample_run_gives_its_scores() {
        let mut scores = [0; 4];
        for (seat, number) in SAMPLE_RUN {
            scores[seat] += Moves::new(seat, 4).get(number).unwrap().score;
        }
        assert_eq!(scores, [35, 60, 36, 37]);
    }

    #[test]
    fn released_deals_never_change() {
        let first_ten = |seed| deal(seed).take(10).collect::<Vec<_>>();
        assert_eq!(first_ten(Seed(0)), [40, 25, 18, 39, 14, 35, 16, 10, 2, 7]);
        assert_eq!(first_ten(Seed(7)), [28, 23, 34, 39, 32, 31, 30, 29, 4, 2]);
        assert_eq!(first_ten(Seed(u64::MAX)), [23, 19, 32, 32, 36, 35, 16, 28, 7, 9]);
        assert_eq!(Seed(7).child(0).child(1), Seed(6_560_957_319_516_933_143));
    }

    #[test]
    fn a_deal_is_uniform_in_1_to_40() {
        let mut counts = [0; 41];
        deal(Seed(5)).take(400_000).for_each(|number| counts[number as usize] += 1);
        assert_eq!(counts[0], 0);
        assert!(counts[1..].iter().all(|count| (9_600..10_400).contains(count)), "{counts:?}");
    }

    #[test]
    fn a_tie_goes_to_the_lowest_seat() {
        assert_eq!(leaders(&[3, 9, 1, 9]).collect::<Vec<_>>(), [1, 3]);
    }

    #[test]
    fn with_forty_players_a_number_is_one_move() {
        assert_eq!(expected_cost(40, |_| 1.0), 1.0);
        assert_eq!(expected_cost(39, |_| 40.0), 41.0, "only a 40 comes back, and only once");
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(2_000))]

        #[test]
        fn every_move_shrinks_its_number_and_accounts_for_the_rest(players in 2..60usize, seat in 0..60usize, number in 1..=HIGHEST) {
            let Move { score, back, missed } = Move::of(number, seat % players, players);
            prop_assert_eq!(u32::from(score + back + 2 * u8::from(missed)), number);
            prop_assert!(u32::from(back) < number);
            prop_assert_eq!(back == 0, number as usize <= players);
            prop_assert!(!(missed && players == 2));
        }

        #[test]
        fn exactly_two_seats_match_a_large_number(players in 2..40usize, number in 1..=HIGHEST) {
            let scoring = (0..players).filter(|&seat| Move::of(number, seat, players).score > 0).count();
            prop_assert_eq!(scoring, if number as usize <= players { players } else { 2 });
        }
    }
}
