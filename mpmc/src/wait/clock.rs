//! The clock that waits go by. It may stand still, so no loop may depend on it alone.

use std::{
    cell::Cell,
    sync::OnceLock,
    time::{Duration, Instant},
};

use crate::sync::{thread_static, IS_MODELLED};

/// How long a call may wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Now,
    Until(Instant),
    Forever,
}

impl Limit {
    /// A time too long for the clock is no limit.
    pub fn after(time: Duration) -> Limit {
        Instant::now().checked_add(time).map_or(Limit::Forever, Limit::Until)
    }

    #[inline]
    pub fn deadline(self) -> Option<Instant> {
        match self {
            Limit::Now => Some(Instant::now()),
            Limit::Until(deadline) => Some(deadline),
            Limit::Forever => None,
        }
    }

    #[inline]
    pub fn is_over(self) -> bool {
        self == Limit::Now || is_past(self.deadline())
    }
}

pub fn now_ns() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_nanos() as u64
}

// Only a model uses it, in place of the clock.
thread_static!(HAS_RUN_OUT: Cell<bool> = Cell::new(false));

pub fn run_out() {
    HAS_RUN_OUT.with(|has_run_out| has_run_out.set(true));
}

pub fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(
        |deadline| if IS_MODELLED { HAS_RUN_OUT.with(Cell::get) } else { Instant::now() >= deadline },
    )
}
