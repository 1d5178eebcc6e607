//! What all the stepping of one queue shares.

use std::{
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use croupier_core::{adapter::Order, worker::Launch};

/// Steps one queue.
pub struct Explorer<'a> {
    pub launch: &'a Launch,
    pub order: Order,
    pub interrupt: &'a AtomicBool,
    /// A call that computes for this long has hung.
    pub patience: Duration,
    /// A schedule that is still being played or confirmed then is given up.
    pub last_moment: Instant,
}
