//! The number game: a dealer, N players and one FIFO.

pub mod faithful;
mod pacer;
pub mod rules;
pub mod simulate;
mod stamps;
pub mod tally;
pub mod timed;
mod virtual_table;
pub mod wording;
