//! What a trial is asked to play, and what it gives back.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    measure::{Latency, Trial, WaitsByCause, timeline::Track},
    spec::Seed,
};

/// Which games a trial plays, how it samples them, and how long it may take.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TrialPlan {
    /// The seed from which each game's seed is derived.
    pub sequence: Seed,
    /// The games over all tables. It is rounded up so that every table plays as many.
    pub games: u64,
    /// About one move in this many is timed.
    pub sample: u64,
    pub timeout: Duration,
}

/// What one trial measured: its totals, and its histograms by metric name.
#[derive(Default, Serialize, Deserialize)]
pub struct Measurements {
    pub trial: Trial,
    pub latency: BTreeMap<String, Latency>,
    #[serde(skip)]
    pub(super) seen: Seen,
}

/// What the watchers of a watched trial saw. The tracks are by table and thread.
#[derive(Default)]
pub(super) struct Seen {
    pub waits: WaitsByCause,
    pub tracks: BTreeMap<(usize, usize), Track>,
}
