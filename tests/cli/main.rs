//! The command line, end to end.

mod bad_input;
mod exports;
#[cfg(target_os = "linux")]
mod faults;
mod games;
mod gate;
mod own_queue;
mod play;
mod reading;
mod sandbox;
mod shards;
mod sweep;
mod verify;
