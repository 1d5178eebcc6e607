//! Gives a confidence interval for a median that stays valid if it is checked after every new value.
//!
//! If the true median is at m or above, each value falls below m with a chance of at most a half. The
//! ratio of the likelihood under a chance p to that under a half, averaged over p from a half to 1, is
//! then a martingale, or less, that starts at 1. By Ville's inequality it ever reaches 1/a with a chance
//! of at most a. The values need only be independent.

use super::{Estimate, median};

/// The chance that any of these intervals, however many are taken as `values` grows, ever misses the
/// true median is at most `alpha`.
pub fn running_median(mut values: Vec<f64>, alpha: f64) -> Option<Estimate> {
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len();
    let enough = evidence(count).position(|ratio| ratio >= 2.0 / alpha);
    let interval = enough.map(|beyond| (values[count - beyond], values[beyond - 1]));
    Some(Estimate { value: median(values)?, interval })
}

/// Yields the likelihood ratio for 0, 1 and so on up to all of `count` values falling on one side. It is at
/// most 1 until more than half have.
fn evidence(count: usize) -> impl Iterator<Item = f64> {
    (0..=count).scan(0.0, move |ratio, beyond| {
        *ratio = (beyond as f64 * *ratio + 1.0) / (count + 1 - beyond) as f64;
        Some(*ratio)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use croupier_core::spec::{Dice, Seed};

    #[test]
    fn values_all_on_one_side_give_the_known_evidence() {
        // (2^(n + 1) - 1) / (n + 1)
        assert!((evidence(7).last().unwrap() - 255.0 / 8.0).abs() < 1e-9);
        let ends = |count: u32| running_median((1..=count).map(f64::from).collect(), 0.05).unwrap().interval;
        assert_eq!([ends(7), ends(8)], [None, Some((1.0, 8.0))]);
    }

    #[test]
    fn looking_after_every_value_keeps_the_error_rate() {
        let misses = |alpha| {
            let ever_misses = |&run: &u64| {
                let mut dice = Dice::new(Seed(run));
                let mut values = Vec::new();
                (0..60).any(|_| {
                    // Skewed, with a median of 0.
                    values.push((2.0 * dice.fraction()).ln());
                    running_median(values.clone(), alpha)
                        .unwrap()
                        .interval
                        .is_some_and(|(low, high)| low > 0.0 || high < 0.0)
                })
            };
            (0..400).filter(ever_misses).count()
        };
        assert!((1..=20).contains(&misses(0.05)), "{} of 400", misses(0.05));
    }
}
