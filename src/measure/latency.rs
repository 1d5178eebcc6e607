//! Latency: recorded into HdrHistograms on each thread, kept as sparse buckets.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// One hour. Anything longer counts as an overflow.
pub const LONGEST_NS: u64 = 3_600_000_000_000;
/// A percentile needs this many samples beyond it.
const FEWEST_BEYOND: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Take,
    Put,
    Queued,
    Dealer,
    Handoff,
    EndToEnd,
}

impl Metric {
    pub const ALL: [Metric; 6] =
        [Metric::Take, Metric::Put, Metric::Queued, Metric::Dealer, Metric::Handoff, Metric::EndToEnd];

    pub fn name(self) -> &'static str {
        ["take", "put", "queued", "dealer", "handoff", "end_to_end"][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Metric::Take => "from a free player asking until it holds a number",
            Metric::Put => "the call that puts a number back",
            Metric::Queued => "from a number's push to its pop",
            Metric::Dealer => "the dealer's wait for room",
            Metric::Handoff => "from the end of one turn to the start of the next",
            Metric::EndToEnd => "from when a number was due until it is discarded",
        }
    }
}

/// Fixed bounds, so that recording never allocates.
pub fn empty_histogram() -> Histogram<u64> {
    Histogram::new_with_bounds(1, LONGEST_NS, 2).expect("these bounds are valid")
}

/// One thread's histograms.
pub struct Recorder(Vec<(Metric, Histogram<u64>, u64)>);

impl Recorder {
    pub fn new(metrics: &[Metric]) -> Recorder {
        Recorder(metrics.iter().map(|&metric| (metric, empty_histogram(), 0)).collect())
    }

    #[inline]
    pub fn record(&mut self, metric: Metric, ns: u64) {
        if let Some((_, histogram, overflows)) = self.0.iter_mut().find(|entry| entry.0 == metric) {
            *overflows += u64::from(ns > LONGEST_NS || histogram.record(ns).is_err());
        }
    }

    pub fn distributions(&self) -> impl Iterator<Item = (Metric, Distribution)> {
        self.0.iter().map(|(metric, histogram, overflows)| (*metric, Distribution::of(histogram, *overflows)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// Samples longer than an hour, which no bucket holds.
    pub overflows: u64,
    /// `[value, count]` by rising value. A value is its bucket's highest, in nanoseconds.
    pub buckets: Vec<(u64, u64)>,
}

impl Distribution {
    pub fn of(histogram: &Histogram<u64>, overflows: u64) -> Distribution {
        let buckets = histogram.iter_recorded().map(|step| (step.value_iterated_to(), step.count_at_value()));
        Distribution { overflows, buckets: buckets.collect() }
    }

    pub fn samples(&self) -> u64 {
        self.overflows + self.buckets.iter().map(|&(_, count)| count).sum::<u64>()
    }

    pub fn add(&mut self, other: &Distribution) {
        self.overflows += other.overflows;
        self.buckets.extend(&other.buckets);
        self.buckets.sort();
        self.buckets.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 += if same { next.1 } else { 0 };
            same
        });
        self.buckets.shrink_to_fit();
    }

    /// The value that one sample in `one_in` lies beyond: 2 is the median and 100 is p99.
    /// `None` when too few samples lie beyond it to trust it.
    pub fn tail(&self, one_in: u64) -> Option<u64> {
        let samples = self.samples();
        let beyond = samples / one_in;
        let mut seen = 0;
        let reached = |&&(_, count): &&(u64, u64)| {
            seen += count;
            seen >= samples - beyond
        };
        let &(value, _) = self.buckets.iter().find(reached)?;
        (beyond >= FEWEST_BEYOND).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(values: impl IntoIterator<Item = u64>) -> Distribution {
        let mut recorder = Recorder::new(&[Metric::Take]);
        values.into_iter().for_each(|ns| recorder.record(Metric::Take, ns));
        recorder.distributions().next().unwrap().1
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
        let distribution = recorded([5; 10].into_iter().chain([LONGEST_NS + 1; 30]));
        assert_eq!((distribution.samples(), distribution.overflows), (40, 30));
        assert_eq!(distribution.tail(2), None);
    }

    #[test]
    fn adding_equals_recording_together() {
        let mut sum = recorded([1, 7, 7, 90_000]);
        sum.add(&recorded([0, 7, 500]));
        assert_eq!(sum, recorded([0, 1, 7, 7, 7, 500, 90_000]));
    }
}
