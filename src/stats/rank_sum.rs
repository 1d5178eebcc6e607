//! Estimates the shift between two independent samples.

use super::{Estimate, MOST_FOR_EXACT, exact_tail, normal_tail, pairwise::PairwiseSums};

/// How far `after` lies above `before`: the Hodges–Lehmann estimate, with the Mann–Whitney
/// interval whose chance of error is `alpha`.
pub fn shift(before: &[f64], after: &[f64], alpha: f64) -> Option<Estimate> {
    let mut left = after.to_vec();
    let mut right = before.iter().map(|value| -value).collect::<Vec<_>>();
    left.sort_unstable_by(f64::total_cmp);
    right.sort_unstable_by(f64::total_cmp);
    PairwiseSums { left: &left, right: &right, triangular: false }.estimate(tail(
        before.len(),
        after.len(),
        alpha,
    ))
}

fn tail(m: usize, n: usize, alpha: f64) -> usize {
    if m * n > MOST_FOR_EXACT * MOST_FOR_EXACT {
        let m = m as f64;
        let n = n as f64;
        return normal_tail(m * n / 2.0, m * n * (m + n + 1.0) / 12.0, alpha);
    }
    // ways[u] counts the interleavings with u inversions: a Gaussian binomial's coefficients.
    let mut ways = vec![0i128; m * n + 1];
    ways[0] = 1;
    for step in 1..=m.min(n) {
        let reach = m.max(n) + step;
        (reach..ways.len()).rev().for_each(|u| ways[u] -= ways[u - reach]);
        (step..ways.len()).for_each(|u| ways[u] += ways[u - step]);
    }
    exact_tail(&ways.into_iter().map(|count| count as f64).collect::<Vec<_>>(), alpha)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_the_published_critical_values() {
        for (m, n, alpha, critical) in
            [(6, 6, 0.05, 5), (10, 10, 0.05, 23), (8, 20, 0.05, 41), (20, 20, 0.01, 105)]
        {
            assert_eq!(tail(m, n, alpha), critical + 1);
        }
        assert_eq!(tail(6, 6, 0.002), 0, "the rarest order of 6 and 6 has a chance of 2 in 924");
    }

    #[test]
    fn matches_hollander_and_wolfe_s_membrane_example() {
        let at_term = [0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46];
        let estimate = shift(&[1.15, 0.88, 0.90, 0.74, 1.21], &at_term, 0.05).unwrap();
        let (low, high) = estimate.interval.unwrap();
        assert_eq!(format!("{:.3} {low:.2} {high:.2}", estimate.value), "0.305 -0.15 0.76");
    }
}
