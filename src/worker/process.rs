//! A worker in a process of its own: both ends of it.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader, ErrorKind, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{fs::FileTypeExt, net::UnixStream, process::ExitStatusExt},
    },
    path::Path,
    process::{
        Command, Stdio, {self},
    },
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};
use signal_hook::consts::{SIGINT, SIGKILL, SIGTERM};

use super::{
    Lost, Worker,
    protocol::{ARGUMENT, Greeting, Introduction, VARIABLE, VERSION},
};
use crate::{
    catalog::Catalog,
    measure::{Host, os},
    spec::duration,
};

const TICK: Duration = Duration::from_millis(20);
const TO_INTRODUCE_ITSELF: Duration = Duration::from_secs(10);
/// Of the machine's memory. No plan that passes its forecast needs as much.
const MOST_MEMORY: f64 = 0.6;
/// So that a program which is no worker cannot fill memory.
const LONGEST_LINE: usize = 64 << 20;

pub struct Child {
    process: process::Child,
    socket: BufReader<UnixStream>,
    most_bytes: u64,
}

fn say(mut socket: &UnixStream, message: &impl Serialize) -> std::io::Result<()> {
    socket.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

impl Child {
    pub fn start(program: &Path, interrupt: &AtomicBool) -> Result<(Child, Introduction), Lost> {
        let start = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(TICK))?;
            let mut command = Command::new(program);
            // What its `main` prints has been printed once already, and is no part of our output.
            command.arg(ARGUMENT).env(VARIABLE, "1").stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
            let most_bytes = os::memory_bytes().map_or(u64::MAX, |bytes| (bytes as f64 * MOST_MEMORY) as u64);
            std::io::Result::Ok(Child { process: command.spawn()?, socket: BufReader::new(ours), most_bytes })
        };
        let mut child = start().map_err(|error| Lost::Because(format!("could not be started: {error}")))?;
        let Greeting { croupier_protocol } = child.hear(TO_INTRODUCE_ITSELF, interrupt)?;
        if croupier_protocol != VERSION {
            return Err(Lost::Because(format!(
                "speaks version {croupier_protocol} of the workers' protocol, and this program version {VERSION}"
            )));
        }
        let introduction = child.hear(TO_INTRODUCE_ITSELF, interrupt)?;
        Ok((child, introduction))
    }

    pub fn ask<T: DeserializeOwned>(
        &mut self,
        job: &impl Serialize,
        patience: Duration,
        interrupt: &AtomicBool,
    ) -> Result<T, Lost> {
        // If it has gone, the wait for its answer finds out why.
        let _ = say(self.socket.get_ref(), job);
        self.hear(patience, interrupt)
    }

    fn hear<T: DeserializeOwned>(&mut self, patience: Duration, interrupt: &AtomicBool) -> Result<T, Lost> {
        let (mut line, mut waited) = (Vec::new(), Duration::ZERO);
        loop {
            let began = Instant::now();
            let has_gone = match self.socket.fill_buf() {
                Ok(bytes) => {
                    let used =
                        bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |end| end + 1);
                    line.extend(&bytes[..used]);
                    self.socket.consume(used);
                    used == 0
                }
                // A process that it started may be keeping the socket open.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                    ) =>
                {
                    self.process.try_wait().is_ok_and(|status| status.is_some_and(|status| !status.success()))
                }
                Err(_) => true,
            };
            // A longer tick means that this process was suspended, which is not the worker's fault.
            waited += began.elapsed().min(5 * TICK);
            let cause = match line.last() {
                // Relaxed: it carries no data.
                _ if interrupt.load(Relaxed) => return Err(Lost::Interrupted),
                Some(b'\n') => match serde_json::from_slice(&line) {
                    Ok(answer) => return Ok(answer),
                    Err(error) => format!("said something that is not in the workers' protocol ({error})"),
                },
                _ if has_gone => self.cause_of_death(),
                _ if line.len() > LONGEST_LINE => {
                    "said something that is not in the workers' protocol".into()
                }
                _ if waited > patience => {
                    format!("did not answer within {}", duration::rounded(patience.as_nanos() as f64))
                }
                _ if os::resident_bytes(self.process.id()) > Some(self.most_bytes) => {
                    format!(
                        "took over {:.1} GiB of memory, and was stopped",
                        self.most_bytes as f64 / f64::from(1 << 30)
                    )
                }
                _ => continue,
            };
            return Err(Lost::Because(cause));
        }
    }

    fn cause_of_death(&mut self) -> String {
        // Its socket closes a moment before it can be waited for.
        let status = (0..250).find_map(|_| {
            self.process.try_wait().ok().flatten().or_else(|| {
                thread::sleep(TICK);
                None
            })
        });
        match status.map(|status| (status.signal(), status.code())) {
            Some((Some(SIGKILL), _)) => "was killed by SIGKILL, perhaps for the memory that it took".into(),
            Some((Some(signal), _)) => {
                format!(
                    "died of {}",
                    signal_hook::low_level::signal_name(signal)
                        .map_or(format!("signal {signal}"), String::from)
                )
            }
            Some((_, Some(code))) => format!("exited with code {code}"),
            _ => "closed its standard input".into(),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The socket to the supervisor, if one started this process.
pub fn worker_socket(args: &[OsString]) -> Option<UnixStream> {
    if args != [ARGUMENT] && std::env::var_os(VARIABLE).is_none() {
        return None;
    }
    let input = std::fs::File::from(std::io::stdin().as_fd().try_clone_to_owned().ok()?);
    input.metadata().ok()?.file_type().is_socket().then(|| OwnedFd::from(input).into())
}

/// Answers jobs until the supervisor has gone, and then ends the process, whatever its threads are doing.
pub fn serve(socket: UnixStream, catalog: Result<Catalog, String>) -> ! {
    os::be_expendable();
    // Ctrl-C reaches the whole process group, and the supervisor decides what it means.
    for signal in [SIGINT, SIGTERM] {
        let _ = signal_hook::flag::register(signal, std::sync::Arc::new(AtomicBool::new(false)));
    }
    let (post, jobs) = mpsc::channel();
    let listen = |socket: UnixStream| {
        thread::Builder::new().name("listener".into()).spawn(move || {
            let jobs =
                BufReader::new(socket).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            jobs.for_each(|job| drop(post.send(job)));
            signal_hook::low_level::exit(0)
        })
    };
    let outline = catalog.as_ref().map(Catalog::outline).map_err(String::clone);
    let (catalog, never) = (catalog.unwrap_or_default(), AtomicBool::new(false));
    let served = socket.try_clone().and_then(listen).and_then(|_| {
        say(&socket, &Greeting { croupier_protocol: VERSION })?;
        say(&socket, &Introduction { host: Host::detect(), outline })?;
        let mut worker = Worker::new(&catalog, &never);
        jobs.iter().try_for_each(|job| say(&socket, &worker.answer(&job)))
    });
    signal_hook::low_level::exit(if served.is_ok() { 0 } else { 2 })
}
