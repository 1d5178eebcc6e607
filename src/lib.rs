//! A benchmark harness that compares concurrent queues, and ways of waiting on them, by playing
//! audited games.
//!
//! Implement [`channel::Channel`] for your own channel, or the smaller [`Queue`] for a queue of
//! 32-bit tokens. Give it to an [`Audit`] in a test, to search it for faults. Or give it to a `Harness`, and the
//! result is the whole `croupier` program, with your queue beside the built-in ones. That needs the default
//! feature `harness`.
//!
//! ```
//! use std::{sync::mpsc::{self, Receiver, Sender, TryRecvError}, time::Duration};
//!
//! use croupier::{Audit, channel::*};
//!
//! struct Mine;
//!
//! impl<T: Item> Channel<T> for Mine {
//!     type Sender = Sender<T>;
//!     type Receiver = Receiver<T>;
//!
//!     fn open(shape: &Shape) -> Option<(Vec<Sender<T>>, Vec<Receiver<T>>)> {
//!         mpsc_ends(shape, mpsc::channel()).filter(|_| shape.capacity.is_none())
//!     }
//!
//!     fn try_send(tx: &mut Sender<T>, item: T) -> Result<(), T> {
//!         tx.send(item).map_err(|error| error.0)
//!     }
//!
//!     fn try_recv(rx: &mut Receiver<T>) -> Result<T, TryRecvError> {
//!         rx.try_recv()
//!     }
//! }
//!
//! let report = Audit::channel(Plugin::<Mine>::new("mine")).time(Duration::from_millis(300)).run().unwrap();
//! report.assert_sound();
//! ```

#![forbid(unsafe_code)]

#[cfg(feature = "harness")]
mod cli;
#[cfg(feature = "harness")]
mod console;
#[cfg(feature = "harness")]
mod files;
#[cfg(feature = "harness")]
mod harness;
#[cfg(feature = "harness")]
#[doc(hidden)]
pub mod internals;
#[cfg(feature = "harness")]
mod render;
#[cfg(feature = "harness")]
mod report;
#[cfg(feature = "harness")]
mod stats;
#[cfg(feature = "harness")]
mod sweep;

/// Plugging in a channel as it was designed: with single ends, blocking calls or futures, and real items.
///
/// Implement [`Channel`](channel::Channel) for a marker type of your own, and any of the other traits
/// that fit. `examples/own_channel.rs` is a whole program.
pub mod channel {
    pub use croupier_core::{
        adapter::{
            Async, Batch, Blocking, Channel, Item, Shape, Timed, mpmc_ends, mpsc_ends, received,
            recv_timeout_error, sent, spsc_ends, try_recv_error,
        },
        plugin::{About, Plugin, Source},
    };
}

pub use croupier_audit::{Audit, AuditError, AuditReport, Finding};
pub use croupier_core::adapter::{Queue, Setup};
#[cfg(feature = "harness")]
pub use harness::Harness;
