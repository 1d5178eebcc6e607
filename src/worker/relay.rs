//! Passes a worker's standard error on to ours, and notes whether the worker ran out of memory.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::ChildStderr,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, Receiver},
    },
    thread,
    time::Duration,
};

/// A longer line is passed on in pieces.
const LONGEST_LINE: u64 = 1 << 16;
/// A process that the worker started may keep the pipe open for ever, so its end is awaited only this long.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// How many more lines are passed on, from all workers together. Relaxed: it carries no data.
static LINES_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// From now on only this many lines are passed on. A search meets one panic or crash hundreds of times.
pub fn limit_workers_output(lines: usize) {
    LINES_LEFT.store(lines.saturating_add(1), Relaxed);
}

/// A thread that copies one worker's standard error until the worker has gone.
pub struct Relay {
    /// Gives the size of each allocation that failed, and disconnects at the end.
    failed_allocations: Receiver<u64>,
}

impl Relay {
    pub fn start(stderr: ChildStderr) -> io::Result<Relay> {
        let (sender, failed_allocations) = mpsc::channel();
        thread::Builder::new().name("relay".into()).spawn(move || {
            let mut stderr = BufReader::new(stderr);
            let mut line = Vec::new();
            while stderr.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|len| len > 0) {
                let _ = io::stderr().write_all(
                    match LINES_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
                        Ok(1) => b"(the rest of what this queue printed is left out)\n",
                        Ok(_) => &line,
                        Err(_) => &[],
                    },
                );
                if let Some(bytes) = failed_allocation(&line) {
                    let _ = sender.send(bytes);
                }
                line.clear();
            }
        })?;
        Ok(Relay { failed_allocations })
    }

    /// Waits for the last words of a worker that has gone. Gives the size of the largest allocation that failed.
    pub fn finish(&self) -> Option<u64> {
        std::iter::from_fn(|| self.failed_allocations.recv_timeout(LONGEST_WAIT).ok()).max()
    }
}

/// Reads the line that Rust prints before it aborts for want of memory.
fn failed_allocation(line: &[u8]) -> Option<u64> {
    str::from_utf8(line).ok()?.strip_prefix("memory allocation of ")?.split(' ').next()?.parse().ok()
}
