//! The kinds of channel that can lie behind an end.

mod buffered;
mod rendezvous;
mod seat;
mod timer;

pub use self::{
    buffered::Buffered,
    rendezvous::{Booking, Rendezvous},
    seat::{Choice, Pledge, Seat},
    timer::Timer,
};
