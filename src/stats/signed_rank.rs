//! Estimates the centre of one sample, or of paired differences.

use super::{ALPHA, Estimate, MOST_FOR_EXACT, exact_tail, normal_tail, pairwise::PairwiseSums};

/// The Hodges–Lehmann estimate with its 95% Wilcoxon signed-rank interval.
pub fn centre(values: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    let mut halves: Vec<_> = values.into_iter().map(|value| value / 2.0).collect();
    halves.sort_unstable_by(f64::total_cmp);
    PairwiseSums { left: &halves, right: &halves, triangular: true }.estimate(tail(halves.len()))
}

fn tail(n: usize) -> usize {
    if n > MOST_FOR_EXACT {
        let n = n as f64;
        return normal_tail(n * (n + 1.0) / 4.0, n * (n + 1.0) * (2.0 * n + 1.0) / 24.0, ALPHA);
    }
    // ways[s] counts the subsets of the ranks 1..=n that sum to s.
    let mut ways = vec![0.0; n * (n + 1) / 2 + 1];
    ways[0] = 1.0;
    for rank in 1..=n {
        for sum in (rank..ways.len()).rev() {
            ways[sum] += ways[sum - rank];
        }
    }
    exact_tail(&ways, ALPHA)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_the_published_critical_values() {
        for (n, critical) in [(6, 0), (10, 8), (20, 52), (30, 137), (50, 434), (100, 1_955)] {
            assert!(
                tail(n) == critical + 1 || n > MOST_FOR_EXACT && tail(n) == critical,
                "n = {n}: {}",
                tail(n)
            );
        }
    }

    #[test]
    fn matches_hollander_and_wolfe_s_depression_scale_example() {
        let changes = [-0.952, 0.147, -1.022, -0.43, -0.62, -0.59, -0.49, 0.08, -0.01];
        let estimate = centre(changes).unwrap();
        let (low, high) = estimate.interval.unwrap();
        for (found, known) in [(estimate.value, -0.46), (low, -0.786), (high, -0.01)] {
            assert!((found - known).abs() < 1e-9, "{found} is not {known}");
        }
    }

    #[test]
    fn five_values_have_no_interval_and_six_span_their_range() {
        assert_eq!(centre([]), None);
        assert_eq!(centre([1.0, 2.0, 3.0, 4.0, 5.0]), Some(Estimate { value: 3.0, interval: None }));
        assert_eq!(centre([1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap().interval, Some((1.0, 6.0)));
    }
}
