//! Finds order statistics of pairwise sums, without storing the quadratic number of them.

use super::Estimate;

/// All the sums `left[i] + right[j]` of two sorted lists.
pub struct PairwiseSums<'a> {
    pub left: &'a [f64],
    pub right: &'a [f64],
    /// Take only `j >= i`, for a list paired with itself.
    pub triangular: bool,
}

impl PairwiseSums<'_> {
    /// The median, and the interval from the `tail`-th lowest sum to the `tail`-th highest.
    pub fn estimate(&self, tail: usize) -> Option<Estimate> {
        let count = self.at_most(f64::INFINITY);
        (count > 0).then(|| Estimate {
            value: self.ranked(count.div_ceil(2)).midpoint(self.ranked(count / 2 + 1)),
            interval: (tail > 0).then(|| (self.ranked(tail), self.ranked(count + 1 - tail))),
        })
    }

    fn at_most(&self, bound: f64) -> usize {
        let mut end = self.right.len();
        let mut count = 0;
        for (i, left) in self.left.iter().enumerate() {
            while end > 0 && left + self.right[end - 1] > bound {
                end -= 1;
            }
            count += end.saturating_sub(if self.triangular { i } else { 0 });
        }
        count
    }

    /// The `rank`-th lowest sum, from 1. Bisecting the floats' bit patterns ends on it exactly.
    fn ranked(&self, rank: usize) -> f64 {
        let float = |key: i64| f64::from_bits(key.unsigned_abs()).copysign(key as f64);
        let mut high = f64::INFINITY.to_bits() as i64;
        let mut low = -high;
        while low + 1 < high {
            let middle = low.midpoint(high);
            if self.at_most(float(middle)) >= rank {
                high = middle;
            } else {
                low = middle;
            }
        }
        float(high)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(croupier_core::seeded_cases(256))]

        #[test]
        fn agrees_with_sorting_every_sum(mut values in prop::collection::vec(-9.0..9.0f64, 1..12), triangular: bool) {
            values.sort_unstable_by(f64::total_cmp);
            let mut all = Vec::new();
            for (i, left) in values.iter().enumerate() {
                all.extend(values[if triangular { i } else { 0 }..].iter().map(|right| left + right));
            }
            all.sort_unstable_by(f64::total_cmp);
            let sums = PairwiseSums { left: &values, right: &values, triangular };
            let ranked: Vec<_> = (1..=all.len()).map(|rank| sums.ranked(rank)).collect();
            prop_assert_eq!(ranked, all);
        }
    }
}
