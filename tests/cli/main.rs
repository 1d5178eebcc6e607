//! The command line, end to end.

mod advice;
mod audit;
mod bad_input;
#[cfg(unix)]
mod bench_target;
mod cutting;
mod exports;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(unix)]
mod files;
mod games;
mod gate;
mod loads;
#[cfg(target_os = "linux")]
mod machine;
mod own_channel;
mod own_queue;
mod pipelines;
mod play;
mod reach;
mod reading;
mod sandbox;
mod services;
mod shards;
mod slow_queues;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod stepping;
mod sweep;
mod verify;
mod why;
#[cfg(unix)]
mod workers;
