use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Work, list::short};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Game {
    Numbers,
    Cards,
}

impl Game {
    pub fn name(self) -> &'static str {
        ["numbers", "cards"][self as usize]
    }
}

/// Which CPUs a table's threads may use, always within the inherited mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Pin {
    None,
    Spread,
    Dealer,
}

impl FromStr for Pin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = [Pin::None, Pin::Spread, Pin::Dealer].into_iter().find(|pin| pin.to_string() == text);
        named.ok_or_else(|| format!("`{text}` is no way to pin; use none, spread or dealer"))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Pin::None => "none",
            Pin::Spread => "spread",
            Pin::Dealer => "dealer",
        })
    }
}

/// One point of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Case {
    pub game: Game,
    /// Players.
    pub n: usize,
    /// Numbers dealt in a game, or rounds of cards.
    pub t: u64,
    pub work: Work,
    /// Numbers offered a second, over all tables.
    pub rate: Option<u64>,
    pub pin: Pin,
    /// Games played at once.
    pub tables: usize,
}

impl Case {
    pub fn threads(&self) -> usize {
        self.n.saturating_add(1).saturating_mul(self.tables)
    }

    /// N and T, and whatever else is not at its default, leaving out `axes`.
    pub fn without(&self, axes: &[Axis]) -> String {
        let shown = Axis::ALL.into_iter().filter(|axis| !axes.contains(axis) && !axis.is_default(self));
        let values = shown.map(|axis| format!("{}={}", axis.name(), axis.value(self)));
        (self.game == Game::Cards)
            .then(|| "cards".into())
            .into_iter()
            .chain(values)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.without(&[]))
    }
}

/// A direction that a sweep can vary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    N,
    T,
    Work,
    Rate,
    Pin,
    Tables,
}

impl Axis {
    pub const ALL: [Axis; 6] = [Axis::N, Axis::T, Axis::Work, Axis::Rate, Axis::Pin, Axis::Tables];

    pub fn name(self) -> &'static str {
        ["N", "T", "work", "rate", "pin", "tables"][self as usize]
    }

    /// `case` with this axis's value taken from `other`.
    pub fn copy(self, case: Case, other: &Case) -> Case {
        match self {
            Axis::N => Case { n: other.n, ..case },
            Axis::T => Case { t: other.t, ..case },
            Axis::Work => Case { work: other.work, ..case },
            Axis::Rate => Case { rate: other.rate, ..case },
            Axis::Pin => Case { pin: other.pin, ..case },
            Axis::Tables => Case { tables: other.tables, ..case },
        }
    }

    pub fn value(self, case: &Case) -> String {
        match self {
            Axis::N => case.n.to_string(),
            Axis::T => short(case.t),
            Axis::Work => case.work.to_string(),
            Axis::Rate => case.rate.map_or("none".into(), |rate| format!("{}/s", short(rate))),
            Axis::Pin => case.pin.to_string(),
            Axis::Tables => case.tables.to_string(),
        }
    }

    /// Where `case` lies along this axis: equal for equal values, and ordered as people expect.
    pub fn position(self, case: &Case) -> (u64, u64) {
        match (self, case.work) {
            (Axis::N, _) => (0, case.n as u64),
            (Axis::T, _) => (0, case.t),
            (Axis::Work, Work::Sleep { unit_ns }) => (1, unit_ns),
            (Axis::Work, work) => (0, work.hold_ns(0)),
            (Axis::Rate, _) => case.rate.map_or((1, 0), |rate| (0, rate)),
            (Axis::Pin, _) => (case.pin as u64, 0),
            (Axis::Tables, _) => (0, case.tables as u64),
        }
    }

    /// One case for each value that `cases` take on this axis, in order.
    pub fn stops(self, cases: &[Case]) -> Vec<Case> {
        let mut stops = cases.to_vec();
        stops.sort_by_key(|case| self.position(case));
        stops.dedup_by_key(|case| self.position(case));
        stops
    }

    fn is_default(self, case: &Case) -> bool {
        match self {
            Axis::N | Axis::T => false,
            Axis::Work => case.work == Work::None,
            Axis::Rate => case.rate.is_none(),
            Axis::Pin => case.pin == Pin::None,
            Axis::Tables => case.tables == 1,
        }
    }
}
