//! Provides the statistics, as pure functions. Intervals are rank-based, so one wild trial cannot move them
//! far.

mod pairwise;
mod rank_sum;
mod sequential;
mod signed_rank;

pub use rank_sum::shift;
pub use sequential::running_median;
pub use signed_rank::centre;

/// The chance of error behind every 95% interval.
pub const ALPHA: f64 = 0.05;
/// With fewer values than this, no 95% signed-rank interval exists.
pub const FEWEST_FOR_INTERVAL: usize = 6;
/// Up to this many values a rank distribution is counted exactly; beyond, it is close to normal.
const MOST_FOR_EXACT: usize = 50;

/// A value with its confidence interval, if there were enough data for one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// Converts an estimate of a logarithm back to the original scale.
    pub fn exp(self) -> Estimate {
        Estimate {
            value: self.value.exp(),
            interval: self.interval.map(|(low, high)| (low.exp(), high.exp())),
        }
    }
}

/// Returns the median, which for an even count lies midway between the middle two.
pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// Returns the geometric mean, which is 0 if any value is.
pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    let logs: f64 = values.iter().map(|value| value.ln()).sum();
    (!values.is_empty()).then(|| (logs / values.len() as f64).exp())
}

/// Jain's index: 1 when all shares are equal, 1/n when one has everything.
pub fn fairness(shares: &[u64]) -> Option<f64> {
    let sum: f64 = shares.iter().map(|&share| share as f64).sum();
    let squares: f64 = shares.iter().map(|&share| (share as f64).powi(2)).sum();
    (sum > 0.0).then(|| sum * sum / (shares.len() as f64 * squares))
}

/// The 95% Wilson interval of a rate of `hits` in `tries`.
pub fn wilson(hits: u64, tries: u64) -> (f64, f64) {
    let hits = hits as f64;
    let tries = tries as f64;
    let z = z_score(ALPHA);
    let reach = z * (hits * (tries - hits) / tries + z * z / 4.0).sqrt();
    let end = |sign: f64| ((hits + z * z / 2.0 + sign * reach) / (tries + z * z)).clamp(0.0, 1.0);
    (if hits == 0.0 { 0.0 } else { end(-1.0) }, if hits == tries { 1.0 } else { end(1.0) })
}

/// The z that a normal value exceeds, on either side, with chance `alpha`.
fn z_score(alpha: f64) -> f64 {
    -distrs::Normal::ppf(alpha / 2.0, 0.0, 1.0)
}

/// How many of the lowest outcomes together have a chance of at most `alpha / 2`.
fn exact_tail(ways: &[f64], alpha: f64) -> usize {
    let mut allowed = ways.iter().sum::<f64>() * alpha / 2.0;
    let fits = |&&count: &&f64| {
        allowed -= count;
        allowed >= 0.0
    };
    ways.iter().take_while(fits).count()
}

/// `exact_tail` for a statistic that is close to normal.
fn normal_tail(mean: f64, variance: f64, alpha: f64) -> usize {
    (mean - z_score(alpha) * variance.sqrt() + 0.5) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        assert_eq!(median(vec![9.0, 1.0, 4.0, 2.0]), Some(3.0));
        assert_eq!(median(vec![]), None);
        assert!((geometric_mean(&[2.0, 8.0]).unwrap() - 4.0).abs() < 1e-12);
        assert!((z_score(ALPHA) - 1.959_964).abs() < 1e-6);
    }

    #[test]
    fn wilson_matches_newcombe_s_examples() {
        let rounded = |(low, high): (f64, f64)| format!("{low:.4} {high:.4}");
        assert_eq!([wilson(81, 263), wilson(0, 20)].map(rounded), ["0.2553 0.3662", "0.0000 0.1611"]);
    }

    #[test]
    fn fairness_runs_from_one_over_n_to_one() {
        assert_eq!(fairness(&[5, 5, 5, 5]), Some(1.0));
        assert_eq!(fairness(&[8, 0, 0, 0]), Some(0.25));
        assert_eq!(fairness(&[1, 2, 3]), Some(36.0 / 42.0));
        assert_eq!(fairness(&[0, 0]), None);
    }
}
