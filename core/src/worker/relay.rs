//! Passes a worker's standard error on to ours, and notes whether the worker ran out of memory.

use std::{
    io::{self, BufRead, BufReader, Read},
    process::ChildStderr,
    sync::{
        atomic::Ordering::Relaxed,
        mpsc::{self, Receiver},
    },
    thread,
    time::Duration,
};

use super::Launch;

/// A longer line is passed on in pieces.
const LONGEST_LINE: u64 = 1 << 16;
/// Of a worker that was never ready, this many lines are passed on.
const MOST_HELD_LINES: usize = 200;
/// A process that the worker started may keep the pipe open for ever, so its end is awaited only this long.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// A worker prints this line when it is ready. If it is this executable, the parent has printed what came before
/// once already. So that is held back, unless the worker gets no further.
pub const READY: &[u8] = b"croupier: the worker is ready\n";

/// A thread that copies one worker's standard error until the worker has gone.
pub struct Relay {
    /// Gives the size of each allocation that failed, and disconnects at the end.
    failed_allocations: Receiver<u64>,
}

impl Relay {
    pub fn start(stderr: ChildStderr, launch: &Launch) -> io::Result<Relay> {
        let (sender, failed_allocations) = mpsc::channel();
        let (print, lines_left) = (launch.print, launch.lines_left.clone());
        let mut held = launch.program.is_none().then(Vec::new);
        let pass_on =
            move |line: &[u8]| match lines_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
                Ok(1) => print(b"(the rest of what this queue printed is left out)\n"),
                Ok(_) => print(line),
                Err(_) => {}
            };
        thread::Builder::new().name("relay".into()).spawn(move || {
            let mut stderr = BufReader::new(stderr);
            let mut line = Vec::new();
            while stderr.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|len| len > 0) {
                match &mut held {
                    _ if line.ends_with(READY) => held = None,
                    Some(lines) => lines.extend((lines.len() < MOST_HELD_LINES).then(|| line.clone())),
                    None => pass_on(&line),
                }
                if let Some(bytes) = failed_allocation(&line) {
                    let _ = sender.send(bytes);
                }
                line.clear();
            }
            held.into_iter().flatten().for_each(|line| pass_on(&line));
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
