//! The command line, end to end.

mod bad_input;
#[cfg(target_os = "linux")]
mod faults;
mod games;
mod gate;
mod own_queue;
mod play;
mod sandbox;
mod sweep;
