//! Draws random numbers that a seed fixes for good.

use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::Seed;

/// A seeded random number generator. It takes only raw words from `rand`, whose ranges and shuffles
/// may change between releases, while a seed's deal must not.
#[derive(Clone)]
pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: Seed) -> Dice {
        let mut state = [0; 32];
        for (index, word) in (0..).zip(state.chunks_exact_mut(8)) {
            word.copy_from_slice(&seed.child(u64::MAX - index).0.to_le_bytes());
        }
        Dice(Xoshiro256PlusPlus::from_seed(state))
    }

    /// Uniform in `0..bound`, but for a bias of `bound` in 2^64.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Uniform in (0, 1].
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        ((self.0.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn a_shuffle_reaches_every_order_about_equally() {
        let mut dice = Dice::new(Seed(1));
        let mut seen = HashMap::new();
        for _ in 0..60_000 {
            let mut items = [1, 2, 3];
            dice.shuffle(&mut items);
            *seen.entry(items).or_insert(0) += 1;
        }
        assert_eq!(seen.len(), 6);
        assert!(seen.values().all(|count| (9_600..10_400).contains(count)), "{seen:?}");
    }
}
