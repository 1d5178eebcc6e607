//! Starts a worker process and exchanges messages with it. This is the parent's side; `serve.rs` is the
//! child's.

use std::{
    io::{BufRead, BufReader, ErrorKind, Write},
    os::{
        fd::OwnedFd,
        unix::{
            fs::MetadataExt,
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    path::Path,
    process::{self, Command, Stdio},
    sync::atomic::AtomicBool,
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM},
    low_level::signal_name,
};

use super::{NoReply, error::VERSION, launch::Launch, protocol::Greeting, relay::Relay};
use crate::{
    os,
    spec::duration,
    threads::{Watchdog, is_interrupted},
};

const TICK: Duration = Duration::from_millis(20);
const STARTUP_LIMIT: Duration = Duration::from_secs(10);
/// The share of the machine's memory that a worker may take. No plan that passes its forecast needs as much.
const MOST_MEMORY: f64 = 0.6;
/// Lines are limited to this many bytes, so that a program which is not a worker cannot fill our memory.
const LONGEST_LINE: usize = 64 << 20;
/// A failed allocation of this share of a memory limit was a queue being built. Smaller ones may be a leak's.
const LARGE_ALLOCATION: f64 = 1.0 / 32.0;
/// A queue has no reason to raise these.
const SIGNALS_FROM_OUTSIDE: [i32; 4] = [SIGHUP, SIGINT, SIGTERM, SIGKILL];
/// A shell exits with this, plus the number of the signal that ended its command.
const SHELL_SIGNAL_BASE: i32 = 128;
const NOT_THE_PROTOCOL: &str = "said something that is not in the workers' protocol";

/// A running worker process, which is killed when this is dropped.
pub struct Child {
    process: process::Child,
    socket: BufReader<UnixStream>,
    stderr: Relay,
    most_bytes: u64,
    leads_a_group: bool,
}

/// Tells one build from another: the inode, length and time of the program's file and of the executable that ran.
pub type BuildId = [Option<(u64, u64, i64, i64)>; 2];

impl Child {
    /// Also gives the worker's introduction.
    pub fn start<I: DeserializeOwned>(
        launch: &Launch,
        interrupt: &AtomicBool,
    ) -> Result<(Child, I), NoReply> {
        let mut child = Child::spawn(launch)
            .map_err(|error| NoReply::Because(format!("could not be started: {error}")))?;
        launch.assignment.iter().for_each(|assignment| child.write_line(assignment));
        let Greeting { croupier_protocol } = child.read_message(STARTUP_LIMIT, interrupt)?;
        if croupier_protocol != VERSION {
            return Err(NoReply::OtherProtocol(croupier_protocol));
        }
        let introduction = child.read_message(STARTUP_LIMIT, interrupt)?;
        Ok((child, introduction))
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Identifies the build that runs. `program` may be a script that has handed over to another executable.
    pub fn build_id(&self, program: Option<&Path>) -> BuildId {
        let running = format!("/proc/{}/exe", self.process.id());
        [program, Some(running.as_ref())].map(|path| {
            let file = path?.metadata().ok()?;
            Some((file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
        })
    }

    fn spawn(launch: &Launch) -> std::io::Result<Child> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TICK))?;
        ours.set_write_timeout(Some(STARTUP_LIMIT))?;
        // If a rebuild has replaced our file, Linux still has the one that we were started from.
        let ourselves =
            || std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into());
        let mut command = Command::new(launch.program.clone().unwrap_or_else(ourselves));
        // Another program may start processes of its own, and a group lets them all be killed. Our own workers
        // stay in our group, so that Ctrl-Z stops them too.
        let leads_a_group = launch.program.is_some();
        if leads_a_group {
            command.process_group(0);
        }
        // The child runs the user's `main` again. Anything that prints has been printed once already, so it
        // is discarded.
        command
            .args(&launch.args)
            .envs(launch.variables.clone())
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null());
        let most_bytes = os::memory_bytes().map_or(u64::MAX, |bytes| (bytes as f64 * MOST_MEMORY) as u64);
        let mut process = command.stderr(Stdio::piped()).spawn()?;
        let stderr = Relay::start(process.stderr.take().expect("it was piped"), launch)?;
        Ok(Child { process, socket: BufReader::new(ours), stderr, most_bytes, leads_a_group })
    }

    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &str,
        limit: Duration,
        interrupt: &AtomicBool,
    ) -> Result<T, NoReply> {
        self.write_line(request);
        self.read_message(limit, interrupt)
    }

    /// If the worker has gone, the wait for its reply finds out why.
    fn write_line(&self, line: &str) {
        let _ = self.socket.get_ref().write_all(format!("{line}\n").as_bytes());
    }

    fn read_message<T: DeserializeOwned>(
        &mut self,
        limit: Duration,
        interrupt: &AtomicBool,
    ) -> Result<T, NoReply> {
        let line = self.read_line(limit, interrupt)?;
        serde_json::from_str(&line).map_err(|error| NoReply::Because(format!("{NOT_THE_PROTOCOL} ({error})")))
    }

    fn read_line(&mut self, limit: Duration, interrupt: &AtomicBool) -> Result<String, NoReply> {
        let mut line = Vec::new();
        let mut watchdog = Watchdog::start();
        loop {
            let has_gone = self.read_some(&mut line);
            watchdog.tick(0);
            let cause = if is_interrupted(interrupt) {
                return Err(NoReply::Interrupted);
            } else if line.ends_with(b"\n") {
                return Ok(String::from_utf8_lossy(&line).into());
            } else if has_gone {
                return Err(self.cause_of_death());
            } else if line.len() > LONGEST_LINE {
                NOT_THE_PROTOCOL.into()
            } else if watchdog.elapsed() > limit {
                format!("did not answer within {}", duration::rounded(limit.as_nanos() as f64))
            } else if os::resident_bytes(self.process.id()) > Some(self.most_bytes) {
                let gibibytes = self.most_bytes as f64 / f64::from(1 << 30);
                format!("took over {gibibytes:.1} GiB of memory, and was stopped")
            } else {
                continue;
            };
            return Err(NoReply::Because(cause));
        }
    }

    /// Waits at most a tick for more of a line. Tells whether the worker has gone.
    fn read_some(&mut self, line: &mut Vec<u8>) -> bool {
        match self.socket.fill_buf().map_err(|error| error.kind()) {
            Ok(bytes) => {
                let used = bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |end| end + 1);
                line.extend(&bytes[..used]);
                self.socket.consume(used);
                used == 0
            }
            // A process that the worker started may be keeping the socket open.
            Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                self.process.try_wait().is_ok_and(|status| status.is_some_and(|status| !status.success()))
            }
            Err(_) => true,
        }
    }

    fn cause_of_death(&mut self) -> NoReply {
        // A dying process's socket closes a moment before its exit status is available.
        let status = (0..250).find_map(|_| {
            self.process.try_wait().ok().flatten().or_else(|| {
                thread::sleep(TICK);
                None
            })
        });
        if let Some((bytes, limit)) = self.stderr.finish().zip(os::memory_limit())
            && bytes as f64 >= LARGE_ALLOCATION * limit.bytes as f64
        {
            return NoReply::OverMemoryLimit(format!(
                "could not allocate {} MiB, since {limit}",
                bytes >> 20
            ));
        }
        let name = |signal| signal_name(signal).map_or(format!("signal {signal}"), String::from);
        let signal = status.and_then(|status| status.signal());
        let code = status.and_then(|status| status.code());
        match signal.or(code.map(|code| code - SHELL_SIGNAL_BASE)) {
            Some(SIGKILL) => {
                NoReply::Killed("was killed by SIGKILL, perhaps for the memory that it took".into())
            }
            Some(signal) if SIGNALS_FROM_OUTSIDE.contains(&signal) => {
                NoReply::Killed(format!("was killed by {}", name(signal)))
            }
            _ => NoReply::Because(match (signal, code) {
                (Some(signal), _) => format!("died of {}", name(signal)),
                (_, Some(code)) => format!("exited with code {code}"),
                _ => "closed its standard input".into(),
            }),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.leads_a_group {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
        self.stderr.finish();
    }
}
