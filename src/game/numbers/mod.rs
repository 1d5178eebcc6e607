//! The number game: a dealer, N players and one FIFO.

pub mod faithful;
pub mod rules;
mod stamps;
pub mod tally;
pub mod timed;
pub mod wording;
