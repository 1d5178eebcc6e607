//! The workloads: what the threads of a trial do, and how the result is checked.
//!
//! To add one, write a folder with its [`Workload`] and a type that implements [`Table`], and name it in
//! `ALL` and in [`Game`]. `pingpong/` is the shortest.

mod axis;
pub mod cards;
mod case;
mod game;
mod interface;
mod lanes;
pub mod numbers;
mod oneshot;
mod pingpong;
pub mod script;
pub mod shared;
mod stream;
mod watched;

pub use axis::Axis;
pub use case::Case;
pub use game::Game;
pub use interface::{Cost, Defaults, Part, Roles, Seeds, Table, Words, Workload};
pub use lanes::{Instruments, Lanes};

/// In the order of [`Game`]'s constants. The first is the default.
const ALL: &[&Workload] =
    &[&numbers::WORKLOAD, &cards::WORKLOAD, &stream::WORKLOAD, &pingpong::WORKLOAD, &oneshot::WORKLOAD];
