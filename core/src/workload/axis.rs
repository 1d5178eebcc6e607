//! The directions in which the cases of a sweep differ.

use super::{Case, Game};
use crate::spec::{Size, Work, number::short};

/// A direction that a sweep can vary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Senders,
    N,
    T,
    Capacity,
    Payload,
    Work,
    Rate,
    Burst,
    Pin,
    Tables,
    Busy,
    Batch,
    Flush,
    SendWork,
    WhenFull,
    Ends,
    RuntimeThreads,
}

impl Axis {
    pub const ALL: [Axis; 17] = {
        use Axis::*;
        [
            Senders,
            N,
            T,
            Capacity,
            Payload,
            SendWork,
            Work,
            Batch,
            Flush,
            WhenFull,
            Ends,
            Rate,
            Burst,
            RuntimeThreads,
            Pin,
            Tables,
            Busy,
        ]
    };

    pub fn name(self) -> &'static str {
        [
            "senders",
            "N",
            "T",
            "capacity",
            "payload",
            "work",
            "rate",
            "burst",
            "pin",
            "tables",
            "busy",
            "batch",
            "flush",
            "send-work",
            "when-full",
            "ends",
            "runtime-threads",
        ][self as usize]
    }

    pub fn option(self) -> String {
        let name = self.name().to_lowercase();
        if name.len() == 1 { format!("-{name}") } else { format!("--{name}") }
    }

    pub fn is_of(self, game: Game) -> bool {
        matches!(self, Axis::T | Axis::Work | Axis::Pin | Axis::Tables | Axis::Busy)
            || game.axes.contains(&self)
    }

    /// `case` with this axis's value taken from `other`.
    pub fn copy(self, case: Case, other: &Case) -> Case {
        match self {
            Axis::Senders => Case { senders: other.senders, ..case },
            Axis::N => Case { n: other.n, ..case },
            Axis::T => Case { t: other.t, ..case },
            Axis::Capacity => Case { capacity: other.capacity, ..case },
            Axis::Payload => Case { payload: other.payload, ..case },
            Axis::Work => Case { work: other.work, ..case },
            Axis::Rate => Case { rate: other.rate, ..case },
            Axis::Burst => Case { burst: other.burst, ..case },
            Axis::Pin => Case { pin: other.pin, ..case },
            Axis::Tables => Case { tables: other.tables, ..case },
            Axis::Busy => Case { busy: other.busy, ..case },
            Axis::Batch => Case { batch: other.batch, ..case },
            Axis::Flush => Case { flush: other.flush, ..case },
            Axis::SendWork => Case { send_work: other.send_work, ..case },
            Axis::WhenFull => Case { when_full: other.when_full, ..case },
            Axis::Ends => Case { ends: other.ends, ..case },
            Axis::RuntimeThreads => Case { runtime_threads: other.runtime_threads, ..case },
        }
    }

    pub fn value(self, case: &Case) -> String {
        match self {
            Axis::Senders | Axis::N | Axis::Tables | Axis::Busy => self.position(case).1.to_string(),
            Axis::Flush => case.flush.to_string(),
            Axis::T | Axis::Burst | Axis::Batch => short(self.position(case).1),
            Axis::Capacity => case.capacity.flatten().map_or("unbounded".into(), |room| short(room as u64)),
            Axis::Payload => case.size().to_string(),
            Axis::Work => case.work.to_string(),
            Axis::SendWork => case.send_work.to_string(),
            Axis::Rate => case.rate.map_or("none".into(), |rate| format!("{}/s", short(rate))),
            Axis::Pin => case.pin.to_string(),
            Axis::WhenFull => case.when_full.to_string(),
            Axis::Ends => case.ends.to_string(),
            Axis::RuntimeThreads => {
                case.runtime_threads.map_or("cores".into(), |threads| threads.to_string())
            }
        }
    }

    /// Where `case` lies along this axis: equal for equal values, and ordered as people expect.
    pub fn position(self, case: &Case) -> (u64, u64) {
        match (self, case.work) {
            (Axis::Senders, _) => (0, case.senders.unwrap_or(1) as u64),
            (Axis::N, _) => (0, case.n as u64),
            (Axis::T, _) => (0, case.t),
            (Axis::Capacity, _) => case.capacity.flatten().map_or((1, 0), |room| (0, room as u64)),
            (Axis::Payload, _) => (matches!(case.size(), Size::Heap(_)).into(), case.size().bytes() as u64),
            (Axis::Work, Work::Sleep { unit_ns }) => (1, unit_ns),
            (Axis::Work, work) => (0, work.hold_ns(0)),
            (Axis::SendWork, _) => (0, case.send_work.hold_ns(0)),
            (Axis::Rate, _) => case.rate.map_or((1, 0), |rate| (0, rate)),
            (Axis::Burst, _) => (0, case.burst.unwrap_or(1)),
            (Axis::Pin, _) => (case.pin as u64, 0),
            (Axis::WhenFull, _) => (case.when_full as u64, 0),
            (Axis::Ends, _) => (case.ends as u64, 0),
            (Axis::RuntimeThreads, _) => case.runtime_threads.map_or((1, 0), |threads| (0, threads as u64)),
            (Axis::Tables, _) => (0, case.tables as u64),
            (Axis::Busy, _) => (0, case.busy as u64),
            (Axis::Batch, _) => (0, case.batch as u64),
            (Axis::Flush, _) => (case.flush.sleeps.into(), case.flush.ns),
        }
    }

    /// One case for each value that `cases` take on this axis, in order.
    pub fn stops(self, cases: &[Case]) -> Vec<Case> {
        let mut stops = cases.to_vec();
        stops.sort_by_key(|case| self.position(case));
        stops.dedup_by_key(|case| self.position(case));
        stops
    }

    /// Whether a case's name gives this axis: always for the main ones, and otherwise if it is not at its default.
    pub fn is_shown(self, case: &Case) -> bool {
        match self {
            Axis::Senders | Axis::N | Axis::T | Axis::Capacity | Axis::Payload => self.is_of(case.game),
            _ => self.position(case) != self.position(&Case::new(case.game, 1, 1)),
        }
    }
}
