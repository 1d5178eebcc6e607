//! Keeps a histogram in the form that reports save: sparse buckets, and the percentiles read from them.

use anyhow::{Result, bail};
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// One hour. Anything longer counts as an overflow.
pub const LONGEST_NS: u64 = 3_600_000_000_000;
/// A percentile needs this many samples beyond it.
pub const FEWEST_BEYOND: u64 = 10;
/// A histogram with two significant digits, from a nanosecond to an hour, has fewer buckets than this.
const MOST_BUCKETS: usize = 5_000;
/// The largest count that JSON tools read exactly.
const MOST_SAMPLES: u128 = 1 << 53;

/// One histogram, in nanoseconds. A percentile with fewer than ten samples beyond it is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Latency {
    /// The buckets' counts and the overflows together.
    pub samples: u64,
    /// Samples longer than an hour, which no bucket holds.
    pub overflows: u64,
    pub p50: Option<u64>,
    pub p99: Option<u64>,
    pub p999: Option<u64>,
    pub max: Option<u64>,
    /// `[value, count]` by rising value. A value is the highest that its bucket holds.
    pub buckets: Vec<(u64, u64)>,
}

impl Latency {
    pub fn of(histogram: &Histogram<u64>, overflows: u64) -> Latency {
        // Without a bound, the walk reads every bucket of an empty histogram.
        let steps = histogram.iter_recorded().take(usize::try_from(histogram.len()).unwrap_or(usize::MAX));
        let buckets = steps.map(|step| (step.value_iterated_to(), step.count_at_value()));
        Latency::from_buckets(buckets.collect(), overflows)
    }

    fn from_buckets(buckets: Vec<(u64, u64)>, overflows: u64) -> Latency {
        let samples = overflows + buckets.iter().map(|&(_, count)| count).sum::<u64>();
        let max = buckets.last().filter(|_| overflows == 0).map(|&(value, _)| value);
        let mut latency = Latency { samples, overflows, max, buckets, ..Latency::default() };
        [latency.p50, latency.p99, latency.p999] = [2, 100, 1_000].map(|one_in| latency.tail(one_in));
        latency
    }

    pub fn add(&mut self, other: &Latency) {
        let mut buckets = [&self.buckets[..], &other.buckets].concat();
        buckets.sort_unstable();
        buckets.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 += if same { next.1 } else { 0 };
            same
        });
        buckets.shrink_to_fit();
        *self = Latency::from_buckets(buckets, self.overflows + other.overflows);
    }

    /// The value that one sample in `one_in` lies beyond: 2 is the median and 100 is p99.
    /// `None` when too few samples lie beyond it to trust it.
    pub fn tail(&self, one_in: u64) -> Option<u64> {
        self.rough_tail(one_in).filter(|_| self.samples / one_in >= FEWEST_BEYOND)
    }

    /// The same, however few samples lie beyond it. With none beyond, it is the maximum.
    pub fn rough_tail(&self, one_in: u64) -> Option<u64> {
        let mut seen = 0;
        let reached = |&&(_, count): &&(u64, u64)| {
            seen += count;
            seen >= self.samples - self.samples / one_in
        };
        self.buckets.iter().find(reached).map(|&(value, _)| value)
    }

    /// The powers of ten between which all the samples of `histograms` lie. They differ by at least one.
    pub fn decades<'a>(histograms: impl Iterator<Item = &'a Latency>) -> (u32, u32) {
        let decades = histograms.flat_map(|latency| &latency.buckets).map(|&(ns, _)| ns.max(1).ilog10());
        decades
            .map(|decade| (decade, decade + 1))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0, 1))
    }

    /// The heights at which to draw it, from 0 to 1, in bins of equal width on a log scale. They go by the square
    /// root of the count, so that a hump of one sample in a hundred can still be seen.
    pub fn heights(&self, (first, last): (u32, u32), bins_a_decade: usize) -> Vec<f64> {
        let mut counts = vec![0.0; (last - first) as usize * bins_a_decade];
        for &(ns, count) in &self.buckets {
            let bin = (((ns.max(1) as f64).log10() - f64::from(first)) * bins_a_decade as f64) as usize;
            let last_bin = counts.len() - 1;
            counts[bin.min(last_bin)] += count as f64;
        }
        let tallest = counts.iter().copied().fold(1.0, f64::max);
        counts.into_iter().map(|count| (count / tallest).sqrt()).collect()
    }

    /// Refuses buckets that no run could have filled, and figures that were not read from them.
    pub fn check(&self) -> Result<()> {
        let counted = self.buckets.iter().map(|&(_, count)| u128::from(count)).sum::<u128>()
            + u128::from(self.overflows);
        // The last bucket reaches a little past the hour.
        if let Some((value, _)) =
            self.buckets.iter().find(|&&(value, _)| value > LONGEST_NS + LONGEST_NS / 100)
        {
            bail!("a bucket's value of {value} ns is over an hour")
        } else if self.buckets.len() > MOST_BUCKETS {
            bail!("it has more buckets than a histogram has")
        } else if !self.buckets.is_sorted_by(|a, b| a.0 < b.0) {
            bail!("the buckets are not in rising order")
        } else if counted > MOST_SAMPLES || counted != self.samples.into() {
            bail!(
                "the buckets count {counted} samples, which is too many or not the {} claimed",
                self.samples
            )
        } else if self.buckets.iter().any(|&(_, count)| count == 0) {
            bail!("a bucket is empty")
        } else if *self != Latency::from_buckets(self.buckets.clone(), self.overflows) {
            bail!("its percentiles or maximum are not those of its buckets")
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{Metric, Recorder};

    fn recorded(values: impl IntoIterator<Item = u64>) -> Latency {
        let mut recorder = Recorder::new(&[Metric::Take]);
        values.into_iter().for_each(|ns| recorder.record(Metric::Take, ns));
        recorder.latencies().next().unwrap().1
    }

    #[test]
    fn a_percentile_needs_ten_samples_beyond_it() {
        assert_eq!(recorded(1..=19).tail(2), None);
        assert_eq!(recorded(1..=20).tail(2), Some(10));
        assert_eq!(recorded(1..=999).tail(100), None);
        assert_eq!(recorded(1..=1_000).tail(100), Some(991), "990 shares a bucket with 991");
    }

    #[test]
    fn overflows_are_counted_and_never_pass_for_a_value() {
        let latency = recorded([5; 10].into_iter().chain([LONGEST_NS + 1; 30]));
        assert_eq!((latency.samples, latency.overflows), (40, 30));
        assert_eq!(latency.tail(2), None);
    }

    #[test]
    fn adding_equals_recording_together() {
        let mut sum = recorded([1, 7, 7, 90_000]);
        sum.add(&recorded([0, 7, 500]));
        assert_eq!(sum, recorded([0, 1, 7, 7, 7, 500, 90_000]));
    }
}
