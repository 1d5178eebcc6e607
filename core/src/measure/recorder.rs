//! Names the spans that are timed, and records them in an HdrHistogram for each thread.

use hdrhistogram::Histogram;

use super::{Latency, latency::LONGEST_NS};

/// A kind of span whose latency is recorded. `meaning` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Take,
    Put,
    Queued,
    Dealer,
    Handoff,
    EndToEnd,
    Send,
    RoundTrip,
    Lifetime,
}

impl Metric {
    pub const ALL: [Metric; 9] = {
        use Metric::*;
        [Take, Put, Queued, Dealer, Handoff, EndToEnd, Send, RoundTrip, Lifetime]
    };

    pub fn name(self) -> &'static str {
        ["take", "put", "queued", "dealer", "handoff", "end_to_end", "send", "round_trip", "lifetime"]
            [self as usize]
    }

    /// Words that follow "the time".
    pub fn meaning(self, taker: &str) -> String {
        let meaning = match self {
            Metric::Take => return format!("that a {taker} waits for its next item"),
            Metric::Put => "that it takes to put a number back",
            Metric::Queued => "from the start of a send until the item is received",
            Metric::Dealer => "that the dealer waits for room",
            Metric::Handoff => "from the end of one turn to the start of the next",
            Metric::EndToEnd => "from when an item is due until it is received, answered or discarded",
            Metric::Send => "that a send takes, with any wait for room",
            Metric::RoundTrip => "from the start of a send until its answer is back",
            Metric::Lifetime => "from the opening of a channel until its ends have been dropped",
        };
        meaning.into()
    }
}

/// Makes a histogram with fixed bounds, so that recording never allocates.
pub fn empty_histogram() -> Histogram<u64> {
    Histogram::new_with_bounds(1, LONGEST_NS, 2).expect("these bounds are valid")
}

/// One thread's histograms, each with its metric and its count of overflows.
pub struct Recorder(Vec<(Metric, Histogram<u64>, u64)>);

impl Recorder {
    pub fn new(metrics: &[Metric]) -> Recorder {
        let mut histograms: Vec<_> = metrics.iter().map(|&metric| (metric, empty_histogram(), 0)).collect();
        // Written once now, so that no sample pays for a page's first touch.
        histograms.iter_mut().for_each(|(_, histogram, _)| histogram.clear());
        Recorder(histograms)
    }

    #[inline]
    pub fn record(&mut self, metric: Metric, ns: u64) {
        if let Some((_, histogram, overflows)) = self.0.iter_mut().find(|entry| entry.0 == metric) {
            *overflows += u64::from(ns > LONGEST_NS || histogram.record(ns).is_err());
        }
    }

    pub fn latencies(&self) -> impl Iterator<Item = (Metric, Latency)> {
        self.0.iter().map(|(metric, histogram, overflows)| (*metric, Latency::of(histogram, *overflows)))
    }
}
